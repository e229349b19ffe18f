//! Numbers such as -99 that stand for a missing answer.
//!
//! A number is suspect if it is a customary code, and stands apart from the rest of its column.
//! In a table whose other outliers are as many, such as one of skewed counts, it is one of them.

use crate::table::raw::Table;
use crate::table::value::Value;
use crate::wording::count;
use crate::{Kind, Result, message};

/// The most codes that one end of a column may have, as in 96, 97, 98 and 99.
const MOST_CODES: usize = 4;
/// Nothing stands apart from fewer cells than this.
const FEWEST_CELLS: usize = 8;
/// The longest scale of answers, 0 to 10.
const SCALE_POINTS: usize = 11;

/// Whether a number is one that surveys and instruments use for a missing value.
fn is_customary(number: f64) -> bool {
    let text = number.abs().to_string();
    let digits = text.replace('.', "");
    let (head, last) = digits.split_at(digits.len() - 1);
    match (head, number < 0.0) {
        // The ends of 16-bit and 32-bit integers.
        _ if [-32768.0, 32767.0, 65535.0, -2147483648.0].contains(&number) => true,
        ("", true) => true,
        ("", false) => number >= 7.0,
        _ if number.fract() != 0.0 => {
            number.abs() > 99.0
                && text.starts_with("99")
                && (digits.bytes().all(|d| d == b'9') || number == -999.25)
        }
        _ => {
            let is_repeated = last >= "6" && head.matches(last).count() == head.len();
            is_repeated || (last >= "6" && head.bytes().all(|digit| digit == b'9'))
        }
    }
}

/// The values at one end of a column, from the outermost in, and its other end.
struct End {
    values: Vec<(f64, usize)>,
    far: f64,
    cells: usize,
}

impl End {
    /// Whether the `outer` values stand apart from the others.
    fn is_apart(&self, outer: usize) -> bool {
        let (out, rest) = self.values.split_at(outer);
        let [(edge, on_edge), _, ..] = *rest else {
            return false;
        };
        let (inner, times) = (
            out[outer - 1].0,
            out.iter().map(|value| value.1).sum::<usize>(),
        );
        let (gap, span) = ((inner - edge).abs(), (edge - self.far).abs());
        let is_scale = rest.len() <= SCALE_POINTS
            && span + 1.0 == rest.len() as f64
            && rest.iter().all(|value| value.0.fract() == 0.0);
        // A tail thins out as it goes, while a scale ends abruptly and a code piles up.
        // A few values that are no scale, such as prices, may be spaced in any way.
        let spans = if rest.len() < 5 && !is_scale {
            45.0
        } else {
            9.0
        };
        let is_answers = is_scale && edge.min(self.far) <= 1.0;
        let is_far = gap * times.min(3).pow(2) as f64 > spans * span
            && (gap > 2.0 || is_answers || !is_scale);
        let is_off_scale = is_answers && gap >= 2.0 && (times >= 3 || on_edge >= 5);
        let is_pile = inner.abs() > 90.0 && times >= 5 * on_edge && 10.0 * gap > span;
        let is_only_negative =
            inner < 0.0 && edge >= 0.0 && gap >= 2.0 && (times > 1 || inner <= -9.0);
        self.cells >= times + FEWEST_CELLS
            && (is_far || is_off_scale || is_pile || is_only_negative)
    }

    /// The customary codes that stand apart, with their counts.
    fn codes(&self) -> &[(f64, usize)] {
        let customary = self
            .values
            .iter()
            .take(MOST_CODES)
            .take_while(|v| is_customary(v.0));
        let outer = (1..=customary.count())
            .rev()
            .find(|&outer| self.is_apart(outer));
        &self.values[..outer.unwrap_or(0)]
    }
}

