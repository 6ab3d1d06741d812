//! Which accesses may touch the same memory.
//!
//! The answers are for one work-item. Without a fence, an atomic or `volatile`, it has no claim on another's order.

use super::{Linear, LinearForms, ValueFacts};
use crate::ir::*;
use cruller_abi::{ArgKind, ImageAccess, Signature, Surface};

/// Whether two ways of naming memory can reach the same bytes.
pub fn may_alias(a: Address, b: Address, signature: &Signature) -> bool {
    let stands_alone = |surface| match surface {
        Surface::Arg(arg) => {
            let arg = &signature.args[usize::from(arg)];
            arg.is_restrict || arg.kind == ArgKind::Constant
        }
        Surface::ProgramData | Surface::Private | Surface::Printf => true,
    };
    match (a, b) {
        _ if a == b => true,
        (Address::Local | Address::Private, _) | (_, Address::Local | Address::Private) => false,
        (Address::Surface(a), Address::Surface(b)) => !stands_alone(a) && !stands_alone(b),
        _ => true,
    }
}

/// What a kernel and its subroutines may write.
pub struct Writes<'a> {
    signature: &'a Signature,
    addresses: Vec<Address>,
    has_read_write_image: bool,
}

impl<'a> Writes<'a> {
    pub fn new(functions: &[Function], signature: &'a Signature) -> Self {
        let mut addresses = Vec::new();
        for inst in functions.iter().flat_map(Function::insts) {
            if let Op::Store(access) | Op::Atomic(_, access) = inst.op
                && !addresses.contains(&access.address)
            {
                addresses.push(access.address);
            }
        }
        let is_read_write = |kind| matches!(kind, ArgKind::Image(_, ImageAccess::ReadWrite));
        Self { signature, addresses, has_read_write_image: signature.args.iter().any(|arg| is_read_write(arg.kind)) }
    }

    /// Whether it reads memory that stays the same throughout the launch, so that no access or barrier orders it.
    pub fn leave_alone(&self, inst: &Inst) -> bool {
        match inst.op {
            Op::Load(Access { address: address @ (Address::Surface(_) | Address::Flat), volatile: false, .. }) => {
                // An image can be made from a buffer.
                !self.has_read_write_image
                    && self.addresses.iter().all(|&written| !may_alias(address, written, self.signature))
            }
            Op::Image(ImageOp::Sample | ImageOp::Load) => {
                !self.has_read_write_image && inst.args[0].constant().is_some()
            }
            _ => false,
        }
    }
}

/// The bytes that a plain load or store touches: `size` of them, at a constant distance from an unknown base.
#[derive(Clone)]
pub struct Span {
    pub is_store: bool,
    pub access: Access,
    offset: Linear,
    /// The high dword of a flat base, or the slot.
    upper: Option<Operand>,
    pub size: i64,
}

impl Span {
    pub fn start(&self) -> i64 {
        (self.offset.constant as i32).into()
    }

    pub fn end(&self) -> i64 {
        self.start() + self.size
    }

    pub fn shares_base(&self, other: &Self) -> bool {
        self.access.address == other.access.address
            && self.upper == other.upper
            && self.offset.terms == other.offset.terms
    }

    /// Whether the two must keep their order.
    pub fn conflicts_with(&self, other: &Self, signature: &Signature) -> bool {
        if !self.is_store && !other.is_store {
            return false;
        }
        if !self.shares_base(other) {
            return may_alias(self.access.address, other.access.address, signature);
        }
        let distance = i64::from(other.offset.constant.wrapping_sub(self.offset.constant) as i32);
        -other.size < distance && distance < self.size
    }
}

/// Finds the spans of a function whose blocks are sorted.
pub struct Spans<'f> {
    forms: LinearForms,
    definitions: Vec<Option<&'f Inst>>,
}

impl<'f> Spans<'f> {
    pub fn new(function: &'f Function, facts: &ValueFacts) -> Self {
        Self { forms: LinearForms::new(function, facts, |_, _| true), definitions: function.definitions() }
    }

    /// `None` for anything but a plain load or store.
    pub fn of(&self, inst: &Inst) -> Option<Span> {
        let (Op::Load(access) | Op::Store(access)) = inst.op else { return None };
        if access.volatile || access.block {
            return None;
        }
        let (offset, upper) = match access.address {
            Address::Flat => {
                let ([low, high], constant) =
                    self.flat_displacement(inst.args[0], inst.args[1]).unwrap_or(([inst.args[0], inst.args[1]], 0));
                // Equal low dwords modulo 2^32 say nothing of the carry, so the base's own constant stays in it.
                (Linear { terms: [(low.value()?, 1)][..].into(), constant }, Some(high))
            }
            Address::Slot => (self.forms.of_operand(inst.args[1]), Some(inst.args[0])),
            _ => (self.forms.of_operand(inst.args[0]), None),
        };
        let size = inst.element_count() as i64 * i64::from(access.element_bytes);
        Some(Span { is_store: matches!(inst.op, Op::Store(_)), access, offset, upper, size })
    }

    /// Recognises a 64-bit base plus a small constant, as `split-int64` leaves it.
    fn flat_displacement(&self, low: Operand, high: Operand) -> Option<([Operand; 2], u32)> {
        let [low_sum, high_sum] = [low, high].map(|half| self.definitions[half.value()?.index()]);
        let (low_sum, high_sum) = (low_sum?, high_sum?);
        if (low_sum.op, high_sum.op) != (Op::AddCarry, Op::Add) || low != low_sum.results[0].into() {
            return None;
        }
        let constant = low_sum.args[1].constant().filter(|&bits| bits < 1 << 30)?;
        let carry = high_sum.args.iter().position(|&arg| arg == low_sum.results[1].into())?;
        Some(([low_sum.args[0], high_sum.args[1 - carry]], constant as u32))
    }
}
