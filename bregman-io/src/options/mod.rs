//! Options that are declared once, as data. Each front end builds its own interface from that.

mod syntax;

use std::ffi::OsStr;

use serde::Serialize;
use serde_json::{Map, Value};

pub use syntax::{Choice, Syntax};

/// One option, as a front end should offer it.
#[derive(Debug, Clone)]
pub struct Declaration {
    /// Its name, with underscores.
    pub name: &'static str,
    pub help: &'static str,
    /// What stands for its value in the help. A switch has none.
    pub placeholder: Option<&'static str>,
    /// Its values, if they can be listed.
    pub choices: Vec<Choice>,
    /// Whether it may be given several times.
    pub repeats: bool,
    /// Whether a short help should leave it out.
    pub rare: bool,
    /// Whether it may be named with no value, which stands for `yes`.
    pub optional: bool,
}

/// A group of options, as [`options!`](crate::options!) declares it. The default has none set.
pub trait Options: Default + Clone + Serialize + Send + Sync + 'static {
    /// The group's title in the help.
    const HEADING: &'static str;

    fn declarations() -> Vec<Declaration>;

    /// Sets an option from its text, or says what was expected. A switch takes `yes` or `no`.
    fn set(&mut self, name: &str, text: &OsStr) -> Result<(), String>;

    /// The names of the options that are set.
    fn given(&self) -> Vec<&'static str>;

    /// Those options with their values, as a result file records them.
    fn recorded(&self) -> Map<String, Value> {
        let Ok(Value::Object(mut values)) = serde_json::to_value(self) else {
            return Map::new();
        };
        let given = self.given();
        values.retain(|name, _| given.contains(&name.as_str()));
        values
    }
}

/// Where an option keeps values of type `T`.
pub trait Field<T> {
    const REPEATS: bool = false;
    fn put(&mut self, value: T);
    fn is_given(&self) -> bool;
}

impl<T> Field<T> for Option<T> {
    fn put(&mut self, value: T) {
        *self = Some(value);
    }

    fn is_given(&self) -> bool {
        self.is_some()
    }
}

impl<T> Field<T> for Vec<T> {
    const REPEATS: bool = true;

    fn put(&mut self, value: T) {
        self.push(value);
    }

    fn is_given(&self) -> bool {
        !self.is_empty()
    }
}

impl Field<bool> for bool {
    fn put(&mut self, value: bool) {
        *self = value;
    }

    fn is_given(&self) -> bool {
        *self
    }
}

/// Declares a struct of [`Options`]. Each field has its help as its comment, and a [`Syntax`].
#[doc(hidden)]
#[macro_export]
macro_rules! options {
    (
        $(#[$outer:meta])*
        pub struct $name:ident: $heading:literal {
            $($(#[doc = $help:literal])+ $field:ident: $kind:ty = $syntax:expr,)+
        }
    ) => {
        $(#[$outer])*
        #[derive(Debug, Clone, Default, serde::Serialize)]
        // The help gives defaults in square brackets.
        #[allow(rustdoc::broken_intra_doc_links)]
        pub struct $name {
            $($(#[doc = $help])+ pub $field: $kind,)+
        }

        impl $crate::options::Options for $name {
            const HEADING: &'static str = $heading;

            fn declarations() -> Vec<$crate::options::Declaration> {
                vec![$($syntax.declare::<$kind>(stringify!($field), concat!($($help),+)),)+]
            }

            fn set(&mut self, name: &str, text: &std::ffi::OsStr) -> std::result::Result<(), String> {
                match name {
                    $(stringify!($field) => $syntax.parse_into(text, &mut self.$field),)+
                    _ => Err("there is no such option".into()),
                }
            }

            fn given(&self) -> Vec<&'static str> {
                use $crate::options::Field;
                let all = [$((stringify!($field), self.$field.is_given()),)+];
                all.into_iter().filter_map(|(name, given)| given.then_some(name)).collect()
            }
        }
    };
}

/// Declares an enum whose variants are the values of an option, each with its name and aliases.
#[doc(hidden)]
#[macro_export]
macro_rules! choices {
    (
        $(#[$outer:meta])*
        pub enum $name:ident {
            $($(#[doc = $help:literal])+ $variant:ident = $text:literal $(| $alias:literal)*,)+
        }
    ) => {
        $(#[$outer])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
        pub enum $name {
            $($(#[doc = $help])+ #[serde(rename = $text)] $variant,)+
        }

        impl $name {
            #[doc(hidden)]
            pub fn syntax(placeholder: &'static str) -> $crate::options::Syntax<Self> {
                let choices = [$((
                    $crate::options::Choice {
                        name: $text,
                        aliases: &[$($alias),*],
                        help: concat!($($help),+).trim(),
                    },
                    Self::$variant,
                ),)+];
                $crate::options::Syntax::one_of(placeholder, choices)
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(match self { $(Self::$variant => $text,)+ })
            }
        }
    };
}
