//! Recovers five correlated directions from their third moment, by three methods.

use bregman_tensor::faer::Mat;
use bregman_tensor::{Cp, Decomposition, Error, PowerIteration, SymmetricTensor, Whitening};

fn main() -> Result<(), Error> {
    // Each direction is an axis of its own plus a shared one: every pair has cosine 0.5.
    let directions = Mat::from_fn(12, 5, |i, r| f64::from(i == r || i == 11) / 2f64.sqrt());
    let truth = |order| Cp::symmetric(vec![2.0, 1.75, 1.5, 1.25, 1.0], directions.clone(), order);
    let moment = |order| SymmetricTensor::from_dense(&truth(order)?.to_tensor()?);
    let (second, third) = (moment(2)?, moment(3)?);

    let plain = PowerIteration::new(5).deflated(&third)?;
    let whitening = Whitening::new(&second, 5)?;
    let whitened =
        whitening.restore(&PowerIteration::new(5).deflated(&whitening.apply(&third)?)?)?;
    let fit = Decomposition::new(5).fit_symmetric(&third)?;

    for (method, cp) in [
        ("power iteration", &plain),
        ("after whitening", &whitened),
        ("least squares", &fit.cp),
    ] {
        println!(
            "{method:16} worst congruence {:.6}",
            cp.matching(&truth(3)?)?.worst()
        );
    }
    println!("{}", fit.report);
    Ok(())
}
