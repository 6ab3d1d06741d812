//! From allocated machine instructions to validated bytes.

mod across_lanes;
mod doubles;
mod expand;
mod layout;
mod moves;
mod thread;

use super::Target;
use super::allocate::Allocation;
use super::inst::{Op, Predicate, Routine};
use crate::flow::Region;
use crate::ir::BlockId;
use crate::{Compilation, CompileError};
use cruller_isa::{AssembleError, Assembly, assemble, rules};
use cruller_notes::{CODE_UNIT, Mark, SiteId};
use expand::Expander;
use layout::{Body, Layout, Node};

pub fn emit(
    routines: &[Routine],
    allocation: &Allocation,
    target: &Target,
    private_bytes_per_thread: u32,
    cx: &Compilation,
) -> Result<(Assembly, Vec<Mark>), CompileError> {
    let body = |(index, routine): (usize, &Routine)| {
        let frame = &allocation.frames.each[index];
        let (out, marks, follows_fence) = Default::default();
        let mut expander = Expander { target, allocation, routine, frame, out, marks, follows_fence };
        let mut nodes = Vec::new();
        if index == 0 {
            expander.keep_denormals(routines);
            expander.start_thread(private_bytes_per_thread, target.interface.uses_local_memory);
            expander.mark(SiteId::NONE);
        }
        expander.regions(&routine.structure.regions, &mut nodes);
        if index == 0 {
            expander.end_thread(unread_flags(routines));
            expander.flush(&mut nodes);
        }
        Body { nodes, way_back: (index > 0).then_some(allocation.partition.scalars + 4 * frame.first_scalar) }
    };
    let bodies: Vec<Body> = routines.iter().enumerate().map(body).collect();
    let (instructions, distances, marks) = Layout::of(&bodies, cx.device, target.simd, cx.debug.far_jumps);
    let assembly =
        assemble(cx.device, &instructions, &distances, !cx.debug.no_compact).map_err(|error| match error {
            AssembleError::OutOfRange { .. } => {
                CompileError::Limit("one loop has more exits than this device's branches can span".into())
            }
            other => CompileError::Internal(other.to_string()),
        })?;
    rules::check_program(cx.device, &assembly.instructions, rules::Scope::Compiler).map_err(|violation| {
        let text = assembly.instructions[violation.index].display(cx.device);
        CompileError::Internal(format!("`{text}` breaks the rule that {}", violation.rule.text))
    })?;
    Ok((assembly, marks))
}

/// From a mark for each instruction to one for each unit of the code.
pub fn spread_marks(marks: &[Mark], assembly: &Assembly) -> Vec<Mark> {
    let units = assembly.offsets.windows(2).map(|span| (span[1] - span[0]) as usize / CODE_UNIT);
    marks.iter().zip(units).flat_map(|(&mark, units)| std::iter::repeat_n(mark, units)).collect()
}

/// A bit for each flag that some block writes last without reading it.
fn unread_flags(routines: &[Routine]) -> u8 {
    let mut unread = 0;
    for (block, predicate) in
        routines.iter().flat_map(|routine| routine.function.blocks.iter().zip(&routine.predicates))
    {
        let read = |pending: u8, predicate: Option<Predicate>| {
            pending & !predicate.map_or(0, |predicate| 1 << predicate.flag.0)
        };
        let written = block
            .insts
            .iter()
            .fold(0, |pending, inst| read(pending, inst.predicate) | inst.written_flag().map_or(0, |flag| 1 << flag.0));
        unread |= read(written, *predicate);
    }
    unread
}

impl Expander<'_> {
    /// Marks the instructions that have no mark yet.
    fn mark(&mut self, site: SiteId) {
        while self.marks.len() < self.out.len() {
            let follows_fence = std::mem::take(&mut self.follows_fence);
            self.marks.push(Mark { site, follows_fence, precedes_fence: false });
        }
    }

    fn mark_fence(&mut self) {
        match self.marks.last_mut() {
            Some(last) => last.precedes_fence = true,
            None => self.follows_fence = true,
        }
    }

    fn flush(&mut self, nodes: &mut Vec<Node>) {
        self.mark(SiteId::NONE);
        if !self.out.is_empty() {
            nodes.push(Node::Code(std::mem::take(&mut self.out), std::mem::take(&mut self.marks)));
        }
    }

    fn nested(&mut self, regions: &[Region]) -> Vec<Node> {
        let mut nodes = Vec::new();
        self.regions(regions, &mut nodes);
        nodes
    }

    fn branch_at(&self, block: BlockId) -> (Predicate, bool) {
        (
            self.routine.predicates[block.index()].expect("a branch has a predicate"),
            self.routine.uniformity.diverges(block),
        )
    }

    fn regions(&mut self, regions: &[Region], nodes: &mut Vec<Node>) {
        for region in regions {
            match *region {
                Region::Block(block) => {
                    for inst in &self.routine.function[block].insts {
                        if let Op::Call(callee) = inst.op {
                            self.flush(nodes);
                            nodes.push(Node::Call(callee, inst.site));
                        } else if inst.op == Op::KeepLocalOrder {
                            self.mark_fence();
                        } else {
                            self.expand(inst);
                            self.mark(inst.site);
                        }
                    }
                    self.flush(nodes);
                }
                Region::If { branch, ref arms } => {
                    let (predicate, divergent) = self.branch_at(branch);
                    match arms.each_ref().map(|arm| self.nested(arm)) {
                        [first, second] if first.is_empty() && second.is_empty() => {}
                        [otherwise, then] if otherwise.is_empty() => {
                            nodes.push(Node::branch(!predicate, divergent, then, otherwise))
                        }
                        [then, otherwise] => nodes.push(Node::branch(predicate, divergent, then, otherwise)),
                    }
                }
                Region::BreakIf { branch, side, path } => {
                    let (predicate, divergent) = self.branch_at(branch);
                    let predicate = if side == 0 { predicate } else { !predicate };
                    let mut then = self.nested(&[Region::Block(path)]);
                    if then.is_empty() {
                        nodes.push(Node::Break { predicate: Some(predicate), divergent });
                    } else {
                        then.push(Node::Break { predicate: None, divergent });
                        nodes.push(Node::branch(predicate, divergent, then, Vec::new()));
                    }
                }
                Region::Loop(index, ref body) => {
                    nodes.push(Node::Loop {
                        divergent: self.routine.uniformity.loop_diverges(index),
                        body: self.nested(body),
                    });
                }
            }
        }
    }
}
