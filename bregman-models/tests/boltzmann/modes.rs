//! Samplers and normalisers on models of several modes, whose exact answers are known.

use std::ops::ControlFlow;

use bregman_core::math::log_sum_exp;
use bregman_core::{Discrete, Domain, Model, Monitor, Samples};
use bregman_models::{
    Annealing, Boltzmann, DiscreteFamily, Enumeration, Error, Gaussian, Gibbs, Hamiltonian,
    Normalize, Potts, Sample, Tempered,
};

use crate::random_model;

/// Sites with one field and one coupling, so that the density depends only on the count of ones.
#[derive(Debug, Clone, Copy)]
struct Block {
    sites: usize,
    field: f64,
    coupling: f64,
}

impl Block {
    /// The block in which the rows that are mostly ones have this share of the mass.
    ///
    /// `strength` is the coupling times the number of sites. Above 4 there are two modes.
    fn new(sites: usize, strength: f64, share: f64) -> Self {
        let coupling = strength / sites as f64;
        let with = |field| Self {
            sites,
            field,
            coupling,
        };
        let (mut low, mut high) = (-100.0, 100.0);
        for _ in 0..60 {
            let middle = 0.5 * (low + high);
            *(if with(middle).exact().1 < share {
                &mut low
            } else {
                &mut high
            }) = middle;
        }
        with(low)
    }

    /// ln Z, and the share of the rows that are mostly ones.
    fn exact(self) -> (f64, f64) {
        let (n, mut terms) = (self.sites as f64, vec![0.0]);
        for k in 0..self.sites {
            let ones = k as f64;
            let step = ((n - ones) / (ones + 1.0)).ln() + self.field + self.coupling * ones;
            terms.push(terms[k] + step);
        }
        let log_z = log_sum_exp(&terms);
        (
            log_z,
            (log_sum_exp(&terms[self.sites / 2 + 1..]) - log_z).exp(),
        )
    }
}

/// Independent blocks, with the two states of every third column swapped if `recoded`.
fn joined(blocks: &[Block], recoded: bool) -> (Boltzmann, Vec<u8>) {
    let repeated = |(index, block): (usize, &Block)| vec![index; block.sites];
    let owners: Vec<usize> = blocks.iter().enumerate().flat_map(repeated).collect();
    let n = owners.len();
    let swapped: Vec<u8> = (0..n).map(|i| u8::from(recoded && i % 3 == 0)).collect();
    let sign = |i: usize| 1.0 - 2.0 * f64::from(swapped[i]);
    let mut fields: Vec<f64> = (0..n).map(|i| sign(i) * blocks[owners[i]].field).collect();
    let mut couplings = vec![0.0; n * n];
    for (i, j) in (0..n * n).map(|at| (at / n, at % n)) {
        if i != j && owners[i] == owners[j] {
            couplings[i * n + j] = sign(i) * sign(j) * blocks[owners[i]].coupling;
            fields[i] += sign(i) * blocks[owners[i]].coupling * f64::from(swapped[j]);
        }
    }
    (Boltzmann::new(&fields, &couplings).unwrap(), swapped)
}

fn assert_log_normalizer(model: &impl Discrete, effort: f64, seed: u64, exact: f64) {
    let found = Annealing::new()
        .effort(effort)
        .log_normalizer(model, seed)
        .unwrap();
    let within = (found.value - exact).abs() < 3.0 * found.standard_error;
    assert!(
        within && found.standard_error < 0.1,
        "{seed}: {found:?} for {exact}"
    );
}

