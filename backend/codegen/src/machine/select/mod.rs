//! Instruction selection.
//!
//! Needs structured, legal IR. Guarantees machine instructions that obey the device's restrictions as they stand, so
//! that nothing after allocation asks for a temporary.
//!
//! Each operation is translated where it stands, and also leaves a cheaper *view* of its result where there is one, such
//! as a negated or narrow operand. Users take the view if they can; what no one reads in the end is removed.

mod arithmetic;
mod buffer_block;
mod dead;
mod flags;
mod floats;
mod image;
mod image_block;
mod image_region;
mod memory;
mod rows;
mod sources;
mod staging;
mod sub_group;
mod words;

use super::Target;
use super::inst::{Arg, Exec, File, GROUP_LANES, Inst, Op, Place, Reach, Routine};
use super::interface::Interface;
use crate::analysis::{Span, Spans, ValueFacts, Writes, shuffled};
use crate::flow::{Structure, Uniformity};
use crate::ir::{self, Block, BlockId, Edge, Function, Operand, Sign, Terminator, Value};
use cruller_abi::Signature;
use cruller_isa::inst::Opcode;
use flags::Flags;
use rustc_hash::FxHashMap;
use sources::{Constants, View};

/// A structured function with what selection wants to know about it, at any width.
pub struct Analysed<'a> {
    pub function: &'a Function,
    pub structure: &'a Structure,
    pub uniformity: Uniformity,
    pub words: Vec<Option<Sign>>,
    facts: ValueFacts,
    /// For each instruction, in the order of the code.
    reaches: Vec<Reach>,
    spans: Vec<Span>,
}

impl<'a> Analysed<'a> {
    pub fn new(
        function: &'a Function,
        structure: &'a Structure,
        signature: &Signature,
        writes: &Writes,
        find_uniform: bool,
    ) -> Self {
        let (uniformity, facts) =
            (Uniformity::new(function, structure, find_uniform), ValueFacts::new(function, signature));
        let (finder, mut spans) = (Spans::new(function, &facts), Vec::new());
        let reach = |inst| match finder.of(inst) {
            _ if writes.leave_alone(inst) => Reach::Unchanging,
            Some(span) => {
                spans.push(span);
                Reach::Span(spans.len() as u32 - 1)
            }
            None => Reach::Unknown,
        };
        let (reaches, words) = (function.insts().map(reach).collect(), words::find(function, &facts, &uniformity));
        Self { function, structure, uniformity, words, facts, reaches, spans }
    }
}

/// An arm that only passes constants or uniform values on takes up to this many moves ahead of its branch, and vanishes.
const MOVES_WORTH_HOISTING: usize = 3;
/// A uniform result stays in the whole register that received it for at most this many instructions.
const SHORT_LIFE: u32 = 16;

pub fn select<'a>(analysed: &'a Analysed, target: &Target<'a>, packs_words: bool) -> Routine<'a> {
    let Analysed { function: source, structure, uniformity, words, facts, reaches, spans } = analysed;
    let count = source.types.len();
    let file = |index: usize| match source.types[index] {
        ir::Type::F64 => File::WideLanes,
        _ if uniformity.varies(Value(index as u32).into()) => File::Lanes,
        _ => File::Scalar,
    };
    let routine = Routine {
        device: target.device,
        signature: target.signature,
        spans,
        function: Function { types: source.types.clone(), ..Function::new(&source.name, source.returns.clone()) },
        structure,
        uniformity,
        files: (0..count).map(file).collect(),
        predicates: vec![None; source.blocks.len()],
    };
    let mut selector = Selector {
        source,
        target,
        facts,
        words: if packs_words { words } else { &[] },
        reaches,
        routine,
        usage: Usage::of(source),
        aliases: vec![None; count],
        views: vec![None; count],
        block: BlockId::ENTRY,
        position: 0,
        insts: Vec::new(),
        flags: Flags::new(target.simd),
        constants: Constants::new(source, source.name == target.signature.name),
        is_shuffled: shuffled(source),
        packed_copies: Vec::new(),
        to_pack_early: sub_group::to_pack_early(analysed),
        early_copies: Vec::new(),
        early_edges: FxHashMap::default(),
    };
    for block in source.block_ids() {
        selector.select_block(block);
    }
    let Selector { mut routine, constants, .. } = selector;
    routine.function.blocks[0].insts.splice(0..0, constants.into_pool());
    dead::remove_unused(&mut routine);
    staging::remove_copies(&mut routine);
    routine
}

