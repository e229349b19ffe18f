//! The preconditioner's work on one coupling block, with its rows padded to whole vectors.

use pulp::Simd;

/// What one site brings to a block, for each of its states.
#[derive(Clone, Copy)]
pub(super) struct Side<'a> {
    pub slopes: &'a [f64],
    pub means: &'a [f64],
    pub variances: &'a [f64],
    pub curvatures: &'a [f64],
}

/// One vector's worth of the block's columns. Lanes past the last column are zero.
#[derive(Clone, Copy)]
struct Columns<V> {
    ones: V,
    slopes: V,
    means: V,
    variances: V,
    curvatures: V,
    /// Sums down the columns, and then main effects: of the slopes, and of the scaled slopes.
    effects: [V; 2],
    taken: V,
}

pub(super) struct BlockMap<S: Simd> {
    simd: S,
    ridge: f64,
    gauge_compliance: f64,
    cells: Vec<S::f64s>,
    columns: Vec<Columns<S::f64s>>,
    row_effects: Vec<[f64; 2]>,
}

/// The `k`th vector of `values`.
#[inline(always)]
fn load<S: Simd>(simd: S, values: &[f64], k: usize) -> S::f64s {
    let (whole, rest) = S::as_simd_f64s(values);
    match whole.get(k) {
        Some(&vector) => vector,
        None => simd.partial_load_f64s(rest),
    }
}

#[inline(always)]
fn store<S: Simd>(simd: S, values: &mut [f64], k: usize, vector: S::f64s) {
    let (whole, rest) = S::as_mut_simd_f64s(values);
    match whole.get_mut(k) {
        Some(slot) => *slot = vector,
        None => simd.partial_store_f64s(rest, vector),
    }
}

impl<S: Simd> BlockMap<S> {
    /// For blocks of up to `states` rows and columns, with these curvatures of the penalty.
    #[inline(always)]
    pub fn new(simd: S, states: usize, ridge: f64, gauge_curvature: f64) -> Self {
        let (zero, vectors) = (simd.splat_f64s(0.0), states.div_ceil(S::F64_LANES));
        let columns = Columns {
            ones: zero,
            slopes: zero,
            means: zero,
            variances: zero,
            curvatures: zero,
            effects: [zero; 2],
            taken: zero,
        };
        Self {
            simd,
            ridge,
            gauge_compliance: gauge_curvature.recip(),
            cells: vec![zero; states * vectors],
            columns: vec![columns; vectors],
            row_effects: vec![[0.0; 2]; states],
        }
    }

    /// Replaces the slopes in `block` by a step, and adds its mean effect on each state of its two
    /// sites to `from_rows` and `from_columns`.
    #[inline(always)]
    pub fn apply(
        &mut self,
        block: &mut [f64],
        [rows, side]: [Side<'_>; 2],
        [from_rows, from_columns]: [&mut [f64]; 2],
    ) {
        let (s, height, width) = (self.simd, from_rows.len(), from_columns.len());
        let (zero, vectors) = (s.splat_f64s(0.0), width.div_ceil(S::F64_LANES));
        let (cells, columns) = (
            &mut self.cells[..height * vectors],
            &mut self.columns[..vectors],
        );
        let (row_effects, per_column) = (&mut self.row_effects[..height], 1.0 / width as f64);
        for (k, column) in columns.iter_mut().enumerate() {
            *column = Columns {
                ones: load(s, &[1.0; 256][..width], k),
                slopes: load(s, &side.slopes[..width], k),
                means: load(s, &side.means[..width], k),
                variances: load(s, &side.variances[..width], k),
                curvatures: load(s, &side.curvatures[..width], k),
                effects: [zero; 2],
                taken: load(s, from_columns, k),
            };
        }

        // Centre the features. The main effects that remain are the slopes along the gauge.
        for (a, effects) in row_effects.iter_mut().enumerate() {
            let (slope, mean) = (s.splat_f64s(-rows.slopes[a]), s.splat_f64s(-rows.means[a]));
            let (row, mut sum) = (&block[a * width..][..width], zero);
            for (k, column) in columns.iter_mut().enumerate() {
                let cell = s.mul_add_e_f64s(slope, column.means, load(s, row, k));
                let cell = s.mul_add_e_f64s(mean, column.slopes, cell);
                cells[a * vectors + k] = cell;
                column.effects[0] = s.add_f64s(column.effects[0], cell);
                sum = s.add_f64s(sum, cell);
            }
            effects[0] = s.reduce_sum_f64s(sum) * per_column;
        }
        sums_to_effects(s, columns, 0, [height, width]);

        // Divide the zero-sum part by its curvature.
        for (a, effects) in row_effects.iter_mut().enumerate() {
            let (variance, curvature) = (
                s.splat_f64s(rows.variances[a]),
                s.splat_f64s(rows.curvatures[a]),
            );
            let (effect, mut sum) = (s.splat_f64s(effects[0]), zero);
            for (cell, column) in cells[a * vectors..][..vectors]
                .iter_mut()
                .zip(&mut *columns)
            {
                let divisor =
                    s.mul_add_e_f64s(curvature, column.variances, s.splat_f64s(self.ridge));
                let divisor = s.mul_add_e_f64s(variance, column.curvatures, divisor);
                let main = s.mul_f64s(s.add_f64s(effect, column.effects[0]), column.ones);
                *cell = s.div_f64s(s.sub_f64s(*cell, main), divisor);
                column.effects[1] = s.add_f64s(column.effects[1], *cell);
                sum = s.add_f64s(sum, *cell);
            }
            effects[1] = s.reduce_sum_f64s(sum) * per_column;
        }
        sums_to_effects(s, columns, 1, [height, width]);

        // Make it zero-sum again, and add the step along the gauge.
        let compliance = s.splat_f64s(-self.gauge_compliance);
        for column in &mut *columns {
            column.effects[1] = s.mul_add_e_f64s(compliance, column.effects[0], column.effects[1]);
        }
        for (a, (effects, taken)) in row_effects.iter().zip(from_rows).enumerate() {
            let effect = s.splat_f64s(effects[1] - self.gauge_compliance * effects[0]);
            let (row, mut sum) = (&mut block[a * width..][..width], zero);
            for (k, column) in columns.iter_mut().enumerate() {
                let step = s.sub_f64s(
                    cells[a * vectors + k],
                    s.add_f64s(effect, column.effects[1]),
                );
                store(s, row, k, step);
                column.taken = s.mul_add_e_f64s(s.splat_f64s(rows.means[a]), step, column.taken);
                sum = s.mul_add_e_f64s(step, column.means, sum);
            }
            *taken += s.reduce_sum_f64s(sum);
        }
        for (k, column) in columns.iter().enumerate() {
            store(s, from_columns, k, column.taken);
        }
    }
}

/// Turns sums down the columns into what each column's mean exceeds the block's by.
#[inline(always)]
fn sums_to_effects<S: Simd>(
    s: S,
    columns: &mut [Columns<S::f64s>],
    which: usize,
    [height, width]: [usize; 2],
) {
    let mut total = s.splat_f64s(0.0);
    for column in &*columns {
        total = s.add_f64s(total, column.effects[which]);
    }
    let mean = s.splat_f64s(s.reduce_sum_f64s(total) / width as f64);
    for column in columns {
        let excess = s.sub_f64s(column.effects[which], mean);
        column.effects[which] = s.mul_f64s(excess, s.splat_f64s(1.0 / height as f64));
    }
}
