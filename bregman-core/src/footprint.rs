//! Estimates of memory that need neither the data nor the model's parameters.
//!
//! Sizes are `f64`, so that a product of dimensions cannot overflow.

use std::ops::Add;

use crate::kernel::shards::{self, BLOCK_ROWS};
use crate::shared::states;
use crate::{Domain, Model, Samples};

/// The size of some data, and the threads that will work on them.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Workload {
    /// The set that the rows lie in.
    pub domain: Domain,
    /// The number of rows.
    pub rows: usize,
    /// The sum of their weights, which decides how much noise is drawn.
    pub total_weight: f64,
    /// The number of threads.
    pub threads: usize,
}

impl Workload {
    /// This many rows of weight 1, on this many threads.
    pub fn new(domain: Domain, rows: usize, threads: usize) -> Self {
        Self {
            domain,
            rows,
            total_weight: rows as f64,
            threads: threads.max(1),
        }
    }

    /// These data, on the current rayon pool.
    pub fn of(data: &Samples) -> Self {
        let threads = rayon::current_num_threads();
        Self {
            total_weight: data.total_weight(),
            ..Self::new(data.domain().clone(), data.len(), threads)
        }
    }

    /// This share of the rows and of their weight, as in a fold.
    pub fn part(&self, share: f64) -> Self {
        // A heavy row is split between folds, and so can be in all of them.
        let rows = (share * self.total_weight.max(self.rows as f64)).ceil() as usize;
        Self {
            total_weight: share * self.total_weight,
            ..self.with_rows(rows.min(self.rows))
        }
    }

    /// The same kind of data with another number of rows, each of weight 1.
    pub fn with_rows(&self, rows: usize) -> Self {
        Self::new(self.domain.clone(), rows, self.threads)
    }

    /// The length of a row.
    pub fn columns(&self) -> f64 {
        self.domain.columns() as f64
    }

    /// The bytes of one row's cells.
    pub fn row_bytes(&self) -> f64 {
        self.columns() * if self.domain.is_discrete() { 1.0 } else { 8.0 }
    }

    /// The bytes of the [`Samples`]: the cells and the weights.
    pub fn bytes(&self) -> f64 {
        self.rows as f64 * (self.row_bytes() + 8.0)
    }

    /// The most rows that can differ from each other.
    pub fn distinct_rows(&self) -> usize {
        states::count(&self.domain, self.rows).unwrap_or(self.rows)
    }

    /// What [`Samples::distinct`] takes. Only the weights are taken to be kept.
    pub fn distinct(&self) -> Usage {
        let rows = self.distinct_rows();
        let rounded = |len: f64| len.max(1.0).log2().ceil().exp2();
        // Its hash table has 25 bytes a slot, and holds two sizes while it grows.
        let slots = rounded(rows.max(self.rows.min(1 << 14)) as f64 * 8.0 / 7.0);
        let list = 8.0 * rounded(rows as f64);
        Usage::new(list, 37.5 * slots + list)
    }

    /// What [`Samples::merged`] takes. It copies the rows if any two are the same.
    pub fn merging(&self) -> Usage {
        let Usage { held, working } = self.distinct();
        let copy = self.distinct_rows() as f64 * self.row_bytes();
        Usage::new(held + copy, (working - copy).max(held))
    }

    /// The most rows that the threads work on at one time, each on its own block.
    pub fn rows_in_flight(&self) -> f64 {
        self.rows.min(self.threads.saturating_mul(BLOCK_ROWS)) as f64
    }

    /// The threads that have a block of rows to work on.
    pub fn busy_threads(&self) -> f64 {
        self.threads.min(self.rows.div_ceil(BLOCK_ROWS)) as f64
    }

    /// The bytes of the partial sums when a vector of this length is summed over the rows.
    pub fn sum_bytes(&self, len: f64) -> f64 {
        8.0 * len * shards::live_states(self.rows.div_ceil(BLOCK_ROWS), self.threads)
    }
}