#[derive(Clone, Copy, Default)]
struct Usage<'a> {
    definition: Option<(BlockId, &'a ir::Inst)>,
    uses: u32,
    /// The last use, counted in instructions from the function's start.
    last_use: u32,
}

impl<'a> Usage<'a> {
    fn of(function: &'a Function) -> Vec<Self> {
        let mut usage = vec![Self::default(); function.types.len()];
        let note = |usage: &mut [Self], operand: &Operand, position: u32| {
            if let Some(value) = operand.value() {
                usage[value.index()].uses += 1;
                usage[value.index()].last_use = position;
            }
        };
        let mut position = 0;
        for (id, block) in function.block_ids().zip(&function.blocks) {
            for inst in &block.insts {
                inst.args.iter().for_each(|arg| note(&mut usage, arg, position));
                inst.results.iter().for_each(|result| usage[result.index()].definition = Some((id, inst)));
                position += 1;
            }
            block.terminator.operands().for_each(|operand| note(&mut usage, operand, position));
        }
        // A bitcast leaves its result in its operand's register.
        for cast in function.insts().rev().filter(|inst| inst.op == ir::Op::Bitcast) {
            if let Some(source) = cast.args[0].value() {
                usage[source.index()].last_use =
                    usage[source.index()].last_use.max(usage[cast.results[0].index()].last_use);
            }
        }
        usage
    }
}

struct Selector<'a, 't> {
    source: &'a Function,
    target: &'t Target<'t>,
    facts: &'a ValueFacts,
    words: &'a [Option<Sign>],
    reaches: &'a [Reach],
    routine: Routine<'a>,
    usage: Vec<Usage<'a>>,
    /// Values that have no register of their own, because their bits are somewhere already.
    aliases: Vec<Option<Arg>>,
    views: Vec<Option<View>>,
    block: BlockId,
    position: u32,
    insts: Vec<Inst>,
    flags: Flags,
    constants: Constants,
    /// By value.
    is_shuffled: Vec<bool>,
    /// Lane values of this block with their copies in thread registers, the most recently read first.
    packed_copies: Vec<(Arg, Arg)>,
    /// Values to copy so at the end of their own block, the last block first.
    to_pack_early: Vec<(BlockId, Value)>,
    early_copies: Vec<(Arg, Arg)>,
    /// The edges of empty arms, whose arguments were prepared ahead of the branch.
    early_edges: FxHashMap<BlockId, Edge>,
}

