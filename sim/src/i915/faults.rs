//! Failures on request, for testing what a driver does about them.

use std::io::{self, Write};
use std::sync::atomic::{AtomicU64, Ordering};

use cruller_drm::Errno;

use crate::Fault;

/// Counts calls and submissions, from 1, until the one that is to fail.
pub struct Saboteur {
    fault: Option<(Fault, u64)>,
    count: AtomicU64,
}

impl Saboteur {
    pub fn new(fault: Option<(Fault, u64)>) -> Self {
        Self { fault, count: 0.into() }
    }

    pub fn on_call(&self, request: u32) -> Result<(), Errno> {
        match self.fault {
            Some((Fault::Call(error), turn)) if self.is_now(turn) => {
                let _ = writeln!(io::stderr(), "cruller: the model fails call {turn}, {request:#x}, as asked");
                Err(error)
            }
            _ => Ok(()),
        }
    }

    pub fn hangs_this_batch(&self) -> bool {
        matches!(self.fault, Some((Fault::Hang | Fault::Ban, turn)) if self.is_now(turn))
    }

    /// A file whose contexts keep hanging may make no more (Linux `gem/i915_gem_context.c`, `client_is_banned`).
    pub fn has_banned_the_file(&self) -> bool {
        matches!(self.fault, Some((Fault::Ban, turn)) if self.count.load(Ordering::Relaxed) >= turn)
    }

    fn is_now(&self, turn: u64) -> bool {
        self.count.fetch_add(1, Ordering::Relaxed) + 1 == turn
    }
}
