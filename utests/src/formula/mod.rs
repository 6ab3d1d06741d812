//! Cases that compare expressions of OpenCL C with references on the host. A case's formulas share one kernel.

mod expected;
mod lanewise;
mod run;

pub use expected::Expected;
pub use lanewise::Lanewise;

use crate::fixture::Case;
use crate::numbers::{Number, Vector};
use fastrand::Rng;
use std::rc::Rc;

/// From the elements of each operand, gives one element of the result.
type Reference = Rc<dyn Fn(&[&[Number]], usize) -> Expected>;
/// Replaces a sample with one that suits the operand better.
type Domain = Rc<dyn Fn(Number, &mut Rng) -> Number>;

#[derive(Clone)]
pub struct Formula {
    /// An expression in `a`, `b` and `c`, which statements may precede.
    text: String,
    operands: Vec<(Vector, Option<Domain>)>,
    result: Vector,
    reference: Reference,
    /// All work-items of a group compute with the same operands, for which a compiler may choose other code.
    is_uniform: bool,
    needs_opencl_c_3: bool,
    may_flush: bool,
}

impl Formula {
    pub fn new<E: Into<Expected>>(
        text: impl Into<String>,
        operands: &[Vector],
        result: Vector,
        reference: impl Fn(&[&[Number]], usize) -> E + 'static,
    ) -> Self {
        Self {
            text: text.into(),
            operands: operands.iter().map(|&operand| (operand, None)).collect(),
            result,
            reference: Rc::new(move |operands, lane| reference(operands, lane).into()),
            is_uniform: false,
            needs_opencl_c_3: false,
            may_flush: false,
        }
    }

    pub fn in_opencl_c_3(self) -> Self {
        Self { needs_opencl_c_3: true, ..self }
    }

    /// For a function that may take denormals for zeros on any device.
    pub fn flushing(self) -> Self {
        Self { may_flush: true, ..self }
    }

    /// Passes the samples of every operand through `domain`.
    pub fn over(mut self, domain: impl Fn(Number, &mut Rng) -> Number + 'static) -> Self {
        let domain: Domain = Rc::new(domain);
        self.operands.iter_mut().for_each(|operand| operand.1 = Some(domain.clone()));
        self
    }
}

pub fn case(name: String, formulas: impl Fn() -> Vec<Formula> + Sync + 'static) -> Case {
    Case::generated(name, move |it| run::check(it, &formulas()))
}
