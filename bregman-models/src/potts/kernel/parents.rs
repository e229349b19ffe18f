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

/// Puts the rows in the order in which Prim's algorithm would add them to a tree of parents.
///
/// Every cluster of relatives is then contiguous, so a block holds its rows' best parents.
pub fn sort_by_kinship<T: Copy>(rows: &mut [(&[u8], T)], commonest: &[u8]) {
    let (sites, groups) = (commonest.len(), rows.len().div_ceil(GROUP));
    let mut columns = vec![[0u8; GROUP]; groups * sites];
    // Rows that are in the tree, like those that pad a group, are too long to be chosen.
    let mut lengths = vec![[i32::MAX / 2; GROUP]; groups];
    let unusual = |row: &[u8]| Vec::from_iter((0..sites).filter(|&at| row[at] != commonest[at]));
    let place = |columns: &mut [[u8; GROUP]], n: usize, row: &[u8]| {
        for (column, &state) in columns[n / GROUP * sites..].iter_mut().zip(row) {
            column[n % GROUP] = state;
        }
    };
    for (n, &(row, _)) in rows.iter().enumerate() {
        lengths[n / GROUP][n % GROUP] = unusual(row).len() as i32;
        place(&mut columns, n, row);
    }
    let (mut shortest, mut next) = (lengths.clone(), 0);
    // The tree grows from the end, so that the rows outside it stay together.
    for last in (0..rows.len()).rev() {
        let row = rows[next].0;
        rows.swap(next, last);
        place(&mut columns, next, rows[next].0);
        for all in [&mut lengths, &mut shortest].map(|all| all.as_flattened_mut()) {
            (all[next], all[last]) = (all[last], i32::MAX / 2);
        }
        let (features, mut least) = (unusual(row), i32::MAX);
        let outside = columns.chunks(sites).zip(&lengths[..last.div_ceil(GROUP)]);
        vectorised(
            #[inline(always)]
            |_| {
                for (group, (columns, &lengths)) in outside.enumerate() {
                    let growths = growths(row, &features, columns, lengths);
                    let (shortest, mut lowest) = (&mut shortest[group], least);
                    for (length, growth) in shortest.iter_mut().zip(growths) {
                        *length = (*length).min(features.len() as i32 + growth);
                        lowest = lowest.min(*length);
                    }
                    if lowest < least {
                        let lane = shortest.iter().position(|&length| length == lowest);
                        (least, next) = (lowest, group * GROUP + lane.unwrap_or(0));
                    }
                }
            },
        );
    }
    rows.reverse();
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