impl<'a> Selector<'a, '_> {
    fn select_block(&mut self, id: BlockId) {
        let block = &self.source[id];
        self.block = id;
        self.forget_temporaries();
        for inst in &block.insts {
            let first = self.insts.len();
            self.select_inst(inst);
            self.attribute(first, Some(inst));
            self.position += 1;
        }
        self.pack_early();
        let terminator = match &block.terminator {
            Terminator::Jump(edge) => Terminator::Jump(self.early_edges.remove(&id).unwrap_or_else(|| self.edge(edge))),
            Terminator::Branch(condition, edges) => {
                self.prepare_empty_arms(edges);
                let exec = if self.routine.uniformity.diverges(id) { Exec::LANES } else { Exec::SCALAR };
                let first = self.insts.len();
                self.routine.predicates[id.index()] = Some(self.predicate(*condition, exec));
                self.attribute(first, condition.value().and_then(|it| Some(self.usage[it.index()].definition?.1)));
                Terminator::Branch(Operand::Undef(ir::Type::Bool), edges.clone())
            }
            Terminator::Return(values) => {
                Terminator::Return(values.iter().map(|&value| self.passed_in(File::Lanes, value)).collect())
            }
        };
        let insts = std::mem::take(&mut self.insts);
        self.routine.function.blocks.push(Block { params: block.params.clone(), insts, terminator });
    }

    /// Gives the instructions from `first` on the site of the one that they were selected for.
    fn attribute(&mut self, first: usize, source: Option<&ir::Inst>) {
        let site = source.map(|source| source.site).unwrap_or_default();
        self.insts.iter_mut().skip(first).for_each(|inst| inst.site = site);
    }

    fn forget_temporaries(&mut self) {
        self.flags.forget();
        self.constants.forget();
        self.packed_copies.clear();
    }

    fn select_inst(&mut self, inst: &'a ir::Inst) {
        let result = inst.results.first().map_or(0, |result| result.index());
        match inst.op {
            ir::Op::Launch(value) => self.aliases[result] = Some(self.target.interface.launch_value(value)),
            ir::Op::GroupId(dimension) => self.aliases[result] = Some(Interface::group_id(dimension)),
            ir::Op::LocalId(dimension) => {
                self.define_narrow(inst.results[0], self.target.interface.local_id(dimension, self.target.simd));
            }
            ir::Op::Lane => self.lane(inst.results[0]),
            ir::Op::Bitcast => self.define_as(inst.results[0], self.register(inst.args[0])),
            ir::Op::Compare(..) | ir::Op::FCompare(_) => self.compare(inst),
            op if op.is_pure() && (self.is_double(inst.results[0]) || self.is_double(inst.args[0])) => {
                self.double_arithmetic(inst)
            }
            op if op.is_pure()
                && let Some(&Some(sign)) = self.words.get(result) =>
            {
                self.word_arithmetic(inst, sign)
            }
            ir::Op::Select => self.choose(inst),
            ir::Op::SubGroup(operation) => self.sub_group(inst, operation),
            ir::Op::FirstLane => self.first_lane(inst),
            ir::Op::Load(access) | ir::Op::Store(access) if access.block => self.buffer_block(inst, access),
            ir::Op::Load(access) | ir::Op::Store(access) | ir::Op::Atomic(_, access) => self.access(inst, access),
            ir::Op::Fence { local, global } => self.fence(local, global),
            ir::Op::Image(operation) => self.image(inst, operation),
            ir::Op::Barrier => self.synchronise(Op::Barrier),
            ir::Op::Call(callee) => {
                let args: Vec<_> =
                    inst.args.iter().map(|&arg| self.copy_unless(File::Lanes, self.register(arg))).collect();
                let results: Vec<_> = inst.results.iter().map(|&result| Arg::lanes(result)).collect();
                self.insts.push(Inst { has_effect: true, ..Inst::new(Op::Call(callee), Exec::LANES, &results, &args) });
                self.forget_temporaries();
            }
            _ => self.arithmetic(inst),
        }
    }

    fn edge(&mut self, edge: &Edge) -> Edge {
        let params = &self.source[edge.target].params;
        let args = params.iter().zip(&edge.args).map(|(param, &arg)| self.passed_in(self.file(*param), arg));
        Edge { target: edge.target, args: args.collect() }
    }

    fn prepare_empty_arms(&mut self, edges: &[Edge; 2]) {
        let mut served = None;
        for arm in edges.iter().map(|edge| edge.target) {
            let Block { insts, terminator: Terminator::Jump(edge), .. } = &self.source[arm] else { continue };
            let params = self.source[edge.target].params.iter().zip(&edge.args);
            let needs_move = |&(param, &arg): &(&Value, &Operand)| {
                !matches!(arg, Operand::Undef(_)) && !self.is_in(self.file(*param), self.register(arg))
            };
            // Two arms that feed one parameter cannot both have its register before they part.
            if insts.is_empty()
                && served != Some(edge.target)
                && params.filter(needs_move).count() <= MOVES_WORTH_HOISTING
            {
                served = Some(edge.target);
                let prepared = self.edge(edge);
                self.early_edges.insert(arm, prepared);
            }
        }
    }

    fn passed_in(&mut self, file: File, operand: Operand) -> Operand {
        if let Operand::Undef(_) = operand {
            return operand;
        }
        let arg = match file {
            File::WideLanes => self.double_in_lanes(operand),
            _ => self.copy_unless(file, self.register(operand)),
        };
        arg.value().expect("a copy is a value").into()
    }

    fn file(&self, value: Value) -> File {
        self.routine.files[value.index()]
    }

    fn is_in(&self, file: File, arg: Arg) -> bool {
        arg.value().is_some_and(|value| self.file(value) == file)
    }

    fn copy_unless(&mut self, file: File, arg: Arg) -> Arg {
        if self.is_in(file, arg) { arg } else { self.copy(file, arg) }
    }

    fn copy(&mut self, file: File, arg: Arg) -> Arg {
        let copy = self.temporary(file);
        self.alu(Opcode::Mov, copy, &[arg]);
        copy
    }

    fn temporary(&mut self, file: File) -> Arg {
        self.routine.files.push(file);
        let value = self.routine.function.new_value(ir::Type::I32);
        self.own_register(value)
    }

    /// A temporary in the same file as `like`.
    fn temporary_like(&mut self, like: Arg) -> Arg {
        self.temporary(if like.is_scalar() { File::Scalar } else { File::Lanes })
    }

    fn own_register(&self, value: Value) -> Arg {
        match self.file(value) {
            File::Lanes => Arg::lanes(value),
            File::WideLanes => Arg::wide_lanes(value),
            _ => Arg::scalar(value),
        }
    }

    fn exec_for(dst: Arg) -> Exec {
        if dst.is_scalar() { Exec::SCALAR } else { Exec::LANES }
    }

    fn alu(&mut self, opcode: Opcode, dst: Arg, srcs: &[Arg]) -> &mut Inst {
        let lanes = self.target.simd.min(GROUP_LANES);
        assert!(srcs.iter().all(|src| src.shape.group >= lanes), "no region steps from one message's part to the next");
        self.insts.push_mut(Inst::alu(opcode, Self::exec_for(dst), dst, srcs))
    }

    /// Appends the message of the instruction that is being selected.
    fn send(&mut self, has_effect: bool, send: Inst) {
        self.insts.push(Inst { has_effect, reach: self.reaches[self.position as usize], ..send });
    }

    /// Lets `value` be the same bits as `arg`.
    fn define_as(&mut self, value: Value, arg: Arg) {
        self.aliases[value.index()] = Some(arg);
    }

    /// Defines a uniform value that had to be computed into a register of its own.
    fn define_from_register(&mut self, value: Value, dword: Arg) {
        debug_assert!(matches!(dword.place, Place::Thread(_)));
        if self.usage[value.index()].last_use <= self.position + SHORT_LIFE {
            self.define_as(value, dword);
        } else {
            self.alu(Opcode::Mov, Arg::scalar(value), &[dword]);
        }
    }

    /// The instruction in this block that defines an operand.
    fn definition_in_block(&self, operand: Operand) -> Option<&'a ir::Inst> {
        let (block, inst) = self.usage[operand.value()?.index()].definition?;
        (block == self.block).then_some(inst)
    }

    /// The same, if nothing else uses the operand.
    fn single_use_definition(&self, operand: Operand) -> Option<&'a ir::Inst> {
        self.definition_in_block(operand)
            .filter(|_| operand.value().is_some_and(|value| self.usage[value.index()].uses == 1))
    }
}
