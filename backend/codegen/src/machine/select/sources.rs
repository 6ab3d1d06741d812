//! Operands: registers, the views that fold a small operation into its user, and constants that need a register.

use super::Selector;
use crate::ir::{self, Function, Operand, Sign, Value};
use crate::machine::inst::{Arg, Exec, File, Inst};
use cruller_abi::Half;
use cruller_isa::inst::{Opcode, Type};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

/// A value as a modified or narrower operand. Not every instruction can take each kind.
#[derive(Clone, Copy)]
pub enum View {
    /// With the negate or abs modifier.
    Float(Arg),
    Negated(Arg),
    /// The bitwise complement of this operand.
    Inverted(Arg),
    /// A byte or a word, which reading extends.
    Narrow(Arg),
}

/// How many constants stay in registers, both for a block and for a whole function.
const CONSTANTS_KEPT: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Constant {
    Dword(u32),
    Double(u64),
}

/// Constants that some instruction could not hold. Those of loops are loaded once, at the function's start.
pub struct Constants {
    in_block: FxHashMap<Constant, Arg>,
    pooled: FxHashMap<Constant, Arg>,
    pool: Vec<Inst>,
    /// Constants that outlive calls would pile up along a chain of them, so of the callers only the kernel pools.
    may_pool: bool,
    /// The bits of the last double that was spread over the lanes, where it is, and when it was last used.
    pub last_double: Option<(u64, Arg, u32)>,
}

impl Constants {
    pub fn new(function: &Function, is_kernel: bool) -> Self {
        let may_pool = is_kernel || !function.insts().any(|inst| matches!(inst.op, ir::Op::Call(_)));
        Self {
            in_block: FxHashMap::default(),
            pooled: FxHashMap::default(),
            pool: Vec::new(),
            may_pool,
            last_double: None,
        }
    }

    pub fn forget(&mut self) {
        self.in_block.clear();
        self.last_double = None;
    }

    pub fn into_pool(self) -> Vec<Inst> {
        self.pool
    }
}

pub const fn dword(sign: Sign) -> Type {
    match sign {
        Sign::Signed => Type::D,
        Sign::Unsigned => Type::UD,
    }
}

impl Selector<'_, '_> {
    /// An operand as a plain dword. True is all ones.
    pub(super) fn register(&self, operand: Operand) -> Arg {
        match operand {
            Operand::Value(value) => self.aliases[value.index()].unwrap_or_else(|| self.own_register(value)),
            Operand::Const(ir::Type::Bool, truth) => Arg::immediate((truth as u32).wrapping_neg()),
            Operand::Const(_, bits) => Arg::immediate(bits as u32),
            Operand::Undef(_) => Arg::immediate(0),
        }
    }

    pub(super) fn view(&self, operand: Operand) -> Option<View> {
        self.views[operand.value()?.index()]
    }

    pub(super) fn float(&self, operand: Operand) -> Arg {
        match self.view(operand) {
            Some(View::Float(arg)) => arg,
            _ => self.register(operand).typed(Type::F),
        }
    }

    /// For an instruction that reads the operand as a number of type `ty`. A signed byte is no unsigned dword.
    pub(super) fn integer(&self, operand: Operand, ty: Type) -> Arg {
        match self.view(operand) {
            Some(View::Narrow(arg)) if ty == Type::D || !arg.ty.is_signed_integer() => arg,
            _ => self.register(operand).typed(ty),
        }
    }

    /// Puts two sources where the hardware takes them: an immediate only second, a byte or word only first. Gen11 has
    /// no bytes in src1, and with one dword among the sources the channels compute in 32 bits.
    pub(super) fn arrange(&mut self, operands: [Operand; 2], mut args: [Arg; 2], ty: Type) -> ([Arg; 2], bool) {
        let is_narrow = |arg: Arg| arg.ty.bytes() < 4;
        if is_narrow(args[0]) && is_narrow(args[1]) {
            args[1] = Arg { negate: args[1].negate, ..self.register(operands[1]).typed(ty) };
        }
        let swapped = is_narrow(args[1]) || args[0].bits().is_some();
        if swapped {
            args.swap(0, 1);
        }
        ([self.in_register(args[0]), args[1]], swapped)
    }

    pub(super) fn in_register(&mut self, arg: Arg) -> Arg {
        arg.bits().map_or(arg, |bits| self.constant_register(Constant::Dword(bits)).typed(arg.ty))
    }

    pub(super) fn double_in_register(&mut self, bits: u64) -> Arg {
        self.constant_register(Constant::Double(bits)).typed(Type::DF)
    }

    fn constant_register(&mut self, constant: Constant) -> Arg {
        if let Some(&known) = self.constants.pooled.get(&constant).or_else(|| self.constants.in_block.get(&constant)) {
            return known;
        }
        let register = self.temporary(if let Constant::Dword(_) = constant { File::Scalar } else { File::ScalarPair });
        let parts: SmallVec<[(Arg, Arg); 2]> = match constant {
            Constant::Dword(bits) => smallvec![(register, Arg::immediate(bits))],
            Constant::Double(bits) if self.target.device.has_64bit_immediates => {
                smallvec![(register.typed(Type::DF), Arg::double_immediate(bits))]
            }
            Constant::Double(bits) => smallvec![
                (register.dword_of(Half::Low), Arg::immediate(bits as u32)),
                (register.dword_of(Half::High), Arg::immediate((bits >> 32) as u32)),
            ],
        };
        let loads = parts.into_iter().map(|(dst, src)| Inst::alu(Opcode::Mov, Exec::SCALAR, dst, &[src]));
        let in_loop = self.routine.structure.loops_around(self.block).next().is_some();
        let constants = &mut self.constants;
        if in_loop && constants.may_pool && constants.pooled.len() < CONSTANTS_KEPT {
            constants.pooled.insert(constant, register);
            constants.pool.extend(loads);
        } else {
            if constants.in_block.len() == CONSTANTS_KEPT {
                constants.forget();
            }
            constants.in_block.insert(constant, register);
            self.insts.extend(loads);
        }
        register
    }

    pub(super) fn define_narrow(&mut self, value: Value, narrow: Arg) {
        let ty = if narrow.ty.is_signed_integer() { Type::D } else { Type::UD };
        self.alu(Opcode::Mov, self.own_register(value).typed(ty), &[narrow]);
        self.views[value.index()] = Some(View::Narrow(narrow));
    }

    pub(super) fn define_negated(&mut self, value: Value, arg: Arg) {
        let negated = arg.typed(Type::D).negated();
        self.alu(Opcode::Mov, self.own_register(value).typed(Type::D), &[negated]);
        self.views[value.index()] = Some(View::Negated(negated));
    }
}
