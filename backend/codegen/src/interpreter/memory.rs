//! The interpreter's memory, and the pointers to it.

use super::{Argument, JUNK, Launch, Trap};
use crate::ir::*;
use cruller_abi::Surface;
use cruller_abi::pointer::{LOCAL_TAG, PRIVATE_TAG, slot_pointer};
use cruller_isa::Device;

/// Where pointers are addresses, each buffer starts this far below a multiple of 2^32, so that offsets carry.
const BELOW_CARRY: u64 = 256;

/// As much as any type needs.
const LOCAL_ALIGN: u32 = 128;

pub struct Memory<'a> {
    pub launch: &'a mut Launch,
    pub unit: &'a Unit,
    pointers_are_addresses: bool,
    local: Vec<u8>,
}

impl<'a> Memory<'a> {
    pub fn new(unit: &'a Unit, device: Device, launch: &'a mut Launch) -> Self {
        Self { launch, unit, pointers_are_addresses: device.pointers_are_addresses(), local: Vec::new() }
    }

    pub fn start_group(&mut self) {
        self.local = vec![JUNK as u8; self.local_offset(self.launch.args.len()) as usize];
    }

    /// Where the local memory of the arguments before this one ends.
    pub fn local_offset(&self, arg: usize) -> u32 {
        let sizes =
            self.launch.args[..arg].iter().map(|arg| if let Argument::Local { bytes } = arg { *bytes } else { 0 });
        sizes.chain([self.unit.local_bytes]).map(|bytes| bytes.next_multiple_of(LOCAL_ALIGN)).sum()
    }

    fn buffer(&self, surface: Surface) -> Option<usize> {
        match surface {
            Surface::Arg(arg) => match self.launch.args[usize::from(arg)] {
                Argument::Buffer(index) => Some(index),
                _ => None,
            },
            Surface::ProgramData => self.launch.program_data,
            Surface::Private | Surface::Printf => None,
        }
    }

    fn surfaces(&self) -> impl Iterator<Item = Surface> {
        [Surface::ProgramData].into_iter().chain(self.unit.signature.buffer_args().map(Surface::Arg))
    }

    /// Null for an argument that is given no buffer.
    pub fn pointer(&self, surface: Surface) -> u64 {
        let Some(buffer) = self.buffer(surface) else { return 0 };
        if self.pointers_are_addresses {
            return ((buffer as u64 + 1) << 32) - BELOW_CARRY;
        }
        let first = self.surfaces().find(|&other| self.buffer(other) == Some(buffer)).unwrap_or(surface);
        slot_pointer(self.unit.signature.slot(first))
    }

    pub fn bytes<'m>(
        &'m mut self,
        access: Access,
        operands: &[u64],
        size: usize,
        private: &'m mut [u8],
    ) -> Result<&'m mut [u8], Trap> {
        let (bits, low) = (operands[0], operands[0] & Type::I32.mask());
        let in_buffer = |buffer: Option<usize>| buffer.ok_or(Trap::OutOfBounds);
        let (memory, offset) = match (access.address, (bits >> 32) as u32) {
            (Address::Local, _) | (Address::Pointer(Space::Local | Space::Generic), LOCAL_TAG) => {
                (&mut self.local[..], low)
            }
            (Address::Private, _) | (Address::Pointer(Space::Private | Space::Generic), PRIVATE_TAG) => (private, low),
            (address, _) => {
                let (buffer, offset) = match address {
                    Address::Surface(surface) => (self.buffer(surface), low),
                    Address::Flat if self.pointers_are_addresses => self.locate(operands[1] << 32 | low),
                    Address::Slot if !self.pointers_are_addresses => self.locate(low << 32 | operands[1]),
                    Address::Pointer(Space::Global | Space::Constant | Space::Generic) => self.locate(bits),
                    _ => (None, 0),
                };
                (&mut self.launch.buffers[in_buffer(buffer)?][..], offset)
            }
        };
        if offset % u64::from(access.align) != 0 {
            return Err(Trap::Misaligned);
        }
        memory.get_mut(offset as usize..offset as usize + size).ok_or(Trap::OutOfBounds)
    }

    /// The buffer that a global pointer points into, and the offset there.
    fn locate(&self, pointer: u64) -> (Option<usize>, u64) {
        let offset = |surface| pointer.wrapping_sub(self.pointer(surface));
        let surface = self.surfaces().find(|&surface| self.buffer(surface).is_some() && offset(surface) < 1 << 31);
        surface.map_or((None, 0), |surface| (self.buffer(surface), offset(surface)))
    }
}
