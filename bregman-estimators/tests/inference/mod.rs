//! Standard errors, imputation and the comparison of estimators.

mod comparison;
mod edges;
mod estimates;
mod imputation;
mod imputed_families;
mod problems;
mod sandwich;
