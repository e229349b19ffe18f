//! The model families, one file each, and the choice between them.
//!
//! A family is a [`ModelName`], a `fit` and a `load` function named here, and a [`Fitted`] type.
//!
//! [`Fitted`]: crate::model::Fitted

mod boltzmann;
pub mod continuous;
pub mod discrete;
pub mod potts;

use std::path::Path;

use anyhow::{Context as _, Result, ensure};

use self::continuous::{experts, kernels, quadratic};
use crate::archive::Archive;
use crate::context::Context;
use crate::decomposition;
use crate::input::Input;
use crate::model::{FitOptions, Meta, ModelName, Trained};
use crate::table::{self, Columns, Table, TableOptions};
use bregman_io::Kind;

/// Reads the data, and fits the model that the options or else the data call for.
pub fn fit(
    input: Input,
    options: FitOptions,
    reading: &TableOptions,
    context: &Context,
) -> Result<Trained> {
    let table = table::read_input(input, reading, Columns::all(), context)?;
    let model = choose(&table, options.model)?;
    options.check_model(model)?;
    if table.has_normalised_weights() {
        context.warn(
            "the weights add up to 1, so penalties, noise and errors take the table for a single \
             row; multiply them by the number of observations",
        );
    }
    match model {
        ModelName::Boltzmann => boltzmann::fit(table, options, reading, context),
        ModelName::Potts => potts::fit(table, options, reading, context),
        ModelName::Gaussian => quadratic::fit::<false>(table, options, reading, context),
        ModelName::Nonnegative => quadratic::fit::<true>(table, options, reading, context),
        ModelName::Kernel => kernels::fit(table, options, reading, context),
        ModelName::Experts => experts::fit(table, options, reading, context),
    }
}

/// The stated model, or else the one that suits the table.
pub fn choose(table: &Table, stated: Option<ModelName>) -> Result<ModelName> {
    if let Some(model) = stated {
        return Ok(model);
    }
    match table.kinds()?[0] {
        Kind::Binary => Ok(ModelName::Boltzmann),
        Kind::Categorical => Ok(ModelName::Potts),
        Kind::Real => Ok(ModelName::Gaussian),
    }
}

/// Opens a model file, and refuses one that is damaged or inconsistent.
pub fn load(path: &Path, context: &Context) -> Result<Trained> {
    let archive = Archive::open(path, &context.memory)?;
    from_archive(archive).with_context(|| path.display().to_string())
}

pub fn from_archive(mut archive: Archive) -> Result<Trained> {
    ensure!(
        !decomposition::is_in(&archive),
        "it was written by `bregman {}`, and holds no model of rows; `bregman show` describes it",
        archive.kind()
    );
    let meta: Meta = archive.meta()?;
    meta.check()?;
    let fitted = match meta.model {
        ModelName::Boltzmann => boltzmann::load(&mut archive, &meta)?,
        ModelName::Potts => potts::load(&mut archive, &meta)?,
        ModelName::Gaussian => quadratic::load::<false>(&mut archive, &meta)?,
        ModelName::Nonnegative => quadratic::load::<true>(&mut archive, &meta)?,
        ModelName::Kernel => kernels::load(&mut archive, &meta)?,
        ModelName::Experts => experts::load(&mut archive, &meta)?,
    };
    Trained::load(archive, meta, fitted)
}
