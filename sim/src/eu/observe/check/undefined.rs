//! Follows undefined bits through a thread's registers and flags.
//!
//! They enter only by loads, so the junk of fresh registers and idle lanes is no concern, and a thread that has loaded
//! none costs nothing. Moves, logic and shifts are followed bit by bit, since padding travels beside data.

use cruller_isa::inst::{Condition, GRF_BYTES, Opcode, Type};

use crate::eu::alu::{Operand, Operation, Storage};
use crate::eu::channels::sets_flags;
use crate::eu::group::Group;
use crate::eu::lanes::each_lane;
use crate::eu::port::{Send, Transfer};
use crate::eu::thread::{Registers, Thread, layout};

pub struct Undefined {
    /// A set bit for each that is undefined.
    pub bits: Box<Registers>,
    is_clear: bool,
}

impl Default for Undefined {
    fn default() -> Self {
        Self { bits: Box::new(Registers([0; layout::BYTES])), is_clear: true }
    }
}

/// One channel of a source. An integer is extended by its type.
#[derive(Clone, Copy, Default)]
struct Input {
    value: u64,
    undefined: u64,
}

fn all_if(is_undefined: bool) -> u64 {
    u64::from(is_undefined).wrapping_neg()
}

fn extend(bits: u64, ty: Type) -> u64 {
    let spare = 64 - 8 * ty.bytes();
    if matches!(ty, Type::B | Type::W | Type::D) {
        ((bits << spare) as i64 >> spare) as u64
    } else {
        bits << spare >> spare
    }
}

impl Undefined {
    pub fn is_clear(&self) -> bool {
        self.is_clear
    }

    pub fn clear(&mut self) {
        if !std::mem::replace(&mut self.is_clear, true) {
            self.bits.0.fill(0);
        }
    }

    #[inline]
    pub fn get(&self, offset: usize, bytes: u32) -> u64 {
        if self.is_clear { 0 } else { self.bits.get(offset, bytes) }
    }

    pub fn set(&mut self, offset: usize, bytes: u32, bits: u64) {
        self.is_clear = false;
        self.bits.set(offset, bytes, bits);
    }

    pub fn define_response(&mut self, send: &Send, transfer: &Transfer, enabled: u32) {
        if self.is_clear {
            return;
        }
        let response =
            &mut self.bits.0[transfer.response..][..(transfer.message.lengths().response * GRF_BYTES) as usize];
        if send.channels.ignores_mask() {
            return response.fill(0);
        }
        let (lanes, slot) = (send.channels.all.count_ones().max(8) as usize, transfer.slot_bytes());
        for (index, element) in response.chunks_mut(slot).enumerate() {
            if enabled >> (index % lanes) & 1 != 0 {
                element.fill(0);
            }
        }
    }

    /// Before the instruction runs. Returns whether it leaves a flag undefined that it compared for.
    pub fn follow(&mut self, operation: &Operation, thread: &Thread, group: &Group, is_swap: bool) -> bool {
        let (instruction, channels) = (&operation.instruction, &operation.channels);
        let (enabled, chosen) = (operation.enabled(thread), channels.predicate(&thread.registers));
        let unsure = channels.tested_flags(&self.bits) & channels.executing(thread);
        let (mut results, mut flags) = ([0; 32], 0);
        for channel in each_lane(enabled | unsure) {
            let read = |operand: &Operand| self.read(operation, operand, thread, channel);
            let inputs: [Input; 3] = std::array::from_fn(|index| read(&operation.sources[index]));
            let is_unsure = unsure >> channel & 1 != 0;
            let result = match instruction.opcode {
                Opcode::Sel if is_unsure => {
                    all_if(inputs[0].undefined | inputs[1].undefined != 0 || inputs[0].value != inputs[1].value)
                }
                Opcode::Sel if instruction.predicate.is_some() => {
                    let source = usize::from(chosen >> channel & 1 == 0);
                    converted(operation, source, inputs[source].undefined)
                }
                // Three of these exchange two registers, and must exchange what is known of them.
                Opcode::Xor if is_swap => inputs[0].undefined ^ inputs[1].undefined,
                Opcode::Mac | Opcode::Mach if operation.accumulator.is_some_and(|it| read(&it).undefined != 0) => !0,
                _ => computed(operation, inputs),
            };
            flags |= u32::from(extend(result, operation.dst.ty) != 0) << channel;
            results[channel] = result | all_if(is_unsure && instruction.opcode != Opcode::Sel);
        }
        let accumulator = operation.accumulator.as_ref().filter(|_| instruction.acc_write);
        for channel in each_lane(enabled | unsure) {
            let mut write = |operand: &Operand, bits| {
                let offset = operand.offset(&thread.registers, channel, operation.device);
                if let Some(offset) = offset.ok().filter(|_| operand.storage != Storage::Discarded) {
                    self.bits.set(offset, operand.ty.bytes(), bits);
                }
            };
            write(&operation.dst, results[channel]);
            accumulator.inspect(|accumulator| write(accumulator, all_if(results[channel] != 0)));
        }
        if !sets_flags(instruction) {
            return false;
        }
        let swayed = if unsure == 0 { 0 } else { self.flags_that_hang_on_flags(operation, thread, group) };
        channels.set_flags(&mut self.bits, enabled | unsure, flags | swayed);
        flags != 0
    }

