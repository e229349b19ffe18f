//! The flags of options that a library declares.

use std::ffi::{OsStr, OsString};
use std::marker::PhantomData;
use std::ops::Deref;

use bregman_io::options::{Declaration, Options};
use clap::builder::{OsStringValueParser, PossibleValue, TypedValueParser};
use clap::{Arg, ArgAction, ArgMatches, Command};

/// A group of options, to flatten into a command's arguments.
#[derive(Debug, Clone)]
pub struct Flags<O>(pub O);

impl<O> Deref for Flags<O> {
    type Target = O;

    fn deref(&self) -> &O {
        &self.0
    }
}

/// Lets clap report a bad value, and list the good ones.
#[derive(Clone)]
struct Checked<O>(Declaration, PhantomData<O>);

impl<O: Options> TypedValueParser for Checked<O> {
    type Value = OsString;

    fn parse_ref(&self, command: &Command, arg: Option<&Arg>, text: &OsStr) -> Parsed<OsString> {
        let name = self.0.name;
        let check = move |text: OsString| O::default().set(name, &text).map(|()| text);
        (OsStringValueParser::new().try_map(check)).parse_ref(command, arg, text)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        let choices = self.0.choices.iter();
        let values = choices.map(|choice| PossibleValue::new(choice.name).help(choice.help));
        (!self.0.choices.is_empty()).then(|| Box::new(values) as _)
    }
}

type Parsed<T> = Result<T, clap::Error>;

fn argument<O: Options>(option: Declaration) -> Arg {
    let arg = Arg::new(option.name)
        .long(&*option.name.replace('_', "-").leak())
        .help(option.help)
        .help_heading(O::HEADING)
        .hide_short_help(option.rare);
    let arg = match (option.placeholder, option.repeats) {
        (None, _) => arg.num_args(0).default_missing_value("yes"),
        (Some(value), _) if option.optional => {
            (arg.value_name(value).num_args(0..=1)).default_missing_value("yes")
        }
        (Some(value), false) => arg.value_name(value).allow_negative_numbers(true),
        (Some(value), true) => {
            (arg.value_name(value).action(ArgAction::Append)).allow_hyphen_values(true)
        }
    };
    arg.value_parser(Checked::<O>(option, PhantomData))
}

impl<O: Options> clap::Args for Flags<O> {
    fn augment_args(command: Command) -> Command {
        command.args(O::declarations().into_iter().map(argument::<O>))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl<O: Options> clap::FromArgMatches for Flags<O> {
    fn from_arg_matches(matches: &ArgMatches) -> Parsed<Self> {
        let mut flags = Self(O::default());
        flags.update_from_arg_matches(matches).map(|()| flags)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Parsed<()> {
        let invalid = |problem| clap::Error::raw(clap::error::ErrorKind::InvalidValue, problem);
        for Declaration { name, .. } in O::declarations() {
            for text in matches.get_many::<OsString>(name).into_iter().flatten() {
                self.0.set(name, text).map_err(invalid)?;
            }
        }
        Ok(())
    }
}
