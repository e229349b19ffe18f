//! One set of real coordinates for two samples.

use bregman_core::{Domain, Samples, Scaling, check};

use crate::Error;

/// Standardised cells stop here, so that no feature overflows however far out a row lies.
const FURTHEST: f64 = 1e100;
/// The unit of every indicator. Its own deviation would let a rare level escape the ridge.
const INDICATOR_UNIT: f64 = 0.5;

/// Standardises the real columns, and turns each categorical one into indicators.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Encoding {
    domain: Domain,
    /// For each categorical column, the labels that have an indicator.
    labels: Vec<Option<Vec<f64>>>,
    scaling: Scaling,
}

fn cells(data: &Samples) -> impl Iterator<Item = f64> + Clone + '_ {
    let states = data.rows().states().iter().map(|&state| f64::from(state));
    data.rows().reals().iter().copied().chain(states)
}

impl Encoding {
    /// Measures the columns under an even mixture of the samples, which have one domain.
    pub fn new(samples: &[Samples; 2], categorical: &[usize]) -> Result<Self, Error> {
        let (domain, d) = (samples[0].domain(), samples[0].columns());
        let labels_of = |column: usize| {
            let both = samples
                .iter()
                .flat_map(|s| cells(s).skip(column).step_by(d));
            let mut labels: Vec<f64> = both.collect();
            labels.sort_unstable_by(f64::total_cmp);
            labels.dedup();
            // One indicator says all that two would.
            labels.drain(..usize::from(labels.len() == 2));
            labels.shrink_to_fit();
            labels
        };
        let is_categorical = |column| domain.is_discrete() || categorical.contains(&column);
        let labels = Vec::from_iter((0..d).map(|k| is_categorical(k).then(|| labels_of(k))));
        let widths = labels.iter().map(|own| own.as_ref().map_or(1, Vec::len));
        let units = (labels.iter().zip(widths))
            .flat_map(|(own, width)| vec![own.as_ref().map(|_| INDICATOR_UNIT); width]);
        let units: Vec<Option<f64>> = units.collect();
        check::allocation::<f64>(
            "indicators",
            &[samples[0].len() + samples[1].len(), units.len()],
        )?;
        let mut encoding = Self {
            domain: if domain.is_discrete() {
                domain.clone()
            } else {
                Domain::Real(d)
            },
            labels,
            scaling: Scaling::identity(units.len()),
        };
        let shares = samples.iter().flat_map(|sample| {
            let total = sample.total_weight();
            sample.weights().iter().map(move |weight| weight / total)
        });
        let both = Samples::real(units.len(), encoding.expanded(samples))?;
        let own = Scaling::centred(&both.with_weights(shares.collect())?)?;
        let scale = units
            .iter()
            .zip(own.scale())
            .map(|(unit, &own)| unit.unwrap_or(own));
        encoding.scaling = Scaling::new(own.centre().to_vec(), scale.collect())?;
        Ok(encoding)
    }

    /// The number of coordinates.
    pub fn width(&self) -> usize {
        self.scaling.scale().len()
    }

    pub fn has_labels(&self) -> bool {
        self.labels.iter().any(Option::is_some)
    }

    fn expanded(&self, samples: &[Samples]) -> Vec<f64> {
        let rows: usize = samples.iter().map(Samples::len).sum();
        let mut expanded = Vec::with_capacity(rows * self.width());
        for (cell, labels) in samples
            .iter()
            .flat_map(cells)
            .zip(self.labels.iter().cycle())
        {
            match labels {
                None => expanded.push(cell),
                Some(labels) => expanded.extend(labels.iter().map(|&own| f64::from(own == cell))),
            }
        }
        expanded
    }

    /// The rows in these coordinates.
    pub fn encode(&self, data: &Samples) -> Result<Samples, Error> {
        check::domain("rows", &self.domain, data.domain())?;
        let mut cells = self.expanded(std::slice::from_ref(data));
        for row in cells.chunks_mut(self.width()) {
            let units = self.scaling.centre().iter().zip(self.scaling.scale());
            for (x, (centre, unit)) in row.iter_mut().zip(units) {
                *x = ((*x - centre) / unit).clamp(-FURTHEST, FURTHEST);
            }
        }
        Ok(Samples::real(self.width(), cells)?.weighted_like(data)?)
    }
}
