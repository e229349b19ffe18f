use std::path::Path;

/// What a file's name says that it holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    /// Text with commas between its cells.
    Csv,
    /// Text with tabs between its cells.
    Tsv,
    /// Text of any layout.
    Text,
    /// One NumPy array.
    Npy,
    /// An archive of NumPy arrays.
    Npz,
    /// FASTA, A2M or A3M.
    Fasta,
    /// An alignment in a format that is read but not written.
    OtherAlignment,
    /// A drawing.
    Svg,
    /// Rows as JSON arrays, each with a comma after it, for a front end to make a frame of. No
    /// name has this format.
    Rows,
    /// Any other format that is neither read nor written, such as a workbook or a photograph.
    Other,
}

impl Format {
    /// The format of a name's extension, in any letter case and before any `.gz`.
    pub fn of_name(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_string_lossy().to_lowercase();
        Some(match name.trim_end_matches(".gz").rsplit_once('.')?.1 {
            "csv" => Self::Csv,
            "tsv" | "tab" => Self::Tsv,
            "txt" | "log" => Self::Text,
            "npy" => Self::Npy,
            "npz" | "zip" => Self::Npz,
            "fasta" | "fa" | "fas" | "faa" | "afa" | "a2m" | "a3m" => Self::Fasta,
            "sto" | "stk" | "sth" | "stockholm" | "aln" => Self::OtherAlignment,
            "svg" => Self::Svg,
            "xlsx" | "xlsm" | "xls" | "ods" | "doc" | "docx" | "html" | "json" | "xml"
            | "parquet" | "feather" | "arrow" | "h5" | "hdf5" | "pkl" | "pickle" | "mat"
            | "rds" | "rdata" | "rda" | "sav" | "dta" | "sqlite" | "graphml" | "gml" | "gexf"
            | "dot" | "png" | "pdf" | "jpg" | "jpeg" | "gif" | "bmp" | "webp" | "eps" | "ps"
            | "tif" | "tiff" | "svgz" | "tar" | "tgz" | "bz2" | "xz" | "zst" | "7z" => Self::Other,
            _ => return None,
        })
    }
}
