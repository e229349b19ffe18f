//! The files that say how a network is shown.

use std::path::PathBuf;

use bregman_io::input::Input;
use bregman_workflow::Result;

use crate::outputs::{Content, Destination, Outputs};

#[derive(Debug, Clone, clap::Args)]
pub struct LookArgs {
    /// Each variable's group, as lines of name,group, for colours and bridge strength
    #[arg(long, value_name = "CSV")]
    pub groups: Option<PathBuf>,
    /// Each variable's place in a plot, as lines of name,x,y: read if the file exists, and else
    /// written
    #[arg(long, value_name = "FILE")]
    pub layout: Option<PathBuf>,
}

impl LookArgs {
    fn old_layout(&self) -> Option<&PathBuf> {
        self.layout.as_ref().filter(|path| path.is_file())
    }

    pub fn inputs(&self) -> impl Iterator<Item = &PathBuf> {
        self.groups.iter().chain(self.old_layout())
    }

    /// The layout, if it is to be written.
    pub fn add_to(&self, outputs: &mut Outputs) -> Result<Option<Destination>> {
        let new = self.layout.clone().filter(|_| self.old_layout().is_none());
        Ok(outputs.add("--layout", &new, Content::Table)?)
    }

    pub fn open(&self) -> Result<[Option<Input>; 2]> {
        let [groups, layout] = [self.groups.clone(), self.old_layout().cloned()];
        Ok([
            super::open_optional(&groups)?,
            super::open_optional(&layout)?,
        ])
    }
}
