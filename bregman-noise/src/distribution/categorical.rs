use bregman_core::kernel::elementary::vectorised;
use bregman_core::rand::Rng;
use bregman_core::shared::states;
use bregman_core::{Domain, Noise, RowBuffer, Rows, Samples, Stream, Workload, check};

use super::family::Family;
use super::guide_table::{GuideTable, normalised};
use crate::Error;

/// Components that are handled together, in one vector.
const LANES: usize = 8;

/// Independent columns, each with its own probabilities of its states.
///
/// ```
/// use bregman_noise::{Categorical, Samples};
///
/// let data = Samples::categorical(vec![4], vec![0, 0, 3])?;
/// let noise = Categorical::fit(&data)?;
/// assert_eq!(noise.probabilities()[0], [0.5625, 0.0625, 0.0625, 0.3125]);
/// # Ok::<(), bregman_noise::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Categorical {
    probabilities: Vec<Vec<f64>>,
    /// The log-probabilities of all columns, end to end.
    logs: Vec<f64>,
    /// Where each column starts in `logs`.
    offsets: Vec<usize>,
    guide_tables: Vec<GuideTable>,
}

fn offsets(levels: impl Iterator<Item = usize>) -> Vec<usize> {
    let start = |next: &mut usize, count| Some(std::mem::replace(next, *next + count));
    levels.scan(0, start).collect()
}

impl Categorical {
    /// The uniform distribution on columns with these numbers of states.
    ///
    /// # Errors
    /// If there are no columns, or one has no states or more than 256.
    pub fn uniform(levels: &[usize]) -> Result<Self, Error> {
        check::levels(levels)?;
        Ok(Self::trusted(
            levels.iter().map(|&q| vec![1.0 / q as f64; q]).collect(),
        ))
    }

    /// Columns with these probabilities of their states.
    ///
    /// # Errors
    /// As for [`uniform`](Self::uniform), or if a column's probabilities are not all positive or
    /// do not sum to 1.
    pub fn new(probabilities: Vec<Vec<f64>>) -> Result<Self, Error> {
        check::levels(&probabilities.iter().map(Vec::len).collect::<Vec<_>>())?;
        let checked = |(column, probabilities)| {
            normalised("probabilities", probabilities)
                .map_err(|cause| Error::Column { column, cause })
        };
        let probabilities = probabilities.into_iter().enumerate().map(checked);
        Ok(Self::trusted(probabilities.collect::<Result<_, _>>()?))
    }

    /// The frequencies of each column's q states, smoothed as (count + 1/q)/(total + 1).
    ///
    /// # Errors
    /// If the data are not discrete.
    pub fn fit(data: &Samples) -> Result<Self, Error> {
        check::discrete("data", data.domain())?;
        let uniform = Self::uniform(&data.domain().levels())?;
        Ok(uniform.refitted(&states::weights(data)))
    }

    /// For each column, the probability of each state.
    pub fn probabilities(&self) -> &[Vec<f64>] {
        &self.probabilities
    }

    /// A distribution of the same shape from counts laid out as `logs` is.
    fn refitted(&self, counts: &[f64]) -> Self {
        let column = |(&offset, old): (&usize, &Vec<f64>)| {
            let counts = &counts[offset..][..old.len()];
            let (prior, total) = (1.0 / old.len() as f64, counts.iter().sum::<f64>() + 1.0);
            counts.iter().map(|count| (count + prior) / total).collect()
        };
        Self::trusted(
            self.offsets
                .iter()
                .zip(&self.probabilities)
                .map(column)
                .collect(),
        )
    }

    fn trusted(probabilities: Vec<Vec<f64>>) -> Self {
        let mut logs = probabilities.concat();
        bregman_core::math::ln(&mut logs);
        Self {
            logs,
            offsets: offsets(probabilities.iter().map(Vec::len)),
            guide_tables: probabilities
                .iter()
                .map(|column| GuideTable::new(column))
                .collect(),
            probabilities,
        }
    }
}

/// Draws row r from `law(r)`.
fn draw_states<'a>(law: impl Fn(usize) -> &'a Categorical, rng: &mut Stream, rows: &mut RowBuffer) {
    let columns = rows.rows().columns();
    rng.fill_bytes(rows.states_mut());
    for (row, states) in rows.states_mut().chunks_exact_mut(columns).enumerate() {
        for (state, guide_table) in states.iter_mut().zip(&law(row).guide_tables) {
            *state = guide_table.outcome(*state, rng);
        }
    }
}

