use bregman_core::{Domain, Perturbation, RowBuffer, Stream, check};

use crate::Error;
use crate::normal::fill_normal;

/// Normal numbers are drawn about this many at a time, for whole rows.
const BATCH: usize = 256;

/// Maps x ↦ Bx + v drawn afresh for each row, with v ~ N(0, σ²I), averaged over the draws.
///
/// B is the identity unless you ask for [`rotations`](Self::rotations). As σ shrinks, Eq. 16 then
/// tends to score matching (Eq. 19). σ is in the units of the data, so standardise them first.
///
/// ```
/// use bregman_noise::{Perturbation, RandomMotions};
///
/// let shifts = RandomMotions::new(3, 0.5)?.draws(4)?;
/// assert_eq!((shifts.maps(), shifts.weight()), (4, 0.25));
/// # Ok::<(), bregman_noise::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct RandomMotions {
    columns: usize,
    sigma: f64,
    draws: usize,
    rotations: bool,
}

impl RandomMotions {
    /// One shift of scale `sigma` for each row of this length.
    ///
    /// # Errors
    /// If there are no columns, or `sigma` is not finite and positive.
    pub fn new(columns: usize, sigma: f64) -> Result<Self, Error> {
        Ok(Self {
            columns: check::at_least("the number of columns", columns, 1)?,
            sigma: check::positive("the scale of the shifts", sigma)?,
            draws: 1,
            rotations: false,
        })
    }

    /// Draws this many maps for each row, which lowers the variance at a proportional cost.
    ///
    /// # Errors
    /// If `draws` is zero.
    pub fn draws(self, draws: usize) -> Result<Self, Error> {
        let draws = check::at_least("the number of draws", draws, 1)?;
        Ok(Self { draws, ..self })
    }

    /// Whether to draw B too, uniformly from the rotations and reflections about the origin.
    #[must_use]
    pub fn rotations(self, rotations: bool) -> Self {
        Self { rotations, ..self }
    }
}

/// A map that acts on the last coordinates of a row, and takes the first of their axes to a
/// uniformly random direction. The product of one of each length is a uniform orthonormal matrix
/// (Stewart, 1980), which is applied in O(n²) without being formed.
struct Reflection {
    normal: Vec<f64>,
    /// Two over the squared length of the normal.
    scale: f64,
    /// What the first coordinate is multiplied by before it is reflected.
    sign: f64,
}

impl Reflection {
    fn new(len: usize) -> Self {
        Self {
            normal: vec![0.0; len],
            scale: 0.0,
            sign: 1.0,
        }
    }

    /// Aims along the first entries of `direction`.
    fn aim(&mut self, direction: &[f64]) {
        let len = self.normal.len();
        self.normal.copy_from_slice(&direction[..len]);
        let length = self.normal.iter().map(|x| x * x).sum::<f64>().sqrt();
        self.sign = -self.normal[0].signum();
        self.normal[0] -= self.sign * length;
        self.scale = (length * self.normal[0].abs())
            .max(f64::MIN_POSITIVE)
            .recip();
    }

    fn reflect(&self, tail: &mut [f64]) {
        let along = self.scale
            * tail
                .iter()
                .zip(&self.normal)
                .map(|(x, n)| x * n)
                .sum::<f64>();
        tail.iter_mut()
            .zip(&self.normal)
            .for_each(|(x, n)| *x -= along * n);
    }
}

impl Perturbation for RandomMotions {
    fn domain(&self) -> Domain {
        Domain::Real(self.columns)
    }

    fn maps(&self) -> usize {
        self.draws
    }

    fn weight(&self) -> f64 {
        1.0 / self.draws as f64
    }

    fn apply(&self, _: usize, rng: &mut Stream, forward: &mut RowBuffer, backward: &mut RowBuffer) {
        let n = self.columns;
        let lengths = (1..=if self.rotations { n } else { 0 }).rev();
        let mut reflections: Vec<Reflection> = lengths.map(Reflection::new).collect();
        let per_row = n + reflections
            .iter()
            .map(|reflection| reflection.normal.len())
            .sum::<usize>();
        let mut normals = vec![0.0; per_row * (BATCH / per_row).max(1)];
        let mut used = normals.len();
        let forward = forward.reals_mut().chunks_exact_mut(n);
        for (forward, backward) in forward.zip(backward.reals_mut().chunks_exact_mut(n)) {
            if used == normals.len() {
                fill_normal(rng, &mut normals);
                used = 0;
            }
            for (first, reflection) in reflections.iter_mut().enumerate().rev() {
                reflection.aim(&normals[used..]);
                used += n - first;
                forward[first] *= reflection.sign;
                reflection.reflect(&mut forward[first..]);
            }
            for ((forward, backward), normal) in forward
                .iter_mut()
                .zip(backward.iter_mut())
                .zip(&normals[used..])
            {
                *forward += self.sigma * normal;
                *backward -= self.sigma * normal;
            }
            used += n;
            for (first, reflection) in reflections.iter().enumerate() {
                reflection.reflect(&mut backward[first..]);
                backward[first] *= reflection.sign;
            }
        }
    }
}
