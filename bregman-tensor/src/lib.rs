//! Dense and symmetric tensors, power iteration and CP decomposition.
