//! Seeded random kernels in the importer's IR. They have no races and no undefined behaviour, so their buffers must end
//! the same after every pass.

use cruller_abi::pointer::{LOCAL_TAG, PRIVATE_TAG};
use cruller_abi::{LaunchValue, Surface};
use cruller_codegen::interpreter::{Argument, Launch};
use cruller_codegen::ir::*;
use fastrand::Rng;

const HEADING: &str = r#"kernel "random"
  arg global "a"
  arg global "maybe_a_too"
  arg global "alone" restrict
  arg constant "table"
  arg value 16 "numbers"
  arg local 16 "shared"
  arg global "observed" restrict
"#;
const GROUP_SIZE: u32 = 3;
const GROUPS: u32 = 2;
/// The bytes of each memory that belong to one lane.
const SLICE: u64 = 256;
/// How far into its slice a pointer that is kept may be. Accesses add less than the rest.
const MAX_REACH: u64 = 96;
const OBSERVED_SLOTS: u64 = 128;

pub const INTS: [Type; 4] = [Type::I8, Type::I16, Type::I32, Type::I64];
const NUMBERS: [Type; 9] =
    [Type::I8, Type::I16, Type::I32, Type::I32, Type::I32, Type::I64, Type::I64, Type::F32, Type::F64];
const RELATIONS: [Relation; 6] = [Relation::Eq, Relation::Ne, Relation::Lt, Relation::Le, Relation::Gt, Relation::Ge];

pub fn pick<T: Copy>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.usize(..items.len())]
}

/// Favours the numbers at which rules and arithmetic have their corners.
pub fn interesting_bits(rng: &mut Rng, ty: Type) -> u64 {
    let power = 1u64 << rng.u32(..ty.bits());
    let bits = match rng.u8(..10) {
        _ if ty == Type::F32 && rng.bool() => (rng.i8(..) as f32 / 4.0).to_bits().into(),
        _ if ty == Type::F64 && rng.bool() => (f64::from(rng.i8(..)) / 3.0).to_bits(),
        0 | 1 => rng.i64(-2..5) as u64,
        2 => pick(rng, &[8, 16, 24, 31, 32, 0xff, 0xffff, 0xffff_ffff]),
        3 => power,
        4 => power - 1,
        5 => power.wrapping_neg(),
        6 => rng.u64(..70),
        7 => rng.u64(..power),
        _ => rng.u64(..),
    };
    bits & ty.mask()
}

pub fn random_sign(rng: &mut Rng) -> Sign {
    pick(rng, &[Sign::Signed, Sign::Unsigned])
}

pub fn random_compare(rng: &mut Rng) -> Op {
    Op::Compare(pick(rng, &RELATIONS), random_sign(rng))
}

/// An operation from integers to an integer of the same type, and how many it takes.
pub fn random_int_op(rng: &mut Rng, ty: Type) -> (Op, usize) {
    use Op::*;
    let sign = random_sign(rng);
    let (offset, bytes) = pick(rng, &[(0, 1), (1, 1), (2, 1), (3, 1), (0, 2), (2, 2)]);
    match rng.u8(..16) {
        0 => (pick(rng, &[Abs, LeadingZeros, TrailingZeros, CountOnes, ReverseBits]), 1),
        1 if ty == Type::I32 => (Extract { offset, bytes, sign }, 1),
        2 if ty != Type::I64 => (pick(rng, &[Div(sign), Rem(sign)]), 2),
        3 | 4 => (pick(rng, &[MulHi(sign), Min(sign), Max(sign), RotateLeft]), 2),
        _ => (pick(rng, &[Add, Add, Sub, Mul, And, Or, Xor, Shl, Shr(sign)]), 2),
    }
}

pub fn random_launch(rng: &mut Rng) -> Launch {
    let mut bytes = |count: u64| -> Vec<u8> {
        (0..count / 8).flat_map(|_| interesting_bits(rng, Type::I64).to_le_bytes()).collect()
    };
    let lanes = u64::from(GROUP_SIZE * GROUPS);
    let buffers = [SLICE, SLICE, SLICE, SLICE, 8 * OBSERVED_SLOTS].map(|size| bytes(lanes * size)).into();
    let numbers = Argument::Value(bytes(16));
    let local = Argument::Local { bytes: GROUP_SIZE * SLICE as u32 };
    let [a, b, alone, table, observed] = [0, rng.usize(..2), 2, 3, 4].map(Argument::Buffer);
    Launch {
        group_size: [GROUP_SIZE, 1, 1],
        group_count: [GROUPS, 1, 1],
        global_offset: [0; 3],
        args: vec![a, b, alone, table, numbers, local, observed],
        buffers,
        program_data: None,
        max_steps: 10_000_000,
    }
}

