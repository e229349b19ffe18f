//! The autoregressive model, for discrete tables and alignments.

use bregman_core::kernel::pairs;
use bregman_core::{Domain, Footprint, Model, Samples, Workload};
use bregman_io::archive::{Archive, Arrays};
use bregman_io::{Run, ensure};
use bregman_models::Autoregressive;
use serde_json::{Map, Value};

use super::family::{Abilities, Family, Usual};
use super::potts::{FIELD_L2, arrays, of_sequences};
use super::states::States;
use crate::Result;
use crate::data::{Cells, Data, Variables};
use crate::edges::Network;
use crate::methods::MethodName;
use crate::settings::{Choices, Penalty, Settings};

/// An alignment's penalty on the couplings, for each other site.
const L2_PER_SITE: f64 = 0.06;

fn domain(variables: &Variables) -> Domain {
    match variables.schema.is_binary() {
        true => Domain::Binary(variables.schema.len()),
        false => Domain::Categorical(variables.states()),
    }
}

/// The number of states of each site.
fn site_levels(model: &Autoregressive) -> Vec<usize> {
    let levels = model.domain().levels();
    model.order().iter().map(|&column| levels[column]).collect()
}

impl Family for Autoregressive {
    type Support = States<true>;

    const ABILITIES: Abilities = Abilities {
        cells: Cells::Discrete,
        default_for: &[],
        takes_alignments: true,
        edges: None,
        options: &["single_precision"],
    };

    fn excludes(method: MethodName) -> Option<&'static str> {
        (method != MethodName::Likelihood).then_some("whose likelihood is exact")
    }

    fn usual(_: &Settings, Data { variables, .. }: &Data) -> Usual {
        let others = (variables.schema.len() - 1) as f64;
        let (l2, field_l2) = match variables.sites {
            Some(_) => (Penalty::Fixed(L2_PER_SITE * others), FIELD_L2),
            None => (Penalty::Auto, 0.0),
        };
        Usual {
            method: MethodName::Likelihood,
            l2,
            field_l2,
        }
    }

    fn footprint(_: &Choices, workload: &Workload) -> Footprint {
        Autoregressive::footprint(workload)
    }

    fn start(_: &Choices, _: &Variables, rows: &Samples, _: &Run) -> Result<Self> {
        Ok(Self::for_data(rows)?)
    }

    fn title(&self, variables: &Variables) -> String {
        format!("autoregressive model{}", of_sequences(variables))
    }

    fn arrays(&self) -> Arrays<'_> {
        let (n, mut arrays) = (self.order().len(), Arrays::default());
        let order = self.order().iter().map(|&column| column as f64);
        arrays.add("order", &[n], Vec::from_iter(order));
        if let Domain::Binary(_) = self.domain() {
            arrays.add("fields", &[n], self.fields());
            arrays.add("couplings", &[pairs::count(n)], self.couplings());
        } else {
            let parts = [self.fields(), self.couplings()];
            arrays::add(&site_levels(self), parts, &mut arrays);
        }
        arrays
    }

    fn load(archive: &mut Archive, variables: &Variables, _: &Map<String, Value>) -> Result<Self> {
        ensure!(
            variables.schema.is_discrete(),
            "meta.json gives the variables no levels"
        );
        let (n, levels) = (variables.schema.len(), variables.states());
        let order = archive.take("order", &[n])?;
        let is_column = |entry: &f64| entry.fract() == 0.0 && (0.0..n as f64).contains(entry);
        ensure!(
            order.iter().all(is_column),
            "the array order does not list the variables"
        );
        let order = Vec::from_iter(order.into_iter().map(|column| column as usize));
        let zeros = || Ok(Self::zeros(&domain(variables), &order)?);
        if !variables.schema.is_binary() {
            return arrays::take(
                archive,
                &Vec::from_iter(order.iter().map(|&j| levels[j])),
                zeros,
            );
        }
        let fields = archive.take("fields", &[n])?;
        let mut couplings = archive.open_array("couplings", &[pairs::count(n)], pairs::count(n))?;
        let mut model = zeros()?;
        let (first, rest) = model.parameters_mut().split_at_mut(n);
        first.copy_from_slice(&fields);
        rest.chunks_mut(n)
            .try_for_each(|piece| couplings.read(piece))?;
        couplings.finish()?;
        Ok(model)
    }

    fn network(&self, _: &Variables) -> Network {
        Network::default()
    }
}
