//! Learns a mixture from unlabelled rows, then finds the two directions that a target depends on.

use bregman_noise::{Gaussian, GaussianMixture, Noise};
use bregman_scores::bregman_tensor::Matching;
use bregman_scores::faer::mat;
use bregman_scores::{Features, Target};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let cluster = |centre: f64| Gaussian::independent(vec![centre, 0.0, -centre, 0.0], &[1.0; 4]);
    let density = GaussianMixture::new(vec![0.5, 0.5], vec![cluster(-1.0)?, cluster(1.0)?])?;
    let (unlabelled, labelled) = (density.sample(50_000, 1)?, density.sample(50_000, 2)?);
    let y = labelled
        .rows()
        .real_rows()
        .map(|x| (x[0] + x[1]).tanh() + (x[1] + x[3] - 0.5).tanh());

    let score = GaussianMixture::fit(&unlabelled, 2, 0)?;
    let fit = Features::new(2)
        .order(3)
        .fit(&score, &labelled, &Target::real(y.collect())?)?;

    let truth = mat![[1.0, 0.0], [1.0, 1.0], [0.0, 0.0], [0.0, 1.0]];
    let matching = Matching::of_columns(fit.directions.vectors(), truth.as_ref())?;
    println!(
        "{}\ncosines to the true directions: {:.4?}",
        fit.report,
        matching.cosines()
    );
    Ok(())
}
