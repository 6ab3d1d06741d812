//! Translates SPIR-V into the LLVM IR that clang would give for OpenCL C, with calls of the standard built-ins.
//!
//! The IR is written as text. So LLVM's parser and verifier check every type and every use, and no module, however
//! malformed, reaches the C API that checks nothing. docs/spirv.md says what is accepted.

mod annotations;
mod arithmetic;
mod atomics;
mod calls;
mod capabilities;
mod composites;
mod constants;
mod conversions;
mod functions;
mod groups;
mod images;
mod instructions;
mod kernels;
mod memory;
mod opencl_std;
mod operands;
mod pipes;
mod types;
mod values;
mod variables;

use crate::llvm::{Module, target_lines};
use annotations::Annotations;
use cruller_abi::spirv::{self as framing, Instruction};
use cruller_isa::device::Capabilities;
use functions::Body;
use inkwell::context::Context;
use kernels::EntryPoint;
use operands::Operands;
use rustc_hash::FxHashMap;
use spirv::{AddressingModel, MemoryModel, Op};
use std::collections::BTreeMap;
use types::Type;
use values::{Global, Value};

type Id = u32;
type Result<T> = std::result::Result<T, String>;

/// Of every function. The `convergence` pass takes `convergent` from those that do not need it.
const ATTRIBUTES: &str = r#"convergent nounwind "denormal-fp-math-f32"="preserve-sign,preserve-sign""#;

#[derive(Default)]
struct Translator<'m> {
    annotations: Annotations<'m>,
    types: FxHashMap<Id, Type>,
    globals: FxHashMap<Id, Global<'m>>,
    /// Whether each imported set of instructions is OpenCL.std. The others have no effect.
    instruction_sets: FxHashMap<Id, bool>,
    entry_points: Vec<EntryPoint<'m>>,
    has_memory_model: bool,
    /// Whether every kernel lets products and sums fuse. A library's callers may not.
    allows_contraction: bool,
    /// The text that composite constants have taken so far.
    constant_bytes: usize,
    /// The function that is being translated.
    body: Body<'m>,
    /// By symbol, less those that `text` defines.
    declarations: BTreeMap<String, String>,
    text: String,
    metadata: Vec<String>,
}

pub fn to_bitcode(bytes: &[u8], device: &Capabilities) -> Result<Vec<u8>> {
    let context = Context::create();
    let text = target_lines(&context) + &translate(&framing::Module::parse(bytes)?, device)?;
    let module = Module::from_text(&context, &text).and_then(|module| module.check().map(|()| module));
    let module = module.map_err(|cause| format!("the SPIR-V module is malformed; below, %v7 is its id 7\n{cause}"))?;
    module.check_calls()?;
    Ok(module.bitcode())
}

fn translate(module: &framing::Module, device: &Capabilities) -> Result<String> {
    capabilities::check(module, device)?;
    let mut translator = Translator::default();
    let instructions: Vec<_> = module.instructions().collect();
    let is = |inst: &Instruction, op: Op| inst.opcode == op as u32;
    let first_function = instructions.iter().position(|inst| is(inst, Op::Function)).unwrap_or(instructions.len());
    let (preamble, functions) = instructions.split_at(first_function);
    for &inst in preamble {
        located(inst, |op, operands| translator.global(op, operands))?;
    }
    if !translator.has_memory_model {
        return Err("the SPIR-V module is malformed: it has no OpMemoryModel".to_owned());
    }
    let kernels = &translator.entry_points;
    translator.allows_contraction = !kernels.is_empty() && kernels.iter().all(EntryPoint::allows_contraction);
    for &inst in functions.iter().filter(|inst| is(inst, Op::Function)) {
        located(inst, |_, operands| translator.announce_function(operands))?;
    }
    for &inst in functions {
        located(inst, |op, operands| translator.in_function(op, operands))?;
    }
    translator.finish()
}