/// A kernel of about this many statements, and the subroutines that it may call.
pub fn random_unit(rng: &mut Rng, statements: usize, has_doubles: bool) -> Unit {
    let numbers = &NUMBERS[..NUMBERS.len() - usize::from(!has_doubles)];
    let mut unit = crate::parse(HEADING);
    unit.signature.required_group_size = rng.bool().then_some([GROUP_SIZE, 1, 1]);
    (unit.local_bytes, unit.private_bytes) = (GROUP_SIZE * SLICE as u32, SLICE as u32 + 8);
    let mut callees: Vec<Callee> = Vec::new();
    for id in (0..rng.u32(1..4)).rev().map(FunctionId) {
        let count = if id.0 == 0 { 0 } else { 4 };
        let mut types = || (0..rng.usize(..=count)).map(|_| random_type(rng, numbers)).collect::<Vec<_>>();
        let callee = Callee { id, params: types(), returns: types() };
        let mut function = Function::new(format!("f{}", id.0), callee.returns.clone());
        let entry = function.new_block();
        let builder = Builder::new(&mut function, entry);
        let mut generator = Generator::new(rng, builder, &callee, &callees, numbers);
        let statements = if id.0 == 0 { statements } else { 6 };
        (0..statements).for_each(|_| generator.statement(0));
        generator.finish(&callee.returns);
        unit.functions.insert(0, function);
        callees.push(callee);
    }
    unit
}

fn random_type(rng: &mut Rng, numbers: &[Type]) -> Type {
    if rng.u8(..6) == 0 { Type::Bool } else { pick(rng, numbers) }
}

/// A subroutine takes a generic pointer before its `params`.
struct Callee {
    id: FunctionId,
    params: Vec<Type>,
    returns: Vec<Type>,
}

/// A multiple of 16 that points at most `reach` bytes into the lane's slice.
#[derive(Clone, Copy)]
struct Pointer {
    operand: Operand,
    space: Space,
    reach: u64,
    may_be_private: bool,
}

struct Generator<'a> {
    rng: &'a mut Rng,
    b: Builder<'a>,
    callees: &'a [Callee],
    numbers: &'a [Type],
    is_kernel: bool,
    values: Vec<Operand>,
    pointers: Vec<Pointer>,
    observed: Operand,
}

impl<'a> Generator<'a> {
    fn new(rng: &'a mut Rng, mut b: Builder<'a>, this: &Callee, callees: &'a [Callee], numbers: &'a [Type]) -> Self {
        let is_kernel = this.id.0 == 0;
        let mut pointers = Vec::new();
        if !is_kernel {
            let operand = b.add_params(BlockId(0), [Type::Ptr])[0];
            pointers.push(Pointer { operand, space: Space::Generic, reach: MAX_REACH, may_be_private: true });
        }
        let mut values = b.add_params(BlockId(0), this.params.iter().copied());
        let [local_id, group, size] =
            [Op::LocalId(0), Op::GroupId(0), Op::Launch(LaunchValue::LocalSize(0))].map(|op| b.op(op, &[]));
        values.extend([local_id, group, size]);
        values.extend((0..4).map(|dword| b.op(Op::Launch(LaunchValue::ArgDword { arg: 4, dword }), &[])));
        let [local_id, group, size] = [local_id, group, size].map(|it| b.convert(it, Type::I64));
        let first = b.op(Op::Mul, &[group, size]);
        let global_id = b.op(Op::Add, &[first, local_id]);

        let slice = |b: &mut Builder, start, index, size| {
            let bytes = b.op_const(Op::Mul, index, size);
            b.typed(Op::PtrAdd, &[start, bytes], Type::Ptr)
        };
        let mut keep = |operand, space| {
            pointers.push(Pointer { operand, space, reach: 0, may_be_private: space == Space::Private });
        };
        for (arg, space) in (0..).zip([Space::Global, Space::Global, Space::Global, Space::Constant]) {
            let start = b.typed(Op::AddressOf(Surface::Arg(arg)), &[], Type::Ptr);
            keep(slice(&mut b, start, global_id, SLICE), space);
        }
        let local = Operand::Const(Type::Ptr, u64::from(LOCAL_TAG) << 32);
        keep(slice(&mut b, local, local_id, SLICE), Space::Local);
        let offset = b.op(Op::Launch(LaunchValue::LocalArgOffset { arg: 5 }), &[]);
        let offset = b.convert(offset, Type::I64);
        let local_arg = slice(&mut b, local, offset, 1);
        keep(slice(&mut b, local_arg, local_id, SLICE), Space::Local);
        keep(Operand::Const(Type::Ptr, u64::from(PRIVATE_TAG) << 32), Space::Private);
        let observed = b.typed(Op::AddressOf(Surface::Arg(6)), &[], Type::Ptr);
        let observed = slice(&mut b, observed, global_id, 8 * OBSERVED_SLOTS);
        Self { rng, b, callees, numbers, is_kernel, values, pointers, observed }
    }

