//! A model in a few lines, for people and for scripts.

use bregman_io::TableOptions;
use bregman_io::wording::{count, labelled_lines, number, printable};
use serde_json::{Value, json};

use super::{Meta, Outcome};
use crate::edges::{Edge, Network};

const EDGES_SHOWN: usize = 10;
/// Options that the summary shows in another way, or that say little about the result.
const UNLISTED_OPTIONS: &[&str] = &[
    "errors",
    "predictability",
    "no_check",
    "method",
    "generator",
    "score_generator",
    "tol",
    "rel_tol",
    "edges_only",
    "single_precision",
    "max_passes",
    "missing",
];

pub fn text(model: &Outcome, network: &Network) -> String {
    let Meta {
        variables, report, ..
    } = &model.meta;
    let mut data = format!(
        "{}, {}",
        count(report.rows, "row"),
        count(variables.schema.len(), "variable")
    );
    if report.total_weight != report.rows as f64 {
        data += &format!(", total weight {}", number(report.total_weight));
    }
    let mut method = report.method.clone();
    for (name, value) in &model.meta.options {
        // Sampling weights and clusters change the errors.
        let is_reading = TableOptions::selects(name)
            && !["sampling_weights", "cluster"].contains(&name.as_str());
        if !UNLISTED_OPTIONS.contains(&name.as_str()) && !is_reading {
            method += &format!(", {name} {}", plain(value));
        }
    }
    let mut fit = format!("{} ({}", report.status, count(report.passes, "pass"));
    if let (Some(objective), Some(gradient)) = (report.objective, report.gradient_norm) {
        fit += &format!(", objective {objective:.6}, gradient {gradient:.1e}");
    }

    let mut lines = vec![("data".to_owned(), data)];
    if variables.sites.is_none() {
        lines.extend(variables.schema.describe());
    }
    lines.push(("model".into(), model.fitted.title(variables)));
    lines.push(("method".into(), method));
    lines.push(("fit".into(), fit + ")"));
    if let Some(mismatch) = &report.mismatch {
        lines.push(("mismatch".into(), mismatch.clone()));
    }
    for (name, value) in &report.details {
        lines.push((name.replace('_', " "), plain(value)));
    }
    lines.extend(network.lines.iter().cloned());
    let mut text = labelled_lines(lines);
    if let Some(meaning) = model.meta.model.abilities().edges {
        text += &edge_table(network, variables.names(), meaning);
    }
    text
}

fn plain(value: &Value) -> String {
    match (value, value.as_f64()) {
        (Value::String(text), _) => text.clone(),
        (_, Some(x)) if x.fract() == 0.0 && x.abs() < 1e9 => x.to_string(),
        (_, Some(x)) => number(x),
        _ => value.to_string(),
    }
}

fn edge_table(network: &Network, names: &[String], meaning: &str) -> String {
    let total = network.edges.len();
    let shown = &network.strongest(EDGES_SHOWN);
    let mut text = match total {
        0 => "\nno edges\n".to_owned(),
        1..=EDGES_SHOWN => format!("\n{} ({meaning}):\n", count(total, "edge")),
        _ => format!("\nstrongest {EDGES_SHOWN} of {total} edges ({meaning}):\n"),
    };
    let width = shown.iter().map(|edge| names[edge.i].chars().count()).max();
    let width = width.unwrap_or(0).min(40);
    let headings = network.columns.iter().filter_map(|column| column.heading);
    let headings: String = headings.map(|heading| format!("{heading:>10}")).collect();
    if total > 0 && !headings.is_empty() {
        text += &format!("{:>9}{headings}\n", "weight");
    }
    for edge in shown {
        let (source, target) = (printable(&names[edge.i]), printable(&names[edge.j]));
        let listed = network
            .of(edge)
            .filter(|(column, _)| column.heading.is_some());
        let cells: String = listed.map(|(_, value)| cell(value)).collect();
        let weight = match network.is_signed([edge.i, edge.j]) {
            true => format!("{:+9.3}", edge.weight),
            false => format!("{:9.3}", edge.weight),
        };
        text += &format!("{weight}{cells}  {source:width$}  {target}\n");
    }
    text
}

pub fn cell(value: f64) -> String {
    match value.abs() {
        size if size.is_nan() => format!("{:>10}", "-"),
        size if size > 0.0 && size < 1e-3 => format!("{value:10.0e}"),
        _ => format!("{value:10.3}"),
    }
}

pub fn object(model: &Outcome, network: &Network) -> Value {
    let Meta {
        variables, report, ..
    } = &model.meta;
    let mut object = json!({
        "model": model.meta.model,
        "method": report.method,
        "converged": report.converged,
        "status": report.status,
        "mismatch": report.mismatch,
        "objective": report.objective,
        "gradient_norm": report.gradient_norm,
        "passes": report.passes,
        "rows": report.rows,
        "total_weight": report.total_weight,
        "variables": variables.schema.len(),
        "names": variables.names(),
        "levels": variables.schema.all_levels(),
        "options": model.meta.options,
        "seed": model.meta.seed,
    });
    for (name, value) in variables.schema.members() {
        object[name] = value;
    }
    for (name, value) in &report.details {
        object[name] = value.clone();
    }
    if model.meta.model.is_network() {
        object["edges"] = json!(network.edges.len());
        let describe = |edge: &Edge| {
            let (source, target) = (&variables.names()[edge.i], &variables.names()[edge.j]);
            let mut object = json!({ "source": source, "target": target, "weight": edge.weight });
            for (column, value) in network.of(edge) {
                object[column.name] = value.into();
            }
            object
        };
        object["strongest_edges"] = network
            .strongest(EDGES_SHOWN)
            .iter()
            .map(describe)
            .collect();
    }
    object
}
