//! Constants. The runtime has already written the values of specialisation constants into the module.

use super::pipes::RESERVATION;
use super::types::{Scalar, Type};
use super::{Global, Id, Operands, Result, Translator, Value, listed, unsupported};
use spirv::Op;

/// A composite repeats the text of its parts, so a small module could ask for any amount.
const MOST_TEXT_BYTES: usize = 1 << 30;

impl<'m> Translator<'m> {
    pub fn define_constant(&mut self, op: Op, mut operands: Operands<'m>) -> Result<()> {
        if !op.is_constant() && op != Op::Undef {
            return unsupported();
        }
        let (ty, id) = (self.ty(operands.word()?)?, operands.word()?);
        let (op, spelled) = match op {
            Op::ConstantNull | Op::SpecConstantOp if ty.is(&RESERVATION) => (Op::ConstantNull, None),
            Op::ConstantTrue | Op::SpecConstantTrue => (op, Some(Value::int(&ty, 1))),
            Op::ConstantFalse | Op::SpecConstantFalse | Op::ConstantNull => (op, Some(Value::zero(&ty))),
            Op::Undef => (op, Some(Value::undefined(&ty))),
            Op::Constant | Op::SpecConstant => (op, Some(number(&ty, operands)?)),
            Op::ConstantComposite | Op::SpecConstantComposite => {
                (Op::CompositeConstruct, self.composite(&ty, operands)?)
            }
            Op::SpecConstantOp => {
                let op = operands.choice(Op::from_u32)?;
                (op, self.fold_constant(op, &ty, operands)?)
            }
            Op::ConstantSampler => (op, None),
            _ => return unsupported(),
        };
        self.define_global(id, spelled.map_or(Global::Computed(op, ty, operands), Global::Value))
    }

    pub fn define_global(&mut self, id: Id, global: Global<'m>) -> Result<()> {
        if let Global::Value(value) = &global {
            self.charge(value.text.len())?;
        }
        self.globals.insert(id, global).map_or(Ok(()), |_| Err(format!("id {id} is defined twice")))
    }

    fn charge(&mut self, bytes: usize) -> Result<()> {
        self.constant_bytes += bytes;
        match self.constant_bytes {
            ..=MOST_TEXT_BYTES => Ok(()),
            _ => Err(format!("the module's constants take more than {} MiB as text", MOST_TEXT_BYTES >> 20)),
        }
    }

    /// A constant that LLVM can spell.
    pub fn spelled(&self, id: Id) -> Option<Value> {
        if let Global::Value(value) = self.globals.get(&id)? { Some(value.clone()) } else { None }
    }

    fn all_spelled(&self, operands: Operands) -> Option<Vec<Value>> {
        operands.rest().iter().map(|&id| self.spelled(id)).collect()
    }

    pub fn constant_int(&self, id: Id) -> Result<u64> {
        self.spelled(id).and_then(|value| value.int).ok_or_else(|| format!("id {id} is not an integer constant"))
    }

    fn composite(&mut self, ty: &Type, operands: Operands) -> Result<Option<Value>> {
        let Some(members) = self.all_spelled(operands) else { return Ok(None) };
        self.charge(members.iter().map(|member| member.text.len()).sum())?;
        let list = listed(&members);
        let text = match ty {
            Type::Aggregate(aggregate) if aggregate.length.is_some() => {
                format!("{{ [{} x {}] [{list}] }}", ty.member_count(), ty.member(0)?)
            }
            Type::Aggregate(aggregate) if aggregate.is_packed => format!("<{{ {list} }}>"),
            Type::Aggregate(_) => format!("{{ {list} }}"),
            _ => format!("<{list}>"),
        };
        Ok(Some(Value::new(ty, text)))
    }