    fn finish(mut self, returns: &[Type]) {
        for pointer in self.pointers.clone().iter().filter(|it| matches!(it.space, Space::Local | Space::Private)) {
            for chunk in 0..if self.is_kernel { 3 } else { 0 } {
                let at = self.displaced(pointer.operand, 8 * chunk);
                let loaded = self.b.typed(Op::Load(access(pointer.space, Type::I64, 8)), &[at], Type::I64);
                self.observe(loaded);
            }
        }
        let values = returns.iter().map(|&ty| self.operand(ty)).collect();
        self.b.end_block(Terminator::Return(values), BlockId(0));
    }

    fn constant(&mut self, ty: Type) -> Operand {
        Operand::Const(ty, interesting_bits(self.rng, ty))
    }

    /// Mostly a recent value, so that chains grow.
    fn value(&mut self, ty: Type) -> Operand {
        let candidates = self.values.iter().rev().filter(|&&value| self.b.type_of(value) == ty).take(8);
        let candidates: Vec<_> = candidates.copied().collect();
        if !candidates.is_empty() && self.rng.u8(..8) != 0 {
            return candidates[self.rng.usize(..candidates.len()).min(self.rng.usize(..8))];
        }
        let source = self.values[self.rng.usize(self.values.len().saturating_sub(24)..self.values.len())];
        let from = self.b.type_of(source);
        let value = match ty {
            Type::Bool if self.rng.u8(..8) != 0 => return self.comparison(),
            _ if ty.is_int() && !from.is_float() && from.bits() < ty.bits() => {
                self.b.typed(Op::Extend(random_sign(self.rng)), &[source], ty)
            }
            _ => self.b.convert(source, ty),
        };
        self.values.push(value);
        value
    }

    fn operand(&mut self, ty: Type) -> Operand {
        if self.rng.u8(..3) == 0 { self.constant(ty) } else { self.value(ty) }
    }

    fn comparison(&mut self) -> Operand {
        let ty = pick(self.rng, self.numbers);
        let op = if ty.is_float() { Op::FCompare(pick(self.rng, &RELATIONS)) } else { random_compare(self.rng) };
        let args = match self.rng.u8(..10) {
            0 if !ty.is_float() => [(); 2].map(|()| pick(self.rng, &self.pointers).operand),
            _ => [self.value(ty), self.operand(ty)],
        };
        self.b.op(op, &args)
    }

