//! One function: its blocks, its constants and the instructions that only move scalars about.

use super::notes::Noter;
use super::variables::{Location, UnitVariables};
use super::{layout, unsupported};
use crate::llvm::{self, Block, Builder, Function, Module, Opcode, Value, block_instructions};
use crate::mangling::demangle;
use crate::passes::Offset;
use cruller_abi::pointer::{LOCAL_TAG, PRIVATE_TAG};
use cruller_abi::{ArgKind, LaunchValue, Signature, Surface};
use cruller_codegen::ir::{self, BlockId, Edge, Op, Operand, Sign, Space, Terminator, Type};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

/// The scalars that stand for one LLVM value.
pub type Parts = SmallVec<[Operand; 2]>;

pub struct Importer<'a, 'p, 'c> {
    pub module: &'a Module<'c>,
    /// The unit's functions, by [`ir::FunctionId`].
    pub functions: &'a [Function<'c>],
    pub target: ir::Function,
    pub signature: &'a Signature,
    /// Only for folding constants.
    folder: Builder<'a, 'c>,
    variables: &'a mut UnitVariables<'p, 'c>,
    source: Function<'c>,
    current: BlockId,
    blocks: FxHashMap<Block<'c>, BlockId>,
    values: FxHashMap<Value<'c>, Parts>,
}

fn tagged(tag: u32, offset: u32) -> Operand {
    Operand::Const(Type::Ptr, u64::from(tag) << 32 | u64::from(offset))
}

