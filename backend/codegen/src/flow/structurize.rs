//! Rebuilds any control-flow graph as nested `if`s and loops, and copies no code.
//!
//! Needs nothing. Guarantees a [`Structure`], with one return, in the last block.
//!
//! Gen7 has no `goto`, so lanes can only part and meet in a nested way. The walk follows lanes through the graph and
//! places a block once all the lanes that may want it have been gathered. Where gathered lanes want different blocks,
//! each carries the number of its next one, and an `if` on that number guards the block. Graphs that are nested already
//! pay nothing; a loop with several entries gets one header that dispatches in the same way.

use super::cycles::Cycles;
use super::{Loop, Nesting, Region, Structure, repair};
use crate::ir::{BlockId, Cfg, Edge, Function, Inst, Op, Operand, Terminator, Type};
use std::collections::{BTreeMap, VecDeque};

pub fn structurize(function: &mut Function) -> Structure {
    let cfg = Cfg::new(function);
    let cycles = Cycles::new(function, &cfg);
    let arrivals = function
        .block_ids()
        .map(|block| {
            let repeats = |from: BlockId| cycles.entered_at(block).is_some_and(|cycle| cycles.contains(cycle, from));
            cfg.predecessors(block).iter().filter(|&&from| !repeats(from)).count()
        })
        .collect();
    let source = std::mem::take(&mut function.blocks);
    let bound = vec![None; function.types.len()];
    let mut walk =
        Walk { function, source, cycles, arrivals, bound, structure: Structure::default(), cycle: None, exits: vec![] };

    let mut regions = Vec::new();
    let entry = walk.open(Nesting::default(), &mut regions);
    walk.function[entry].params = std::mem::take(&mut walk.source[0].params);
    let start = Lanes::heading_for(entry, Goal::Block(BlockId::ENTRY), Arrival { edges: 0, args: Vec::new() });
    let returning = walk.sequence(start.into(), Nesting::default(), &mut regions);
    let mut last = walk.gather(returning.lanes.into(), Nesting::default(), &mut regions);
    let values = last.goals.remove(&Goal::Return).expect("every path ends in a return").args;
    walk.function[last.block].terminator = Terminator::Return(values);

    let structure = Structure { regions, ..walk.structure };
    repair::restore_ssa(function, &structure);
    structure
}

/// Where lanes want to go, in terms of the original blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Goal {
    Block(BlockId),
    /// An entry of a loop that the lanes are in.
    Repeat(BlockId),
    Return,
}

impl Goal {
    fn number(self) -> Operand {
        match self {
            Goal::Block(block) | Goal::Repeat(block) => Operand::i32(block.0),
            // No edge leads to the entry, so its number is free.
            Goal::Return => Operand::i32(0),
        }
    }
}

#[derive(Clone)]
struct Arrival {
    /// How many edges of the original graph this stands for.
    edges: usize,
    args: Vec<Operand>,
}

/// The lanes that reach the end of a new block, which has no terminator yet.
struct Lanes {
    block: BlockId,
    /// The number of each lane's goal.
    next: Operand,
    goals: BTreeMap<Goal, Arrival>,
}

impl Lanes {
    fn heading_for(block: BlockId, goal: Goal, arrival: Arrival) -> Self {
        Self { block, next: goal.number(), goals: BTreeMap::from([(goal, arrival)]) }
    }

    fn new(block: BlockId, next: Operand, goals: BTreeMap<Goal, Arrival>) -> Self {
        let only = goals.keys().next().filter(|_| goals.len() == 1);
        Self { block, next: only.map_or(next, |goal| goal.number()), goals }
    }
}

/// Lanes that have not met yet. Those of early exits pass up through every `if` around them, so no step visits them all.
#[derive(Default)]
struct Pending {
    lanes: VecDeque<Lanes>,
    /// How many edges lead to each goal.
    edges: BTreeMap<Goal, usize>,
}