    fn expression(&mut self, ty: Type) -> Operand {
        let sign = random_sign(self.rng);
        let (op, arity) = match (ty, self.rng.u8(..14)) {
            (_, 0) => {
                let args = [self.value(Type::Bool), self.operand(ty), self.operand(ty)];
                return self.b.op(Op::Select, &args);
            }
            (Type::Bool, ..7) => return self.comparison(),
            (Type::Bool, _) => (pick(self.rng, &[Op::And, Op::Or, Op::Xor]), 2),
            (Type::F32, 1) => {
                let bits = self.value(Type::I16);
                return self.b.typed(Op::HalfToFloat, &[bits], ty);
            }
            (Type::I16, 1) => {
                let float = self.value(Type::F32);
                return self.b.typed(Op::FloatToHalf, &[float], ty);
            }
            (Type::F32 | Type::F64, 2) if self.numbers.contains(&Type::F64) => {
                let other = self.value(if ty == Type::F32 { Type::F64 } else { Type::F32 });
                return self.b.typed(Op::FloatResize, &[other], ty);
            }
            (Type::F32 | Type::F64, 2..5) => {
                let int = self.value(Type::I32);
                return self.b.typed(Op::IntToFloat(sign), &[int], ty);
            }
            (Type::F32 | Type::F64, _) => {
                let unary = [Op::FNeg, Op::FAbs, Op::Round(Rounding::Down), Op::Math(MathFunction::Sqrt)];
                let unary = (pick(self.rng, &unary[..if ty == Type::F32 { 4 } else { 2 }]), 1);
                pick(
                    self.rng,
                    &[unary, unary, (Op::FAdd, 2), (Op::FMul, 2), (Op::FMin, 2), (Op::FMax, 2), (Op::Fma, 3)],
                )
            }
            (Type::I32, 1) if self.rng.bool() => {
                let float = pick(self.rng, &self.numbers[7..]);
                let float = self.value(float);
                return self.b.typed(Op::FloatToInt(sign), &[float], ty);
            }
            (_, 2 | 3) => return self.idiom(ty),
            _ => random_int_op(self.rng, ty),
        };
        let mut args: Vec<_> =
            (0..arity).map(|index| if index == 0 { self.value(ty) } else { self.operand(ty) }).collect();
        match op {
            Op::Div(_) | Op::Rem(_) if args[1].constant().unwrap_or(0) == 0 => {
                args[1] = self.b.op_const(Op::Or, args[1], 1)
            }
            Op::Div(_) | Op::Rem(_) => {}
            _ if self.rng.u8(..6) == 0 => args.reverse(),
            _ => {}
        }
        self.b.op(op, &args)
    }

    /// The shapes that rules look for, and their near misses, which chance alone would seldom make.
    fn idiom(&mut self, ty: Type) -> Operand {
        let (x, y, width) = (self.value(ty), self.operand(ty), u64::from(ty.bits()));
        let shifts = [Op::Shl, Op::Shr(Sign::Signed), Op::Shr(Sign::Unsigned)];
        let amount = if self.rng.bool() { 8 * self.rng.u64(..width / 8) } else { self.rng.u64(..width) };
        match self.rng.u8(..5) {
            0 => {
                let left = if self.rng.bool() { y } else { Operand::int(ty, amount) };
                let right = self.b.op(Op::Sub, &[Operand::int(ty, width - u64::from(self.rng.u8(..8) == 0)), left]);
                let halves = [self.b.op(Op::Shl, &[x, left]), self.b.op(Op::Shr(Sign::Unsigned), &[x, right])];
                self.b.op(pick(self.rng, &[Op::Or, Op::Xor, Op::Add]), &halves)
            }
            1 => {
                let first = self.b.op_const(pick(self.rng, &shifts), x, amount);
                let second = if self.rng.bool() { amount } else { self.rng.u64(..width) };
                self.b.op_const(pick(self.rng, &shifts), first, second)
            }
            2 => {
                let shifted = self.b.op_const(pick(self.rng, &shifts), x, amount);
                self.b.op_const(Op::And, shifted, pick(self.rng, &[0xff, 0xffff, 0xf0]))
            }
            3 => {
                let condition = self.b.op(random_compare(self.rng), &[x, y]);
                self.b.op(Op::Select, &pick(self.rng, &[[condition, x, y], [condition, y, x]]))
            }
            _ => (0..self.rng.u8(2..7)).fold(x, |sum, _| {
                let term = if self.rng.bool() { self.value(ty) } else { pick(self.rng, &[x, y]) };
                let (op, factor) = (pick(self.rng, &[Op::Mul, Op::Shl, Op::Add]), self.constant(ty));
                let sum = self.b.op(pick(self.rng, &[Op::Add, Op::Sub]), &pick(self.rng, &[[sum, term], [term, sum]]));
                if self.rng.bool() { self.b.op(op, &[sum, factor]) } else { sum }
            }),
        }
    }

