//! A noise p is set against a known law q of independent columns, by bridge sampling (Meng and Wong,
//! 1996). For any event A, the mean of p/(p + q) in A over draws of q is Z times that of q/(p + q)
//! over draws of p. The terms are bounded, so their standard errors can be trusted.

use rand::RngExt;

use super::points;
use crate::kernel::shards;
use crate::law::Law;
use crate::math::log_sum_exp;
use crate::shared::states;
use crate::witness::Witness;
use crate::{Error, Noise, Samples, Support, check, stream};

const DRAWS: usize = 100_000;
/// The bins of a real column.
const BINS: usize = 16;
/// The chance of an outer bin, beside that of an inner one.
const OUTER_WEIGHT: f64 = 0.04;
/// The standard errors by which two means must differ. Chance alone does so once in 10⁸ times.
const LIMIT: f64 = 5.7;
const MOST_SUMMED: usize = 1 << 16;

/// Checks that a noise is normalised, and draws the law whose density it reports.
///
/// Up to 2¹⁶ states are summed exactly. The other tests take 100,000 draws, and so see an error of
/// about 2% in the normaliser, or 10% in the probability of a sixteenth of a column. Dependence
/// is tested between adjacent columns only. A failure of
/// the draws names as its point a column, counted from 1, and a value of it.
///
/// # Errors
/// [`Error::Law`] for the first law that is broken. It is another error if a draw is outside the
/// domain, or if the columns depend on each other so strongly that the tests would see nothing.
pub fn noise(noise: &dyn Noise) -> Result<(), Error> {
    let (domain, piece) = (noise.domain(), "noise");
    let known = Independent::fit(&noise.sample(DRAWS / 10, 1)?);
    let whole = Witness { piece, point: &[] };
    if let Some(count) = states::count(&domain, MOST_SUMMED) {
        let densities = shards::map(count, |numbers, out| {
            noise.log_density(states::rows(&domain, numbers).rows(), out);
        });
        let total = [log_sum_exp(&densities).exp(), 1.0];
        whole.near(Law::Normalisation, "the total probability", total, 1e-9)?;
    }
    let others = Samples::from_values(domain, known.draw())?;
    let ours = Side::new(noise, &known, &noise.sample(DRAWS, 2)?, true)?;
    let theirs = Side::new(noise, &known, &others, false)?;
    let (own, other) = (ours.total, theirs.total);
    let (name, expected) = (
        "the overlap of the noise with a law of independent columns",
        "over 0.01 for the checks to see anything; try fewer columns",
    );
    let overlap = own.mean().max(other.mean());
    check::value(name, overlap, expected, overlap > 0.01)?;
    let mass = other.mean() / own.mean();
    for (event, (own_part, other_part)) in ours.events.iter().zip(&theirs.events).enumerate() {
        let shares = [
            own_part.mean() / own.mean(),
            other_part.mean() / other.mean(),
        ];
        let error = (own_part.error() / own.mean()).hypot(other_part.error() / other.mean());
        let point = &known.place(event);
        let what = "the weighted share of the draws there";
        Witness { piece, point }.near(Law::Draws, what, shares, LIMIT * error)?;
    }
    let slack = LIMIT * own.error().hypot(other.error()) / own.mean();
    whole.near(
        Law::Normalisation,
        "the total probability",
        [mass, 1.0],
        slack,
    )
}

/// Equal chances between the `ends`, and a light bin beyond each that shows mass where no draw fell.
fn with_outer_bins(mut ends: Vec<f64>, support: Support) -> (Vec<f64>, Vec<f64>) {
    let ((low, high), first, last) = (support.ends(), ends[0], ends[BINS]);
    let (below, above) = (low.max(2.0 * first - last), high.min(2.0 * last - first));
    let mut chances = vec![1.0; BINS];
    if below < first {
        ends.insert(0, below);
        chances.insert(0, OUTER_WEIGHT);
    }
    if above > last {
        ends.push(above);
        chances.push(OUTER_WEIGHT);
    }
    let total: f64 = chances.iter().sum();
    (ends, chances.iter().map(|chance| chance / total).collect())
}

/// A law of independent columns, each with a constant density within each of its bins.
struct Independent {
    discrete: bool,
    /// For each column, the ends of its bins and their probabilities.
    columns: Vec<(Vec<f64>, Vec<f64>)>,
}

