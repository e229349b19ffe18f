//! The losses in log space, and the properties that each generator claims for them.

use bregman_core::generator::Generator;

use crate::catalogue::{all, built_in, losses};

fn unbounded_domains() -> impl Iterator<Item = Box<dyn Generator>> {
    built_in()
        .into_iter()
        .filter(|g| g.domain() == (0.0..f64::INFINITY))
}

#[test]
fn properties_hold_exactly_where_they_are_claimed() {
    for g in unbounded_domains() {
        let claimed = g.properties();
        let mut grid = (-40..=40).map(|k| {
            (
                losses(&g, 0.25 * f64::from(k)),
                losses(&g, -0.25 * f64::from(k)),
            )
        });
        let convex = grid
            .clone()
            .all(|(here, _)| here[2] >= 0.0 && here[5] >= 0.0);
        let boosting = grid.all(|(here, mirrored)| {
            approx::relative_eq!(here[0], mirrored[3], max_relative = 1e-14)
        });
        // The noise loss rises and the data loss falls, so these are their infima.
        let least = [
            losses(&g, f64::NEG_INFINITY)[0],
            losses(&g, f64::INFINITY)[3],
        ];
        assert_eq!(claimed.convex, convex, "{g:?}");
        assert_eq!(claimed.boosting, boosting, "{g:?}");
        assert_eq!(
            claimed.bounded_below,
            least.iter().all(|x| x.is_finite()),
            "{g:?}"
        );
        assert_eq!(claimed.s0_vanishes_at_zero, least[0] == 0.0, "{g:?}");
        assert_eq!(claimed.s1_vanishes_at_infinity, least[1] == 0.0, "{g:?}");
    }
}

#[test]
fn infinite_log_ratios_give_the_limits() {
    for g in built_in() {
        let domain = g.domain();
        for (sign, reached) in [
            (-1.0, domain.start == 0.0),
            (1.0, domain.end == f64::INFINITY),
        ] {
            let pairs = losses(&g, sign * f64::INFINITY)
                .into_iter()
                .zip(losses(&g, sign * 1e30));
            for (limit, far) in pairs.filter(|_| reached) {
                assert!(
                    limit == far || limit == far * f64::INFINITY,
                    "{g:?}: {limit}, {far}"
                );
            }
        }
    }
}

#[test]
fn a_nan_is_not_hidden() {
    for g in all() {
        let found = losses(&g, f64::NAN);
        assert!(found[0].is_nan() && found[3].is_nan(), "{g:?}");
    }
}
