//! Result files.

use std::io::{Cursor, Write};

use bregman_io::archive::{Archive, Arrays, FORMAT_VERSION};
use bregman_io::output::Sink;
use bregman_io::{Memory, Result};
use serde_json::{Value, json};
use zip::write::SimpleFileOptions;

use crate::support::*;

fn saved(meta: Value) -> Vec<u8> {
    let (mut arrays, mut bytes) = (Arrays::default(), Vec::new());
    arrays.add("fields", &[2], vec![0.5, -3.0]);
    arrays
        .save(&mut Sink::new(&mut bytes, None), &meta)
        .unwrap();
    bytes
}

fn open(bytes: &[u8]) -> Result<Archive> {
    Archive::open(file(bytes).path(), &Memory::new(Some(1_100_000)))
}

#[test]
fn unknown_members_are_ignored_whatever_they_hold() {
    let members = [
        ("notes.txt", b"fitted on Monday".to_vec()),
        ("folder/", Vec::new()),
        ("labels.npy", npy("<U1", false, &[1], b"a\0\0\0")),
        ("objects.npy", npy("|O", false, &[1], b"pickled")),
        ("gaps.npy", npy_f64(&[1], &[f64::NAN])),
        ("short.npy", npy_f64(&[9], &[0.0])),
        ("large.npy", npy_f64(&[20_000], &[0.0; 20_000])),
    ];
    let listed = json!({"arrays": ["fields", "labels"]});
    let mut zip = zip::ZipWriter::new_append(Cursor::new(saved(listed))).unwrap();
    for (name, content) in members {
        zip.start_file(name, SimpleFileOptions::default()).unwrap();
        zip.write_all(&content).unwrap();
    }
    let mut archive = open(&zip.finish().unwrap().into_inner()).unwrap();
    assert_eq!(archive.take("fields", &[2]).unwrap(), [0.5, -3.0]);
    for name in ["labels", "gaps"] {
        let error = archive.take(name, &[1]).unwrap_err();
        assert!(error.to_string().contains("is damaged"), "{error}");
    }
}

#[test]
fn a_file_has_the_first_version_unless_it_asks_for_a_later_one() {
    let meta: Value = open(&saved(json!({}))).unwrap().meta().unwrap();
    assert_eq!(meta["format_version"], 1);
    let later = open(&saved(json!({"format_version": FORMAT_VERSION + 1})));
    assert!(later.unwrap_err().to_string().contains("upgrade"));
}

#[test]
fn a_file_with_any_byte_altered_is_refused_or_unchanged() {
    let whole = saved(json!({"model": "example"}));
    for (at, bits) in (0..whole.len()).flat_map(|at| [(at, 1), (at, 0x80)]) {
        let mut bytes = whole.clone();
        bytes[at] ^= bits;
        let read = input(bytes).and_then(|input| Archive::read(input, &Memory::default()));
        if let Ok(mut archive) = read
            && let Ok(fields) = archive.take("fields", &[2])
        {
            assert_eq!((archive.kind(), fields), ("example", vec![0.5, -3.0]));
        }
    }
}
