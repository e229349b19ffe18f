use super::identities::{self, tangent};
use super::points;
use crate::generator::vector::{ScoreGenerator, VectorGenerator};
use crate::kernel::simd::{add_scaled, dot};
use crate::law::Law;
use crate::witness::Witness;
use crate::{Error, check};

const STEP: f64 = 1e-5;

/// Checks a generator as [`vector_generator_at`] does, at 16 triples of vectors of this length.
///
/// # Errors
/// [`Error::Law`] for the first law that is broken.
pub fn vector_generator(generator: &dyn VectorGenerator, columns: usize) -> Result<(), Error> {
    (0..16).try_for_each(|index| {
        let [a, b, c] =
            [0, 1, 2].map(|k| points::numbers(&generator.domain(), columns, 3 * index + k));
        vector_generator_at(generator, [&a, &b, &c])
    })
}

/// Checks every law of a generator of vectors at three points a, b and c.
///
/// # Errors
/// [`Error::Law`] for the first that is broken, or another error if a point is not in the domain.
pub fn vector_generator_at(
    generator: &dyn VectorGenerator,
    points: [&[f64]; 3],
) -> Result<(), Error> {
    let (domain, piece) = (generator.domain(), generator.name() + " generator");
    for point in points {
        generator.divergence(points[0], point)?;
        let witness = Witness {
            piece: &piece,
            point,
        };
        for (column, x) in point.iter().enumerate() {
            let step = STEP * (x - domain.start).min(domain.end - x).min(x.abs() + 1.0);
            let around = [-step, 0.0, step].map(|step| {
                let mut moved = point.to_vec();
                moved[column] += step;
                let (psi, gradient) = tangent(generator, &moved);
                (psi, gradient[column])
            });
            let (values, slopes) = (around.map(|at| at.0), around.map(|at| at.1));
            witness.slope("an entry of ∇Ψ", values, slopes, step, 1.0)?;
        }
    }
    identities::check(generator, &piece, points)
}

/// Checks all that score matching depends on: the first three derivatives of Ψ, and its convexity.
///
/// It tries 8 vectors of this length, each along one direction. Score matching runs it before it
/// uses a generator.
///
/// # Errors
/// [`Error::Law`] for the first law that is broken, or another error if there are no columns.
pub fn score_generator(generator: &dyn ScoreGenerator, columns: usize) -> Result<(), Error> {
    check::at_least("the number of columns", columns, 1)?;
    let (domain, piece) = (generator.domain(), generator.name() + " generator");
    for index in 0..8 {
        let point = &points::numbers(&domain, columns, 3 * index);
        let [along, across] = [1, 2].map(|k| points::numbers(&(-1.0..1.0), columns, 3 * index + k));
        let [below, here, above] = [-STEP, 0.0, STEP].map(|step| {
            let mut moved = point.clone();
            add_scaled(&mut moved, step, &along);
            Directional::new(generator, &moved, &along, &across)
        });
        let witness = Witness {
            piece: &piece,
            point,
        };
        for (k, what) in ["∇Ψ", "∇²Ψ", "the trace's gradient"]
            .into_iter()
            .enumerate()
        {
            let pairs = [below.pairs[k], here.pairs[k], above.pairs[k]];
            witness.slope(what, pairs.map(|p| p.0), pairs.map(|p| p.1), STEP, 1.0)?;
        }
        let bend = here.curvature;
        witness.holds(Law::NonNegativity, "a curvature", [bend, 0.0], bend > 0.0)?;
        if generator.is_quadratic() {
            let values = [here.pairs[0].1, dot(point, &along)];
            witness.near(Law::FastPath, "a quadratic Ψ's slope", values, 1e-9)?;
        }
    }
    Ok(())
}

/// A generator's derivatives at one point, along a direction v.
struct Directional {
    /// Ψ, w·∇Ψ and wᵀ∇²Ψw for a second direction w, each with its derivative along v.
    pairs: [(f64, f64); 3],
    /// wᵀ∇²Ψw.
    curvature: f64,
}

impl Directional {
    fn new(generator: &dyn ScoreGenerator, x: &[f64], v: &[f64], w: &[f64]) -> Self {
        let (d, (psi, gradient)) = (x.len(), tangent(generator, x));
        let (mut diagonal, mut outer, mut third) = (vec![0.0; d], [0.0], vec![0.0; d]);
        generator.hessian(d, x, &mut diagonal, &mut outer);
        // Score matching does not read the outer term of a separable generator.
        let outer = outer[0] * f64::from(!generator.is_separable());
        let form = |v: &[f64]| {
            let terms = diagonal.iter().zip(v).zip(w).map(|((d, v), w)| d * v * w);
            terms.sum::<f64>() + outer * dot(x, v) * dot(x, w)
        };
        let (squares, reach): (Vec<f64>, f64) = (w.iter().map(|w| w * w).collect(), dot(w, x));
        let products: Vec<f64> = w.iter().map(|w| w * reach).collect();
        generator.trace_gradient(d, x, &squares, &products, &mut third);
        Self {
            pairs: [
                (psi, dot(&gradient, v)),
                (dot(&gradient, w), form(v)),
                (form(w), dot(&third, v)),
            ],
            curvature: form(w),
        }
    }
}