/// Reads an instruction, and says in an error which one it was.
fn located<'m>(inst: Instruction<'m>, read: impl FnOnce(Op, Operands<'m>) -> Result<()>) -> Result<()> {
    let Instruction { position, opcode, operands } = inst;
    let op = Op::from_u32(opcode).ok_or_else(|| format!("unknown SPIR-V opcode {opcode} at word {position}"))?;
    read(op, Operands::new(operands)).map_err(|cause| format!("SPIR-V Op{op:?} at word {position}: {cause}"))
}

fn unsupported<T>() -> Result<T> {
    Err("this instruction is not supported here".to_owned())
}

/// Debug information, and hints that we have no use for.
fn is_without_effect(op: Op) -> bool {
    use Op::*;
    matches!(op, Nop | Line | NoLine | Source | SourceContinued | SourceExtension | ModuleProcessed | String)
        || matches!(op, MemberName | MemberDecorate | MemberDecorateString | GroupMemberDecorate | DecorateString)
        || matches!(op, DecorateId | DecorationGroup | AliasDomainDeclINTEL | AliasScopeDeclINTEL)
        || matches!(op, AliasScopeListDeclINTEL | SelectionMerge | LoopControlINTEL | LifetimeStart | LifetimeStop)
        || op == AssumeTrueKHR
}

impl<'m> Translator<'m> {
    /// An instruction ahead of the functions.
    fn global(&mut self, op: Op, mut operands: Operands<'m>) -> Result<()> {
        match op {
            _ if is_without_effect(op) || self.is_debug_instruction(op, operands) => {}
            // `capabilities` has seen these.
            Op::Capability | Op::Extension => {}
            Op::ExtInstImport => {
                let (id, name) = (operands.word()?, operands.string()?);
                let is_debug_info = name.starts_with("NonSemantic.")
                    || ["OpenCL.DebugInfo.100", "DebugInfo", "SPIRV.debug"].contains(&name.as_str());
                if name != "OpenCL.std" && !is_debug_info {
                    return Err(format!("the instruction set '{name}' is not supported"));
                }
                self.instruction_sets.insert(id, !is_debug_info);
            }
            Op::MemoryModel => {
                let models = (operands.choice(AddressingModel::from_u32)?, operands.choice(MemoryModel::from_u32)?);
                if models != (AddressingModel::Physical64, MemoryModel::OpenCL) {
                    return Err(format!(
                        "the module asks for {:?} and {:?}, not Physical64 and OpenCL",
                        models.0, models.1
                    ));
                }
                self.has_memory_model = true;
            }
            Op::EntryPoint => self.entry_points.push(EntryPoint::read(operands)?),
            Op::ExecutionMode | Op::ExecutionModeId => self.execution_mode(operands)?,
            Op::Name | Op::Decorate | Op::GroupDecorate => self.annotations.add(op, operands)?,
            Op::Variable => self.global_variable(operands)?,
            _ if op.is_type() || op == Op::TypeForwardPointer => self.define_type(op, operands)?,
            _ => self.define_constant(op, operands)?,
        }
        Ok(())
    }

    fn is_debug_instruction(&self, op: Op, operands: Operands) -> bool {
        let set = operands.rest().get(2).and_then(|set| self.instruction_sets.get(set));
        matches!(op, Op::ExtInst | Op::ExtInstWithForwardRefsKHR) && set == Some(&false)
    }

    /// A reference to a new node.
    fn add_metadata(&mut self, node: String) -> String {
        self.metadata.push(node);
        format!("!{}", self.metadata.len() - 1)
    }

    fn finish(mut self) -> Result<String> {
        if self.body.is_open() {
            return Err("the SPIR-V module is malformed: it ends within a function".to_owned());
        }
        self.define_entry_points()?;
        let mut text = self.text;
        text.extend(self.declarations.into_values());
        text.extend(self.metadata.iter().enumerate().map(|(number, node)| format!("!{number} = {node}\n")));
        Ok(format!("{text}attributes #0 = {{ {ATTRIBUTES} }}\n"))
    }
}

/// A string of LLVM IR.
fn quoted(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b' '..=b'~' if byte != b'"' && byte != b'\\' => char::from(byte).to_string(),
        _ => format!("\\{byte:02X}"),
    };
    format!("\"{}\"", text.bytes().map(escape).collect::<String>())
}

fn listed(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
