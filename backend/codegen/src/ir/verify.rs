//! The rules that every unit obeys, and those of the legal subset.

use super::*;
use cruller_abi::{ArgKind, LaunchValue, Surface};
use std::fmt;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{rule}, in {place}")]
pub struct VerifyError {
    pub rule: &'static str,
    pub place: String,
}

/// `Err` holds the rule that is broken.
type Checked = Result<(), &'static str>;

fn require(holds: bool, rule: &'static str) -> Checked {
    if holds { Ok(()) } else { Err(rule) }
}

/// Checks definitions, dominance, edges, types and arity.
pub fn verify(unit: &Unit) -> Result<(), VerifyError> {
    let is_kernel = |kernel: &Function| kernel.returns.is_empty() && kernel.params().is_empty();
    let has_blocks = unit.functions.iter().all(|function| !function.blocks.is_empty());
    require(has_blocks, "a function has an entry block")
        .and_then(|()| require(unit.functions.first().is_some_and(is_kernel), "a kernel takes and returns nothing"))
        .map_err(|rule| VerifyError { rule, place: unit.signature.name.clone() })?;
    unit.functions.iter().try_for_each(verify_ssa)?;
    for (index, function) in unit.functions.iter().enumerate() {
        check_each(function, |_, item| match item {
            Item::Params(_) => Ok(()),
            Item::Inst(_, inst) => check_inst(unit, index, inst),
            Item::Terminator(terminator) => check_terminator(function, terminator),
        })?;
    }
    Ok(())
}

/// Checks that a valid unit holds only what selection reads.
pub fn verify_legal(unit: &Unit) -> Result<(), VerifyError> {
    for function in &unit.functions {
        check_each(function, |block, item| {
            let defined = item.defined().iter().map(|&value| Operand::from(value));
            let mut types = defined.chain(item.used()).map(|operand| function.type_of(operand));
            let is_legal = |ty: Type| matches!(ty, Type::Bool | Type::I32) || ty.is_float();
            require(types.all(is_legal), "legal integers are 1 or 32 bits")?;
            let is_dword = |ty: &Type| ty.bits() == 32;
            match item {
                Item::Params(params) if block == BlockId::ENTRY => require(
                    function.returns.iter().chain(&types_of(function, params)).all(is_dword),
                    "a legal function takes and returns dwords",
                ),
                Item::Inst(_, inst) => check_legal_inst(inst),
                _ => Ok(()),
            }
        })?;
    }
    Ok(())
}

