//! From allocated machine instructions to validated bytes.

mod across_lanes;
mod doubles;
mod expand;
mod layout;

use super::Target;
use super::allocate::Allocation;
use super::inst::{Op, Predicate, Routine};
use crate::flow::Region;
use crate::ir::BlockId;
use crate::{Compilation, CompileError};
use cruller_isa::{AssembleError, Assembly, assemble, rules};
use expand::Expander;
use layout::{Body, Layout, Node};

pub fn emit(
    routines: &[Routine],
    allocation: &Allocation,
    target: &Target,
    private_bytes_per_thread: u32,
    cx: &Compilation,
) -> Result<Assembly, CompileError> {
    let body = |(index, routine): (usize, &Routine)| {
        let frame = &allocation.frames.each[index];
        let mut expander = Expander { target, allocation, routine, frame, out: Vec::new() };
        let mut nodes = Vec::new();
        if index == 0 {
            expander.keep_denormals(routines);
            expander.start_thread(private_bytes_per_thread, target.interface.uses_local_memory);
        }
        expander.regions(&routine.structure.regions, &mut nodes);
        if index == 0 {
            expander.end_thread(unread_flags(routines));
            expander.flush(&mut nodes);
        }
        Body { nodes, way_back: (index > 0).then_some(allocation.partition.scalars + 4 * frame.first_scalar) }
    };
    let bodies: Vec<Body> = routines.iter().enumerate().map(body).collect();
    let (instructions, distances) = Layout::of(&bodies, cx.device, target.simd, cx.debug.far_jumps);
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
    Ok(assembly)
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
    fn flush(&mut self, nodes: &mut Vec<Node>) {
        if !self.out.is_empty() {
            nodes.push(Node::Code(std::mem::take(&mut self.out)));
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
                            nodes.push(Node::Call(callee));
                        } else {
                            self.expand(inst);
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
