//! One allocated machine instruction as hardware instructions: one for each group of lanes, or a fixed sequence.

use crate::machine::Target;
use crate::machine::allocate::{Allocation, END_OF_THREAD_GRF, Frame};
use crate::machine::inst::{Arg, Exec, GROUP_LANES, Inst, Location, Op, Place, Routine, Shape, Unit};
use cruller_abi::{Half, Surface};
use cruller_isa::inst::{self as hw, Descriptor, Dst, Flag, GRF_BYTES, Instruction, Opcode, Reg, Src, Type};
use cruller_isa::message::{Access, ImageMessage, Message, Space};
use cruller_notes::Mark;

/// The channels of one hardware instruction.
#[derive(Clone, Copy)]
pub struct Piece {
    first: u8,
    pub size: u8,
    no_mask: bool,
}

impl Piece {
    pub fn apply(self, instruction: Instruction) -> Instruction {
        Instruction { channel_offset: self.first, no_mask: self.no_mask, ..instruction }
    }
}

/// Where each lane has a dword that is being spilled or filled.
#[derive(Clone, Copy)]
enum Dword {
    Register(Arg),
    Slot(u32),
}

pub struct Expander<'a> {
    pub target: &'a Target<'a>,
    pub allocation: &'a Allocation,
    pub routine: &'a Routine<'a>,
    pub frame: &'a Frame,
    pub out: Vec<Instruction>,
    /// For each of those, as far as they have been marked.
    pub marks: Vec<Mark>,
    /// A fence without an instruction has come since the last one.
    pub follows_fence: bool,
}

