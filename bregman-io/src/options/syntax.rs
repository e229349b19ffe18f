use std::ffi::OsStr;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use super::{Declaration, Field};

/// One of the values that an option lists.
#[derive(Debug, Clone, Copy)]
pub struct Choice {
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    pub help: &'static str,
}

type Parser<T> = dyn Fn(&OsStr) -> Result<T, String>;

/// How an option's value is written.
pub struct Syntax<T> {
    placeholder: Option<&'static str>,
    choices: Vec<Choice>,
    rare: bool,
    optional: bool,
    parse: Box<Parser<T>>,
}

impl<T: 'static> Syntax<T> {
    /// Text that `parse` reads, or else says what it expected.
    pub fn new(
        placeholder: &'static str,
        parse: impl Fn(&str) -> Result<T, String> + 'static,
    ) -> Self {
        let parse = move |text: &OsStr| parse(text.to_str().ok_or("expected Unicode text")?);
        Self::raw(placeholder, parse)
    }

    /// The same for a value that may be a path, and so need not be Unicode.
    pub fn raw(
        placeholder: &'static str,
        parse: impl Fn(&OsStr) -> Result<T, String> + 'static,
    ) -> Self {
        Self {
            placeholder: Some(placeholder),
            choices: Vec::new(),
            rare: false,
            optional: false,
            parse: Box::new(parse),
        }
    }

    pub fn one_of(placeholder: &'static str, values: impl IntoIterator<Item = (Choice, T)>) -> Self
    where
        T: Clone,
    {
        let values = Vec::from_iter(values);
        let choices = values.iter().map(|(choice, _)| *choice).collect();
        let parse = move |text: &str| {
            let named = |choice: &Choice| choice.name == text || choice.aliases.contains(&text);
            let found = values.iter().find(|(choice, _)| named(choice));
            found.map(|(_, value)| value.clone()).ok_or_else(|| {
                let names = Vec::from_iter(values.iter().map(|(choice, _)| choice.name));
                format!("expected one of {}", names.join(", "))
            })
        };
        Self {
            choices,
            ..Self::new(placeholder, parse)
        }
    }

    /// Leaves the option out of a short help.
    #[must_use]
    pub fn rare(self) -> Self {
        Self { rare: true, ..self }
    }

    /// Lets the option be named alone, like a switch, to mean this value.
    #[must_use]
    pub fn or_alone(self, value: T) -> Self
    where
        T: Clone,
    {
        let parse = self.parse;
        Self {
            optional: true,
            parse: Box::new(move |text| {
                if text == "yes" {
                    Ok(value.clone())
                } else {
                    parse(text)
                }
            }),
            ..self
        }
    }

    pub fn declare<F: Field<T>>(self, name: &'static str, help: &'static str) -> Declaration {
        Declaration {
            name,
            help: help.trim(),
            placeholder: self.placeholder,
            choices: self.choices,
            repeats: F::REPEATS,
            rare: self.rare,
            optional: self.optional,
        }
    }

    pub fn parse(&self, text: &OsStr) -> Result<T, String> {
        (self.parse)(text)
    }

    pub fn parse_into(&self, text: &OsStr, field: &mut impl Field<T>) -> Result<(), String> {
        self.parse(text).map(|value| field.put(value))
    }
}

impl Syntax<bool> {
    /// An option that is on if it is named.
    pub fn switch() -> Self {
        Self {
            placeholder: None,
            ..Self::yes_or_no()
        }
    }

    pub fn yes_or_no() -> Self {
        Self::new("yes|no", |text| {
            crate::table::truth(text).ok_or_else(|| "expected yes or no".into())
        })
    }
}

impl Syntax<f64> {
    /// A finite number that passes a test, where `expected` follows the words "a number".
    pub fn number(expected: &'static str, passes: fn(f64) -> bool) -> Self {
        Self::new("NUMBER", move |text| {
            let number = text
                .parse()
                .ok()
                .filter(|&x: &f64| x.is_finite() && passes(x));
            number.ok_or_else(|| format!("expected a number {expected}"))
        })
    }

    pub fn positive() -> Self {
        Self::number("above 0", |x| x > 0.0)
    }

    pub fn non_negative() -> Self {
        Self::number("of 0 or more", |x| x >= 0.0)
    }
}

impl Syntax<usize> {
    pub fn at_least(placeholder: &'static str, least: usize) -> Self {
        Self::between(placeholder, least..=usize::MAX)
    }

    pub fn between(placeholder: &'static str, range: RangeInclusive<usize>) -> Self {
        Self::new(placeholder, move |text| {
            let number = text.parse().ok().filter(|number| range.contains(number));
            number.ok_or_else(|| match (range.start(), *range.end()) {
                (least, usize::MAX) => format!("expected a whole number of {least} or more"),
                (least, most) => format!("expected a whole number from {least} to {most}"),
            })
        })
    }
}

impl Syntax<String> {
    pub fn text(placeholder: &'static str) -> Self {
        Self::new(placeholder, |text| Ok(text.to_owned()))
    }
}

impl Syntax<PathBuf> {
    pub fn path(placeholder: &'static str) -> Self {
        Self::raw(placeholder, |text| Ok(text.into()))
    }
}