    /// Array lengths and initialisers cannot wait for a function to compute them. These are what they are made of.
    fn fold_constant(&mut self, op: Op, ty: &Type, operands: Operands) -> Result<Option<Value>> {
        use Op::*;
        let Some(values) = self.all_spelled(operands).filter(|values| !values.is_empty()) else { return Ok(None) };
        let (first, source) = (&values[0], values[0].ty.space());
        let cast = |opcode| Some(Value::new(ty, format!("{opcode} ({first} to {ty})")));
        Ok(match op {
            Bitcast | PtrCastToGeneric | GenericCastToPtr if source.is_some() && ty.space().is_some() => {
                if source == ty.space() { Some(Value::new(ty, first.text.clone())) } else { cast("addrspacecast") }
            }
            ConvertPtrToU => cast("ptrtoint"),
            ConvertUToPtr => cast("inttoptr"),
            AccessChain | InBoundsAccessChain | PtrAccessChain | InBoundsPtrAccessChain => {
                let (flags, arguments, is_unaligned) = self.access_chain(op, first, &values[1..])?;
                Some(Value { is_unaligned, ..Value::new(ty, format!("getelementptr {flags} ({arguments})")) })
            }
            Select if values.len() == 3 => {
                first.int.map(|condition| values[if condition != 0 { 1 } else { 2 }].clone())
            }
            Bitcast if ty.scalar().is_ok_and(Scalar::is_float) => cast("bitcast"),
            _ if matches!(ty, Type::Number(Scalar::Int(_), 1)) => evaluate(op, &values).map(|int| Value::int(ty, int)),
            _ => None,
        })
    }
}

fn number(ty: &Type, mut operands: Operands) -> Result<Value> {
    let scalar = ty.scalar()?;
    let bits = operands.literal(scalar.bits())?;
    Ok(match scalar {
        Scalar::Int(_) => Value::int(ty, bits),
        Scalar::Float(width) => Value::new(ty, format!("bitcast (i{width} {bits} to {ty})")),
    })
}

/// An operation on scalar integers or Booleans.
fn evaluate(op: Op, values: &[Value]) -> Option<u64> {
    use Op::*;
    let read = |value: &Value| {
        let spare = 64 - value.ty.scalar().ok()?.bits();
        Some((value.int?, (value.int? as i64) << spare >> spare))
    };
    let ((a, signed_a), (b, signed_b)) = (read(values.first()?)?, read(values.last()?)?);
    Some(match op {
        UConvert | Bitcast => a,
        SConvert => signed_a as u64,
        SNegate => a.wrapping_neg(),
        Not | LogicalNot => !a,
        IAdd => a.wrapping_add(b),
        ISub => a.wrapping_sub(b),
        IMul => a.wrapping_mul(b),
        UDiv => a.checked_div(b)?,
        UMod => a.checked_rem(b)?,
        SDiv => signed_a.checked_div(signed_b)? as u64,
        SRem => signed_a.checked_rem(signed_b)? as u64,
        SMod => match signed_a.checked_rem(signed_b)? {
            rest if rest != 0 && (rest < 0) != (signed_b < 0) => (rest + signed_b) as u64,
            rest => rest as u64,
        },
        ShiftLeftLogical => a.wrapping_shl(b as u32),
        ShiftRightLogical => a.wrapping_shr(b as u32),
        ShiftRightArithmetic => signed_a.wrapping_shr(b as u32) as u64,
        BitwiseAnd | LogicalAnd => a & b,
        BitwiseOr | LogicalOr => a | b,
        BitwiseXor => a ^ b,
        IEqual | LogicalEqual => (a == b).into(),
        INotEqual | LogicalNotEqual => (a != b).into(),
        ULessThan => (a < b).into(),
        UGreaterThan => (a > b).into(),
        ULessThanEqual => (a <= b).into(),
        UGreaterThanEqual => (a >= b).into(),
        SLessThan => (signed_a < signed_b).into(),
        SGreaterThan => (signed_a > signed_b).into(),
        SLessThanEqual => (signed_a <= signed_b).into(),
        SGreaterThanEqual => (signed_a >= signed_b).into(),
        _ => return None,
    })
}
