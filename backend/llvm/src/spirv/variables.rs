//! Variables: those of the program, of a function, and the built-in ones.

use super::calls::Arg;
use super::types::{INT, LONG, Scalar, Space, Type};
use super::{Global, Id, Operands, Result, Translator, Value, quoted};
use spirv::{BuiltIn, Decoration, LinkageType, StorageClass};
use std::fmt::Write;

/// What `cl_intel_devicelib_assert` has the driver define.
const DEVICE_LIBRARY_ASSERT: &str = "__devicelib_assert_fail";

impl Translator<'_> {
    /// The symbol of a variable or a function, and the linkage that its definition has.
    pub fn symbol(&self, id: Id) -> Result<(String, &'static str)> {
        let linkage = self.annotations.linkage(id)?;
        // Producers export a kernel's body under the kernel's name.
        let linkage = linkage.filter(|(name, _)| self.entry_points.iter().all(|kernel| kernel.name != *name));
        let (name, linkage) = match linkage {
            // A link would drop an unused `linkonce_odr` definition, which a later part may call.
            Some((name, LinkageType::LinkOnceODR)) => (name, "weak_odr"),
            Some((name, _)) => (name, ""),
            None if self.is_fallback(id) => (DEVICE_LIBRARY_ASSERT.to_owned(), ""),
            None => (format!("{}.{id}", self.annotations.name(id)).replace("llvm.", "llvm_"), "internal"),
        };
        Ok((format!("@{}", quoted(&name)), linkage))
    }

    /// DPC++ links a stand-in for this function into each module, for drivers that lack their own.
    pub fn is_fallback(&self, function: Id) -> bool {
        self.annotations.name(function) == DEVICE_LIBRARY_ASSERT
    }

    pub fn alignment(&self, variable: Id, held: &Type) -> u64 {
        self.annotations.alignment(variable).unwrap_or(1).max(held.align())
    }

    pub fn global_variable(&mut self, mut operands: Operands) -> Result<()> {
        let (ty, id, class) = (self.ty(operands.word()?)?, operands.word()?, operands.choice(StorageClass::from_u32)?);
        if let Some(number) = self.annotations.number(id, Decoration::BuiltIn) {
            let built_in = BuiltIn::from_u32(number).ok_or_else(|| format!("the built-in {number} is unknown"))?;
            return self.define_global(id, Global::BuiltIn(built_in, ty));
        }
        let (held, space) = (self.pointee(&ty)?, Space::of(class)?);
        if matches!(space, Space::Generic | Space::Private) || ty.space() != Some(space) {
            return Err(format!("a variable of the program cannot have this type in {class:?} memory"));
        }
        let is_imported = matches!(self.annotations.linkage(id)?, Some((_, LinkageType::Import)));
        let (symbol, linkage) = self.symbol(id)?;
        let (linkage, initializer) = match operands.optional() {
            _ if is_imported => ("external", "".into()),
            _ if space == Space::Local => (linkage, "undef".into()),
            Some(initializer) => {
                let value = self.spelled(initializer).ok_or("the initialiser is not supported: it needs computing")?;
                (linkage, value.text)
            }
            None => (linkage, "zeroinitializer".into()),
        };
        let is_constant = space == Space::Constant || self.annotations.has(id, Decoration::Constant);
        let (kind, align) = (if is_constant { "constant" } else { "global" }, self.alignment(id, &held));
        let number = space as u32;
        _ = writeln!(self.text, "{symbol} = {linkage} addrspace({number}) {kind} {held} {initializer}, align {align}");
        self.define_global(id, Global::Value(Value::new(&ty, symbol)))
    }

    pub fn function_variable(&mut self, ty: &Type, id: Id, mut operands: Operands) -> Result<Value> {
        let (held, _class) = (self.pointee(ty)?, operands.word()?);
        let variable = Value { ty: ty.clone(), ..self.allocate(&held, self.alignment(id, &held)) };
        if let Some(initializer) = operands.optional() {
            let initializer = self.value(initializer)?;
            self.statement(format_args!("store {initializer}, {variable}"));
        }
        Ok(variable)
    }

    pub fn allocate(&mut self, ty: &Type, align: u64) -> Value {
        let variable = Value::new(&Type::Pointer(Space::Private, 0), self.body.new_name());
        _ = writeln!(self.body.entry, "{} = alloca {ty}, align {align}", variable.text);
        variable
    }

    pub fn built_in_variable(&mut self, built_in: BuiltIn, pointer: &Type) -> Result<Value> {
        use BuiltIn::*;
        const MASK: Type = Type::Number(Scalar::Int(32), 4);
        const SIZES: Type = Type::Number(Scalar::Int(64), 3);
        let (function, result) = match built_in {
            WorkDim => ("get_work_dim", INT),
            GlobalSize => ("get_global_size", SIZES),
            GlobalInvocationId => ("get_global_id", SIZES),
            WorkgroupSize => ("get_local_size", SIZES),
            EnqueuedWorkgroupSize => ("get_enqueued_local_size", SIZES),
            LocalInvocationId => ("get_local_id", SIZES),
            NumWorkgroups => ("get_num_groups", SIZES),
            WorkgroupId => ("get_group_id", SIZES),
            GlobalOffset => ("get_global_offset", SIZES),
            GlobalLinearId => ("get_global_linear_id", LONG),
            LocalInvocationIndex => ("get_local_linear_id", LONG),
            SubgroupSize => ("get_sub_group_size", INT),
            SubgroupMaxSize => ("get_max_sub_group_size", INT),
            NumSubgroups => ("get_num_sub_groups", INT),
            NumEnqueuedSubgroups => ("get_enqueued_num_sub_groups", INT),
            SubgroupId => ("get_sub_group_id", INT),
            SubgroupLocalInvocationId => ("get_sub_group_local_id", INT),
            SubgroupEqMask => ("get_sub_group_eq_mask", MASK),
            SubgroupGeMask => ("get_sub_group_ge_mask", MASK),
            SubgroupGtMask => ("get_sub_group_gt_mask", MASK),
            SubgroupLeMask => ("get_sub_group_le_mask", MASK),
            SubgroupLtMask => ("get_sub_group_lt_mask", MASK),
            _ => return Err(format!("the built-in {built_in:?} is not supported")),
        };
        let value = if result.lanes()? == 3 {
            let of_dimension = |dimension| self.builtin(function, &LONG, &[Arg::uint(dimension)]);
            let sizes: Vec<_> = (0..3).map(of_dimension).collect();
            self.gather(&SIZES, &sizes)?
        } else {
            self.builtin(function, &result, &[])
        };
        let held = self.pointee(pointer)?;
        let value = self.resize(&value, held.scalar()?.bits(), false)?;
        let variable = self.allocate(&held, held.align());
        self.statement(format_args!("store {held} {}, {variable}", value.text));
        if result.lanes()? == 3 {
            self.body.per_dimension.insert(variable.text.clone(), function);
        }
        Ok(Value { ty: pointer.placed_in(Some(Space::Private)), ..variable })
    }
}
