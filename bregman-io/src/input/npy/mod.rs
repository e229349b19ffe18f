//! NumPy arrays of any ordinary element type and order, read as `f64` in C order.

mod header;

use std::fs::File;
use std::io::{self, Cursor, ErrorKind, Read};
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use self::header::Header;
use super::{Input, ReadAt, Watch};
use crate::limits::Memory;
use crate::{Error, Result, Run, bad_input, bail, ensure};

/// Small enough to stay in cache between the read and the conversion.
const BLOCK_VALUES: usize = 16 << 10;

/// A dense array in C order.
#[derive(Debug, Clone, PartialEq)]
pub struct Array {
    pub shape: Vec<usize>,
    pub values: Vec<f64>,
}

/// An array whose header has been read.
pub struct Reader<'a> {
    header: Header,
    stream: Box<dyn Read + 'a>,
    /// Present if threads can read the values side by side.
    read_at: Option<Box<ReadAt>>,
    progress: Progress,
}

/// Counts the values that have been read, on any thread.
struct Progress {
    watch: Option<Watch>,
    done: AtomicUsize,
    total: usize,
}

impl Progress {
    fn add(&self, values: usize) -> Result<()> {
        let done = self
            .done
            .fetch_add(values, Ordering::Relaxed)
            .min(self.total);
        (self.watch.iter())
            .try_for_each(|watch| watch.report(8 * done, Some(8 * self.total), 8 * values))
    }
}

impl<'a> Reader<'a> {
    pub fn open(input: Input, memory: &Memory) -> Result<Self> {
        Self::oriented(input, false, memory)
    }

    /// Opens the array, or else its transpose.
    pub fn oriented(mut input: Input, transposed: bool, memory: &Memory) -> Result<Self> {
        let (size, file) = (input.size(), input.take_plain_file());
        let read_at = input.read_at.take().or_else(|| positioned(file?));
        let mut reader = Self::start(input.into_bytes(), size, transposed, memory)?;
        reader.read_at = read_at.filter(|_| !reader.header.fortran_order);
        Ok(reader)
    }

    /// Starts on a stream of `size` bytes, if that is known.
    pub fn new(stream: impl Read + 'a, size: Option<u64>, memory: &Memory) -> Result<Self> {
        Self::start(Box::new(stream), size, false, memory)
    }

    fn start(
        mut stream: Box<dyn Read + 'a>,
        size: Option<u64>,
        transposed: bool,
        memory: &Memory,
    ) -> Result<Self> {
        let mut header = Header::read(&mut stream)?;
        if transposed && header.shape.len() > 1 {
            header.shape.reverse();
            header.fortran_order ^= true;
        }
        let bytes = header.len * header.element.size;
        if let Some(size) = size {
            let found = size.saturating_sub(header.offset);
            ensure!(
                found == bytes as u64,
                "the array is damaged or cut short: its shape {:?} needs {bytes} bytes, \
                 and it has {found}",
                header.shape
            );
        }
        if header.fortran_order {
            let starts = 24.0 * (header.len / header.shape[0].max(1)) as f64;
            memory.check(2.0 * bytes as f64 + starts, "reordering the array")?;
            let mut raw = vec![0; bytes];
            stream.read_exact(&mut raw).map_err(cut_short)?;
            finish(&mut stream)?;
            stream = Box::new(Cursor::new(header.to_c_order(&raw)));
        }
        Ok(Self {
            progress: Progress {
                watch: None,
                done: AtomicUsize::new(0),
                total: header.len,
            },
            header,
            stream,
            read_at: None,
        })
    }

    /// Reports to the run, which may cancel the reading.
    #[must_use]
    pub fn watched(mut self, run: &Run) -> Self {
        self.progress.watch = Some(Watch::new(run));
        self
    }

    pub fn shape(&self) -> &[usize] {
        &self.header.shape
    }

    /// How many rows of `width` values make one block.
    pub fn block_rows(width: usize) -> usize {
        (BLOCK_VALUES / width).max(1)
    }

    /// Fills `values` with the next entries.
    pub fn read(&mut self, values: &mut [f64]) -> Result<()> {
        self.progress.add(values.len())?;
        let stream = &mut self.stream;
        let element = self.header.element;
        (element.fill(values, |bytes| stream.read_exact(bytes))).map_err(cut_short)
    }

