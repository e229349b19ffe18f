use bregman_core::check;
use rayon::prelude::*;

use crate::Error;

/// The strength of the coupling of two sites i < j.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct PairNorm {
    /// The two sites, counted from 0.
    pub sites: [u32; 2],
    /// The mean of the norms that their regressions gave.
    pub norm: f64,
    /// That after the average-product correction.
    pub corrected: f64,
}

/// Merges the [norms](crate::Regression::norms) of separate regressions.
///
/// If each site may keep only some pairs, it keeps those that stand out most from the mean norms so
/// far. A pair that only one of its sites kept has that one's norm. The correction counts all pairs.
#[derive(Debug, Clone)]
pub struct PairNorms {
    most_each: usize,
    /// For each site, the sums of its norms as the regressed one and as the other.
    sums: Vec<[f64; 2]>,
    pairs: Vec<PairNorm>,
}

impl PairNorms {
    /// The bytes of each pair that a site keeps.
    pub const BYTES_EACH: f64 = size_of::<PairNorm>() as f64;

    /// For this many sites, each of which keeps at most `most_each` pairs.
    ///
    /// # Errors
    /// If there is no room for them.
    pub fn new(sites: usize, most_each: usize) -> Result<Self, Error> {
        check::within("the number of sites", sites as f64, 1.0..=u32::MAX.into())?;
        let most_each = most_each.min(sites - 1);
        let room = check::allocation::<PairNorm>("pairs", &[sites, most_each])?;
        Ok(Self {
            most_each,
            sums: vec![[0.0; 2]; sites],
            pairs: Vec::with_capacity(room),
        })
    }

    /// Adds the norms of one site's blocks with every site.
    ///
    /// # Errors
    /// If there is no such site, or the norms are not one for each.
    pub fn add(&mut self, site: usize, norms: &[f64]) -> Result<(), Error> {
        check::length("norms", self.sums.len(), norms.len())?;
        check::within("the site", site as f64, 0.0..=(norms.len() - 1) as f64)?;
        self.sums[site][0] = norms.iter().sum();
        (self.sums.iter_mut().zip(norms)).for_each(|(sums, norm)| sums[1] += norm);
        let mut others = Vec::from_iter((0..norms.len()).filter(|&j| j != site && norms[j] > 0.0));
        if others.len() > self.most_each {
            // Its own norms do not count toward the means, or the first site would see no excess.
            let earlier = |other: usize| self.sums[other][1] - norms[other];
            let total = (0..norms.len()).map(earlier).sum::<f64>();
            let share = self.sums[site][0] / total.max(1e-6 * self.sums[site][0]);
            let excess = |other: usize| norms[other] - share * earlier(other);
            let stronger = |a: &usize, b: &usize| excess(*b).total_cmp(&excess(*a)).then(a.cmp(b));
            others.select_nth_unstable_by(self.most_each, stronger);
            others.truncate(self.most_each);
        }
        self.pairs.extend(others.into_iter().map(|other| PairNorm {
            sites: [site.min(other) as u32, site.max(other) as u32],
            norm: norms[other],
            corrected: 0.0,
        }));
        Ok(())
    }

    /// The pairs that were kept, in row order.
    pub fn finish(self) -> Vec<PairNorm> {
        let Self {
            sums, mut pairs, ..
        } = self;
        pairs.par_sort_unstable_by_key(|pair| pair.sites);
        pairs.dedup_by(|second, first| {
            let is_twin = first.sites == second.sites;
            if is_twin {
                first.norm = 0.5 * (first.norm + second.norm);
            }
            is_twin
        });
        pairs.shrink_to_fit();
        let others = (sums.len() - 1).max(1) as f64;
        let means = Vec::from_iter(
            sums.iter()
                .map(|[own, theirs]| 0.5 * (own + theirs) / others),
        );
        let overall = means.iter().sum::<f64>() / means.len() as f64;
        for pair in &mut pairs {
            let [first, second] = pair.sites.map(|site| means[site as usize]);
            pair.corrected = pair.norm - first * second / overall;
        }
        pairs
    }
}