    fn displaced(&mut self, pointer: Operand, bytes: u64) -> Operand {
        self.b.typed(Op::PtrAdd, &[pointer, Operand::int(Type::I64, bytes)], Type::Ptr)
    }

    fn observe(&mut self, value: Operand) {
        let value = if self.b.type_of(value) == Type::Bool { self.b.convert(value, Type::I8) } else { value };
        let slot = self.rng.u64(..OBSERVED_SLOTS);
        let at = self.displaced(self.observed, 8 * slot);
        self.b.keep(Inst::new(Op::Store(access(Space::Global, self.b.type_of(value), 8)), &[at, value], &[]));
    }

    fn writable_pointer(&mut self) -> Pointer {
        std::iter::repeat_with(|| pick(self.rng, &self.pointers)).find(|it| it.space != Space::Constant).unwrap()
    }

    /// Accesses near each other through two pointers, which may overlap.
    fn accesses(&mut self) {
        let ty = pick(self.rng, self.numbers);
        let size = u64::from(ty.bits() / 8);
        let bases = [(); 2].map(|()| {
            let (pointer, align) = (pick(self.rng, &self.pointers), pick(self.rng, &[1, 2, size, size, 16]));
            let index = self.operand(Type::I64);
            let bytes = self.b.op_const(Op::And, index, 15 & align.wrapping_neg());
            (self.b.typed(Op::PtrAdd, &[pointer.operand, bytes], Type::Ptr), pointer.space, align as u8)
        });
        let mostly_stores = self.rng.bool();
        for _ in 0..self.rng.u8(1..8) {
            let (base, space, align) = bases[usize::from(self.rng.u8(..4) == 0)];
            let bytes = size * self.rng.u64(..5);
            let at = self.displaced(base, bytes);
            let space = if space != Space::Constant && self.rng.u8(..6) == 0 { Space::Generic } else { space };
            let mut access = access(space, ty, align);
            (access.align, access.volatile) = (access.align_at(bytes as i32), self.rng.u8(..20) == 0);
            let types = vec![ty; pick(self.rng, &[1, 1, 1, 1, 1, 2, 3, 4, 8])];
            if space != Space::Constant && mostly_stores == (self.rng.u8(..4) != 0) {
                let args: Vec<_> = [at].into_iter().chain(types.iter().map(|&ty| self.operand(ty))).collect();
                self.b.keep(Inst::new(Op::Store(access), &args, &[]));
            } else {
                let loaded = self.b.with_results(Op::Load(access), &[at], &types);
                let watched = pick(self.rng, &loaded);
                self.observe(watched);
                self.values.extend(loaded);
            }
        }
    }

    fn atomic(&mut self) {
        use AtomicOp::*;
        let (pointer, sign) = (self.writable_pointer(), random_sign(self.rng));
        if !pointer.may_be_private {
            let operation = pick(self.rng, &[Add, Sub, Min(sign), Max(sign), And, Or, Xor, Exchange, CompareExchange]);
            let args = [pointer.operand, self.operand(Type::I32), self.operand(Type::I32)];
            let op = Op::Atomic(operation, access(pointer.space, Type::I32, 4));
            let old = self.b.typed(op, &args[..if operation == CompareExchange { 3 } else { 2 }], Type::I32);
            self.values.push(old);
        }
    }

    fn derive_pointer(&mut self) {
        let (a, b) = (self.writable_pointer(), self.writable_pointer());
        let operand = match self.rng.u8(..5) {
            0 => {
                let cell = Operand::Const(Type::Ptr, u64::from(PRIVATE_TAG) << 32 | SLICE);
                let access = access(Space::Private, Type::Ptr, 8);
                self.b.keep(Inst::new(Op::Store(access), &[cell, a.operand], &[]));
                self.b.typed(Op::Load(access), &[cell], Type::Ptr)
            }
            1 => {
                let (bits, key) = (self.b.convert(a.operand, Type::I64), self.value(Type::I64));
                let hidden = self.b.op(Op::Xor, &[bits, key]);
                let bits = self.b.op(Op::Xor, &[hidden, key]);
                self.b.convert(bits, Type::Ptr)
            }
            2 => {
                let before = self.displaced(a.operand, -4096i64 as u64);
                self.displaced(before, 4096)
            }
            _ => {
                let condition = self.value(Type::Bool);
                self.b.op(Op::Select, &[condition, a.operand, b.operand])
            }
        };
        self.pointers.push(either(operand, a, b));
    }

