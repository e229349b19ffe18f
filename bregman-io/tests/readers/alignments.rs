//! Alignments, sound and damaged.

use bregman_core::rand::RngExt;
use bregman_io::alignment::{Alignment, AlignmentOptions, Mutant, Sequences};
use bregman_io::{Missing, Run, TableOptions, read_alignment};

use crate::support::*;

const PLAIN: &str = ">s1 a protein\nMKV-LE\n>s2\nMRVALD\n>s3\n-KIALE\n>s4\nLRI-FD\n>s5\nMKVAF-\n";
const A2M: &str =
    ">s1 a protein\nMK..V-LE\n>s2\nMRa.VALD\n>s3\n-KgxIALE\n>s4\nLR..I-FD\n>s5\nMKa.VAF-\n";
const STOCKHOLM: &str = "# STOCKHOLM 1.0\n#=GF ID x\ns1/9-4 MK.V\ns2 MRaV\ns3 -KgI\n#=GC RF xx.x\n\n\
                         s1/9-4 WLE\ns2 ALD\ns3 ALE\n#=GC RF xxx\n//\n";
const CLUSTAL: &str = "CLUSTAL W\n\ns1 MKV 3\ns2 MRV 3\n   *:*\n\ns1 -LE 5\ns2 ALD 6\n";
const COMPLEX: &str = "#3,3\t1,1\n>101\t102\nMKVWLE\n>a\nMRVaALD\n>b\nLKIALE\n\0>101\nMKV---\n";
const BARE: &str = "MKV-LE\nMRVALD\n-KIALE\n";

/// A few bytes overwritten, inserted or deleted, and sometimes the end cut off.
fn damaged(original: &str, seed: u64) -> Vec<u8> {
    let mut rng = bregman_core::stream(seed, "damage", 0);
    let mut bytes = original.as_bytes().to_vec();
    for _ in 0..rng.random_range(1..4) {
        let (at, likely) = (rng.random_range(0..bytes.len()), b">\n\r.-*#aAX /\0,:09");
        let byte = [rng.random(), likely[rng.random_range(0..likely.len())]][seed as usize % 2];
        match rng.random_range(0..6) {
            0 => bytes.truncate(at + 1),
            1 => bytes.insert(at, byte),
            2 if bytes.len() > 1 => drop(bytes.remove(at)),
            _ => bytes[at] = byte,
        }
    }
    bytes
}

fn focused(
    bytes: &[u8],
    focus: bool,
    missing: Option<Missing>,
    run: &Run,
) -> bregman_io::Result<Alignment> {
    let options = AlignmentOptions {
        focus: focus.then(|| "1".into()),
        ..AlignmentOptions::default()
    };
    let reading = TableOptions {
        missing,
        ..TableOptions::default()
    };
    Alignment::read(input(bytes)?, &options, &reading, run)
}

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
    let (run, a3m) = (Run::default(), A2M.replace('.', ""));
    for original in [PLAIN, A2M, &a3m, STOCKHOLM, CLUSTAL, COMPLEX, BARE] {
        let sound = focused(original.as_bytes(), true, None, &run)
            .unwrap()
            .sites;
        let mut outcomes = [0; 2];
        for seed in 0..600 {
            let bytes = damaged(original, seed);
            let reading = TableOptions::default();
            if let Ok(found) = Sequences::read(input(&bytes).unwrap(), &sound, &reading, &run) {
                assert_eq!(found.samples.columns(), sound.modelled().len());
                assert_eq!(found.samples.len(), found.unseen.len());
            }
            let read = focused(&bytes, seed % 3 == 0, None, &run);
            outcomes[usize::from(read.is_ok())] += 1;
            let Ok(data) = read else { continue };
            data.sites.check(&data.schema).unwrap();
            data.schema.check().unwrap();
            let was_filled = focused(&bytes, seed % 3 == 0, Some(Missing::Error), &run).is_err();
            // A row's residues stand in the file in their order, unless one of them was filled in.
            let alphabet = &data.sites.alphabet;
            for row in data.samples.rows().state_rows() {
                let mut file = bytes.iter().map(|&byte| alphabet.state(byte));
                let mut residues = row.iter().filter(|&&state| state > 0);
                let is_next = |&state: &u8| file.any(|found| found == Some(state));
                assert!(was_filled || residues.all(is_next), "seed {seed}");
            }
        }
        assert!(outcomes.iter().all(|&count| count > 30), "{outcomes:?}");
    }
}

#[test]
fn damaged_tables_of_mutants_give_an_error_or_changes_of_the_focus() {
    let (run, mut outcomes) = (Run::default(), [0; 2]);
    let data = focused(COMPLEX.as_bytes(), true, None, &run).unwrap();
    let wild = &data.samples.rows().states()[..6];
    for seed in 0..1500 {
        let bytes = damaged("mutant,y\nA:M1A,0.5\n\"A:K2R,B:E3D\",1\nWT,0\n", seed);
        let read = Mutant::read(input(&bytes).unwrap(), &data.sites, &run);
        outcomes[usize::from(read.is_ok())] += 1;
        let changes = read.into_iter().flatten().filter_map(|it| it.changes);
        for (site, state) in changes.flatten() {
            assert!(
                (1..21).contains(&state) && state != wild[site],
                "seed {seed}"
            );
        }
    }
    assert!(outcomes.iter().all(|&count| count > 100), "{outcomes:?}");
}
