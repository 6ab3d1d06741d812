//! Lays nested code out in a line, with the hardware's branches between the pieces.
//!
//! What each branch names is in the Ivy Bridge PRM vol. 4 part 3, and the same in Mesa's `brw_eu_emit.c` for later
//! generations. Gen7's branches reach 256 KiB. A construct that may be longer keeps only its branches in place, and
//! jumps away to the code between them.

use crate::ir::FunctionId;
use crate::machine::inst::Predicate;
use cruller_isa::inst::{Detail, Dst, Instruction, Opcode, Reg, Src, Type};
use cruller_isa::{Device, DistanceLoad, NATIVE_BYTES};
use cruller_notes::{Mark, SiteId};

pub enum Node {
    Code(Vec<Instruction>, Vec<Mark>),
    /// It keeps what is asked of its arms, since a kernel with many exits nests thousands deep.
    If {
        predicate: Predicate,
        divergent: bool,
        then: Vec<Node>,
        otherwise: Vec<Node>,
        size: usize,
        loses_lanes: bool,
    },
    Loop {
        divergent: bool,
        body: Vec<Node>,
    },
    Break {
        predicate: Option<Predicate>,
        divergent: bool,
    },
    Call(FunctionId, SiteId),
}

impl Node {
    pub fn branch(predicate: Predicate, divergent: bool, then: Vec<Node>, otherwise: Vec<Node>) -> Self {
        let loses_lanes = then.iter().chain(&otherwise).any(Node::loses_lanes);
        Node::If { size: 3 + size(&then) + size(&otherwise), loses_lanes, predicate, divergent, then, otherwise }
    }

    /// The most instructions that it can become.
    fn size(&self) -> usize {
        match self {
            Node::Code(code, _) => code.len(),
            Node::If { size, .. } => *size,
            Node::Loop { body, .. } => 2 + size(body),
            Node::Break { .. } | Node::Call(..) => 2,
        }
    }

    /// Whether lanes may leave it to wait at the end of a loop around it.
    fn loses_lanes(&self) -> bool {
        match self {
            Node::If { loses_lanes, .. } => *loses_lanes,
            Node::Break { divergent, .. } => *divergent,
            Node::Code(..) | Node::Loop { .. } | Node::Call(..) => false,
        }
    }
}

fn size(nodes: &[Node]) -> usize {
    nodes.iter().map(Node::size).sum()
}

pub struct Body {
    pub nodes: Vec<Node>,
    /// For a subroutine, the byte address of the dword that holds the distance back to its caller.
    pub way_back: Option<u32>,
}

#[derive(Clone, Copy)]
struct Label(usize);

/// What encloses the code being laid out.
#[derive(Clone, Copy)]
struct Scope {
    /// Where the thread goes when no lane is left: the next `else`, `endif` or `while`.
    join: Label,
    /// The `while` of a divergent loop, or what follows a uniform one.
    loop_end: Label,
    loop_is_far: bool,
    /// Only branches may stay in place.
    squeezed: bool,
}

pub struct Layout<'a> {
    device: Device,
    simd: u8,
    /// The most instructions that a branch may span.
    reach: usize,
    bodies: &'a [Body],
    calls_are_far: bool,
    instructions: Vec<Instruction>,
    /// For each instruction up to the last that has one.
    marks: Vec<Mark>,
    /// Function `n` starts at label `2n` and returns at label `2n + 1`.
    labels: Vec<usize>,
    /// The instruction that loads a distance, and the labels of the jump and of its target.
    distances: Vec<(usize, Label, Label)>,
    /// Code that has been jumped away to, with the labels of its start and of the way back.
    displaced: Vec<(&'a [Node], Scope, Label, Label)>,
}

