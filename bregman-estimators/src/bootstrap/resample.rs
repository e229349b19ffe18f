use bregman_core::shared::states;
use bregman_core::{Error, Samples, Stream};
use rand_distr::{Binomial, Distribution};

/// Draws rows with replacement, as many as the weights count.
pub(super) struct Resampler {
    /// Merged, so that a weight and repeated rows give the same draws.
    data: Samples,
    /// Each row's chance, given that a draw is of no earlier row.
    chances: Vec<f64>,
    draws: u64,
    levels: usize,
}

impl Resampler {
    pub fn new(data: &Samples) -> Self {
        let data = data.merged();
        let mut rest = 0.0;
        let chance = |weight: &f64| {
            rest += weight;
            weight / rest
        };
        let mut chances: Vec<f64> = data.weights().iter().rev().map(chance).collect();
        chances.reverse();
        Self {
            chances,
            draws: data.total_weight().round().clamp(1.0, 1e15) as u64,
            levels: levels_seen(&data),
            data,
        }
    }

    /// The rows that were drawn, with weights that sum to what the data's do.
    pub fn draw(&self, rng: &mut Stream) -> Result<Samples, Error> {
        let (mut left, unit) = (self.draws, self.data.total_weight() / self.draws as f64);
        let weight = |&chance: &f64| {
            let taken = Binomial::new(left, chance).map_or(left, |law| law.sample(rng));
            left -= taken;
            taken as f64 * unit
        };
        let weights = self.chances.iter().map(weight).collect();
        Ok(self.data.clone().with_weights(weights)?.merged())
    }

    pub fn lacks_level(&self, resample: &Samples) -> bool {
        levels_seen(resample) < self.levels
    }
}

/// How many states occur, over all columns.
fn levels_seen(data: &Samples) -> usize {
    if !data.domain().is_discrete() {
        return 0;
    }
    states::weights(data)
        .iter()
        .filter(|&&weight| weight > 0.0)
        .count()
}
