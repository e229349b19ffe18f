use crate::Stream;

/// A discrete model's conditional laws, in a form that makes Gibbs sampling fast.
///
/// It is built once for all chains, by [`FastPaths::conditionals`](super::FastPaths::conditionals).
/// Each chain has a cache of its own, such as the logit of every state of every site.
pub trait Conditionals: Sync {
    /// The cache of a chain that is at `row`, and ln p there.
    fn start(&self, row: &[u8]) -> (Vec<f64>, f64);

    /// Redraws some sites of `row` in turn, keeps the cache true, and returns the change in ln p.
    fn sweep(&self, row: &mut [u8], cache: &mut [f64], sweep: Sweep<'_>, rng: &mut Stream) -> f64;

    /// Roughly the nanoseconds that a sweep of all the sites takes. Default efforts follow from it.
    fn cost(&self) -> f64;
}

/// The sites that a sweep redraws, and the law that it leaves invariant.
///
/// The logit of a state is `beta` times the model's, plus `tilt` times its entry in `base`.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Sweep<'a> {
    /// The sites, in the order in which to redraw them.
    pub sites: &'a [usize],
    /// The power of p.
    pub beta: f64,
    /// A finite number for each state of each site, site after site.
    pub base: &'a [f64],
    /// The weight of `base`.
    pub tilt: f64,
}

impl Sweep<'_> {
    /// Draws a site's state from the model's `logits`. Its entries of `base` start at `first`.
    #[inline]
    pub fn draw(&self, logits: &[f64], first: usize, scratch: &mut [f64], rng: &mut Stream) -> u8 {
        use rand::RngExt;

        let (masses, mut largest) = (&mut scratch[..logits.len()], f64::NEG_INFINITY);
        for ((mass, logit), base) in masses.iter_mut().zip(logits).zip(&self.base[first..]) {
            // A power of 0 must also undo a state that the model forbids.
            *mass = self.beta * logit.max(f64::MIN) + self.tilt * base;
            largest = largest.max(*mass);
        }
        masses.iter_mut().for_each(|mass| *mass -= largest);
        crate::math::exp(masses);
        crate::shared::states::pick(masses, rng.random()) as u8
    }
}
