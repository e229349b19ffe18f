//! Fast Gibbs sweeps of a Boltzmann machine.

use std::sync::LazyLock;

use bregman_core::kernel::pairs;
use bregman_core::kernel::simd::{Aligned, add_scaled, arch};
use bregman_core::rand::RngExt;
use bregman_core::{Conditionals, Stream, Sweep};
use pulp::{Simd, WithSimd};

/// The logits of 0, 1/256 and so on up to 1.
///
/// One random byte puts a uniform number between two of them, which nearly always decides a
/// site's state without an exponential.
static QUANTILES: LazyLock<[f64; 257]> =
    LazyLock::new(|| std::array::from_fn(|k| (k as f64 / (256 - k) as f64).ln()));

/// A Boltzmann machine as its chains see it. The cache holds each site's logit of a one.
#[derive(Debug)]
pub(super) struct LocalFields {
    /// Padded to whole vectors, as is each row of the couplings.
    fields: Vec<f64>,
    couplings: Aligned,
}

impl LocalFields {
    pub fn new(sites: usize, parameters: &[f64]) -> Self {
        let mut fields = parameters[..sites].to_vec();
        fields.resize(sites.next_multiple_of(8), 0.0);
        let width = fields.len();
        let mut couplings = Aligned::zeros(sites * width);
        for ((i, j), &coupling) in pairs::all(sites).zip(&parameters[sites..]) {
            (couplings[i * width + j], couplings[j * width + i]) = (coupling, coupling);
        }
        Self { fields, couplings }
    }
}

impl Conditionals for LocalFields {
    fn start(&self, row: &[u8]) -> (Vec<f64>, f64) {
        let (mut cache, mut log_density) = (self.fields.clone(), 0.0);
        for (site, couplings) in self.couplings.chunks(cache.len()).enumerate() {
            if row[site] == 1 {
                log_density += cache[site];
                add_scaled(&mut cache, 1.0, couplings);
            }
        }
        (cache, log_density)
    }

    fn sweep(&self, row: &mut [u8], cache: &mut [f64], sweep: Sweep<'_>, rng: &mut Stream) -> f64 {
        arch().dispatch(Flips {
            couplings: &self.couplings,
            row,
            cache,
            sweep,
            rng,
        })
    }

    fn cost(&self) -> f64 {
        let sites = self.fields.len() as f64;
        sites * (6.0 + sites / 40.0)
    }
}

struct Flips<'a> {
    couplings: &'a [f64],
    row: &'a mut [u8],
    cache: &'a mut [f64],
    sweep: Sweep<'a>,
    rng: &'a mut Stream,
}

impl WithSimd for Flips<'_> {
    type Output = f64;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> f64 {
        let Sweep {
            beta, base, tilt, ..
        } = self.sweep;
        let (quantiles, width, mut change) = (&*QUANTILES, self.cache.len(), 0.0);
        for sites in self.sweep.sites.chunks(8) {
            let bytes = self.rng.random::<u64>().to_le_bytes();
            for (&site, byte) in sites.iter().zip(bytes) {
                let (own, bin) = (self.cache[site], usize::from(byte));
                let logit = beta * own + tilt * (base[2 * site + 1] - base[2 * site]);
                let mut one = logit >= quantiles[bin + 1];
                if one != (logit > quantiles[bin]) {
                    let uniform = (bin as f64 + self.rng.random::<f64>()) / 256.0;
                    one = uniform * (1.0 + (-logit).exp()) < 1.0;
                }
                if u8::from(one) == self.row[site] {
                    continue;
                }
                self.row[site] = u8::from(one);
                let sign = 2.0 * f64::from(u8::from(one)) - 1.0;
                change += sign * own;
                let (couplings, _) = S::as_simd_f64s(&self.couplings[site * width..][..width]);
                let (logits, sign) = (S::as_mut_simd_f64s(self.cache).0, simd.splat_f64s(sign));
                for (logit, &coupling) in logits.iter_mut().zip(couplings) {
                    *logit = simd.mul_add_e_f64s(sign, coupling, *logit);
                }
            }
        }
        change
    }
}
