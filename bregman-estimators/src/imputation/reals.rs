//! The gaps of real rows, under a normal law or one that is truncated at zero.

use bregman_core::kernel::shards;
use bregman_core::kernel::simd::{add_scaled, dot};
use bregman_core::rand::RngExt;
use bregman_core::rand::seq::SliceRandom;
use bregman_core::shared::moments::Moments;
use bregman_core::{Domain, GapLaw, Samples, Scaling, Stream};

use super::filling::{Filling, Plan, TASK_ROWS};
use super::gaps::{GAP, Gaps, Incomplete};
use super::normal::{factorise, inverse_root, positive_quantile, quantile};

/// The Gibbs sweeps that lead from a normal draw to a truncated one.
const SWEEPS: usize = 4;

pub(super) struct Normal<'a> {
    gaps: &'a Gaps,
    scaling: &'a Scaling,
    linear: &'a [f64],
    precision: &'a [f64],
    /// The factor on each column's conditional deviation.
    widths: Vec<f64>,
}

/// The law exp(−½zᵀKz + bᵀz) of one row's gaps.
struct Conditional {
    sites: Vec<usize>,
    linear: Vec<f64>,
    precision: Vec<f64>,
}

impl<'a> Normal<'a> {
    /// `None` unless `law` is normal.
    pub fn new(gaps: &'a Gaps, law: GapLaw<'a>, widened: bool) -> Option<Self> {
        let GapLaw::Normal {
            scaling,
            linear,
            precision,
        } = law
        else {
            return None;
        };
        // A regression on k terms leaves only (N − k)/N of its noise in the residuals. Gaps with so
        // little noise would make the fit sharper in each round, until with few rows it collapsed.
        let width = |(site, slopes): (usize, &[f64])| {
            let terms = slopes.iter().filter(|&&slope| slope != 0.0).count() as f64;
            let unbiased = gaps.weight / (gaps.weight - terms).max(0.0);
            let column = &gaps.columns[site];
            let whole = column.variance * column.weight / (column.weight - 1.0).max(1.0);
            let most = whole / scaling.scale()[site].powi(2) * slopes[site];
            match widened {
                true => unbiased.min(most).max(1.0).sqrt(),
                false => 1.0,
            }
        };
        Some(Self {
            widths: Vec::from_iter(precision.chunks(linear.len()).enumerate().map(width)),
            gaps,
            scaling,
            linear,
            precision,
        })
    }

    fn given(&self, row: &Incomplete) -> Conditional {
        let (d, sites, cells) = (
            self.linear.len(),
            self.gaps.open(row),
            self.gaps.row(row.row),
        );
        let units = self.scaling.centre().iter().zip(self.scaling.scale());
        let standardise = |(&x, (centre, scale)): (&f64, (&f64, &f64))| match x == GAP {
            true => 0.0,
            false => (x - centre) / scale,
        };
        let known: Vec<f64> = cells.reals().iter().zip(units).map(standardise).collect();
        let slopes = |i: usize| &self.precision[i * d..][..d];
        let pull = |&i: &usize| self.linear[i] - dot(slopes(i), &known);
        let block = |&i: &usize| sites.iter().map(move |&j| slopes(i)[j]);
        Conditional {
            linear: sites.iter().map(pull).collect(),
            precision: sites.iter().flat_map(block).collect(),
            sites,
        }
    }

    /// The mean of the untruncated law, and the R whose RRᵀ is its widened covariance.
    fn moments(&self, law: &Conditional) -> Option<(Vec<f64>, Vec<f64>)> {
        let m = law.sites.len();
        let mut root = inverse_root(law.precision.clone(), m)?;
        let mut half = vec![0.0; m];
        for (row, &pull) in root.chunks(m.max(1)).zip(&law.linear) {
            add_scaled(&mut half, pull, row);
        }
        let mean = root.chunks(m.max(1)).map(|row| dot(row, &half)).collect();
        for (row, &site) in root.chunks_mut(m.max(1)).zip(&law.sites) {
            row.iter_mut().for_each(|entry| *entry *= self.widths[site]);
        }
        Some((mean, root))
    }

    /// Appends a row whose open gaps hold these standardised values.
    fn append(&self, row: &Incomplete, values: &[f64], out: &mut Filling) {
        let mut values = values.iter();
        self.gaps.append(row, &mut out.cells, |site| {
            let value = values.next().copied().unwrap_or(0.0);
            self.scaling.centre()[site] + self.scaling.scale()[site] * value
        });
    }

    /// Every row with the means in its gaps. `None` if their law is truncated, or no distribution.
    pub fn means(&self) -> Option<Filling> {
        matches!(self.gaps.domain, Domain::Real(_)).then_some(())?;
        Filling::collect(self.gaps, |rows, out| {
            (rows.iter()).try_for_each(|row| self.append_mean(row, out).map(drop))
        })
    }

    /// Appends a row with the means in its gaps. Gives their columns and the root of their covariance.
    fn append_mean(&self, row: &Incomplete, out: &mut Filling) -> Option<(Vec<usize>, Vec<f64>)> {
        let law = self.given(row);
        let (mean, root) = self.moments(&law)?;
        self.append(row, &mean, out);
        out.sources.push(row.row);
        out.weights.push(self.gaps.data.weights()[row.row]);
        Some((law.sites, root))
    }

