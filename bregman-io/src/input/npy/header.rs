//! What a `.npy` header says, and how its elements become `f64`.

use std::io::{self, Read};

use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};

use crate::limits::TENSOR_ORDER;
use crate::{Result, Within, bad_input, bail, ensure};

const HEADER_BYTES: usize = 4096;
const DAMAGED: &str = "the .npy header is damaged or cut short";
const NOT_NUMBERS: &str = "save a plain array of numbers, as with array.astype(float)";

pub struct Header {
    pub shape: Vec<usize>,
    pub len: usize,
    pub element: Element,
    pub fortran_order: bool,
    /// Bytes before the first value.
    pub offset: u64,
}

impl Header {
    pub fn read(stream: &mut dyn Read) -> Result<Self> {
        let bytes = bounded_header(stream)?;
        // The parser's own message is a page of Python grammar.
        let header = NpyHeader::from_reader(&bytes[..]).map_err(|_| bad_input!("{DAMAGED}"))?;
        let element = Element::new(&header.dtype())?;
        let order = header.shape().len();
        ensure!(
            order <= TENSOR_ORDER,
            "the array has {order} axes, more than the limit of {TENSOR_ORDER}"
        );
        let bytes_as_f64 = (header.shape().iter()).try_fold(8isize, |bytes, &axis| {
            bytes.checked_mul(axis.max(1).try_into().ok()?)
        });
        ensure!(
            bytes_as_f64.is_some(),
            "an array of shape {:?} is too large for any memory",
            header.shape()
        );
        let shape: Vec<usize> = header.shape().iter().map(|&axis| axis as usize).collect();
        Ok(Self {
            len: shape.iter().product(),
            shape,
            element,
            fortran_order: header.order() == Order::Fortran && order > 1,
            offset: bytes.len() as u64,
        })
    }

    /// Reorders the bytes of a Fortran-order array.
    pub fn to_c_order(&self, raw: &[u8]) -> Vec<u8> {
        match self.element.size {
            1 => reverse_axes::<1>(raw, &self.shape),
            2 => reverse_axes::<2>(raw, &self.shape),
            4 => reverse_axes::<4>(raw, &self.shape),
            _ => reverse_axes::<8>(raw, &self.shape),
        }
    }
}

/// The header's bytes, refused if parsing them could take unbounded time or memory.
fn bounded_header(stream: &mut dyn Read) -> Result<Vec<u8>> {
    let mut bytes = vec![0; 12];
    stream.read_exact(&mut bytes).within(DAMAGED)?;
    ensure!(bytes.starts_with(b"\x93NUMPY"), "not a NumPy .npy file");
    let length = match bytes[6] {
        1 => 10 + u64::from(u16::from_le_bytes([bytes[8], bytes[9]])),
        _ => {
            12 + u64::from(u32::from_le_bytes([
                bytes[8], bytes[9], bytes[10], bytes[11],
            ]))
        }
    };
    ensure!((12..=HEADER_BYTES as u64).contains(&length), "{DAMAGED}");
    bytes.resize(length as usize, 0);
    stream.read_exact(&mut bytes[12..]).within(DAMAGED)?;
    let brackets = bytes[10..].iter().filter(|byte| b"([{".contains(byte));
    ensure!(
        brackets.count() <= 3,
        "the array holds records; {NOT_NUMBERS}"
    );
    Ok(bytes)
}

fn reverse_axes<const N: usize>(raw: &[u8], shape: &[usize]) -> Vec<u8> {
    let (source, _) = raw.as_chunks::<N>();
    let mut target = vec![[0; N]; source.len()];
    if source.is_empty() {
        return Vec::new();
    }
    // Where the first axis starts in the source, for each index of the other axes in C order.
    let (mut starts, mut stride) = (vec![0], shape[0]);
    for &axis in &shape[1..] {
        let along = |&start: &usize| (0..axis).map(move |index| start + index * stride);
        starts = starts.iter().flat_map(along).collect();
        stride *= axis;
    }
    const TILE: usize = 64;
    let width = starts.len();
    for (tile, rows) in target.chunks_mut(TILE * width).enumerate() {
        for (column, start) in starts.iter().enumerate() {
            let run = &source[start + tile * TILE..];
            for (row, value) in rows.chunks_exact_mut(width).zip(run) {
                row[column] = *value;
            }
        }
    }
    target.into_flattened()
}

/// The type of an array's entries.
#[derive(Clone, Copy)]
pub struct Element {
    pub size: usize,
    swapped: bool,
    /// Absent for `f64`, which needs no conversion.
    widen: Option<Widen>,
}

type Widen = fn(&[u8], &mut [f64]);

macro_rules! widen {
    ($type:ty, $convert:expr) => {
        Some(|bytes: &[u8], values: &mut [f64]| {
            for (value, &bytes) in values.iter_mut().zip(bytes.as_chunks().0) {
                *value = $convert(<$type>::from_ne_bytes(bytes));
            }
        })
    };
}

impl Element {
    fn new(dtype: &DType) -> Result<Self> {
        let DType::Plain(name) = dtype else {
            bail!("the array holds records; {NOT_NUMBERS}");
        };
        let widen: Option<Widen> = match (name.type_char(), name.size_field()) {
            (TypeChar::Float, 8) => None,
            (TypeChar::Float, 4) => widen!(f32, f64::from),
            (TypeChar::Float, 2) => widen!(u16, half_to_f64),
            (TypeChar::Bool | TypeChar::Uint, 1) => widen!(u8, f64::from),
            (TypeChar::Uint, 2) => widen!(u16, f64::from),
            (TypeChar::Uint, 4) => widen!(u32, f64::from),
            (TypeChar::Uint, 8) => widen!(u64, |value| value as f64),
            (TypeChar::Int, 1) => widen!(i8, f64::from),
            (TypeChar::Int, 2) => widen!(i16, f64::from),
            (TypeChar::Int, 4) => widen!(i32, f64::from),
            (TypeChar::Int, 8) => widen!(i64, |value| value as f64),
            _ => bail!("the array's entries have the type {name}; {NOT_NUMBERS}"),
        };
        let native = [Endianness::Irrelevant, Endianness::of_machine()];
        Ok(Self {
            size: name.size_field() as usize,
            swapped: !native.contains(&name.endianness()),
            widen,
        })
    }

    /// Fills `values` from the bytes that `read` supplies.
    pub fn fill(
        self,
        values: &mut [f64],
        read: impl FnOnce(&mut [u8]) -> io::Result<()>,
    ) -> io::Result<()> {
        let read_native = |bytes: &mut [u8]| {
            read(bytes)?;
            if self.swapped {
                bytes.chunks_exact_mut(self.size).for_each(<[u8]>::reverse);
            }
            Ok(())
        };
        let Some(widen) = self.widen else {
            return read_native(bytemuck::cast_slice_mut(values));
        };
        let mut bytes = vec![0; values.len() * self.size];
        read_native(&mut bytes)?;
        widen(&bytes, values);
        Ok(())
    }
}

fn half_to_f64(bits: u16) -> f64 {
    let fraction = f64::from(bits & 0x3ff);
    let magnitude = match i32::from(bits >> 10 & 0x1f) {
        0 => fraction * 2f64.powi(-24),
        31 if fraction == 0.0 => f64::INFINITY,
        31 => f64::NAN,
        exponent => (1024.0 + fraction) * 2f64.powi(exponent - 25),
    };
    if bits >> 15 == 1 {
        -magnitude
    } else {
        magnitude
    }
}
