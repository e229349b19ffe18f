use std::io::{self, Write};

/// Starts a `.npy` array of `f64` in C order and in this machine's byte order.
pub fn write_npy_header(sink: &mut dyn Write, shape: &[usize]) -> io::Result<()> {
    write_float_header::<f64>(sink, shape)
}

pub(crate) fn write_float_header<T>(sink: &mut dyn Write, shape: &[usize]) -> io::Result<()> {
    let order = if cfg!(target_endian = "big") {
        '>'
    } else {
        '<'
    };
    write_header(sink, &format!("{order}f{}", size_of::<T>()), shape)
}

/// Writes a whole `.npy` array of bytes.
pub fn write_npy_bytes(sink: &mut dyn Write, shape: &[usize], values: &[u8]) -> io::Result<()> {
    write_header(sink, "|u1", shape)?;
    sink.write_all(values)
}

fn write_header(sink: &mut dyn Write, kind: &str, shape: &[usize]) -> io::Result<()> {
    let axes: String = shape.iter().map(|axis| format!("{axis},")).collect();
    let text = format!("{{'descr': '{kind}', 'fortran_order': False, 'shape': ({axes}), }}");
    let length = (10 + text.len() + 1).next_multiple_of(64) - 10;
    sink.write_all(b"\x93NUMPY\x01\x00")?;
    sink.write_all(&(length as u16).to_le_bytes())?;
    sink.write_all(format!("{text:<width$}\n", width = length - 1).as_bytes())
}

/// Writes a whole `.npy` array.
pub fn write_npy(sink: &mut dyn Write, shape: &[usize], values: &[f64]) -> io::Result<()> {
    write_npy_header(sink, shape)?;
    sink.write_all(bytemuck::cast_slice(values))
}
