//! Result files: a NumPy `.npz` of `f64` arrays with a member `meta.json`.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::{Cursor, Read, Write};
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use zip::result::ZipError;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use crate::input::Input;
use crate::input::npy::{self, Array, all_finite};
use crate::limits::Memory;
use crate::output::{Sink, write_npy};
use crate::wording::{printable, quoted};
use crate::{Error, Result, Within, bad_input, ensure};

/// The newest format that this release reads, and the one it writes.
pub const FORMAT_VERSION: u64 = 1;

const META: &str = "meta.json";
const META_BYTES: u64 = 64 << 20;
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
#[derive(Debug, Default, PartialEq)]
pub struct Arrays<'a>(Vec<(String, Vec<usize>, Cow<'a, [f64]>)>);

impl<'a> Arrays<'a> {
    /// Adds an array in C order, owned or borrowed. An empty shape is a scalar.
    pub fn add(&mut self, name: &str, shape: &[usize], values: impl Into<Cow<'a, [f64]>>) {
        let values = values.into();
        assert_eq!(shape.iter().product::<usize>(), values.len(), "{name}");
        self.0.push((name.to_owned(), shape.to_vec(), values));
    }

    /// Writes the file. `meta` is an object, and gains the members that every result has.
    pub fn save(&self, sink: &mut Sink, meta: &impl Serialize) -> Result<()> {
        let mut object = json!({
            "format_version": FORMAT_VERSION,
            "release": env!("CARGO_PKG_VERSION"),
            "arrays": Value::from_iter(self.0.iter().map(|(name, ..)| name.as_str())),
        });
        if let (Value::Object(all), Value::Object(own)) = (&mut object, serde_json::to_value(meta)?)
        {
            all.extend(own);
        }

        for (name, _, values) in &self.0 {
            ensure!(all_finite(values), "the array {name} is not finite");
        }
        let mut zip = ZipWriter::new_stream(sink);
        let stored = SimpleFileOptions::DEFAULT.compression_method(CompressionMethod::Stored);
        for (name, shape, values) in &self.0 {
            let large = size_of_val(&**values) >= 1 << 31;
            zip.start_file(format!("{name}.npy"), stored.large_file(large))?;
            write_npy(&mut zip, shape, values)?;
        }
        zip.start_file(META, stored)?;
        zip.write_all(&serde_json::to_vec_pretty(&object)?)?;
        zip.finish()?;
        Ok(())
    }
}

/// A result file whose checksums and version have been verified, and whose arrays are finite.
#[derive(Debug)]
pub struct Archive {
    meta: Value,
    arrays: BTreeMap<String, Array>,
}

impl Archive {
    pub fn open(path: &Path, memory: &Memory) -> Result<Self> {
        let input = Input::open(path)?;
        let name = input.name().to_owned();
        Self::read(input, memory).within(name)
    }

    pub fn read(input: Input, memory: &Memory) -> Result<Self> {
        ensure!(
            input.head().starts_with(b"PK"),
            "not a model file (a .npz written by bregman)"
        );
        let mut zip = ZipArchive::new(Cursor::new(read_all(input, memory)?)).within(DAMAGED)?;
        let meta = read_meta(&mut zip)?;
        // `decompressed_size` gives up on an archive that was written as a stream, as ours are.
        let mut expanded = 0.0;
        for index in 0..zip.len() {
            expanded += zip.by_index_raw(index).within(DAMAGED)?.size() as f64;
        }
        memory.check(2.0 * expanded, "loading the file")?;
        let mut arrays = BTreeMap::new();
        for index in 0..zip.len() {
            let member = zip.by_index(index).within(DAMAGED)?;
            let name = String::from_utf8_lossy(member.name_raw()).into_owned();
            if name == META {
                continue;
            }
            let size = member.size();
            let array = npy::Reader::new(member, Some(size), memory)
                .and_then(|reader| reader.into_finite_array(memory))
                .within(format!("the member {} is damaged", quoted(&name)))?;
            arrays.insert(name.trim_end_matches(".npy").to_owned(), array);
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
        Ok(Self { meta, arrays })
    }

    /// What kind of result it is: a model family, `cp` or `features`.
    pub fn kind(&self) -> &str {
        self.meta["model"].as_str().unwrap_or_default()
    }

    /// `meta.json` as any type that describes some of its members.
    pub fn meta<T: DeserializeOwned>(&self) -> Result<T> {
        T::deserialize(&self.meta).within("meta.json is incomplete or inconsistent")
    }

    /// The shape of an array, if the file has it.
    pub fn shape(&self, name: &str) -> Option<&[usize]> {
        self.arrays.get(name).map(|array| &array.shape[..])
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
        let Some(array) = self.arrays.remove(name) else {
            return Ok(None);
        };
        ensure!(
            array.shape == shape,
            "the array {name} has the shape {:?}, where the rest of the file implies {shape:?}",
            array.shape
        );
        Ok(Some(array.values))
    }
}

fn read_all(input: Input, memory: &Memory) -> Result<Vec<u8>> {
    const JOB: &str = "loading the file";
    let mut bytes = Vec::new();
    memory.grow(&mut bytes, input.size().unwrap_or(0) as usize + 1, JOB)?;
    let mut stream = input.into_bytes();
    loop {
        memory.grow(&mut bytes, 1, JOB)?;
        let room = bytes.capacity() - bytes.len();
        if stream.by_ref().take(room as u64).read_to_end(&mut bytes)? < room {
            return Ok(bytes);
        }
    }
}

fn read_meta(zip: &mut ZipArchive<Cursor<Vec<u8>>>) -> Result<Value> {
    let index = (zip.index_for_name(META)).ok_or_else(|| {
        bad_input!("it has no meta.json, so it was altered or not written by bregman")
    })?;
    let mut text = Vec::new();
    let member = zip.by_index(index).within(DAMAGED)?;
    (member.take(META_BYTES).read_to_end(&mut text)).within("meta.json is damaged")?;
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
