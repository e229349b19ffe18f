//! Noise-contrastive estimation, pseudolikelihood, ratio matching and score matching.