#[derive(Clone, Copy)]
enum Item<'a> {
    Params(&'a [Value]),
    Inst(usize, &'a Inst),
    Terminator(&'a Terminator),
}

impl<'a> Item<'a> {
    fn defined(self) -> &'a [Value] {
        match self {
            Item::Params(params) => params,
            Item::Inst(_, inst) => &inst.results,
            Item::Terminator(_) => &[],
        }
    }

    fn used(self) -> SmallVec<[Operand; 3]> {
        match self {
            Item::Params(_) => SmallVec::new(),
            Item::Inst(_, inst) => inst.args.clone(),
            Item::Terminator(terminator) => terminator.operands().copied().collect(),
        }
    }

    fn position(self) -> usize {
        match self {
            Item::Params(_) => 0,
            Item::Inst(index, _) => index + 1,
            Item::Terminator(_) => usize::MAX,
        }
    }
}

fn check_each(function: &Function, mut check: impl FnMut(BlockId, Item) -> Checked) -> Result<(), VerifyError> {
    for (id, block) in function.block_ids().zip(&function.blocks) {
        let insts = block.insts.iter().enumerate().map(|(index, inst)| Item::Inst(index, inst));
        for item in [Item::Params(&block.params)].into_iter().chain(insts).chain([Item::Terminator(&block.terminator)])
        {
            let text = fmt::from_fn(|out| match item {
                Item::Params(params) => write!(out, "({})", Typed(params, &function.types)),
                Item::Inst(_, inst) => inst.print(&function.types, out),
                Item::Terminator(terminator) => write!(out, "{terminator}"),
            });
            check(id, item).map_err(|rule| VerifyError { rule, place: format!("{} {id}: {text}", function.name) })?;
        }
    }
    Ok(())
}

fn verify_ssa(function: &Function) -> Result<(), VerifyError> {
    let mut definitions = vec![None; function.types.len()];
    check_each(function, |block, item| {
        for value in item.defined() {
            let definition = definitions.get_mut(value.index()).ok_or("a value has a type")?;
            require(definition.replace((block, item.position())).is_none(), "a value is defined once")?;
        }
        let Item::Terminator(terminator) = item else { return Ok(()) };
        let leads_well = |edge: &Edge| (1..function.blocks.len()).contains(&edge.target.index());
        require(terminator.edges().iter().all(leads_well), "an edge leads to a block other than the entry")
    })?;

    let cfg = Cfg::new(function);
    let dominators = Dominators::new(&cfg);
    check_each(function, |block, item| {
        item.used().into_iter().try_for_each(|operand| match operand {
            Operand::Undef(_) => Ok(()),
            Operand::Const(ty, bits) => require(bits <= ty.mask(), "a constant is zero-extended"),
            Operand::Value(value) => {
                let (home, position) = definitions.get(value.index()).copied().flatten().ok_or("a value is defined")?;
                let dominates =
                    if home == block { position < item.position() } else { dominators.dominates(home, block) };
                require(dominates || !cfg.is_reachable(block), "a definition dominates its uses")
            }
        })
    })
}

fn types_of<T: Copy + Into<Operand>>(function: &Function, items: &[T]) -> SmallVec<[Type; 8]> {
    items.iter().map(|&item| function.type_of(item.into())).collect()
}

fn check_terminator(function: &Function, terminator: &Terminator) -> Checked {
    match terminator {
        Terminator::Jump(_) => {}
        Terminator::Branch(condition, _) => {
            require(function.type_of(*condition) == Type::Bool, "a condition is a bool")?
        }
        Terminator::Return(values) => {
            require(types_of(function, values)[..] == function.returns, "a return gives the function's result types")?
        }
    }
    let matches = |edge: &Edge| types_of(function, &edge.args) == types_of(function, &function[edge.target].params);
    require(terminator.edges().iter().all(matches), "an edge's arguments match its target's parameters")
}

fn check_inst(unit: &Unit, caller: usize, inst: &Inst) -> Checked {
    use Type::*;
    let function = &unit.functions[caller];
    let (args, results) = (types_of(function, &inst.args), types_of(function, &inst.results));
    let (args, results) = (&args[..], &results[..]);
    check_names(unit, inst.op)?;

    let first = args.first().copied().unwrap_or(Bool);
    let unary = args.len() == 1 && results == [first];
    let binary = args == [first, first] && results == [first];
    let is = |expected_args: &[Type], expected_results: &[Type]| args == expected_args && results == expected_results;
    let resizes = |narrow: &[Type], wide: &[Type]| match (narrow, wide) {
        (&[narrow], &[wide]) => (narrow == Bool || narrow.is_int()) && wide.is_int() && narrow.bits() < wide.bits(),
        _ => false,
    };
    let well_typed = match inst.op {
        Op::Add | Op::Sub | Op::Mul | Op::MulHi(_) | Op::Min(_) | Op::Max(_) => binary && first.is_int(),
        Op::Shl | Op::Shr(_) | Op::RotateLeft => binary && first.is_int(),
        Op::Div(_) | Op::Rem(_) => binary && first.is_int() && first != I64,
        Op::And | Op::Or | Op::Xor => binary && (first.is_int() || first == Bool),
        Op::AddCarry | Op::SubBorrow => is(&[I32, I32], &[I32, I32]),
        Op::Abs | Op::LeadingZeros | Op::TrailingZeros | Op::CountOnes | Op::ReverseBits => unary && first.is_int(),
        Op::Extract { offset, bytes, .. } => {
            require(matches!((offset, bytes), (0..4, 1) | (0 | 2, 2)), "an extract takes a byte or an aligned word")?;
            is(&[I32], &[I32])
        }
        Op::FAdd | Op::FMul | Op::FMin | Op::FMax => binary && first.is_float(),
        Op::Fma => is(&[first; 3], &[first]) && first.is_float(),
        Op::FNeg | Op::FAbs => unary && first.is_float(),
        Op::Round(_) | Op::Math(_) => is(&[F32], &[F32]),
        Op::Compare(..) => is(&[first, first], &[Bool]) && (first.is_int() || first == Ptr),
        Op::FCompare(_) => is(&[first, first], &[Bool]) && first.is_float(),
        Op::Select => matches!(*results, [ty] if args == [Bool, ty, ty]),
        Op::Truncate => resizes(results, args),
        Op::Extend(_) => resizes(args, results),
        Op::Bitcast => {
            matches!((args, results), ([I32], [F32]) | ([F32], [I32]) | ([I64], [F64 | Ptr]) | ([F64 | Ptr], [I64]))
        }
        Op::FloatToInt(_) => matches!((args, results), ([F32 | F64], [I32])),
        Op::IntToFloat(_) => matches!((args, results), ([I32], [F32 | F64])),
        Op::FloatResize => is(&[F32], &[F64]) || is(&[F64], &[F32]),
        Op::HalfToFloat => matches!((args, results), ([I16 | I32], [F32])),
        Op::FloatToHalf => matches!((args, results), ([F32], [I16 | I32])),
        Op::JoinDouble => is(&[I32, I32], &[F64]),
        Op::DoubleHalf(_) => is(&[F64], &[I32]),
        Op::AddressOf(_) => is(&[], &[Ptr]),
        Op::PtrAdd => is(&[Ptr, I64], &[Ptr]),
        Op::Load(access) => after_address(access, args)?.is_empty() && are_elements(access, results),
        Op::Store(access) => are_elements(access, after_address(access, args)?) && results.is_empty(),
        Op::Atomic(operation, access) => {
            let operands = results.repeat(if operation == AtomicOp::CompareExchange { 2 } else { 1 });
            let is_one_element = matches!((access.element_bytes, results), (4, [I32]) | (8, [I64] | [I32, I32]));
            after_address(access, args)? == operands && is_one_element
        }
        Op::Fence { .. } | Op::Barrier => is(&[], &[]),
        Op::Launch(_) | Op::LocalId(_) | Op::GroupId(_) | Op::Lane => is(&[], &[I32]),
        Op::Image(operation) => suits_image(operation, args, results),
        Op::SubGroup(SubGroupOp::Ballot) => is(&[Bool], &[I32]),
        Op::SubGroup(SubGroupOp::Shuffle) => is(&[I32, I32], &[I32]),
        Op::FirstLane | Op::SubGroup(SubGroupOp::Reduce(_)) | Op::ImageProperty(_) => is(&[I32], &[I32]),
        Op::Call(callee) => {
            let callee = unit.functions.get(callee.index()).filter(|_| callee.index() > caller);
            let callee = callee.ok_or("a function calls only later ones")?;
            is(&types_of(callee, callee.params()), &callee.returns)
        }
    };
    require(well_typed, "operands and results have the number and the types that the operation takes")
}

fn suits_image(operation: ImageOp, args: &[Type], results: &[Type]) -> bool {
    let (ty, operands, channels) = match operation {
        ImageOp::Sample => (Type::F32, 1..=3, 1..=4),
        ImageOp::Load => (Type::I32, 1..=3, 1..=4),
        ImageOp::Store => (Type::I32, 5..=7, 0..=0),
        ImageOp::LoadBlock(1 | 2 | 4) => (Type::I32, 2..=2, 1..=8),
        ImageOp::StoreBlock(1 | 2 | 4) => (Type::I32, 3..=10, 0..=0),
        ImageOp::LoadRegion(region) if region.is_valid() => (Type::I32, 2..=2, 1..=16),
        ImageOp::StoreRegion(region) if region.is_valid() => (Type::I32, 3..=18, 0..=0),
        ImageOp::LoadBlock(_) | ImageOp::StoreBlock(_) | ImageOp::LoadRegion(_) | ImageOp::StoreRegion(_) => {
            return false;
        }
        ImageOp::Fence => return args.is_empty() && results.is_empty(),
    };
    let [Type::I32, rest @ ..] = args else { return false };
    operands.contains(&rest.len())
        && channels.contains(&results.len())
        && rest.iter().chain(results).all(|&it| it == ty)
}

fn after_address(access: Access, args: &[Type]) -> Result<&[Type], &'static str> {
    require(access.align.is_power_of_two(), "an alignment is a power of two")?;
    let address: &[Type] = match access.address {
        Address::Pointer(_) => &[Type::Ptr],
        other => &[Type::I32; 2][..other.operand_count()],
    };
    args.strip_prefix(address).ok_or("an access starts with its address operands")
}

