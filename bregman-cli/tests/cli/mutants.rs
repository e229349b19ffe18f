//! The effects of mutations, by `mutate` and by `eval`.

use approx::assert_abs_diff_eq;

use crate::families::cases;
use crate::support::*;

const LETTERS: &str = "-ACDEFGHIKLMNPQRSTVWY";
/// The focus is HMKAVLE, of which H24 and A27 are inserts.
const FAMILY: &str = ">wt/24-30\nhMKaVLE\n>a\n.MR.VLD\n>b\n.LRgIFD\n>c\n.LK.IFE\n>d\n.MK.VFD\n";

fn fitted(options: &str) -> Scratch {
    let scratch = Scratch::with("a.a2m", FAMILY);
    let line = format!("fit a.a2m --focus wt --sequence-weights none -o m.npz {options}");
    scratch.run(&line).succeeds();
    scratch
}

fn rows(text: &str) -> Vec<Vec<&str>> {
    Vec::from_iter(text.lines().skip(1).map(|row| row.split(',').collect()))
}

fn number(cell: &str) -> f64 {
    cell.parse().unwrap()
}

fn mutate(scratch: &Scratch, table: &str) -> Run {
    scratch.write("list.csv", table);
    scratch.run("mutate m.npz --mutants list.csv -o -")
}

#[test]
fn an_effect_is_the_change_in_the_energy_of_the_saved_arrays() {
    let scratch = fitted("");
    let [h, j] = ["fields", "couplings"].map(|name| scratch.array("m.npz", name));
    let energy = |sequence: &str| {
        let x = Vec::from_iter(sequence.chars().map(|letter| LETTERS.find(letter).unwrap()));
        let pairs = (0..5).flat_map(|i| (i + 1..5).map(move |k| (i, k)));
        let coupling = |(pair, (i, k)): (usize, (usize, usize))| j[441 * pair + 21 * x[i] + x[k]];
        let fields: f64 = (0..5).map(|i| h[21 * i + x[i]]).sum();
        fields + pairs.enumerate().map(coupling).sum::<f64>()
    };
    let run = mutate(&scratch, "mutant\nK26R\nM25L:V28I\nE30W\nE30E\nWT\n").succeeds();
    assert!(run.stdout.starts_with("mutant,effect,independent\nK26R,"));
    let expected = [
        ("MRVLE", 2.5 / 3.5),
        ("LKILE", 2.5 * 2.5 / (3.5 * 3.5)),
        ("MKVLW", 0.5 / 2.5),
        ("MKVLE", 1.0),
        ("MKVLE", 1.0),
    ];
    assert_eq!(rows(&run.stdout).len(), 5);
    for (row, (sequence, odds)) in rows(&run.stdout).iter().zip(expected) {
        let effect = energy(sequence) - energy("MKVLE");
        assert_abs_diff_eq!(number(row[1]), effect, epsilon = 1e-12);
        assert_abs_diff_eq!(number(row[2]), f64::ln(odds), epsilon = 1e-12);
    }
}

#[test]
fn a_scan_has_every_single_mutant_and_leaves_unmodelled_sites_empty() {
    let scratch = fitted("");
    let run = scratch.run("mutate m.npz -o e.csv --plot e.svg").succeeds();
    run.prints("95 of 133 mutants").says("left empty 38");
    let table = scratch.text("e.csv");
    for row in rows(&table) {
        let is_insert = row[0].starts_with("H24") || row[0].starts_with("A27");
        assert_eq!([row[1].is_empty(), row[2].is_empty()], [is_insert; 2]);
    }
    // The scan is itself a table of mutants.
    assert_eq!(mutate(&scratch, &table).stdout, table);
    let picture = scratch.text("e.svg");
    let grey = picture.lines().find(|line| line.contains("#cccccc"));
    assert_eq!(grey.unwrap().matches("h1").count(), 38);
    assert_eq!(picture.matches("h1").count(), 133);

    let run = mutate(&scratch, "K26R:A27G\nK26*\nK26-\n").says("warning: left empty 3");
    assert!(run.stdout.ends_with("K26R:A27G,,\nK26*,,\nK26-,,\n"));
}

#[test]
fn tables_of_mutants_are_read_as_assays_write_them() {
    let scratch = fitted("");
    let effects = |table: &str| {
        let text = mutate(&scratch, table).succeeds().stdout;
        let effect = |row: &str| row.rsplit(',').nth(1).unwrap().to_owned();
        Vec::from_iter(text.lines().skip(1).map(effect))
    };
    let expected = effects("K26R\nM25L:V28I\n");
    for table in [
        "K26R\nM25L,V28I\n",
        "mutant\nK26R\nM25L,V28I",
        "\u{feff}\"\",\"Mutant\",\"y\"\r\n\"1\",\"K26R\",0.5\r\n,,\r\n\"2\",\"M25L,V28I\",1\r\n",
        "# an assay\nwell;mutation;y\nA1B;k26r;0,5\nA2B;M25L+V28I;1,5\n",
        "y\tsubstitution\n1\tK26R\n2\tM25L V28I\n",
    ] {
        assert_eq!(effects(table), expected, "{table}");
    }
    for (table, phrase) in [
        ("K26R\nL25A\n", "line 2, \"L25A\": the focus has M25 there"),
        ("W24A\n", "the focus has H24 there"),
        ("M2A\n", "it runs from H24 to E30"),
        ("K26R:K26A\n", "changes 26 twice"),
        ("mutant\np.Lys26Arg\n", "line 2"),
        ("mutant,y\n,1\n", "line 2"),
        ("a,b\n1,2\n", "no line has a mutant"),
    ] {
        mutate(&scratch, table).refuses(phrase);
    }
}

