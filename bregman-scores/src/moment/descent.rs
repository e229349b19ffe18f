//! One Gauss-Newton step of the units' directions on the squared error of y.
//!
//! The units are linearised in their directions. Each response refits its units and a linear trend
//! beside them, so that what a higher moment cannot see does not pull on the directions.

use bregman_core::kernel::linalg::{add_product, view, view_mut};
use bregman_core::kernel::shards::{self, BLOCK_ROWS};
use bregman_core::kernel::simd::{add_scaled, dot};
use bregman_core::{Samples, Scaling};
use bregman_tensor::faer::{Mat, MatRef};

use super::control::{Control, Controller, Response};
use super::frame::Frame;
use super::units::{KNOTS, SLOPE, design};
use crate::error::Error;
use crate::target::Target;

/// The unknowns of a step: the directions, then each response's level, trend and units.
pub(crate) fn step_unknowns(dim: usize, rank: usize, responses: usize) -> f64 {
    let (dim, rank) = (dim as f64, rank as f64);
    rank * dim + responses as f64 * (1.0 + dim + rank * KNOTS.len() as f64)
}

/// The first `bent` columns of `lines` after the step, in the data's units and of any length.
pub(super) fn step(
    data: &Samples,
    target: &Target,
    lines: MatRef<'_, f64>,
    bent: usize,
) -> Result<Mat<f64>, Error> {
    let ((design, spreads), columns) = (design(data, lines, bent)?, Scaling::centred(data)?);
    let controller = Controller::new(&design, target, Control::Linear)?;
    let linearised = Linearised {
        data,
        columns: &columns,
        design: &design,
        lines: lines.ncols(),
        unit: controller
            .noise(Control::Mean)?
            .into_iter()
            .fold(0.0, f64::max),
    };
    let (dim, responses) = (data.columns(), target.responses());
    let (shared, own) = (bent * dim, 1 + dim + bent * KNOTS.len());
    let (unknowns, width) = (shared + responses * own, shared + own + 1);
    let (mut normal, mut gradient) = (vec![0.0; unknowns * unknowns], vec![0.0; unknowns]);
    for number in 0..responses {
        let products = linearised.products(&controller.response(number, Control::Linear)?, width);
        let place = |k: usize| if k < shared { k } else { k + number * own };
        for (i, row) in products.chunks(width).take(width - 1).enumerate() {
            gradient[place(i)] += row[width - 1];
            for (j, product) in row[..width - 1].iter().enumerate() {
                normal[place(i) * unknowns + place(j)] += product;
            }
        }
    }
    let moves = Frame::new(normal, unknowns)?.solve(gradient);
    let mut moved = Mat::zeros(dim, bent);
    for (j, change) in moves.chunks(dim).take(bent).enumerate() {
        let standardised = |i: usize| lines[(i, j)] * columns.scale()[i] / spreads.scale()[j];
        let mut direction: Vec<f64> = (0..dim).map(standardised).collect();
        // A move along the direction itself only stands in for a change in its units.
        let along = dot(change, &direction) / dot(&direction, &direction);
        direction.iter_mut().for_each(|x| *x *= 1.0 - along);
        add_scaled(&mut direction, 1.0, change);
        for (i, x) in direction.iter().enumerate() {
            moved[(i, j)] = x / columns.scale()[i];
        }
    }
    Ok(moved)
}

/// The fit of units, as a regression on the changes in its parameters.
struct Linearised<'a> {
    data: &'a Samples,
    columns: &'a Scaling,
    design: &'a Samples,
    lines: usize,
    /// What y is divided by, so that its squares stay in range.
    unit: f64,
}

impl Linearised<'_> {
    /// The weighted cross-products of one response's regressors and, last, its residual.
    fn products(&self, residual: &Response, width: usize) -> Vec<f64> {
        let (data, dim) = (self.data, self.data.columns());
        let heights = residual.slope.iter().flatten().skip(self.lines);
        let heights: Vec<f64> = heights.map(|height| SLOPE * height / self.unit).collect();
        let mut products = vec![0.0; width * width];
        shards::sum(data.len(), BLOCK_ROWS, &mut products, |range, sums| {
            let inputs = self.columns.standardise(data.rows().block(range.clone()));
            let mut cells = Vec::with_capacity(range.len() * width);
            let design = self.design.rows().block(range.clone());
            for ((z, terms), at) in inputs.chunks(dim).zip(design.real_rows()).zip(range) {
                let root = (data.weights()[at] / data.total_weight()).sqrt();
                if root == 0.0 {
                    continue;
                }
                let units = &terms[self.lines..];
                for (units, heights) in units.chunks(KNOTS.len()).zip(heights.chunks(KNOTS.len())) {
                    let slopes = units
                        .iter()
                        .zip(heights)
                        .map(|(h, height)| height * (1.0 - h * h));
                    let slope = root * slopes.sum::<f64>();
                    cells.extend(z.iter().map(|z| slope * z));
                }
                cells.push(root);
                cells.extend(z.iter().chain(units).map(|term| root * term));
                cells.push(residual.coefficients[at] / self.unit / root);
            }
            let cells = view(&cells, width);
            add_product(view_mut(sums, width), 1.0, cells.transpose(), cells);
            0.0
        });
        products
    }
}