impl Table {
    /// The lower end of a column if `side` is 0, and else the upper.
    fn end(&self, column: usize, side: usize) -> End {
        let tally = &self.tallies[column];
        let listed = tally
            .seen()
            .filter_map(|(value, n)| Some((value.number()?, n)));
        let mut values = Vec::from_iter(listed);
        if side == 1 {
            values.reverse();
        }
        if tally.has_many {
            let is_outside = |a: f64, b: f64| if side == 0 { a < b } else { a > b };
            for x in self.column(column).filter_map(|(_, value)| value.number()) {
                let at = values.partition_point(|value| is_outside(value.0, x));
                match values.get_mut(at) {
                    Some(value) if value.0 == x => value.1 += 1,
                    _ => values.insert(at, (x, 1)),
                }
                values.truncate(MOST_CODES + SCALE_POINTS + 1);
            }
        }
        let (far, cells) = (tally.range[1 - side], tally.numbers);
        End { values, far, cells }
    }

    /// Refuses the table if it has suspect numbers.
    pub(super) fn refuse_codes(&self) -> Result<()> {
        let is_judged = |&j: &usize| {
            let is_nominal = self.about[j].declared == Some(Kind::Categorical);
            self.tallies[j].numbers > 0 && self.tallies[j].size() > 2 && !is_nominal
        };
        let ends = || {
            (0..self.width())
                .filter(is_judged)
                .flat_map(|j| [(j, 0), (j, 1)])
        };
        let may_be_code = |&(j, side): &(usize, usize)| is_customary(self.tallies[j].range[side]);
        // Each code, the first column that has it, and its cells in all.
        let mut suspects: Vec<(f64, usize, usize)> = Vec::new();
        for (column, side) in ends().filter(may_be_code) {
            for &(code, times) in self.end(column, side).codes() {
                match suspects.iter_mut().find(|suspect| suspect.0 == code) {
                    Some(suspect) => suspect.2 += times,
                    None => suspects.push((code, column, times)),
                }
            }
        }
        // A point of the scale that most items use may stand alone in one of them.
        suspects.retain(|&(code, ..)| {
            let items = (0..self.width()).filter(|&j| self.tallies[j].size() <= SCALE_POINTS);
            let has = |j: usize, x: f64| self.tallies[j].values().any(|v| v == Value::Number(x));
            let vote = |j| {
                if has(j, code - 1.0) && has(j, code - 2.0) {
                    1
                } else {
                    -1
                }
            };
            !(7.0..=9.0).contains(&code)
                || items.filter(|&j| has(j, code)).map(vote).sum::<i32>() <= 0
        });
        // Any tail may end in a 66 or in a few 8s, so only nines are telling alone.
        let is_telling = |&(code, _, times): &(f64, usize, usize)| match code {
            7.0 => false,
            8.0 => times >= 5,
            -8.0..=9.0 => times >= 3,
            _ => times >= 2 || code.abs().to_string().starts_with('9'),
        };
        let Some(&(code, column, times)) = suspects
            .iter()
            .filter(|s| is_telling(s))
            .max_by_key(|s| s.2)
        else {
            return Ok(());
        };
        let outliers = ends()
            .filter(|end| !may_be_code(end))
            .map(|(j, side)| self.end(j, side));
        let outliers: usize = outliers
            .filter(|end| end.is_apart(1))
            .map(|end| end.values[0].1.min(3))
            .sum();
        if outliers > times {
            return Ok(());
        }
        suspects.retain(|suspect| is_telling(suspect) || suspect.1 == column);
        suspects.sort_by(|a, b| a.0.total_cmp(&b.0));
        let codes = Vec::from_iter(suspects.iter().map(|suspect| suspect.0.to_string())).join(",");
        let cells = count(times, "cell");
        let problem = message!(
            "{code} stands apart from the rest of its column ({cells} in all), as a code for a \
             missing value does; pass " na="{codes}" " if it is one, or " na="none" " if it is data"
        );
        Err(self.error_at_first(column, Some(Value::Number(code)), problem))
    }
}
