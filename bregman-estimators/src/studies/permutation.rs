use std::collections::BTreeMap;
use std::fmt::Display;

use bregman_core::rand::RngExt;
use bregman_core::{Domain, Monitor, Samples, check, stream};

use super::dealing::{Card, Refit, cards, checked, deal, repeat};
use super::margins;
use super::shapes::Shapes;
use crate::Error;

/// Differences that are this close count as equal, since fits are only so exact.
const TIE: f64 = 1e-7;

/// Tests whether the networks of two or more groups differ, by fitting them again with the groups'
/// labels shuffled (van Borkulo and others, 2023).
///
/// An edge's difference is the range of its weights over the groups. Labels are shuffled among
/// observations, or among clusters that each lie in one group. A cluster with rows of several
/// groups, such as a person before and after, has its labels shuffled among its own rows.
///
/// The result is the same on any number of threads, and memory does not grow with the permutations.
///
/// ```
/// use bregman_core::Samples;
/// use bregman_estimators::{Error, Estimator, Permutations, SiteLoss};
/// use bregman_models::Boltzmann;
///
/// // Two columns agree in the first group, and disagree in the second.
/// let table = Samples::binary(2, [0, 0, 0, 1, 1, 0, 1, 1].repeat(2))?;
/// let data = table.with_weights(vec![30.0, 10.0, 10.0, 30.0, 10.0, 30.0, 30.0, 10.0])?;
/// let (estimator, start) = (Estimator::new(SiteLoss::Pseudolikelihood).l2(1.0), Boltzmann::zeros(2)?);
/// let found = Permutations::new(99).run(&data, &[0, 0, 0, 0, 1, 1, 1, 1], |rows, _seed| {
///     Ok::<_, Error>(vec![estimator.fit(start.clone(), rows)?.into_converged()?.couplings()[1]])
/// })?;
/// assert_eq!(found.structure.p_value, 0.01);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Permutations {
    count: usize,
    margins: Margins,
    seed: u64,
    monitor: Monitor,
}

/// How a permutation test allows for groups that differ in their means, which no edge describes.
///
/// Unless they are ignored, groups that differ in their gaps exchange only rows with equally many.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Margins {
    /// If the means differ at 1%, labels are shuffled only among rows that are about as likely to
    /// be of each group. Rows in clusters are not matched.
    Matched,
    /// Real columns are standardised within each group, which suits partial correlations. A
    /// continuous column also keeps each group's shape, so only its ranks are shuffled.
    Standardised,
    /// Labels are shuffled freely. A difference may then come from the means alone.
    Ignored,
}

/// How far the groups are apart in one respect.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Difference {
    /// The largest value among the groups, less the least.
    pub size: f64,
    /// The share of the arrangements, the observed one among them, with at least this difference.
    pub p_value: f64,
}

/// What a permutation test found.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Differences {
    /// The weights of each group's edges.
    pub weights: Vec<Vec<f64>>,
    /// The largest difference of any edge.
    pub structure: Difference,
    /// The difference of the global strength, which is the sum of the sizes of all the edges.
    pub strength: Difference,
    /// The difference of each edge.
    pub edges: Vec<Difference>,
    /// Their p-values, adjusted to bound the chance of any false discovery (Westfall and Young,
    /// 1993). Unlike Holm's, these can be small with fewer permutations than there are edges.
    pub adjusted: Vec<f64>,
    /// What was done about the groups' means.
    pub margins: Margins,
    /// The share of the labels that a shuffle changes, over that of a free one. Near 0 the groups
    /// hardly overlap, and the test can find nothing.
    pub overlap: f64,
    /// How many permutations could be fitted. The test rests on those alone, and stays valid.
    pub fitted: usize,
    /// What went wrong in the first that could not.
    pub first_failure: Option<String>,
}

/// Cards among which labels are shuffled, and how many of their copies each group has.
#[derive(Default)]
struct Stratum {
    cards: Vec<Card>,
    sizes: Vec<u64>,
}

