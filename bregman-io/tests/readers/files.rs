//! Small files to read. The tests of the command use them too.

use std::fs;
use std::io::Write;
use std::path::Path;

/// The bundled table: 1000 rows of yes and no, drawn from a known model.
pub fn survey() -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples/survey.csv"))
        .unwrap()
}

/// The first four columns of the survey's first 120 rows.
pub fn bits() -> Vec<Vec<u8>> {
    let row = |line: &str| {
        line.split(',')
            .take(4)
            .map(|cell| u8::from(cell == "yes"))
            .collect()
    };
    survey().lines().skip(1).take(120).map(row).collect()
}

/// [`bits`] as text, with `cell(row, column, bit)` joined by `delimiter`.
pub fn spelt(delimiter: &str, cell: impl Fn(usize, usize, u8) -> String) -> String {
    let line = |(row, bits): (usize, &Vec<u8>)| {
        let cells: Vec<_> = bits
            .iter()
            .enumerate()
            .map(|(j, &bit)| cell(row, j, bit))
            .collect();
        cells.join(delimiter) + "\n"
    };
    bits().iter().enumerate().map(line).collect()
}

/// [`bits`] as plain CSV without a header.
pub fn body() -> String {
    spelt(",", |_, _, bit| bit.to_string())
}

/// [`bits`] as plain CSV with the header `a,b,c,d`.
pub fn clean() -> String {
    format!("a,b,c,d\n{}", body())
}

/// A `.npy` file with this header and these bytes of data.
pub fn npy(descr: &str, fortran_order: bool, shape: &[usize], data: &[u8]) -> Vec<u8> {
    let order = if fortran_order { "True" } else { "False" };
    let axes: String = shape.iter().map(|axis| format!("{axis}, ")).collect();
    let text = format!("{{'descr': '{descr}', 'fortran_order': {order}, 'shape': ({axes}), }}\n");
    let length = (text.len() as u16).to_le_bytes();
    [&b"\x93NUMPY\x01\x00"[..], &length, text.as_bytes(), data].concat()
}

/// A `.npy` file of `f64` in C order.
pub fn npy_f64(shape: &[usize], values: &[f64]) -> Vec<u8> {
    let data: Vec<u8> = values
        .iter()
        .flat_map(|value| value.to_le_bytes())
        .collect();
    npy("<f8", false, shape, &data)
}

pub fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}
