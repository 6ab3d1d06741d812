//! Formulas that work element by element, and so exist at every width.

use super::{Domain, Expected, Formula};
use crate::numbers::{Number, Type, WIDTHS, suffix};
use fastrand::Rng;
use std::rc::Rc;

/// A formula at width 1, in whose text `#` stands for the width's suffix.
#[derive(Clone)]
pub struct Lanewise(Formula);

impl Lanewise {
    pub fn integer<const N: usize, E: Into<Expected>>(
        text: impl Into<String>,
        operands: [Type; N],
        result: Type,
        reference: impl Fn([i128; N]) -> E + 'static,
    ) -> Self {
        Self::new(text, operands, result, move |values| reference(values.map(Number::integer)))
    }

    pub fn float<const N: usize, E: Into<Expected>>(
        text: impl Into<String>,
        operands: [Type; N],
        result: Type,
        reference: impl Fn([f64; N]) -> E + 'static,
    ) -> Self {
        Self::new(text, operands, result, move |values| reference(values.map(Number::float)))
    }

    pub fn new<const N: usize, E: Into<Expected>>(
        text: impl Into<String>,
        operands: [Type; N],
        result: Type,
        reference: impl Fn([Number; N]) -> E + 'static,
    ) -> Self {
        Self(Formula::new(text, &operands.map(|t| t.times(1)), result.times(1), move |operands, lane| {
            reference(std::array::from_fn(|index| operands[index][lane % operands[index].len()]))
        }))
    }

    /// Passes the samples of the operands at `positions` through `domain`.
    pub fn over(mut self, positions: &[usize], domain: impl Fn(Number, &mut Rng) -> Number + 'static) -> Self {
        let domain: Domain = Rc::new(domain);
        positions.iter().for_each(|&position| self.0.operands[position].1 = Some(domain.clone()));
        self
    }

    /// At `width`, but for the operands at `scalars`.
    pub fn mixed(&self, width: usize, scalars: &[usize]) -> Formula {
        let mut formula = self.0.clone();
        formula.text = formula.text.replace('#', &suffix(width));
        formula.result.width = width;
        for (position, (operand, _)) in formula.operands.iter_mut().enumerate() {
            operand.width = if scalars.contains(&position) { 1 } else { width };
        }
        formula
    }

    /// Width 1 comes twice: with operands for each work-item, and with operands that they share.
    pub fn at(&self, widths: &[usize]) -> Vec<Formula> {
        let uniform = widths.contains(&1).then(|| Formula { is_uniform: true, ..self.mixed(1, &[]) });
        widths.iter().map(|&width| self.mixed(width, &[])).chain(uniform).collect()
    }

    pub fn at_every_width(&self) -> Vec<Formula> {
        self.at(&WIDTHS)
    }

    /// At every width, and with scalars among vectors.
    pub fn at_every_width_and_mixed(&self, scalars: &[usize]) -> Vec<Formula> {
        [self.at_every_width(), vec![self.mixed(3, scalars), self.mixed(8, scalars)]].concat()
    }
}
