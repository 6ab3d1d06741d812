//! The lines and variables of one kernel, for `cruller run --check` and `--profile`. Nothing here bears on the code.

mod flaws;
mod speculation;
mod survey;

pub use survey::Survey;

use super::variables::UnitVariables;
use crate::llvm::{self, Function, Module, Opcode, Position, Value, ValueKind};
use crate::own_headers;
use crate::primitive::Primitive;
use cruller_abi::Signature;
use cruller_codegen::ir::Op;
use cruller_notes::{Flaw, KernelNotes, Line, Object, Site, SiteId};
use rustc_hash::{FxHashMap, FxHashSet};

/// How far the search for a pointer's origin, or for a line among a value's users, goes.
const MOST_STEPS: usize = 64;

pub struct Noter<'s, 'c> {
    survey: &'s Survey,
    notes: KernelNotes,
    lines: FxHashMap<(String, u32), u32>,
    sites: FxHashMap<Site, SiteId>,
    variables: FxHashMap<Value<'c>, u32>,
}

/// The innermost position that is not in one of our own headers.
fn users_position(inst: Value) -> Option<Position> {
    inst.positions().find(|position| !own_headers::is_own(&position.file))
}

impl<'s, 'c> Noter<'s, 'c> {
    pub fn new(survey: &'s Survey) -> Self {
        let (notes, lines, sites, variables) = Default::default();
        Self { survey, notes, lines, sites, variables }
    }

    /// `previous` is the site of the instruction before it.
    pub fn site(&mut self, inst: Value<'c>, previous: SiteId, signature: &Signature) -> SiteId {
        // LLVM drops the position of what it hoists.
        let onward = std::iter::successors(Some(inst), |inst| inst.first_user());
        let position = onward.take(MOST_STEPS).find_map(users_position);
        let line = position.as_ref().map(|position| self.line(position)).or(self.notes.sites.at(previous, 0).line);
        let is_among = |set: &FxHashSet<Position>| position.as_ref().is_some_and(|position| set.contains(position));
        let pointer = accessed_pointer(inst);
        let is_plain = inst.is(Opcode::LLVMLoad) || inst.is(Opcode::LLVMStore);
        // Without lines, nothing tells padding from data. Two stores that have become one have lost their positions.
        let may_pad = || {
            let is_joined = position.is_none() && inst.operand(0).is(Opcode::LLVMPHI);
            line.is_none() || is_among(&self.survey.padded) || is_joined && !self.survey.padded.is_empty()
        };
        let site = Site {
            line,
            copies_padding: inst.is(Opcode::LLVMStore) && may_pad(),
            object: pointer.and_then(origin).and_then(|origin| self.object(origin, signature)),
            is_volatile: is_plain && (inst.is_volatile() || inst.is_atomic_access()),
            stays_inside: inst.is(Opcode::LLVMCall) && is_among(&self.survey.unclamped),
            may_be_speculated: inst.is(Opcode::LLVMLoad) && speculation::may_be_speculated(inst),
            lost_its_line: pointer.is_some() && line.is_some() && users_position(inst).is_none(),
        };
        *self.sites.entry(site).or_insert_with(|| self.notes.sites.add(site))
    }

    fn line(&mut self, Position { file, line, .. }: &Position) -> u32 {
        *self.lines.entry((file.clone(), *line)).or_insert_with(|| {
            self.notes.lines.push(Line { file: file.clone(), number: *line, text: self.survey.quote(file, *line) });
            self.notes.lines.len() as u32 - 1
        })
    }

    fn object(&mut self, origin: Value<'c>, signature: &Signature) -> Option<Object> {
        if let Some(arg) = crate::cuda::argument_for(origin, signature) {
            return Some(Object::Argument(arg));
        }
        if origin.is_global_variable() || origin.is(Opcode::LLVMAlloca) {
            let next = self.variables.len() as u32;
            return Some(Object::Variable(*self.variables.entry(origin).or_insert(next)));
        }
        let function = origin.first_user().filter(|_| origin.kind() == ValueKind::LLVMArgumentValueKind)?.function();
        let index = Value::parameters(function).iter().position(|&parameter| parameter == origin)?;
        llvm::is_kernel(function).then_some(Object::Argument(index as u16))
    }

    pub fn finish(
        mut self,
        module: &Module<'c>,
        kernel: Function<'c>,
        variables: &UnitVariables<'_, 'c>,
    ) -> KernelNotes {
        let mut described = variables.describe(module);
        // Those that sites name come first, under the numbers that they were given.
        described.sort_by_key(|(value, variable)| {
            let number = value.and_then(|value| self.variables.get(&value));
            (*number.unwrap_or(&u32::MAX), variable.area as u8, variable.offset)
        });
        self.notes.variables = described.into_iter().map(|(_, variable)| variable).collect();
        let Some(found) = self.survey.of_kernel(&Value::from(kernel).name()) else { return self.notes };
        for (position, kind, detail) in &found.flaws {
            let line = self.line(position);
            self.notes.flaws.push(Flaw { line, kind: *kind, detail: detail.clone() });
        }
        let is_in_memory = |name: &String| self.notes.variables.iter().any(|variable| variable.name == *name);
        let arrays_in_registers = found.indexed_arrays.iter().filter(|name| !is_in_memory(name)).cloned().collect();
        KernelNotes { arrays_in_registers, ..self.notes }
    }
}

fn accessed_pointer(inst: Value) -> Option<Value> {
    match inst.opcode()? {
        Opcode::LLVMStore => Some(inst.operand(1)),
        Opcode::LLVMLoad | Opcode::LLVMAtomicRMW | Opcode::LLVMAtomicCmpXchg => Some(inst.operand(0)),
        _ => None,
    }
}

/// The one value that a pointer is computed from, if there is but one.
fn origin(pointer: Value) -> Option<Value> {
    let (mut seen, mut unvisited, mut found) = (FxHashSet::default(), vec![pointer], None);
    while let Some(value) = unvisited.pop() {
        if !seen.insert(value) {
            continue;
        }
        match value.opcode() {
            _ if seen.len() > MOST_STEPS => return None,
            Some(Opcode::LLVMGetElementPtr | Opcode::LLVMAddrSpaceCast) => unvisited.push(value.operand(0)),
            Some(Opcode::LLVMCall) if matches!(Primitive::called_by(value), Some(Primitive::Plain(Op::PtrAdd))) => {
                unvisited.push(value.operand(0));
            }
            Some(Opcode::LLVMSelect) => unvisited.extend([value.operand(1), value.operand(2)]),
            Some(Opcode::LLVMPHI) => unvisited.extend((0..value.operand_count()).map(|index| value.operand(index))),
            _ if found.replace(value).is_some() => return None,
            _ => {}
        }
    }
    found
}

/// clang names a function's local variable `function.name`, and LLVM appends suffixes that start with a dot.
pub fn source_name(variable: Value) -> String {
    let symbol = crate::cuda::spelled(&variable.name());
    let mut words = symbol.split('.').filter(|word| word.parse::<u32>().is_err());
    let name = if variable.is_global_variable() { words.next_back() } else { words.next() };
    name.and_then(|name| name.rsplit("::").next()).unwrap_or_default().to_owned()
}
