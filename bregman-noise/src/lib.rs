//! Noise distributions, their mixtures, and perturbations for contrastive estimation.