impl Stratum {
    fn add(&mut self, card: Card, group: usize) {
        self.sizes.resize(self.sizes.len().max(group + 1), 0);
        self.sizes[group] += card.copies;
        self.cards.push(card);
    }
}

impl Permutations {
    /// This many permutations, with [matched](Margins::Matched) margins and the seed 0.
    pub fn new(count: usize) -> Self {
        Self {
            count,
            margins: Margins::Matched,
            seed: 0,
            monitor: Monitor::default(),
        }
    }

    /// Says what to do about the groups' means.
    pub fn margins(self, margins: Margins) -> Self {
        Self { margins, ..self }
    }

    /// Sets the seed.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Tells `monitor` how many permutations are done. If it cancels, the run ends with an error.
    pub fn monitor(self, monitor: Monitor) -> Self {
        Self { monitor, ..self }
    }

    /// Tests the edges that `refit` computes from rows and a seed. Each row has a group, from 0.
    ///
    /// The observed groups are fitted with the test's own seed.
    ///
    /// # Errors
    /// Unless there are two groups or more, each with rows that can be fitted, and some permutation
    /// can be fitted too. Counts must be whole numbers.
    pub fn run<E: Display>(
        &self,
        data: &Samples,
        groups: &[usize],
        refit: impl Fn(&Samples, u64) -> Result<Vec<f64>, E> + Sync,
    ) -> Result<Differences, Error> {
        self.run_any(data, groups, &|rows, seed| checked(refit(rows, seed)))
    }

    fn run_any(
        &self,
        data: &Samples,
        groups: &[usize],
        refit: &Refit<'_>,
    ) -> Result<Differences, Error> {
        check::at_least("the number of permutations", self.count, 1)?;
        check::length("group labels", data.len(), groups.len())?;
        let last = groups.iter().copied().max().unwrap_or(0);
        check::within("the last group", last as f64, 1.0..=(data.len() - 1) as f64)?;
        let cards = cards(data)?;
        let is_clustered = cards.iter().any(|card| card.rows.len() > 1);
        let (mut standardised, mut matched) = (None, None);
        match self.margins {
            Margins::Standardised => {
                check::domain("data", &Domain::Real(data.columns()), data.domain())?;
                standardised = Some(margins::standardised(data, groups, last + 1)?);
            }
            Margins::Matched if !is_clustered => matched = margins::strata(data, groups, last + 1)?,
            _ => {}
        }
        let data = standardised.as_ref().unwrap_or(data);
        let shapes = match standardised {
            Some(_) => Shapes::new(data, groups, last + 1)?,
            None => Shapes::default(),
        };
        let gaps = match self.margins {
            Margins::Ignored => None,
            _ => margins::gaps(data, groups, last + 1)?,
        };
        let key = |row: usize| [&matched, &gaps].map(|of| of.as_ref().map_or(0, |all| all[row]));
        let strata = stratify(cards, groups, &key);
        let observe = |group| {
            let rows = data.select(|row| groups[row] == group)?;
            refit(&rows, self.seed).map_err(|message| Error::Callback { message })
        };
        let weights: Vec<_> = (0..=last).map(observe).collect::<Result<_, _>>()?;
        let (edges, strength) = differences(&weights, weights[0].len())?;
        let attempt = |index: usize| {
            let mut rng = stream(self.seed, "permutations", index as u64);
            let mut parts = vec![vec![0.0; data.len()]; last + 1];
            (strata.iter()).for_each(|it| deal(&it.cards, &it.sizes, &mut rng, &mut parts));
            let fit = |part| {
                let rows = shapes.dealt(data, part, &mut rng);
                refit(&rows.map_err(|error| error.to_string())?, rng.random())
            };
            let weights: Vec<_> = parts
                .into_iter()
                .zip(0..)
                .map(fit)
                .collect::<Result<_, _>>()?;
            let (mut drawn, strength) =
                differences(&weights, edges.len()).map_err(|error| error.to_string())?;
            drawn.push(strength);
            Ok(drawn)
        };

        let mut rising = Vec::from_iter(0..edges.len());
        rising.sort_by(|&a, &b| edges[a].total_cmp(&edges[b]));
        let reaches = |drawn: f64, observed: f64| usize::from(drawn >= observed * (1.0 - TIE));
        // The observed arrangement counts, too.
        let [mut alone, mut jointly] = [(); 2].map(|()| vec![1; edges.len()]);
        let mut stronger = 1;
        let task = ("permuting", self.count, &self.monitor);
        let failures = repeat(task, attempt, |_, drawn| {
            stronger += reaches(drawn[edges.len()], strength);
            let mut largest = 0f64;
            for &edge in &rising {
                largest = largest.max(drawn[edge]);
                alone[edge] += reaches(drawn[edge], edges[edge]);
                jointly[edge] += reaches(largest, edges[edge]);
            }
        })?;
        let fitted = self.count - failures.count;
        if fitted == 0 {
            let (failed, cause) = (failures.count, failures.first.unwrap_or_default());
            return Err(Error::NoUsableResamples { failed, cause });
        }
        let tested = |size, count: usize| Difference {
            size,
            p_value: count as f64 / (fitted + 1) as f64,
        };
        let (mut adjusted, mut floor) = (vec![1.0; edges.len()], 0);
        for &edge in rising.iter().rev() {
            floor = floor.max(jointly[edge]);
            adjusted[edge] = tested(edges[edge], floor).p_value;
        }
        let widest = |&edge: &usize| tested(edges[edge], jointly[edge]);
        Ok(Differences {
            structure: rising.last().map_or(tested(0.0, fitted + 1), widest),
            strength: tested(strength, stronger),
            edges: Vec::from_iter((0..edges.len()).map(|k| tested(edges[k], alone[k]))),
            adjusted,
            margins: match (self.margins, &matched) {
                (Margins::Matched, None) => Margins::Ignored,
                (margins, _) => margins,
            },
            overlap: matched.or(gaps).map_or(1.0, |_| overlap(&strata)),
            weights,
            fitted,
            first_failure: failures.first,
        })
    }
}

