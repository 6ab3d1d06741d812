//! Functions, their blocks and the branches between them.

use super::types::Type;
use super::{Global, Id, Operands, Result, Translator, Value, is_without_effect, listed};
use rustc_hash::FxHashMap;
use spirv::{Decoration, FunctionControl, FunctionParameterAttribute as Attribute, LoopControl, Op};
use std::fmt::Write;
use std::mem::take;
use std::rc::Rc;

#[derive(Default)]
pub struct Body<'m> {
    /// Its id and its `FunctionControl`, until `OpFunctionEnd`.
    function: Option<(Id, u32)>,
    parameters: Vec<Parameter>,
    pub values: FxHashMap<Id, Value>,
    /// A block ahead of the module's own, for variables and for what is computed on entry.
    pub entry: String,
    pub text: String,
    /// By their names: the copies of the built-in variables that have dimensions, and their values once loaded. Each
    /// has the function that it comes from.
    pub per_dimension: FxHashMap<Rc<str>, &'static str>,
    /// Whether `text` belongs at the end of `entry`.
    is_computing: bool,
    /// The id that is being defined, and how many names it has taken.
    naming: (Id, u32),
    /// LLVM's flags for the instruction that is being translated.
    pub fast_math: String,
    first_block: Option<Id>,
    /// The block that has no terminator yet.
    block: Option<Id>,
    /// How many edges lead from one block to another.
    edges: FxHashMap<(Id, Id), usize>,
    /// The metadata for the back edges of a header.
    loops: FxHashMap<Id, String>,
    /// Each with its place in `text` and its block. They are written last, since they refer ahead.
    phis: Vec<(usize, Id, Value, Operands<'m>)>,
}

#[derive(Clone)]
pub struct Parameter {
    pub id: Id,
    pub value: Value,
    /// For a pointer that passes a copy of what it points to.
    pub byval: String,
    pub is_restrict: bool,
}

impl Body<'_> {
    pub fn is_open(&self) -> bool {
        self.function.is_some()
    }

    pub fn defined_id(&self) -> Id {
        self.naming.0
    }

    /// `%v7`, then `%v7.1` and so on, so that LLVM's messages lead back to the module.
    pub fn new_name(&mut self) -> String {
        self.naming.1 += 1;
        match self.naming {
            (id, 1) => format!("%v{id}"),
            (id, count) => format!("%v{id}.{}", count - 1),
        }
    }
}

impl<'m> Translator<'m> {
    /// Lets earlier functions call it.
    pub fn announce_function(&mut self, operands: Operands) -> Result<()> {
        let &[_, id, _, ty] = operands.rest() else { return Err("it takes four operands".to_owned()) };
        let function = Value::new(&self.ty(ty)?, self.symbol(id)?.0);
        self.define_global(id, Global::Value(function))
    }

    pub fn in_function(&mut self, op: Op, mut operands: Operands<'m>) -> Result<()> {
        match (op, self.body.is_open(), self.body.block) {
            _ if is_without_effect(op) || self.is_debug_instruction(op, operands) => {}
            (Op::Function, false, _) => self.body.function = Some((operands.rest()[1], operands.rest()[2])),
            (Op::FunctionParameter, true, None) if self.body.first_block.is_none() => self.parameter(operands)?,
            (Op::FunctionEnd, true, None) => self.end_function()?,
            (Op::Label, true, None) => {
                let id = operands.word()?;
                self.body.first_block.get_or_insert(id);
                self.body.block = Some(id);
                self.statement(format_args!("b{id}:"));
            }
            (Op::LoopMerge, _, Some(header)) => self.loop_merge(header, operands),
            (Op::Phi, _, Some(block)) => {
                let (ty, id) = (self.ty(operands.word()?)?, operands.word()?);
                let phi = Value::new(&ty, format!("%v{id}"));
                self.body.phis.push((self.body.text.len(), block, phi.clone(), operands));
                self.define_value(id, phi)?;
            }
            (Op::Branch | Op::BranchConditional | Op::Switch, _, Some(block)) => self.branch(op, block, operands)?,
            (Op::Return | Op::Unreachable, _, Some(_)) => {
                self.terminate(if op == Op::Return { "ret void" } else { "unreachable" });
            }
            (Op::ReturnValue, _, Some(_)) => {
                let value = self.next(&mut operands)?;
                self.terminate(&format!("ret {value}"));
            }
            (_, _, Some(_)) => self.instruction(op, operands)?,
            _ => return Err("it is out of place".to_owned()),
        }
        Ok(())
    }

