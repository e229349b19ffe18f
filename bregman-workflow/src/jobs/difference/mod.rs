//! Testing whether the networks of some groups of rows differ.

mod report;

use bregman_core::Domain;
use bregman_estimators::{Margins, Permutations};
use bregman_io::alignment::is_alignment;
use bregman_io::input::Input;
use bregman_io::options::Syntax;
use bregman_io::table::{self, Columns, Dataset, Entry};
use bregman_io::wording::{count, quoted};
use bregman_io::{Run, Within, bad_usage, ensure, message, options, require};

use crate::data::Data;
use crate::outcome::Presentation;
use crate::pipeline::{Refit, Refitting, check_weights, unless_cancelled};
use crate::plan::Plan;
use crate::{Result, Spec};
pub use report::Compared;
use report::Group;

/// More groups than this are more likely amounts, named by mistake.
const MOST_GROUPS: usize = 12;
/// Under this overlap, few labels can change places.
const LEAST_OVERLAP: f64 = 0.2;

options! {
    /// Which groups to compare, and how.
    pub struct DifferenceOptions: "Groups" {
        /// The column that gives each row's group
        by: Option<String> = Syntax::text("COLUMN"),
        /// How often to shuffle the groups' labels [default: 1000]
        permutations: Option<usize> = Syntax::at_least("N", 1),
        /// The column that says which rows are of one person, among which labels are shuffled
        paired: Option<String> = Syntax::text("COLUMN"),
        /// Shuffle among all the rows, so that groups whose means differ may seem to differ in
        /// their networks [default: allow for the means]
        free_shuffle: bool = Syntax::switch(),
    }
}

/// Keeps the rows that have a group. Gives the labels that occur, and each row's place among them.
fn assign(data: &mut Data, by: &Dataset<u8>, run: &Run) -> Result<(Vec<String>, Vec<usize>)> {
    let (mut all, mut states) = (0..by.rows(), Vec::new());
    for row in 0..data.samples.len() {
        let line = data.lines.as_ref().map(|lines| lines.line(row));
        states.extend(
            all.find(|&at| Some(by.line(at)) == line)
                .map(|at| by.values[at]),
        );
    }
    let (source, name) = (by.source(), quoted(&by.schema.names()[0]));
    let mut used = Vec::from_iter(states.iter().copied().filter(|state| !state.is_missing()));
    let lost = states.len() - used.len();
    used.sort_unstable();
    used.dedup();
    ensure!(
        (2..=MOST_GROUPS).contains(&used.len()),
        "{source}: {name} gives " (count(used.len(), "group")) ", and " by " needs 2 to {MOST_GROUPS}"
    );
    if lost > 0 {
        run.notice(format!(
            "{source}: left out {} with no {name}",
            count(lost, "row")
        ));
        data.samples = data.samples.select(|row| !states[row].is_missing())?;
    }
    let labels = used
        .iter()
        .map(|&state| by.schema.levels(0)[usize::from(state)].clone());
    let places = states
        .iter()
        .filter_map(|state| used.binary_search(state).ok());
    Ok((labels.collect(), places.collect()))
}

/// `files` are those of the variables' groups and positions.
pub fn run(
    (input, files): (Input, [Option<Input>; 2]),
    options: &DifferenceOptions,
    spec: &Spec,
    run: &Run,
) -> Result<Compared> {
    let mut spec = spec.clone();
    let by = (options.by.as_ref())
        .ok_or_else(|| bad_usage!(by " must name the column of the groups"))?;
    let given = &spec.settings;
    require!(
        !(given.errors || given.predictability || given.bootstrap.or(given.stability).is_some()),
        errors ", " bootstrap ", " stability " and " predictability " describe one network; give them to `fit`"
    );
    require!(options.paired.is_none() || spec.table.cluster.is_none(), paired " cannot be used with " cluster);
    spec.table.cluster = options.paired.clone().or(spec.table.cluster);
    spec.check()?;
    ensure!(
        !is_alignment(&input),
        "{} is an alignment, which has no groups",
        input.name()
    );
    let mut table = table::read_input(input, &spec.table, Columns::all().target_of("by", by), run)?;
    let labels = table
        .take_target()
        .ok_or_else(|| bad_usage!(by " names no column"))?;
    let (model, mut data) = spec.code(table, run)?;
    require!(
        model.is_network(),
        "a difference needs a network, which the {model} model is not"
    );
    let by = labels.into_categorical()?;
    let (labels, groups) = assign(&mut data, &by, run)?;
    let presentation = Presentation::read(files, data.variables.names(), run)?;
    let mut plan = Plan::resolve(&spec, model, &data)?;
    require!(!plan.is_by_ranges(), nodewise " applies here only to two-valued columns");
    plan.is_checked = false;
    check_weights(&data.samples)?;
    // A thread that waits for its helpers can start another fit, and the margins need a table.
    let (threads, cells) = (
        rayon::current_num_threads(),
        data.samples.len() * data.samples.columns(),
    );
    let peak = (2 * threads) as f64 * plan.peak(&data, threads, run)?
        + ((64 + 8 * labels.len()) * cells) as f64;
    (run.memory).check(
        peak,
        format!("comparing {}", count(data.samples.columns(), "variable")),
    )?;

    let margins = match data.samples.domain() {
        _ if options.free_shuffle => Margins::Ignored,
        Domain::Real(_) if !plan.method.draws_noise() => Margins::Standardised,
        _ => Margins::Matched,
    };
    let permutations = options.permutations.unwrap_or(1000);
    let test = Permutations::new(permutations)
        .margins(margins)
        .seed(run.seed)
        .monitor(run.dispatching_monitor());
    let name = &by.schema.names()[0];
    let work = |refit: &Refit| {
        let observe = |(group, label): (usize, &String)| {
            let rows = data.samples.select(|row| groups[row] == group)?;
            let place = format!(
                "the {} where {} is {}",
                count(rows.len(), "row"),
                quoted(name),
                quoted(label)
            );
            Ok(Group {
                label: label.clone(),
                rows: rows.len(),
                network: refit(&rows, run.seed).within(place)?,
            })
        };
        let observed = labels
            .iter()
            .enumerate()
            .map(observe)
            .collect::<Result<Vec<_>>>()?;
        let ties = |rows: &_, seed| refit(rows, seed).map(|network| network.ties());
        Ok((observed, test.run(&data.samples, &groups, ties)?))
    };
    let (observed, found) =
        unless_cancelled(model.accept(Refitting(&plan, &data, run, &work)), run)?;
    if let Some(cause) = &found.first_failure {
        run.warn(format!(
            "{} of {} could not be fitted, and the test rests on the others; the first said: {cause}",
            permutations - found.fitted,
            count(permutations, "permutation")
        ));
    }
    if found.overlap < LEAST_OVERLAP {
        run.warn(message!(
            "the groups' means or gaps are so far apart that few rows can change places, so a difference \
             would be hard to find; " free_shuffle " tests whether the groups differ in any way"
        ));
    }
    Ok(Compared {
        by: name.clone(),
        is_paired: options.paired.is_some(),
        names: data.variables.names().to_vec(),
        groups: observed,
        found,
        plan,
        presentation,
    })
}
