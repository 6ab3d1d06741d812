//! Keeps small private arrays in registers even where an index is a variable: such an access selects among the
//! elements that it may mean. A few selects cost less than the wait for memory, and the other accesses become free.

use super::{Offset, Settings};
use crate::llvm::{Builder, Function, IntPredicate, Module, Opcode, Type, Value, block_instructions, blocks_in_order};
use rustc_hash::{FxHashMap, FxHashSet};

pub const MOST_BYTES: u64 = 64;
/// For one access.
const MOST_SELECTS: usize = 9;

pub fn run(module: &Module, settings: &Settings) -> Result<(), String> {
    let accesses: Vec<Access> = module.definitions().flat_map(|function| variable_accesses(module, function)).collect();
    if settings.optimize && !accesses.is_empty() {
        // An index may be a load that is replaced, so all are read before any is.
        let builder = Builder::new(module);
        let keys: Vec<Value> = accesses.iter().map(|access| access.key(&builder)).collect();
        let loaded: Vec<_> = accesses.iter().zip(keys).map(|(access, key)| access.select(&builder, key)).collect();
        for (access, loaded) in accesses.iter().zip(loaded) {
            loaded.inspect(|&loaded| access.inst.replace_uses(loaded));
            access.inst.erase();
        }
        module.run("function(dce,sroa,early-cse)");
    }
    Ok(())
}

/// A pointer into an array.
#[derive(Clone)]
struct Place<'c> {
    array: Value<'c>,
    constant: i64,
    scaled: Vec<(Value<'c>, i64)>,
}

struct Access<'c> {
    inst: Value<'c>,
    ty: Type<'c>,
    place: Place<'c>,
    /// What all the strides are multiples of.
    step: i64,
    /// Where in the array it may start.
    offsets: Vec<i64>,
}

/// Those of the arrays whose every use is a plain access with few enough choices.
fn variable_accesses<'c>(module: &Module<'c>, function: Function<'c>) -> Vec<Access<'c>> {
    let mut places: FxHashMap<Value, Place> = FxHashMap::default();
    let (mut accesses, mut refused) = (Vec::new(), FxHashSet::default());
    let insts: Vec<Value> = blocks_in_order(function).into_iter().flat_map(block_instructions).collect();
    for &inst in &insts {
        if inst.is(Opcode::LLVMAlloca) {
            if inst.operand(0).unsigned() == Some(1) && module.size_of(inst.allocated_type()) <= MOST_BYTES {
                places.insert(inst, Place { array: inst, constant: 0, scaled: Vec::new() });
            }
        } else if inst.is(Opcode::LLVMGetElementPtr)
            && let Some(base) = places.get(&inst.operand(0))
        {
            let Offset { constant, scaled } = Offset::of(module, inst);
            let (constant, scaled) = (base.constant.wrapping_add(constant), [&base.scaled[..], &scaled].concat());
            places.insert(inst, Place { array: base.array, constant, scaled });
        }
    }
    for &inst in insts.iter().filter(|inst| !places.is_empty() && !places.contains_key(inst)) {
        for (index, place) in (0..inst.operand_count()).filter_map(|at| Some((at, places.get(&inst.operand(at))?))) {
            let ty = match (inst.opcode(), index) {
                (Some(Opcode::LLVMLoad), 0) if !inst.is_volatile() => Some(inst.ty()),
                (Some(Opcode::LLVMStore), 1) if !inst.is_volatile() => Some(inst.operand(0).ty()),
                _ => None,
            };
            let is_block_move = || inst.intrinsic().is_some_and(|name| name.starts_with("mem"));
            match ty.map(|ty| Access::new(module, inst, ty, place.clone())) {
                Some(_) if place.scaled.is_empty() => {}
                None if inst.intrinsic().is_some_and(|name| name.starts_with("lifetime.")) => {}
                None if place.scaled.is_empty() && is_block_move() && inst.operand(2).unsigned().is_some() => {}
                Some(access) if (1..=MOST_SELECTS).contains(&access.selects(module)) => accesses.push(access),
                _ => _ = refused.insert(place.array),
            }
        }
    }
    accesses.retain(|access| !refused.contains(&access.place.array));
    accesses
}

impl<'c> Access<'c> {
    fn new(module: &Module<'c>, inst: Value<'c>, ty: Type<'c>, place: Place<'c>) -> Self {
        let divides_all = |step: &i64| place.scaled.iter().all(|(_, stride)| stride % step == 0);
        let step = (1..=MOST_BYTES as i64).rev().find(divides_all).expect("one divides all");
        let last = module.size_of(place.array.allocated_type()) as i64 - module.size_of(ty) as i64;
        let align = inst.alignment().min(place.array.alignment()).max(1);
        let is_reached = |offset: &i64| offset.wrapping_sub(place.constant) % step == 0;
        Self { inst, ty, step, offsets: (0..=last).step_by(align as usize).filter(is_reached).collect(), place }
    }

    fn selects(&self, module: &Module<'c>) -> usize {
        let dwords = module.size_of(self.ty).div_ceil(4) as usize;
        self.offsets.len() * dwords.max(self.ty.lanes().unwrap_or(1) as usize)
    }

    /// The variable part of the offset, in steps.
    fn key(&self, b: &Builder<'_, 'c>) -> Value<'c> {
        b.before(self.inst);
        let term =
            |&(index, stride): &(Value<'c>, i64)| b.mul(b.resize(index, 32, true), b.i32((stride / self.step) as u32));
        self.place.scaled.iter().map(term).reduce(|sum, term| b.add(sum, term)).expect("an index is variable")
    }

    /// Gives what a load reads.
    fn select(&self, b: &Builder<'_, 'c>, key: Value<'c>) -> Option<Value<'c>> {
        b.before(self.inst);
        let array = (self.place.array, self.place.array.alignment());
        let mut loaded = None;
        for &offset in &self.offsets {
            let steps = offset.wrapping_sub(self.place.constant) / self.step;
            let is_meant = b.compare(IntPredicate::LLVMIntEQ, key, b.i32(steps as u32));
            let old = b.load(self.ty, array, offset as u64, false);
            if self.inst.is(Opcode::LLVMStore) {
                b.store(b.select(is_meant, self.inst.operand(0), old), array, offset as u64, false);
            } else {
                loaded = Some(loaded.map_or(old, |other| b.select(is_meant, old, other)));
            }
        }
        loaded
    }
}
