//! Result files: a NumPy `.npz` of arrays with a member `meta.json`.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::{BufReader, Cursor, Read, Seek, Write};
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use zip::result::ZipError;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use crate::input::npy::{self, all_finite};
use crate::input::{BYTES_PER_BYTE, Input};
use crate::limits::Memory;
use crate::output::{Sink, write_float_header, write_npy_bytes};
use crate::wording::{printable, quoted};
use crate::{Error, Result, Within, bad_input, ensure};

/// The newest format that this release reads.
pub const FORMAT_VERSION: u64 = 1;

const META: &str = "meta.json";
const META_BYTES: u64 = 64 << 20;
const JOB: &str = "loading the file";
const DAMAGED: &str = "the file is damaged or cut short";

impl From<ZipError> for Error {
    fn from(error: ZipError) -> Self {
        match error {
            ZipError::Io(error) => error.into(),
            _ => Self::caused(crate::ErrorKind::Input, error),
        }
    }
}

/// The arrays of a result that is about to be written.
#[derive(Default)]
pub struct Arrays<'a>(Vec<(String, Vec<usize>, Values<'a>)>);

/// Takes the next values of an array.
pub type Emit<'a> = dyn FnMut(&[f64]) -> Result<()> + 'a;
type Pieces<'a> = dyn Fn(&mut Emit) -> Result<()> + 'a;

enum Values<'a> {
    Numbers {
        pieces: Box<Pieces<'a>>,
        is_single: bool,
    },
    States(&'a [u8]),
}

/// Values that are written together: few, so that the checksum finds them still in cache.
const PIECE: usize = 32 << 10;

impl<'a> Arrays<'a> {
    /// Adds an array in C order, owned or borrowed. An empty shape is a scalar.
    pub fn add(&mut self, name: &str, shape: &[usize], values: impl Into<Cow<'a, [f64]>>) {
        let values = values.into();
        assert_eq!(shape.iter().product::<usize>(), values.len(), "{name}");
        self.add_pieces(name, shape, move |emit| {
            values.chunks(PIECE).try_for_each(emit)
        });
    }

    /// Adds an array that is never held whole: `pieces` emits its values in order.
    pub fn add_pieces(
        &mut self,
        name: &str,
        shape: &[usize],
        pieces: impl Fn(&mut Emit) -> Result<()> + 'a,
    ) {
        let (pieces, is_single) = (Box::new(pieces), false);
        (self.0).push((
            name.to_owned(),
            shape.to_vec(),
            Values::Numbers { pieces, is_single },
        ));
    }

    /// Has the numbers added so far written in single precision.
    pub fn narrow(&mut self) {
        for (.., values) in &mut self.0 {
            if let Values::Numbers { is_single, .. } = values {
                *is_single = true;
            }
        }
    }

    /// Adds rows of states, which take a byte each.
    pub fn add_states(&mut self, name: &str, columns: usize, states: &'a [u8]) {
        let shape = vec![states.len() / columns, columns];
        self.0
            .push((name.to_owned(), shape, Values::States(states)));
    }

    /// Writes the file. `meta` is an object, and gains the members that every result has.
    ///
    /// The format is version 1, so that every release opens it. Only a result that the first would
    /// misread states a later `format_version` in its `meta`.
    pub fn save(&self, sink: &mut Sink, meta: &impl Serialize) -> Result<()> {
        let mut object = json!({
            "format_version": 1,
            "release": env!("CARGO_PKG_VERSION"),
            "arrays": Value::from_iter(self.0.iter().map(|(name, ..)| name.as_str())),
        });
        if let (Value::Object(all), Value::Object(own)) = (&mut object, serde_json::to_value(meta)?)
        {
            all.extend(own);
        }

        for (name, _, values) in &self.0 {
            if let Values::Numbers { pieces, .. } = values {
                pieces(&mut |piece| {
                    ensure!(all_finite(piece), "the array {name} is not finite");
                    Ok(())
                })?;
            }
        }
        let mut zip = ZipWriter::new_stream(sink);
        let stored = SimpleFileOptions::DEFAULT.compression_method(CompressionMethod::Stored);
        for (name, shape, values) in &self.0 {
            let large = shape.iter().product::<usize>() >= 1 << 28;
            zip.start_file(format!("{name}.npy"), stored.large_file(large))?;
            match values {
                Values::Numbers {
                    pieces,
                    is_single: false,
                } => {
                    write_float_header::<f64>(&mut zip, shape)?;
                    pieces(&mut |piece| Ok(zip.write_all(bytemuck::cast_slice(piece))?))?;
                }
                Values::Numbers {
                    pieces,
                    is_single: true,
                } => {
                    write_float_header::<f32>(&mut zip, shape)?;
                    pieces(&mut |piece| {
                        let narrow = Vec::from_iter(piece.iter().map(|&value| value as f32));
                        Ok(zip.write_all(bytemuck::cast_slice(&narrow))?)
                    })?;
                }
                Values::States(states) => write_npy_bytes(&mut zip, shape, states)?,
            }
        }
        zip.start_file(META, stored)?;
        zip.write_all(&serde_json::to_vec_pretty(&object)?)?;
        zip.finish()?;
        Ok(())
    }
}

