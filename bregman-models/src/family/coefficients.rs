use bregman_core::{Layout, check};

use crate::Error;

/// A coefficient for each feature: the parameters, and then a 1 if the last is a base measure.
#[derive(Debug, Clone)]
pub(super) struct Coefficients {
    pub all: Vec<f64>,
    /// The number of parameters.
    pub free: usize,
    layout: Option<Layout>,
}

impl Coefficients {
    pub fn zeros(count: usize) -> Result<Self, Error> {
        check::at_least("the number of features", count, 1)?;
        Ok(Self {
            all: vec![0.0; check::allocation::<f64>("parameters", &[count])?],
            free: count,
            layout: None,
        })
    }

    pub fn parameters(&self) -> &[f64] {
        &self.all[..self.free]
    }

    pub fn parameters_mut(&mut self) -> &mut [f64] {
        &mut self.all[..self.free]
    }

    pub fn layout(&self) -> Layout {
        (self.layout.clone()).unwrap_or_else(|| Layout::new().weights(self.free))
    }

    pub fn set_layout(&mut self, layout: Layout) -> Result<(), Error> {
        check::length("parameters in the layout", self.free, layout.len())?;
        self.layout = Some(layout);
        Ok(())
    }

    pub fn set_base_measure(&mut self) -> Result<(), Error> {
        self.free = check::at_least("the number of features", self.all.len(), 2)? - 1;
        self.all[self.free] = 1.0;
        self.set_layout(self.layout())
    }
}
