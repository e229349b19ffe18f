use approx::assert_relative_eq;
use bregman_tensor::faer::Mat;
use bregman_tensor::{Cp, Error, Matching, SymmetricOperator, SymmetricTensor, Tensor};

use crate::planted::Planter;

fn assert_close(a: &[f64], b: &[f64]) {
    assert_relative_eq!(a, b, epsilon = 1e-11, max_relative = 1e-11);
}

#[test]
fn a_mode_product_is_the_explicit_sum() {
    let mut planter = Planter::new(1);
    let tensor = planter.tensor(&[3, 4, 1, 5]);
    for (mode, &length) in tensor.shape().iter().enumerate() {
        let matrix = planter.matrix(length, 2);
        let result = tensor.transform(mode, matrix.as_ref()).unwrap();
        let expected = Tensor::from_fn(result.shape(), |index| {
            let term = |i: usize| {
                let mut source = index.to_vec();
                source[mode] = i;
                tensor.get(&source).unwrap() * matrix[(i, index[mode])]
            };
            (0..length).map(term).sum()
        });
        assert_close(result.as_slice(), expected.unwrap().as_slice());
    }
}

#[test]
fn packed_forms_equal_dense_ones_at_every_order() {
    let mut planter = Planter::new(2);
    for (dim, order) in [(4, 1), (4, 2), (5, 3), (1, 3), (3, 4), (2, 5)] {
        let tensor = SymmetricTensor::symmetrize(&planter.tensor(&vec![dim; order])).unwrap();
        let (dense, matrix) = (tensor.to_dense().unwrap(), planter.matrix(dim, 3));
        assert_eq!(
            dense,
            Tensor::from_fn(dense.shape(), |index| tensor.get(index).unwrap()).unwrap()
        );
        assert_close(
            SymmetricTensor::from_dense(&dense).unwrap().packed(),
            tensor.packed(),
        );
        assert_relative_eq!(tensor.norm(), dense.norm(), max_relative = 1e-13);

        let arguments: Vec<_> = (0..order)
            .map(|mode| (mode > 0).then(|| matrix.col_as_slice(2)))
            .collect();
        let images = tensor.apply(matrix.as_ref()).unwrap();
        assert_close(
            images.col_as_slice(2),
            dense.contract(&arguments).unwrap().as_slice(),
        );

        let expected = (0..order).fold(dense, |dense, mode| {
            dense.transform(mode, matrix.as_ref()).unwrap()
        });
        let transformed = tensor
            .transform(matrix.as_ref())
            .unwrap()
            .to_dense()
            .unwrap();
        assert_close(transformed.as_slice(), expected.as_slice());
    }
}

#[test]
fn a_model_rebuilds_to_its_sum_before_and_after_normalising() {
    let mut planter = Planter::new(3);
    let symmetric =
        |order| Cp::symmetric(vec![1.0, -2.0, 0.0], Planter::new(4).matrix(3, 3), order).unwrap();
    for cp in [
        planter.cp(&[4], 2),
        planter.cp(&[2, 7, 3], 4),
        planter.cp(&[3, 2, 4, 2, 3], 3),
        symmetric(3),
        symmetric(4),
    ] {
        let expected = Tensor::from_fn(&cp.shape(), |index| {
            let term = |r: usize| {
                cp.factors()
                    .iter()
                    .zip(index)
                    .map(|(f, &i)| f[(i, r)])
                    .product::<f64>()
            };
            (0..cp.rank()).map(|r| cp.weights()[r] * term(r)).sum()
        })
        .unwrap();
        let normal = cp.clone().normalized();
        assert_close(cp.to_tensor().unwrap().as_slice(), expected.as_slice());
        assert!(normal.distance(&expected).unwrap() < 1e-13 * expected.norm());
        assert!(normal.weights().is_sorted_by(|a, b| a.abs() >= b.abs()));
        assert!(
            normal
                .factors()
                .iter()
                .flat_map(Mat::col_iter)
                .all(|u| (u.norm_l2() - 1.0).abs() < 1e-14)
        );
        assert!(!cp.is_symmetric() || normal.factors().iter().all(|f| *f == normal.factors()[0]));
        assert!(normal.matching(&cp).unwrap().worst() > 1.0 - 1e-12);
    }
}

