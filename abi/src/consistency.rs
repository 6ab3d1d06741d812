//! What the runtime counts on in a compiled program. A checksum does not show that stored code came from the compiler.

use crate::{ArgKind, Binding, Kernel, LaunchValue, Program, ProgramData, SUB_GROUP_SIZES, Signature, Surface};

/// A thread has 128 registers of 32 bytes.
const GRFS: u32 = 128;
const GRF_BYTES: u32 = 32;
/// The indices above these name local and stateless memory.
const SLOTS: usize = 252;
const MAX_GROUP_ITEMS: u32 = 1024;

impl Program {
    /// Whether each index and offset lies within what it refers to. It says nothing of the machine code.
    pub fn is_consistent(&self) -> bool {
        let ProgramData { bytes, relocations, .. } = &self.data;
        self.data.size() as u64 <= ProgramData::MAX_BYTES
            && relocations.iter().all(|&offset| offset as usize + size_of::<u64>() <= bytes.len())
            && self.kernels.iter().all(Kernel::is_consistent)
    }
}

impl Kernel {
    fn is_consistent(&self) -> bool {
        let Self { signature, payload, .. } = self;
        let is_bound = |it: &Binding| signature.has(it.surface) && it.slot == signature.slot(it.surface);
        SUB_GROUP_SIZES.map(u32::from).contains(&self.simd)
            && signature.is_consistent()
            && self.bindings.len() <= SLOTS
            && self.bindings.iter().all(is_bound)
            && payload.cross_thread_grfs < GRFS
            && payload.local_ids.len() <= 3
            && payload.local_ids.iter().all(|&axis| axis < 3)
            && (payload.fields.iter())
                .all(|field| field.offset < payload.cross_thread_grfs * GRF_BYTES && signature.supplies(field.value))
    }
}

impl Signature {
    fn is_consistent(&self) -> bool {
        self.args.len() < usize::from(u16::MAX)
            && usize::from(self.slot(Surface::Printf)) + self.surface_args().count() < SLOTS
            && (self.constructor_number().is_none() || self.args.is_empty())
            && self.most_group_items.is_none_or(|items| (1..=MAX_GROUP_ITEMS).contains(&items))
            && self.required_group_size.is_none_or(|size| !size.contains(&0))
    }

    fn has(&self, surface: Surface) -> bool {
        !matches!(surface, Surface::Arg(arg) if !self.surface_args().any(|known| known == arg))
    }

    fn supplies(&self, value: LaunchValue) -> bool {
        use LaunchValue::*;
        let kind = |arg: u16| self.args.get(usize::from(arg)).map(|arg| arg.kind);
        match value {
            ArgDword { arg, .. } => matches!(kind(arg), Some(ArgKind::Value { .. } | ArgKind::Sampler)),
            LocalArgOffset { arg } => matches!(kind(arg), Some(ArgKind::Local { .. })),
            Image { arg, .. } => matches!(kind(arg), Some(ArgKind::Image(..))),
            Pointer { surface, .. } => self.has(surface),
            GlobalOffset(axis, _) | GlobalSize(axis) | LocalSize(axis) => axis < 3,
            EnqueuedLocalSize(axis) | FirstGroup(axis) | GroupCount(axis) => axis < 3,
            NarrowArgs(_) | WorkDim => true,
        }
    }
}
