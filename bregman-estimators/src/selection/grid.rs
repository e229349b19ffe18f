use super::outcome::{Candidate, best};

/// Penalties to try, from the strongest down, and when to give up.
pub(crate) struct Grid {
    pub penalties: Vec<f64>,
    /// How many may follow the best one before the search ends.
    patience: usize,
}

impl Grid {
    /// A grid that is tried to its end.
    pub fn given(penalties: Vec<f64>) -> Self {
        Self {
            penalties,
            patience: usize::MAX,
        }
    }

    /// Falls from `top` by this many `decades`, in `steps` that are even in the logarithm.
    pub fn geometric(top: f64, decades: u32, steps: u32, patience: usize) -> Self {
        let penalty = |step| top * 10f64.powf(-f64::from(step * decades) / f64::from(steps));
        Self {
            penalties: (0..=steps).map(penalty).collect(),
            patience,
        }
    }

    pub fn is_given(&self) -> bool {
        self.patience == usize::MAX
    }

    /// The next penalty to score, unless the search is over.
    pub fn after(&self, scored: &[Candidate]) -> Option<f64> {
        let hopeful = scored.len() - best(scored) <= self.patience;
        self.penalties
            .get(scored.len())
            .copied()
            .filter(|_| hopeful)
    }
}
