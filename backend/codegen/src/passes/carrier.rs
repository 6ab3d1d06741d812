//! Not a pass: for those that let values of one type cross memory or calls as another.

use crate::ir::*;

pub struct Carrier {
    pub cargo: Type,
    pub ty: Type,
    /// The instruction that defines a value of the cargo's type from its carrier.
    pub unpack: fn(Operand, Value) -> Inst,
}

impl Carrier {
    /// Appends an instruction so that it takes and gives carriers.
    pub fn keep(&self, builder: &mut Builder, mut inst: Inst) {
        self.send(builder, &mut inst.args);
        let unpacking = self.receive(builder.function, &mut inst.results);
        [inst].into_iter().chain(unpacking).for_each(|inst| builder.keep(inst));
    }

    pub fn carry_params_and_returns(&self, function: &mut Function) {
        let mut params = function.params().to_vec();
        let unpacking = self.receive(function, &mut params);
        function[BlockId::ENTRY].params = params;
        function[BlockId::ENTRY].insts.splice(0..0, unpacking);
        for block in function.block_ids() {
            if let Terminator::Return(values) = &mut function[block].terminator {
                let mut values = std::mem::take(values);
                self.send(&mut Builder::new(function, block), &mut values);
                function[block].terminator = Terminator::Return(values);
            }
        }
        function.returns.iter_mut().filter(|ty| **ty == self.cargo).for_each(|ty| *ty = self.ty);
    }

    fn send(&self, builder: &mut Builder, operands: &mut [Operand]) {
        for operand in operands {
            if builder.type_of(*operand) == self.cargo {
                *operand = builder.convert(*operand, self.ty);
            }
        }
    }

    /// Puts a carrier in the place of each value of the cargo's type, and returns the instructions that define those.
    fn receive(&self, function: &mut Function, values: &mut [Value]) -> Vec<Inst> {
        let mut unpacking = Vec::new();
        for value in values {
            if function.types[value.index()] == self.cargo {
                let cargo = std::mem::replace(value, function.new_value(self.ty));
                unpacking.push((self.unpack)((*value).into(), cargo));
            }
        }
        unpacking
    }
}