trait Source: Read + Seek + Send + std::fmt::Debug {}

impl<S: Read + Seek + Send + std::fmt::Debug> Source for S {}

type Zip = ZipArchive<Box<dyn Source>>;

/// A result file of a known version. An array is verified as it is taken, so that members which
/// nobody asks for may hold anything.
#[derive(Debug)]
pub struct Archive {
    meta: Value,
    zip: Zip,
    /// The place in the archive of each array not yet taken, and its shape if that can be read.
    arrays: BTreeMap<String, (usize, Option<Vec<usize>>)>,
    memory: Memory,
    taken_bytes: f64,
}

impl Archive {
    pub fn open(path: &Path, memory: &Memory) -> Result<Self> {
        let input = Input::open(path)?;
        let name = input.name().to_owned();
        Self::read(input, memory).within(name)
    }

    pub fn read(mut input: Input, memory: &Memory) -> Result<Self> {
        ensure!(
            input.head().starts_with(b"PK"),
            "not a model file (a .npz written by bregman)"
        );
        let source: Box<dyn Source> = match input.take_plain_file() {
            Some(file) => Box::new(BufReader::new(file)),
            None => Box::new(Cursor::new(read_all(input, memory)?)),
        };
        let mut zip = ZipArchive::new(source).within(DAMAGED)?;
        let meta = read_meta(&mut zip, memory)?;
        let mut arrays = BTreeMap::new();
        for index in 0..zip.len() {
            let name = String::from_utf8_lossy(zip.by_index_raw(index).within(DAMAGED)?.name_raw())
                .into_owned();
            if let Some(name) = name.strip_suffix(".npy") {
                let shape = zip
                    .by_index(index)
                    .ok()
                    .and_then(|mut member| npy::shape(&mut member).ok());
                arrays.insert(name.to_owned(), (index, shape));
            }
        }
        // No checksum covers the names, and a model that lost an optional array is another model.
        for name in meta["arrays"].as_array().into_iter().flatten() {
            let name = name
                .as_str()
                .ok_or_else(|| bad_input!("meta.json is damaged"))?;
            ensure!(
                arrays.contains_key(name),
                "the array {} is missing",
                printable(name)
            );
        }
        Ok(Self {
            meta,
            zip,
            arrays,
            memory: memory.clone(),
            taken_bytes: 0.0,
        })
    }

    /// What kind of result it is: a model family, `cp` or `features`.
    pub fn kind(&self) -> &str {
        self.meta["model"].as_str().unwrap_or_default()
    }

    /// `meta.json` as any type that describes some of its members.
    pub fn meta<T: DeserializeOwned>(&self) -> Result<T> {
        T::deserialize(&self.meta).within("meta.json is incomplete or inconsistent")
    }

    /// The shape of an array, if the file has it. That of a damaged one may be empty.
    pub fn shape(&self, name: &str) -> Option<&[usize]> {
        self.arrays
            .get(name)
            .map(|(_, shape)| shape.as_deref().unwrap_or_default())
    }

    /// The length of an array's first axis, or 0 if it has none.
    pub fn rows(&self, name: &str) -> usize {
        let first = self.shape(name).and_then(<[usize]>::first);
        first.copied().unwrap_or(0)
    }

