use std::fs::File;
use std::io::{self, BufReader, Cursor, Read};
use std::path::Path;

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;

use super::signatures::binary_format;
use super::watched::{Watch, Watched};
use crate::limits::{EXPANSION_RATIO, FREE_EXPANSION_BYTES};
use crate::{Result, Run, Within, bad_usage, bail, ensure};

const HEAD_BYTES: u64 = 512;
const NPY: &[u8] = b"\x93NUMPY";

/// The decompressed bytes of a file or of standard input.
pub struct Input {
    name: String,
    head: Vec<u8>,
    rest: Box<dyn Read + Send>,
    plain: Option<(File, u64)>,
    /// What the columns mean, if this is the array of a data frame.
    pub frame: Option<Frame>,
    /// A second way to the same bytes, by which threads can read an array side by side.
    pub read_at: Option<Box<ReadAt>>,
}

/// Fills a buffer with the bytes from an offset on.
pub type ReadAt = dyn Fn(&mut [u8], u64) -> io::Result<()> + Send + Sync;

/// The names and the categories of a data frame, whose cells come as an array.
#[derive(Debug, Clone, serde::Deserialize)]
pub struct Frame {
    pub names: Option<Vec<String>>,
    /// For each column whose numbers are places in a list of labels, that list.
    pub labels: Vec<Option<Labels>>,
}

#[derive(Debug, Clone, serde::Deserialize)]
pub struct Labels {
    pub labels: Vec<String>,
    /// Whether they are categories with an order, categories with none, or plain text.
    pub ordered: Option<bool>,
}

impl Input {
    /// Opens `path`, where `-` is standard input. Gzip is recognised by content.
    pub fn open(path: &Path) -> Result<Self> {
        if path == Path::new("-") {
            return Self::from_reader("standard input", io::stdin());
        }
        let name = path.display().to_string();
        let cannot_open = format!("cannot open {name}");
        let file = File::open(path).within(&cannot_open)?;
        let metadata = file.metadata().within(&cannot_open)?;
        ensure!(!metadata.is_dir(), "{name} is a folder, not a file");
        let twin = file.try_clone().within(&cannot_open)?;
        let plain = metadata.is_file().then_some((twin, metadata.len()));
        Self::start(name, Box::new(file), plain)
    }

    /// Reads from any stream, called `name` in messages.
    pub fn from_reader(name: &str, reader: impl Read + Send + 'static) -> Result<Self> {
        Self::start(name.to_owned(), Box::new(reader), None)
    }

    fn start(
        name: String,
        mut rest: Box<dyn Read + Send>,
        mut plain: Option<(File, u64)>,
    ) -> Result<Self> {
        let read_head = |reader: &mut dyn Read| {
            let mut head = Vec::with_capacity(HEAD_BYTES as usize);
            let result = reader.take(HEAD_BYTES).read_to_end(&mut head);
            result.map(|_| head).within(format!("cannot read {name}"))
        };
        let mut head = read_head(&mut rest)?;
        if head.starts_with(b"\x1f\x8b") {
            rest = Box::new(Gunzip::new(Cursor::new(head).chain(rest)));
            head = read_head(&mut rest)?;
            plain = None;
        }
        ensure!(!head.is_empty(), "{name} is empty");
        Ok(Self {
            name,
            head,
            rest,
            plain,
            frame: None,
            read_at: None,
        })
    }

    /// What to call the input in a message.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The first 512 bytes, for telling formats apart.
    pub fn head(&self) -> &[u8] {
        &self.head
    }

    /// The size in bytes, if it is known before reading.
    pub fn size(&self) -> Option<u64> {
        self.plain.as_ref().map(|&(_, size)| size)
    }

    pub fn is_npy(&self) -> bool {
        self.head.starts_with(NPY)
    }

    /// The file itself, if it is regular and not compressed.
    pub(crate) fn take_plain_file(&mut self) -> Option<File> {
        self.plain.take().map(|(file, _)| file)
    }

    /// All the bytes.
    pub fn into_bytes(self) -> Box<dyn Read + Send> {
        Box::new(Cursor::new(self.head).chain(self.rest))
    }

    /// All the bytes, of which there may be `most`.
    pub(crate) fn into_vec(self, most: u64, run: &Run) -> Result<Vec<u8>> {
        let (watch, size) = (Watch::new(run), self.size().unwrap_or(0));
        let (mut stream, mut bytes) = (self.into_bytes(), Vec::new());
        loop {
            const BLOCK: usize = 64 << 10;
            ensure!(
                size.max(bytes.len() as u64) <= most,
                "it is larger than the limit of {} MiB for its format; save the data as CSV",
                most >> 20
            );
            watch.report(bytes.len(), None, 0)?;
            run.memory.grow(&mut bytes, 2 * BLOCK, "reading the file")?;
            if (&mut stream).take(BLOCK as u64).read_to_end(&mut bytes)? == 0 {
                return Ok(bytes);
            }
        }
    }

    /// The text as UTF-8. A byte-order mark decides its encoding, or else `encoding` does.
    /// With neither the bytes pass unchecked.
    pub fn into_text(self, encoding: Option<&str>, run: &Run) -> Result<impl Read + use<>> {
        if let Some(format) = binary_format(&self.head) {
            bail!("{} is {format}, not text; save the data as CSV", self.name);
        }
        let encoding = encoding.map(parse_encoding).transpose();
        let encoding = encoding.map_err(|problem| bad_usage!(encoding ": {problem}"))?;
        let mut decoder = DecodeReaderBytesBuilder::new();
        decoder.encoding(encoding).bom_override(true);
        decoder.utf8_passthru(true).strip_bom(true);
        Ok(Watched {
            total: self.size().map(|size| size as usize),
            stream: decoder.build(self.into_bytes()),
            watch: Watch::new(run),
            done: 0,
        })
    }
}

/// Parses the value of `--encoding`.
pub fn parse_encoding(label: &str) -> Result<&'static Encoding, String> {
    Encoding::for_label_no_replacement(label.as_bytes())
        .ok_or_else(|| "expected a name such as windows-1252, shift_jis or utf-16le".into())
}

/// Decompresses, and stops at the limit on expansion.
struct Gunzip<R> {
    // `Take` is here to count the compressed bytes.
    decoder: MultiGzDecoder<BufReader<io::Take<R>>>,
    produced: u64,
    is_array: bool,
}

impl<R: Read> Gunzip<R> {
    fn new(compressed: R) -> Self {
        let counted = BufReader::with_capacity(32 << 10, compressed.take(u64::MAX));
        Self {
            decoder: MultiGzDecoder::new(counted),
            produced: 0,
            is_array: false,
        }
    }
}

impl<R: Read> Read for Gunzip<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.decoder.read(buffer).map_err(|error| {
            io::Error::other(format!("the gzip data is damaged or cut short ({error})"))
        })?;
        let block = &buffer[..count];
        self.is_array |= self.produced == 0 && block.starts_with(NPY);
        self.produced += count as u64;
        // Sparse data compress very well. Their cells take memory, which has its own limit.
        let is_data =
            || 4 * (block.iter().filter(|byte| byte.is_ascii_digit()).count() + 1) > count;
        let consumed = u64::MAX - self.decoder.get_ref().get_ref().limit();
        if self.produced > FREE_EXPANSION_BYTES.max(consumed.saturating_mul(EXPANSION_RATIO))
            && !self.is_array
            && !is_data()
        {
            return Err(io::Error::other(format!(
                "it expands past the limit of {EXPANSION_RATIO} times its compressed size; \
                 if that is intended, decompress it first"
            )));
        }
        Ok(count)
    }
}
