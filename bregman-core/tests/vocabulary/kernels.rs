use approx::assert_abs_diff_eq;
use bregman_core::kernel::bits::BitBlock;
use bregman_core::kernel::{shards, simd};
use bregman_core::rand::RngExt;
use bregman_core::{Layout, Role, stream};

#[test]
fn bit_products_equal_dense_ones() {
    for case in 0..40 {
        let mut rng = stream(0, "bit products", case);
        let (rows, columns) = (rng.random_range(1..200), rng.random_range(1..200));
        let (width, density) = (8 * rng.random_range(1..=8), rng.random());
        let x: Vec<u8> = (0..rows * columns)
            .map(|_| rng.random_bool(density).into())
            .collect();
        let block = BitBlock::new(columns, x.chunks(columns));
        let table: Vec<f64> = (0..200 * width).map(|_| rng.random()).collect();
        let (mut forward, mut backward) = (vec![1.0; rows * width], vec![1.0; columns * width]);
        block.add_product(&table[..columns * width], width, &mut forward);
        block.add_transposed_product(&table[..rows * width], width, &mut backward);
        for r in 0..rows {
            for c in (0..columns).filter(|c| x[r * columns + c] == 1) {
                for k in 0..width {
                    forward[r * width + k] -= table[c * width + k];
                    backward[c * width + k] -= table[r * width + k];
                }
            }
        }
        for left in forward.into_iter().chain(backward) {
            assert_abs_diff_eq!(left, 1.0, epsilon = 1e-11);
        }
    }
}

#[test]
fn triangular_bit_products_equal_dense_ones_on_and_above_the_diagonal() {
    for case in 0..40 {
        let mut rng = stream(0, "triangular bit products", case);
        let (rows, columns) = (rng.random_range(1..300), rng.random_range(1..200));
        let (width, first) = (16 * rng.random_range(1..=4), rng.random_range(0..columns));
        let density = rng.random();
        let x: Vec<u8> = (0..rows * columns)
            .map(|_| rng.random_bool(density).into())
            .collect();
        let block = BitBlock::new(columns, x.chunks(columns));
        let is_upper = |cell: usize| cell / width <= first + cell % width;
        // Small whole numbers are summed exactly in any order.
        let table: Vec<f32> = (0..300 * width)
            .map(|_| rng.random_range(-9..9) as f32)
            .collect();
        let upper = |cell: usize| if is_upper(cell) { table[cell] } else { 0.0 };
        let upper: Vec<f32> = (0..columns * width).map(upper).collect();
        let (mut forward, mut backward) = (vec![0.0; rows * width], vec![0.0; columns * width]);
        block.add_upper_product(&upper, width, first, &mut forward);
        block.add_upper_transposed_product(&table[..rows * width], width, first, &mut backward);
        let bit = |r: usize, c: usize| f32::from(x[r * columns + c]);
        for (cell, &found) in forward.iter().enumerate() {
            let terms =
                (0..columns).map(|c| bit(cell / width, c) * upper[c * width + cell % width]);
            assert_eq!(found, terms.sum::<f32>(), "case {case}");
        }
        for (cell, &found) in backward
            .iter()
            .enumerate()
            .filter(|(cell, _)| is_upper(*cell))
        {
            let terms = (0..rows).map(|r| bit(r, cell / width) * table[r * width + cell % width]);
            assert_eq!(found, terms.sum::<f32>(), "case {case}");
        }
    }
}

#[test]
fn shards_visit_every_item_once_and_in_order() {
    for len in [0, 1, 7, 1000] {
        let seen = shards::fold(len, 3, Vec::new, Extend::extend, Extend::extend);
        assert_eq!(seen, (0..len).collect::<Vec<usize>>());
    }
}

#[test]
fn dot_sums_the_squares() {
    for len in 0..100 {
        let values: Vec<f64> = (1..=len).map(f64::from).collect();
        assert_eq!(
            simd::dot(&values, &values),
            f64::from(len * (len + 1) * (2 * len + 1) / 6)
        );
    }
}

#[test]
fn layout_groups_tile_the_parameters() {
    let layout = Layout::new()
        .fields(vec![2, 3, 4])
        .couplings(vec![2, 3, 4])
        .free(1)
        .experts(1, 5);
    let groups: Vec<_> = layout
        .groups()
        .map(|group| (group.role, group.range))
        .collect();
    assert_eq!(groups[4], (Role::Coupling(0, 2), 15..23));
    assert_eq!(groups[7], (Role::Expert(0), 36..41));
    assert_eq!(layout.len(), 41);
    assert_eq!(
        layout.penalised_ranges().collect::<Vec<_>>(),
        [9..35, 36..41]
    );
}