    pub fn define_value(&mut self, id: Id, value: Value) -> Result<()> {
        self.body.values.insert(id, value).map_or(Ok(()), |_| Err(format!("id {id} is defined twice")))
    }

    /// Runs `translate` with the names and the flags that belong to an id.
    pub fn defining<T>(&mut self, id: Id, translate: impl FnOnce(&mut Self) -> T) -> T {
        let flags = self.fast_math_flags(id);
        let outer =
            (std::mem::replace(&mut self.body.naming, (id, 0)), std::mem::replace(&mut self.body.fast_math, flags));
        let outcome = translate(self);
        (self.body.naming, self.body.fast_math) = outer;
        outcome
    }

    pub fn compute_on_entry(&mut self, id: Id) -> Result<Value> {
        // While it is away, a constant that is made of itself is undefined.
        let global = self.globals.remove(&id).expect("the caller found it");
        let (text, is_nested) = (take(&mut self.body.text), self.body.is_computing);
        if is_nested {
            self.body.entry += &text;
        }
        self.body.is_computing = true;
        let value = self.defining(id, |this| match &global {
            Global::Value(value) => Ok(value.clone()),
            Global::Computed(op, ty, operands) => this.compute(*op, ty, id, *operands),
            Global::BuiltIn(built_in, ty) => this.built_in_variable(*built_in, ty),
        })?;
        self.body.is_computing = is_nested;
        let computed = std::mem::replace(&mut self.body.text, if is_nested { String::new() } else { text });
        self.body.entry += &computed;
        self.globals.insert(id, global);
        self.body.values.insert(id, value.clone());
        Ok(value)
    }

    fn parameter(&mut self, mut operands: Operands) -> Result<()> {
        let (ty, id) = (self.ty(operands.word()?)?, operands.word()?);
        let byval = match self.annotations.has_attribute(id, Attribute::ByVal) {
            true => {
                let pointee = self.pointee(&ty)?;
                format!("byval({pointee}) align {}", self.annotations.alignment(id).unwrap_or(pointee.align()))
            }
            false => String::new(),
        };
        let is_restrict = ty.space().is_some()
            && (self.annotations.has_attribute(id, Attribute::NoAlias)
                || self.annotations.has(id, Decoration::Restrict));
        let value = Value::new(&ty, format!("%v{id}"));
        self.body.parameters.push(Parameter { id, value: value.clone(), byval, is_restrict });
        self.define_value(id, value)
    }

    pub fn function_call(&mut self, ty: &Type, mut operands: Operands) -> Result<Value> {
        let callee = self.next(&mut operands)?;
        if !matches!(callee.ty, Type::Function(_)) {
            return Err("the callee is not a function".to_owned());
        }
        // LLVM takes `byval` from the callee where a call lacks it.
        let args = listed(self.take_rest(operands)?);
        Ok(self.emit(ty, format_args!("call spir_func {ty} {}({args})", callee.text)))
    }

    fn loop_merge(&mut self, header: Id, operands: Operands) {
        let control = LoopControl::from_bits_retain(operands.rest().get(2).copied().unwrap_or(0));
        let hint = match () {
            _ if control.contains(LoopControl::DONT_UNROLL) => "disable",
            _ if control.contains(LoopControl::UNROLL) => "enable",
            _ => return,
        };
        let own = self.metadata.len();
        let node = self.add_metadata(format!("distinct !{{!{own}, !{{!\"llvm.loop.unroll.{hint}\"}}}}"));
        self.body.loops.insert(header, node);
    }

