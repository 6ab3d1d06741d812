//! Needs `choose-addressing` and `split-int64`, and needs `split-accesses` after it. Merges the loads, and then the
//! stores, of a block that touch neighbouring bytes into accesses of up to four dwords.
//!
//! A message costs about the same for one element as for four. Loads move up to the first of them and stores down to
//! the last, never past an access that may overlap, a volatile or atomic one, a fence, a barrier or a call.

use crate::Compilation;
use crate::analysis::{Span, Spans, ValueFacts, Writes};
use crate::ir::*;
use cruller_abi::Signature;
use cruller_notes::KernelNotes;
use rustc_hash::FxHashMap;

/// How many accesses, and how many instructions, an access may move past. This bounds both time and live ranges.
const MAX_ACCESSES_PASSED: usize = 48;
const MAX_INSTS_PASSED: usize = 400;

pub fn run(unit: &mut Unit, _: &Compilation) {
    let writes = Writes::new(&unit.functions, &unit.signature);
    for function in &mut unit.functions {
        function.sort_blocks();
        for stores in [false, true] {
            let merges = plan(function, &unit.signature, &writes, stores);
            apply(function, &merges, unit.notes.as_mut());
        }
    }
}

/// A plain load or store. Positions count the instructions of the whole function.
#[derive(Clone)]
struct Placed {
    position: usize,
    span: Span,
}

/// A narrow element that already travels in an `I32` cannot be one of several.
fn has_exact_elements(function: &Function, inst: &Inst, access: Access) -> bool {
    let element = inst.results.first().map_or(inst.args[inst.args.len() - 1], |&result| result.into());
    function.type_of(element).bits() == 8 * u32::from(access.element_bytes)
}

/// Accesses that become one, in the place of `anchor`.
struct Merge {
    anchor: Placed,
    /// In the order of their addresses.
    members: Vec<Placed>,
}

fn plan(function: &Function, signature: &Signature, writes: &Writes, stores: bool) -> Vec<Merge> {
    let spans = Spans::new(function, &ValueFacts::new(function, signature));
    let mut merges = Vec::new();
    let mut is_free: Vec<bool> = function.insts().map(|_| false).collect();
    let mut positions = 0..;
    for block in &function.blocks {
        let mut runs = vec![Vec::new()];
        for (inst, position) in block.insts.iter().zip(&mut positions).filter(|(inst, _)| !inst.op.is_pure()) {
            match (spans.of(inst), runs.last_mut()) {
                (Some(span), Some(run)) => {
                    is_free[position] = span.is_store == stores && has_exact_elements(function, inst, span.access);
                    run.push(Placed { position, span });
                }
                _ if writes.leave_alone(inst) || matches!(inst.op, Op::SubGroup(_)) => {}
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

/// Finds the neighbours that can move to the first of the accesses, which are in the order of their distance from it.
fn gather(accesses: &[Placed], is_free: &mut [bool], signature: &Signature) -> Option<Merge> {
    let anchor = &accesses[0];
    if !std::mem::take(&mut is_free[anchor.position]) {
        return None;
    }
    let can_join = |index: usize| {
        let Placed { position, span } = &accesses[index];
        is_free[*position]
            && span.access.element_bytes == anchor.span.access.element_bytes
            && span.shares_base(&anchor.span)
            && position.abs_diff(anchor.position) <= MAX_INSTS_PASSED
            && !accesses[1..index].iter().any(|passed| passed.span.conflicts_with(span, signature))
    };
    // Private memory is interleaved by dwords.
    let max_size = if anchor.span.access.address == Address::Private { 4 } else { 16 };
    // A long run of neighbours is cut up from its lowest address, which leaves at most one short piece.
    let near = || 1..accesses.len().min(MAX_ACCESSES_PASSED);
    let mut lowest = anchor.span.start();
    while let Some(index) = near().find(|&index| accesses[index].span.end() == lowest && can_join(index)) {
        lowest = accesses[index].span.start();
    }
    let floor = anchor.span.start() - (anchor.span.start() - lowest) % max_size;
    let floor = if anchor.span.end() - floor <= max_size { floor } else { anchor.span.start() };
    let (mut members, mut start, mut end) = (vec![anchor], anchor.span.start(), anchor.span.end());
    while let Some(index) = near().find(|&index| {
        let span = &accesses[index].span;
        (span.start() == end || span.end() == start)
            && floor <= span.start()
            && span.end() <= floor + max_size
            && can_join(index)
    }) {
        members.push(&accesses[index]);
        (start, end) = (start.min(accesses[index].span.start()), end.max(accesses[index].span.end()));
    }
    members.iter().for_each(|member| is_free[member.position] = false);
    members.sort_by_key(|member| member.span.start());
    (members.len() > 1).then(|| Merge { anchor: anchor.clone(), members: members.into_iter().cloned().collect() })
}

fn apply(function: &mut Function, merges: &[Merge], mut notes: Option<&mut KernelNotes>) {
    let insts: Vec<&Inst> = function.insts().collect();
    // The merged access and its distance from the anchor's address, or `None` for another member.
    let mut edits: FxHashMap<usize, Option<(Inst, i32)>> = FxHashMap::default();
    for Merge { anchor, members } in merges {
        let start = members[0].span.start();
        let aligns = members.iter().map(|Placed { span, .. }| span.access.align_at((start - span.start()) as i32));
        let align = aligns.fold(1, u8::max);
        let (original, operands) = (insts[anchor.position], anchor.span.access.address.operand_count());
        let op = original.op.with_access(|access| Access { align, ..access });
        let mut merged = Inst::new(op, &original.args[..operands], &[]);
        if let Some(notes) = &mut notes {
            let part = |member: &Placed| ((member.span.start() - start) as u32, insts[member.position].site);
            merged.site = notes.sites.merge(members.iter().map(part));
        }
        for member in members {
            merged.args.extend_from_slice(&insts[member.position].args[operands..]);
            merged.results.extend_from_slice(&insts[member.position].results);
            edits.insert(member.position, None);
        }
        edits.insert(anchor.position, Some((merged, (start - anchor.span.start()) as i32)));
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
