//! The render engine: a thread that runs submissions one at a time, and resets a context that hangs.

use std::any::Any;
use std::io::{self, Write};
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicU32, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use crate::schedule::{Schedule, Sequence, Terms};
use crate::streamer::{Batch, ContextImage, Halt, Streamer};

/// A recoverable context is banned at this many hangs. A guess: Linux goes by the time between them.
const HANGS_BEFORE_BAN: u32 = 3;

/// A panic on the engine's thread is handled as a hang, so a poisoned lock holds nothing half done.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A hardware context, and its record of hangs.
pub struct Context {
    image: Mutex<ContextImage>,
    pub recoverable: AtomicBool,
    pub priority: AtomicI64,
    pub hangs: AtomicU32,
}

impl Default for Context {
    fn default() -> Self {
        Self {
            image: Mutex::default(),
            recoverable: AtomicBool::new(true),
            priority: 0.into(),
            hangs: AtomicU32::new(0),
        }
    }
}

impl Context {
    pub fn is_banned(&self) -> bool {
        let limit = if self.recoverable.load(Ordering::Relaxed) { HANGS_BEFORE_BAN } else { 1 };
        self.hangs.load(Ordering::Acquire) >= limit
    }
}

/// One submission.
pub struct Job {
    pub context: Arc<Context>,
    pub must_hang: bool,
    pub batch: Batch,
    /// Owns the memory that `batch` maps, and so comes after it.
    pub _pages: Box<dyn Send>,
}

#[derive(Default)]
struct Queue {
    jobs: Schedule<Job>,
    last_fault: Option<String>,
}

#[derive(Default)]
struct Shared {
    queue: Mutex<Queue>,
    job_queued: Condvar,
    job_completed: Condvar,
    closing: AtomicBool,
}

pub struct Engine {
    shared: Arc<Shared>,
    thread: Option<JoinHandle<()>>,
}

impl Engine {
    pub fn start(streamer: Streamer) -> io::Result<Self> {
        let shared = Arc::<Shared>::default();
        let for_thread = shared.clone();
        let thread = thread::Builder::new().name("cruller-model".into()).spawn(move || for_thread.serve(&streamer))?;
        Ok(Self { shared, thread: Some(thread) })
    }

    pub fn submit(&self, job: Job, terms: Terms) -> Sequence {
        let mut queue = lock(&self.shared.queue);
        let sequence = queue.jobs.add(job, terms);
        // Woken any earlier, the engine would only sleep again on the lock.
        drop(queue);
        self.shared.job_queued.notify_one();
        sequence
    }

    /// Sleeps until so many of these jobs have ended, well or badly, and says whether they did in time.
    pub fn wait(&self, jobs: &[Sequence], count: usize, timeout: Option<Duration>) -> bool {
        let pending = |queue: &mut Queue| jobs.iter().filter(|&&job| queue.jobs.has_ended(job)).count() < count;
        let timeout = timeout.unwrap_or(Duration::MAX);
        let waited = self.shared.job_completed.wait_timeout_while(lock(&self.shared.queue), timeout, pending);
        !pending(&mut waited.unwrap_or_else(PoisonError::into_inner).0)
    }

    /// The jobs that list an object and have not ended.
    pub fn users_of(&self, object: usize) -> Vec<Sequence> {
        lock(&self.shared.queue).jobs.users_of(object)
    }

    pub fn last_fault(&self) -> Option<String> {
        lock(&self.shared.queue).last_fault.clone()
    }
}

impl Drop for Engine {
    /// Abandons what is queued or running, as closing the device file does.
    fn drop(&mut self) {
        let queue = lock(&self.shared.queue);
        self.shared.closing.store(true, Ordering::Relaxed);
        drop(queue);
        self.shared.job_queued.notify_one();
        if let Some(thread) = self.thread.take() {
            // The thread catches its own panics.
            let _ = thread.join();
        }
    }
}

impl Shared {
    fn serve(&self, streamer: &Streamer) {
        while let Some((sequence, job)) = self.next_job() {
            if !job.context.is_banned() {
                self.run(streamer, &job);
            }
            drop(job);
            lock(&self.queue).jobs.end(sequence);
            self.job_completed.notify_all();
        }
    }

    fn next_job(&self) -> Option<(Sequence, Job)> {
        let closing = || self.closing.load(Ordering::Relaxed);
        let queue = self.job_queued.wait_while(lock(&self.queue), |queue| queue.jobs.is_empty() && !closing());
        queue.unwrap_or_else(PoisonError::into_inner).jobs.start_next().filter(|_| !closing())
    }

    fn run(&self, streamer: &Streamer, job: &Job) {
        let mut image = lock(&job.context.image);
        let run = || match job.must_hang {
            true => Err(Halt::Fault("as asked".into())),
            false => streamer.run(&job.batch, &mut image, &self.closing),
        };
        let fault = match panic::catch_unwind(AssertUnwindSafe(run)) {
            Ok(Ok(()) | Err(Halt::Cancelled)) => return,
            Ok(Err(Halt::Fault(fault) | Halt::InWalker(fault))) => fault,
            Err(payload) => format!("the model itself failed: {}", panic_text(&*payload)),
        };
        // This is the model's kernel log: no ioctl could carry the text through a driver that is not ours.
        let _ = writeln!(io::stderr(), "cruller: GPU hang on the {} model: {fault}", streamer.device());
        *image = ContextImage::default();
        lock(&self.queue).last_fault = Some(fault);
        job.context.hangs.fetch_add(1, Ordering::Release);
    }
}

fn panic_text(payload: &dyn Any) -> &str {
    let owned = payload.downcast_ref::<String>().map(String::as_str);
    owned.or_else(|| payload.downcast_ref::<&str>().copied()).unwrap_or("a panic")
}