impl Expander<'_> {
    fn group_lanes(&self) -> u8 {
        self.target.simd.min(GROUP_LANES)
    }

    fn unit(&self, unit: Unit) -> Arg {
        let (address, shape) = self.allocation.partition.locate(unit, self.target.simd);
        Arg::new(Place::Fixed(address), shape)
    }

    /// The byte address and the stride of an operand for the lanes from `first` on.
    fn locate(&self, arg: Arg, first: u8) -> (hw::Place, u8) {
        let (start, shape) = match arg.place {
            Place::Null => return (hw::Place::NULL, 1),
            Place::Immediate(_) | Place::WideImmediate(_) => unreachable!("an immediate has no address"),
            Place::Lanes(_, unit) => return self.locate(self.unit(unit).plus(arg.offset.into()).typed(arg.ty), first),
            Place::Thread(value) => {
                (self.frame.address(&self.allocation.partition, self.routine.files[value.index()], value), arg.shape)
            }
            Place::Fixed(address) => (address, arg.shape),
            Place::PrivateBase => (self.allocation.partition.private_base, arg.shape),
        };
        (hw::Place::grf(start + u32::from(arg.offset) + shape.offset(first)), shape.stride / arg.ty.bytes() as u8)
    }

    pub fn address(&self, arg: Arg, first: u8) -> u32 {
        self.locate(arg, first).0.grf_address().expect("the operand is in a register")
    }

    fn grf(&self, arg: Arg, piece: Piece) -> u8 {
        (self.address(arg, piece.first) / GRF_BYTES) as u8
    }

    pub fn dst(&self, arg: Arg, piece: Piece) -> Dst {
        let (place, stride) = self.locate(arg, piece.first);
        Dst { place, ty: arg.ty, stride: stride.max(1) }
    }

    pub fn src(&self, arg: Arg, piece: Piece) -> Src {
        let (place, stride) = match arg.place {
            Place::Immediate(bits) => return Src::immediate(bits.into(), arg.ty),
            Place::WideImmediate(bits) => return Src::immediate(bits, arg.ty),
            _ => self.locate(arg, piece.first),
        };
        Src { negate: arg.negate, abs: arg.abs, ..Src::strided(place, arg.ty, stride, piece.size) }
    }

    pub fn pieces(&self, exec: Exec) -> impl Iterator<Item = Piece> + use<> {
        let (total, size, no_mask) = match exec {
            Exec::Lanes(most) => (self.target.simd, most.min(self.group_lanes()), false),
            Exec::Thread(channels) => (channels, channels, true),
        };
        (0..total).step_by(size.into()).map(move |first| Piece { first, size, no_mask })
    }

    pub fn push_unmasked(&mut self, opcode: Opcode, size: u8, dst: Dst, sources: &[Src]) {
        self.out.push(Instruction::new(opcode, size, dst, sources).no_mask());
    }

    pub fn expand(&mut self, inst: &Inst) {
        match inst.op {
            Op::Alu(_) | Op::Math(_) => self.arithmetic(inst),
            Op::MulHigh => self.multiply_high(inst),
            Op::JoinDouble => {
                for (half, &src) in [Half::Low, Half::High].into_iter().zip(&inst.srcs) {
                    self.alu(Opcode::Mov, inst.dsts[0].dword_of(half), &[src]);
                }
            }
            Op::Send { message, dynamic_slot, .. } => self.send(inst, message, dynamic_slot),
            Op::Barrier => self.barrier(self.address(inst.dsts[0], 0)),
            Op::Fence { slm } => self.fence(inst, Message::Fence { slm, commit: true, flush: 0 }),
            // As Intel's compiler does (IGC `EmitVISAPass.cpp`, `emitTypedMemoryFence`).
            Op::ImageFence => {
                const FLUSH_READ_WRITE_DATA: u8 = 0x10;
                const INVALIDATE_L1: u8 = 0x01;
                let flush = FLUSH_READ_WRITE_DATA | if self.target.device.has_read_only_l1 { INVALIDATE_L1 } else { 0 };
                self.fence(inst, Message::Fence { slm: false, commit: true, flush });
                self.fence(inst, Message::Image(ImageMessage::FlushSamplerCache));
            }
            Op::KeepLocalOrder => {}
            Op::Ballot => self.ballot(inst),
            Op::Shuffle => self.shuffle(inst),
            Op::FirstLane => self.first_lane(inst),
            Op::Move { from, to } => self.transfer(from, to),
            Op::Swap(a, b) => {
                let (a, b) = (self.register(a), self.register(b));
                for offset in (0..u32::from(a.shape.stride).max(4)).step_by(4) {
                    let (a, b) = (a.plus(offset), b.plus(offset));
                    for (dst, other) in [(a, b), (b, a), (a, b)] {
                        self.alu(Opcode::Xor, dst, &[dst, other]);
                    }
                }
            }
            Op::Call(_) => unreachable!("a call is control flow"),
        }
    }

    fn alu(&mut self, opcode: Opcode, dst: Arg, srcs: &[Arg]) {
        let exec = match srcs.iter().fold(dst.shape.stride, |widest, src| widest.max(src.shape.stride)) {
            0 => Exec::SCALAR,
            8 if dst.ty == Type::DF => Exec::Lanes(self.target.double_lanes()),
            8 => Exec::Lanes(self.target.mixed_lanes()),
            _ => Exec::LANES,
        };
        self.arithmetic(&Inst::alu(opcode, exec, dst, srcs));
    }

    pub fn arithmetic(&mut self, inst: &Inst) {
        let errata = &self.target.device.errata;
        let is_compare = inst.op == Op::Alu(Opcode::Cmp);
        let exec =
            if is_compare && errata.split_simd16_cmp && inst.exec == Exec::LANES { Exec::Lanes(8) } else { inst.exec };
        for piece in self.pieces(exec) {
            let dst = self.dst(inst.dsts[0], piece);
            let sources: smallvec::SmallVec<[Src; 3]> = inst.srcs.iter().map(|&src| self.src(src, piece)).collect();
            let mut instruction = match inst.op {
                Op::Math(function) => Instruction::math(function, piece.size, dst, &sources),
                Op::Alu(opcode) => Instruction::new(opcode, piece.size, dst, &sources),
                other => unreachable!("{other:?} is no arithmetic"),
            };
            if let Some((condition, flag)) = inst.condition {
                instruction = instruction.with_condition(condition, flag);
            }
            if let Some(predicate) = inst.predicate {
                instruction = instruction.predicated(predicate.flag, predicate.invert);
            }
            if is_compare && dst.place.is_null() && errata.cmp_to_null_needs_switch {
                instruction = instruction.switching();
            }
            if errata.doubles_count_as_dwords {
                instruction = super::doubles::counted_in_dwords(instruction);
            }
            self.out.push(piece.apply(Instruction { saturate: inst.saturate, ..instruction }));
        }
    }

    /// Source: Ivy Bridge PRM vol. 4 part 3, `mach`; Mesa `brw_fs.cpp` for what later generations changed.
    fn multiply_high(&mut self, inst: &Inst) {
        let (a, b) = (inst.srcs[0], inst.srcs[1]);
        let low_word = if self.target.device.errata.multiply_truncates_src1 { b } else { b.typed(Type::UW) };
        for piece in self.pieces(inst.exec) {
            let dst = self.dst(inst.dsts[0], piece);
            let detour = inst
                .dsts
                .get(1)
                .filter(|_| piece.first > 0)
                .map(|&register| Dst::grf(self.address(register, 0), dst.ty));
            let channels = if detour.is_some() { Piece { first: 0, no_mask: true, ..piece } } else { piece };
            let accumulator = Dst::reg(Reg::Acc(0), 0, dst.ty);
            let low = Instruction::new(
                Opcode::Mul,
                piece.size,
                accumulator,
                &[self.src(a, piece), self.src(low_word, piece)],
            );
            let high = Instruction::new(
                Opcode::Mach,
                piece.size,
                detour.unwrap_or(dst),
                &[self.src(a, piece), self.src(b, piece)],
            );
            self.out.extend([channels.apply(low), channels.apply(high.writing_accumulator())]);
            self.out.extend(
                detour.map(|register| piece.apply(Instruction::mov(piece.size, dst, register.as_src(piece.size)))),
            );
        }
    }

    fn describe(&self, message: Message, second_payload: u32) -> hw::SendInfo {
        message
            .encode_split(self.target.device, second_payload)
            .expect("selection only picks messages that the device has")
    }

    fn send(&mut self, inst: &Inst, message: Message, dynamic_slot: bool) {
        let [first, second] = inst.payloads().map(|payload| payload.first().copied());
        let mut described = None;
        for piece in self.pieces(inst.exec) {
            let mut message = message;
            if let Message::Image(ImageMessage::Typed { high_slots, .. }) = &mut message {
                *high_slots = piece.first % GROUP_LANES != 0;
            }
            let second_length = match message {
                Message::Image(ImageMessage::Sample { lanes, .. }) => {
                    inst.payloads()[1].len() as u32 * u32::from(lanes / 8)
                }
                _ => second.map_or(0, |_| message.lengths().data),
            };
            let mut info = self.describe(message, second_length);
            if let (true, Descriptor::Immediate(descriptor)) = (dynamic_slot, info.descriptor) {
                if described.replace(descriptor) != Some(descriptor) {
                    self.load_descriptor(message, descriptor, inst.srcs[inst.srcs.len() - 1]);
                }
                info.descriptor = Descriptor::Address(0);
            }
            let [response, first, second] =
                [inst.dsts.first().copied(), first, second].map(|arg| Some(self.grf(arg?, piece)));
            let first = first.expect("a message has an address");
            self.out.push(piece.apply(Instruction::send(piece.size, response, first, second, info)));
        }
    }

    fn load_descriptor(&mut self, message: Message, descriptor: u32, slot: Arg) {
        // A wild pointer must not change the kind of the message.
        let mask = if matches!(message, Message::Image(ImageMessage::Sample { .. })) { 0xfff } else { 0xff };
        let a0 = Dst::reg(Reg::Address, 0, Type::UD);
        self.push_unmasked(Opcode::And, 1, a0, &[Src::scalar(self.address(slot, 0), Type::UD), Src::ud(mask)]);
        self.push_unmasked(Opcode::Or, 1, a0, &[a0.as_src(1), Src::ud(descriptor)]);
    }

    fn barrier(&mut self, register: u32) {
        let device = self.target.device;
        self.push_unmasked(
            Opcode::And,
            8,
            Dst::grf(register, Type::UD),
            &[Src::scalar(8, Type::UD), Src::ud(device.barrier_id_mask)],
        );
        if device.errata.clear_notification_before_barrier {
            self.out
                .push(Instruction::mov(1, Dst::reg(Reg::Notification, 0, Type::UD), Src::ud(0)).no_mask().switching());
        }
        let message =
            Instruction::send(1, None, (register / GRF_BYTES) as u8, None, self.describe(Message::Barrier, 0));
        self.out.extend([message.no_mask(), Instruction::wait()]);
    }

    /// Reading the response stalls the thread until earlier writes are visible.
    fn fence(&mut self, inst: &Inst, message: Message) {
        let (register, info) = (self.address(inst.dsts[0], 0), self.describe(message, 0));
        self.out.push(Instruction::send(8, Some((register / GRF_BYTES) as u8), 0, None, info).no_mask());
        self.push_unmasked(Opcode::Mov, 8, Dst::NULL, &[Src::vector(register, Type::UD, 8)]);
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

    fn transfer(&mut self, from: Location, to: Location) {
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

    pub fn start_thread(&mut self, private_bytes_per_thread: u32, uses_local_memory: bool) {
        let device = self.target.device;
        if device.errata.kernel_sets_slm_index && uses_local_memory {
            // Intel's assembler asks for the switch, which Mesa leaves out.
            let copy = Instruction::mov(1, Dst::reg(Reg::State, 4, Type::UW), Src::scalar(2, Type::UW));
            self.out.push(copy.no_mask().switching());
        }
        if private_bytes_per_thread == 0 {
            return;
        }
        // The last register has no use yet. Its first dwords hold the thread's offset, and its upper half 0 to 7.
        let (work, base) = (END_OF_THREAD_GRF * GRF_BYTES, self.allocation.partition.private_base);
        let (id, offset, numbers) = (work, work + 4, work + 16);
        self.push_unmasked(
            Opcode::And,
            1,
            Dst::grf(id, Type::UD),
            &[Src::scalar(20, Type::UD), Src::ud(device.thread_id_mask)],
        );
        self.push_unmasked(Opcode::Mov, 1, Dst::grf(offset, Type::UD), &[Src::ud(private_bytes_per_thread)]);
        self.push_unmasked(
            Opcode::Mul,
            1,
            Dst::grf(offset, Type::UD),
            &[Src::scalar(offset, Type::UD), Src::scalar(id, Type::UW)],
        );
        self.push_unmasked(Opcode::Mov, 8, Dst::grf(numbers, Type::UW), &[Src::immediate(0x7654_3210, Type::V)]);
        let (first, first_read) = (Dst::grf(base, Type::UD), Src::vector(base, Type::UD, 8));
        self.push_unmasked(Opcode::Shl, 8, first, &[Src::vector(numbers, Type::UW, 8), Src::ud(2)]);
        self.push_unmasked(Opcode::Add, 8, first, &[first_read, Src::scalar(offset, Type::UD)]);
        for bytes in (GRF_BYTES..4 * u32::from(self.target.simd)).step_by(GRF_BYTES as usize) {
            self.push_unmasked(Opcode::Add, 8, Dst::grf(base + bytes, Type::UD), &[first_read, Src::ud(bytes)]);
        }
    }

    /// `unread_flags` has a bit for each flag that may have been written and not read.
    pub fn end_thread(&mut self, unread_flags: u8) {
        for flag in [Flag(0), Flag(2)] {
            if self.target.device.errata.read_flags_before_end && unread_flags >> flag.0 & 0b11 != 0 {
                self.push_unmasked(Opcode::Mov, 1, Dst::NULL, &[flag.as_src(Type::UD)]);
            }
        }
        self.push_unmasked(
            Opcode::Mov,
            8,
            Dst::grf(END_OF_THREAD_GRF * GRF_BYTES, Type::UD),
            &[Src::vector(0, Type::UD, 8)],
        );
        self.out.push(
            Instruction::send(8, None, END_OF_THREAD_GRF as u8, None, self.describe(Message::EndOfThread, 0)).no_mask(),
        );
    }
}
