//! Vectors, arrays and structs as values.

use super::calls::Sign;
use super::instructions::Translation;
use super::types::Type;
use super::{Operands, Result, Translator, Value};
use spirv::Op;

/// In `OpVectorShuffle`.
const UNDEFINED_LANE: u32 = u32::MAX;

/// The indices of a member for `extractvalue` and `insertvalue`. An array is a struct's only field.
fn indices(aggregate: &Type, index: u32) -> String {
    if aggregate.is_struct() { index.to_string() } else { format!("0, {index}") }
}

impl Translator<'_> {
    pub fn composite_op(&mut self, op: Op, ty: &Type, mut operands: Operands) -> Translation {
        Ok(Some(match op {
            Op::CompositeConstruct => self.take_rest(operands).and_then(|parts| self.construct(ty, &parts))?,
            Op::CompositeExtract => {
                let whole = self.next(&mut operands)?;
                operands.rest().iter().try_fold(whole, |whole, &index| self.extract(&whole, index))?
            }
            Op::CompositeInsert => {
                let [part, whole] = self.take(&mut operands)?;
                self.insert(&whole, operands.rest(), &part)?
            }
            Op::VectorExtractDynamic => {
                let [vector, index] = self.take(&mut operands)?;
                match self.body.per_dimension.get(&vector.text) {
                    // OpenCL C defines a result beyond the third dimension, and producers do not spell that out.
                    Some(&function) => {
                        let dimension = self.integer_arg(&index, 32, Sign::Unsigned)?;
                        self.builtin(function, ty, &[dimension])
                    }
                    None => self.emit(ty, format_args!("extractelement {vector}, {index}")),
                }
            }
            Op::VectorInsertDynamic => {
                let [vector, element, index] = self.take(&mut operands)?;
                self.emit(ty, format_args!("insertelement {vector}, {element}, {index}"))
            }
            Op::VectorShuffle => {
                let [first, second] = self.take(&mut operands)?;
                let (first_lanes, element) = (first.ty.lanes()?, ty.element()?);
                let pick = |&lane: &u32| match lane {
                    UNDEFINED_LANE => Ok(Value::undefined(&element)),
                    _ if lane < first_lanes => self.lane(&first, lane),
                    _ => self.lane(&second, lane - first_lanes),
                };
                let picked = operands.rest().iter().map(pick).collect::<Result<Vec<_>>>()?;
                self.construct(ty, &picked)?
            }
            Op::CopyLogical => self.next(&mut operands).and_then(|value| self.copy_logically(&value, ty))?,
            _ => return Ok(None),
        }))
    }

    pub fn construct(&mut self, ty: &Type, parts: &[Value]) -> Result<Value> {
        let mut members = Vec::new();
        for part in parts {
            // A vector may be made of shorter ones.
            members.extend(if ty.number().is_ok() { self.lanes(part)? } else { vec![part.clone()] });
        }
        if members.len() as u64 != ty.member_count() {
            return Err(format!("{ty} does not have {} members", members.len()));
        }
        (0..)
            .zip(&members)
            .try_fold(Value::undefined(ty), |whole, (index, member)| self.insert(&whole, &[index], member))
    }

    fn extract(&mut self, whole: &Value, index: u32) -> Result<Value> {
        if whole.ty.number().is_ok() {
            return self.lane(whole, index);
        }
        Ok(self
            .emit(&whole.ty.member(index.into())?, format_args!("extractvalue {whole}, {}", indices(&whole.ty, index))))
    }

    fn insert(&mut self, whole: &Value, path: &[u32], part: &Value) -> Result<Value> {
        let Some((&index, deeper)) = path.split_first() else { return Ok(part.clone()) };
        let member = match deeper {
            [] => part.clone(),
            _ => self.extract(whole, index).and_then(|member| self.insert(&member, deeper, part))?,
        };
        Ok(match whole.ty {
            Type::Number(..) => self.emit(&whole.ty, format_args!("insertelement {whole}, {member}, i32 {index}")),
            _ => self.emit(&whole.ty, format_args!("insertvalue {whole}, {member}, {}", indices(&whole.ty, index))),
        })
    }

    /// The two types have one layout, unless only one is packed.
    fn copy_logically(&mut self, value: &Value, ty: &Type) -> Result<Value> {
        if value.ty.size() != ty.size() {
            return Err("a copy between a packed struct and another is not supported".to_owned());
        }
        let variable = self.allocate(ty, ty.align().max(value.ty.align()));
        self.statement(format_args!("store {value}, {variable}"));
        Ok(self.emit(ty, format_args!("load {ty}, {variable}")))
    }
}
