//! Folds of two samples that keep the copies of a row together.
//!
//! A fit that has seen a row recognises its copies, and would seem to tell the samples apart by
//! them. But a value with a probability of its own, as in categorical columns, repeats by chance,
//! and can only be learnt if every fold has its part. Such a value shows itself by repeating
//! across the samples, or by being too heavy for one fold. A sample of clusters is dealt by them.

use std::collections::HashMap;

use bregman_core::rand::seq::SliceRandom;
use bregman_core::{Domain, RowBuffer, Samples, check, stream};
use rand_distr::{Binomial, Distribution};

use crate::Error;

/// A numerator and a denominator, dealt into folds.
pub(super) struct Dealt {
    /// For each fold, its part of each sample.
    pub folds: Vec<[Samples; 2]>,
    /// How many independent rows each sample is worth.
    pub rows: [f64; 2],
}

/// Where a distinct row is in each sample.
type Places = [Option<usize>; 2];

impl Dealt {
    /// Deals samples of distinct real rows, into fewer folds if they cannot fill that many.
    pub fn new(samples: &[Samples; 2], folds: usize, seed: u64) -> Result<Self, Error> {
        check::within("the number of folds", folds as f64, 2.0..=1000.0)?;
        let mut places = places(samples);
        places.shuffle(&mut stream(seed, "ratio folds", 0));
        // Shared rows go first, so that each sample's turn passes evenly over the folds.
        places.sort_by_key(|places| places.contains(&None));
        for count in (2..=folds).rev() {
            if let Some(dealt) = Self::deal(samples, &places, count, seed)? {
                return Ok(dealt);
            }
        }
        Err(bregman_core::Error::Value {
            name: "the total row weight",
            value: samples[0].total_weight().min(samples[1].total_weight()),
            expected: "large enough to hold some rows out".into(),
        }
        .into())
    }

    /// `None` if some part is empty.
    fn deal(
        samples: &[Samples; 2],
        places: &[Places],
        folds: usize,
        seed: u64,
    ) -> Result<Option<Self>, Error> {
        let mut rng = stream(seed, "ratio folds", 1);
        let mut parts = vec![[Vec::<(usize, f64)>::new(), Vec::new()]; folds];
        let (mut turns, mut squares) = ([0; 2], [0.0; 2]);
        let designs = samples.each_ref().map(Samples::design);
        let clustered = designs
            .each_ref()
            .map(|own| own.units().any(|unit| unit.rows.len() > 1));
        for side in (0..2).filter(|&side| clustered[side]) {
            let mut units: Vec<_> = designs[side].units().collect();
            units.shuffle(&mut rng);
            for (turn, unit) in units.iter().enumerate() {
                parts[turn % folds][side].extend(unit.rows);
            }
            squares[side] = designs[side].effective_count().recip();
        }
        for places in places {
            let weight = |side: usize| places[side].map_or(0.0, |row| samples[side].weights()[row]);
            let share = |side: usize| weight(side) / samples[side].total_weight();
            let heavy = |side| weight(side) >= 2.0 && share(side) > 0.5 / folds as f64;
            let common = !places.contains(&None) && weight(0) + weight(1) >= 3.0;
            let by_chance = common || heavy(0) || heavy(1);
            let sides = (0..2).filter(|&side| !clustered[side]);
            for (side, row) in sides.filter_map(|side| Some((side, places[side]?))) {
                let copies = if by_chance {
                    weight(side).clamp(1.0, 1e15) as u64
                } else {
                    1
                };
                squares[side] += share(side).powi(2) / copies as f64;
                if copies == 1 {
                    parts[turns[side] % folds][side].push((row, weight(side)));
                    turns[side] += 1;
                    continue;
                }
                let mut left = copies;
                for (fold, part) in parts.iter_mut().enumerate() {
                    let law = Binomial::new(left, 1.0 / (folds - fold) as f64);
                    let taken = law.map_or(left, |law| law.sample(&mut rng));
                    let own = taken as f64 * (weight(side) / copies as f64);
                    part[side].extend((taken > 0).then_some((row, own)));
                    left -= taken;
                }
            }
        }
        if parts.as_flattened().iter().any(Vec::is_empty) {
            return Ok(None);
        }
        let select = |side: usize, part: &[(usize, f64)]| {
            let (rows, d) = (samples[side].rows(), samples[side].columns());
            let mut cells = Vec::with_capacity(part.len() * d);
            (part.iter()).for_each(|&(row, _)| cells.extend(rows.block(row..row + 1).reals()));
            Samples::real(d, cells)?.with_weights(part.iter().map(|row| row.1).collect())
        };
        let folds = parts
            .iter()
            .map(|[a, b]| Ok([select(0, a)?, select(1, b)?]));
        Ok(Some(Self {
            folds: folds.collect::<Result<_, Error>>()?,
            rows: squares.map(f64::recip),
        }))
    }

