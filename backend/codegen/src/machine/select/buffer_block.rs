//! Rows of a buffer, with an element for each lane, as oword block messages (Sandy Bridge PRM vol. 4 part 1, 3.9.3).
//!
//! They ignore the execution mask, so their data passes through thread registers.

use super::Selector;
use crate::ir::{self, Access, Address, MOST_BLOCK_BYTES};
use crate::machine::inst::{Arg, Exec, File, Inst, Op, Shape};
use cruller_isa::inst::{GRF_BYTES, Opcode};
use cruller_isa::message::{self, Message, Owords, Space};

const OWORD_BYTES: u32 = 16;
/// Where the header has the offset: in bytes for a read, which need not be aligned, and in owords for a write.
const OFFSET_FIELD: u32 = 8;

impl Selector<'_, '_> {
    pub(super) fn buffer_block(&mut self, inst: &ir::Inst, access: Access) {
        let Address::Surface(surface) = access.address else { unreachable!("a legal block is in a surface") };
        let space = Space::Surface(self.target.signature.slot(surface));
        let is_read = matches!(inst.op, ir::Op::Load(_));
        let (direction, unit) =
            if is_read { (message::Access::Read, 1) } else { (message::Access::Write, OWORD_BYTES) };
        let mut start = self.shared_by_lanes(self.register(inst.args[0]));
        if !is_read {
            start = self.in_owords(start);
        }
        let data: Vec<Arg> = inst.args[1..].iter().map(|&operand| self.register(operand)).collect();

        let row_bytes = u32::from(self.target.simd) * u32::from(access.element_bytes);
        // A read may have lost its last rows, as unused.
        let (mut done, total) = (0, (row_bytes * inst.element_count() as u32).next_multiple_of(OWORD_BYTES));
        let shared_header = is_read.then(|| self.block_header(0));
        while done < total {
            let bytes = 1 << (total - done).min(MOST_BLOCK_BYTES as u32).ilog2();
            let rows = (done / row_bytes) as usize..inst.element_count().min(((done + bytes) / row_bytes) as usize);
            let registers = bytes.div_ceil(GRF_BYTES);
            let header = shared_header.unwrap_or_else(|| self.block_header(registers));
            match start.bits() {
                Some(bits) => {
                    self.alu(Opcode::Mov, header.plus(OFFSET_FIELD), &[Arg::immediate(bits.wrapping_add(done / unit))])
                }
                None => self.alu(Opcode::Add, header.plus(OFFSET_FIELD), &[start, Arg::immediate(done / unit)]),
            };

            let size = Owords::from_bytes(bytes).expect("it is a power of two");
            let message = Message::OwordBlock { access: direction, space, size, aligned: !is_read };
            // Every second register of a write obeys the upper eight channels.
            let exec = Exec::Thread(if registers > 1 { 16 } else { 8 });
            let op = Op::Send { message, split: 1, dynamic_slot: false };
            if is_read {
                let response = self.temporary(File::Registers(registers));
                self.send(false, Inst::new(op, exec, &[response], &[header]));
                self.take_rows(response, access.element_bytes, &inst.results[rows]);
            } else {
                self.lay_rows(header.plus(GRF_BYTES), access.element_bytes, &data[rows]);
                self.send(true, Inst::new(op, exec, &[], &[header]));
            }
            done += bytes;
        }
    }

    /// With room for the data after it.
    fn block_header(&mut self, data_registers: u32) -> Arg {
        let header = self.temporary(File::Registers(1 + data_registers));
        let whole = Arg { shape: Shape::packed(4), ..header };
        self.insts.push(Inst::alu(Opcode::Mov, Exec::Thread(8), whole, &[Arg::immediate(0)]));
        header
    }

    fn in_owords(&mut self, offset: Arg) -> Arg {
        if let Some(bits) = offset.bits() {
            return Arg::immediate(bits / OWORD_BYTES);
        }
        let owords = self.temporary(File::Scalar);
        self.alu(Opcode::Shr, owords, &[offset, Arg::immediate(OWORD_BYTES.ilog2())]);
        owords
    }
}