    /// Removes an array, which must have this shape.
    pub fn take(&mut self, name: &str, shape: &[usize]) -> Result<Vec<f64>> {
        (self.take_optional(name, shape)?).ok_or_else(|| bad_input!("the array {name} is missing"))
    }

    /// Removes an array that the file need not have.
    pub fn take_optional(&mut self, name: &str, shape: &[usize]) -> Result<Option<Vec<f64>>> {
        if !self.arrays.contains_key(name) {
            return Ok(None);
        }
        // The array may be copied into a model.
        let (copies, memory) = (
            2 * shape
                .iter()
                .fold(1usize, |n, &m| n.saturating_mul(m))
                .min(usize::MAX / 2),
            self.memory.clone(),
        );
        let array = self
            .open_array(name, shape, copies)?
            .reader
            .into_finite_array(&memory);
        Ok(Some(array.map_err(|error| damaged(name, error))?.values))
    }

    /// Starts on an array of this shape, for a caller that will hold `kept` numbers of it.
    pub fn open_array(&mut self, name: &str, shape: &[usize], kept: usize) -> Result<Member<'_>> {
        let (index, found) =
            (self.arrays.remove(name)).ok_or_else(|| bad_input!("the array {name} is missing"))?;
        if let Some(found) = found {
            ensure!(
                found == shape,
                "the array {name} has the shape {found:?}, where the rest of the file implies {shape:?}"
            );
            self.taken_bytes += 8.0 * kept as f64;
        }
        self.memory.check(self.taken_bytes, JOB)?;
        let reader = self
            .zip
            .by_index(index)
            .map_err(Error::from)
            .and_then(|member| {
                let size = member.size();
                npy::Reader::new(member, Some(size), &self.memory)
            });
        Ok(Member {
            reader: reader.map_err(|error| damaged(name, error))?,
            name: name.to_owned(),
        })
    }
}

/// An array that is read piece by piece.
pub struct Member<'a> {
    name: String,
    reader: npy::Reader<'a>,
}

impl Member<'_> {
    /// Fills `values` with the next entries, which must be finite.
    pub fn read(&mut self, values: &mut [f64]) -> Result<()> {
        let checked = self
            .reader
            .read(values)
            .and_then(|()| match all_finite(values) {
                true => Ok(()),
                false => Err(bad_input!("an entry is NaN or infinite")),
            });
        checked.map_err(|error| damaged(&self.name, error))
    }

    /// Verifies the checksum, once all is read.
    pub fn finish(self) -> Result<()> {
        (self.reader.finish()).map_err(|error| damaged(&self.name, error))
    }
}

fn damaged(array: &str, error: Error) -> Error {
    match error.kind() {
        crate::ErrorKind::Memory { .. } => error,
        _ => error.within(format!(
            "the member {} is damaged",
            quoted(&format!("{array}.npy"))
        )),
    }
}

fn read_all(input: Input, memory: &Memory) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();

    let mut stream = input.into_bytes();
    loop {
        memory.grow(&mut bytes, 1, JOB)?;
        let room = bytes.capacity() - bytes.len();
        if stream.by_ref().take(room as u64).read_to_end(&mut bytes)? < room {
            return Ok(bytes);
        }
    }
}

fn read_meta(zip: &mut Zip, memory: &Memory) -> Result<Value> {
    let index = (zip.index_for_name(META)).ok_or_else(|| {
        bad_input!("it has no meta.json, so it was altered or not written by bregman")
    })?;
    let mut text = Vec::new();
    let member = zip.by_index(index).within(DAMAGED)?;
    let size = member.size().min(META_BYTES);
    memory.check_caps(BYTES_PER_BYTE * size as f64, JOB)?;
    (member.take(META_BYTES.min(size + 1)).read_to_end(&mut text))
        .within("meta.json is damaged")?;
    let meta: Value = serde_json::from_slice(&text).within("meta.json is damaged")?;
    let version = (meta["format_version"].as_u64())
        .filter(|&version| version > 0)
        .ok_or_else(|| bad_input!("meta.json has no valid format_version"))?;
    ensure!(
        version <= FORMAT_VERSION,
        "it has format version {version}, and this release reads up to {FORMAT_VERSION}; \
         upgrade bregman"
    );
    Ok(meta)
}