/// The memory of something that is kept between uses, such as an objective, in bytes.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Usage {
    /// What it keeps for as long as it exists.
    pub held: f64,
    /// What more it needs while it is being built or used.
    pub working: f64,
}

impl Usage {
    /// The usage with these two parts.
    pub fn new(held: f64, working: f64) -> Self {
        Self { held, working }
    }

    /// The sum of the parts.
    pub fn peak(self) -> f64 {
        self.held + self.working
    }

    /// Two things that exist together, but are used in turn.
    pub fn in_turn_with(self, other: Self) -> Self {
        Self::new(self.held + other.held, self.working.max(other.working))
    }
}

/// Two things that are used at the same time.
impl Add for Usage {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self::new(self.held + other.held, self.working + other.working)
    }
}

/// The memory that a model takes on a [`Workload`], from which estimators work out their own.
///
/// Each built-in model has a function `footprint`, which gives this before the model exists.
/// Amounts are peaks in bytes, over all the threads, and leave out the data.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Footprint {
    /// The data and the threads.
    pub workload: Workload,
    /// The number of parameters.
    pub parameters: f64,
    /// The number of penalised groups in the [`Layout`](crate::Layout).
    pub groups: f64,
    /// One copy of the model.
    pub model: f64,
    /// What a model caches once it has been evaluated.
    pub cache: f64,
    /// What one thread needs to evaluate ln p and its gradient on a block of rows.
    pub block: f64,
    /// The same for the derivatives in x, apart from the slices that the caller provides.
    pub derivative_block: f64,
    /// What [`Model::prepare`] and [`Model::improper_column`] need while they run.
    pub inspection: f64,
    /// Whether the score is [affine in the parameters](crate::Differentiable::is_linear).
    pub linear: bool,
    /// Building and using [`Model::preconditioner`], if there is one.
    pub preconditioner: Option<f64>,
    /// [`FastPaths::site_objective`](crate::FastPaths::site_objective) with its preconditioner.
    pub site_objective: Option<Usage>,
    /// [`FastPaths::likelihood_objective`](crate::FastPaths::likelihood_objective), likewise.
    pub likelihood_objective: Option<Usage>,
    /// [`FastPaths::score_objective`](crate::FastPaths::score_objective) with its preconditioner.
    pub score_objective: Option<Usage>,
    /// [`FastPaths::score_preconditioner`](crate::FastPaths::score_preconditioner).
    pub score_preconditioner: Option<f64>,
}

impl Footprint {
    /// A model that holds only its parameters, has no fast paths, and copies each block once.
    pub fn new(workload: &Workload, parameters: f64) -> Self {
        let block = BLOCK_ROWS as f64 * workload.row_bytes();
        Self {
            workload: workload.clone(),
            parameters,
            groups: parameters,
            model: 8.0 * parameters,
            cache: 0.0,
            block,
            derivative_block: block,
            inspection: 0.0,
            linear: false,
            preconditioner: None,
            site_objective: None,
            likelihood_objective: None,
            score_objective: None,
            score_preconditioner: None,
        }
    }

    /// The footprint of a model that exists, on these data and the current rayon pool.
    pub fn of(model: &dyn Model, data: &Samples) -> Self {
        let workload = Workload::of(data);
        let own = model.fast_paths().footprint_for(&workload);
        own.unwrap_or_else(|| Self::new(&workload, model.parameters().len() as f64))
    }

    /// The bytes of this many vectors that are as long as the parameters.
    pub fn vectors(&self, count: f64) -> f64 {
        8.0 * count * self.parameters
    }

    /// What [`Model::log_densities`] needs, with its result.
    pub fn log_densities(&self) -> f64 {
        let Workload { rows, .. } = self.workload;
        self.cache + self.workload.busy_threads() * self.block + 8.0 * rows as f64
    }
}