impl From<Lanes> for Pending {
    fn from(lanes: Lanes) -> Self {
        Self {
            edges: lanes.goals.iter().map(|(&goal, arrival)| (goal, arrival.edges)).collect(),
            lanes: [lanes].into(),
        }
    }
}

impl Pending {
    fn followed_by(mut self, mut later: Self) -> Self {
        let (mut whole, fewer) = if self.lanes.len() < later.lanes.len() {
            self.lanes.into_iter().rev().for_each(|lanes| later.lanes.push_front(lanes));
            (later, self.edges)
        } else {
            self.lanes.append(&mut later.lanes);
            (self, later.edges)
        };
        fewer.into_iter().for_each(|(goal, edges)| *whole.edges.entry(goal).or_insert(0) += edges);
        whole
    }
}

struct Walk<'a> {
    function: &'a mut Function,
    source: Vec<crate::ir::Block>,
    cycles: Cycles,
    /// For each original block, its edges apart from those that repeat a loop.
    arrivals: Vec<usize>,
    /// What each original block parameter has become.
    bound: Vec<Option<Operand>>,
    structure: Structure,
    /// The cycle being walked, and the lanes that have left it so far.
    cycle: Option<usize>,
    exits: Vec<Lanes>,
}

impl Walk<'_> {
    fn open(&mut self, nesting: Nesting, regions: &mut Vec<Region>) -> BlockId {
        let block = self.function.new_block();
        self.structure.nesting.push(nesting);
        regions.push(Region::Block(block));
        block
    }

    /// Places all the code that only these lanes reach, and returns where they are after it.
    fn sequence(&mut self, mut pending: Pending, nesting: Nesting, regions: &mut Vec<Region>) -> Pending {
        while let Some(chosen) = self.choose(&pending) {
            let lanes = self.gather(pending.lanes.into(), nesting, regions);
            pending = if chosen.len() < lanes.goals.len() {
                self.guard(lanes, &chosen, nesting, regions)
            } else {
                match chosen[0] {
                    Goal::Block(block) => match self.cycle_to_enter(block) {
                        Some(cycle) => self.place_loop(lanes, cycle, nesting, regions),
                        None => self.place_block(lanes, block, nesting, regions),
                    },
                    goal => unreachable!("all lanes leave the loop for {goal:?}, so their block is not in it"),
                }
            };
        }
        pending
    }

    fn cycle_to_enter(&self, block: BlockId) -> Option<usize> {
        self.cycles.entered_at(block).filter(|&cycle| Some(cycle) != self.cycle)
    }

    fn leaves_loop(&self, goal: Goal) -> bool {
        self.cycle.is_some_and(|cycle| match goal {
            Goal::Block(block) | Goal::Repeat(block) => !self.cycles.contains(cycle, block),
            Goal::Return => true,
        })
    }

    /// The goals to serve next: those outside the loop, else a block or a loop that no other lanes can want.
    fn choose(&self, Pending { edges, .. }: &Pending) -> Option<Vec<Goal>> {
        let leaving: Vec<Goal> = edges.keys().copied().filter(|&goal| self.leaves_loop(goal)).collect();
        if !leaving.is_empty() {
            return Some(leaving);
        }
        let is_complete = |block: &BlockId| edges.get(&Goal::Block(*block)) == Some(&self.arrivals[block.index()]);
        edges.keys().find_map(|goal| {
            let Goal::Block(block) = goal else { return None };
            let cycle = self.cycle_to_enter(*block);
            let blocks = cycle.map_or(std::slice::from_ref(block), |cycle| &self.cycles.cycles[cycle].entries);
            blocks.iter().all(is_complete).then(|| blocks.iter().map(|&block| Goal::Block(block)).collect())
        })
    }

    /// Brings lanes together at the end of `regions`.
    fn gather(&mut self, mut pending: Vec<Lanes>, nesting: Nesting, regions: &mut Vec<Region>) -> Lanes {
        if pending.len() == 1 && regions.last() == Some(&Region::Block(pending[0].block)) {
            return pending.swap_remove(0);
        }
        let block = self.open(nesting, regions);
        let mut goals: BTreeMap<Goal, Arrival> = BTreeMap::new();
        for (&goal, arrival) in pending.iter().flat_map(|lanes| &lanes.goals) {
            goals.entry(goal).and_modify(|known| known.edges += arrival.edges).or_insert_with(|| arrival.clone());
        }
        let mut edges = vec![Edge::to(block); pending.len()];
        let mut merge = |first: Operand, of: &dyn Fn(&Lanes) -> Option<Operand>| {
            if pending.iter().filter_map(of).all(|operand| operand == first) {
                return first;
            }
            let ty = self.function.type_of(first);
            for (edge, lanes) in edges.iter_mut().zip(&pending) {
                edge.args.push(of(lanes).unwrap_or(Operand::Undef(ty)));
            }
            let param = self.function.new_value(ty);
            self.function[block].params.push(param);
            param.into()
        };
        let next = merge(pending[0].next, &|lanes| Some(lanes.next));
        for (goal, arrival) in &mut goals {
            for (index, arg) in arrival.args.iter_mut().enumerate() {
                *arg = merge(*arg, &|lanes| lanes.goals.get(goal).map(|arrival| arrival.args[index]));
            }
        }
        for (lanes, edge) in pending.iter().zip(edges) {
            self.function[lanes.block].terminator = Terminator::Jump(edge);
        }
        Lanes { block, next, goals }
    }

    /// Parts the lanes that want one of the chosen goals from the others.
    fn guard(&mut self, lanes: Lanes, chosen: &[Goal], nesting: Nesting, regions: &mut Vec<Region>) -> Pending {
        let Lanes { block, next, goals } = lanes;
        let mut condition = None;
        for goal in chosen {
            let wanted = self.function.push(block, Op::EQUAL, &[next, goal.number()], Type::Bool);
            condition = Some(match condition {
                Some(earlier) => self.function.push(block, Op::Or, &[earlier, wanted], Type::Bool),
                None => wanted,
            });
        }
        let (inside, outside) = goals.into_iter().partition(|(goal, _)| chosen.contains(goal));
        let sides = [Lanes::new(block, next, inside), Lanes::new(block, next, outside)];
        self.branch(condition.expect("a goal is chosen"), sides, nesting, regions)
    }

    fn branch(
        &mut self,
        condition: Operand,
        sides: [Lanes; 2],
        nesting: Nesting,
        regions: &mut Vec<Region>,
    ) -> Pending {
        let branch = sides[0].block;
        let inside = Nesting { branch: Some(branch), ..nesting };
        let mut targets = [branch; 2];
        let mut pending = Pending::default();
        if let Some(side) = sides.iter().position(|lanes| lanes.goals.keys().all(|&goal| self.leaves_loop(goal))) {
            let [first, second] = sides;
            let (leaving, staying) = if side == 0 { (first, second) } else { (second, first) };
            let path = self.open(inside, &mut Vec::new());
            regions.push(Region::BreakIf { branch, side, path });
            self.exits.push(Lanes { block: path, ..leaving });
            targets[side] = path;
            targets[1 - side] = self.open(nesting, regions);
            pending = Lanes { block: targets[1 - side], ..staying }.into();
        } else {
            let mut arms = [Vec::new(), Vec::new()];
            for ((lanes, arm), target) in sides.into_iter().zip(&mut arms).zip(&mut targets) {
                *target = self.open(inside, arm);
                pending = pending.followed_by(self.sequence(Lanes { block: *target, ..lanes }.into(), inside, arm));
            }
            regions.push(Region::If { branch, arms });
        }
        self.function[branch].terminator = Terminator::Branch(condition, targets.map(Edge::to));
        pending
    }

    fn resolve(&self, operand: Operand) -> Operand {
        operand.value().and_then(|value| self.bound[value.index()]).unwrap_or(operand)
    }

    fn place_block(&mut self, lanes: Lanes, original: BlockId, nesting: Nesting, regions: &mut Vec<Region>) -> Pending {
        let block = lanes.block;
        let source = &mut self.source[original.index()];
        for (param, &arg) in source.params.iter().zip(&lanes.goals[&Goal::Block(original)].args) {
            self.bound[param.index()] = Some(arg);
        }
        let mut insts: Vec<Inst> = std::mem::take(&mut source.insts);
        let mut terminator = std::mem::replace(&mut source.terminator, Terminator::Return(Vec::new()));
        for operand in insts.iter_mut().flat_map(|inst| &mut inst.args).chain(terminator.operands_mut()) {
            *operand = self.resolve(*operand);
        }
        self.function[block].insts.append(&mut insts);

        let follow = |Edge { target, args }: Edge| {
            let repeats = self.cycles.entered_at(target).is_some_and(|cycle| self.cycles.contains(cycle, original));
            let goal = if repeats { Goal::Repeat(target) } else { Goal::Block(target) };
            Lanes::heading_for(block, goal, Arrival { edges: 1, args })
        };
        match terminator {
            Terminator::Return(args) => Lanes::heading_for(block, Goal::Return, Arrival { edges: 1, args }).into(),
            Terminator::Jump(edge) => follow(edge).into(),
            Terminator::Branch(condition, edges) => self.branch(condition, edges.map(follow), nesting, regions),
        }
    }

    fn place_loop(&mut self, lanes: Lanes, cycle: usize, nesting: Nesting, regions: &mut Vec<Region>) -> Pending {
        let index = self.structure.loops.len();
        let inside = Nesting { in_loop: Some(index), ..nesting };
        let mut body = Vec::new();
        let header = self.open(inside, &mut body);
        self.structure.loops.push(Loop { header, exit: header, parent: nesting.in_loop });
        let outer = (self.cycle.replace(cycle), std::mem::take(&mut self.exits));

        let mut entering = Lanes { block: header, next: lanes.next, goals: lanes.goals.clone() };
        let dispatches = entering.goals.len() > 1;
        let carried = entering.goals.values_mut().flat_map(|arrival| &mut arrival.args);
        let mut edge = Edge::to(header);
        for operand in dispatches.then_some(&mut entering.next).into_iter().chain(carried) {
            let param = self.function.new_value(self.function.type_of(*operand));
            self.function[header].params.push(param);
            edge.args.push(std::mem::replace(operand, param.into()));
        }
        self.function[lanes.block].terminator = Terminator::Jump(edge);

        let repeating = self.sequence(entering.into(), inside, &mut body);
        let mut latch = self.gather(repeating.lanes.into(), inside, &mut body);
        if self.exits.is_empty() {
            // An endless loop gets a way out that no lane takes, so that code follows every loop.
            let args = self.function.returns.iter().map(|&ty| Operand::Undef(ty)).collect();
            let never = Lanes::heading_for(latch.block, Goal::Return, Arrival { edges: 1, args });
            let mut staying = self.branch(Operand::bool(false), [never, latch], inside, &mut body).lanes;
            latch = staying.pop_front().expect("one side stays in the loop");
        }
        let mut edge = Edge::to(header);
        edge.args.extend(dispatches.then_some(latch.next));
        for (&entry, first) in self.cycles.cycles[cycle].entries.iter().zip(lanes.goals.values()) {
            match latch.goals.get(&Goal::Repeat(entry)) {
                Some(arrival) => edge.args.extend(&arrival.args),
                None => edge.args.extend(first.args.iter().map(|&arg| Operand::Undef(self.function.type_of(arg)))),
            }
        }
        self.function[latch.block].terminator = Terminator::Jump(edge);
        regions.push(Region::Loop(index, body));

        self.cycle = outer.0;
        let exits = std::mem::replace(&mut self.exits, outer.1);
        let after = self.gather(exits, nesting, regions);
        self.structure.loops[index].exit = after.block;
        after.into()
    }
}
