//! The names and decorations of ids.

use super::{Id, Operands, Result};
use rustc_hash::FxHashMap;
use spirv::{Decoration, FunctionParameterAttribute, LinkageType, Op};

#[derive(Default)]
pub struct Annotations<'m> {
    names: FxHashMap<Id, String>,
    /// Each is a decoration's number, then its operands.
    decorations: FxHashMap<Id, Vec<&'m [u32]>>,
}

impl<'m> Annotations<'m> {
    pub fn add(&mut self, op: Op, mut operands: Operands<'m>) -> Result<()> {
        let target = operands.word()?;
        match op {
            Op::Name => _ = self.names.insert(target, operands.string()?),
            Op::Decorate => self.decorations.entry(target).or_default().push(operands.rest()),
            _ => {
                let group = self.decorations.get(&target).cloned().unwrap_or_default();
                for member in operands.rest() {
                    let own = self.decorations.entry(*member).or_default();
                    own.extend(&group);
                    // Or groups of groups would double at each step.
                    own.sort_unstable();
                    own.dedup();
                }
            }
        }
        Ok(())
    }

    pub fn name(&self, id: Id) -> &str {
        self.names.get(&id).map_or("", String::as_str)
    }

    fn all(&self, id: Id, decoration: Decoration) -> impl Iterator<Item = Operands<'m>> {
        let own = self.decorations.get(&id).into_iter().flatten();
        own.filter_map(move |words| words.strip_prefix(&[decoration as u32])).map(Operands::new)
    }

    pub fn has(&self, id: Id, decoration: Decoration) -> bool {
        self.all(id, decoration).next().is_some()
    }

    /// A decoration's first operand.
    pub fn number(&self, id: Id, decoration: Decoration) -> Option<u32> {
        self.all(id, decoration).next()?.optional()
    }

    /// The greatest power of two in what is stated, since clang 22 extends the sign of some.
    pub fn alignment(&self, id: Id) -> Option<u64> {
        self.number(id, Decoration::Alignment).filter(|&align| align != 0).map(|align| 1 << align.trailing_zeros())
    }

    pub fn has_attribute(&self, parameter: Id, attribute: FunctionParameterAttribute) -> bool {
        self.all(parameter, Decoration::FuncParamAttr).any(|operands| operands.rest() == [attribute as u32])
    }

    pub fn linkage(&self, id: Id) -> Result<Option<(String, LinkageType)>> {
        let read = |mut operands: Operands| Ok((operands.string()?, operands.choice(LinkageType::from_u32)?));
        self.all(id, Decoration::LinkageAttributes).next().map(read).transpose()
    }
}