    /// The same folds and weights, with the rows that `change(fold, part)` gives.
    pub fn map(&self, change: impl Fn(usize, &Samples) -> RowBuffer) -> Result<Self, Error> {
        let folds = self.folds.iter().enumerate();
        let folds = folds.map(|(k, [a, b])| Ok([like(a, change(k, a))?, like(b, change(k, b))?]));
        Ok(Self {
            folds: folds.collect::<Result<_, Error>>()?,
            rows: self.rows,
        })
    }

    /// One sample's parts.
    pub fn parts(&self, side: usize) -> impl Iterator<Item = &Samples> + Clone {
        self.folds.iter().map(move |fold| &fold[side])
    }

    /// One sample, whole again.
    pub fn union(&self, side: usize) -> Result<Samples, Error> {
        let cells = Vec::from_iter(self.parts(side).map(|part| part.rows().reals()));
        let whole = Samples::real(self.folds[0][side].columns(), cells.concat())?;
        Ok(whole.with_weights(self.weights(side))?)
    }

    fn weights(&self, side: usize) -> Vec<f64> {
        self.parts(side)
            .flat_map(Samples::weights)
            .copied()
            .collect()
    }

    /// What `log_ratios(fold, part)` gives at every row.
    pub fn predict(&self, log_ratios: impl Fn(usize, &Samples) -> Vec<f64>) -> Predictions {
        [0, 1].map(|side| {
            let parts = self.parts(side).enumerate();
            Predicted {
                log_ratios: parts
                    .flat_map(|(fold, part)| log_ratios(fold, part))
                    .collect(),
                weights: self.weights(side),
                rows: self.rows[side],
            }
        })
    }
}

/// Other rows with the weights of `part`.
pub(super) fn like(part: &Samples, cells: RowBuffer) -> Result<Samples, Error> {
    let rows = Samples::new(Domain::Real(cells.rows().columns()), cells)?;
    Ok(rows.with_weights(part.weights().to_vec())?)
}

/// The log ratios at the rows of one sample.
pub(super) struct Predicted {
    pub log_ratios: Vec<f64>,
    pub weights: Vec<f64>,
    /// How many independent rows they are worth.
    pub rows: f64,
}

/// At the numerator's rows, and at the denominator's.
pub(super) type Predictions = [Predicted; 2];

fn places(samples: &[Samples; 2]) -> Vec<Places> {
    #[derive(PartialEq)]
    struct Row<'a>(&'a [f64]);
    impl Eq for Row<'_> {}
    impl std::hash::Hash for Row<'_> {
        fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
            // Adding zero makes −0 hash as 0 does.
            let mix = |sum: u64, x: &f64| {
                (sum.rotate_left(23) ^ (x + 0.0).to_bits()).wrapping_mul(0x9e37_79b9_7f4a_7c15)
            };
            state.write_u64(self.0.iter().fold(0, mix));
        }
    }

    let rows = |side: usize| samples[side].rows().real_rows().map(Row).zip(0..);
    let mut above: HashMap<Row<'_>, usize> = rows(0).collect();
    let mut places: Vec<Places> = (0..samples[0].len()).map(|row| [Some(row), None]).collect();
    for (cells, row) in rows(1) {
        match above.remove(&cells) {
            Some(place) => places[place][1] = Some(row),
            None => places.push([None, Some(row)]),
        }
    }
    places
}
