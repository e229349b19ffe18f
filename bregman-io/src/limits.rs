//! The stated limits on input, and sizes as text.

pub use crate::memory::Memory;

/// Columns of a table or an alignment.
pub const COLUMNS: usize = 100_000;
/// Distinct values of a categorical column.
pub const LEVELS: usize = 240;
/// Bytes in one line, or in one row whose quoted cells span lines.
pub const LINE_BYTES: usize = 16 << 20;
/// Bytes of an SPSS file, or of a workbook, packed or unpacked.
pub const WORKBOOK_BYTES: u64 = 256 << 20;
/// Cells of a sheet, from its first row to its last value, empty ones included.
pub const SHEET_CELLS: usize = 10_000_000;
/// Axes of an array.
pub const TENSOR_ORDER: usize = 16;
/// Compressed input may always expand to this many bytes.
pub const FREE_EXPANSION_BYTES: u64 = 64 << 20;
/// Past that, it may expand to this multiple of its compressed size, and further only as numbers.
pub const EXPANSION_RATIO: u64 = 250;

/// A size such as `1.5 GB`.
pub fn format_size(bytes: f64) -> String {
    let units = [(1e12, "TB"), (1e9, "GB"), (1e6, "MB"), (1e3, "kB")];
    match units.into_iter().find(|&(unit, _)| bytes >= unit) {
        Some((unit, name)) => format!("{:.1} {name}", bytes / unit),
        None => format!("{bytes} bytes"),
    }
}

/// Parses `4G`, `500MB`, `2GiB` or a number of bytes.
pub fn parse_size(text: &str) -> Result<u64, String> {
    let lower = text.trim().to_ascii_lowercase();
    let number = lower.trim_end_matches(char::is_alphabetic);
    let unit = match lower[number.len()..].trim_end_matches('b') {
        "" => Some(1.0),
        "k" => Some(1e3),
        "m" => Some(1e6),
        "g" => Some(1e9),
        "t" => Some(1e12),
        "ki" => Some(1024.0),
        "mi" => Some(1024f64.powi(2)),
        "gi" => Some(1024f64.powi(3)),
        "ti" => Some(1024f64.powi(4)),
        _ => None,
    };
    match (number.trim().parse::<f64>(), unit) {
        (Ok(number), Some(unit)) if number * unit >= 1.0 => Ok((number * unit) as u64),
        _ => Err("expected a size such as 500MB or 4GB".into()),
    }
}