#[test]
fn matching_is_the_best_of_all_pairings() {
    for seed in 0..30 {
        let mut planter = Planter::new(seed);
        let (truth, estimate) = (planter.matrix(3, 3), planter.matrix(3, 5));
        let cosine = |i: usize, j: usize| {
            let (a, b) = (truth.col(i), estimate.col(j));
            (a.transpose() * b).abs() / (a.norm_l2() * b.norm_l2())
        };
        let pairings = (0..125)
            .map(|n| [n % 5, n / 5 % 5, n / 25])
            .filter(|[a, b, c]| a != b && b != c && a != c);
        let best = pairings
            .map(|[a, b, c]| cosine(0, a) + cosine(1, b) + cosine(2, c))
            .fold(0.0, f64::max);
        let matching = Matching::of_columns(estimate.as_ref(), truth.as_ref()).unwrap();
        assert_relative_eq!(
            matching.cosines().iter().sum::<f64>(),
            best,
            epsilon = 1e-12
        );
    }
}

#[test]
fn bad_tensors_are_refused_with_the_place() {
    let with = |value| {
        Tensor::from_fn(
            &[2, 2, 2],
            |index| if index == [1, 0, 1] { value } else { 1.0 },
        )
    };
    for value in [f64::NAN, f64::INFINITY] {
        assert!(matches!(with(value), Err(Error::NotFinite { index, .. }) if index == [1, 0, 1]));
    }
    let lopsided = SymmetricTensor::from_dense(&with(4.0).unwrap());
    assert_eq!(
        lopsided,
        Err(Error::NotSymmetric {
            index: vec![1, 0, 1],
            value: 4.0,
            mean: 2.0
        })
    );
    assert!(SymmetricTensor::from_dense(&with(1.0 + 1e-7).unwrap()).is_ok());
    let oblong = Tensor::new(&[1, 2], vec![0.0; 2]).unwrap();
    assert!(matches!(
        SymmetricTensor::from_dense(&oblong),
        Err(Error::NotCubical { .. })
    ));
    assert!(matches!(
        oblong.contract(&[None, Some(&[1.0])]),
        Err(Error::Mismatch { .. })
    ));
    assert!(matches!(
        Tensor::new(&[2, 0], vec![]),
        Err(Error::Empty { .. })
    ));
    assert!(matches!(
        Tensor::new(&[2, 2], vec![0.0]),
        Err(Error::Mismatch { .. })
    ));
    assert!(matches!(
        Tensor::new(&[2], vec![f64::MAX; 2]),
        Err(Error::Overflow)
    ));
    assert!(matches!(
        Tensor::from_fn(&[1 << 20; 3], |_| 0.0),
        Err(Error::TooLarge { .. })
    ));
    assert!(matches!(
        SymmetricTensor::zeros(1 << 30, 4),
        Err(Error::TooLarge { .. })
    ));
    let nan = SymmetricTensor::from_packed(2, 2, &[0.0, f64::NAN, 0.0]);
    assert!(matches!(nan, Err(Error::NotFinite { index, .. }) if index == [0, 1]));
}

#[test]
fn the_least_subnormals_are_not_taken_for_zero() {
    let unit = f64::from_bits(1);
    let tensor = bregman_tensor::Tensor::new(&[2], vec![3.0 * unit, 4.0 * unit]).unwrap();
    assert_eq!(tensor.norm(), 5.0 * unit);
}

#[test]
fn an_absurd_order_is_refused() {
    let factor = bregman_tensor::faer::Mat::full(2, 1, 1.0);
    let refusal = bregman_tensor::Cp::symmetric(vec![1.0], factor, usize::MAX).unwrap_err();
    assert!(refusal.to_string().contains("at most 32"));
}
