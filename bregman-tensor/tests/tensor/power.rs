use approx::assert_relative_eq;
use bregman_tensor::{Cp, Error, PowerIteration, Whitening};

use crate::planted::{Planter, packed};

#[test]
fn orthogonal_components_are_exact_with_either_sign_and_parity() {
    for order in [3, 4] {
        let directions = Planter::new(1).equiangular(8, 4, 0.0);
        let truth = Cp::symmetric(vec![2.0, -1.7, 1.4, -1.0], directions, order)
            .unwrap()
            .normalized();
        let (power, tensor) = (PowerIteration::new(4), packed(&truth));
        for cp in [
            power.clustered(&tensor).unwrap(),
            power.deflated(&tensor).unwrap(),
        ] {
            assert!(cp.matching(&truth).unwrap().worst() > 1.0 - 1e-12);
            assert_relative_eq!(cp.weights(), truth.weights(), epsilon = 1e-10);
        }
    }
}

#[test]
fn correlated_components_need_whitening() {
    let directions = Planter::new(2).equiangular(20, 5, 0.3);
    let truth =
        |order| Cp::symmetric(vec![2.0, 1.75, 1.5, 1.25, 1.0], directions.clone(), order).unwrap();
    let (second, third) = (packed(&truth(2)), packed(&truth(3)));
    assert_eq!(PowerIteration::new(5).clustered(&third).unwrap().rank(), 1);

    let whitening = Whitening::new(&second, 5).unwrap();
    let white = PowerIteration::new(5)
        .clustered(&whitening.apply(&third).unwrap())
        .unwrap();
    let restored = whitening.restore(&white).unwrap();
    assert!(whitening.is_definite());
    assert!(restored.distance(&third.to_dense().unwrap()).unwrap() < 1e-10);
    assert_eq!(
        Whitening::new(&second, 6).unwrap_err(),
        Error::RankDeficient {
            needed: 6,
            found: 5
        }
    );
}