fn stratify(cards: Vec<Card>, groups: &[usize], key: &dyn Fn(usize) -> [usize; 2]) -> Vec<Stratum> {
    let (mut crossing, mut whole) = (Vec::new(), BTreeMap::<_, Stratum>::new());
    for card in cards {
        let first = card.rows[0].0;
        if (card.rows.iter()).all(|&(row, _)| groups[row] == groups[first]) {
            whole
                .entry(key(first))
                .or_default()
                .add(card, groups[first]);
            continue;
        }
        let mut own = BTreeMap::<_, Stratum>::new();
        for member in card.rows {
            let (rows, copies) = (vec![member], 1);
            (own.entry(key(member.0)).or_default()).add(Card { rows, copies }, groups[member.0]);
        }
        crossing.extend(own.into_values());
    }
    whole.into_values().chain(crossing).collect()
}

fn overlap(strata: &[Stratum]) -> f64 {
    let changed = |sizes: &[u64]| {
        let total = sizes.iter().sum::<u64>() as f64;
        total - sizes.iter().map(|&n| (n as f64).powi(2)).sum::<f64>() / total
    };
    let mut all = vec![0; strata.iter().map(|it| it.sizes.len()).max().unwrap_or(0)];
    for stratum in strata {
        (all.iter_mut().zip(&stratum.sizes)).for_each(|(sum, size)| *sum += size);
    }
    strata.iter().map(|it| changed(&it.sizes)).sum::<f64>() / changed(&all)
}

/// The range over the groups of each edge, and of the global strength.
fn differences(weights: &[Vec<f64>], edges: usize) -> Result<(Vec<f64>, f64), Error> {
    (weights.iter()).try_for_each(|own| check::length("edges", edges, own.len()))?;
    let range = |of: &dyn Fn(&[f64]) -> f64| {
        let values = || weights.iter().map(|own| of(own));
        values().fold(f64::MIN, f64::max) - values().fold(f64::MAX, f64::min)
    };
    let strength = range(&|own| own.iter().map(|weight| weight.abs()).sum());
    let each = (0..edges).map(|edge| range(&|own| own[edge]));
    Ok((each.collect(), strength))
}
