use bregman_core::{Model, Scaling, check, saved_as};

use super::{Gaussian, NonNegative, Quadratic, form};
use crate::Error;

impl<const NON_NEGATIVE: bool> Quadratic<NON_NEGATIVE> {
    fn loaded(scaling: Scaling, parameters: &[f64], fresh: bool) -> Result<Self, Error> {
        let d = scaling.scale().len();
        check::length("parameters", form::count(d), parameters.len())?;
        check::all_finite("parameters", parameters)?;
        let mut model = Self::from_parts(scaling, &vec![0.0; d], &vec![0.0; d * d])?;
        model.parameters_mut().copy_from_slice(parameters);
        Ok(Self { fresh, ..model })
    }
}

macro_rules! saved {
    ($($type:ty),*) => {$(
        saved_as!($type, |this| {
            scaling: Scaling = this.scaling.clone(),
            parameters: Vec<f64> = this.parameters.clone(),
            fresh: bool = this.fresh,
        } => Self::loaded(scaling, &parameters, fresh));
    )*};
}
saved!(Gaussian, NonNegative);
