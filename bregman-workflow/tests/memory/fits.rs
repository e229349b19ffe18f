use std::io;

use bregman_io::Run;
use bregman_workflow::families::ModelName;
use bregman_workflow::methods::MethodName;
use bregman_workflow::{Job, Result, Spec};

use crate::meter::{Meter, options};
use crate::tables::{File, SHAPES, Shape, alignment, table_for};

/// Enough passes to build the preconditioner twice.
const BRIEFLY: &str = "l2=1 max_passes=7 no_check=yes";

pub fn spec(model: ModelName, method: Option<MethodName>, settings: &str) -> Spec {
    let mut spec = Spec::default();
    (spec.estimation.model, spec.estimation.method) = (Some(model), method);
    spec.settings = options(settings);
    spec
}

/// All that `bregman fit` does.
fn fit(file: &File, spec: &Spec, run: &Run) -> Result<()> {
    let outcome = Job::new(file.open(), spec, run)?.fit(run)?;
    outcome.save(&mut io::sink())?;
    outcome.listing(run).map(drop)
}

fn check(meter: &mut Meter, file: &File, spec: &Spec, what: &str) -> bool {
    let model = spec.estimation.model.unwrap();
    meter.check(&format!("{model} {what} on {}", file.name), |run| {
        fit(file, spec, run)
    })
}

#[test]
fn every_family_by_every_method() {
    let mut meter = Meter::new(1);
    let mut unused = MethodName::ALL.to_vec();
    for &model in ModelName::ALL {
        for shape in SHAPES {
            let file = table_for(model, shape, None);
            for &method in MethodName::ALL {
                let mut run = |settings: &str| {
                    check(
                        &mut meter,
                        &file,
                        &spec(model, Some(method), settings),
                        &method.to_string(),
                    )
                };
                if run(&format!("{BRIEFLY} nu=2 noise=mixture:2")) || run(BRIEFLY) {
                    unused.retain(|&other| other != method);
                }
            }
        }
    }
    meter.finish();
    assert!(unused.is_empty(), "{unused:?}");
}

#[test]
fn every_family_by_default() {
    let mut meter = Meter::new(1);
    for &model in ModelName::ALL {
        let file = table_for(model, Shape::Wide, None);
        // An estimate allows for the solver's whole history, which a tight tolerance fills.
        let settings = match model {
            ModelName::Kernel => "max_passes=40 centres=10 folds=2",
            _ => "max_passes=40 tol=1e-12",
        };
        assert!(check(
            &mut meter,
            &file,
            &spec(model, None, settings),
            "by default"
        ));
    }
    for file in [alignment(100, 24), alignment(100, 56), alignment(3000, 6)] {
        assert!(check(
            &mut meter,
            &file,
            &spec(ModelName::Potts, None, "max_passes=10"),
            "by default"
        ));
    }
    meter.finish();
}

#[test]
fn every_family_on_several_threads() {
    let mut meter = Meter::new(4);
    for &model in ModelName::ALL {
        let file = table_for(model, Shape::Wide, None);
        assert!(check(
            &mut meter,
            &file,
            &spec(model, None, BRIEFLY),
            "on 4 threads"
        ));
        let spec = spec(
            model,
            Some(MethodName::Nce),
            &format!("{BRIEFLY} noise=independent"),
        );
        check(&mut meter, &file, &spec, "nce on 4 threads");
    }
    meter.finish();
}

#[test]
fn every_option_that_takes_memory() {
    use ModelName::{Boltzmann, Experts, Gaussian, Kernel, Potts};
    use Shape::{Tall, Wide};
    let mut meter = Meter::new(1);
    for (model, shape, settings) in [
        (Boltzmann, Wide, "l1=0.5 max_passes=25"),
        (Boltzmann, Wide, "l1=ebic tol=1e-3"),
        (Boltzmann, Wide, "l1=cv folds=2 tol=1e-3"),
        (Boltzmann, Tall, "l2=cv folds=3 tol=1e-2"),
        (Boltzmann, Wide, "nodewise=and l1=5 max_passes=10"),
        (Boltzmann, Tall, "nodewise=and l1=cv folds=2 tol=1e-2"),
        (Boltzmann, Tall, "l2=1 errors=yes"),
        (Boltzmann, Wide, "l2=10 bootstrap=4 tol=1e-4"),
        (Potts, Wide, "l1=1 max_passes=25"),
        (
            Potts,
            Wide,
            "nodewise=and l2=0.1 max_passes=32 tol=1e-12 no_check=yes",
        ),
        (Potts, Tall, "nodewise=and edges_only=yes tol=1e-3"),
        (Potts, Wide, "l2=cv folds=2 tol=1e-4"),
        (Gaussian, Wide, "l1=ebic"),
        (Gaussian, Tall, "l1=cv"),
        (Gaussian, Tall, "predictability=yes"),
        (Gaussian, Wide, "stability=10"),
        (Gaussian, Tall, "errors=yes"),
        (Gaussian, Wide, "bootstrap=4"),
        (Gaussian, Wide, "score_generator=pseudo-huber max_passes=3"),
        (Experts, Tall, "boost=2 nu=3 early_stop=yes max_passes=7"),
        (
            Experts,
            Wide,
            "boost=30 refit=yes gaussian_term=yes noise=gaussian max_passes=7",
        ),
        (Kernel, Wide, "centres=300 l2=1 max_passes=7"),
    ] {
        let method = settings
            .contains("score_generator")
            .then_some(MethodName::ScoreMatching);
        assert!(
            check(
                &mut meter,
                &table_for(model, shape, None),
                &spec(model, method, settings),
                settings
            ),
            "{settings}"
        );
    }
    meter.finish();
}

#[test]
fn every_family_that_imputes() {
    let mut meter = Meter::new(1);
    for &model in ModelName::ALL {
        let (file, mut spec) = (
            table_for(model, Shape::Tall, Some(997)),
            spec(model, None, "l2=1 tol=1e-2"),
        );
        spec.table = options("missing=impute");
        if Job::new(file.open(), &spec, &Run::default()).is_ok() {
            check(&mut meter, &file, &spec, "with gaps");
        }
    }
    meter.finish();
}
