//! The fields and coupling blocks of a model's file, where every site is padded to the most states.

use bregman_core::kernel::pairs;
use bregman_io::archive::{Archive, Arrays};
use bregman_io::ensure;

use crate::Result;

/// One of the two arrays: a stack of blocks, each in the corner of a padded one.
struct Stack {
    name: &'static str,
    shape: Vec<usize>,
    levels: Vec<usize>,
    /// The most states of any site, which is the width of a padded block.
    width: usize,
}

impl Stack {
    /// The fields and the couplings.
    fn both(levels: &[usize]) -> [Self; 2] {
        let (sites, q) = (levels.len(), levels.iter().copied().max().unwrap_or(1));
        let shapes = [
            ("fields", vec![sites, q]),
            ("couplings", vec![pairs::count(sites), q, q]),
        ];
        shapes.map(|(name, shape)| Self {
            name,
            shape,
            levels: levels.to_vec(),
            width: q,
        })
    }

    /// The height and the width of each block.
    fn sizes(&self) -> Box<dyn Iterator<Item = (usize, usize)> + '_> {
        let levels = &self.levels;
        match self.shape.len() {
            2 => Box::new(levels.iter().map(|&width| (1, width))),
            _ => Box::new(pairs::all(levels.len()).map(|(i, j)| (levels[i], levels[j]))),
        }
    }

    fn padded_block(&self) -> Vec<f64> {
        vec![0.0; self.shape[1..].iter().product()]
    }

    /// The entries that are not padding.
    fn len(&self) -> usize {
        let sum = |power| self.levels.iter().map(|q| q.pow(power)).sum::<usize>();
        match self.shape.len() {
            2 => sum(1),
            _ => (sum(1).saturating_mul(sum(1)) - sum(2)) / 2,
        }
    }
}

pub fn add<'a>(levels: &[usize], parts: [&'a [f64]; 2], arrays: &mut Arrays<'a>) {
    for (stack, values) in Stack::both(levels).into_iter().zip(parts) {
        let (name, shape) = (stack.name, stack.shape.clone());
        if values.len() == shape.iter().product::<usize>() {
            arrays.add(name, &shape, values);
            continue;
        }
        arrays.add_pieces(name, &shape, move |emit| {
            let (mut rest, mut padded) = (values, stack.padded_block());
            stack.sizes().try_for_each(|(height, width)| {
                padded.fill(0.0);
                for row in padded.chunks_mut(stack.width).take(height) {
                    row[..width].copy_from_slice(&rest[..width]);
                    rest = &rest[width..];
                }
                emit(&padded)
            })
        });
    }
}

/// Reads the arrays straight into the parameters of a model, once they are known to suit it.
pub fn take<M: bregman_core::Model>(
    archive: &mut Archive,
    levels: &[usize],
    zeros: impl FnOnce() -> Result<M>,
) -> Result<M> {
    let [fields, couplings] = Stack::both(levels);
    let mut own_fields = vec![0.0; fields.len()];
    read(
        archive.open_array(fields.name, &fields.shape, 2 * fields.len())?,
        &fields,
        &mut own_fields,
    )?;
    let member = archive.open_array(couplings.name, &couplings.shape, couplings.len())?;
    let mut model = zeros()?;
    let (first, rest) = model.parameters_mut().split_at_mut(fields.len());
    first.copy_from_slice(&own_fields);
    read(member, &couplings, rest)?;
    Ok(model)
}

fn read(mut member: bregman_io::archive::Member, stack: &Stack, mut out: &mut [f64]) -> Result<()> {
    let (mut padded, mut is_padded_with_zeros) = (stack.padded_block(), true);
    for (height, width) in stack.sizes() {
        member.read(&mut padded)?;
        for (index, row) in padded.chunks(stack.width).enumerate() {
            let (kept, padding) = row.split_at(if index < height { width } else { 0 });
            let (cells, rest) = out.split_at_mut(kept.len());
            cells.copy_from_slice(kept);
            is_padded_with_zeros &= padding.iter().all(|&cell| cell == 0.0);
            out = rest;
        }
    }
    member.finish()?;
    ensure!(
        is_padded_with_zeros,
        "the padding of {} is not zero",
        stack.name
    );
    Ok(())
}