    fn branch(&mut self, op: Op, from: Id, mut operands: Operands) -> Result<()> {
        let mut targets = Vec::new();
        let mut label = |operands: &mut Operands| {
            targets.push(operands.word()?);
            Ok::<_, String>(format!("label %b{}", targets[targets.len() - 1]))
        };
        let mut text = match op {
            Op::Branch => format!("br {}", label(&mut operands)?),
            Op::BranchConditional => {
                format!("br {}, {}, {}", self.next(&mut operands)?, label(&mut operands)?, label(&mut operands)?)
            }
            _ => {
                let selector = self.next(&mut operands)?;
                let mut text = format!("switch {selector}, {} [", label(&mut operands)?);
                while !operands.rest().is_empty() {
                    let case = Value::int(&selector.ty, operands.literal(selector.ty.scalar()?.bits())?);
                    _ = write!(text, " {case}, {}", label(&mut operands)?);
                }
                text + " ]"
            }
        };
        if let Some(node) = targets.iter().find_map(|target| self.body.loops.get(target)) {
            _ = write!(text, ", !llvm.loop {node}");
        }
        targets.into_iter().for_each(|target| *self.body.edges.entry((from, target)).or_default() += 1);
        self.terminate(&text);
        Ok(())
    }

    fn terminate(&mut self, text: &str) {
        self.statement(text);
        self.body.block = None;
    }

    /// The function's blocks, with their phis.
    fn blocks(&mut self) -> Result<String> {
        let (text, mut whole, mut copied) = (take(&mut self.body.text), String::new(), 0);
        for (place, block, phi, operands) in take(&mut self.body.phis) {
            let mut incoming = FxHashMap::default();
            let mut entries = Vec::new();
            for &[value, parent] in operands.rest().as_chunks().0 {
                // LLVM wants an entry for each edge.
                if incoming.insert(parent, value).is_none() {
                    let edges = self.body.edges.get(&(parent, block)).copied().unwrap_or(1);
                    entries.extend(std::iter::repeat_n(format!("[{}, %b{parent}]", self.value(value)?.text), edges));
                }
            }
            _ = writeln!(whole, "{}{} = phi {} {}", &text[copied..place], phi.text, phi.ty, listed(entries));
            copied = place;
        }
        Ok(whole + &text[copied..])
    }

    fn end_function(&mut self) -> Result<()> {
        let blocks = self.blocks()?;
        let Body { function, parameters, entry, first_block, .. } = take(&mut self.body);
        let (id, control) = function.expect("the function is open");
        let Type::Function(types) = self.value(id)?.ty else { return Err("its type is not a function's".to_owned()) };
        let (result, (symbol, linkage)) = (types.first().ok_or("its type has no result")?, self.symbol(id)?);
        let list = listed(parameters.iter().map(|Parameter { value, byval, is_restrict, .. }| {
            format!("{} {} {byval} {}", value.ty, if *is_restrict { "noalias" } else { "" }, value.text)
        }));
        let signature = format!("spir_func {result} {symbol}({list}) #0");
        let Some(first_block) = first_block.filter(|_| !self.is_fallback(id)) else {
            self.declare(&symbol, format!("declare {signature}\n"));
            return Ok(());
        };
        let mut inlining = if control & FunctionControl::DONT_INLINE.bits() != 0 { "noinline" } else { "" };
        for kernel in self.entry_points.iter_mut().filter(|kernel| kernel.function == id) {
            kernel.parameters = Some(parameters.clone());
            inlining = "alwaysinline";
        }
        self.declarations.insert(symbol, String::new());
        _ = write!(
            self.text,
            "define {linkage} {signature} {inlining} {{\n{entry}br label %b{first_block}\n{blocks}}}\n"
        );
        Ok(())
    }
}
