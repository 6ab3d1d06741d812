//! Turning formulas into a kernel and its operands, and judging its results.

use super::{Expected, Formula};
use crate::fixture::{Fixture, Skip};
use crate::numbers::{FLOAT, HALF, Number, Type, Vector, samples};
use anyhow::{Result, bail, ensure};
use cruller_client::NdRange;
use cruller_client::sys::{
    CL_DEVICE_HALF_FP_CONFIG, CL_DEVICE_OPENCL_C_ALL_VERSIONS, CL_DEVICE_SINGLE_FP_CONFIG, CL_FP_DENORM,
};
use fastrand::Rng;
use std::fmt::Write;

/// The elements of each operand, and so the work-items of a scalar formula.
const SAMPLES: usize = 1024;
const GROUP: usize = 8;
const UNWRITTEN: u8 = 0xa5;

pub fn check(it: &Fixture, formulas: &[Formula]) -> Result<()> {
    let types: Vec<_> = formulas.iter().flat_map(Formula::vectors).map(|vector| vector.element).collect();
    let mut kernel = Kernel { source: it.enable(&types)?, ..Kernel::default() };
    kernel.source += "kernel void formulas(global uchar *out, global const uchar *in) {\n";
    let trials: Vec<_> = (1..).zip(formulas).map(|(seed, formula)| Trial::new(formula, seed)).collect();
    let starts = trials.iter().map(|trial| kernel.add(trial)).collect::<Result<Vec<_>>>()?;
    kernel.source += "}\n";

    let output = it.context.buffer_from(&vec![UNWRITTEN; kernel.output_len])?;
    let (input, range) = (it.context.buffer_from(&kernel.input)?, NdRange::grouped([SAMPLES], [GROUP]));
    let options = if formulas.iter().any(|formula| formula.needs_opencl_c_3) { opencl_c_3(it)? } else { "" };
    it.queue.run(&it.context.build(&kernel.source, options)?.kernel("formulas")?, &[&output, &input], range)?;
    let (output, flushed) = (it.queue.read(&output)?, flushed_types(it, &types)?);
    trials.iter().zip(starts).try_for_each(|(trial, start)| {
        trial.judge(&output[start..], if trial.formula.may_flush { &types } else { &flushed })
    })
}

fn opencl_c_3(it: &Fixture) -> Result<&'static str> {
    let has_it = it.context.device().info(CL_DEVICE_OPENCL_C_ALL_VERSIONS).is_ok();
    ensure!(has_it, Skip("the device is older than OpenCL 3.0"));
    Ok("-cl-std=CL3.0")
}

/// The types whose denormals the device may treat as zeros.
fn flushed_types(it: &Fixture, types: &[Type]) -> Result<Vec<Type>> {
    let mut flushed = Vec::new();
    for (t, query) in [(FLOAT, CL_DEVICE_SINGLE_FP_CONFIG), (HALF, CL_DEVICE_HALF_FP_CONFIG)] {
        if types.contains(&t) && it.context.device().info(query)?.value::<u64>() & CL_FP_DENORM == 0 {
            flushed.push(t);
        }
    }
    Ok(flushed)
}

impl Formula {
    fn vectors(&self) -> impl Iterator<Item = Vector> {
        self.operands.iter().map(|operand| operand.0).chain([self.result])
    }
}

#[derive(Default)]
struct Kernel {
    source: String,
    input: Vec<u8>,
    output_len: usize,
}

impl Kernel {
    /// Returns where the trial's results start in the output.
    fn add(&mut self, trial: &Trial) -> Result<usize> {
        let (Formula { text, result, is_uniform, .. }, items) = (trial.formula, trial.items);
        if *is_uniform {
            writeln!(self.source, "for (uint i = get_group_id(0); i < {items}; i += get_num_groups(0)) {{")?;
        } else {
            writeln!(self.source, "if (get_global_id(0) < {items}) {{\n  const uint i = get_global_id(0);")?;
        }
        for (position, (vector, _)) in trial.formula.operands.iter().enumerate() {
            let (name, start) = (["a", "b", "c"][position], self.input.len());
            writeln!(self.source, "  {vector} {name} = ((global const {vector} *)(in + {start}))[i];")?;
            for item in 0..items {
                let padded = trial.operands(item)[position].iter().cycle().take(vector.stride());
                self.input.extend(vector.element.to_bytes(padded.copied()));
            }
            self.input.resize(self.input.len().next_multiple_of(128), 0);
        }
        let (statements, expression) = text.split_at(text.rfind(';').map_or(0, |end| end + 1));
        let (start, guard) = (self.output_len, if *is_uniform { "if (get_local_id(0) == 1) " } else { "" });
        writeln!(self.source, "  {statements} const {result} result = {expression};")?;
        writeln!(self.source, "  {guard}((global {result} *)(out + {start}))[i] = result;\n}}")?;
        self.output_len += (items * result.bytes()).next_multiple_of(128);
        Ok(start)
    }
}

