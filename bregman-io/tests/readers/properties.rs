//! The readers on arbitrary and damaged input.

use bregman_io::input::{Input, Lines};
use bregman_io::table::{self, Columns, MISSING, Table, TableOptions};
use bregman_io::{Kind, Memory, Result, Run};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::support::*;

fn config(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

fn run() -> Run {
    Run::new(0, Memory::new(Some(100_000_000)), std::sync::Arc::new(()))
}

fn read(bytes: impl AsRef<[u8]>, options: &TableOptions) -> Result<Table> {
    table::read_input(input(bytes)?, options, Columns::all(), &run())
}

/// Any bytes give an error, or rows that the libraries accept.
fn survives(bytes: &[u8]) {
    let (options, run) = (TableOptions::default(), run());
    let Ok(table) = read(bytes, &options) else {
        return;
    };
    let again = || read(bytes, &options).unwrap();
    let kind = table.shared_kind().ok().flatten();
    for data in [table.into_binary(), again().into_categorical()] {
        if let Ok(data) = data.and_then(|data| data.complete(None, &run)) {
            data.into_discrete_samples().unwrap();
        }
    }
    match again().into_real(&run.memory) {
        Ok(data) => {
            if let Ok(data) = data.complete(None, &run) {
                data.into_samples(bregman_core::Samples::real).unwrap();
            }
        }
        Err(_) => assert_ne!(kind, Some(Kind::Real)),
    }
}

/// Overwrites, inserts and deletes bytes, and sometimes cuts the end off.
fn damaged(original: Vec<u8>) -> impl Strategy<Value = Vec<u8>> {
    let byte = prop_oneof![any::<u8>(), select(&b"0129,;\"\n\r -(["[..])];
    vec((any::<Index>(), byte, 0..8), 1..4).prop_map(move |edits| {
        let mut bytes = original.clone();
        for (at, byte, edit) in edits {
            let at = at.index(bytes.len());
            match edit {
                0 => bytes.truncate(at + 1),
                1 => bytes.insert(at, byte),
                2 if bytes.len() > 1 => drop(bytes.remove(at)),
                _ => bytes[at] = byte,
            }
        }
        bytes
    })
}

/// An extreme number in the first kilobyte, where an SPSS file has its lengths and counts.
fn damaged_count(original: Vec<u8>) -> impl Strategy<Value = Vec<u8>> {
    let number = select(&[i32::MIN, -1, 0, 255, 1 << 28, i32::MAX][..]);
    (0..256usize, number).prop_map(move |(at, number)| {
        let mut bytes = original.clone();
        bytes[4 * at..][..4].copy_from_slice(&number.to_le_bytes());
        bytes
    })
}

/// Damage that the archive's checksums do not show.
fn damaged_member(name: &str, member: &'static str) -> impl Strategy<Value = Vec<u8>> {
    let (archive, mut content) = (book(name), Vec::new());
    let mut zip = zip::ZipArchive::new(std::io::Cursor::new(archive.clone())).unwrap();
    std::io::copy(&mut zip.by_name(member).unwrap(), &mut content).unwrap();
    damaged(content).prop_map(move |bytes| repacked(&archive, member, |_| bytes.clone()))
}

fn grid<T: std::fmt::Debug>(
    cell: impl Strategy<Value = T> + Clone,
    rows: usize,
    columns: usize,
) -> impl Strategy<Value = Vec<Vec<T>>> {
    (2..columns).prop_flat_map(move |width| vec(vec(cell.clone(), width), 1..rows))
}

/// The rows under a header, with `pad` after every cell.
fn text<T: ToString>(rows: &[Vec<T>], delimiter: &str, pad: &str, labelled: bool) -> String {
    let line = |label: String, cells: Vec<String>| {
        let cells = labelled.then_some(label).into_iter().chain(cells);
        cells
            .map(|cell| cell + pad)
            .collect::<Vec<_>>()
            .join(delimiter)
            + "\n"
    };
    let header = line(
        "id".into(),
        (0..rows[0].len()).map(|j| format!("c{j}")).collect(),
    );
    let row =
        |(i, row): (usize, &Vec<T>)| line(format!("r{i}"), row.iter().map(T::to_string).collect());
    header + &rows.iter().enumerate().map(row).collect::<String>()
}

const PIECES: [&str; 30] = [
    "-99", "1.10", "1.234", "Total", "A", "\\", "0", "1", "2", "-1", "1.5", "1,5", "1e999", "yes",
    "No", "NA", "a", "é", ",", ",", ",", ";", "\t", " ", "\"", "\n", "\n", "\r", "# ", "```",
];

proptest! {
    #![proptest_config(config(3000))]

    #[test]
    fn arbitrary_text_is_read_or_refused(pieces in vec(select(&PIECES[..]), 0..40)) {
        survives(pieces.concat().as_bytes());
    }
}

proptest! {
    #![proptest_config(config(400))]

    #[test]
    fn damaged_tables_are_read_or_refused(bytes in prop_oneof![
        damaged(clean().into_bytes()),
        damaged(gzip(clean())),
        damaged(npy_f64(&[3, 2], &[0.5, 1.0, 2.0, 3.0, 4.0, 5.0])),
        damaged(npy("<i2", true, &[3, 2], &[1; 12])),
        damaged(book("survey.xlsx")),
        damaged(book("survey.xls")),
        damaged_member("survey.xlsx", "xl/worksheets/sheet2.xml"),
        damaged_member("survey.ods", "content.xml"),
        vec(any::<u8>(), 0..200),
    ]) {
        survives(&bytes);
    }

    #[test]
    fn damaged_spss_files_are_read_or_refused(bytes in prop_oneof![
        damaged(book("survey.sav")),
        damaged(book("survey-plain.sav")),
        damaged_count(book("survey.sav")),
        damaged_count(book("survey-plain.sav")),
    ]) {
        survives(&bytes);
    }
}

proptest! {
    #![proptest_config(config(100))]

    /// Padding keeps a line off the fast path for single digits.
    #[test]
    fn the_fast_path_agrees_with_the_general_one(
        rows in grid(prop_oneof![60 => 0..2u8, 10 => 2..10u8, 1 => 10..99u8], 90, 40),
        delimiter in select(&[",", ";", "\t", " "][..]),
        labelled: bool,
        drop_first: bool,
    ) {
        let options = TableOptions {
            row_labels: Some(labelled),
            na: vec!["none".into()],
            drop: Vec::from_iter(drop_first.then(|| "c0".to_owned())),
            ..TableOptions::default()
        };
        let kept = rows.iter().flat_map(|row| &row[usize::from(drop_first)..]);
        let expected: Vec<f64> = kept.map(|&digit| digit.into()).collect();
        for pad in ["", " "] {
            let table = || read(text(&rows, delimiter, pad, labelled), &options).unwrap();
            prop_assert_eq!(&table().into_real(&run().memory).unwrap().values, &expected);
            let data = table().into_categorical().unwrap();
            let labels = data.values.iter().zip(data.schema.all_levels().iter().cycle());
            let decoded = labels.map(|(&state, labels)| labels[usize::from(state)].parse::<f64>().unwrap());
            prop_assert!(decoded.eq(expected.iter().copied()));
        }
    }

    #[test]
    fn numbers_are_read_exactly_from_text_and_arrays(
        rows in grid(prop_oneof![Just(f64::NAN), Just(1.0), -9.0..9.0, prop::num::f64::NORMAL], 60, 5),
    ) {
        let cells = rows.concat();
        let semicolons = text(&rows, ";", "", false).replace('.', ",");
        let array = npy_f64(&[rows.len(), rows[0].len()], &cells);
        for file in [text(&rows, ",", "", false).into_bytes(), semicolons.into_bytes(), array] {
            let options = TableOptions {
                keep: (1..=rows[0].len()).map(|position| position.to_string()).collect(),
                na: vec!["none".into()],
                ..TableOptions::default()
            };
            let table = read(file, &options).unwrap();
            let values = table.into_real(&run().memory).unwrap().values;
            let same = |(a, b): (&f64, &f64)| a == b || (a.is_nan() && b.is_nan());
            prop_assert!(values.len() == cells.len() && values.iter().zip(&cells).all(same));
        }
    }

    #[test]
    fn text_levels_survive_quoting(rows in grid(select(&["x", "w", "a, b", "5\"", "l1\nl2", "NA"][..]), 30, 5)) {
        let quote = |cell: &&str| format!("\"{}\"", cell.replace('"', "\"\""));
        let mut rows = rows;
        rows.push(vec!["x"; rows[0].len()]);
        let quoted: Vec<Vec<_>> = rows.iter().map(|row| row.iter().map(quote).collect()).collect();
        let data = read(text(&quoted, ",", "", false), &TableOptions::default()).unwrap();
        let data = data.into_categorical().unwrap();
        let cells = data.values.iter().zip(data.schema.all_levels().iter().cycle());
        let decoded = cells.map(|(&s, labels)| if s == MISSING { "NA" } else { &labels[usize::from(s)] });
        prop_assert_eq!(decoded.collect::<Vec<_>>(), rows.concat());
    }

    #[test]
    fn lines_do_not_depend_on_how_the_bytes_arrive(text in "[ab\r\n]{0,30}", cut: Index) {
        let (head, tail) = text.as_bytes().split_at(cut.index(text.len() + 1));
        let (mut lines, mut found) = (Lines::new(std::io::Read::chain(head, tail)), Vec::new());
        while lines.advance().unwrap() {
            found.push(lines.text().unwrap().to_owned());
        }
        let plain = text.replace("\r\n", "\n").replace('\r', "\n");
        prop_assert_eq!(found, plain.lines().collect::<Vec<_>>());
    }
}

proptest! {
    #![proptest_config(config(12))]

    /// A plain file is read in parallel blocks, and a stream in order.
    #[test]
    fn array_columns_are_set_apart_alike_from_files_and_streams(
        rows in 1..9000usize,
        target in 0..5usize,
        step in select(&[1.0, 0.25][..]),
    ) {
        let values: Vec<f64> = (0..rows * 5).map(|at| step * at as f64).collect();
        let scratch = file(npy_f64(&[rows, 5], &values));
        let (run, position) = (run(), (target + 1).to_string());
        for source in [Input::open(scratch.path()), input(std::fs::read(&scratch).unwrap())] {
            let columns = Columns::all().target(&position);
            let table = table::read_input(source.unwrap(), &TableOptions::default(), columns, &run);
            let mut table = table.unwrap();
            let y = table.take_target().unwrap().into_real(&run.memory).unwrap().values;
            let x = table.into_real(&run.memory).unwrap().values;
            let (expected_y, expected_x): (Vec<f64>, Vec<f64>) =
                values.iter().partition(|&&value| (value / step) as usize % 5 == target);
            prop_assert!(x == expected_x && y == expected_y);
        }
    }
}
