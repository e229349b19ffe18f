//! The order of answers in words: common scales and pairs, and lists that the user gives.

use super::value::{Value, are_amounts, fold, truth};

/// Scales from the lowest answer up. Answers joined by `|` are equal.
const SCALES: &[&str] = &[
    "never|not at all|none of the time, almost never|hardly ever|very rarely, \
     rarely|seldom|a little of the time, occasionally, sometimes|some of the time, \
     about half the time, fairly often|quite often, often|frequently, very often|very frequently, \
     usually|most of the time, almost always, always|all of the time|all the time",
    "not at all, several days, more than half the days, nearly every day",
    "never, yearly, less than monthly, monthly, weekly, daily|daily or almost daily",
    "none|no|absent|not at all, minimal|very mild|very little, \
     mild|slight|slightly|a little|a little bit, some|somewhat, \
     moderate|moderately|a moderate amount, quite a bit|quite a lot|much, a lot|severe|very, \
     very much|very severe|a great deal, extreme|extremely",
    "terrible|very poor, poor, fair|average, good, very good, excellent",
    "none, very low, low, medium|mid|middle|moderate|normal|average, high, very high",
    "small, medium, large",
    "definitely not, probably not, no, maybe|might or might not, probably yes, yes, definitely yes",
    "absent, present",
    "off, on",
    "fail|failed|failure, pass|passed|success",
    "wrong, right|correct",
    "control, case|patient|treatment|treated",
];

/// The two ends of scales such as "strongly disagree" to "strongly agree".
const POLES: &[[&str; 2]] = &[
    ["disagree", "agree"],
    ["inaccurate", "accurate"],
    ["false|untrue", "true"],
    ["dissatisfied|unsatisfied", "satisfied"],
    ["unlikely", "likely"],
    ["unimportant", "important"],
    ["unhappy", "happy"],
    ["uncomfortable", "comfortable"],
    ["oppose", "support|favor|favour"],
    ["disapprove", "approve"],
    ["negative", "positive"],
    ["bad", "good"],
    ["worse", "better"],
];
/// The words that go with a pole, from the weakest up. The empty one is the pole alone.
const STRENGTHS: &str = "slightly|a little|mildly, somewhat|moderately|tend to|fairly|rather, \
                         mostly, , strongly|very|much, \
                         extremely|completely|totally|definitely|very strongly";
const MIDDLES: [&str; 4] = ["neutral", "undecided", "about the same", "not at all"];
const NEGATIVES: [&str; 6] = ["no", "false", "never", "none", "absent", "not at all"];
/// Units of more than two letters.
const UNITS: [&str; 12] = [
    "sec", "second", "min", "minute", "hour", "day", "week", "month", "year", "mcg", "gram", "mile",
];
const NEGATIONS: [&str; 6] = ["not ", "no ", "non", "un", "in", "dis"];

/// The labels from the lowest up, if their order is common knowledge.
pub fn known<'a>(labels: &[&'a str]) -> Option<Vec<&'a str>> {
    if labels.len() < 2 {
        return None;
    }
    let words = Vec::from_iter(labels.iter().map(|l| fold(l).replace(['_', '-'], " ")));
    let by = |rank: &dyn Fn(&str) -> Option<f64>| {
        let ranked = words.iter().zip(labels).map(|(w, l)| Some((rank(w)?, *l)));
        let mut ranked: Vec<(f64, &str)> = ranked.collect::<Option<_>>()?;
        ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
        let differ = ranked.is_sorted_by(|a, b| a.0 < b.0);
        differ.then(|| ranked.into_iter().map(|(_, label)| label).collect())
    };
    let numbers: Option<Vec<f64>> = labels.iter().map(|label| leading_number(label)).collect();
    let Some(numbers) = numbers.filter(|_| !are_amounts(labels.iter().copied())) else {
        return (SCALES.iter().find_map(|s| by(&|word| rank_in(s, word))))
            .or_else(|| POLES.iter().find_map(|p| by(&|word| between(p, word))))
            .or_else(|| by(&|word| side(word, words.as_array()?)));
    };
    // The words decide if they can, so that "1 Yes" is above "2 No".
    let bare = |label: &'a str| label.trim_start_matches(|c: char| !c.is_alphabetic());
    let rests = Vec::from_iter(labels.iter().map(|label| bare(label)));
    if let Some(ranked) = known(&rests) {
        let whole = |rest| Some(labels[rests.iter().position(|own| *own == rest)?]);
        return ranked.into_iter().map(whole).collect();
    }
    by(&leading_number).filter(|_| are_ranks(&numbers, &rests))
}

