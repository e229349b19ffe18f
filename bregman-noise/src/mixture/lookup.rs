use bregman_core::{Domain, RowBuffer, Rows};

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
        let levels = domain.is_discrete().then(|| domain.levels())?;
        let (mut strides, mut len) = (Vec::new(), 1);
        for count in &levels {
            strides.push(len);
            len = Some(len * count).filter(|&len| len <= MAX_ROWS)?;
        }
        let mut rows = RowBuffer::zeros(domain, len);
        for (number, row) in rows.states_mut().chunks_exact_mut(levels.len()).enumerate() {
            for (column, state) in row.iter_mut().enumerate() {
                *state = (number / strides[column] % levels[column]) as u8;
            }
        }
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
