//! Editing a function: appending instructions, and replacing values.

use super::*;

/// Values that stand for other operands, which may in turn stand for others.
#[derive(Default)]
pub struct Substitution {
    replacements: Vec<Option<Operand>>,
}

impl Substitution {
    pub fn insert(&mut self, value: Value, replacement: Operand) {
        if self.replacements.len() <= value.index() {
            self.replacements.resize(value.index() + 1, None);
        }
        self.replacements[value.index()] = Some(replacement);
    }

    pub fn get(&self, value: Value) -> Option<Operand> {
        self.replacements.get(value.index()).copied().flatten()
    }

    /// Follows the replacements to their end, and shortens the way for the next time.
    pub fn resolve(&mut self, mut operand: Operand) -> Operand {
        let mut end = operand;
        while let Some(next) = end.value().and_then(|value| self.get(value)) {
            end = next;
        }
        while let Some(value) = operand.value().filter(|_| operand != end) {
            operand = self.replacements[value.index()].replace(end).unwrap_or(end);
        }
        end
    }

    pub fn apply(&mut self, function: &mut Function) {
        if !self.replacements.is_empty() {
            function.for_each_operand(|operand| *operand = self.resolve(*operand));
        }
    }
}

/// Appends to the end of a block.
pub struct Builder<'f> {
    pub function: &'f mut Function,
    pub block: BlockId,
    substitution: Substitution,
}

impl<'f> Builder<'f> {
    pub fn new(function: &'f mut Function, block: BlockId) -> Self {
        Self { function, block, substitution: Substitution::default() }
    }

    pub fn type_of(&self, operand: impl Into<Operand>) -> Type {
        self.function.type_of(operand.into())
    }

    pub fn keep(&mut self, inst: Inst) {
        self.function.append(self.block, inst);
    }

    /// Appends an operation whose result type follows from its operands.
    pub fn op(&mut self, op: Op, args: &[Operand]) -> Operand {
        let ty = match op {
            Op::Compare(..) | Op::FCompare(_) => Type::Bool,
            _ => args.last().map_or(Type::I32, |&last| self.type_of(last)),
        };
        self.typed(op, args, ty)
    }

    /// Appends `op a, constant`.
    pub fn op_const(&mut self, op: Op, a: Operand, constant: u64) -> Operand {
        self.op(op, &[a, Operand::int(self.type_of(a), constant)])
    }

    pub fn typed(&mut self, op: Op, args: &[Operand], ty: Type) -> Operand {
        self.function.push(self.block, op, args, ty)
    }

    pub fn with_results(&mut self, op: Op, args: &[Operand], types: &[Type]) -> Vec<Operand> {
        let results: Vec<_> = types.iter().map(|&ty| self.function.new_value(ty)).collect();
        self.keep(Inst::new(op, args, &results));
        results.into_iter().map(Operand::from).collect()
    }

    /// Appends `AddCarry` or `SubBorrow`.
    pub fn with_carry(&mut self, op: Op, a: Operand, b: Operand) -> [Operand; 2] {
        let results = self.with_results(op, &[a, b], &[Type::I32; 2]);
        [results[0], results[1]]
    }

    /// Gives the low bits of an operand another type, with zeros above them.
    pub fn convert(&mut self, operand: Operand, to: Type) -> Operand {
        let as_int = |ty| match ty {
            Type::F32 => Type::I32,
            Type::F64 | Type::Ptr => Type::I64,
            other => other,
        };
        let from = self.type_of(operand);
        if from == to {
            return operand;
        }
        let resize = if from.bits() < to.bits() { Op::Extend(Sign::Unsigned) } else { Op::Truncate };
        let steps = [(Op::Bitcast, as_int(from)), (resize, as_int(to)), (Op::Bitcast, to)];
        steps.into_iter().fold(operand, |x, (op, ty)| if self.type_of(x) == ty { x } else { self.typed(op, &[x], ty) })
    }

    /// The address operands of the memory that lies some bytes further on.
    pub fn displace(&mut self, address: Address, operands: &[Operand], bytes: i32) -> Vec<Operand> {
        let step = Operand::i32(bytes as u32);
        match address {
            _ if bytes == 0 => operands[..address.operand_count()].to_vec(),
            Address::Pointer(_) => {
                vec![self.typed(Op::PtrAdd, &[operands[0], Operand::int(Type::I64, bytes as u64)], Type::Ptr)]
            }
            Address::Flat => {
                let [low, carry] = self.with_carry(Op::AddCarry, operands[0], step);
                let high = self.op_const(Op::Add, operands[1], (bytes >> 31) as u64);
                vec![low, self.op(Op::Add, &[high, carry])]
            }
            Address::Slot => vec![operands[0], self.op(Op::Add, &[operands[1], step])],
            Address::Surface(_) | Address::Local | Address::Private => vec![self.op(Op::Add, &[operands[0], step])],
        }
    }