    /// Generates statements and then operands of these types, and forgets what they defined.
    fn scope(&mut self, depth: u32, types: &[Type]) -> Vec<Operand> {
        let outer = (self.values.len(), self.pointers.len());
        (0..pick(self.rng, &[0, 0, 1, 1, 2, 5])).for_each(|_| self.statement(depth + 1));
        let results =
            types.iter().map(|&ty| if self.rng.bool() { self.expression(ty) } else { self.operand(ty) }).collect();
        self.values.truncate(outer.0);
        self.pointers.truncate(outer.1);
        results
    }

    fn types(&mut self) -> Vec<Type> {
        (0..self.rng.u8(..3)).map(|_| random_type(self.rng, self.numbers)).collect()
    }

    /// A chain of tests, each of which may leave for one join, directly or through an arm.
    fn branches(&mut self, depth: u32) {
        let (types, join, outer) = (self.types(), self.b.function.new_block(), self.values.len());
        let pointers = [self.writable_pointer(), self.writable_pointer()];
        let leave = |this: &mut Self| {
            let mut args = this.scope(depth, &types);
            args.push(pick(this.rng, &pointers).operand);
            Terminator::Jump(Edge { target: join, args })
        };
        for _ in 0..self.rng.u8(1..4) {
            let condition = self.expression(Type::Bool);
            let [arm, next] = [(); 2].map(|()| self.b.function.new_block());
            let edges = pick(self.rng, &[[arm, next], [next, arm]]).map(Edge::to);
            self.b.end_block(Terminator::Branch(condition, edges), arm);
            let jump = leave(self);
            self.b.end_block(jump, next);
        }
        let jump = leave(self);
        self.b.end_block(jump, join);
        self.values.truncate(outer);
        self.values.extend(self.b.add_params(join, types));
        let operand = self.b.add_params(join, [Type::Ptr])[0];
        self.pointers.push(either(operand, pointers[0], pointers[1]));
    }

    /// Up to four turns, with a counter that goes up or down, a pointer that advances and maybe a second exit.
    fn repeat(&mut self, depth: u32) {
        let (ty, sign, is_rising) = (pick(self.rng, &INTS), random_sign(self.rng), self.rng.bool());
        let (start, turns) = (self.operand(ty), self.value(ty));
        let turns = self.b.op_const(Op::And, turns, 3);
        let turns = self.b.op_const(Op::Add, turns, 1);
        let bound = self.b.op(if is_rising { Op::Add } else { Op::Sub }, &[start, turns]);
        let mut pointer = self.writable_pointer();
        let step = if pointer.reach + 64 <= MAX_REACH { 16 } else { 0 };

        let [factor, addend] = [(); 2].map(|()| self.operand(ty));
        let types = self.types();
        let mut args = vec![start, pointer.operand];
        args.extend(types.iter().map(|&ty| self.operand(ty)));
        let [header, exit] = [(); 2].map(|()| self.b.function.new_block());
        let all_types: Vec<_> = args.iter().map(|&arg| self.b.type_of(arg)).collect();
        self.b.end_block(Terminator::Jump(Edge { target: header, args }), header);
        let params = self.b.add_params(header, all_types.iter().copied());
        let scaled = self.b.op(pick(self.rng, &[Op::Mul, Op::Shl, Op::Sub]), &[params[0], factor]);
        let linear = self.b.op(Op::Sub, &pick(self.rng, &[[scaled, addend], [addend, scaled]]));
        self.values.extend([params[0], linear].iter().chain(&params[2..]));
        (pointer.operand, pointer.reach) = (params[1], pointer.reach + 4 * step);
        self.pointers.push(pointer);
        if self.rng.u8(..3) == 0 {
            let (condition, body) = (self.comparison(), self.b.function.new_block());
            let edges = [Edge { target: exit, args: params.clone() }, Edge::to(body)];
            self.b.end_block(Terminator::Branch(condition, edges), body);
        }
        let counter = self.b.op_const(if is_rising { Op::Add } else { Op::Sub }, params[0], 1);
        let mut args = vec![counter, self.displaced(params[1], step)];
        args.extend(self.scope(depth, &types));
        // A bound that has wrapped round ends the loop at once, unless the counter wraps too.
        let goes_on =
            self.b.op(Op::Compare(if is_rising { Relation::Lt } else { Relation::Gt }, sign), &[counter, bound]);
        let edges = [header, exit].map(|target| Edge { target, args: args.clone() });
        self.b.end_block(Terminator::Branch(goes_on, edges), exit);
        let results = self.b.add_params(exit, all_types);
        self.values.extend([results[0]].iter().chain(&results[2..]));
    }

