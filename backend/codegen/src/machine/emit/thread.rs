//! What a thread does before a kernel's first instruction, and after its last.

use super::expand::Expander;
use crate::machine::allocate::END_OF_THREAD_GRF;
use cruller_isa::inst::{Dst, Flag, GRF_BYTES, Instruction, Opcode, Reg, Src, Type};
use cruller_isa::message::Message;

impl Expander<'_> {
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