    /// Writes draws of `rows` to `out`. `None` if their law is no distribution.
    pub fn fill(&self, rows: &[Incomplete], plan: &Plan, out: &mut Filling) -> Option<()> {
        let truncated = matches!(self.gaps.domain, Domain::NonNegative(_));
        for row in rows {
            let (law, mut rng) = (self.given(row), plan.stream(row));
            let (m, copies) = (law.sites.len(), plan.copies(self.gaps, row));
            let mut tails = || tails(copies, m, !plan.whole, &mut rng);
            let (first, mut draws) = (tails(), vec![0.0; copies * m]);
            if let Some((mean, root)) = self.moments(&law) {
                for (draw, tails) in draws.chunks_mut(m.max(1)).zip(first.chunks(m.max(1))) {
                    let normals: Vec<f64> = tails.iter().map(|&tail| quantile(tail)).collect();
                    for ((z, mean), row) in draw.iter_mut().zip(&mean).zip(root.chunks(m)) {
                        *z = mean + dot(row, &normals);
                    }
                }
            } else if !truncated {
                return None;
            }
            if truncated {
                draws.iter_mut().for_each(|z| *z = z.max(0.0));
                for _ in 0..if m > 1 { SWEEPS } else { m } {
                    self.sweep(&law, &tails(), &mut draws)?;
                }
            }
            draws.iter().all(|z| z.abs() < 1e100).then_some(())?;
            (0..copies).for_each(|copy| self.append(row, &draws[copy * m..][..m], out));
            out.share_out(self.gaps, row, plan);
        }
        Some(())
    }

    /// Redraws each gap of each copy from its truncated normal law, given the others.
    fn sweep(&self, law: &Conditional, tails: &[f64], draws: &mut [f64]) -> Option<()> {
        let m = law.sites.len();
        for (k, slopes) in law.precision.chunks(m).enumerate() {
            let variance = Some(slopes[k].recip()).filter(|v| *v > 0.0 && v.is_finite())?;
            let deviation = variance.sqrt() * self.widths[law.sites[k]];
            for (draw, tails) in draws.chunks_mut(m).zip(tails.chunks(m)) {
                draw[k] = 0.0;
                let mean = variance * (law.linear[k] - dot(slopes, draw));
                draw[k] = positive_quantile(mean, deviation, tails[k]);
            }
        }
        Some(())
    }

    /// A table of 2d rows with the expected mean and covariance of the filled one.
    ///
    /// `None` if the law is no distribution.
    pub fn expected_table(&self) -> Option<Samples> {
        let (gaps, d) = (self.gaps, self.linear.len());
        let scale = self.scaling.scale();
        let step = |state: &mut Option<(Vec<Filling>, Vec<f64>)>, range: std::ops::Range<usize>| {
            *state = state.take().and_then(|(mut parts, mut scatter)| {
                let mut part = Filling::empty(gaps);
                for row in &gaps.incomplete[range] {
                    let weight = gaps.data.weights()[row.row];
                    let (sites, root) = self.append_mean(row, &mut part)?;
                    let rows = || sites.iter().zip(root.chunks(sites.len().max(1)));
                    for (&i, own) in rows() {
                        for (&j, other) in rows() {
                            scatter[i * d + j] += weight * scale[i] * scale[j] * dot(own, other);
                        }
                    }
                }
                parts.push(part);
                Some((parts, scatter))
            });
        };
        let (parts, scatter) = shards::fold(
            gaps.incomplete.len(),
            TASK_ROWS.max(d),
            || Some((Vec::new(), vec![0.0; d * d])),
            step,
            |left, right| {
                *left = left.take().zip(right).map(|(mut left, right)| {
                    left.0.extend(right.0);
                    add_scaled(&mut left.1, 1.0, &right.1);
                    left
                });
            },
        )?;
        let means = Filling::joined(gaps, parts).into_samples(gaps).ok()?;
        let Moments {
            mean,
            covariance: mut root,
        } = Moments::new(&means);
        add_scaled(&mut root, gaps.weight.recip(), &scatter);
        factorise(&mut root, d);
        let mut cells = Vec::with_capacity(2 * d * d);
        for k in 0..d {
            for reach in [-1.0, 1.0].map(|sign| sign * (d as f64).sqrt()) {
                cells.extend((0..d).map(|i| mean[i] + reach * root[i * d + k]));
            }
        }
        let weights = vec![0.5 * gaps.weight / d as f64; 2 * d];
        Samples::real(d, cells).ok()?.with_weights(weights).ok()
    }
}

/// Uniform numbers for `m` gaps of each copy. If `stratified`, each gap's cover its range evenly.
fn tails(copies: usize, m: usize, stratified: bool, rng: &mut Stream) -> Vec<f64> {
    let mut tails: Vec<f64> = (0..copies * m).map(|_| 1.0 - rng.random::<f64>()).collect();
    let mut strata: Vec<usize> = (0..copies).collect();
    for gap in (0..m).filter(|_| stratified) {
        strata.shuffle(rng);
        for (tail, &stratum) in tails[gap..].iter_mut().step_by(m).zip(&strata) {
            *tail = (stratum as f64 + *tail) / copies as f64;
        }
    }
    tails
}
