//! Needs any valid unit. Leaves no `ImageProperty`, and gives each image access a binding that all its lanes share.
//!
//! An image is its binding-table slot. That is nearly always a constant, but a subroutine may be called with several
//! images, and a kernel may choose between two.

use crate::Compilation;
use crate::ir::*;
use cruller_abi::{ImageProperty, LaunchValue, Surface};

pub fn run(unit: &mut Unit, _: &Compilation) {
    let slot = |arg| Operand::i32(unit.signature.slot(Surface::Arg(arg)).into());
    let images: Vec<_> = unit.signature.image_args().map(|arg| (slot(arg), arg)).collect();
    if images.is_empty() {
        return;
    }
    for index in 0..unit.functions.len() {
        take_constant_params(unit, index);
        let function = &mut unit.functions[index];
        function.sort_blocks();
        let is_uniform = launch_constants(function);
        function.rewrite(|builder, inst| {
            let results = match (inst.op, inst.args.first().and_then(|binding| binding.value())) {
                (Op::ImageProperty(property), _) => vec![look_up(builder, &images, inst.args[0], property)],
                (Op::Image(_), Some(binding)) if is_uniform[binding.index()] => {
                    let shared = builder.op(Op::FirstLane, &[binding.into()]);
                    access_with(builder, &inst, shared)
                }
                (Op::Image(_), Some(binding)) => {
                    let types = builder.function.types_of(&inst.results);
                    builder.for_each_distinct(binding.into(), &types, |builder, it| access_with(builder, &inst, it))
                }
                _ => return builder.keep(inst),
            };
            inst.results.iter().zip(results).for_each(|(&old, new)| builder.replace(old, new));
        });
    }
}

/// Replaces each parameter to which every call passes one constant. Callers come first, so theirs are replaced already.
fn take_constant_params(unit: &mut Unit, index: usize) {
    let (callers, rest) = unit.functions.split_at_mut(index);
    let is_call = |inst: &&Inst| inst.op == Op::Call(FunctionId(index as u32));
    let calls: Vec<_> = callers.iter().flat_map(Function::insts).filter(is_call).collect();
    let Some(first) = calls.first() else { return };
    let mut constants = Substitution::default();
    for (position, (&param, &arg)) in rest[0].params().iter().zip(&first.args).enumerate() {
        if matches!(arg, Operand::Const(Type::I32, _)) && calls.iter().all(|call| call.args[position] == arg) {
            constants.insert(param, arg);
        }
    }
    constants.apply(&mut rest[0]);
}

/// By value: whether it follows from constants and the launch alone.
fn launch_constants(function: &Function) -> Vec<bool> {
    let mut known = vec![false; function.types.len()];
    for inst in function.insts().filter(|inst| inst.op.is_pure() && !matches!(inst.op, Op::LocalId(_) | Op::Lane)) {
        let follows = inst.args.iter().all(|arg| arg.value().is_none_or(|value| known[value.index()]));
        inst.results.iter().for_each(|result| known[result.index()] = follows);
    }
    known
}

fn look_up(builder: &mut Builder, images: &[(Operand, u16)], slot: Operand, property: ImageProperty) -> Operand {
    let named = images.iter().position(|&(own, _)| own == slot);
    let candidates = named.map_or(images, |index| &images[index..=index]);
    let mut found = None;
    for &(own, arg) in candidates {
        let value = builder.op(Op::Launch(LaunchValue::Image { arg, property }), &[]);
        found = Some(found.map_or(value, |earlier| {
            let is_this = builder.op(Op::EQUAL, &[slot, own]);
            builder.op(Op::Select, &[is_this, value, earlier])
        }));
    }
    found.expect("the kernel has an image")
}

fn access_with(builder: &mut Builder, inst: &Inst, binding: Operand) -> Vec<Operand> {
    let types = builder.function.types_of(&inst.results);
    builder.with_results(inst.op, &[&[binding], &inst.args[1..]].concat(), &types)
}
