//! What every noise must do: be normalised, and draw what its density says.

use approx::assert_relative_eq;
use bregman_core::{RowBuffer, laws, stream};
use bregman_noise::*;

use crate::catalogue::{
    bernoulli_mixture, categorical_mixture, discrete, gaussian_mixture, on_threads, planar,
};

const DRAWS: usize = 400_000;

/// The probability of every row, with the last column changing fastest.
fn probabilities(noise: &dyn Noise) -> Vec<f64> {
    let levels = noise.domain().levels();
    let mut rows = vec![Vec::new()];
    for &count in &levels {
        let extended = |row: &Vec<u8>| {
            (0..count)
                .map(|state| [row, &[state as u8][..]].concat())
                .collect::<Vec<_>>()
        };
        rows = rows.iter().flat_map(extended).collect();
    }
    let rows = Samples::categorical(levels, rows.concat()).unwrap();
    noise
        .log_densities(&rows)
        .unwrap()
        .into_iter()
        .map(f64::exp)
        .collect()
}

/// The mass of each unit square of [−12, 12]², by the midpoint rule.
fn masses(noise: &dyn Noise) -> Vec<f64> {
    const STEPS: usize = 24 * 25;
    let coordinate = |step: usize| (step as f64 + 0.5) / 25.0 - 12.0;
    let grid = (0..STEPS * STEPS).flat_map(|k| [coordinate(k / STEPS), coordinate(k % STEPS)]);
    let grid = Samples::real(2, grid.collect()).unwrap();
    let mut masses = vec![0.0; 24 * 24];
    for (row, log_density) in grid
        .rows()
        .real_rows()
        .zip(noise.log_densities(&grid).unwrap())
    {
        masses[square(row)] += log_density.exp() / 625.0;
    }
    masses
}

fn square(row: &[f64]) -> usize {
    (row[0] + 12.0) as usize * 24 + (row[1] + 12.0) as usize
}

/// Pearson's test at about five standard deviations, with the rare cells pooled.
#[track_caller]
fn assert_drawn_from(probabilities: &[f64], cells: impl Iterator<Item = usize>) {
    let mut counts = vec![0.0; probabilities.len()];
    cells.for_each(|cell| counts[cell] += 1.0);
    let mut bins = vec![(0.0, 0.0)];
    for (count, probability) in counts.into_iter().zip(probabilities) {
        let expected = probability * DRAWS as f64;
        if expected < 5.0 {
            bins[0] = (bins[0].0 + count, bins[0].1 + expected);
        } else {
            bins.push((count, expected));
        }
    }
    let statistic: f64 = bins
        .iter()
        .map(|(count, expected)| (count - expected).powi(2) / expected.max(1.0))
        .sum();
    let freedom = bins.len() as f64;
    assert!(
        statistic < freedom + 5.0 * (2.0 * freedom).sqrt(),
        "{statistic} on {freedom} bins"
    );
}

#[test]
fn discrete_noise_sums_to_one_and_draws_its_probabilities() {
    for noise in discrete() {
        let (probabilities, levels) = (probabilities(&noise), noise.domain().levels());
        assert_relative_eq!(probabilities.iter().sum::<f64>(), 1.0, epsilon = 1e-12);
        let number = |row: &[u8]| {
            row.iter()
                .zip(&levels)
                .fold(0, |n, (&state, q)| n * q + usize::from(state))
        };
        let draws = noise.sample(DRAWS, 1).unwrap();
        assert_drawn_from(&probabilities, draws.rows().state_rows().map(number));
    }
}

#[test]
fn continuous_noise_integrates_to_one_and_draws_its_density() {
    for noise in planar() {
        let masses = masses(&noise);
        assert_relative_eq!(masses.iter().sum::<f64>(), 1.0, epsilon = 1e-10);
        assert_drawn_from(
            &masses,
            noise
                .sample(DRAWS, 1)
                .unwrap()
                .rows()
                .real_rows()
                .map(square),
        );
    }
}

#[test]
fn each_kind_of_noise_passes_the_public_check() {
    let folded: Box<dyn Noise> = Box::new(Folded::mixture(&gaussian_mixture(3.0)).unwrap());
    for noise in discrete()
        .into_iter()
        .step_by(3)
        .chain(planar())
        .chain([folded])
    {
        laws::noise(&noise).unwrap();
    }
}

