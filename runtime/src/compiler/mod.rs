//! Builds: from the disk cache if possible, otherwise by the compiler worker.

mod cache;
mod dependencies;

use cache::{Cache, Key};
use cruller_abi::language::Fp64;
use cruller_abi::protocol::{Failure, Request};
use cruller_abi::worker::Worker;
use cruller_abi::{BuildId, DebugFlags, Program};
use std::path::PathBuf;
use std::time::SystemTime;

pub struct Compiler {
    worker: Worker,
    build_id: Option<BuildId>,
    cache: Option<Cache>,
    pub fp64: Fp64,
    debug: DebugFlags,
}

impl Compiler {
    pub fn new(worker: PathBuf, cache_directory: Option<PathBuf>, fp64: Fp64, debug: DebugFlags) -> Self {
        Self {
            build_id: BuildId::of_worker(&worker).ok(),
            worker: Worker::new(worker),
            // A hit would hide the crash that the flag asks for.
            cache: cache_directory.filter(|_| !debug.crash_worker).map(Cache::new),
            fp64,
            // These change no code, so they must not change the cache key.
            debug: DebugFlags { errors: false, help: false, launches: false, record: false, ..debug },
        }
    }

    /// `None` if the worker is not installed.
    pub fn build_id(&self) -> Option<BuildId> {
        self.build_id
    }

    /// Whether a program has notes just if this compiler writes them.
    pub(crate) fn agrees_on_notes(&self, program: &Program) -> bool {
        program.kernels.iter().all(|kernel| kernel.notes.is_some() == self.debug.notes)
    }

    /// Gives back the worker's memory until the next build.
    pub fn unload(&self) {
        self.worker.stop();
    }

    /// The program, and the build log. The request gets the process's directory and settings.
    pub(crate) fn build(&self, request: Request) -> (Result<Program, Failure>, String) {
        // Hashing and sending that much would take seconds.
        if let Err(cause) = cruller_abi::limits::check_size(&request) {
            return (Err(Failure::Build), format!("error: {cause}\n"));
        }
        // A directory that has been removed holds no headers, and neither does the root.
        let working_dir = std::env::current_dir().map_or("/".into(), PathBuf::into_os_string);
        let debug = DebugFlags { untraced: self.debug.untraced || request.debug.untraced, ..self.debug };
        let request = Request { working_dir, fp64: self.fp64, debug, ..request };
        let cache = self.cache.as_ref().zip(self.build_id).map(|(cache, id)| (cache, Key::new(id, &request)));
        if let Some((program, log)) = cache.as_ref().and_then(|(cache, key)| cache.load(key, &request)) {
            return (Ok(program), log);
        }
        let started = SystemTime::now();
        let response = self.worker.build(&request);
        if let Some((cache, key)) = cache {
            // A cache that cannot be written costs time and nothing else.
            let _ = cache.store(&key, &request, &response, started);
        }
        (response.result, response.log)
    }
}
