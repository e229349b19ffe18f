//! Draws from a product of experts exactly and by chains, and compares the two values of ln Z.
//!
//! `cargo run -p bregman-models --example simulate`

use bregman_models::bregman_core::Model;
use bregman_models::{Error, Expert, Experts, Hamiltonian, Normalize, Sample};

fn main() -> Result<(), Error> {
    // As many experts as columns are independent sources, so the model has closed forms.
    let model = Experts::new(Expert::LogCosh, 2, &[1.0, 0.5, -0.75, 1.25])?;
    let chains = Hamiltonian::new();
    let (exact, annealed) = (model.log_normalizer(0)?, chains.log_normalizer(&model, 0)?);
    println!(
        "ln Z is {:.3}, and by annealing {:.3} ± {:.3}",
        exact.value, annealed.value, annealed.standard_error
    );

    for (name, draws) in [
        ("exact draws", model.sample(5000, 0)?),
        ("chains", chains.sample(&model, 5000, 0)?),
    ] {
        let rows = &draws.samples;
        let entropy = exact.value - rows.mean(&model.log_densities(rows)?)?;
        let reliable = draws.is_reliable();
        println!("{name}: entropy {entropy:.2} nats, reliable: {reliable}");
    }
    Ok(())
}
