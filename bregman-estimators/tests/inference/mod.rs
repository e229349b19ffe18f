//! Standard errors, imputation and the comparison of estimators.

mod comparison;
mod estimates;
mod imputation;
mod problems;
mod sandwich;
