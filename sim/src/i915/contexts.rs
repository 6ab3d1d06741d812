//! Contexts and address spaces (Linux `gem/i915_gem_context.c`).
//!
//! An address space here is only a name: each submission maps exactly the objects that it lists.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use cruller_drm::Errno;
use cruller_drm::i915::{self, ContextFlags, context_param, priority};

use super::{Handles, Model, require};
use crate::engine::Context;

impl Model {
    pub(super) fn context(&self, id: u32) -> Result<Arc<Context>, Errno> {
        if id == 0 { Ok(self.file.default_context.clone()) } else { Handles::get(&self.file.contexts, id) }
    }

    pub(super) fn create_context(&self, request: &mut i915::ContextCreate) -> Result<(), Errno> {
        let flags = ContextFlags::from_bits(request.flags).ok_or(Errno::INVAL)?;
        require(!flags.contains(ContextFlags::USE_EXTENSIONS) || request.extensions == 0, Errno::INVAL)?;
        require(flags.is_empty() || !self.is_old_linux, Errno::INVAL)?;
        require(!self.saboteur.has_banned_the_file(), Errno::IO)?;
        request.ctx_id = Handles::add(&self.file.contexts, Arc::default())?;
        Ok(())
    }

    pub(super) fn destroy_context(&self, request: &mut i915::ContextDestroy) -> Result<(), Errno> {
        require(request.pad == 0, Errno::INVAL)?;
        Handles::remove(&self.file.contexts, request.ctx_id).map(drop)
    }

    pub(super) fn get_context_param(&self, request: &mut i915::ContextGetParam) -> Result<(), Errno> {
        let context = self.context(request.ctx_id)?;
        request.size = 0;
        request.value = match request.param {
            context_param::GTT_SIZE => self.address_space_size(),
            context_param::PRIORITY => context.priority.load(Ordering::Relaxed) as u64,
            _ if self.is_old_linux => return Err(Errno::INVAL),
            context_param::RECOVERABLE => context.recoverable.load(Ordering::Relaxed).into(),
            context_param::VM => self.new_address_space()?.into(),
            _ => return Err(Errno::INVAL),
        };
        Ok(())
    }

    pub(super) fn set_context_param(&self, request: &mut i915::ContextSetParam) -> Result<(), Errno> {
        let context = self.context(request.ctx_id)?;
        require(request.size == 0, Errno::INVAL)?;
        match request.param {
            context_param::PRIORITY => context.priority.store(self.allowed_priority(request.value)?, Ordering::Relaxed),
            _ if self.is_old_linux => return Err(Errno::INVAL),
            context_param::RECOVERABLE => context.recoverable.store(request.value != 0, Ordering::Relaxed),
            context_param::VM => Handles::get(&self.file.address_spaces, request.value.try_into().unwrap_or(0))?,
            // It needs a scheduler that can preempt.
            context_param::PERSISTENCE => return Err(Errno::NODEV),
            _ => return Err(Errno::INVAL),
        }
        Ok(())
    }

    fn allowed_priority(&self, value: u64) -> Result<i64, Errno> {
        let value = value as i64;
        require(self.has_scheduler(), Errno::NODEV)?;
        require((priority::MIN_USER_PRIORITY..=priority::MAX_USER_PRIORITY).contains(&value), Errno::INVAL)?;
        require(value <= priority::DEFAULT_PRIORITY || caller_may_raise_priorities(), Errno::PERM)?;
        Ok(value)
    }

    pub(super) fn create_address_space(&self, request: &mut i915::VmCreate) -> Result<(), Errno> {
        require(request.flags == 0 && request.extensions == 0, Errno::INVAL)?;
        request.vm_id = self.new_address_space()?;
        Ok(())
    }

    pub(super) fn destroy_address_space(&self, request: &mut i915::VmDestroy) -> Result<(), Errno> {
        require(request.flags == 0 && request.extensions == 0, Errno::INVAL)?;
        Handles::remove(&self.file.address_spaces, request.vm_id)
    }

    pub(super) fn reset_stats(&self, request: &mut i915::ResetStats) -> Result<(), Errno> {
        require(request.flags == 0 && request.pad == 0, Errno::INVAL)?;
        let batch_active = self.context(request.ctx_id)?.hangs.load(Ordering::Acquire);
        // Only root sees the count of all resets, and a hang here never harms another context.
        *request = i915::ResetStats { ctx_id: request.ctx_id, batch_active, ..Default::default() };
        Ok(())
    }

    fn new_address_space(&self) -> Result<u32, Errno> {
        require(!self.is_old_linux, Errno::INVAL)?;
        require(self.has_private_address_spaces(), Errno::NODEV)?;
        Handles::add(&self.file.address_spaces, ())
    }
}

fn caller_may_raise_priorities() -> bool {
    const CAP_SYS_NICE: u64 = 1 << 23;
    let status = std::fs::read_to_string("/proc/thread-self/status").unwrap_or_default();
    let effective = status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("CapEff:")?.trim(), 16).ok());
    effective.is_some_and(|capabilities| capabilities & CAP_SYS_NICE != 0)
}