fn assert_blocks(blocks: &[Block], recoded: bool, effort: f64, seed: u64) {
    let (model, swapped) = joined(blocks, recoded);
    // The original row of zeros has a density of 1, which fixes the constant that recoding adds.
    let zeros = Samples::binary(swapped.len(), swapped.clone()).unwrap();
    let log_z: f64 = blocks.iter().map(|block| block.exact().0).sum();
    assert_log_normalizer(
        &model,
        effort,
        seed,
        log_z + model.log_densities(&zeros).unwrap()[0],
    );

    let draws = Gibbs::new()
        .effort(effort)
        .sample(&model, 4000, seed)
        .unwrap();
    assert!(draws.is_reliable(), "{blocks:?}");
    let mut shares = vec![0.0; 1 << blocks.len()];
    for row in draws.samples.rows().state_rows() {
        let mut ones = row
            .iter()
            .zip(&swapped)
            .map(|(state, swap)| usize::from(state ^ swap));
        let mut high =
            |block: &Block| 2 * ones.by_ref().take(block.sites).sum::<usize>() > block.sites;
        let mode = (0..blocks.len()).fold(0, |mode, k| mode | usize::from(high(&blocks[k])) << k);
        shares[mode] += 1.0 / 4000.0;
    }
    for (mode, share) in shares.into_iter().enumerate() {
        let chance = |(k, block): (usize, &Block)| match mode >> k & 1 {
            1 => block.exact().1,
            _ => 1.0 - block.exact().1,
        };
        let exact: f64 = blocks.iter().enumerate().map(chance).product();
        assert!(
            (share - exact).abs() < 0.03,
            "{blocks:?}: {share} for {exact}"
        );
    }
}

/// A tenth of the default effort keeps these tests quick, and makes them no easier.
const EFFORT: f64 = 0.1;

#[test]
fn two_modes_get_their_shares_and_their_normaliser() {
    let shapes = [(23, 12.0), (30, 5.0), (40, 8.0), (60, 30.0), (100, 6.0)];
    let cases = shapes
        .into_iter()
        .flat_map(|shape| [0.05, 0.25, 0.6].map(|share| (shape, share)));
    for (seed, ((sites, strength), share)) in cases.enumerate() {
        let block = Block::new(sites, strength, share);
        assert_blocks(&[block], seed % 2 == 1, EFFORT, seed as u64);
    }
}

#[test]
fn groups_that_switch_on_their_own_get_every_combination() {
    let free = Block::new(30, 0.0, 0.3);
    let [a, b, c] = [(12, 16.0, 0.25), (20, 10.0, 0.5), (15, 20.0, 0.7)]
        .map(|(sites, strength, share)| Block::new(sites, strength, share));
    let cases: [&[Block]; 4] = [&[a, free], &[a, b], &[b, free, c], &[a, b, c]];
    for (seed, blocks) in cases.into_iter().enumerate() {
        assert_blocks(blocks, seed % 2 == 1, EFFORT, seed as u64);
    }
}

#[test]
fn a_potts_model_has_a_mode_for_each_state() {
    let (sites, coupling, fields) = (24, 0.4, [0.0, 0.02, 0.05]);
    let block: Vec<f64> = (0..9)
        .map(|k| if k % 4 == 0 { coupling } else { 0.0 })
        .collect();
    let pairs = sites * (sites - 1) / 2;
    let model = Potts::new(&vec![3; sites], &fields.repeat(sites), &block.repeat(pairs)).unwrap();
    let ln_factorial = |n: usize| (1..=n).map(|k| (k as f64).ln()).sum::<f64>();
    let leader = |counts: [usize; 3]| (0..3).max_by_key(|&state| counts[state]).unwrap();
    let mut terms = [Vec::new(), Vec::new(), Vec::new()];
    for (a, b) in (0..=sites).flat_map(|a| (0..=sites - a).map(move |b| (a, b))) {
        let counts = [a, b, sites - a - b];
        let own = |(&n, field): (&usize, f64)| {
            n as f64 * (field + coupling * (n as f64 - 1.0) / 2.0) - ln_factorial(n)
        };
        let term = ln_factorial(sites) + counts.iter().zip(fields).map(own).sum::<f64>();
        terms[leader(counts)].push(term);
    }
    let log_z = log_sum_exp(&terms.concat());
    assert_log_normalizer(&model, EFFORT, 0, log_z);
    let draws = Gibbs::new().effort(EFFORT).sample(&model, 4000, 0).unwrap();
    for (state, terms) in terms.iter().enumerate() {
        let counts = |row: &[u8]| [0, 1, 2].map(|s| row.iter().filter(|&&x| x == s).count());
        let rows = draws.samples.rows().state_rows();
        let share = rows.filter(|row| leader(counts(row)) == state).count() as f64 / 4000.0;
        assert!((share - (log_sum_exp(terms) - log_z).exp()).abs() < 0.03);
    }
}