impl<'a> Layout<'a> {
    /// Branch targets in the result are instruction indices.
    pub fn of(
        bodies: &'a [Body],
        device: Device,
        simd: u8,
        force_far: bool,
    ) -> (Vec<Instruction>, Vec<DistanceLoad>, Vec<Mark>) {
        const FORCED_REACH: usize = 12;
        let branch_bytes = (1usize << (device.branch_bits - 1)) * usize::from(device.branch_unit);
        let reach = if force_far { FORCED_REACH } else { branch_bytes / NATIVE_BYTES - 2 };
        let total: usize = bodies.iter().map(|body| size(&body.nodes) + 1).sum();
        let mut layout = Self {
            device,
            simd,
            reach,
            bodies,
            calls_are_far: total > reach,
            instructions: Vec::with_capacity(total),
            marks: Vec::with_capacity(total),
            labels: vec![0; 2 * bodies.len()],
            distances: Vec::new(),
            displaced: Vec::new(),
        };
        for (index, body) in bodies.iter().enumerate() {
            let (start, end) = (Label(2 * index), Label(2 * index + 1));
            layout.bind(start);
            layout.nodes(&body.nodes, Scope { join: end, loop_end: end, loop_is_far: false, squeezed: false });
            layout.bind(end);
            if let Some(address) = body.way_back {
                let distance = Src::scalar(address, Type::D);
                let through_ip = layout.needs_ip(layout.calls_are_far);
                layout.instructions.push(if through_ip {
                    add_to_ip(distance)
                } else {
                    Instruction::jmpi_register(distance)
                });
            }
        }
        while let Some((nodes, scope, start, back)) = layout.displaced.pop() {
            layout.bind(start);
            layout.nodes(nodes, Scope { squeezed: false, ..scope });
            layout.jump(None, back, true);
        }

        let Self { mut instructions, labels, distances, mut marks, .. } = layout;
        marks.resize(instructions.len(), Mark::default());
        for instruction in &mut instructions {
            if let Detail::Branch(branch) = &mut instruction.detail {
                (branch.jip, branch.uip) = (labels[branch.jip as usize] as i32, labels[branch.uip as usize] as i32);
            }
        }
        let load = |(load, jump, target): (usize, Label, Label)| DistanceLoad {
            load,
            jump: labels[jump.0],
            target: labels[target.0],
        };
        (instructions, distances.into_iter().map(load).collect(), marks)
    }

    fn mark_next(&mut self, marks: &[Mark]) {
        self.marks.resize(self.instructions.len(), Mark::default());
        self.marks.extend(marks);
    }

    fn label(&mut self) -> Label {
        self.labels.push(0);
        Label(self.labels.len() - 1)
    }

    fn bind(&mut self, label: Label) {
        self.labels[label.0] = self.instructions.len();
    }

    fn here(&mut self) -> Label {
        let label = self.label();
        self.bind(label);
        label
    }

    fn push(&mut self, predicate: Option<Predicate>, instruction: Instruction) {
        self.instructions
            .push(predicate.map_or(instruction, |Predicate { flag, invert }| instruction.predicated(flag, invert)));
    }

    fn branch(&mut self, predicate: Option<Predicate>, opcode: Opcode, jip: Label, uip: Label) {
        self.push(predicate, Instruction::branch(opcode, self.simd, jip.0 as i32, uip.0 as i32));
    }

    fn needs_ip(&self, far: bool) -> bool {
        far && self.device.jmpi_bits < 32
    }

    fn jump(&mut self, predicate: Option<Predicate>, target: Label, far: bool) {
        if !self.needs_ip(far) {
            return self.push(predicate, Instruction::jmpi(target.0 as i32));
        }
        let past = self.label();
        if let Some(predicate) = predicate {
            self.jump(Some(!predicate), past, false);
        }
        let jump = self.here();
        self.distances.push((self.instructions.len(), jump, target));
        self.instructions.push(add_to_ip(Src::d(0)));
        self.bind(past);
    }

