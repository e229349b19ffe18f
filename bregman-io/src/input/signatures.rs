//! Binary formats by their first bytes, so that a refusal can name them.

/// Each format with the bytes that may start it.
const SIGNATURES: &[(&str, &[&[u8]])] = &[
    (
        "a workbook, zip archive or model file",
        &[b"PK\x03\x04", b"\xd0\xcf\x11\xe0"],
    ),
    (
        "an R data file",
        &[b"RDX2\n", b"RDX3\n", b"RDA2\n", b"RDA3\n", b"X\n\0\0\0"],
    ),
    (
        "an SPSS file that is zlib-compressed (.zsav), big-endian or damaged",
        &[b"$FL2", b"$FL3"],
    ),
    (
        "a Stata file",
        &[
            b"<stata_dta>",
            b"q\x02\x01\0",
            b"r\x02\x01\0",
            b"s\x02\x01\0",
        ],
    ),
    (
        "a SAS file",
        &[
            b"\0\0\0\0\0\0\0\0\0\0\0\0\xc2\xea\x81\x60",
            b"HEADER RECORD*******",
        ],
    ),
    ("a MATLAB file", &[b"MATLAB 5.0 MAT", b"MATLAB 7.3 MAT"]),
    ("an HDF5 file", &[b"\x89HDF"]),
    ("a Parquet file", &[b"PAR1\x15"]),
    ("an Arrow or Feather file", &[b"ARROW1\0", b"FEA1\0"]),
    (
        "a Python pickle",
        &[b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05"],
    ),
    ("an SQLite database", &[b"SQLite format 3\0"]),
    ("a PDF document", &[b"%PDF-"]),
    ("a picture", &[b"\x89PNG", b"\xff\xd8\xff"]),
    ("compressed by bzip2", &[b"BZh91AY&SY"]),
    ("compressed by xz", &[b"\xfd7zXZ\0"]),
    ("compressed by Zstandard", &[b"\x28\xb5\x2f\xfd"]),
    ("a 7-Zip archive", &[b"7z\xbc\xaf"]),
];

/// What a file that starts with `head` is, if it is known not to be text.
pub fn binary_format(head: &[u8]) -> Option<&'static str> {
    let starts = |signatures: &[&[u8]]| signatures.iter().any(|bytes| head.starts_with(bytes));
    let found = SIGNATURES.iter().find(|(_, signatures)| starts(signatures));
    found.map(|(format, _)| *format)
}