    /// `a && b` is a compare under the flag of another, and has a defined outcome where `b` alone settles it.
    fn flags_that_hang_on_flags(&self, operation: &Operation, thread: &Thread, group: &Group) -> u32 {
        let [first, second] = [0, self.bits.get(layout::FLAGS, 8)].map(|flipped| {
            let mut trial = thread.clone();
            trial.registers.set(layout::FLAGS, 8, thread.registers.get(layout::FLAGS, 8) ^ flipped);
            // If it faults, so will the thread itself.
            _ = operation.execute(&mut trial, group);
            operation.channels.tested_flags(&trial.registers)
        });
        first ^ second
    }

    fn read(&self, operation: &Operation, operand: &Operand, thread: &Thread, channel: usize) -> Input {
        let (ty, bytes) = (operand.ty, operand.ty.bytes());
        let (value, undefined) = match operand.storage {
            Storage::Immediate(bits) => (operand.immediate(bits, channel), 0),
            _ => match operand.offset(&thread.registers, channel, operation.device) {
                Ok(offset) => (thread.registers.get(offset, bytes), self.bits.get(offset, bytes)),
                Err(_) => (0, 0),
            },
        };
        let (value, undefined) = (extend(value, ty), extend(undefined, ty));
        match operation.instruction.opcode {
            _ if !operand.negate && !operand.abs => Input { value, undefined },
            Opcode::And | Opcode::Or | Opcode::Xor | Opcode::Not => Input { value: !value, undefined },
            _ => Input { value: value.wrapping_neg(), undefined: all_if(undefined != 0) },
        }
    }
}

/// Of a source that is copied to the destination.
fn converted(operation: &Operation, source: usize, undefined: u64) -> u64 {
    let (from, to) = (operation.sources[source].ty, operation.dst.ty);
    let keeps_bits = !operation.instruction.saturate && (from == to || !from.is_float() && !to.is_float());
    if keeps_bits { undefined } else { all_if(undefined != 0) }
}

fn computed(operation: &Operation, [a, b, c]: [Input; 3]) -> u64 {
    let (instruction, either) = (&operation.instruction, a.undefined | b.undefined);
    let is_integer = !operation.sources[0].ty.is_float() && !operation.dst.ty.is_float() && !instruction.saturate;
    let is_zero = |input: Input| input.undefined == 0 && input.value == 0;
    let count = (b.value % 32) as u32;
    match instruction.opcode {
        _ if either | c.undefined == 0 => 0,
        Opcode::Mov => converted(operation, 0, a.undefined),
        _ if !is_integer => !0,
        Opcode::Not | Opcode::Xor => either,
        Opcode::And => either & (a.value | a.undefined) & (b.value | b.undefined),
        Opcode::Or => either & (!a.value | a.undefined) & (!b.value | b.undefined),
        Opcode::Shl if b.undefined % 32 == 0 => a.undefined << count,
        Opcode::Shr if b.undefined % 32 == 0 => u64::from(a.undefined as u32 >> count),
        Opcode::Asr if b.undefined % 32 == 0 => (a.undefined as i32 >> count) as u64,
        Opcode::Rol if b.undefined % 32 == 0 => (a.undefined as u32).rotate_left(count).into(),
        Opcode::Mul if is_zero(a) || is_zero(b) => 0,
        // Carries only go up.
        Opcode::Add | Opcode::Mul => either | either.wrapping_neg(),
        Opcode::Cmp if matches!(instruction.condition, Some(Condition::Eq | Condition::Ne)) => {
            all_if((a.value ^ b.value) as u32 & !either as u32 == 0)
        }
        _ => !0,
    }
}
