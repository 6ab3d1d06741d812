//! DRM's sync objects, through which Mesa waits for its batches (Linux `drm_syncobj.c`).

use std::sync::{Arc, Mutex};
use std::time::Duration;

use cruller_drm::Errno;
use cruller_drm::i915::{self, FenceFlags, SyncCreateFlags, SyncWaitFlags};
use rustix::time::{ClockId, clock_gettime};

use super::{Handles, Model, UserMemory, require};
use crate::engine::lock;
use crate::schedule::Sequence;

/// The submission whose end signals it, once there is one.
pub type SyncObject = Arc<Mutex<Option<Sequence>>>;

impl Model {
    pub(super) fn create_sync_object(&self, request: &mut i915::SyncCreate) -> Result<(), Errno> {
        let flags = SyncCreateFlags::from_bits(request.flags).ok_or(Errno::INVAL)?;
        let fence = flags.contains(SyncCreateFlags::SIGNALED).then_some(0);
        request.handle = Handles::add(&self.file.sync_objects, Arc::new(Mutex::new(fence)))?;
        Ok(())
    }

    pub(super) fn destroy_sync_object(&self, request: &mut i915::SyncDestroy) -> Result<(), Errno> {
        require(request.pad == 0, Errno::INVAL)?;
        Handles::remove(&self.file.sync_objects, request.handle).map(drop).map_err(|_| Errno::INVAL)
    }

    pub(super) fn wait_for_sync_objects(&self, request: &mut i915::SyncWait, user: &UserMemory) -> Result<(), Errno> {
        let flags = SyncWaitFlags::from_bits(request.flags).ok_or(Errno::INVAL)?;
        let handles: Vec<u32> = user.read(request.handles, request.count_handles)?;
        let fence = |handle| lock(&*Handles::get(&self.file.sync_objects, handle)?).ok_or(Errno::INVAL);
        let fences = handles.into_iter().map(fence).collect::<Result<Vec<Sequence>, Errno>>()?;
        require(!fences.is_empty(), Errno::INVAL)?;
        let count = if flags.contains(SyncWaitFlags::WAIT_ALL) { fences.len() } else { 1 };

        let now = Duration::try_from(clock_gettime(ClockId::Monotonic)).unwrap_or_default();
        let deadline = Duration::from_nanos(request.timeout_nsec.try_into().unwrap_or(0));
        require(self.engine.wait(&fences, count, Some(deadline.saturating_sub(now))), Errno::TIME)?;
        let has_ended = |&fence: &Sequence| self.engine.wait(&[fence], 1, Some(Duration::ZERO));
        request.first_signaled = fences.iter().position(has_ended).unwrap_or(0) as u32;
        Ok(())
    }

    /// What a submission waits for, and the objects that it is to signal.
    pub(super) fn fences_of(
        &self,
        request: &i915::Execbuffer,
        user: &UserMemory,
    ) -> Result<(Vec<Sequence>, Vec<SyncObject>), Errno> {
        let (mut awaited, mut signalled) = (Vec::new(), Vec::new());
        for fence in user.read::<i915::ExecFence>(request.cliprects_ptr, request.num_cliprects)? {
            let flags = FenceFlags::from_bits(fence.flags).ok_or(Errno::INVAL)?;
            let object = Handles::get(&self.file.sync_objects, fence.handle)?;
            if flags.contains(FenceFlags::WAIT) {
                awaited.push(lock(&object).ok_or(Errno::INVAL)?);
            }
            signalled.extend(flags.contains(FenceFlags::SIGNAL).then_some(object));
        }
        Ok((awaited, signalled))
    }
}