    fn nodes(&mut self, nodes: &'a [Node], scope: Scope) {
        if !scope.squeezed {
            return nodes.iter().for_each(|node| self.node(node, scope));
        }
        for run in nodes.chunk_by(|a, b| !a.loses_lanes() && !b.loses_lanes()) {
            if run[0].loses_lanes() {
                self.node(&run[0], scope);
            } else {
                let start = self.label();
                self.jump(None, start, true);
                let back = self.here();
                self.displaced.push((run, scope, start, back));
            }
        }
    }

    fn node(&mut self, node: &'a Node, scope: Scope) {
        // Small kernels need no measuring.
        let far = self.calls_are_far && node.size() > self.reach;
        match *node {
            Node::Code(ref code, ref marks) => {
                self.mark_next(marks);
                self.instructions.extend(code);
            }
            Node::If { predicate, divergent: true, ref then, ref otherwise, .. } => {
                let inside = Scope { squeezed: scope.squeezed || far, ..scope };
                let (at_else, after_else, endif, past) = (self.label(), self.label(), self.label(), self.label());
                self.branch(Some(predicate), Opcode::If, after_else, endif);
                self.nodes(then, Scope { join: at_else, ..inside });
                self.bind(at_else);
                if !otherwise.is_empty() {
                    self.branch(None, Opcode::Else, endif, endif);
                }
                self.bind(after_else);
                self.nodes(otherwise, Scope { join: endif, ..inside });
                self.bind(endif);
                self.branch(None, Opcode::Endif, if node.loses_lanes() { scope.join } else { past }, past);
                self.bind(past);
            }
            Node::If { predicate, divergent: false, ref then, ref otherwise, .. } => {
                let (second, past) = (self.label(), self.label());
                self.jump(Some(!predicate), second, far);
                self.nodes(then, scope);
                if !otherwise.is_empty() && !matches!(then.last(), Some(Node::Break { predicate: None, .. })) {
                    self.jump(None, past, far);
                }
                self.bind(second);
                self.nodes(otherwise, scope);
                self.bind(past);
            }
            Node::Loop { divergent, ref body } => {
                let (predicate, body) = match &body[..] {
                    [body @ .., Node::Break { predicate: Some(leaves), .. }] if !body.is_empty() => {
                        (Some(!*leaves), body)
                    }
                    body => (None, body),
                };
                let (start, loop_end) = (self.here(), self.label());
                if divergent {
                    self.nodes(body, Scope { join: loop_end, loop_end, loop_is_far: far, squeezed: far });
                    self.bind(loop_end);
                    self.branch(predicate, Opcode::While, start, start);
                } else {
                    self.nodes(body, Scope { loop_end, loop_is_far: far, ..scope });
                    self.jump(predicate, start, far);
                    self.bind(loop_end);
                }
            }
            Node::Break { predicate, divergent: true } => {
                self.branch(predicate, Opcode::Break, scope.join, scope.loop_end)
            }
            Node::Break { predicate, divergent: false } => self.jump(predicate, scope.loop_end, scope.loop_is_far),
            // A subroutine is nested too, so the lanes that enter it return together and a plain jump will do.
            Node::Call(callee, site) => {
                self.mark_next(&[Mark { site, ..Mark::default() }]);
                let way_back = self.bodies[callee.index()].way_back.expect("a callee is a subroutine");
                let back = self.label();
                self.distances.push((self.instructions.len(), Label(2 * callee.index() + 1), back));
                self.instructions.push(Instruction::mov(1, Dst::grf(way_back, Type::D), Src::d(0)).no_mask());
                self.jump(None, Label(2 * callee.index()), self.calls_are_far);
                self.bind(back);
            }
        }
    }
}

/// Writing ip jumps any distance (Ivy Bridge PRM vol. 4 part 3, the IP register).
fn add_to_ip(distance: Src) -> Instruction {
    let ip = Dst::reg(Reg::Ip, 0, Type::UD);
    Instruction::new(Opcode::Add, 1, ip, &[ip.as_src(1), distance]).no_mask().switching()
}
