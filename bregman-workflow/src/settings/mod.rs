//! The options of a fit: as the user gave them, and with every default filled in.

mod choices;
mod values;

use bregman_io::options;
use bregman_io::options::Syntax;

pub use choices::{Choices, Defaults};
pub use values::{ExpertName, GeneratorName, NoiseName, Penalty, RuleName, ScoreGeneratorName};

options! {
    /// The options of a fit besides its model and method. Families and methods say which they take.
    pub struct Settings: "Fitting" {
        /// For nce, density-matching and perturbation: logistic, exponential, brier, kl,
        /// itakura-saito, squared or power:BETA [default: logistic for nce, else kl]
        generator: Option<GeneratorName> = Syntax::new("NAME", GeneratorName::parse),
        /// For nce and density-matching: autoregressive, uniform, independent, gaussian or mixture:K
        /// [default: autoregressive for discrete columns, else a mixture sized on held-out rows]
        noise: Option<NoiseName> = Syntax::new("NAME", NoiseName::parse),
        /// Noise rows per unit of row weight [default: 10, or more of autoregressive noise for a
        /// table with few rows]
        nu: Option<f64> = Syntax::positive(),
        /// For score-matching: the generator that compares scores [default: quadratic]
        score_generator: Option<ScoreGeneratorName> = ScoreGeneratorName::syntax("NAME"),
        /// The noise of denoising, and of perturbation on real columns, in standard deviations
        /// [default: 0.1]
        sigma: Option<f64> = Syntax::positive(),
        /// The number of experts [default: the number of columns]
        experts: Option<usize> = Syntax::at_least("K", 1),
        /// The kind of expert [default: logcosh]
        expert: Option<ExpertName> = ExpertName::syntax("KIND"),
        /// Multiply the experts by a Gaussian term, which softplus ones always have
        gaussian_term: bool = Syntax::switch(),
        /// Add the experts this many at a time, by nce [default: all at once]
        boost: Option<usize> = Syntax::at_least("M", 1),
        /// When boosting, fit the earlier experts again at each stage, instead of freezing them
        refit: bool = Syntax::switch(),
        /// When boosting, hold out a fifth of the rows, and stop when their loss no longer falls
        early_stop: bool = Syntax::switch(),
        /// The most kernels of the kernel model [default: 100]
        centres: Option<usize> = Syntax::at_least("K", 1),
        /// The kernels' width, in standard deviations [default: from the distances between centres]
        width: Option<f64> = Syntax::positive(),
        /// The penalty on the sum of squared couplings [default: auto, a quick choice from the
        /// data, for a discrete table; 0.2(L-1) for an alignment of L sites; cv for the kernel
        /// model; 0 for other models, and beside an L1 penalty]
        l2: Option<Penalty> = Syntax::new("NUMBER|auto|cv", Penalty::parse_l2),
        /// The penalty on the sum of absolute couplings, which makes the network sparse
        l1: Option<Penalty> = Syntax::new("NUMBER|ebic|cv", Penalty::parse_l1),
        /// For ebic: 0 gives BIC, and more gives fewer edges [default: 0.25, and 0.5 for the
        /// graphical lasso]
        gamma: Option<f64> = Syntax::non_negative(),
        /// The folds of a cross-validated penalty [default: 5]
        folds: Option<usize> = Syntax::between("K", 2..=1000),
        /// Fit a separate regression for each column, and join them by this rule. A Potts model then
        /// needs little memory [default rule: and]
        nodewise: Option<RuleName> = RuleName::syntax("RULE").or_alone(RuleName::And),
        /// Let a Potts model that is too large be fitted node-wise, with only its edges kept
        /// [default: if the command writes edges or a plot, and no model]
        edges_only: bool = Syntax::switch().rare(),
        /// Round the parameters to single precision, which halves a model's file
        single_precision: bool = Syntax::switch().rare(),
        /// Give each edge a 95% interval and a selection frequency, from this many resamples
        bootstrap: Option<usize> = Syntax::at_least("N", 2),
        /// Find how many rows can be dropped before the order of the nodes' strengths is lost,
        /// from this many subsamples
        stability: Option<usize> = Syntax::at_least("N", 10),
        /// Find how well the other variables predict each one on held-out rows, as a table or plot
        /// of the nodes does
        predictability: bool = Syntax::switch(),
        /// Give each edge a standard error, a 95% interval and p-values
        errors: bool = Syntax::switch(),
        /// Do not check whether a model of discrete columns is grossly unlike its data
        no_check: bool = Syntax::switch(),
        /// Stop when every entry of the gradient, per unit of row weight, is below this
        /// [default: 1e-5]
        tol: Option<f64> = Syntax::positive(),
        /// Also stop when the objective is within this share of its minimum [default: 1e-5 for an
        /// alignment of 100 sites or more at about the usual penalty, unless tol is given]
        rel_tol: Option<f64> = Syntax::non_negative().rare(),
        /// Give up after this many passes over the data [default: 2000]
        max_passes: Option<usize> = Syntax::at_least("N", 1),
    }
}
