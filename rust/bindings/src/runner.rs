//! The one way in which a long call runs.

use std::num::NonZeroUsize;
use std::sync::OnceLock;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use aquamotif_core::{Error, Job};
use pyo3::exceptions::{PyKeyboardInterrupt, PyOSError, PyRuntimeError};
use pyo3::prelude::*;

pyo3::import_exception!(aquamotif._base.errors, InputError);
pyo3::import_exception!(aquamotif._base.errors, TooLarge);

/// Work below this many nanoseconds is not worth starting a thread for.
const WORK_PER_THREAD: f64 = 1e6;
/// Work below this is over before anyone could want to interrupt it.
const BRIEF_WORK: f64 = 1e7;
const POLL: Duration = Duration::from_millis(50);
/// After so long a call its scratch memory goes back to the system. The allocator would keep it
/// until the next call, while NumPy takes more.
const LONG_CALL: Duration = Duration::from_millis(250);
const BAR_DELAY: Duration = Duration::from_secs(1);

pub fn to_python(error: Error) -> PyErr {
    match error {
        Error::Cancelled => PyKeyboardInterrupt::new_err(()),
        Error::OutOfMemory { .. } => TooLarge::new_err(error.to_string()),
        Error::TemporaryFile(_) => PyOSError::new_err(error.to_string()),
        _ => InputError::new_err(error.to_string()),
    }
}

/// A call into the core, about to be run.
pub struct Call {
    /// What the progress bar says.
    pub label: &'static str,
    /// A rough guess at its nanoseconds on one thread; when in doubt, too many.
    pub work: f64,
    /// As in scikit-learn, except that `None` is every core.
    pub n_jobs: Option<isize>,
}

impl Call {
    /// Runs `task` without the GIL.
    ///
    /// Unless it is brief it gets a pool of its own, since a pool that outlived the call would hang
    /// in a forked child. The calling thread stays free to watch for Ctrl-C, which only it can see.
    pub fn run<T: Send>(
        self,
        py: Python<'_>,
        task: impl FnOnce(&Job) -> aquamotif_core::Result<T> + Send,
    ) -> PyResult<T> {
        let n_threads = self.n_threads()?;
        if n_threads == 1 && self.work < BRIEF_WORK {
            return py.detach(|| task(&Job::serial())).map_err(to_python);
        }
        let job = if n_threads == 1 { Job::serial() } else { Job::parallel() };
        let pool = rayon::ThreadPoolBuilder::new().num_threads(n_threads).build();
        let pool = pool.map_err(|error| {
            PyRuntimeError::new_err(format!("could not start threads: {error}"))
        })?;
        let (job, mut bar) = (&job, Bar { label: self.label, began: Instant::now(), shown: None });
        let outcome = py.detach(|| {
            pool.in_place_scope(|scope| {
                let (sender, receiver) = mpsc::channel();
                scope.spawn(move |_| drop(sender.send(task(job))));
                loop {
                    match receiver.recv_timeout(POLL) {
                        Ok(result) => return result.map_err(to_python),
                        // The task panicked, and the scope passes that on when it ends.
                        Err(RecvTimeoutError::Disconnected) => {
                            return Err(to_python(Error::Cancelled));
                        }
                        Err(RecvTimeoutError::Timeout) => {
                            Python::attach(|py| {
                                py.check_signals().and_then(|()| bar.show(py, job.progress()))
                            })
                            .inspect_err(|_| job.cancel())?;
                        }
                    }
                }
            })
        });
        if bar.began.elapsed() > LONG_CALL {
            pool.broadcast(|_| mimalloc::collect(true));
        }
        bar.close(py)?;
        outcome
    }

    fn n_threads(&self) -> PyResult<usize> {
        // Counting the cores reads several files, which would cost a small call more than its work.
        static CORES: OnceLock<usize> = OnceLock::new();
        let cores = *CORES
            .get_or_init(|| std::thread::available_parallelism().map_or(1, NonZeroUsize::get));
        let wanted = match self.n_jobs {
            None => cores,
            Some(0) => {
                return Err(InputError::new_err("n_jobs must not be 0; use None for every core"));
            }
            Some(n_jobs @ 1..) => (n_jobs as usize).min(4 * cores),
            Some(n_jobs) => (cores + 1).saturating_sub(n_jobs.unsigned_abs()),
        };
        Ok(wanted.min((self.work / WORK_PER_THREAD) as usize).max(1))
    }
}

struct Bar {
    label: &'static str,
    began: Instant,
    shown: Option<Py<PyAny>>,
}

impl Bar {
    fn show(&mut self, py: Python<'_>, (done, total): (u64, u64)) -> PyResult<()> {
        if self.shown.is_none() && self.began.elapsed() > BAR_DELAY {
            self.shown = Some(
                py.import("aquamotif._base.progress")?
                    .call_method1("KernelBar", (self.label,))?
                    .unbind(),
            );
        }
        self.shown
            .as_ref()
            .map_or(Ok(()), |bar| bar.call_method1(py, "show", (done, total)).map(drop))
    }

    fn close(self, py: Python<'_>) -> PyResult<()> {
        self.shown.map_or(Ok(()), |bar| bar.call_method0(py, "close").map(drop))
    }
}