/// Whether the numbers that start some labels order them. Those before unlike units do not, and nor
/// does the 99 of "99 Don't know".
fn are_ranks(numbers: &[f64], rests: &[&str]) -> bool {
    let is_unit = |rest: &&str| {
        let word = rest.trim_end_matches(['s', '.']);
        let is_symbol = (1..=2).contains(&rest.chars().count()) && truth(rest).is_none();
        is_symbol || UNITS.contains(&word.to_lowercase().as_str())
    };
    let mut units = rests.iter().copied().filter(is_unit);
    if let Some(first) = units.next() {
        return units.all(|unit| unit.trim_end_matches('s') == first.trim_end_matches('s'));
    }
    let is_worded = rests.iter().all(|rest| !rest.is_empty());
    let is_code = |x: &f64| [77.0, 88.0, 97.0, 98.0, 99.0, 998.0, 999.0].contains(x);
    !(is_worded && numbers.iter().any(is_code))
}

fn rank_in(scale: &str, word: &str) -> Option<f64> {
    let has = |step: &str| step.split('|').any(|answer| answer == word);
    Some(scale.split(", ").position(has)? as f64)
}

fn between([low, high]: &[&str; 2], word: &str) -> Option<f64> {
    if word.starts_with("neither") || MIDDLES.iter().any(|middle| word.starts_with(middle)) {
        return Some(0.0);
    }
    let strength = |pole: &str| {
        let before = (word.strip_suffix(pole)).filter(|s| s.is_empty() || s.ends_with(' '));
        let after = || word.strip_prefix(pole).filter(|s| s.starts_with(' '));
        Some(1.0 + rank_in(STRENGTHS, before.or_else(after)?.trim())?)
    };
    (high.split('|').find_map(strength)).or_else(|| Some(-low.split('|').find_map(strength)?))
}

/// Which of a pair of words is the lower.
fn side(word: &str, pair: &[String; 2]) -> Option<f64> {
    // Alone, "f" may be female and "n" north.
    if pair.iter().all(|word| truth(word).is_some()) {
        return Some(f64::from(u8::from(truth(word)?)));
    }
    let negates = |prefix: &&str| {
        let rest = word.strip_prefix(prefix).map(str::trim_start);
        pair.iter().any(|other| Some(other.as_str()) == rest)
    };
    Some(match word {
        "yes" | "true" => 1.0,
        _ if NEGATIVES.contains(&word) || NEGATIONS.iter().any(negates) => -1.0,
        _ => 0.0,
    })
}

/// The number that starts a label such as `2 = rarely`, `18-24` or `<18`.
fn leading_number(label: &str) -> Option<f64> {
    let rest = label.trim_start_matches(['<', '>', '(', ' ']);
    let digits = rest.len() - rest.trim_start_matches(|c: char| c.is_ascii_digit()).len();
    let is_one_word = rest[digits..].starts_with(|c: char| c.is_alphabetic() || c == ',');
    let number: f64 = rest[..digits].parse().ok().filter(|_| !is_one_word)?;
    let shift = f64::from(i8::from(label.starts_with('>')) - i8::from(label.starts_with('<')));
    Some(number + 0.5 * shift)
}

/// The items of an option's list. Semicolons separate them if there are any, and else commas.
pub fn items(list: &str) -> impl Iterator<Item = &str> {
    let separator = if list.contains(';') { ';' } else { ',' };
    list.split(separator).map(str::trim)
}

/// The place of a value among labels: as it is spelt, or else of the only one that is spelt alike.
pub fn place(labels: &[String], value: Value) -> Option<usize> {
    let exact = labels.iter().position(|l| Value::from_label(l) == value);
    exact.or_else(|| {
        let word = fold(value.text()?);
        let mut alike = (0..labels.len()).filter(|&at| fold(&labels[at]) == word);
        alike.next().filter(|_| alike.next().is_none())
    })
}
