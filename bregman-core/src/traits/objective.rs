use std::ops::Range;

use super::Layout;
use crate::Warning;

/// A smooth function to minimise: a loss per unit of row weight, without any penalty.
pub trait Objective: Send {
    /// The length of a point.
    fn dimension(&self) -> usize;

    /// The value at `point`. Overwrites `gradient`; both have [`dimension`](Self::dimension) entries.
    fn evaluate(&mut self, point: &[f64], gradient: &mut [f64]) -> f64;

    /// Allows or forbids a faster, rougher [`evaluate`](Self::evaluate), as in single precision.
    ///
    /// If evaluations are rough from now on, returns the relative error of their values. A solver
    /// allows this only on its way, and judges convergence by exact evaluations.
    fn allow_rough(&mut self, allowed: bool) -> Option<f64> {
        let _ = allowed;
        None
    }

    /// An approximate inverse of the Hessian of this objective plus `ridge`, at the point that
    /// was evaluated last. It only ever changes how fast the solver converges.
    fn preconditioner(&mut self, point: &[f64], ridge: Ridge) -> Option<Box<dyn Preconditioner>> {
        let _ = (point, ridge);
        None
    }

    /// The Hessian at `point`, if it has a closed form. Without one, standard errors take it from
    /// differences of the gradient, at the cost of a pass for each parameter.
    fn hessian(&mut self, point: &[f64]) -> Option<Vec<f64>> {
        let _ = point;
        None
    }

    /// Moves a fresh start to a better one, such as by a first guess of the normaliser.
    fn improve_start(&mut self, point: &mut [f64]) {
        let _ = point;
    }

    /// Whether `point` has left the region where a minimum means anything.
    ///
    /// The solver asks now and then during a long fit, and an estimator asks at the end. Either
    /// then reports that the fit diverged.
    fn run_away(&mut self, point: &[f64]) -> Option<RunAway> {
        let _ = point;
        None
    }

    /// What the user should know about an estimate at `point`.
    fn warnings(&mut self, point: &[f64]) -> Vec<Warning> {
        let _ = point;
        Vec::new()
    }
}

/// The finding that parameters grow without bound as the objective falls. It ends a fit.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct RunAway {
    /// The columns of the coupling that moved most, if it is a coupling.
    pub columns: Option<(usize, usize)>,
}

impl From<RunAway> for Warning {
    fn from(RunAway { columns }: RunAway) -> Self {
        Self::RunAway { columns }
    }
}

/// A symmetric positive definite map that approximates an inverse Hessian.
pub trait Preconditioner: Send {
    /// Replaces `vector` by its image.
    fn apply(&mut self, vector: &mut [f64]);

    /// As [`apply`](Self::apply), for the Hessian of the `free` entries alone.
    ///
    /// The other entries are zero on entry, and ignored on exit. An L1 penalty holds most
    /// parameters at zero, so override this if they would leak into the rest, as by centring.
    fn apply_within(&mut self, vector: &mut [f64], free: &[bool]) {
        let _ = free;
        self.apply(vector);
    }
}

#[cfg(feature = "faer")]
impl Preconditioner for crate::kernel::linalg::Cholesky {
    fn apply(&mut self, vector: &mut [f64]) {
        self.solve(vector);
    }
}

/// An L2 penalty per unit of row weight: `fields`·Σh² + `weights`·ΣJ².
///
/// J runs over the parameters that their [`Role`](crate::Role) marks as penalised.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[non_exhaustive]
pub struct Ridge {
    /// The coefficient of the squared fields.
    pub fields: f64,
    /// The coefficient of the squared couplings and other penalised parameters.
    pub weights: f64,
}

impl Ridge {
    /// The penalty with these two coefficients.
    pub fn new(fields: f64, weights: f64) -> Self {
        Self { fields, weights }
    }

    /// The runs of a layout's parameters that this penalises, each with its coefficient.
    pub fn terms(self, layout: &Layout) -> impl Iterator<Item = (Range<usize>, f64)> + '_ {
        let fields = layout.field_ranges().map(move |range| (range, self.fields));
        let weights = layout
            .penalised_ranges()
            .map(move |range| (range, self.weights));
        fields
            .chain(weights)
            .filter(|(_, strength)| *strength > 0.0)
    }
}
