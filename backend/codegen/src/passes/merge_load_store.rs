//! Needs `choose-addressing` and `split-int64`, and needs `split-accesses` after it. Merges the loads, and then the
//! stores, of a block that touch neighbouring bytes into accesses of up to four dwords.
//!
//! A message costs about the same for one element as for four. Loads move up to the first of them and stores down to
//! the last, never past an access that may overlap, a volatile or atomic one, a fence, a barrier or a call.

use crate::Compilation;
use crate::analysis::{Linear, LinearForms, ValueFacts};
use crate::ir::*;
use cruller_abi::{ArgKind, Signature, Surface};
use rustc_hash::FxHashMap;

/// How many accesses, and how many instructions, an access may move past. This bounds both time and live ranges.
const MAX_ACCESSES_PASSED: usize = 48;
const MAX_INSTS_PASSED: usize = 400;

pub fn run(unit: &mut Unit, _: &Compilation) {
    for function in &mut unit.functions {
        function.sort_blocks();
        for stores in [false, true] {
            let merges = plan(function, &unit.signature, stores);
            apply(function, &merges);
        }
    }
}

/// The bytes that a plain load or store touches: `size` of them, at a constant distance from an unknown base.
#[derive(Clone)]
struct Span {
    position: usize,
    is_store: bool,
    access: Access,
    offset: Linear,
    /// The high dword of a flat base, or the slot.
    upper: Option<Operand>,
    size: i64,
}

impl Span {
    fn start(&self) -> i64 {
        (self.offset.constant as i32).into()
    }

    fn end(&self) -> i64 {
        self.start() + self.size
    }

    fn shares_base(&self, other: &Self) -> bool {
        self.access.address == other.access.address
            && self.upper == other.upper
            && self.offset.terms == other.offset.terms
    }

    fn may_overlap(&self, other: &Self, signature: &Signature) -> bool {
        if self.shares_base(other) {
            let distance = i64::from(other.offset.constant.wrapping_sub(self.offset.constant) as i32);
            return -other.size < distance && distance < self.size;
        }
        let stands_alone = |surface| match surface {
            Surface::Arg(arg) => {
                let arg = &signature.args[usize::from(arg)];
                arg.is_restrict || arg.kind == ArgKind::Constant
            }
            Surface::ProgramData | Surface::Private | Surface::Printf => true,
        };
        match (self.access.address, other.access.address) {
            (a, b) if a == b => true,
            (Address::Local | Address::Private, _) | (_, Address::Local | Address::Private) => false,
            (Address::Surface(a), Address::Surface(b)) => !stands_alone(a) && !stands_alone(b),
            _ => true,
        }
    }
}

struct Addresses<'f> {
    function: &'f Function,
    forms: LinearForms,
    definitions: Vec<Option<&'f Inst>>,
}

impl Addresses<'_> {
    /// `None` for an instruction that no access may move past.
    fn span(&self, position: usize, inst: &Inst) -> Option<Span> {
        let (Op::Load(access @ Access { volatile: false, .. }) | Op::Store(access @ Access { volatile: false, .. })) =
            inst.op
        else {
            return None;
        };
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
        Some(Span { position, is_store: matches!(inst.op, Op::Store(_)), access, offset, upper, size })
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

    /// A narrow element that already travels in an `I32` cannot be one of several.
    fn has_exact_elements(&self, inst: &Inst, access: Access) -> bool {
        let element = inst.results.first().map_or(inst.args[inst.args.len() - 1], |&result| result.into());
        self.function.type_of(element).bits() == 8 * u32::from(access.element_bytes)
    }
}

/// Accesses that become one, in the place of `anchor`. Positions count the instructions of the whole function.
struct Merge {
    anchor: Span,
    /// In the order of their addresses.
    members: Vec<Span>,
}

