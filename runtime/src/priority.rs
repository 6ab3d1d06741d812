//! How urgent a queue's commands are.

use cruller_drm::{Errno, i915};
use std::io;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Priority {
    Low,
    #[default]
    Medium,
    High,
}

impl Priority {
    /// Halfway to the kernel's limits, which leaves a compositor room above.
    pub(crate) fn apply_to(self, context: &cruller_drm::Context) -> io::Result<()> {
        let priority = match self {
            Self::Low => i915::priority::MIN_USER_PRIORITY / 2,
            Self::Medium => return Ok(()),
            Self::High => i915::priority::MAX_USER_PRIORITY / 2,
        };
        match context.set_priority(priority) {
            // It is only a hint, and most processes may not raise theirs.
            Err(error) if Errno::from_io_error(&error) == Some(Errno::PERM) => Ok(()),
            outcome => outcome,
        }
    }
}
