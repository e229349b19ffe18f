//! The search for a model's modes, by chains that start far apart.

use rand::RngExt;
use rayon::prelude::*;

use super::agreement::{Trace, r_hat};
use super::chain::Sweeper;
use crate::kernel::simd::add_scaled;
use crate::shared::states;
use crate::{Error, Samples, Stream, stream};

/// The most rows of a chain from which its frequencies are counted.
const SNAPSHOTS: usize = 64;
/// The most modes that are told apart. Each adds to the cost of every step of annealing.
const MOST_MODES: usize = 30;

/// How hard to look for modes.
#[derive(Debug, Clone, Copy)]
pub struct Search<'a> {
    /// The number of chains, at least 2.
    pub chains: usize,
    /// The sweeps of each, at least 4. The second half is recorded.
    pub sweeps: usize,
    /// Rows of the model's domain, at which some of the chains start.
    pub starts: Option<&'a Samples>,
}

/// What one chain saw.
struct Visit {
    end: Vec<u8>,
    /// The share of the time that each site spent in each state.
    frequencies: Vec<f64>,
    /// Of ln p, and of the count of zeros, since mirror-image modes have equal densities.
    traces: [Trace; 2],
    /// The mean of ln p plus the entropy of independent sites: a guess of ln of the mode's mass.
    log_mass: f64,
}

/// Chains that saw the same frequencies.
struct Cluster {
    first: usize,
    size: f64,
    sums: Vec<f64>,
}

impl Cluster {
    /// Whether a chain's frequencies differ from these in one site alone, or in many a little.
    fn excludes(&self, frequencies: &[f64], snapshots: f64) -> bool {
        let (mut squares, mut variance, mut largest) = (0.0, 0.0, 0.0f64);
        for (sum, theirs) in self.sums.iter().zip(frequencies) {
            let ours = sum / self.size;
            squares += (ours - theirs).powi(2);
            variance += 0.5 * (ours * (1.0 - ours) + theirs * (1.0 - theirs));
            largest = largest.max((ours - theirs).abs());
        }
        largest > 0.5 + snapshots.sqrt().recip() || squares > 1.0 + variance
    }
}

/// The modes that a search found.
#[derive(Debug, Clone)]
pub struct Modes {
    /// Laws of independent sites: one near each mode, one near them all, and the uniform one.
    pub(super) laws: Vec<Vec<f64>>,
    /// Where the chains ended.
    pub(super) ends: Vec<Vec<u8>>,
    /// How many chains found each mode.
    pub(super) finders: Vec<f64>,
    /// The Gelman-Rubin statistic of the chains.
    pub(super) r_hat: f64,
}

