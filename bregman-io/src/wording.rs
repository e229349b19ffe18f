//! Small pieces of messages.

use crate::Message;

/// `1 row` or `2 rows`.
pub fn count(number: usize, noun: &str) -> String {
    let ending = match number {
        1 => "",
        _ if noun.ends_with('s') => "es",
        _ => "s",
    };
    format!("{number} {noun}{ending}")
}

/// Text from a file, quoted, shortened and with control characters escaped.
pub fn quoted(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}

/// Text from a file, fit for one line of a terminal.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// The first few items, and how many more there are.
pub fn some_of(items: impl IntoIterator<Item = String>) -> String {
    first_few(items, Message::from).to_string()
}

/// The same for items that are slow to describe, or whose descriptions name options.
pub fn first_few<T>(
    items: impl IntoIterator<Item = T>,
    describe: impl Fn(T) -> Message,
) -> Message {
    let mut items = items.into_iter();
    let shown = items
        .by_ref()
        .take(5)
        .map(describe)
        .reduce(|list, item| list.then(", ").then(item))
        .unwrap_or_default();
    match items.count() {
        0 => shown,
        more => shown.then(format!(" and {more} more")),
    }
}

/// The first few names, quoted.
pub fn some_names<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> String {
    some_of(names.into_iter().map(|name| quoted(name.as_ref())))
}

/// One line for each label and its text, with the texts aligned.
pub fn labelled_lines<S: AsRef<str>>(lines: impl IntoIterator<Item = (S, String)>) -> String {
    let lines: Vec<(S, String)> = lines.into_iter().collect();
    let width = lines.iter().map(|(label, _)| label.as_ref().len()).max();
    let width = width.unwrap_or(0).min(40);
    let line =
        |(label, text): &(S, String)| format!("{:width$}  {}\n", label.as_ref(), printable(text));
    lines.iter().map(line).collect()
}

/// A number for people to read, to four significant digits.
pub fn number(value: f64) -> String {
    match value.abs() {
        0.0 => "0".into(),
        size @ 1e-3..1e6 => {
            let decimals = (3.0 - size.log10().floor()).max(0.0) as usize;
            format!("{value:.decimals$}")
        }
        _ => format!("{value:.3e}"),
    }
}