#[cfg(feature = "serde")]
#[test]
fn a_saved_noise_draws_the_same_rows() {
    fn round_trip<N: Noise + serde::Serialize + serde::de::DeserializeOwned>(noise: N) {
        let loaded: N = serde_json::from_str(&serde_json::to_string(&noise).unwrap()).unwrap();
        assert_eq!(loaded.sample(20, 0), noise.sample(20, 0));
    }

    round_trip(bernoulli_mixture(5));
    round_trip(categorical_mixture(&[3, 2], vec![0.4, 0.6]));
    round_trip(Folded::mixture(&gaussian_mixture(3.0)).unwrap());
    round_trip(Uniform::new(&bregman_core::Domain::interval(2, 1.0, 3.0)).unwrap());
    assert!(serde_json::from_str::<Bernoulli>(r#"{"probabilities": [1.5]}"#).is_err());
}

#[test]
fn wide_rows_have_the_right_frequencies_and_densities() {
    // Many of these differ by less than one random byte can tell.
    let probabilities: Vec<f64> = (0..101)
        .map(|i| (0.5 + f64::from(i * i) / 10.0) / 1001.0)
        .collect();
    let noise = Bernoulli::new(probabilities.clone()).unwrap();
    let draws = noise.sample(DRAWS, 2).unwrap();
    for (found, p) in Bernoulli::fit(&draws)
        .unwrap()
        .probabilities()
        .iter()
        .zip(&probabilities)
    {
        assert!(
            (found - p).abs() < 4.5 * (p * (1.0 - p) / DRAWS as f64).sqrt(),
            "{found} for {p}"
        );
    }
    for (row, found) in draws
        .rows()
        .state_rows()
        .zip(noise.log_densities(&draws).unwrap())
        .take(300)
    {
        let terms = row
            .iter()
            .zip(&probabilities)
            .map(|(&bit, &p)| if bit == 1 { p } else { 1.0 - p });
        assert_relative_eq!(found, terms.map(f64::ln).sum::<f64>(), max_relative = 1e-13);
    }
}

fn assert_is_weighted_sum<C: Component>(mixture: &Mixture<C>) {
    let rows = mixture.sample(300, 3).unwrap();
    let parts: Vec<_> = mixture
        .components()
        .iter()
        .map(|part| part.log_densities(&rows).unwrap())
        .collect();
    let responsibilities = mixture.responsibilities(&rows).unwrap();
    for (row, found) in mixture
        .log_densities(&rows)
        .unwrap()
        .into_iter()
        .enumerate()
    {
        let terms = parts
            .iter()
            .zip(mixture.weights())
            .map(|(part, weight)| weight * part[row].exp());
        let total: f64 = terms.clone().sum();
        assert_relative_eq!(found, total.ln(), max_relative = 1e-13);
        for (term, &found) in terms.zip(&responsibilities[row * parts.len()..]) {
            assert_relative_eq!(found, term / total, epsilon = 1e-12);
        }
    }
}

#[test]
fn a_mixture_is_the_weighted_sum_of_its_components() {
    assert_is_weighted_sum(&bernoulli_mixture(7));
    assert_is_weighted_sum(&bernoulli_mixture(150));
    assert_is_weighted_sum(&categorical_mixture(&[21; 30], vec![0.1; 10]));
    assert_is_weighted_sum(&gaussian_mixture(3.0));
}

#[test]
fn blocks_of_any_length_work() {
    for noise in discrete().into_iter().chain(planar()) {
        for len in [0, 1, 7, 1000] {
            let (mut rows, mut found) = (RowBuffer::zeros(&noise.domain(), len), vec![0.0; len]);
            noise.draw(&mut stream(0, "test", 0), &mut rows);
            noise.log_density(rows.rows(), &mut found);
            if len > 0 {
                let expected = noise
                    .log_densities(&Samples::new(noise.domain(), rows).unwrap())
                    .unwrap();
                assert_relative_eq!(found[..], expected[..], max_relative = 1e-14);
            }
        }
    }
}

#[test]
fn draws_depend_on_the_seed_but_not_on_the_threads() {
    for noise in discrete().into_iter().chain(planar()) {
        let draws = on_threads(1, || noise.sample(2000, 5));
        assert_eq!(draws, on_threads(5, || noise.sample(2000, 5)));
        assert_ne!(draws, noise.sample(2000, 6));
    }
}
