//! The squared error of symmetric models T_c ≈ Σ_r λ_rc u_r ⊗ … ⊗ u_r that share their directions.
//!
//! The weights are linear, so they are solved for at every point (variable projection, with
//! Kaufman's Jacobian). A weight can then change sign, which even orders need.

use faer::{Mat, Scale};

use super::solver::{LeastSquares, Point};
use crate::cp::Cp;
use crate::error::Error;
use crate::linalg::{
    add_product, column_dot, combine, dot, gram, hadamard, normalize_columns, product,
    ridge_inverse, scale_columns,
};
use crate::operator::{SymmetricOperator, images};

/// The parameters are the unit directions, as columns.
pub(super) struct SymmetricLoss<'a> {
    pub tensors: Vec<&'a dyn SymmetricOperator>,
    /// What the tensors are divided by.
    pub norm: f64,
    /// The loss of the zero model: 1, or 0 where the tensors' true norm is unknown.
    pub baseline: f64,
}

/// With G the directions' cosines, powers taken entrywise, and Λ = λλᵀ.
pub(super) struct Weights {
    /// λ: a row for each component and a column for each tensor.
    weights: Mat<f64>,
    /// The inverse of G^m.
    inverse: Mat<f64>,
    /// m G^(m−1).
    slope: Mat<f64>,
    /// m G^(m−1) ∘ Λ.
    direct: Mat<f64>,
    /// m (m−1) G^(m−2) ∘ Λ.
    crossed: Mat<f64>,
    /// The size of each component, which scales its damping as it scales its neglected curvature.
    sizes: Vec<f64>,
}

impl LeastSquares for SymmetricLoss<'_> {
    type Cache = Weights;

    fn evaluate(&self, mut directions: Mat<f64>) -> Result<Point<Weights>, Error> {
        normalize_columns(&mut directions);
        let (order, rank) = (self.tensors[0].order() as i32, directions.ncols());
        let m = f64::from(order);
        let images = self
            .tensors
            .iter()
            .map(|&tensor| Ok(images(tensor, &directions)? / self.norm));
        let images = images.collect::<Result<Vec<Mat<f64>>, Error>>()?;
        let values = Mat::from_fn(rank, images.len(), |r, c| {
            column_dot(&images[c], &directions, r)
        });
        let cosines = gram(directions.as_ref());
        let power = |scale: f64, power: i32| {
            Mat::from_fn(rank, rank, |r, s| {
                scale * cosines[(r, s)].powi(power.max(0))
            })
        };
        let overlaps = power(1.0, order);
        let inverse = ridge_inverse(&overlaps, 1e-14);
        let mut weights = &inverse * &values;
        // One round of refinement wins back what the explicit inverse loses.
        weights += &inverse * (&values - &overlaps * &weights);

        let (outer, slope) = (gram(weights.transpose()), power(m, order - 1));
        let (direct, crossed) = (
            hadamard(&slope, &outer),
            hadamard(&power(m * (m - 1.0), order - 2), &outer),
        );
        let mut descent = -(&directions * &direct);
        for (c, images) in images.iter().enumerate() {
            combine(
                &mut descent,
                1.0,
                m,
                &scale_columns(images.as_ref(), weights.col_as_slice(c)),
            );
        }
        let terms = hadamard(&overlaps, &outer);
        let sizes = (0..rank)
            .map(|r| outer[(r, r)].sqrt().clamp(1e-8, 1.0))
            .collect();
        Ok(Point {
            parameters: directions,
            loss: self.baseline - 2.0 * dot(&weights, &values) + terms.sum(),
            rounding: 4.0 * f64::EPSILON * (1.0 + terms.norm_l1()),
            descent,
            cache: Weights {
                weights,
                inverse,
                slope,
                direct,
                crossed,
                sizes,
            },
        })
    }

    fn curvature(&self, at: &Point<Weights>, damping: f64, step: &Mat<f64>) -> Mat<f64> {
        let Weights {
            weights,
            inverse,
            slope,
            direct,
            crossed,
            sizes,
        } = &at.cache;
        let turns = product(at.parameters.transpose(), step.as_ref());
        // The part of the step that a change of weights would undo.
        let absorbed = inverse * (hadamard(slope, &turns) * weights);
        let mixing = hadamard(crossed, &turns) - hadamard(slope, &(weights * absorbed.transpose()));
        let mut out = Scale(damping) * scale_columns(step.as_ref(), sizes);
        add_product(out.as_mut(), 1.0, step.as_ref(), direct.as_ref());
        add_product(
            out.as_mut(),
            1.0,
            at.parameters.as_ref(),
            mixing.transpose(),
        );
        out
    }

    fn preconditioner(&self, at: &Point<Weights>, damping: f64) -> impl Fn(&Mat<f64>) -> Mat<f64> {
        let mut damped = at.cache.direct.clone();
        at.cache
            .sizes
            .iter()
            .enumerate()
            .for_each(|(r, size)| damped[(r, r)] += damping * size);
        let inverse = ridge_inverse(&damped, 0.0);
        // A direction's length is no parameter, so steps stay tangent to the spheres.
        let tangent = |mut step: Mat<f64>| {
            let radial: Vec<f64> = (0..step.ncols())
                .map(|r| column_dot(&step, &at.parameters, r))
                .collect();
            combine(
                &mut step,
                1.0,
                -1.0,
                &scale_columns(at.parameters.as_ref(), &radial),
            );
            step
        };
        move |residual| tangent(tangent(residual.clone()) * &inverse)
    }

    /// The first mode runs over the tensors.
    fn components(&self, at: &Point<Weights>) -> Cp {
        let mut factors = vec![at.cache.weights.transpose().to_owned()];
        factors.resize(1 + self.tensors[0].order(), at.parameters.clone());
        Cp {
            weights: vec![1.0; at.parameters.ncols()],
            factors,
            symmetric: false,
        }
        .normalized()
    }
}
