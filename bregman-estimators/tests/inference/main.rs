//! Standard errors, imputation and the comparison of estimators.

mod estimates;
mod problems;
mod sandwich;
