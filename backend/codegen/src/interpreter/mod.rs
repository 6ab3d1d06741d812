//! Runs generic IR from any stage, a lane at a time up to each barrier. It is the reference that passes are tested
//! against, so it is strict: an access out of bounds or less aligned than it claims is a trap.

mod memory;

use crate::ir::*;
use cruller_abi::{Half, LaunchValue};
use cruller_isa::Device;
use memory::Memory;
use smallvec::SmallVec;

/// What `undef`, fresh memory and the unused bytes of a narrow load hold.
const JUNK: u64 = 0xa5c3_96e1_5a3c_691e;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Argument {
    Value(Vec<u8>),
    /// An index into [`Launch::buffers`].
    Buffer(usize),
    Local {
        bytes: u32,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Launch {
    pub group_size: [u32; 3],
    pub group_count: [u32; 3],
    pub global_offset: [u64; 3],
    pub args: Vec<Argument>,
    pub buffers: Vec<Vec<u8>>,
    /// Which buffer holds the program's data.
    pub program_data: Option<usize>,
    /// How many instructions and terminators a lane may run.
    pub max_steps: u64,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Trap {
    #[error("an access lies outside its memory")]
    OutOfBounds,
    #[error("an access is less aligned than it claims")]
    Misaligned,
    #[error("the lanes of a work-group wait at different barriers")]
    DivergentBarrier,
    #[error("a lane ran for too long")]
    TooLong,
    #[error("the interpreter has no images")]
    Image,
    #[error("the interpreter runs one lane at a time, and so has no sub-groups")]
    SubGroup,
}

/// Runs a valid unit, which changes the launch's buffers. The device decides what pointers look like.
pub fn interpret(unit: &Unit, device: Device, launch: &mut Launch) -> Result<(), Trap> {
    let (groups, local_ids) = (indices(launch.group_count), indices(launch.group_size));
    let mut memory = Memory::new(unit, device, launch);
    for group_id in groups {
        memory.start_group();
        let lane = |local_id| Lane {
            unit,
            group_id,
            local_id,
            private: vec![JUNK as u8; unit.private_bytes as usize],
            stack: vec![Frame::new(unit, FunctionId(0), &[])],
            steps: 0,
        };
        let mut lanes: Vec<_> = local_ids.clone().map(lane).collect();
        while lanes.iter().any(|lane| !lane.stack.is_empty()) {
            lanes.iter_mut().try_for_each(|lane| lane.run(&mut memory))?;
            if lanes.iter().any(|lane| !lane.place().eq(lanes[0].place())) {
                return Err(Trap::DivergentBarrier);
            }
        }
    }
    Ok(())
}

fn indices([x, y, z]: [u32; 3]) -> impl Iterator<Item = [u32; 3]> + Clone {
    (0..x * y * z).map(move |index| [index % x, index / x % y, index / x / y])
}

type Bits = SmallVec<[u64; 4]>;

struct Frame {
    function: FunctionId,
    block: BlockId,
    /// The next instruction.
    position: usize,
    values: Vec<u64>,
}

impl Frame {
    fn new(unit: &Unit, function: FunctionId, args: &[u64]) -> Self {
        let code = &unit.functions[function.index()];
        let mut frame = Self { function, block: BlockId::ENTRY, position: 0, values: vec![0; code.types.len()] };
        frame.define(code.params(), args);
        frame
    }

    fn read(&self, operands: &[Operand]) -> Bits {
        let bits = |operand: &Operand| match *operand {
            Operand::Value(value) => self.values[value.index()],
            Operand::Const(_, bits) => bits,
            Operand::Undef(ty) => JUNK & ty.mask(),
        };
        operands.iter().map(bits).collect()
    }

    fn define(&mut self, values: &[Value], bits: &[u64]) {
        values.iter().zip(bits).for_each(|(value, &bits)| self.values[value.index()] = bits);
    }
}

struct Lane<'a> {
    unit: &'a Unit,
    group_id: [u32; 3],
    local_id: [u32; 3],
    private: Vec<u8>,
    stack: Vec<Frame>,
    steps: u64,
}

impl Lane<'_> {
    fn place(&self) -> impl Iterator<Item = (FunctionId, BlockId, usize)> {
        self.stack.iter().map(|frame| (frame.function, frame.block, frame.position))
    }

    /// Runs past the next barrier, or to the end.
    fn run(&mut self, memory: &mut Memory) -> Result<(), Trap> {
        while let Some(mut frame) = self.stack.pop() {
            self.steps += 1;
            if self.steps > memory.launch.max_steps {
                return Err(Trap::TooLong);
            }
            let function = &self.unit.functions[frame.function.index()];
            let Some(inst) = function[frame.block].insts.get(frame.position) else {
                self.leave_block(frame, function);
                continue;
            };
            frame.position += 1;
            let args = frame.read(&inst.args);
            frame.define(&inst.results, &self.execute(inst, &args, function, memory)?);
            self.stack.push(frame);
            match inst.op {
                Op::Barrier => break,
                Op::Call(callee) => self.stack.push(Frame::new(self.unit, callee, &args)),
                _ => {}
            }
        }
        Ok(())
    }

    fn leave_block(&mut self, mut frame: Frame, function: &Function) {
        let terminator = &function[frame.block].terminator;
        let own = frame.read(terminator.own_operands());
        let edge = match terminator {
            Terminator::Jump(edge) => edge,
            Terminator::Branch(_, edges) => &edges[usize::from(own[0] == 0)],
            Terminator::Return(_) => {
                if let Some(caller) = self.stack.last_mut() {
                    let call = &self.unit.functions[caller.function.index()][caller.block].insts[caller.position - 1];
                    caller.define(&call.results, &own);
                }
                return;
            }
        };
        frame.define(&function[edge.target].params, &frame.read(&edge.args));
        self.stack.push(Frame { block: edge.target, position: 0, ..frame });
    }

    fn execute(&mut self, inst: &Inst, args: &[u64], function: &Function, memory: &mut Memory) -> Result<Bits, Trap> {
        let result_type = |index: usize| function.types[inst.results[index].index()];
        if let Some(access) = inst.op.access() {
            if access.block {
                return Err(Trap::SubGroup);
            }
            let (address, data) = args.split_at(access.address.operand_count());
            let size = usize::from(access.element_bytes);
            let bytes = memory.bytes(access, address, size * inst.element_count(), &mut self.private)?;
            if let Op::Atomic(operation, _) = inst.op {
                return Ok(atomic(operation, bytes, data, inst.results.len()));
            }
            let mut results = Bits::new();
            for (index, element) in bytes.chunks_mut(size).enumerate() {
                let mut old = JUNK.to_le_bytes();
                old[..size].copy_from_slice(element);
                let old = u64::from_le_bytes(old);
                let new = if let Op::Store(_) = inst.op { data[index] } else { old };
                element.copy_from_slice(&new.to_le_bytes()[..size]);
                results.extend(inst.results.get(index).map(|_| old & result_type(index).mask()));
            }
            return Ok(results);
        }
        let result = match inst.op {
            Op::Fence { .. } | Op::Barrier | Op::Call(_) => return Ok(Bits::new()),
            Op::Image(_) | Op::ImageProperty(_) | Op::Launch(LaunchValue::Image { .. }) => return Err(Trap::Image),
            Op::SubGroup(_) | Op::Lane => return Err(Trap::SubGroup),
            Op::AddressOf(surface) => memory.pointer(surface),
            Op::Launch(value) => launch_value(value, memory).into(),
            Op::LocalId(dimension) => self.local_id[usize::from(dimension)].into(),
            Op::GroupId(dimension) => self.group_id[usize::from(dimension)].into(),
            // This lane is the only active one.
            Op::FirstLane => args[0],
            op => {
                let results = evaluate(op, function.type_of(inst.args[0]), result_type(0), args);
                return Ok(results.expect("the other operations are arithmetic")[..].into());
            }
        };
        Ok([result][..].into())
    }
}

/// Gives the old value. A value is `parts` operands: two once `split-int64` has cut a 64-bit one.
fn atomic(operation: AtomicOp, element: &mut [u8], data: &[u64], parts: usize) -> Bits {
    let (size, ty) = (element.len(), if element.len() == 8 { Type::I64 } else { Type::I32 });
    let part_bits = 8 * size / parts;
    let operand = |index| (0..parts).fold(0, |whole, part| whole | data[index * parts + part] << (part * part_bits));
    let old = element.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
    let new = match operation.arithmetic() {
        Some(op) => evaluate(op, ty, ty, &[old, operand(0)]).expect("it is arithmetic")[0],
        None if operation == AtomicOp::Exchange => operand(0),
        None if old == operand(0) => operand(1),
        None => old,
    };
    element.copy_from_slice(&new.to_le_bytes()[..size]);
    (0..parts).map(|part| old >> (part * part_bits) & u64::MAX >> (64 - part_bits)).collect()
}

fn launch_value(value: LaunchValue, memory: &Memory) -> u32 {
    let Launch { group_size, group_count, global_offset, args, .. } = &*memory.launch;
    let half_of = |bits: u64, half| (bits >> if half == Half::High { 32 } else { 0 }) as u32;
    match value {
        LaunchValue::ArgDword { arg, dword } => {
            let Argument::Value(bytes) = &args[usize::from(arg)] else { panic!("argument {arg} must be a value") };
            let byte = |index| bytes.get(4 * usize::from(dword) + index).copied().unwrap_or(0);
            u32::from_le_bytes(std::array::from_fn(byte))
        }
        LaunchValue::NarrowArgs(dword) => {
            let own = |arg| launch_value(LaunchValue::ArgDword { arg, dword: 0 }, memory);
            memory.unit.signature.narrow_dword(dword, own)
        }
        LaunchValue::Pointer { surface, half } => half_of(memory.pointer(surface), half),
        LaunchValue::LocalArgOffset { arg } => memory.local_offset(arg.into()),
        LaunchValue::Image { .. } => unreachable!("images trap"),
        LaunchValue::GlobalOffset(axis, half) => half_of(global_offset[usize::from(axis)], half),
        LaunchValue::GlobalSize(axis) => group_size[usize::from(axis)] * group_count[usize::from(axis)],
        LaunchValue::LocalSize(axis) | LaunchValue::EnqueuedLocalSize(axis) => group_size[usize::from(axis)],
        LaunchValue::FirstGroup(_) => 0,
        LaunchValue::GroupCount(axis) => group_count[usize::from(axis)],
        LaunchValue::WorkDim => (1..3).rfind(|&axis| group_size[axis] * group_count[axis] > 1).unwrap_or(0) as u32 + 1,
    }
}