    /// A loop that ends when its counter, before the step, fails a test against a constant, or after six turns.
    fn repeat_to_constant(&mut self) {
        let ty = pick(self.rng, &[Type::I16, Type::I32, Type::I32, Type::I64]);
        let first = interesting_bits(self.rng, ty);
        let start = if self.rng.bool() { Operand::Const(ty, first) } else { self.value(ty) };
        let [header, exit] = [(); 2].map(|()| self.b.function.new_block());
        self.b.end_block(Terminator::Jump(Edge { target: header, args: vec![start, Operand::i32(0)] }), header);
        let params = self.b.add_params(header, [ty, Type::I32]);
        let steps = [(Op::Add, 1), (Op::Add, 4), (Op::Add, u64::MAX), (Op::Shr(Sign::Unsigned), 1)];
        let (op, step) = pick(self.rng, &steps);
        let args = vec![self.b.op_const(op, params[0], step), self.b.op_const(Op::Add, params[1], 1)];
        let bound = if op == Op::Add { first.wrapping_add(self.rng.i64(-9..9) as u64) } else { first >> 2 };
        let tests = [
            self.b.op_const(random_compare(self.rng), params[0], bound),
            self.b.op_const(Op::Compare(Relation::Lt, Sign::Unsigned), params[1], 5),
        ];
        let goes_on = self.b.op(Op::And, &tests);
        self.observe(args[0]);
        self.values.extend(params);
        self.b.end_block(Terminator::Branch(goes_on, [Edge { target: header, args }, Edge::to(exit)]), exit);
    }

    fn call(&mut self) {
        let Some(callee) = self.rng.choice(self.callees) else { return };
        let mut args = vec![self.writable_pointer().operand];
        args.extend(callee.params.iter().map(|&ty| self.operand(ty)));
        self.values.extend(self.b.with_results(Op::Call(callee.id), &args, &callee.returns));
    }

    /// Reads what the first lane of the group has in local memory.
    fn exchange(&mut self) {
        let first = Operand::Const(Type::Ptr, u64::from(LOCAL_TAG) << 32 | (4 * self.rng.u64(..4)));
        self.b.keep(Inst::new(Op::Barrier, &[], &[]));
        let loaded = self.b.typed(Op::Load(access(Space::Local, Type::I32, 4)), &[first], Type::I32);
        self.b.keep(Inst::new(Op::Barrier, &[], &[]));
        self.values.push(loaded);
    }

    fn statement(&mut self, depth: u32) {
        match self.rng.u8(..32) {
            0..3 if depth < 3 => self.branches(depth),
            3..5 if depth < 3 => self.repeat(depth),
            5..8 => self.accesses(),
            8 => self.atomic(),
            9 | 10 => self.derive_pointer(),
            11 => self.call(),
            12 => self.repeat_to_constant(),
            13 if depth == 0 && self.is_kernel => self.exchange(),
            _ => {
                let ty = random_type(self.rng, self.numbers);
                for _ in 0..self.rng.u8(1..4) {
                    let value = self.expression(ty);
                    self.values.push(value);
                }
                if self.rng.u8(..3) != 0 {
                    self.observe(self.values[self.values.len() - 1]);
                }
            }
        }
    }
}

fn access(space: Space, ty: Type, align: u8) -> Access {
    Access {
        address: Address::Pointer(space),
        element_bytes: ty.bits() as u8 / 8,
        align,
        volatile: false,
        block: false,
    }
}

fn either(operand: Operand, a: Pointer, b: Pointer) -> Pointer {
    let space = if a.space == b.space { a.space } else { Space::Generic };
    Pointer { operand, space, reach: a.reach.max(b.reach), may_be_private: a.may_be_private || b.may_be_private }
}