impl Sweeper<'_> {
    /// Runs chains from the given starts, from rows that favour each state to every degree, and
    /// then from the opposites and the crosses of the modes that those found.
    pub fn find_modes(&self, search: Search<'_>, seed: u64) -> Result<Modes, Error> {
        let Search { chains, sweeps, .. } = search;
        let tick = self.ticker("searching for modes", chains);
        let visit = |index: usize, start: &dyn Fn(&mut Stream) -> Vec<u8>| {
            let mut rng = stream(seed, "mode search", index as u64);
            let visit = self.visit(&start(&mut rng), index % 4 >= 2, sweeps, rng);
            tick().map(|()| visit)
        };
        let first = chains - chains * 3 / 8;
        let given = search.starts.map_or(Vec::new(), |starts| {
            let picks = states::systematic(starts.weights(), first * 2 / 5, 0.5);
            let row = |row: usize| starts.rows().block(row..row + 1).states();
            picks.into_iter().map(row).collect()
        });
        let scattered = first - given.len();
        let mut visits: Vec<Visit> = (0..first)
            .into_par_iter()
            .map(|index| {
                visit(index, &|rng| match index.checked_sub(scattered) {
                    Some(row) => given[row].to_vec(),
                    None => self.scattered(index, scattered, rng),
                })
            })
            .collect::<Result<_, _>>()?;
        let snapshots = SNAPSHOTS.min(sweeps / 2) as f64;
        let found: Vec<&[u8]> = (clusters(&visits, snapshots).iter())
            .map(|cluster| &visits[cluster.first].end[..])
            .collect();
        let later: Vec<Visit> = (first..chains)
            .into_par_iter()
            .map(|index| visit(index, &|rng| self.crossed(index - first, &found, rng)))
            .collect::<Result<_, _>>()?;
        visits.extend(later);
        Ok(self.summarise(visits, snapshots))
    }

    /// A row in which one state is favoured: wholly at first, and less with each later `index`.
    fn scattered(&self, index: usize, count: usize, rng: &mut Stream) -> Vec<u8> {
        let most = self.ranges().map(|states| states.len()).max().unwrap_or(1);
        let strength = 1.0 - (index - index % most) as f64 / count as f64;
        let state = |levels: usize| match rng.random::<f64>() < strength {
            true => (index % most).min(levels - 1) as u8,
            false => rng.random_range(0..levels) as u8,
        };
        self.ranges()
            .map(|states| states.len())
            .map(state)
            .collect()
    }

    /// A row made of a mode and either another or its opposite.
    ///
    /// Groups of columns that switch on their own have a mode for every combination. Crosses site
    /// by site reach those of any groups, and crosses in one stretch those of adjacent columns.
    fn crossed(&self, index: usize, modes: &[&[u8]], rng: &mut Stream) -> Vec<u8> {
        let (ours, turn) = (modes[index % modes.len()], index / modes.len());
        let theirs = modes[rng.random_range(0..modes.len())];
        let (share, from) = (rng.random::<f64>(), rng.random::<f64>());
        let state = |(site, states): (usize, std::ops::Range<usize>)| {
            let place = match turn % 2 {
                0 => rng.random(),
                _ => (from + site as f64 / ours.len() as f64).fract(),
            };
            if turn > 0 && place < share {
                ours[site]
            } else if turn > 0 && !std::ptr::eq(ours, theirs) {
                theirs[site]
            } else {
                let shift = rng.random_range(1..states.len().max(2));
                ((usize::from(ours[site]) + shift) % states.len()) as u8
            }
        };
        self.ranges().enumerate().map(state).collect()
    }

    /// Runs one chain. A `cold` start falls into the nearest mode, however narrow that is.
    fn visit(&self, start: &[u8], cold: bool, sweeps: usize, rng: Stream) -> Visit {
        let mut chain = self.chain(start, rng);
        let (recorded, mut traces) = (sweeps / 2, [Trace::default(); 2]);
        for sweep in 0..sweeps - recorded {
            let beta = if cold && 8 * sweep < sweeps.min(64) {
                3.0
            } else {
                1.0
            };
            chain.tempered_sweep(beta, None);
        }
        let snapshots = SNAPSHOTS.min(recorded);
        let (mut frequencies, mut log_mass) = (vec![0.0; self.states()], 0.0);
        let share = 1.0 / snapshots as f64;
        for snapshot in 0..snapshots {
            let span = snapshot * recorded / snapshots..(snapshot + 1) * recorded / snapshots;
            span.for_each(|_| chain.sweep());
            traces[0].push(chain.log_density());
            traces[1].push(chain.row().iter().filter(|&&state| state == 0).count() as f64);
            log_mass += share * chain.log_density();
            for place in self.places(chain.row()) {
                frequencies[place] += share;
            }
        }
        let seen = frequencies.iter().filter(|&&frequency| frequency > 0.0);
        log_mass -= seen
            .map(|frequency| frequency * frequency.ln())
            .sum::<f64>();
        Visit {
            end: chain.row().to_vec(),
            frequencies,
            traces,
            log_mass,
        }
    }

    fn summarise(&self, visits: Vec<Visit>, snapshots: f64) -> Modes {
        let clusters = clusters(&visits, snapshots);
        let mut pooled = vec![0.0; self.states()];
        for visit in &visits {
            add_scaled(&mut pooled, 1.0, &visit.frequencies);
        }
        let finders: Vec<f64> = clusters.iter().map(|cluster| cluster.size).collect();
        let mut laws: Vec<Vec<f64>> = clusters.into_iter().map(|cluster| cluster.sums).collect();
        laws.extend((finders.len() > 1).then_some(pooled));
        laws.push(vec![0.0; self.states()]);
        for law in &mut laws {
            for states in self.ranges() {
                // One more snapshot, spread over the states, leaves none of them impossible.
                let (law, extra) = (&mut law[states.clone()], snapshots.recip());
                let total = law.iter().sum::<f64>() + extra;
                let smoothed = |sum: f64| (sum + extra / states.len() as f64) / total;
                law.iter_mut().for_each(|sum| *sum = smoothed(*sum));
            }
        }
        let [density, zeros] = [0, 1].map(|k| r_hat(visits.iter().map(|visit| visit.traces[k])));
        Modes {
            laws,
            ends: visits.into_iter().map(|visit| visit.end).collect(),
            finders,
            r_hat: density.max(zeros),
        }
    }

    /// A row drawn from a law of independent sites.
    pub(super) fn draw_from(&self, law: &[f64], rng: &mut Stream) -> Vec<u8> {
        let state = |places| states::pick(&law[places], rng.random()) as u8;
        self.ranges().map(state).collect()
    }
}

/// Groups the chains, those of the heaviest modes first, so that only light ones are left out.
fn clusters(visits: &[Visit], snapshots: f64) -> Vec<Cluster> {
    let mut order: Vec<usize> = (0..visits.len()).collect();
    order.sort_by(|&a, &b| visits[b].log_mass.total_cmp(&visits[a].log_mass));
    let mut clusters: Vec<Cluster> = Vec::new();
    for index in order {
        let frequencies = &visits[index].frequencies;
        let home = (clusters.iter()).position(|cluster| !cluster.excludes(frequencies, snapshots));
        match home {
            Some(home) => {
                clusters[home].size += 1.0;
                add_scaled(&mut clusters[home].sums, 1.0, frequencies);
            }
            None if clusters.len() < MOST_MODES => clusters.push(Cluster {
                first: index,
                size: 1.0,
                sums: frequencies.clone(),
            }),
            None => {}
        }
    }
    clusters
}
