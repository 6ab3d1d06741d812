//! The SSA container. Blocks take parameters in place of phis, and all values are scalars: a vector is a list of them.
//!
//! It holds generic instructions ([`Inst`]) until selection, and machine instructions after it.

mod builder;
mod cfg;
mod definitions;
mod evaluate;
mod op;
mod text;
mod verify;

pub use builder::{Builder, Substitution};
pub use cfg::{Cfg, Dominators};
pub use evaluate::evaluate;
pub use op::*;
pub use text::{ParseError, PrintInst, Typed};
pub use verify::{VerifyError, verify, verify_legal};

use cruller_abi::Signature;
use cruller_notes::{KernelNotes, SiteId};
use smallvec::SmallVec;

macro_rules! handle {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(pub u32);

        impl $name {
            pub const fn index(self) -> usize {
                self.0 as usize
            }
        }
    };
}

handle!(
    /// An index into [`Function::types`].
    Value
);
handle!(
    /// An index into [`Function::blocks`].
    BlockId
);
handle!(
    /// An index into [`Unit::functions`].
    FunctionId
);

impl BlockId {
    pub const ENTRY: Self = Self(0);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Type {
    Bool,
    I8,
    I16,
    I32,
    I64,
    F32,
    F64,
    /// 64 bits, laid out as [`cruller_abi::pointer`] says.
    Ptr,
}

impl Type {
    pub const fn bits(self) -> u32 {
        match self {
            Type::Bool => 1,
            Type::I8 => 8,
            Type::I16 => 16,
            Type::I32 | Type::F32 => 32,
            Type::I64 | Type::F64 | Type::Ptr => 64,
        }
    }

    /// The constant whose bits are all set.
    pub const fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    /// The low bits, read as a signed number of this width.
    pub const fn signed(self, bits: u64) -> i64 {
        (bits << (64 - self.bits())) as i64 >> (64 - self.bits())
    }

    /// The integer type of 1, 2, 4 or 8 bytes.
    pub const fn of_bytes(bytes: u8) -> Self {
        [Type::I8, Type::I16, Type::I32, Type::I64][bytes.ilog2() as usize]
    }

    pub const fn is_int(self) -> bool {
        matches!(self, Type::I8 | Type::I16 | Type::I32 | Type::I64)
    }

