//! The edges that the separate regressions of a Potts model gave.

use bregman_core::kernel::pairs;
use bregman_io::archive::{Archive, Arrays};
use bregman_io::ensure;
use bregman_models::PairNorm;

use super::Meta;
use crate::Result;
use crate::edges::{Edge, NORM, Network};

const ARRAY: &str = "pair_norms";

/// What a pair takes here and while it is listed.
pub const LISTING_BYTES: f64 = 144.0;

/// In row order.
pub struct Pairs(pub Vec<PairNorm>);

impl Pairs {
    /// The report's detail that says how many pairs each site kept, if not all.
    pub const EACH: &str = "pairs_kept_per_site";

    pub fn network(&self, meta: &Meta) -> Network {
        let n = meta.variables.schema.len();
        let edge = |pair: &PairNorm| {
            Edge::scored(
                pair.sites[0] as usize,
                pair.sites[1] as usize,
                pair.corrected,
            )
        };
        let mut network = Network::new(n, self.0.iter().map(edge).collect());
        let mut norms = Vec::from_iter(self.0.iter().map(|pair| pair.norm));
        if meta.report.details.contains_key(Self::EACH) {
            network.know_only_edges();
        } else {
            let listed = std::mem::replace(&mut norms, vec![0.0; pairs::count(n)]);
            (network.edges.iter().zip(listed))
                .for_each(|(edge, norm)| norms[network.position(edge)] = norm);
        }
        network.add(NORM, Some("norm"), norms);
        if meta.variables.sites.is_none() {
            network.nominal = vec![true; n];
        }
        network
    }

    pub fn add_to<'a>(&'a self, arrays: &mut Arrays<'a>) {
        arrays.add_pieces(ARRAY, &[self.0.len(), 4], |emit| {
            let row = |it: &PairNorm| {
                [
                    it.sites[0].into(),
                    it.sites[1].into(),
                    it.norm,
                    it.corrected,
                ]
            };
            (self.0.chunks(1024))
                .try_for_each(|piece| emit(&Vec::from_iter(piece.iter().flat_map(row))))
        });
    }

    pub fn load(archive: &mut Archive, sites: usize) -> Result<Option<Self>> {
        let Some(rows) = archive.take_optional(ARRAY, &[archive.rows(ARRAY), 4])? else {
            return Ok(None);
        };
        let (rows, _) = rows.as_chunks::<4>();
        let is_pair = |&[i, j, ..]: &[f64; 4]| {
            0.0 <= i && i < j && j < sites as f64 && i.fract() + j.fract() == 0.0
        };
        ensure!(
            rows.iter().all(is_pair) && rows.is_sorted_by(|a, b| a[..2] < b[..2]),
            "the array {ARRAY} does not list pairs of sites in order"
        );
        let pair = |&[i, j, norm, corrected]: &[f64; 4]| PairNorm {
            sites: [i as u32, j as u32],
            norm,
            corrected,
        };
        Ok(Some(Self(rows.iter().map(pair).collect())))
    }
}