#[test]
fn it_needs_a_focus_and_marks_a_fit_that_failed() {
    let scratch = Scratch::with("a.a2m", FAMILY);
    scratch.run("fit a.a2m -o m.npz").succeeds();
    scratch.run("mutate m.npz").exits(2).says("--focus");
    let fit = "fit a.a2m --focus 1 --max-passes 1 -o m.npz";
    scratch.run(fit).exits(3);
    mutate(&scratch, "K26R").exits(3).prints(",false\n");
}

#[test]
fn a_mutant_of_a_complex_names_its_chain() {
    let scratch = cases(&["colabfold_complex.a3m"]);
    let fit = "fit colabfold_complex.a3m --focus 1 --model autoregressive -o m.npz";
    scratch.run(fit).succeeds();
    scratch.write("v.fa", ">wt\nFWDKESRSPH\n>both\nAWDKETRSPH\n");
    let scores = scratch.run("eval m.npz v.fa -o -").stdout;
    let [wild, both] = [0, 1].map(|row| number(rows(&scores)[row][1]));
    let effects = mutate(&scratch, "A:F1A:B:S1T").succeeds().stdout;
    assert_abs_diff_eq!(number(rows(&effects)[0][1]), both - wild, epsilon = 1e-9);
    mutate(&scratch, "F1A").refuses("it runs from A:F1 to B:H5");
}

#[test]
fn eval_takes_full_length_variants_and_notes_what_it_cannot_see() {
    for model in ["potts", "autoregressive"] {
        let scratch = fitted(&format!("--model {model}"));
        let variants = ">wt\nHMKAVLE\n>seen\nHMRAVLE\n>unseen\nHMRGVLE\n>unknown\nHMXAVLE\n";
        scratch.write("v.fa", variants);
        let run = scratch.run("eval m.npz v.fa -o -").succeeds();
        let run = run
            .says("\"unseen\" on line 5")
            .says("\"unknown\" on line 7");
        let scores = rows(&run.stdout);
        let effect = number(rows(&mutate(&scratch, "K26R").stdout)[0][1]);
        let change = number(scores[1][1]) - number(scores[0][1]);
        assert_abs_diff_eq!(change, effect, epsilon = 1e-9);
        assert_eq!([scores[1][3], scores[2][1], scores[3][1]], [""; 3]);
        assert!(scores[2][3].contains("outside the model's sites"));

        // Homologues are scored at the sites, and say that they differ elsewhere.
        let aligned = scratch.run("eval m.npz a.a2m -o -").says("in 4 sequences");
        let aligned = rows(&aligned.stdout);
        assert_eq!([aligned[0][1], aligned[0][3]], [scores[0][1], ""]);
        assert!(!aligned[1][1].is_empty() && !aligned[1][3].is_empty());
        scratch.write("v.fa", ">short\nHMKAVL\n");
        let run = scratch.run("eval m.npz v.fa");
        run.refuses("its focus has 7 residues");
    }
}

#[test]
fn a_change_in_a_column_that_was_filtered_out_is_noted_without_a_focus() {
    let record = |row: usize| format!(">s{row}\n{}-\n", ["ACG", "CAU", "GGA"][row % 3]);
    let family = String::from_iter((0..30).map(record)) + ">last\nACGA\n";
    let scratch = Scratch::with("a.fa", family);
    scratch.write("v.fa", ">wt\nACGA\n>m4\nACGC\n");
    scratch.run("fit a.fa -o m.npz").succeeds();
    let run = scratch.run("eval m.npz v.fa").succeeds();
    run.says("outside the model's sites").says("m4");
}

#[test]
fn records_with_the_dots_of_the_training_file_are_scored() {
    let scratch = cases(&["dotted_family.a2m", "dotted_mutants.a2m"]);
    let fit = "fit dotted_family.a2m --focus wt --model autoregressive -o m.npz";
    scratch.run(fit).succeeds();
    let scores = scratch.run("eval m.npz dotted_mutants.a2m -o -").stdout;
    let [wild, mutant] = [0, 1].map(|row| number(rows(&scores)[row][1]));
    let effect = number(rows(&mutate(&scratch, "F1W").stdout)[0][1]);
    assert_abs_diff_eq!(mutant - wild, effect, epsilon = 1e-9);
}

#[test]
fn saved_files_give_effects_with_or_without_their_sequences() {
    let scratch = Scratch::with("m.npz", fixture("potts-v1.npz"));
    let run = mutate(&scratch, "G7A\nU9A\n").says("lacks its sequences");
    let found = rows(&run.stdout);
    assert!(number(found[0][1]) < 0.0);
    assert_eq!([found[0][2], found[1][1]], [""; 2]);

    scratch.write("m.npz", fixture("potts-complex-v1.npz"));
    let run = mutate(&scratch, "B:C2G\nA:U3A\n").succeeds();
    let found = rows(&run.stdout);
    // Computed from the file's arrays with NumPy.
    assert_abs_diff_eq!(number(found[0][1]), -1.724904037479, epsilon = 1e-9);
    assert_abs_diff_eq!(number(found[0][2]), -0.057158413840, epsilon = 1e-9);
    assert_eq!(found[1][1], "");
}
