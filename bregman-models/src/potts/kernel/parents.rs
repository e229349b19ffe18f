use bregman_core::kernel::elementary::vectorised;

/// Earlier rows that are compared with at a time: a cache line of states.
const GROUP: usize = 64;

/// For each row, the earlier one that leaves it the fewest features to list, if any helps.
///
/// A row lists its features, and its parent's, that are neither shared nor a `commonest` state.
pub fn parents(rows: &[&[u8]], commonest: &[u8]) -> Vec<Option<usize>> {
    let (sites, groups) = (commonest.len(), rows.len().div_ceil(GROUP));
    let mut columns = vec![[0u8; GROUP]; groups * sites];
    // Rows that are yet to come are too long to be chosen.
    let mut lengths = vec![[i32::MAX; GROUP]; groups];
    let (mut parents, mut features) = (Vec::with_capacity(rows.len()), Vec::new());
    for (n, &row) in rows.iter().enumerate() {
        features.clear();
        features.extend((0..sites).filter(|&site| row[site] != commonest[site]));
        let earlier = columns.chunks(sites).zip(&lengths[..n.div_ceil(GROUP)]);
        let (mut least, mut parent) = (0, None);
        vectorised(
            #[inline(always)]
            |_| {
                for (group, (columns, &lengths)) in earlier.enumerate() {
                    let growths = growths(row, &features, columns, lengths);
                    let mut lowest = least;
                    for growth in growths {
                        lowest = lowest.min(growth);
                    }
                    if lowest < least {
                        let lane = growths.iter().position(|&growth| growth == lowest);
                        (least, parent) = (lowest, lane.map(|lane| group * GROUP + lane));
                    }
                }
            },
        );
        parents.push(parent);
        lengths[n / GROUP][n % GROUP] = features.len() as i32;
        for (column, &state) in columns[n / GROUP * sites..].iter_mut().zip(row) {
            column[n % GROUP] = state;
        }
    }
    parents
}

/// How much longer the list of `row` would be with each row of a group as its parent.
#[inline(always)]
fn growths(
    row: &[u8],
    features: &[usize],
    columns: &[[u8; GROUP]],
    mut lengths: [i32; GROUP],
) -> [i32; GROUP] {
    for sites in features.chunks(u8::MAX.into()) {
        let mut shared = [0u8; GROUP];
        for &site in sites {
            for (count, &other) in shared.iter_mut().zip(&columns[site]) {
                *count += u8::from(other == row[site]);
            }
        }
        for (length, &count) in lengths.iter_mut().zip(&shared) {
            *length -= 2 * i32::from(count);
        }
    }
    lengths
}
