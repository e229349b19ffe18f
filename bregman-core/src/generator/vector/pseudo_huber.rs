use super::traits::{ScoreGenerator, VectorGenerator};

/// Ψ(g) = √(1 + ‖g‖²), which discounts large scores and is the same in every direction.
///
/// On a finite sample Eq. 21 is unbounded below with it: start from the
/// [`Quadratic`](super::Quadratic) estimate.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct PseudoHuber;

/// Each point, with Ψ there.
fn with_psi(columns: usize, points: &[f64]) -> impl Iterator<Item = (&[f64], f64)> {
    points.chunks_exact(columns).map(|point| {
        let square: f64 = point.iter().map(|x| x * x).sum();
        (point, (1.0 + square).sqrt())
    })
}

impl VectorGenerator for PseudoHuber {
    fn name(&self) -> String {
        "pseudo-huber".into()
    }

    fn psi(&self, columns: usize, points: &[f64], values: &mut [f64]) {
        for ((_, psi), value) in with_psi(columns, points).zip(values) {
            *value = psi;
        }
    }

    fn gradient(&self, columns: usize, points: &[f64], gradients: &mut [f64]) {
        for ((point, psi), gradient) in
            with_psi(columns, points).zip(gradients.chunks_exact_mut(columns))
        {
            let inverse = psi.recip();
            gradient
                .iter_mut()
                .zip(point)
                .for_each(|(slope, x)| *slope = x * inverse);
        }
    }
}

impl ScoreGenerator for PseudoHuber {
    fn is_separable(&self) -> bool {
        false
    }

    fn hessian(&self, columns: usize, points: &[f64], diagonals: &mut [f64], outer: &mut [f64]) {
        let outputs = diagonals.chunks_exact_mut(columns).zip(outer);
        for ((_, psi), (diagonal, outer)) in with_psi(columns, points).zip(outputs) {
            diagonal.fill(psi.recip());
            *outer = -psi.recip().powi(3);
        }
    }

    fn trace_gradient(
        &self,
        columns: usize,
        points: &[f64],
        diagonals: &[f64],
        products: &[f64],
        gradients: &mut [f64],
    ) {
        let matrices = diagonals
            .chunks_exact(columns)
            .zip(products.chunks_exact(columns));
        let rows = with_psi(columns, points).zip(matrices);
        for (((point, psi), (diagonal, product)), gradient) in
            rows.zip(gradients.chunks_exact_mut(columns))
        {
            let form: f64 = point.iter().zip(product).map(|(x, y)| x * y).sum();
            let along = 3.0 * form / (psi * psi) - diagonal.iter().sum::<f64>();
            let scale = psi.recip().powi(3);
            for (slope, (x, y)) in gradient.iter_mut().zip(point.iter().zip(product)) {
                *slope = scale * (along * x - 2.0 * y);
            }
        }
    }
}
