use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use fearless_simd::Level;
use rand::SeedableRng;
use rand_pcg::Pcg64Mcg;
use rayon::prelude::*;

use crate::{Error, Result};

#[derive(Debug, Default)]
struct Signals {
    cancelled: AtomicBool,
    done: AtomicU64,
    total: AtomicU64,
}

/// How a computation runs, and the handle by which another thread watches or stops it.
///
/// Work is always cut into the same pieces and gathered in the same order, so a result does not
/// depend on the number of threads.
#[derive(Debug, Clone)]
pub struct Job {
    signals: Arc<Signals>,
    level: Level,
    parallel: bool,
    counted: bool,
}

/// The best that this processor has, or at most AVX2 with `AQUAMOTIF_SIMD=avx2` in the environment.
fn usual_level() -> Level {
    static LEVEL: OnceLock<Level> = OnceLock::new();
    *LEVEL.get_or_init(|| {
        let best = Level::new();
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        if std::env::var_os("AQUAMOTIF_SIMD").is_some_and(|name| name == "avx2") {
            return best.as_avx2().map_or(best, Level::Avx2);
        }
        best
    })
}

impl Job {
    /// A job that stays on the calling thread.
    pub fn serial() -> Self {
        Self { signals: Arc::default(), level: usual_level(), parallel: false, counted: true }
    }

    /// A job that spreads over the rayon pool in which it is called.
    pub fn parallel() -> Self {
        Self { parallel: true, ..Self::serial() }
    }

    /// One serial job for each SIMD level that this processor has, the best first.
    pub fn at_each_simd_level() -> Vec<Self> {
        let best = Level::new();
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        let levels = [
            best.as_avx512().map(Level::Avx512),
            best.as_avx2().map(Level::Avx2),
            best.as_sse4_2().map(Level::Sse4_2),
            Some(Level::baseline()),
        ];
        #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
        let levels = [Some(best)];
        levels.into_iter().flatten().map(|level| Self { level, ..Self::serial() }).collect()
    }

    /// Makes the computation return [`Error::Cancelled`] at its next check.
    pub fn cancel(&self) {
        self.signals.cancelled.store(true, Relaxed);
    }

    /// The steps done and the steps in all, of the stage that is running.
    pub fn progress(&self) -> (u64, u64) {
        (self.signals.done.load(Relaxed), self.signals.total.load(Relaxed))
    }

    pub(crate) fn level(&self) -> Level {
        self.level
    }

    pub(crate) fn is_parallel(&self) -> bool {
        self.parallel
    }

    /// The same job for a part of the work whose steps the caller counts itself.
    pub(crate) fn uncounted(&self) -> Self {
        Self { counted: false, ..self.clone() }
    }

    /// The same job for work inside one of its parallel tasks.
    pub(crate) fn within_task(&self) -> Self {
        Self { parallel: false, ..self.uncounted() }
    }

    pub(crate) fn check(&self) -> Result<()> {
        if self.signals.cancelled.load(Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }

    pub(crate) fn begin(&self, steps: usize) {
        if self.counted {
            self.signals.done.store(0, Relaxed);
            self.signals.total.store(steps as u64, Relaxed);
        }
    }

    pub(crate) fn advance(&self, steps: usize) -> Result<()> {
        if self.counted {
            self.signals.done.fetch_add(steps as u64, Relaxed);
        }
        self.check()
    }

    /// Runs one task for each item and returns their results in order.
    pub(crate) fn map<I: Send, T: Send>(
        &self,
        items: impl IntoIterator<Item = I>,
        task: impl Fn(I) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let items: Vec<I> = items.into_iter().collect();
        self.begin(items.len());
        let step = |item| {
            self.check()?;
            let result = task(item)?;
            self.advance(1).map(|()| result)
        };
        if self.parallel && items.len() > 1 {
            items.into_par_iter().with_max_len(1).map(step).collect()
        } else {
            items.into_iter().map(step).collect()
        }
    }

    /// Like [`Self::map`] over `0..count`, for items too light to be a task each.
    pub(crate) fn map_ranges<T: Send>(
        &self,
        count: usize,
        per_task: usize,
        task: impl Fn(Range<usize>) -> Result<Vec<T>> + Sync,
    ) -> Result<Vec<T>> {
        Ok(self.map(ranges(count, per_task), task)?.into_iter().flatten().collect())
    }

    pub(crate) fn join<A: Send, B: Send>(
        &self,
        first: impl FnOnce() -> A + Send,
        second: impl FnOnce() -> B + Send,
    ) -> (A, B) {
        if self.parallel { rayon::join(first, second) } else { (first(), second()) }
    }
}

/// Cuts `0..count` into ranges of `size`, the last one shorter.
pub(crate) fn ranges(count: usize, size: usize) -> impl Iterator<Item = Range<usize>> {
    let size = size.max(1);
    (0..count).step_by(size).map(move |start| start..count.min(start + size))
}

/// The random numbers of one task, which depend on the seed and the task's number alone.
pub(crate) fn task_rng(seed: u64, task: usize) -> Pcg64Mcg {
    Pcg64Mcg::seed_from_u64(seed.rotate_left(32) ^ task as u64)
}