impl<'a, 'p, 'c> Importer<'a, 'p, 'c> {
    pub fn new(
        module: &'a Module<'c>,
        signature: &'a Signature,
        variables: &'a mut UnitVariables<'p, 'c>,
        functions: &'a [Function<'c>],
        source: Function<'c>,
    ) -> Result<Self, String> {
        let name = Value::from(source).name();
        let returns = layout::scalars(Value::from(source).value_type().result())
            .map_err(|error| format!("in '{}': {error}", demangle(&name)))?;
        let (target, folder) = (ir::Function::new(name, returns), Builder::new(module));
        let (blocks, values) = Default::default();
        Ok(Self {
            module,
            functions,
            target,
            signature,
            folder,
            variables,
            source,
            current: BlockId(0),
            blocks,
            values,
        })
    }

    pub fn run(mut self, mut noter: Option<&mut Noter<'_, 'c>>) -> Result<ir::Function, String> {
        let order = llvm::blocks_in_order(self.source);
        for &block in &order {
            let id = self.target.new_block();
            self.blocks.insert(block, id);
            phis(block).try_for_each(|phi| self.add_parameters(id, phi))?;
        }
        for (index, parameter) in (0..).zip(Value::parameters(self.source)) {
            if !llvm::is_kernel(self.source) {
                self.add_parameters(BlockId(0), parameter)?;
            } else if !parameter.use_count_is(0) {
                let argument = match self.signature.args[usize::from(index)].kind {
                    ArgKind::Image(..) => Operand::i32(self.signature.slot(Surface::Arg(index)).into()),
                    ArgKind::Pipe(_) => self.emit(Op::AddressOf(Surface::Arg(index)), &[], Type::Ptr),
                    ArgKind::Sampler => {
                        self.emit(Op::Launch(LaunchValue::ArgDword { arg: index, dword: 0 }), &[], Type::I32)
                    }
                    _ => self.kernel_pointer(index, parameter)?,
                };
                self.values.insert(parameter, smallvec![argument]);
            }
        }
        for block in order {
            self.current = self.blocks[&block];
            let terminator = llvm::terminator(block);
            for inst in block_instructions(block).filter(|&inst| !inst.is(Opcode::LLVMPHI) && inst != terminator) {
                if let Some(noter) = &mut noter {
                    self.target.site = noter.site(inst, self.target.site, self.signature);
                }
                let parts = self.operation(inst)?;
                self.values.insert(inst, parts);
            }
            if let Some(noter) = &mut noter {
                self.target.site = noter.site(terminator, self.target.site, self.signature);
            }
            self.target[self.blocks[&block]].terminator = self.terminator(block, terminator)?;
        }
        Ok(ir::Function { site: Default::default(), ..self.target })
    }

    fn add_parameters(&mut self, block: BlockId, value: Value<'c>) -> Result<(), String> {
        let parameters = self.new_values(&layout::scalars(value.ty())?);
        self.values.insert(value, parameters.iter().map(|&parameter| parameter.into()).collect());
        self.target[block].params.extend(parameters);
        Ok(())
    }

    /// `copy-arguments` has replaced the uses of all other arguments.
    fn kernel_pointer(&mut self, arg: u16, parameter: Value<'c>) -> Result<Operand, String> {
        layout::scalars(parameter.ty())?;
        if layout::space(parameter.ty())? != Space::Local {
            return Ok(self.emit(Op::AddressOf(Surface::Arg(arg)), &[], Type::Ptr));
        }
        Ok(self.local_argument(arg))
    }

    fn local_argument(&mut self, arg: u16) -> Operand {
        let offset = self.emit(Op::Launch(LaunchValue::LocalArgOffset { arg }), &[], Type::I32);
        let offset = self.emit(Op::Extend(Sign::Unsigned), &[offset], Type::I64);
        self.emit(Op::PtrAdd, &[tagged(LOCAL_TAG, 0), offset], Type::Ptr)
    }

    pub fn group_scratch(&mut self, bytes: u64) -> Result<Operand, String> {
        Ok(tagged(LOCAL_TAG, self.variables.group_scratch(bytes)?))
    }

    fn terminator(&mut self, block: Block<'c>, inst: Value<'c>) -> Result<Terminator, String> {
        Ok(match (inst.opcode(), &inst.successors()[..]) {
            (Some(Opcode::LLVMRet), _) if inst.operand_count() == 0 => Terminator::Return(Vec::new()),
            (Some(Opcode::LLVMRet), _) => Terminator::Return(self.parts(inst.operand(0))?.into_vec()),
            (Some(Opcode::LLVMUnreachable), _) => {
                Terminator::Return(self.target.returns.iter().map(|&ty| Operand::Undef(ty)).collect())
            }
            (Some(Opcode::LLVMBr), &[to]) => Terminator::Jump(self.edge(block, to)?),
            (Some(Opcode::LLVMBr), &[taken, other]) => {
                Terminator::Branch(self.scalar(inst.operand(0))?, [self.edge(block, taken)?, self.edge(block, other)?])
            }
            _ => return unsupported(inst),
        })
    }

    fn edge(&mut self, from: Block<'c>, to: Block<'c>) -> Result<Edge, String> {
        let mut edge = Edge::to(self.blocks[&to]);
        for phi in phis(to) {
            edge.args.extend(self.parts(phi.incoming(from))?);
        }
        Ok(edge)
    }

    fn new_values(&mut self, types: &[Type]) -> Vec<ir::Value> {
        types.iter().map(|&ty| self.target.new_value(ty)).collect()
    }

    pub fn emit(&mut self, op: Op, args: &[Operand], ty: Type) -> Operand {
        self.target.push(self.current, op, args, ty)
    }

    /// For an operation whose result has the type of its last operand.
    pub fn apply(&mut self, op: Op, args: &[Operand]) -> Operand {
        self.emit(op, args, self.target.type_of(args[args.len() - 1]))
    }

    pub fn emit_many(&mut self, op: Op, args: &[Operand], types: &[Type]) -> Parts {
        let results = self.new_values(types);
        self.target.append(self.current, ir::Inst::new(op, args, &results));
        results.into_iter().map(Operand::from).collect()
    }

    pub fn offset(&mut self, pointer: Operand, bytes: u64) -> Operand {
        match pointer {
            _ if bytes == 0 => pointer,
            Operand::Const(_, address) => Operand::Const(Type::Ptr, address.wrapping_add(bytes)),
            _ => self.emit(Op::PtrAdd, &[pointer, Operand::Const(Type::I64, bytes)], Type::Ptr),
        }
    }

    pub fn parts(&mut self, value: Value<'c>) -> Result<Parts, String> {
        match self.values.get(&value) {
            Some(parts) => Ok(parts.clone()),
            None => self.constant(value),
        }
    }

    pub fn scalar(&mut self, value: Value<'c>) -> Result<Operand, String> {
        match self.parts(value)?[..] {
            [only] if layout::native(value.ty()).is_some() => Ok(only),
            _ => Err(format!("this operation on {} is not supported", value.ty())),
        }
    }

    /// What a constant needs is emitted where it is used, and the back end merges the copies.
    fn constant(&mut self, value: Value<'c>) -> Result<Parts, String> {
        let ty = value.ty();
        let types = layout::scalars(ty)?;
        if value.is_undefined() && (layout::native(ty.scalar()).is_some() || types.is_empty()) {
            return Ok(types.into_iter().map(Operand::Undef).collect());
        }
        // The spare bits of an odd integer stay clear even when it is undefined.
        if value.is_zero() || value.is_undefined() {
            return Ok(types.into_iter().map(|ty| Operand::Const(ty, 0)).collect());
        }
        if value.opcode().is_some() {
            return self.operation(value);
        }
        if let Some(arg) = crate::cuda::argument_for(value, self.signature) {
            return Ok(smallvec![self.local_argument(arg)]);
        }
        if value.is_global_variable() {
            return Ok(smallvec![match self.variables.locate(self.module, value)? {
                Location::Local(offset) => tagged(LOCAL_TAG, offset),
                Location::Program(offset) => {
                    let data = self.emit(Op::AddressOf(Surface::ProgramData), &[], Type::Ptr);
                    self.offset(data, offset.into())
                }
            }]);
        }
        if let Some(count) = ty.member_count() {
            let mut parts = Parts::new();
            for index in 0..count {
                parts.extend(self.constant(value.member(index).map_or_else(|| unsupported(value), Ok)?)?);
            }
            return Ok(parts);
        }
        if ty.address_space().is_some() {
            return Err(format!("the address of '{}' cannot be taken", demangle(&value.name())));
        }
        let bits = self.folder.bits(value);
        let part = |(index, ty): (i64, Type)| {
            let part = self.folder.resize(self.folder.lshr(bits, bits.ty().int(32 * index)), ty.bits(), false);
            Operand::Const(ty, part.unsigned().expect("constants fold"))
        };
        Ok((0..).zip(types).map(part).collect())
    }

    /// An instruction or a constant expression.
    fn operation(&mut self, inst: Value<'c>) -> Result<Parts, String> {
        use Opcode::*;
        let operand = |index| inst.operand(index);
        Ok(match inst.opcode().expect("it is an operation") {
            LLVMAlloca => smallvec![tagged(PRIVATE_TAG, self.variables.private_offset(inst))],
            LLVMGetElementPtr => match Offset::of(self.module, inst) {
                Offset { constant, scaled } if scaled.is_empty() => {
                    let base = self.scalar(operand(0))?;
                    smallvec![self.offset(base, constant as u64)]
                }
                _ => return unsupported(inst),
            },
            LLVMLoad => self.load(inst)?,
            LLVMStore => self.store(inst).map(|()| Parts::new())?,
            LLVMAtomicRMW | LLVMAtomicCmpXchg => self.atomic(inst)?,
            LLVMFence => self.emit_many(Op::Fence { local: true, global: true }, &[], &[]),
            LLVMCall => self.call(inst)?,
            LLVMAddrSpaceCast => self.parts(operand(0))?,
            LLVMFreeze => {
                let pin = |part| if let Operand::Undef(ty) = part { Operand::Const(ty, 0) } else { part };
                self.parts(operand(0))?.into_iter().map(pin).collect()
            }
            LLVMSelect => {
                let (condition, a, b) = (self.scalar(operand(0))?, self.parts(operand(1))?, self.parts(operand(2))?);
                a.into_iter().zip(b).map(|(a, b)| self.apply(Op::Select, &[condition, a, b])).collect()
            }
            LLVMExtractValue => self.extract(operand(0), &inst.indices())?,
            LLVMInsertValue => self.insert(inst, &inst.indices())?,
            LLVMExtractElement => match lane(inst, 1)? {
                Some(lane) => self.extract(operand(0), &[lane])?,
                None => self.constant(inst.ty().poison())?,
            },
            LLVMInsertElement => match lane(inst, 2)? {
                Some(lane) => self.insert(inst, &[lane])?,
                None => self.constant(inst.ty().poison())?,
            },
            _ => self.arithmetic(inst)?,
        })
    }

    fn extract(&mut self, whole: Value<'c>, path: &[u32]) -> Result<Parts, String> {
        Ok(self.parts(whole)?[layout::member_range(whole.ty(), path)?].into())
    }

    fn insert(&mut self, inst: Value<'c>, path: &[u32]) -> Result<Parts, String> {
        let mut whole = self.parts(inst.operand(0))?;
        whole[layout::member_range(inst.ty(), path)?].copy_from_slice(&self.parts(inst.operand(1))?);
        Ok(whole)
    }
}

fn phis(block: Block<'_>) -> impl Iterator<Item = Value<'_>> {
    block_instructions(block).take_while(|inst| inst.is(Opcode::LLVMPHI))
}

/// The lane that an operand names, or none if it lies outside the vector.
fn lane(inst: Value, operand: u32) -> Result<Option<u32>, String> {
    let index = inst.operand(operand).unsigned().map_or_else(|| unsupported(inst), Ok)?;
    Ok(u32::try_from(index).ok().filter(|&index| Some(index) < inst.operand(0).ty().lanes()))
}
