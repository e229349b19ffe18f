//! Old model files open, and damaged ones are refused.

use std::io::{Cursor, Write};

use approx::assert_abs_diff_eq;
use serde_json::{Value, json};
use zip::write::SimpleFileOptions;

use crate::support::*;

const MEMBERS: [&str; 4] = [
    "fields.npy",
    "couplings.npy",
    "log_normalizer.npy",
    "meta.json",
];

fn version_1() -> Scratch {
    Scratch::with("m.npz", fixture("boltzmann-v1.npz"))
}

/// Shows the fixture, saved again compressed with one member replaced or removed.
fn show_with(member: &str, content: Option<Vec<u8>>) -> Run {
    let scratch = version_1();
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for name in MEMBERS {
        let original = Some(scratch.member("m.npz", name));
        if let Some(bytes) = if name == member { &content } else { &original } {
            zip.start_file(name, SimpleFileOptions::default()).unwrap();
            zip.write_all(bytes).unwrap();
        }
    }
    scratch.write("m.npz", zip.finish().unwrap().into_inner());
    scratch.run("show m.npz")
}

fn show_with_meta(pointer: &str, value: Value) -> Run {
    let mut meta = version_1().meta("m.npz");
    *meta.pointer_mut(pointer).unwrap() = value;
    show_with("meta.json", Some(meta.to_string().into_bytes()))
}

#[test]
fn the_version_1_boltzmann_file_opens() {
    let scratch = version_1();
    scratch.write("t.csv", survey());
    let shown = scratch.run("show m.npz --json").succeeds().json();
    let strongest = json!({"source": "poor_sleep", "target": "tired", "weight": 1.938549966841437});
    assert_eq!(shown["strongest_edges"][0], strongest);
    // Computed from the file's arrays with NumPy, by enumeration.
    let scores = scratch.run("eval m.npz t.csv --json").succeeds().json();
    assert_abs_diff_eq!(
        scores["log_likelihood"].as_f64().unwrap(),
        -4.945516227437,
        epsilon = 1e-9
    );
    assert_abs_diff_eq!(
        scores["loss"].as_f64().unwrap(),
        4.541445033532,
        epsilon = 1e-6
    );
    scratch
        .run("sample m.npz -n 1 -o -")
        .succeeds()
        .prints("poor_sleep,tired");
    show_with("log_normalizer.npy", None).succeeds();
}

#[test]
fn truncated_or_altered_files_are_refused() {
    let whole = fixture("boltzmann-v1.npz");
    let show = |bytes: &[u8]| {
        Scratch::with("m.npz", bytes)
            .run("show m.npz")
            .says("m.npz")
    };
    for length in [10, whole.len() / 2, whole.len() - 1] {
        show(&whole[..length]).refuses("damaged or cut short");
    }
    let flipped_after = |marker: &[u8], offset: usize| {
        let mut bytes = whole.clone();
        bytes[memchr::memmem::find(&whole, marker).unwrap() + offset] ^= 1;
        bytes
    };
    show(&flipped_after(b"couplings.npy", 300)).refuses("\"couplings.npy\" is damaged");
    show(&flipped_after(b"poor_sleep", 0)).refuses("meta.json is damaged");
    show(survey().as_bytes()).refuses("not a model file");
}

#[test]
fn inconsistent_files_are_refused() {
    let couplings = |at: usize, value: f64| {
        let mut values = version_1().array("m.npz", "couplings");
        values[at] = value;
        show_with("couplings.npy", Some(npy_f64(&[8, 8], &values)))
    };
    couplings(1, 9.0).refuses("symmetric");
    couplings(0, 9.0).refuses("diagonal");
    couplings(1, f64::NAN).refuses("NaN");
    show_with("fields.npy", None).refuses("fields is missing");
    show_with("fields.npy", Some(npy_f64(&[7], &[0.0; 7]))).refuses("shape [7]");
    show_with("meta.json", None).refuses("no meta.json");
    show_with("meta.json", Some(b"{".into())).refuses("meta.json is damaged");
    show_with_meta("/model", json!("oracle")).refuses("oracle");
    show_with_meta("/variables/names/1", json!("poor_sleep")).refuses("twice");
    show_with_meta("/variables/names", json!(["a"])).refuses("1 names, but levels for 8");
    show_with_meta("/variables/levels/0", json!(["a", "b", "c"])).refuses("two levels");
}

#[test]
fn a_newer_format_is_refused() {
    show_with_meta("/format_version", json!(2))
        .refuses("format version 2")
        .says("upgrade");
}