impl Independent {
    fn fit(rows: &Samples) -> Self {
        let (cells, levels) = (points::values(rows.rows()), rows.domain().levels());
        let column = |column: usize| {
            let mut values =
                Vec::from_iter(cells[column..].iter().copied().step_by(rows.columns()));
            let Some(&states) = levels.get(column) else {
                values.sort_by(f64::total_cmp);
                let ends = (0..=BINS).map(|k| values[k * (values.len() - 1) / BINS]);
                return with_outer_bins(ends.collect(), rows.domain().supports()[column]);
            };
            // Some weight on every state shows those that the noise ought to draw, and never does.
            let mut chances = vec![0.05 / states as f64; states];
            (values.iter())
                .for_each(|&state| chances[state as usize] += 0.95 / values.len() as f64);
            ((0..=states).map(|k| k as f64).collect(), chances)
        };
        Self {
            discrete: !levels.is_empty(),
            columns: (0..rows.columns()).map(column).collect(),
        }
    }

    fn draw(&self) -> Vec<f64> {
        let mut rng = stream(0, "laws of noise", 0);
        let cell = |(ends, chances): &(Vec<f64>, Vec<f64>)| {
            let bin = states::pick(chances, rng.random());
            let within = f64::from(!self.discrete) * rng.random::<f64>();
            ends[bin] + within * (ends[bin + 1] - ends[bin])
        };
        let columns = self.columns.iter().cycle();
        columns.take(DRAWS * self.columns.len()).map(cell).collect()
    }

    /// ln q of a row. Writes the events that it is in: its bin in each column, and then whether
    /// each column is on the same side of its middle as the one before.
    fn locate(&self, row: &[f64], events: &mut Vec<usize>) -> f64 {
        let (mut log_density, mut first, mut was_high) = (0.0, 0, false);
        events.clear();
        for (x, (ends, chances)) in row.iter().zip(&self.columns) {
            let bin = ends.partition_point(|end| end <= x).wrapping_sub(1);
            let Some(chance) = chances.get(bin) else {
                return f64::NEG_INFINITY;
            };
            log_density += (chance / (ends[bin + 1] - ends[bin])).ln();
            events.push(first + bin);
            let is_high = 2 * bin >= chances.len();
            if std::mem::replace(&mut was_high, is_high) == is_high {
                events.push(first + chances.len());
            }
            first += ends.len();
        }
        log_density
    }

    fn events(&self) -> usize {
        self.columns.iter().map(|(ends, _)| ends.len()).sum()
    }

    /// The column of an event, counted from 1, and the start of its bin if it is one.
    fn place(&self, mut event: usize) -> Vec<f64> {
        for (column, (ends, chances)) in self.columns.iter().enumerate() {
            if event < ends.len() {
                let start = chances.get(event).map(|_| ends[event]);
                return std::iter::once(column as f64 + 1.0).chain(start).collect();
            }
            event -= ends.len();
        }
        Vec::new()
    }
}

/// The sum and the sum of squares of a term between 0 and 1, over all the draws.
#[derive(Clone, Copy, Default)]
struct Sums(f64, f64);

impl Sums {
    fn add(&mut self, term: f64) {
        (self.0, self.1) = (self.0 + term, self.1 + term * term);
    }

    fn mean(self) -> f64 {
        self.0 / DRAWS as f64
    }

    /// The standard error of the mean. Two more terms of 1 keep a rare event from seeming exact.
    fn error(self) -> f64 {
        (self.1 + 2.0 - self.0 * self.mean()).sqrt() / DRAWS as f64
    }
}

/// The other law's share of the density, summed over the draws of one law.
struct Side {
    total: Sums,
    events: Vec<Sums>,
}

impl Side {
    fn new(
        noise: &dyn Noise,
        known: &Independent,
        rows: &Samples,
        own: bool,
    ) -> Result<Self, Error> {
        let (mut total, mut sums) = (Sums::default(), vec![Sums::default(); known.events()]);
        let (cells, mut events) = (points::values(rows.rows()), Vec::new());
        for (point, density) in cells.chunks(rows.columns()).zip(noise.log_densities(rows)?) {
            let possible = density.is_finite() || (density == f64::NEG_INFINITY && !own);
            let piece = "noise";
            Witness { piece, point }.holds(Law::Draws, "ln p", [density, 0.0], possible)?;
            let log_ratio = density - known.locate(point, &mut events);
            let share = 1.0 / (1.0 + (if own { log_ratio } else { -log_ratio }).exp());
            total.add(share);
            events.iter().for_each(|&event| sums[event].add(share));
        }
        Ok(Self {
            total,
            events: sums,
        })
    }
}
