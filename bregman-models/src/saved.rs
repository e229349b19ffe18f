//! Serde for the models whose accessors give all that they hold.

use bregman_core::{Domain, Model, saved_as};

use crate::{Autoregressive, Boltzmann, Gaussian, Kernels, Mixed, Potts, Term};

saved_as!(Mixed, |this| {
    terms: Vec<Term> = this.terms(),
    couplings: Vec<f64> = this.couplings(),
} => Self::new(terms, &couplings));

saved_as!(Boltzmann, |this| {
    fields: Vec<f64> = this.fields().to_vec(),
    couplings: Vec<f64> = this.couplings(),
} => Self::new(&fields, &couplings));

saved_as!(Potts, |this| {
    levels: Vec<usize> = this.levels().to_vec(),
    fields: Vec<f64> = this.fields().to_vec(),
    couplings: Vec<f64> = this.couplings().to_vec(),
} => Self::new(&levels, &fields, &couplings));

saved_as!(Autoregressive, |this| {
    domain: Domain = Model::domain(this),
    order: Vec<usize> = this.order().to_vec(),
    fields: Vec<f64> = this.fields().to_vec(),
    couplings: Vec<f64> = this.couplings().to_vec(),
} => Self::new(&domain, &order, &fields, &couplings));

saved_as!(Kernels, |this| {
    gaussian: Gaussian = this.gaussian(),
    centres: Vec<f64> = this.centres(),
    width: f64 = this.width(),
    coefficients: Vec<f64> = this.coefficients().to_vec(),
} => Self::new(&gaussian, &centres, width, &coefficients));