    pub const fn is_float(self) -> bool {
        matches!(self, Type::F32 | Type::F64)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Operand {
    Value(Value),
    /// The bits of a constant, zero-extended.
    Const(Type, u64),
    /// Any bits; each use may see others.
    Undef(Type),
}

impl Operand {
    /// A constant from the low bits.
    pub const fn int(ty: Type, bits: u64) -> Self {
        Operand::Const(ty, bits & ty.mask())
    }

    pub const fn i32(bits: u32) -> Self {
        Operand::Const(Type::I32, bits as u64)
    }

    pub const fn bool(truth: bool) -> Self {
        Operand::Const(Type::Bool, truth as u64)
    }

    pub const fn value(self) -> Option<Value> {
        match self {
            Operand::Value(value) => Some(value),
            _ => None,
        }
    }

    pub const fn constant(self) -> Option<u64> {
        match self {
            Operand::Const(_, bits) => Some(bits),
            _ => None,
        }
    }
}

impl From<Value> for Operand {
    fn from(value: Value) -> Self {
        Operand::Value(value)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Inst {
    pub op: Op,
    pub args: SmallVec<[Operand; 3]>,
    pub results: SmallVec<[Value; 2]>,
    /// No pass may let it bear on the code.
    pub site: SiteId,
}

impl Inst {
    pub fn new(op: Op, args: &[Operand], results: &[Value]) -> Self {
        Self { op, args: SmallVec::from_slice(args), results: SmallVec::from_slice(results), site: SiteId::NONE }
    }

    /// How many elements an access reads or writes.
    pub fn element_count(&self) -> usize {
        match self.op {
            Op::Store(access) => self.args.len() - access.address.operand_count(),
            Op::Atomic(..) => 1,
            _ => self.results.len(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edge {
    pub target: BlockId,
    /// One for each parameter of the target.
    pub args: Vec<Operand>,
}

impl Edge {
    pub const fn to(target: BlockId) -> Self {
        Self { target, args: Vec::new() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Terminator {
    Jump(Edge),
    /// Takes the first edge where the condition holds.
    Branch(Operand, [Edge; 2]),
    Return(Vec<Operand>),
}

impl Terminator {
    pub fn edges(&self) -> &[Edge] {
        match self {
            Terminator::Jump(edge) => std::slice::from_ref(edge),
            Terminator::Branch(_, edges) => edges,
            Terminator::Return(_) => &[],
        }
    }

    pub fn edges_mut(&mut self) -> &mut [Edge] {
        match self {
            Terminator::Jump(edge) => std::slice::from_mut(edge),
            Terminator::Branch(_, edges) => edges,
            Terminator::Return(_) => &mut [],
        }
    }

    /// The condition or the returned values.
    pub fn own_operands(&self) -> &[Operand] {
        match self {
            Terminator::Jump(_) => &[],
            Terminator::Branch(condition, _) => std::slice::from_ref(condition),
            Terminator::Return(values) => values,
        }
    }

    /// Its own operands, then the arguments of each edge.
    pub fn operands(&self) -> impl Iterator<Item = &Operand> {
        self.own_operands().iter().chain(self.edges().iter().flat_map(|edge| &edge.args))
    }

    pub fn operands_mut(&mut self) -> impl Iterator<Item = &mut Operand> {
        let (own, edges): (&mut [Operand], &mut [Edge]) = match self {
            Terminator::Jump(edge) => (&mut [], std::slice::from_mut(edge)),
            Terminator::Branch(condition, edges) => (std::slice::from_mut(condition), edges),
            Terminator::Return(values) => (values, &mut []),
        };
        own.iter_mut().chain(edges.iter_mut().flat_map(|edge| &mut edge.args))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Block<I = Inst> {
    pub params: Vec<Value>,
    pub insts: Vec<I>,
    pub terminator: Terminator,
}

/// Block 0 is the entry: no edge leads to it, and its parameters are the function's. A kernel has none.
#[derive(Clone, Debug, PartialEq)]
pub struct Function<I = Inst> {
    pub name: String,
    pub returns: Vec<Type>,
    /// The type of each value. Values that nothing defines any more may remain.
    pub types: Vec<Type>,
    pub blocks: Vec<Block<I>>,
    /// What new instructions get.
    pub site: SiteId,
}

impl<I> Function<I> {
    pub fn new(name: impl Into<String>, returns: Vec<Type>) -> Self {
        Self { name: name.into(), returns, types: Vec::new(), blocks: Vec::new(), site: SiteId::NONE }
    }

    pub fn new_value(&mut self, ty: Type) -> Value {
        self.types.push(ty);
        Value(self.types.len() as u32 - 1)
    }

    /// Adds an empty block that returns nothing.
    pub fn new_block(&mut self) -> BlockId {
        self.blocks.push(Block { params: Vec::new(), insts: Vec::new(), terminator: Terminator::Return(Vec::new()) });
        BlockId(self.blocks.len() as u32 - 1)
    }

    pub fn params(&self) -> &[Value] {
        &self.blocks[0].params
    }

    pub fn type_of(&self, operand: Operand) -> Type {
        match operand {
            Operand::Value(value) => self.types[value.index()],
            Operand::Const(ty, _) | Operand::Undef(ty) => ty,
        }
    }

    pub fn types_of(&self, values: &[Value]) -> Vec<Type> {
        values.iter().map(|value| self.types[value.index()]).collect()
    }

    pub fn block_ids(&self) -> impl DoubleEndedIterator<Item = BlockId> + use<I> {
        (0..self.blocks.len() as u32).map(BlockId)
    }

    pub fn insts(&self) -> impl DoubleEndedIterator<Item = &I> {
        self.blocks.iter().flat_map(|block| &block.insts)
    }

    /// Keeps the listed blocks, in that order. They must lead to no others.
    pub fn reorder_blocks(&mut self, order: &[BlockId]) {
        let mut renamed = vec![BlockId(u32::MAX); self.blocks.len()];
        for (new, old) in order.iter().enumerate() {
            renamed[old.index()] = BlockId(new as u32);
        }
        let mut old: Vec<_> = std::mem::take(&mut self.blocks).into_iter().map(Some).collect();
        self.blocks = order.iter().map(|id| old[id.index()].take().expect("each block is listed once")).collect();
        for edge in self.blocks.iter_mut().flat_map(|block| block.terminator.edges_mut()) {
            edge.target = renamed[edge.target.index()];
        }
    }
}

impl Function {
    /// Appends an instruction with one result.
    pub fn push(&mut self, block: BlockId, op: Op, args: &[Operand], ty: Type) -> Operand {
        let result = self.new_value(ty);
        self.append(block, Inst::new(op, args, &[result]));
        result.into()
    }

    pub fn append(&mut self, block: BlockId, inst: Inst) {
        let site = inst.site.or(self.site);
        self[block].insts.push(Inst { site, ..inst });
    }

    /// Every operand of every instruction and terminator.
    pub fn operands(&self) -> impl Iterator<Item = &Operand> {
        let blocks = self.blocks.iter();
        blocks.flat_map(|block| block.insts.iter().flat_map(|inst| &inst.args).chain(block.terminator.operands()))
    }

    pub fn for_each_operand(&mut self, mut visit: impl FnMut(&mut Operand)) {
        for block in &mut self.blocks {
            block.insts.iter_mut().flat_map(|inst| &mut inst.args).for_each(&mut visit);
            block.terminator.operands_mut().for_each(&mut visit);
        }
    }

    /// Numbers the values in the order of their definitions, and forgets those that have none.
    pub fn renumber_values(&mut self) {
        let old_types = std::mem::take(&mut self.types);
        let mut renamed = vec![Value(u32::MAX); old_types.len()];
        for block in &mut self.blocks {
            for value in block.params.iter_mut().chain(block.insts.iter_mut().flat_map(|inst| &mut inst.results)) {
                renamed[value.index()] = Value(self.types.len() as u32);
                self.types.push(old_types[value.index()]);
                *value = renamed[value.index()];
            }
        }
        self.for_each_operand(|operand| {
            if let Operand::Value(value) = operand {
                *value = renamed[value.index()];
            }
        });
    }
}

impl<I> std::ops::Index<BlockId> for Function<I> {
    type Output = Block<I>;

    fn index(&self, id: BlockId) -> &Block<I> {
        &self.blocks[id.index()]
    }
}

impl<I> std::ops::IndexMut<BlockId> for Function<I> {
    fn index_mut(&mut self, id: BlockId) -> &mut Block<I> {
        &mut self.blocks[id.index()]
    }
}

/// The most dwords that a subroutine takes, and the most that it returns. The front end inlines the others.
pub const MAX_CALL_DWORDS: usize = 16;

/// A kernel with its own copy of each subroutine that it reaches.
#[derive(Clone, Debug, PartialEq)]
pub struct Unit {
    pub signature: Signature,
    /// The kernel comes first, and a function calls only later ones.
    pub functions: Vec<Function>,
    /// Local variables have constant addresses below this size.
    pub local_bytes: u32,
    /// Private variables of all the functions have constant addresses below this size, which is per lane.
    pub private_bytes: u32,
    /// What the sites of instructions mean, if notes were asked for.
    pub notes: Option<KernelNotes>,
}
