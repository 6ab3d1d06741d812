//! Moves between lane values and thread registers that hold them as packed rows, one after another.

use super::Selector;
use super::memory::NARROW_LANES;
use crate::ir::Value;
use crate::machine::inst::{Arg, Exec, Inst, Shape};
use cruller_isa::inst::{Opcode, Type};

impl Selector<'_, '_> {
    fn row(&self, first: Arg, element_bytes: u8, index: u32) -> (Arg, Exec) {
        let ty = Type::integer(element_bytes.into(), false).expect("an element is at most a dword");
        let row = first.plus(index * u32::from(self.target.simd) * u32::from(element_bytes)).typed(ty);
        let exec = if element_bytes == 4 || !self.target.device.errata.strict_register_pairs {
            Exec::LANES
        } else {
            Exec::Lanes(NARROW_LANES)
        };
        (Arg { shape: Shape::packed(element_bytes), ..row }, exec)
    }

    pub(super) fn take_rows(&mut self, first: Arg, element_bytes: u8, results: &[Value]) {
        for (index, &result) in (0..).zip(results) {
            let (row, exec) = self.row(first, element_bytes, index);
            self.insts.push(Inst::alu(Opcode::Mov, exec, Arg::lanes(result), &[row]));
            if element_bytes == 4 && self.is_shuffled[result.index()] {
                self.remember_packed(Arg::lanes(result), row);
            }
        }
    }

    pub(super) fn lay_rows(&mut self, first: Arg, element_bytes: u8, data: &[Arg]) {
        for (index, &value) in (0..).zip(data) {
            let (row, exec) = self.row(first, element_bytes, index);
            let value = self.in_register(value).typed(row.ty);
            self.insts.push(Inst::alu(Opcode::Mov, exec, row, &[value]));
        }
    }
}
