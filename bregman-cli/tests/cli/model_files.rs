//! Old model files open, and damaged ones are refused.

use std::io::{Cursor, Write};

use approx::assert_abs_diff_eq;
use serde_json::{Value, json};
use zip::write::SimpleFileOptions;

use crate::support::*;

/// A file of each kind of result, as format version 1 writes it.
pub const VERSION_1: [&str; 13] = [
    "boltzmann-v1.npz",
    "intervals-v1.npz",
    "potts-v1.npz",
    "gaussian-v1.npz",
    "nonnegative-v1.npz",
    "experts-v1.npz",
    "kernel-v1.npz",
    "features-v1.npz",
    "cp-v1.npz",
    "cp-symmetric-v1.npz",
    "mixed-v1.npz",
    "features-pooled-v1.npz",
    "cp-ranks-v1.npz",
];

fn version_1() -> Scratch {
    Scratch::with("m.npz", fixture("boltzmann-v1.npz"))
}

/// Shows a fixture, saved again compressed with one member replaced or removed.
fn show_changed(file: &str, member: &str, content: Option<Vec<u8>>) -> Run {
    let scratch = Scratch::with("m.npz", fixture(file));
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for name in members(file) {
        let original = Some(scratch.member("m.npz", &name));
        if let Some(bytes) = if name == member { &content } else { &original } {
            zip.start_file(name, SimpleFileOptions::default()).unwrap();
            zip.write_all(bytes).unwrap();
        }
    }
    scratch.write("m.npz", zip.finish().unwrap().into_inner());
    scratch.run("show m.npz")
}

fn members(file: &str) -> Vec<String> {
    let mut zip = zip::ZipArchive::new(Cursor::new(fixture(file))).unwrap();
    let count = zip.len();
    let name = |index| String::from_utf8(zip.by_index(index).unwrap().name_raw().into()).unwrap();
    (0..count).map(name).collect()
}

fn show_with(member: &str, content: Option<Vec<u8>>) -> Run {
    show_changed("boltzmann-v1.npz", member, content)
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
    show_with("log_normalizer.npy", Some(npy_f64(&[], &[0.0]))).refuses("disagrees");
    show_with("meta.json", None).refuses("no meta.json");
    show_with("meta.json", Some(b"{".into())).refuses("meta.json is damaged");
    show_with_meta("/model", json!("oracle")).refuses("\"oracle\", which this release does not");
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

#[test]
fn every_kind_opens_and_needs_all_its_arrays_in_their_shapes() {
    for file in VERSION_1 {
        show_changed(file, "", None).succeeds();
        for member in members(file) {
            let Some(array) = member.strip_suffix(".npy") else {
                continue;
            };
            show_changed(file, &member, None).refuses(&format!("{array} is missing"));
            let misshapen = npy_f64(&[1, 1, 1, 1, 1, 7], &[1.0; 7]);
            show_changed(file, &member, Some(misshapen)).refuses("shape");
        }
    }
}

#[test]
fn version_1_intervals_and_decompositions_keep_their_numbers() {
    let open = |file: &str| {
        let scratch = Scratch::with("m.npz", fixture(file));
        (scratch.run("show m.npz --json").succeeds().json(), scratch)
    };
    let (shown, file) = open("intervals-v1.npz");
    let edge = &shown["strongest_edges"][0];
    assert_eq!(
        (&edge["source"], &edge["target"]),
        (&json!("poor_sleep"), &json!("tired"))
    );
    assert_eq!(
        edge["standard_error"],
        file.array("m.npz", "coupling_errors")[1]
    );
    assert_eq!(
        edge["bootstrap_upper"],
        file.array("m.npz", "bootstrap_upper")[1]
    );

    let (shown, file) = open("cp-v1.npz");
    assert_eq!(shown["shape"], json!([2, 3, 4]));
    assert_eq!(shown["weights"], json!(file.array("m.npz", "weights")));
    file.run("sample m.npz -n 1 -o -")
        .refuses("written by `bregman cp`");

    let (shown, _) = open("features-v1.npz");
    assert_eq!(
        json!([shown["variables"], shown["rank"], shown["order"]]),
        json!([3, 2, 2])
    );
}

#[test]
fn show_repeats_a_decomposition_with_its_warnings_and_status() {
    let values: Vec<f64> = (0..240).map(|at| f64::from(at * at).sin()).collect();
    let scratch = Scratch::with("t.npy", npy_f64(&[5, 6, 8], &values));
    scratch.write("x.npy", npy_f64(&[60, 4], &values));
    for line in [
        "cp t.npy --rank 3 --max-passes 1",
        "features x.npy --target 4 --rank 2",
    ] {
        let first = scratch.run(&format!("{line} -o out.npz"));
        let again = scratch.run("show out.npz");
        assert_eq!((&again.stdout, again.status), (&first.stdout, first.status));
        assert!(first.stderr.contains(&again.stderr) && again.stdout.contains("converged"));
    }
}
