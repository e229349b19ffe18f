//! Alignments, sound and damaged.

use bregman_core::rand::RngExt;
use bregman_io::alignment::{Alignment, AlignmentOptions};
use bregman_io::{Run, TableOptions, read_alignment};

use crate::support::*;

const PLAIN: &str = ">s1 a protein\nMKV-LE\n>s2\nMRVALD\n>s3\n-KIALE\n>s4\nLRI-FD\n>s5\nMKVAF-\n";
const A2M: &str =
    ">s1 a protein\nMK..V-LE\n>s2\nMRa.VALD\n>s3\n-KgxIALE\n>s4\nLR..I-FD\n>s5\nMKa.VAF-\n";

#[test]
fn a_focus_chooses_and_names_the_columns() {
    let (schema, samples) = read_alignment(file(A2M), Some("s1"), &Run::default()).unwrap();
    assert_eq!(schema.names(), ["M1", "K2", "V3", "L4", "E5"]);
    let states = samples.rows().states().iter();
    let letters: String = states
        .map(|&state| &*schema.levels(0)[usize::from(state)])
        .collect();
    assert_eq!(letters, "MKVLEMRVLD-KILELRIFDMKVF-");
}

#[test]
fn damaged_alignments_give_an_error_or_rows_of_their_own_letters() {
    let run = Run::default();
    let originals = [PLAIN.to_owned(), A2M.to_owned(), A2M.replace('.', "")];
    let mut outcomes = [0; 2];
    for seed in 0..6000 {
        let mut rng = bregman_core::stream(seed, "damage", 0);
        let mut bytes = originals[seed as usize % 3].clone().into_bytes();
        for _ in 0..rng.random_range(1..4) {
            let (at, likely) = (rng.random_range(0..bytes.len()), b">\n\r.-*#aAX /\0");
            let byte = [rng.random(), likely[rng.random_range(0..likely.len())]][seed as usize % 2];
            match rng.random_range(0..6) {
                0 => bytes.truncate(at + 1),
                1 => bytes.insert(at, byte),
                2 if bytes.len() > 1 => drop(bytes.remove(at)),
                _ => bytes[at] = byte,
            }
        }
        let options = AlignmentOptions {
            focus: (seed % 5 == 0).then(|| "1".into()),
            ..AlignmentOptions::default()
        };
        let input = input(&bytes).unwrap();
        let read = Alignment::read(input, &options, &TableOptions::default(), &run);
        outcomes[usize::from(read.is_ok())] += 1;
        let Ok(data) = read else { continue };
        data.sites.check(&data.schema).unwrap();
        // The residues that were read stand in the file, in their order.
        let letters = data.sites.alphabet.letters().as_bytes();
        let mut file = bytes.iter().map(u8::to_ascii_uppercase);
        for &state in data
            .samples
            .rows()
            .states()
            .iter()
            .filter(|&&state| state > 0)
        {
            assert!(
                file.any(|byte| byte == letters[usize::from(state)]),
                "seed {seed}"
            );
        }
    }
    assert!(outcomes.iter().all(|&count| count > 500), "{outcomes:?}");
}
