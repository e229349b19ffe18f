use bregman_core::shared::states;
use bregman_core::{Domain, Rows};

/// A table this long fits in the first-level cache.
const MAX_ROWS: usize = 4096;

/// The log-density of every row of a small discrete domain.
#[derive(Debug, Clone)]
pub(super) struct Lookup {
    /// The place value of each column in a row's number.
    strides: Vec<usize>,
    log_densities: Vec<f64>,
}

impl Lookup {
    /// `None` if the domain is continuous or too large.
    pub(super) fn new(domain: &Domain, log_density: impl Fn(Rows<'_>, &mut [f64])) -> Option<Self> {
        let len = states::count(domain, MAX_ROWS)?;
        let place = |next: &mut usize, count| Some(std::mem::replace(next, *next * count));
        let strides = domain.levels().into_iter().scan(1, place).collect();
        let rows = states::rows(domain, 0..len);
        let mut log_densities = vec![0.0; len];
        log_density(rows.rows(), &mut log_densities);
        Some(Self {
            strides,
            log_densities,
        })
    }

    pub(super) fn log_density(&self, rows: Rows<'_>, out: &mut [f64]) {
        for (row, out) in rows.state_rows().zip(out) {
            let digits = row.iter().zip(&self.strides);
            let number: usize = digits
                .map(|(&state, stride)| usize::from(state) * stride)
                .sum();
            *out = self.log_densities[number];
        }
    }
}
