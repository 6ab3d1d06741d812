//! `I32` values as sums of multiples of other values, modulo 2^32.

use super::ValueFacts;
use crate::ir::*;
use smallvec::{SmallVec, smallvec};

/// Longer sums are cut into parts, which keeps the analysis linear in time.
const MAX_TERMS: usize = 8;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Linear {
    /// Each value with its factor, sorted. No factor is zero.
    pub terms: SmallVec<[(Value, u32); 2]>,
    pub constant: u32,
}

impl Linear {
    fn opaque(operand: Operand) -> Self {
        match operand {
            Operand::Value(value) => Self { terms: smallvec![(value, 1)], constant: 0 },
            _ => Self { terms: SmallVec::new(), constant: operand.constant().unwrap_or(0) as u32 },
        }
    }

    fn add_multiple(&mut self, other: &Self, factor: u32) {
        self.constant = self.constant.wrapping_add(other.constant.wrapping_mul(factor));
        for &(value, inner) in &other.terms {
            match self.terms.binary_search_by_key(&value, |term| term.0) {
                Ok(index) => self.terms[index].1 = self.terms[index].1.wrapping_add(inner.wrapping_mul(factor)),
                Err(index) => self.terms.insert(index, (value, inner.wrapping_mul(factor))),
            }
        }
        self.terms.retain(|term| term.1 != 0);
    }
}

pub struct LinearForms {
    forms: Vec<Option<Linear>>,
    expanded: Vec<bool>,
}

impl LinearForms {
    /// The blocks must be sorted. `may_expand` says which operands may give way to their own terms in a block.
    pub fn new(function: &Function, facts: &ValueFacts, may_expand: impl Fn(Value, BlockId) -> bool) -> Self {
        let mut this = Self { forms: vec![None; function.types.len()], expanded: vec![false; function.types.len()] };
        for block in function.block_ids() {
            for inst in &function[block].insts {
                let Some(factors) = factors(inst, function, facts) else { continue };
                let mut form = Linear::default();
                for (&arg, factor) in inst.args.iter().zip(factors) {
                    let inner = arg.value().filter(|&value| may_expand(value, block));
                    let inner = inner.and_then(|value| Some((value, this.forms[value.index()].as_ref()?)));
                    match inner.filter(|(_, inner)| form.terms.len() + inner.terms.len() < MAX_TERMS) {
                        Some((value, inner)) => {
                            form.add_multiple(inner, factor);
                            this.expanded[value.index()] = true;
                        }
                        None => form.add_multiple(&Linear::opaque(arg), factor),
                    }
                }
                this.forms[inst.results[0].index()] = Some(form);
            }
        }
        this
    }

    /// `None` unless a linear operation defines the value.
    pub fn of_value(&self, value: Value) -> Option<&Linear> {
        self.forms[value.index()].as_ref()
    }

    pub fn of_operand(&self, operand: Operand) -> Linear {
        operand.value().and_then(|value| self.of_value(value).cloned()).unwrap_or_else(|| Linear::opaque(operand))
    }

    /// Whether the value gave way to its terms in another's form.
    pub fn is_expanded(&self, value: Value) -> bool {
        self.expanded[value.index()]
    }
}

/// The factor of each operand, if the instruction is linear.
fn factors(inst: &Inst, function: &Function, facts: &ValueFacts) -> Option<[u32; 2]> {
    let &[a, b] = &inst.args[..] else { return None };
    if function.type_of(a) != Type::I32 {
        return None;
    }
    match inst.op {
        Op::Add => Some([1, 1]),
        Op::Or if facts.get(a).possible & facts.get(b).possible == 0 => Some([1, 1]),
        Op::Sub => Some([1, u32::MAX]),
        Op::Mul => Some([b.constant()? as u32, 0]),
        Op::Shl => Some([1 << (b.constant()? % 32), 0]),
        _ => None,
    }
}
