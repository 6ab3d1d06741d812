//! Entry points. Each becomes a kernel that calls its function, which other functions may call too.

use super::calls::{Sign, c_name};
use super::functions::Parameter;
use super::types::{Scalar, Space, Type};
use super::{Id, Operands, Result, Translator, listed, quoted};
use spirv::{ExecutionMode, ExecutionModel};
use std::fmt::Write;

/// An entry of `llvm.global_ctors`: a priority, a function and its data.
const CONSTRUCTOR: &str = "{ i32, ptr, ptr }";

pub struct EntryPoint<'m> {
    pub name: String,
    pub function: Id,
    /// Known once its function has been defined.
    pub parameters: Option<Vec<Parameter>>,
    modes: Vec<(ExecutionMode, Operands<'m>)>,
}

impl EntryPoint<'_> {
    pub fn read(mut operands: Operands) -> Result<Self> {
        match operands.choice(ExecutionModel::from_u32)? {
            ExecutionModel::Kernel => {
                Ok(Self { function: operands.word()?, name: operands.string()?, parameters: None, modes: Vec::new() })
            }
            model => Err(format!("the execution model {model:?} is not supported")),
        }
    }

    fn has(&self, wanted: ExecutionMode) -> bool {
        self.modes.iter().any(|(mode, _)| *mode == wanted)
    }

    pub fn allows_contraction(&self) -> bool {
        !self.has(ExecutionMode::ContractionOff)
    }
}

impl<'m> Translator<'m> {
    pub fn execution_mode(&mut self, mut operands: Operands<'m>) -> Result<()> {
        let (function, mode) = (operands.word()?, operands.choice(ExecutionMode::from_u32)?);
        let kernels = self.entry_points.iter_mut().filter(|kernel| kernel.function == function);
        kernels.for_each(|kernel| kernel.modes.push((mode, operands)));
        Ok(())
    }

    pub fn define_entry_points(&mut self) -> Result<()> {
        let mut constructors = Vec::new();
        for entry in std::mem::take(&mut self.entry_points) {
            if entry.has(ExecutionMode::Initializer) && entry.parameters.as_ref().is_some_and(Vec::is_empty) {
                constructors
                    .push(format!("{CONSTRUCTOR} {{ i32 65535, ptr {}, ptr null }}", self.value(entry.function)?.text));
            } else {
                self.define_kernel(&entry).map_err(|cause| format!("in kernel '{}': {cause}", entry.name))?;
            }
        }
        if !constructors.is_empty() {
            let list = format!("[{} x {CONSTRUCTOR}] [{}]", constructors.len(), listed(constructors));
            _ = writeln!(self.text, "@llvm.global_ctors = appending addrspace(1) global {list}");
        }
        Ok(())
    }

    fn define_kernel(&mut self, kernel: &EntryPoint) -> Result<()> {
        let parameters = kernel.parameters.as_ref().ok_or("its function is not defined")?;
        let (mut declared, mut type_names) = (Vec::new(), Vec::new());
        let mut loads = String::new();
        for Parameter { id, value, byval, .. } in parameters {
            type_names.push(c_name(&value.ty, Sign::Signed).unwrap_or_default());
            // A kernel takes a struct as clang passes one.
            if let Type::Aggregate(_) = value.ty {
                declared.push(format!("ptr byval({}) %p{id}", value.ty));
                _ = writeln!(loads, "{} = load {}, ptr %p{id}", value.text, value.ty);
                continue;
            }
            // The runtime places a local buffer by this.
            let align = match value.ty.space() {
                Some(Space::Local) => format!("align {}", self.alignment(*id, &self.pointee(&value.ty)?)),
                _ => String::new(),
            };
            declared.push(format!("{} {byval} {align} {}", value.ty, value.text));
        }
        let texts = |texts: Vec<&str>| listed(texts.into_iter().map(|text| format!("!{}", quoted(text))));
        let mut metadata = vec![
            ("kernel_arg_name", texts(parameters.iter().map(|it| self.annotations.name(it.id)).collect())),
            ("kernel_arg_type", texts(type_names.iter().map(String::as_str).collect())),
            (
                "kernel_arg_type_qual",
                texts(parameters.iter().map(|it| if it.is_restrict { "restrict" } else { "" }).collect()),
            ),
        ];
        for &(mode, operands) in &kernel.modes {
            metadata.extend(self.mode_metadata(mode, operands)?);
        }
        let attach = |(kind, node)| format!(" !{kind} {}", self.add_metadata(format!("!{{{node}}}")));
        let metadata: String = metadata.into_iter().map(attach).collect();
        let (name, function) = (quoted(&kernel.name), self.value(kernel.function)?.text);
        let (declared, passed) = (listed(declared), listed(parameters.iter().map(|parameter| &parameter.value)));
        _ = writeln!(self.text, "define spir_kernel void @{name}({declared}) #0{metadata} {{");
        _ = writeln!(self.text, "{loads}call spir_func void {function}({passed})\nret void\n}}");
        Ok(())
    }

    fn mode_metadata(&self, mode: ExecutionMode, mut operands: Operands) -> Result<Option<(&'static str, String)>> {
        use ExecutionMode::*;
        let number = |&word: &u32| match mode {
            LocalSizeId | LocalSizeHintId => Ok(format!("i32 {}", self.constant_int(word)? as u32)),
            _ => Ok(format!("i32 {word}")),
        };
        let numbers = operands.rest().iter().map(number).collect::<Result<Vec<_>>>().map(listed);
        Ok(Some(match mode {
            LocalSize | LocalSizeId => ("reqd_work_group_size", numbers?),
            LocalSizeHint | LocalSizeHintId => ("work_group_size_hint", numbers?),
            SubgroupSize => ("intel_reqd_sub_group_size", numbers?),
            VecTypeHint => {
                use Scalar::*;
                let (hint, scalars) =
                    (operands.word()?, [Int(8), Int(16), Int(32), Int(64), Float(16), Float(32), Float(64)]);
                let scalar = *scalars.get(hint as usize & 0xffff).ok_or("its vector type hint is unknown")?;
                ("vec_type_hint", format!("{} undef, i32 1", Type::Number(scalar, (hint >> 16).max(1))))
            }
            // These promise something about launches, or are read elsewhere.
            ContractionOff | SubgroupsPerWorkgroup | SubgroupsPerWorkgroupId => return Ok(None),
            MaxWorkgroupSizeINTEL | MaxWorkDimINTEL | NoGlobalOffsetINTEL => return Ok(None),
            _ => return Err(format!("the execution mode {mode:?} is not supported")),
        }))
    }
}
