use bregman_core::{Domain, Order};
use num_dual::HyperDual64;

use super::{ContinuousFamily, RowFeatures};
use crate::Error;

impl ContinuousFamily {
    /// As [`new`](Self::new), with derivatives by hyper-dual numbers (Fike and Alonso, 2011).
    /// It needs the `dual` feature.
    ///
    /// `features` writes the `count` features of a row over zeros. It is called once for a density,
    /// once for each column for a score, and once for each pair of columns for a whole Hessian.
    ///
    /// ```
    /// use bregman_core::Domain;
    /// use bregman_models::ContinuousFamily;
    /// use bregman_models::num_dual::DualNum;
    ///
    /// let von_mises = ContinuousFamily::automatic(Domain::circle(1), 2, |x, features| {
    ///     features.copy_from_slice(&[x[0].cos(), x[0].sin()]);
    /// })?;
    /// # Ok::<(), bregman_models::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`new`](Self::new).
    pub fn automatic(
        domain: Domain,
        count: usize,
        features: impl Fn(&[HyperDual64], &mut [HyperDual64]) + Send + Sync + 'static,
    ) -> Result<Self, Error> {
        let describe = move |row: &[f64], order: Option<Order>, out: &mut RowFeatures| {
            let mut x: Vec<HyperDual64> = row.iter().map(|&x| x.into()).collect();
            let mut values = vec![HyperDual64::from(0.0); count];
            if order.is_none() {
                features(&x, &mut values);
            }
            for i in (0..row.len()).filter(|_| order.is_some()) {
                let end = if order == Some(Order::Hessian) {
                    row.len()
                } else {
                    i + 1
                };
                for j in i..end {
                    (x[i].eps1, x[j].eps2) = (1.0, 1.0);
                    values.fill(0.0.into());
                    features(&x, &mut values);
                    (x[i].eps1, x[j].eps2) = (0.0, 0.0);
                    for (k, value) in values.iter().enumerate() {
                        if i == j && value.eps1 != 0.0 {
                            out.firsts.push((k, i, value.eps1));
                        }
                        if value.eps1eps2 != 0.0 {
                            out.seconds.push((k, i, j, value.eps1eps2));
                        }
                    }
                }
            }
            out.values.extend(values.iter().map(|value| value.re));
        };
        Self::described(domain, count, std::sync::Arc::new(describe))
    }
}
