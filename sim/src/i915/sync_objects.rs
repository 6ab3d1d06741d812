//! DRM's sync objects, through which Mesa waits for its batches (Linux `drm_syncobj.c`).

use std::sync::{Arc, Mutex};
use std::time::Duration;

use cruller_drm::Errno;
use cruller_drm::i915::{self, FenceFlags, SyncCreateFlags, SyncWaitFlags};
use rustix::time::{ClockId, clock_gettime};

use super::{Handles, Model, UserMemory, require};
use crate::engine::{Sequence, lock};

/// The submission whose end signals it, once there is one.
pub type SyncObject = Arc<Mutex<Option<Sequence>>>;

impl Model {
    pub(super) fn create_sync_object(&self, request: &mut i915::SyncCreate) -> Result<(), Errno> {
        let flags = SyncCreateFlags::from_bits(request.flags).ok_or(Errno::INVAL)?;
        let fence = flags.contains(SyncCreateFlags::SIGNALED).then_some(0);
        request.handle = Handles::add(&self.sync_objects, Arc::new(Mutex::new(fence)))?;
        Ok(())
    }

    pub(super) fn destroy_sync_object(&self, request: &mut i915::SyncDestroy) -> Result<(), Errno> {
        require(request.pad == 0, Errno::INVAL)?;
        Handles::remove(&self.sync_objects, request.handle).map(drop).map_err(|_| Errno::INVAL)
    }

    pub(super) fn wait_for_sync_objects(&self, request: &mut i915::SyncWait, user: &UserMemory) -> Result<(), Errno> {
        let flags = SyncWaitFlags::from_bits(request.flags).ok_or(Errno::INVAL)?;
        let handles: Vec<u32> = user.read(request.handles, request.count_handles)?;
        let fence = |handle| lock(&*Handles::get(&self.sync_objects, handle)?).ok_or(Errno::INVAL);
        let fences = (0..).zip(handles).map(|(index, handle)| Ok((fence(handle)?, index)));
        let fences = fences.collect::<Result<Vec<(Sequence, u32)>, Errno>>()?.into_iter();
        // Submissions end in order.
        let awaited = if flags.contains(SyncWaitFlags::WAIT_ALL) { fences.max() } else { fences.min() };
        let (sequence, index) = awaited.ok_or(Errno::INVAL)?;

        let now = Duration::try_from(clock_gettime(ClockId::Monotonic)).unwrap_or_default();
        let deadline = Duration::from_nanos(request.timeout_nsec.try_into().unwrap_or(0));
        request.first_signaled = index;
        require(self.engine.wait(sequence, Some(deadline.saturating_sub(now))), Errno::TIME)
    }

    /// Those that a submission is to signal. What it waits for was submitted earlier, and so ends first.
    pub(super) fn signalled_by(&self, request: &i915::Execbuffer, user: &UserMemory) -> Result<Vec<SyncObject>, Errno> {
        let mut signalled = Vec::new();
        for fence in user.read::<i915::ExecFence>(request.cliprects_ptr, request.num_cliprects)? {
            let flags = FenceFlags::from_bits(fence.flags).ok_or(Errno::INVAL)?;
            let object = Handles::get(&self.sync_objects, fence.handle)?;
            require(!flags.contains(FenceFlags::WAIT) || lock(&object).is_some(), Errno::INVAL)?;
            signalled.extend(flags.contains(FenceFlags::SIGNAL).then_some(object));
        }
        Ok(signalled)
    }
}