/// A formula with its operands.
struct Trial<'a> {
    formula: &'a Formula,
    columns: Vec<Vec<Number>>,
    items: usize,
}

impl<'a> Trial<'a> {
    fn new(formula: &'a Formula, seed: u64) -> Self {
        let (mut rng, count) = (Rng::with_seed(seed), formula.operands.len());
        let columns = formula.operands.iter().enumerate().map(|(position, (vector, domain))| {
            let column = samples::column(vector.element, (position, count), SAMPLES, &mut rng);
            let Some(domain) = domain else { return column };
            column.into_iter().map(|value| domain(value, &mut rng)).collect()
        });
        let widest = formula.vectors().fold(1, |widest, vector| vector.width.max(widest));
        Self { formula, columns: columns.collect(), items: SAMPLES / widest }
    }

    fn operands(&self, item: usize) -> Vec<&[Number]> {
        let columns = self.columns.iter().zip(&self.formula.operands);
        columns.map(|(column, (vector, _))| &column[item * (SAMPLES / self.items)..][..vector.width]).collect()
    }

    fn judge(&self, output: &[u8], flushed: &[Type]) -> Result<()> {
        let Formula { result, reference, text, .. } = self.formula;
        let mut defined = 0;
        for (item, bytes) in output.chunks(result.bytes()).take(self.items).enumerate() {
            let operands = self.operands(item);
            for (lane, &found) in result.element.values_in(bytes)[..result.width].iter().enumerate() {
                let allows = |e: &Expected| e.allows(result.element, found, flushed.contains(&result.element));
                let allows_variant = |variant: &Vec<Vec<Number>>| {
                    allows(&reference(&Vec::from_iter(variant.iter().map(Vec::as_slice)), lane))
                };
                let expected = reference(&operands, lane);
                defined += usize::from(!matches!(expected, Expected::Anything));
                if !allows(&expected) && !self.with_zeros_for_denormals(&operands, flushed).iter().any(allows_variant) {
                    let (what, expected) = (self.describe(&operands, lane), expected.describe(result.element, found));
                    bail!("{what} is {found:?}, and should be {expected}");
                }
            }
        }
        ensure!(defined >= self.items * result.width / 10, "`{text}` is defined for only {defined} of its samples");
        Ok(())
    }

    /// The operands as a device that flushes may see them: each as it is, or with zeros of either sign.
    fn with_zeros_for_denormals(&self, operands: &[&[Number]], flushed: &[Type]) -> Vec<Vec<Vec<Number>>> {
        let mut variants = vec![Vec::new()];
        for (values, (Vector { element: t, .. }, _)) in operands.iter().zip(&self.formula.operands) {
            let flushes = |value: Number| flushed.contains(t) && t.is_denormal(value.float());
            let with = |zero| Vec::from_iter(values.iter().map(|&v| if flushes(v) { Number::Float(zero) } else { v }));
            let choices = [values.to_vec(), with(0.0), with(-0.0)];
            let extend = |start: &Vec<_>| choices.clone().map(|choice| [start.clone(), vec![choice]].concat());
            variants = variants.iter().flat_map(extend).collect();
        }
        variants
    }

    fn describe(&self, operands: &[&[Number]], lane: usize) -> String {
        let Formula { text, result, is_uniform, .. } = self.formula;
        let declarations = operands.iter().zip(&self.formula.operands).zip(["a", "b", "c"]).map(|entry| match entry {
            (([value], (vector, _)), name) => format!("{vector} {name} = {value:?}"),
            ((values, (vector, _)), name) => format!("{vector} {name} = {values:?}"),
        });
        let element = if result.width > 1 { format!("element {lane} of ") } else { String::new() };
        let uniform = if *is_uniform { "uniform " } else { "" };
        format!("for {uniform}{}, {element}`{text}`", Vec::from_iter(declarations).join(" and "))
    }
}
