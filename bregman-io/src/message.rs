//! Messages whose options are data, so that each front end can spell them its own way.

use std::fmt;

/// An option that a message names, with the value to give it if there is one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Hint {
    /// Its name, with underscores.
    pub option: &'static str,
    /// The value to give it.
    pub value: Option<String>,
}

/// As on a command line: `--max-passes 500`.
impl fmt::Display for Hint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "--{}", self.option.replace('_', "-"))?;
        self.value
            .iter()
            .try_for_each(|value| write!(f, " {value}"))
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
enum Part {
    Text(String),
    Hint(Hint),
}

/// A sentence for the user. It displays its options as command-line flags.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Message(Vec<Part>);

impl Message {
    /// The name of an option.
    pub fn option(option: &'static str) -> Self {
        let value = None;
        Self(vec![Part::Hint(Hint { option, value })])
    }

    /// An option with a value.
    pub fn setting(option: &'static str, value: impl ToString) -> Self {
        let value = Some(value.to_string());
        Self(vec![Part::Hint(Hint { option, value })])
    }

    /// This message followed by another.
    #[must_use]
    pub fn then(mut self, rest: impl Into<Self>) -> Self {
        self.0.extend(rest.into().0);
        self
    }

    /// The options that it names.
    pub fn hints(&self) -> impl Iterator<Item = &Hint> {
        self.0.iter().filter_map(|part| match part {
            Part::Hint(hint) => Some(hint),
            Part::Text(_) => None,
        })
    }

    /// Its text, with each option as `spell` writes it.
    pub fn render(&self, spell: impl Fn(&Hint) -> String) -> String {
        let text = |part: &Part| match part {
            Part::Text(text) => text.clone(),
            Part::Hint(hint) => spell(hint),
        };
        self.0.iter().map(text).collect()
    }
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(Hint::to_string))
    }
}

impl From<String> for Message {
    fn from(text: String) -> Self {
        Self(vec![Part::Text(text)])
    }
}

impl From<&str> for Message {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<&String> for Message {
    fn from(text: &String) -> Self {
        text.clone().into()
    }
}

impl From<fmt::Arguments<'_>> for Message {
    fn from(text: fmt::Arguments<'_>) -> Self {
        text.to_string().into()
    }
}

/// Builds a [`Message`] from format strings, options and (other messages), with no commas between.
///
/// A format string with arguments after commas is also a message.
///
/// ```
/// let rows = 3;
/// let message = bregman_io::message!("{rows} rows; add " l2="1" " or leave out " max_passes);
/// assert_eq!(message.to_string(), "3 rows; add --l2 1 or leave out --max-passes");
/// assert_eq!(message.hints().next().map(|hint| hint.option), Some("l2"));
/// ```
#[doc(hidden)]
#[macro_export]
macro_rules! message {
    ($text:literal, $($arguments:tt)*) => { $crate::Message::from(format!($text, $($arguments)*)) };
    ($text:literal $($rest:tt)*) => {
        $crate::Message::from(format!($text)).then($crate::message!($($rest)*))
    };
    ($option:ident = $value:literal $($rest:tt)*) => {
        $crate::Message::setting(stringify!($option), format!($value))
            .then($crate::message!($($rest)*))
    };
    ($option:ident $($rest:tt)*) => {
        $crate::Message::option(stringify!($option)).then($crate::message!($($rest)*))
    };
    (($message:expr) $($rest:tt)*) => {
        $crate::Message::from($message).then($crate::message!($($rest)*))
    };
    () => { $crate::Message::default() };
}
