//! Moving the main effects of coupling blocks into the fields, which changes no probability.

use super::shape::Shape;

fn mean(values: &[f64], law: &[f64]) -> f64 {
    values.iter().zip(law).map(|(value, p)| value * p).sum()
}

/// Gives every field, and every row and column of a block, the mean 0 under each site's law.
pub(super) fn centre(shape: &Shape, parameters: &mut [f64], laws: &[f64]) {
    let (fields, mut strips) = shape.split_mut(parameters);
    for (i, j) in shape.pairs() {
        let (of_i, of_j) = (shape.field(i), shape.field(j));
        let block = &mut strips[i][shape.in_strip(i, j)];
        let effects = centre_block(block, &laws[of_i.clone()], &laws[of_j.clone()]);
        for (feature, effect) in of_i.chain(of_j).zip(effects) {
            fields[feature] += effect;
        }
    }
    for site in 0..shape.sites() {
        let field = &mut fields[shape.field(site)];
        let level = mean(field, &laws[shape.field(site)]);
        field.iter_mut().for_each(|entry| *entry -= level);
    }
}

/// Centres one block, and returns what it took from each row, then from each column.
pub(super) fn centre_block(block: &mut [f64], row_law: &[f64], column_law: &[f64]) -> Vec<f64> {
    let mut effects = vec![0.0; row_law.len() + column_law.len()];
    let (of_rows, of_columns) = effects.split_at_mut(row_law.len());
    let rows = block.chunks_mut(column_law.len());
    for ((row, effect), share) in rows.zip(of_rows).zip(row_law) {
        *effect = mean(row, column_law);
        for (entry, of_column) in row.iter_mut().zip(&mut *of_columns) {
            *entry -= *effect;
            *of_column += share * *entry;
        }
    }
    for row in block.chunks_mut(column_law.len()) {
        for (entry, of_column) in row.iter_mut().zip(&*of_columns) {
            *entry -= of_column;
        }
    }
    effects
}
