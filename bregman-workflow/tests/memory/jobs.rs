use std::io;
use std::path::Path;

use bregman_io::Run;
use bregman_io::output::Sink;
use bregman_workflow::families::ModelName;
use bregman_workflow::jobs::{check, compare, cp, eval, features, ratio, sample};
use bregman_workflow::{Job, Outcome, Result};

use crate::fits::spec;
use crate::meter::{Meter, options};
use crate::tables::{File, SHAPES, Shape, table, table_for, tensor};

fn save(model: ModelName, file: &File, path: &Path) {
    let (spec, run) = (spec(model, None, "l2=1000 max_passes=10"), Run::default());
    let outcome = Job::new(file.open(), &spec, &run)
        .unwrap()
        .fit(&run)
        .unwrap();
    outcome
        .save(&mut std::fs::File::create(path).unwrap())
        .unwrap();
}

fn discard(write: impl FnOnce(&mut Sink) -> Result<()>) -> Result<()> {
    write(&mut Sink::new(&mut io::sink(), None))
}

#[test]
fn using_a_model_of_every_family() {
    let (mut meter, folder) = (Meter::new(1), tempfile::tempdir().unwrap());
    let (path, quickly) = (&folder.path().join("model.npz"), options("effort=0.2"));
    for &model in ModelName::ALL {
        let file = table_for(model, Shape::Tall, None);
        save(model, &file, path);
        assert!(
            meter.check(&format!("eval {model} on {}", file.name), |run| {
                let model = Outcome::open(path, run)?;
                let scores = eval::run(
                    &model,
                    (file.open(), &Default::default()),
                    (&Default::default(), &quickly),
                    run,
                )?;
                discard(|sink| scores.write(sink))
            })
        );
        assert!(
            meter.check(&format!("sample {model} of {}", file.name), |run| {
                let model = Outcome::open(path, run)?;
                let drawn = sample::run(&model, 20_000, (&Default::default(), &quickly), run)?;
                discard(|sink| drawn.write(sink))
            })
        );
        assert!(
            meter.check(&format!("check {model} on {}", file.name), |run| {
                let (model, rows) = (
                    Outcome::open(path, run)?,
                    (file.open(), &Default::default()),
                );
                check::run(&model, rows, (&Default::default(), &quickly), run).map(drop)
            })
        );
    }
    let file = table([300, 250], Some(2), None, 0);
    save(ModelName::Boltzmann, &file, path);
    assert!(meter.check("show", |run| {
        let model = Outcome::open(path, run)?;
        let listing = model.listing(run)?;
        discard(|sink| listing.write(bregman_workflow::View::Edges, sink))
    }));
    meter.finish();
}

#[test]
fn compare() {
    let mut meter = Meter::new(1);
    for shape in SHAPES {
        let file = table_for(ModelName::Gaussian, shape, None);
        let options = options("methods=score-matching");
        assert!(meter.check(&format!("compare on {}", file.name), |run| {
            let reading = (&Default::default(), &Default::default());
            compare::run((file.open(), None), &options, reading, run).map(drop)
        }));
    }
    meter.finish();
}

#[test]
fn ratio() {
    let mut meter = Meter::new(1);
    for size in [[3000, 2], [200, 20]] {
        let files = [0, 1].map(|seed| table(size, None, None, seed));
        assert!(meter.check(&format!("ratio of {}", files[0].name), |run| {
            let (inputs, options) = (files.each_ref().map(File::open), options("centres=20"));
            ratio::run(inputs, None, &options, &Default::default(), run).map(drop)
        }));
    }
    meter.finish();
}

#[test]
fn features() {
    let mut meter = Meter::new(1);
    for (size, line) in [
        ([20_000, 5], ""),
        ([20_000, 5], "score=mixture:3"),
        ([400, 50], ""),
        ([400, 20], "order=4"),
        ([400, 200], "order=2"),
        ([400, 200], "matrix_free=yes"),
        ([20_000, 5], "matrix_free=yes"),
    ] {
        let file = table(size, None, None, 0);
        assert!(
            meter.check(&format!("features {line} of {}", file.name), |run| {
                let request = features::Request {
                    labelled: file.open(),
                    target: "x1",
                    rank: 2,
                    unlabeled: None,
                    at: None,
                    saving: true,
                    projecting: true,
                };
                let found = features::run(request, &options(line), &Default::default(), run)?;
                discard(|sink| found.save(sink))?;
                discard(|sink| found.write_features(sink))
            })
        );
    }
    meter.finish();
}

#[test]
fn cp() {
    let mut meter = Meter::new(1);
    for (shape, rank, line) in [
        ([60, 60, 60], 3, ""),
        ([3000, 8, 8], 5, ""),
        ([8, 8, 3000], 5, ""),
        ([30, 30, 30], 40, ""),
        ([60, 60, 60], 3, "nonnegative=yes"),
        ([60, 60, 60], 3, "symmetric=yes"),
        ([40, 40, 40], 40, "symmetric=yes"),
    ] {
        let (file, options) = (
            tensor(shape),
            options(&format!("starts=4 max_passes=2 {line}")),
        );
        let name = format!("cp {line} of {} at rank {rank}", file.name);
        assert!(meter.check(&name, |run| {
            cp::run(file.open(), rank..=rank, &options, run).map(drop)
        }));
    }
    meter.finish();
}
