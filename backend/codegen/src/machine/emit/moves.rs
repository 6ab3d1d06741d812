//! The allocator's moves and swaps, of which those to and from slots are spills and fills.

use super::expand::Expander;
use crate::machine::inst::{Arg, Exec, Inst, Location, Op, Place, Shape};
use cruller_abi::Surface;
use cruller_isa::inst::{Opcode, Type};
use cruller_isa::message::{Access, Message, Space};

/// Where each lane has a dword that is being spilled or filled.
#[derive(Clone, Copy)]
enum Dword {
    Register(Arg),
    Slot(u32),
}

impl Expander<'_> {
    pub fn swap(&mut self, a: Location, b: Location) {
        let (a, b) = (self.register(a), self.register(b));
        for offset in (0..u32::from(a.shape.stride).max(4)).step_by(4) {
            let (a, b) = (a.plus(offset), b.plus(offset));
            for (dst, other) in [(a, b), (b, a), (a, b)] {
                self.alu(Opcode::Xor, dst, &[dst, other]);
            }
        }
    }

    fn register(&self, location: Location) -> Arg {
        match location {
            Location::Unit(unit) => self.unit(unit),
            Location::Scalar(dword) => {
                Arg::new(Place::Fixed(self.allocation.partition.scalars + 4 * dword), Shape::SCALAR)
            }
            Location::Slot(_) | Location::WideSlot(_) => unreachable!("a slot is no register"),
        }
    }

    pub fn transfer(&mut self, from: Location, to: Location) {
        if !from.is_memory() && !to.is_memory() {
            let ty = if self.register(to).shape.stride == 8 { Type::DF } else { Type::UD };
            return self.alu(Opcode::Mov, self.register(to).typed(ty), &[self.register(from).typed(ty)]);
        }
        let is_wide = [from, to].iter().any(|location| matches!(location, Location::WideSlot(_)));
        for dword in 0..=u32::from(is_wide) {
            let [from, to] = [from, to].map(|location| match location {
                Location::Slot(slot) | Location::WideSlot(slot) => Dword::Slot(slot + dword),
                _ => Dword::Register(self.register(location).plus(4 * dword)),
            });
            self.transfer_dword(from, to);
        }
    }

    /// Slots follow the private variables. Their messages have an address for each lane, so they obey the mask exactly.
    fn transfer_dword(&mut self, from: Dword, to: Dword) {
        let group = self.group_lanes();
        let vector = 4 * u32::from(group);
        let shape = Shape { stride: 4, group, group_bytes: 2 * vector as u16 };
        let address = Arg::new(Place::Fixed(self.allocation.partition.spill_message), shape);
        let beside_address = address.plus(vector);
        let is_packed = |register: Arg| register.shape.stride == 4;
        let data = match (from, to) {
            (Dword::Register(register), _) if is_packed(register) && self.target.device.has_split_send => register,
            (_, Dword::Register(register)) if is_packed(register) => register,
            _ => beside_address,
        };
        match from {
            // With an address of its own, a fill need not wait for the one before it to leave.
            Dword::Slot(slot) if !self.target.device.errata.no_overlapping_response => {
                self.slot_message(Access::Read, slot, &[data], &[data])
            }
            Dword::Slot(slot) => self.slot_message(Access::Read, slot, &[data], &[address]),
            Dword::Register(register) if register != data => self.alu(Opcode::Mov, data, &[register]),
            Dword::Register(_) => {}
        }
        match to {
            Dword::Slot(slot) if data == beside_address => self.slot_message(Access::Write, slot, &[], &[address]),
            Dword::Slot(slot) => self.slot_message(Access::Write, slot, &[], &[address, data]),
            Dword::Register(register) if register != data => self.alu(Opcode::Mov, register, &[data]),
            Dword::Register(_) => {}
        }
    }

    fn slot_message(&mut self, access: Access, slot: u32, response: &[Arg], payloads: &[Arg]) {
        let offset = (self.target.private_bytes + 4 * slot) * u32::from(self.target.simd);
        self.alu(Opcode::Add, payloads[0], &[Arg::PRIVATE_BASE, Arg::immediate(offset)]);
        let space = Space::Surface(self.target.signature.slot(Surface::Private));
        let message = Message::Untyped { access, space, lanes: self.group_lanes(), channels: 1, header: false };
        self.expand(&Inst::new(Op::Send { message, split: 1, dynamic_slot: false }, Exec::LANES, response, payloads));
    }
}
