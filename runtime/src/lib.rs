//! OpenCL objects in safe Rust, batch building and the program cache. docs/runtime.md gives the overview.
//!
//! Callers have checked their arguments against the specification: what can still fail here is a lack of resources.

#![deny(unsafe_code)]

mod buffer;
mod builtins;
mod callbacks;
mod command;
mod compiler;
mod context;
mod device;
mod error;
mod event;
mod executable;
mod gpu;
#[allow(unsafe_code, reason = "memory that the application or the GPU shares with us")]
mod host;
mod image;
mod kernel;
mod launch;
mod ndrange;
mod printf;
mod priority;
mod program;
mod queue;
mod scheduler;
mod self_test;
mod staging;
mod trace;
mod unified;

pub use buffer::{Buffer, MapAccess, Mapped};
pub use command::{Command, Fill, Place, Transfer};
pub use compiler::Compiler;
pub use context::Context;
pub use cruller_kernel_builtins::{Layout, MAX_PATTERN_BYTES, Region};
pub use device::{Device, Limits};
pub use error::{Error, Result};
pub use event::{Event, Failure, Status, Times};
pub use executable::Executable;
pub use host::HostMemory;
pub use image::{ChannelType, Format, Image, ImageDescription, ImageMap, Order, Placement, TexelSide, TexelTransfer};
pub use kernel::{ArgValue, Kernel};
pub use launch::Launch;
pub use ndrange::NdRange;
pub use priority::Priority;
pub use program::{BuildState, BuildStatus, Program};
pub use queue::{Queue, QueueMode, SyncPoint};
pub use self_test::{SelfTest, Step};
pub use unified::{Owner, UnifiedBlock, UnifiedMemory};

use std::sync::{Mutex, MutexGuard, PoisonError};

/// The boundary reports a panic as an error, so a poisoned lock must not turn every later call into one too.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
