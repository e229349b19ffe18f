use std::fmt::Write;
use std::io::Cursor;
use std::sync::Arc;

use bregman_core::rand::RngExt;
use bregman_core::stream;
use bregman_io::Run;
use bregman_io::input::Input;
use bregman_workflow::families::ModelName;
use bregman_workflow::{Job, Spec};

/// A file in memory, which was allocated before any measurement.
#[derive(Clone)]
pub struct File {
    pub name: String,
    bytes: Arc<[u8]>,
}

impl File {
    pub fn new(name: String, bytes: Vec<u8>) -> Self {
        Self {
            name,
            bytes: bytes.into(),
        }
    }

    pub fn open(&self) -> Input {
        Input::from_reader(&self.name, Cursor::new(self.bytes.clone())).unwrap()
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Shape {
    Tall,
    Wide,
}

pub const SHAPES: [Shape; 2] = [Shape::Tall, Shape::Wide];

/// Numbers near 0, each correlated with the one before.
pub fn chain(seed: u64) -> impl FnMut() -> f64 {
    let (mut rng, mut last) = (stream(seed, "cells", 0), 0.0);
    move || {
        last = 0.5 * last + rng.random::<f64>().ln() - rng.random::<f64>().ln();
        last
    }
}

/// A table of labels with this many levels, or else of positive numbers. One cell in `gap` is missing.
pub fn table(
    [rows, columns]: [usize; 2],
    levels: Option<u8>,
    gap: Option<usize>,
    seed: u64,
) -> File {
    let mut text = Vec::from_iter((0..columns).map(|j| format!("x{j}"))).join(",") + "\n";
    let mut next = chain(seed);
    for at in 1..=rows * columns {
        let value = next();
        match levels {
            _ if gap.is_some_and(|gap| at % gap == 0) => text += "NA",
            Some(levels) => {
                text.push((b'a' + (f64::from(levels) / (1.0 + (-value).exp())) as u8).into())
            }
            None => write!(text, "{:.3}", (value + 6.0).abs()).unwrap(),
        }
        text.push(if at % columns == 0 { '\n' } else { ',' });
    }
    File::new(format!("{rows}x{columns}.csv"), text.into())
}

/// A table whose columns take turns to be ranks, labels and numbers, unless all are `ranked`.
fn mixed_table([rows, columns]: [usize; 2], ranked: bool, gap: Option<usize>) -> File {
    let mut text = Vec::from_iter((0..columns).map(|j| format!("x{j}"))).join(",") + "\n";
    let mut next = chain(0);
    for at in 1..=rows * columns {
        let value = next();
        let rank = (4.0 / (1.0 + (-value).exp())) as usize;
        match if ranked { 0 } else { at % 4 } {
            _ if gap.is_some_and(|gap| at % gap == 0) => text += "NA",
            0 => text += ["never", "rarely", "often", "always"][rank],
            1 => text += ["a", "b", "c", "d"][rank],
            _ => write!(text, "{value:.3}").unwrap(),
        }
        text.push(if at % columns == 0 { '\n' } else { ',' });
    }
    File::new(format!("{rows}x{columns}.csv"), text.into())
}

/// A table of the most general kind that a family takes.
pub fn table_for(model: ModelName, shape: Shape, gap: Option<usize>) -> File {
    if matches!(model, ModelName::Mixed | ModelName::Ordinal) {
        let size = if let Shape::Tall = shape {
            [12_000, 8]
        } else {
            [300, 48]
        };
        return mixed_table(size, model == ModelName::Ordinal, gap);
    }
    let mut spec = Spec::default();
    spec.estimation.model = Some(model);
    let takes = |&levels: &Option<u8>| {
        Job::new(
            table([600, 3], levels, None, 0).open(),
            &spec,
            &Run::default(),
        )
        .is_ok()
    };
    let levels = [None, Some(4), Some(2)]
        .into_iter()
        .find(takes)
        .expect("the family takes some table");
    let size = match (shape, levels) {
        (Shape::Tall, None) => [12_000, 4],
        (Shape::Tall, Some(2)) => [12_000, 18],
        (Shape::Tall, Some(_)) => [12_000, 8],
        // The kernel model's dense Hessian would take seconds at the width of the others.
        (Shape::Wide, None) if model == ModelName::Kernel => [300, 24],
        (Shape::Wide, None) => [300, 60],
        (Shape::Wide, Some(2)) => [200, 140],
        (Shape::Wide, Some(_)) => [200, 36],
    };
    table(size, levels, gap, 0)
}

pub fn alignment(rows: usize, sites: usize) -> File {
    let mut next = chain(0);
    let mut residue =
        || char::from(b"ACDEFGHIKLMNPQRSTVWY"[(20.0 / (1.0 + (-next()).exp())) as usize]);
    let record = |row| {
        format!(
            ">sequence{row}\n{}\n",
            String::from_iter((0..sites).map(|_| residue()))
        )
    };
    File::new(
        format!("{rows}x{sites}.fasta"),
        String::from_iter((0..rows).map(record)).into(),
    )
}

/// A tensor of rank 1 plus noise, in NumPy's format. It is symmetric if its modes are equally long.
pub fn tensor([a, b, c]: [usize; 3]) -> File {
    let header = format!("{{'descr': '<f8', 'fortran_order': False, 'shape': ({a}, {b}, {c}), }}");
    let mut bytes = [
        b"\x93NUMPY\x01\x00\x76\x00",
        format!("{header:<117}\n").as_bytes(),
    ]
    .concat();
    for at in 0..a * b * c {
        let (i, j, k) = (at / (b * c), at / c % b, at % c);
        bytes.extend((1.0 + (((i + 1) * (j + 1) * (k + 1)) as f64).sin()).to_le_bytes());
    }
    File::new(format!("{a}x{b}x{c}.npy"), bytes)
}
