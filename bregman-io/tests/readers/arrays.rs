//! `.npy` tables and tensors.

use bregman_io::input::Input;
use bregman_io::input::npy::{Array, Reader};
use bregman_io::limits::Memory;

use crate::support::*;

fn read_tensor(content: Vec<u8>) -> bregman_io::Result<Array> {
    let memory = Memory::default();
    Reader::open(Input::open(file(content).path())?, &memory)?.into_finite_array(&memory)
}

type Encode = fn(u8) -> Vec<u8>;

const TYPES: [(&str, Encode); 10] = [
    ("|b1", |bit| vec![bit]),
    ("|u1", |bit| vec![bit]),
    ("|i1", |bit| (2 * bit as i8 - 1).to_le_bytes().into()),
    ("<i2", |bit| (i16::from(bit) + 1).to_le_bytes().into()),
    (">u4", |bit| u32::from(bit).to_be_bytes().into()),
    ("<i8", |bit| i64::from(bit).to_le_bytes().into()),
    ("<f2", |bit| (0x3c00 * u16::from(bit)).to_le_bytes().into()),
    ("<f4", |bit| f32::from(bit).to_le_bytes().into()),
    ("<f8", |bit| (f64::from(bit) - 0.5).to_le_bytes().into()),
    (">f8", |bit| f64::from(bit).to_be_bytes().into()),
];

#[test]
fn every_ordinary_type_and_order_gives_the_same_rows() {
    let rows = bits();
    let by_column: Vec<u8> = (0..4)
        .flat_map(|j| rows.iter().map(move |row| row[j]))
        .collect();
    for (descr, encode) in TYPES {
        for (fortran_order, cells) in [(false, rows.concat()), (true, by_column.clone())] {
            let data: Vec<u8> = cells.into_iter().flat_map(encode).collect();
            let file = npy(descr, fortran_order, &[rows.len(), 4], &data);
            let file = if fortran_order { file } else { gzip(file) };
            same_rows(file, "");
        }
    }
}

#[test]
fn nan_is_missing_and_infinity_is_refused() {
    let with_last_row = |last: [f64; 4]| {
        let values: Vec<f64> = bits()
            .concat()
            .into_iter()
            .map(f64::from)
            .chain(last)
            .collect();
        npy_f64(&[121, 4], &values)
    };
    same_rows(with_last_row([0.0, f64::NAN, 1.0, 1.0]), "--missing drop")
        .says("dropped 1 of 121 rows");
    for first in [0.0, 0.5] {
        let table = with_last_row([first, 1.0, f64::INFINITY, 1.0]);
        refused(table, "", &["row 121, column 3: the value is infinite"]);
    }
}

#[test]
fn unusable_arrays_are_refused_with_the_cause() {
    let refused = |file: Vec<u8>, phrase| refused(file, "", &[phrase]);
    refused(npy_f64(&[2, 2, 2], &[0.0; 8]), "one or two axes");
    refused(npy_f64(&[0, 3], &[]), "no rows");
    refused(npy_f64(&[3, 0], &[]), "no column");
    refused(npy_f64(&[4, 2], &[0.0; 7]), "cut short");
    refused(gzip(npy_f64(&[4, 2], &[0.0; 7])), "cut short");
    refused(gzip(npy_f64(&[4, 2], &[0.0; 9])), "more data follows");
    refused(npy("<c16", false, &[1, 1], &[0; 16]), "astype(float)");
    refused(npy("|O", false, &[1, 1], &[0; 8]), "astype(float)");
    refused(npy_f64(&[usize::MAX, 2], &[]), "too large");
    refused(
        npy_f64(&[2, 2], &[0.0; 4])[..30].to_vec(),
        "header is damaged",
    );
}

#[test]
fn a_fortran_tensor_is_read_in_c_order() {
    let shape = [70, 3, 100];
    let mut data = Vec::new();
    for k in 0..shape[2] {
        for j in 0..shape[1] {
            data.extend((0..shape[0]).flat_map(|i| (((i * 3 + j) * 100 + k) as f32).to_le_bytes()));
        }
    }
    let tensor = read_tensor(npy("<f4", true, &shape, &data)).unwrap();
    assert_eq!(tensor.shape, shape);
    assert!(tensor.values.into_iter().eq((0..21_000).map(f64::from)));
}

#[test]
fn a_tensor_entry_that_is_not_finite_is_located() {
    let mut values = [0.0; 24];
    values[12 + 2 * 4 + 1] = f64::NAN;
    let error = read_tensor(npy_f64(&[2, 3, 4], &values)).unwrap_err();
    assert!(
        format!("{error:#}").contains("[1, 2, 1] (from 0) is NaN"),
        "{error:#}"
    );
}
