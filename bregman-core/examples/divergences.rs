//! Compares generators on one pair of distributions, with one of your own among them.
//!
//! `cargo run -p bregman-core --example divergences`

use bregman_core::generator::{
    Brier, Custom, ItakuraSaito, KullbackLeibler, Logistic, Power, Reversed,
};
use bregman_core::{Error, Generator, divergence};

fn main() -> Result<(), Error> {
    let (target, guess) = ([0.7, 0.2, 0.1], [0.4, 0.4, 0.2]);
    let generators: [&dyn Generator; 7] = [
        &Logistic,
        &Brier,
        &KullbackLeibler,
        &ItakuraSaito,
        &Power::new(1.5)?,
        &Reversed::new(Power::new(1.5)?),
        &Custom::new("exp", |u| [u.exp(); 4])?,
    ];
    println!(
        "{:20} {:>10} {:>20}",
        "generator", "divergence", "data loss at G = -50"
    );
    for generator in generators {
        let divergence = divergence::separable(generator, &target, &guess, &[1.0; 3])?;
        let (mut loss, mut slope) = ([0.0], [0.0]);
        generator.data_loss(&[-50.0], &mut loss, &mut slope);
        println!(
            "{:20} {divergence:10.5} {:20.3e}",
            generator.name(),
            loss[0]
        );
    }
    Ok(())
}