/// Free bits, but for one row that holds a quarter of the mass and that no other row leads to.
fn needle() -> (DiscreteFamily, Samples) {
    let row: Vec<u8> = (0..26).map(|i| u8::from(i % 5 < 2)).collect();
    let start = Samples::binary(26, row.clone()).unwrap();
    let feature = move |x: &[u8], out: &mut [f64]| out[0] = f64::from(x == row);
    let mut model = DiscreteFamily::new(Domain::Binary(26), 1, feature).unwrap();
    model.parameters_mut()[0] = (2f64.powi(26) / 3.0).ln();
    (model, start)
}

#[test]
fn starts_reveal_a_mode_of_ones_own_model_that_no_search_can_find() {
    let (model, start) = needle();
    let gibbs = Gibbs::new().effort(0.05).starts(start.clone());
    let draws = gibbs.sample(&model, 500, 0).unwrap();
    let rows = draws.samples.rows().state_rows();
    let hits = rows.filter(|row| *row == start.rows().states()).count();
    assert!(draws.is_reliable() && (110..140).contains(&hits), "{hits}");
    let annealing = Annealing::new()
        .effort(0.05)
        .runs(128)
        .max_steps(16)
        .starts(start);
    let found = annealing.log_normalizer(&model, 0).unwrap();
    assert!((found.value - (2f64.powi(26) / 0.75).ln()).abs() < 3.0 * found.standard_error);
}

#[test]
fn too_little_effort_for_a_glass_is_not_trusted() {
    let glass = random_model(150, 3.0, 0);
    let spins = Boltzmann::from_spins(&[0.0; 150], &glass.couplings()).unwrap();
    let draws = Gibbs::new().effort(0.01).sample(&spins, 100, 0).unwrap();
    let found = Annealing::new()
        .effort(0.01)
        .log_normalizer(&spins, 0)
        .unwrap();
    assert!(!draws.is_reliable() && !found.is_reliable(), "{found:?}");
}

#[test]
fn a_temperature_divides_the_log_density() {
    let block = Block::new(30, 6.0, 0.4);
    let cold = Block {
        field: 2.0 * block.field,
        coupling: 2.0 * block.coupling,
        ..block
    };
    let tempered = Tempered::new(joined(&[block], false).0, 0.5).unwrap();
    assert_log_normalizer(&tempered, EFFORT, 0, cold.exact().0);

    let hot = Tempered::new(Boltzmann::new(&[2.0], &[0.0]).unwrap(), 2.0).unwrap();
    let exact = Enumeration::new(&hot).unwrap().log_normalizer(0).unwrap();
    assert!((exact.value - 1f64.exp().ln_1p()).abs() < 1e-12);

    let wide = Tempered::new(Gaussian::standard(1).unwrap(), 4.0).unwrap();
    let draws = Hamiltonian::new().sample(&wide, 4000, 0).unwrap().samples;
    let variance = draws.rows().reals().iter().map(|x| x * x).sum::<f64>() / 4000.0;
    assert!((variance - 4.0).abs() < 0.4, "{variance}");
    assert!(Tempered::new(wide, 0.0).is_err());
}

#[test]
fn a_monitor_can_cancel_every_stage() {
    let model = joined(&[Block::new(30, 12.0, 0.5)], false).0;
    for task in ["searching for modes", "annealing", "drawing rows"] {
        let monitor = Monitor::new(move |step| match step.task == task {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        });
        let draws = Gibbs::new()
            .effort(0.01)
            .monitor(monitor)
            .sample(&model, 10, 0);
        assert_eq!(draws, Err(Error::Input(bregman_core::Error::Cancelled)));
    }
    assert!(model.sample(10, 0).unwrap().is_reliable());
}