    /// Checks that nothing follows the values, which also verifies a checksum if there is one.
    pub fn finish(mut self) -> Result<()> {
        finish(&mut self.stream)
    }

    /// Visits the whole array in blocks of `block` values, in parallel where the source allows.
    ///
    /// `visit` gets the block's target and a function that fills a slice with the block. The
    /// values in `already_read` come from [`Self::read`], and must be the whole first block.
    pub fn for_each_block<T: Send, R: Send>(
        mut self,
        block: usize,
        already_read: &[f64],
        targets: Vec<T>,
        visit: impl Fn(T, &mut dyn FnMut(&mut [f64]) -> Result<()>) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let (element, offset) = (self.header.element, self.header.offset);
        if let Some(read_at) = &self.read_at {
            let progress = &self.progress;
            let visit_at = |(index, target)| {
                let start = offset + (index * block * element.size) as u64;
                visit(target, &mut |values| {
                    progress.add(values.len())?;
                    (element.fill(values, |bytes| read_at(bytes, start))).map_err(cut_short)
                })
            };
            return targets.into_par_iter().enumerate().map(visit_at).collect();
        }
        let mut results = Vec::with_capacity(targets.len());
        for (index, target) in targets.into_iter().enumerate() {
            results.push(visit(target, &mut |values| {
                if index > 0 || already_read.is_empty() {
                    return self.read(values);
                }
                values.copy_from_slice(already_read);
                Ok(())
            })?);
        }
        self.finish()?;
        Ok(results)
    }

    /// Reads all the entries, and refuses the first that is not finite.
    pub fn into_finite_array(self, memory: &Memory) -> Result<Array> {
        Ok(self.into_array(memory, |value| !value.is_finite())?.0)
    }

    /// The values of an array that may hold NaN, and whether it does.
    pub fn into_array_with_gaps(self, memory: &Memory) -> Result<(Vec<f64>, bool)> {
        let (array, is_finite) = self.into_array(memory, |value| value.is_infinite())?;
        Ok((array.values, !is_finite))
    }

    /// The array, and whether it is finite. Of the values that are not, it refuses some.
    fn into_array(self, memory: &Memory, refuses: fn(&f64) -> bool) -> Result<(Array, bool)> {
        let shape = self.header.shape.clone();
        let job = format!("an array of shape {shape:?}");
        memory.check(8.0 * self.header.len as f64, job)?;
        let mut values = vec![0.0; self.header.len];
        let blocks = values.chunks_mut(BLOCK_VALUES).collect();
        let finite = self.for_each_block(BLOCK_VALUES, &[], blocks, |block, fill| {
            fill(block)?;
            Ok(all_finite(block))
        })?;
        if finite.contains(&false)
            && let Some(at) = values.iter().position(refuses)
        {
            let mut index = shape.clone();
            index.iter_mut().rfold(at, |rest, axis| {
                let length = std::mem::replace(axis, 0);
                *axis = rest % length;
                rest / length
            });
            bail!("the entry at index {index:?} (from 0) is {}", values[at]);
        }
        Ok((Array { shape, values }, !finite.contains(&false)))
    }
}

/// The shape that a stream's header states.
pub(crate) fn shape(stream: &mut dyn Read) -> Result<Vec<usize>> {
    Ok(Header::read(stream)?.shape)
}

/// Written without an early exit, so that it vectorises.
pub fn all_finite(values: &[f64]) -> bool {
    values
        .iter()
        .fold(true, |all, value| all & value.is_finite())
}

fn finish(stream: &mut dyn Read) -> Result<()> {
    let surplus = stream.read(&mut [0])?;
    ensure!(surplus == 0, "more data follows the end of the array");
    Ok(())
}

fn cut_short(error: io::Error) -> Error {
    match error.kind() {
        ErrorKind::UnexpectedEof => bad_input!("the array is cut short"),
        _ => error.into(),
    }
}

#[cfg(unix)]
fn positioned(file: File) -> Option<Box<ReadAt>> {
    use std::os::unix::fs::FileExt;
    Some(Box::new(move |bytes, offset| {
        file.read_exact_at(bytes, offset)
    }))
}

#[cfg(not(unix))]
fn positioned(_: File) -> Option<Box<ReadAt>> {
    None
}