impl Noise for Categorical {
    fn domain(&self) -> Domain {
        Domain::Categorical(self.probabilities.iter().map(Vec::len).collect())
    }

    fn log_density(&self, rows: Rows<'_>, out: &mut [f64]) {
        for (row, out) in rows.state_rows().zip(out) {
            let cells = row.iter().zip(&self.offsets);
            *out = cells
                .map(|(&state, offset)| self.logs[offset + usize::from(state)])
                .sum();
        }
    }

    fn draw(&self, rng: &mut Stream, rows: &mut RowBuffer) {
        draw_states(|_| self, rng, rows);
    }
}

/// Several components' log-probabilities.
#[derive(Debug, Clone)]
pub struct LogTable {
    offsets: Vec<usize>,
    /// For each group of components, one vector per state.
    groups: Vec<Vec<[f64; LANES]>>,
}

impl Family for Categorical {
    type Stack = LogTable;
    type Packed = ();

    fn fit_whole(data: &Samples) -> Result<Self, Error> {
        Self::fit(data)
    }

    fn sizes(workload: &Workload) -> (f64, f64) {
        let states = workload.domain.levels().iter().sum::<usize>() as f64;
        (states, 40.0 * states + 300.0 * workload.columns())
    }

    fn stack(components: &[Self]) -> LogTable {
        let group = |group: &[Self]| {
            let lanes =
                |state| std::array::from_fn(|k| group.get(k).map_or(0.0, |c| c.logs[state]));
            (0..group[0].logs.len()).map(lanes).collect()
        };
        LogTable {
            offsets: components[0].offsets.clone(),
            groups: components.chunks(LANES).map(group).collect(),
        }
    }

    fn pack(_: Rows<'_>) {}

    fn score(table: &LogTable, rows: Rows<'_>, (): &(), scores: &mut [f64]) {
        let len = rows.len();
        vectorised(
            #[inline(always)]
            |_| {
                for (logs, scores) in table.groups.iter().zip(scores.chunks_mut(LANES * len)) {
                    for (r, row) in rows.state_rows().enumerate() {
                        let mut sums = [0.0; LANES];
                        for (&state, offset) in row.iter().zip(&table.offsets) {
                            let terms = &logs[offset + usize::from(state)];
                            for k in 0..LANES {
                                sums[k] += terms[k];
                            }
                        }
                        for (score, &sum) in scores[r..].iter_mut().step_by(len).zip(&sums) {
                            *score = sum;
                        }
                    }
                }
            },
        );
    }

    fn draw_labelled(components: &[Self], labels: &[u8], rng: &mut Stream, rows: &mut RowBuffer) {
        draw_states(|row| &components[usize::from(labels[row])], rng, rows);
    }

    fn statistics(&self) -> usize {
        self.logs.len()
    }

    fn accumulate(
        components: &[Self],
        rows: Rows<'_>,
        (): &(),
        shares: &[f64],
        counts: &mut [f64],
    ) {
        let (len, states) = (rows.len(), components[0].logs.len());
        for (shares, counts) in shares
            .chunks(LANES * len)
            .zip(counts.chunks_mut(LANES * states))
        {
            let mut sums = vec![[0.0; LANES]; states];
            vectorised(
                #[inline(always)]
                |_| {
                    for (r, row) in rows.state_rows().enumerate() {
                        let terms: [f64; LANES] = std::array::from_fn(|k| {
                            shares.get(k * len + r).map_or(0.0, |&share| share)
                        });
                        for (&state, offset) in row.iter().zip(&components[0].offsets) {
                            let sums = &mut sums[offset + usize::from(state)];
                            for k in 0..LANES {
                                sums[k] += terms[k];
                            }
                        }
                    }
                },
            );
            for (k, counts) in counts.chunks_exact_mut(states).enumerate() {
                counts
                    .iter_mut()
                    .zip(&sums)
                    .for_each(|(count, sums)| *count += sums[k]);
            }
        }
    }

    fn maximise(whole: &Self, _: &[Self], _: &[f64], counts: &[f64]) -> Vec<Self> {
        let components = counts.chunks_exact(whole.logs.len());
        components.map(|counts| whole.refitted(counts)).collect()
    }
}
