//! Stein score tensors, their cross-moments with a target, and discriminative directions.
