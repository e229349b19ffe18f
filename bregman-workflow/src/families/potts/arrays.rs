//! The fields and coupling blocks of a model's file, where every site is padded to the most states.

use std::borrow::Cow;
use std::ops::Range;

use bregman_io::archive::{Archive, Arrays};
use bregman_io::ensure;

use crate::Result;

/// One of the two arrays: a stack of blocks, each in the corner of a padded one.
struct Stack {
    name: &'static str,
    shape: Vec<usize>,
    /// The rows and columns of a padded block.
    frame: (usize, usize),
}

type Sizes<'a> = Box<dyn Iterator<Item = (usize, usize)> + 'a>;

/// The fields and the couplings, each with the size of its every block.
fn stacks(levels: &[usize]) -> [(Stack, Sizes<'_>); 2] {
    let (sites, q) = (levels.len(), levels.iter().copied().max().unwrap_or(1));
    let fields = Stack {
        name: "fields",
        shape: vec![sites, q],
        frame: (1, q),
    };
    let couplings = Stack {
        name: "couplings",
        shape: vec![sites * (sites - 1) / 2, q, q],
        frame: (q, q),
    };
    let later = move |i: usize| levels[i + 1..].iter().map(move |&width| (levels[i], width));
    [
        (fields, Box::new(levels.iter().map(|&width| (1, width)))),
        (couplings, Box::new((0..sites).flat_map(later))),
    ]
}

impl Stack {
    /// Where each row of each block lies in the padded array.
    fn runs(&self, sizes: Sizes<'_>) -> impl Iterator<Item = Range<usize>> {
        let (rows, columns) = self.frame;
        sizes.enumerate().flat_map(move |(block, (height, width))| {
            let starts = (0..height).map(move |row| (block * rows + row) * columns);
            starts.map(move |start| start..start + width)
        })
    }
}

/// About the number of entries in the file, without overflow.
pub fn padded_len(levels: &[usize]) -> f64 {
    let side = levels.len() as f64 * levels.iter().copied().max().unwrap_or(1) as f64;
    side * side / 2.0
}

pub fn add<'a>(levels: &[usize], parts: [&'a [f64]; 2], arrays: &mut Arrays<'a>) {
    for ((stack, sizes), values) in stacks(levels).into_iter().zip(parts) {
        let len = stack.shape.iter().product();
        let mut padded = Cow::Borrowed(values);
        if values.len() < len {
            let mut cells = vec![0.0; len];
            for (at, &value) in stack.runs(sizes).flatten().zip(values) {
                cells[at] = value;
            }
            padded = Cow::Owned(cells);
        }
        arrays.add(stack.name, &stack.shape, padded);
    }
}

pub fn take(archive: &mut Archive, levels: &[usize]) -> Result<[Vec<f64>; 2]> {
    let [fields, couplings] = stacks(levels).map(|(stack, sizes)| -> Result<_> {
        let mut cells = archive.take(stack.name, &stack.shape)?;
        let in_use = |cells: &[f64]| cells.iter().filter(|&&cell| cell != 0.0).count();
        let (before, mut len) = (in_use(&cells), 0);
        for run in stack.runs(sizes) {
            cells.copy_within(run.clone(), len);
            len += run.len();
        }
        cells.truncate(len);
        ensure!(
            in_use(&cells) == before,
            "the padding of {} is not zero",
            stack.name
        );
        Ok(cells)
    });
    Ok([fields?, couplings?])
}
