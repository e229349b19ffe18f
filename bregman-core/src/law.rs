use std::fmt;

/// A law that a generator, noise, perturbation or model must obey. [`laws`](crate::laws) checks them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Law {
    /// d(a, b) ≥ 0, with equality only where a = b. It holds just when Ψ is strictly convex.
    NonNegativity,
    /// d(a, b) = Ψ(a) − Ψ(b) − ∇Ψ(b)·(a − b).
    Equation2,
    /// d(a, b) + d(b, c) − d(a, c) = (∇Ψ(c) − ∇Ψ(b))·(a − b).
    ThreePoints,
    /// d(a, b) = Ψ(a) + Ψ*(∇Ψ(b)) − a·∇Ψ(b), for the conjugate Ψ*.
    Duality,
    /// The mean of d(x, b) over x exceeds its value at b = mean x by d(mean x, b).
    MeanMinimises,
    /// S₀ = uΨ′ − Ψ and S₁ = Ψ′, and the two losses are S₀ and −S₁ at u = eᴳ.
    Equation5,
    /// S₀′(u) = u·S₁′(u) > 0, which puts the objective's minimum at the true density.
    Equation7,
    /// What a piece gives as a derivative is one.
    Derivatives,
    /// A density sums or integrates to 1, or to the normaliser that it claims.
    Normalisation,
    /// A noise draws the law whose density it reports.
    Draws,
    /// A perturbation's backward map undoes its forward one.
    Inverse,
    /// A perturbation preserves volume.
    Volume,
    /// A density on a circle has the period 2π.
    Periodicity,
    /// A faster way to compute something agrees with the plain one.
    FastPath,
    /// The changes of local features add up to the same along every path between two rows.
    PathIndependence,
}

impl fmt::Display for Law {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NonNegativity => "non-negativity",
            Self::Equation2 => "Eq. 2",
            Self::ThreePoints => "the three-point identity",
            Self::Duality => "duality",
            Self::MeanMinimises => "the law that the mean minimises the divergence",
            Self::Equation5 => "Eq. 5",
            Self::Equation7 => "Eq. 7",
            Self::Derivatives => "the definition of a derivative",
            Self::Normalisation => "normalisation",
            Self::Draws => "the law that draws follow the density",
            Self::Inverse => "invertibility",
            Self::Volume => "the preservation of volume",
            Self::Periodicity => "periodicity",
            Self::FastPath => "the law that a fast path changes no result",
            Self::PathIndependence => "path independence",
        })
    }
}