fn are_elements(access: Access, types: &[Type]) -> bool {
    let bits = u32::from(access.element_bytes) * 8;
    if access.block {
        return bits <= 32 && !types.is_empty() && types.iter().all(|&ty| ty == Type::I32);
    }
    let narrow_in_dword = types == [Type::I32] && matches!(bits, 8 | 16);
    narrow_in_dword || (!types.is_empty() && types.iter().all(|ty| ty.bits() == bits))
}

/// Checks the arguments and the dimensions that an operation names.
fn check_names(unit: &Unit, op: Op) -> Checked {
    use LaunchValue::*;
    let kind = |arg: u16| unit.signature.args.get(usize::from(arg)).map(|arg| arg.kind);
    let accessed = op.access().map(|access| access.address);
    match (op, accessed) {
        (Op::AddressOf(Surface::Arg(arg)) | Op::Launch(Pointer { surface: Surface::Arg(arg), .. }), _)
        | (_, Some(Address::Surface(Surface::Arg(arg)))) => require(
            matches!(kind(arg), Some(ArgKind::Global | ArgKind::Constant | ArgKind::Pipe(_))),
            "a surface is a buffer argument",
        ),
        (Op::Launch(Image { arg, .. }), _) => {
            require(matches!(kind(arg), Some(ArgKind::Image(..))), "an image's property belongs to an image argument")
        }
        (Op::Launch(ArgDword { arg, dword: 0 }), _) if kind(arg) == Some(ArgKind::Sampler) => Ok(()),
        (Op::Launch(ArgDword { arg, dword }), _) => require(
            matches!(kind(arg), Some(ArgKind::Value { size }) if u32::from(dword) * 4 < size),
            "an argument's dword lies in a by-value argument",
        ),
        (Op::Launch(LocalArgOffset { arg }), _) => {
            require(matches!(kind(arg), Some(ArgKind::Local { .. })), "a local offset belongs to a local argument")
        }
        (Op::LocalId(dimension) | Op::GroupId(dimension), _)
        | (
            Op::Launch(
                GlobalOffset(dimension, _)
                | GlobalSize(dimension)
                | LocalSize(dimension)
                | EnqueuedLocalSize(dimension)
                | FirstGroup(dimension)
                | GroupCount(dimension),
            ),
            _,
        ) => require(dimension < 3, "a dimension is below 3"),
        _ => Ok(()),
    }
}

/// The other operations that are not legal have types that are not.
fn check_legal_inst(inst: &Inst) -> Checked {
    require(inst.op != Op::Truncate, "truncation is not legal")?;
    require(!matches!(inst.op, Op::ImageProperty(_)), "the property of a slot is not legal")?;
    let Some(access) = inst.op.access() else { return Ok(()) };
    require(!inst.op.is_wide_atomic() || access.address == Address::Flat, "a legal 64-bit atomic is flat")?;
    let count = inst.element_count();
    if access.block {
        require(matches!(access.address, Address::Surface(_)), "a legal block is in a surface")
    } else if access.address == Address::Private {
        let is_plain = !matches!(inst.op, Op::Atomic(..)) && count == 1 && access.align >= access.element_bytes;
        require(is_plain, "a legal private access loads or stores one naturally aligned element")
    } else {
        require(
            count == 1 || (count <= 4 && access.align >= 4),
            "a legal access is one element or 1 to 4 aligned dwords",
        )
    }
}
