//! What the runtime knows of a walker, and how that gets to the model.

use crate::KernelNotes;
use std::cell::RefCell;
use std::mem::{self, ManuallyDrop};
use std::sync::{Arc, Mutex};

pub struct WalkerNotes {
    /// All walkers of a launch have the same, and no others do.
    pub launch: u64,
    pub name: String,
    pub kernel: Arc<KernelNotes>,
    /// One of the driver's copy and fill kernels.
    pub is_drivers: bool,
    /// Work-items that fail an assert miss barriers by design.
    pub may_leave_early: bool,
    /// The language promises that a thread's lanes make their volatile accesses in step.
    pub runs_in_step: bool,
    pub spill_bytes: u32,
    pub private_slot: u8,
    pub private_bytes_per_thread: u32,
    pub grid: Grid,
    pub arguments: Vec<Argument>,
    pub regions: Vec<Region>,
}

#[derive(Clone, Copy, Debug)]
pub struct Grid {
    pub offset: [u64; 3],
    pub global: [u32; 3],
    /// Of a whole group.
    pub local: [u32; 3],
    /// The id of the group that this walker numbers 0.
    pub first_group: [u32; 3],
}

pub struct Argument {
    pub name: String,
    pub extent: Extent,
}

#[derive(Clone, Copy)]
pub enum Extent {
    None,
    Local {
        offset: u32,
        bytes: u32,
    },
    /// An index into [`WalkerNotes::regions`].
    Region(usize),
}

/// Global memory that a kernel may reach.
pub struct Region {
    pub role: Role,
    pub slot: Option<u8>,
    /// On devices whose pointers are addresses.
    pub address: Option<u64>,
    /// Regions overlap only within one allocation. A null buffer has no bytes.
    pub allocation: u32,
    pub offset: u64,
    pub bytes: u64,
    pub may_be_written: bool,
    /// Present if the allocation got no contents but from kernels.
    pub written: Option<WrittenBytes>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Buffer(u16),
    Image(u16),
    /// The library keeps order in these two.
    Pipe(u16),
    Printf,
    ProgramData,
    /// Shared memory that is no argument.
    Shared,
}

/// A bit for each byte of an allocation that a kernel has written.
pub type WrittenBytes = Arc<Mutex<Vec<u64>>>;

thread_local! {
    /// Has no destructor, so it is still there when one of the application's submits. It is empty between submissions.
    static ALONGSIDE: RefCell<ManuallyDrop<Vec<WalkerNotes>>> = const { RefCell::new(ManuallyDrop::new(Vec::new())) };
}

/// Offers the notes of a batch's walkers, in order, while `submit` runs. An ioctl is a call on the same thread, so
/// a model in this library finds them, and the ioctl's own bytes stay those that hardware gets.
pub fn alongside<T>(walkers: Vec<WalkerNotes>, submit: impl FnOnce() -> T) -> T {
    if walkers.is_empty() {
        return submit();
    }
    ALONGSIDE.with_borrow_mut(|offered| **offered = walkers);
    let result = submit();
    take_offered();
    result
}

/// The notes of the batch that this thread is submitting.
pub fn take_offered() -> Vec<WalkerNotes> {
    ALONGSIDE.with_borrow_mut(|offered| mem::take(&mut **offered))
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::mpsc::{Sender, channel};
    use std::thread;

    fn walker() -> WalkerNotes {
        WalkerNotes {
            launch: 0,
            name: String::new(),
            kernel: Arc::default(),
            is_drivers: false,
            may_leave_early: false,
            runs_in_step: false,
            spill_bytes: 0,
            private_slot: 0,
            private_bytes_per_thread: 0,
            grid: Grid { offset: [0; 3], global: [1; 3], local: [1; 3], first_group: [0; 3] },
            arguments: Vec::new(),
            regions: Vec::new(),
        }
    }

    fn submit_a_walker() -> usize {
        alongside(vec![walker()], take_offered).len()
    }

    struct SubmitsWhenDropped(Sender<usize>);

    impl Drop for SubmitsWhenDropped {
        fn drop(&mut self) {
            self.0.send(submit_a_walker()).unwrap();
        }
    }

    #[test]
    fn a_destructor_of_the_thread_may_submit() {
        thread_local! {
            static APPLICATIONS: RefCell<Option<SubmitsWhenDropped>> = const { RefCell::new(None) };
        }
        let (sender, receiver) = channel();
        // What a thread uses first is destroyed last.
        let submitter = thread::spawn(|| {
            APPLICATIONS.set(Some(SubmitsWhenDropped(sender)));
            submit_a_walker()
        });
        assert_eq!(submitter.join().unwrap(), 1);
        assert_eq!(receiver.recv(), Ok(1));
    }
}
