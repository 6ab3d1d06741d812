//! Which memory each pointer points into.

use crate::ir::*;
use cruller_abi::Surface;
use cruller_abi::pointer::{LOCAL_TAG, PRIVATE_TAG};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Memory {
    /// Null or undefined. No valid access uses such a pointer, so it agrees with any other.
    Nothing,
    Surface(Surface),
    /// Some global or constant memory.
    Global,
    Local,
    Private,
    Any,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Origin {
    pub memory: Memory,
    /// Whether it may derive from a null or undefined pointer, so that its offset does not tell its bits.
    pub may_be_null: bool,
}

impl Origin {
    /// What nothing has reached yet.
    pub const UNSEEN: Self = Self::of(Memory::Nothing);

    const fn of(memory: Memory) -> Self {
        Self { memory, may_be_null: false }
    }

    pub fn join(self, other: Self) -> Self {
        let memory = match (self.memory, other.memory) {
            (a, b) if a == b => a,
            (Memory::Nothing, known) | (known, Memory::Nothing) => known,
            (Memory::Surface(_) | Memory::Global, Memory::Surface(_) | Memory::Global) => Memory::Global,
            _ => Memory::Any,
        };
        Self { memory, may_be_null: self.may_be_null || other.may_be_null }
    }

    fn of_constant(bits: u64) -> Self {
        // Rounding keeps the tag of a pointer to just before the first variable.
        match (bits.wrapping_add(1 << 31) >> 32) as u32 {
            _ if bits == 0 => Self { memory: Memory::Nothing, may_be_null: true },
            LOCAL_TAG => Self::of(Memory::Local),
            PRIVATE_TAG => Self::of(Memory::Private),
            _ => Self::of(Memory::Any),
        }
    }
}

pub struct Origins(Vec<Origin>);

impl Origins {
    /// Needs sorted blocks. `params` has the origin of each parameter of the function.
    pub fn new(function: &Function, params: &[Origin], trace_surfaces: bool) -> Self {
        let mut this = Self(vec![Origin::UNSEEN; function.types.len()]);
        let is_pointer = |value: &&Value| function.types[value.index()] == Type::Ptr;
        // Each pointer with what it is made from, and whether by arithmetic.
        let mut flows: Vec<(Value, Operand, bool)> = Vec::new();
        function.params().iter().zip(params).for_each(|(param, &origin)| this.0[param.index()] = origin);
        for block in &function.blocks {
            for inst in &block.insts {
                for &result in inst.results.iter().filter(is_pointer) {
                    match inst.op {
                        Op::PtrAdd => flows.push((result, inst.args[0], true)),
                        Op::Select => flows.extend(inst.args[1..].iter().map(|&arg| (result, arg, false))),
                        Op::AddressOf(surface) if trace_surfaces => {
                            this.0[result.index()] = Origin::of(Memory::Surface(surface));
                        }
                        Op::AddressOf(_) => this.0[result.index()] = Origin::of(Memory::Global),
                        _ => this.0[result.index()] = Origin::of(Memory::Any),
                    }
                }
            }
            for edge in block.terminator.edges() {
                let passed = function[edge.target].params.iter().zip(&edge.args);
                flows.extend(passed.filter(|(param, _)| is_pointer(param)).map(|(&param, &arg)| (param, arg, false)));
            }
        }

        let mut flows_from = vec![Vec::new(); function.types.len()];
        for (index, (_, from, _)) in flows.iter().enumerate() {
            from.value().inspect(|from| flows_from[from.index()].push(index));
        }
        let mut pending: std::collections::VecDeque<usize> = (0..flows.len()).collect();
        while let Some(index) = pending.pop_front() {
            let (to, from, is_arithmetic) = flows[index];
            let mut arriving = this.get(from);
            // An integer added to null is a way to make a pointer to anything.
            if is_arithmetic && arriving.memory == Memory::Nothing && arriving.may_be_null && from.value().is_none() {
                arriving.memory = Memory::Any;
            }
            let joined = this.0[to.index()].join(arriving);
            if std::mem::replace(&mut this.0[to.index()], joined) != joined {
                pending.extend(&flows_from[to.index()]);
            }
        }
        this
    }

    pub fn get(&self, pointer: Operand) -> Origin {
        match pointer {
            Operand::Value(value) => self.0[value.index()],
            _ => Origin::of_constant(pointer.constant().unwrap_or(0)),
        }
    }
}
