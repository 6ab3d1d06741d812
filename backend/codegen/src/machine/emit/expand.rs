//! One allocated machine instruction as hardware instructions: one for each group of lanes, or a fixed sequence.

use crate::machine::Target;
use crate::machine::allocate::{Allocation, Frame};
use crate::machine::inst::{Arg, Exec, GROUP_LANES, Inst, Op, Place, Routine, Unit};
use cruller_abi::Half;
use cruller_isa::inst::{self as hw, Descriptor, Dst, GRF_BYTES, Instruction, Opcode, Reg, Src, Type};
use cruller_isa::message::{ImageMessage, Message};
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
    pub fn group_lanes(&self) -> u8 {
        self.target.simd.min(GROUP_LANES)
    }

    pub fn unit(&self, unit: Unit) -> Arg {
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
            Op::Swap(a, b) => self.swap(a, b),
            Op::Call(_) => unreachable!("a call is control flow"),
        }
    }

    pub fn alu(&mut self, opcode: Opcode, dst: Arg, srcs: &[Arg]) {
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

    pub fn describe(&self, message: Message, second_payload: u32) -> hw::SendInfo {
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
}