    pub fn add_params(&mut self, block: BlockId, types: impl IntoIterator<Item = Type>) -> Vec<Operand> {
        let params: Vec<_> = types.into_iter().map(|ty| self.function.new_value(ty)).collect();
        self.function[block].params.extend(&params);
        params.into_iter().map(Operand::from).collect()
    }

    /// Ends the block and goes on in another.
    pub fn end_block(&mut self, terminator: Terminator, next: BlockId) {
        self.function[self.block].terminator = terminator;
        self.block = next;
    }

    /// Builds a diamond. `arm` is told which side it builds, and what it returns is joined.
    pub fn if_else(
        &mut self,
        condition: Operand,
        mut arm: impl FnMut(&mut Self, bool) -> Vec<Operand>,
    ) -> Vec<Operand> {
        let [taken, other, join] = [(); 3].map(|()| self.function.new_block());
        self.end_block(Terminator::Branch(condition, [taken, other].map(Edge::to)), taken);
        let args = arm(self, true);
        let types: Vec<_> = args.iter().map(|&arg| self.type_of(arg)).collect();
        self.end_block(Terminator::Jump(Edge { target: join, args }), other);
        let args = arm(self, false);
        self.end_block(Terminator::Jump(Edge { target: join, args }), join);
        self.add_params(join, types)
    }

    /// Builds a loop that runs `serve` once for each value that `key` has among the lanes, with the lanes that have it.
    /// A message names one surface, so this is how lanes reach different ones. `serve` gives results of these types.
    pub fn for_each_distinct(
        &mut self,
        key: Operand,
        types: &[Type],
        mut serve: impl FnMut(&mut Self, Operand) -> Vec<Operand>,
    ) -> Vec<Operand> {
        // Lanes are served before they leave the loop, since after it they would be among lanes with other keys.
        let [turn, exit] = [(); 2].map(|()| self.function.new_block());
        self.end_block(Terminator::Jump(Edge::to(turn)), turn);
        let shared = self.op(Op::FirstLane, &[key]);
        let is_served = self.op(Op::EQUAL, &[key, shared]);
        let args = self.if_else(is_served, |builder, is_served| {
            if is_served { serve(builder, shared) } else { types.iter().map(|&ty| Operand::Undef(ty)).collect() }
        });
        self.end_block(Terminator::Branch(is_served, [Edge { target: exit, args }, Edge::to(turn)]), exit);
        self.add_params(exit, types.iter().copied())
    }

    /// Makes one edge of two with the same target, by selecting among their arguments.
    pub fn select_edge(&mut self, condition: Operand, taken: &Edge, other: &Edge) -> Edge {
        let select = |(&a, &b): (&Operand, &Operand)| if a == b { a } else { self.op(Op::Select, &[condition, a, b]) };
        Edge { target: taken.target, args: taken.args.iter().zip(&other.args).map(select).collect() }
    }

    /// Takes effect when [`Function::rewrite`] ends, so that analyses of the old values hold until then.
    pub fn replace(&mut self, value: Value, replacement: Operand) {
        self.substitution.insert(value, replacement);
    }
}

impl Function {
    /// Hands over each instruction, to be kept or replaced. If new blocks are started, the terminator ends the last.
    pub fn rewrite(&mut self, mut visit: impl FnMut(&mut Builder, Inst)) {
        let mut builder = Builder::new(self, BlockId::ENTRY);
        for block in builder.function.block_ids() {
            builder.block = block;
            let insts = std::mem::take(&mut builder.function[block].insts);
            let terminator = std::mem::replace(&mut builder.function[block].terminator, Terminator::Return(Vec::new()));
            for inst in insts {
                builder.function.site = inst.site;
                visit(&mut builder, inst);
            }
            builder.function.site = SiteId::NONE;
            builder.end_block(terminator, block);
        }
        builder.substitution.apply(builder.function);
    }

    /// Puts the blocks in reverse post-order, so that definitions precede uses, and drops the unreachable ones.
    pub fn sort_blocks(&mut self) {
        let order = Cfg::new(self).order;
        self.reorder_blocks(&order);
    }

    /// Removes the other block parameters, with their arguments. The function's own parameters stay.
    pub fn retain_params(&mut self, keep: impl Fn(Value) -> bool) {
        let kept: Vec<Vec<bool>> = self.blocks.iter().map(|b| b.params.iter().map(|&p| keep(p)).collect()).collect();
        for edge in self.blocks.iter_mut().flat_map(|block| block.terminator.edges_mut()) {
            let mut kept = kept[edge.target.index()].iter();
            edge.args.retain(|_| kept.next() == Some(&true));
        }
        self.blocks[1..].iter_mut().for_each(|block| block.params.retain(|&param| keep(param)));
    }
}