fn plan(function: &Function, signature: &Signature, stores: bool) -> Vec<Merge> {
    let forms = LinearForms::new(function, &ValueFacts::new(function, signature), |_, _| true);
    let addresses = Addresses { function, forms, definitions: function.definitions() };
    let mut merges = Vec::new();
    let mut is_free: Vec<bool> = function.insts().map(|_| false).collect();
    let mut positions = 0..;
    for block in &function.blocks {
        let mut runs = vec![Vec::new()];
        for (inst, position) in block.insts.iter().zip(&mut positions).filter(|(inst, _)| !inst.op.is_pure()) {
            match (addresses.span(position, inst), runs.last_mut()) {
                (Some(span), Some(run)) => {
                    is_free[position] = span.is_store == stores && addresses.has_exact_elements(inst, span.access);
                    run.push(span);
                }
                _ => runs.push(Vec::new()),
            }
        }
        for mut run in runs {
            if stores {
                run.reverse();
            }
            merges.extend((0..run.len()).filter_map(|anchor| gather(&run[anchor..], &mut is_free, signature)));
        }
    }
    merges
}

/// Finds the neighbours that can move to the first of the spans, which are in the order of their distance from it.
fn gather(spans: &[Span], is_free: &mut [bool], signature: &Signature) -> Option<Merge> {
    let anchor = &spans[0];
    if !std::mem::take(&mut is_free[anchor.position]) {
        return None;
    }
    let can_join = |index: usize| {
        let span = &spans[index];
        let blocks = |passed: &Span| (passed.is_store || span.is_store) && passed.may_overlap(span, signature);
        is_free[span.position]
            && span.access.element_bytes == anchor.access.element_bytes
            && span.shares_base(anchor)
            && span.position.abs_diff(anchor.position) <= MAX_INSTS_PASSED
            && !spans[1..index].iter().any(blocks)
    };
    // Private memory is interleaved by dwords.
    let max_size = if anchor.access.address == Address::Private { 4 } else { 16 };
    let (mut members, mut start, mut end) = (vec![anchor], anchor.start(), anchor.end());
    while let Some(index) = (1..spans.len().min(MAX_ACCESSES_PASSED)).find(|&index| {
        let span = &spans[index];
        (span.start() == end || span.end() == start) && end - start + span.size <= max_size && can_join(index)
    }) {
        members.push(&spans[index]);
        (start, end) = (start.min(spans[index].start()), end.max(spans[index].end()));
    }
    members.iter().for_each(|member| is_free[member.position] = false);
    members.sort_by_key(|member| member.start());
    (members.len() > 1).then(|| Merge { anchor: anchor.clone(), members: members.into_iter().cloned().collect() })
}

fn apply(function: &mut Function, merges: &[Merge]) {
    let insts: Vec<&Inst> = function.insts().collect();
    // The merged access and its distance from the anchor's address, or `None` for another member.
    let mut edits: FxHashMap<usize, Option<(Inst, i32)>> = FxHashMap::default();
    for Merge { anchor, members } in merges {
        let start = members[0].start();
        let aligns = members.iter().map(|member| member.access.align_at((start - member.start()) as i32));
        let align = aligns.fold(1, u8::max);
        let (original, operands) = (insts[anchor.position], anchor.access.address.operand_count());
        let op = original.op.with_access(|access| Access { align, ..access });
        let mut merged = Inst::new(op, &original.args[..operands], &[]);
        for member in members {
            merged.args.extend_from_slice(&insts[member.position].args[operands..]);
            merged.results.extend_from_slice(&insts[member.position].results);
            edits.insert(member.position, None);
        }
        edits.insert(anchor.position, Some((merged, (start - anchor.start()) as i32)));
    }
    let mut position = 0;
    function.rewrite(|builder, inst| {
        match (edits.remove(&position), inst.op.access()) {
            (Some(Some((mut merged, distance))), Some(access)) => {
                let address = builder.displace(access.address, &merged.args, distance);
                merged.args[..address.len()].copy_from_slice(&address);
                builder.keep(merged);
            }
            (Some(_), _) => {}
            (None, _) => builder.keep(inst),
        }
        position += 1;
    });
}
