//! Types, their layout in memory and their spelling in LLVM IR.

use super::{Id, Operands, Result, Translator, listed, unsupported};
use cruller_abi::{ImageAccess, ImageType};
use spirv::{Decoration, Dim, Op, StorageClass};
use std::fmt::{self, Write};
use std::rc::Rc;

/// By SPIR's numbering.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Space {
    Private,
    Global,
    Constant,
    Local,
    Generic,
}

/// With its bits. A Boolean is an integer of one bit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scalar {
    Int(u32),
    Float(u32),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Image {
    pub shape: ImageType,
    pub is_depth: bool,
    pub access: ImageAccess,
}

#[derive(Clone, Debug)]
pub enum Type {
    Void,
    /// A scalar has one lane.
    Number(Scalar, u32),
    /// What it points to may be defined later. A pointer of our own making has id 0 there.
    Pointer(Space, Id),
    Aggregate(Rc<Aggregate>),
    Function(Rc<[Type]>),
    Image(Image),
    SampledImage(Image),
    /// A sampler, an event, a pipe or a reservation, as LLVM spells it.
    Handle(&'static str),
}

#[derive(Debug)]
pub struct Aggregate {
    /// LLVM IR knows it by this, so that deep types stay short.
    id: Id,
    /// An array has one for all its elements.
    members: Vec<Type>,
    pub length: Option<u64>,
    pub is_packed: bool,
    size: u64,
    align: u64,
}

pub const BOOL: Type = Type::Number(Scalar::Int(1), 1);
pub const INT: Type = Type::Number(Scalar::Int(32), 1);
pub const LONG: Type = Type::Number(Scalar::Int(64), 1);
pub const SAMPLER: Type = Type::Handle(r#"target("spirv.Sampler")"#);

/// No aggregate is larger, so no size overflows.
const LARGEST: u64 = 1 << 48;

impl Space {
    pub fn of(class: StorageClass) -> Result<Self> {
        Ok(match class {
            // A function has its own copy of each built-in variable.
            StorageClass::Function | StorageClass::Input => Self::Private,
            StorageClass::CrossWorkgroup | StorageClass::DeviceOnlyALTERA | StorageClass::HostOnlyALTERA => {
                Self::Global
            }
            StorageClass::UniformConstant => Self::Constant,
            StorageClass::Workgroup => Self::Local,
            StorageClass::Generic => Self::Generic,
            _ => return Err(format!("the storage class {class:?} is not supported")),
        })
    }
}

impl Scalar {
    pub fn bits(self) -> u32 {
        let (Self::Int(bits) | Self::Float(bits)) = self;
        bits
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::Float(_))
    }
}

impl Type {
    pub fn number(&self) -> Result<(Scalar, u32)> {
        match *self {
            Self::Number(scalar, lanes) => Ok((scalar, lanes)),
            _ => Err(format!("{self} is neither a number nor a vector")),
        }
    }

    pub fn scalar(&self) -> Result<Scalar> {
        Ok(self.number()?.0)
    }

    pub fn lanes(&self) -> Result<u32> {
        Ok(self.number()?.1)
    }

    pub fn element(&self) -> Result<Self> {
        Ok(Self::Number(self.scalar()?, 1))
    }

    /// As many lanes of another scalar.
    pub fn with(&self, scalar: Scalar) -> Self {
        Self::Number(scalar, self.lanes().unwrap_or(1))
    }

    pub fn space(&self) -> Option<Space> {
        if let Self::Pointer(space, _) = *self { Some(space) } else { None }
    }

    /// A pointer to the same type in another space. Any other type stays as it is.
    pub fn placed_in(&self, space: Option<Space>) -> Self {
        match (self, space) {
            (Self::Pointer(_, pointee), Some(space)) => Self::Pointer(space, *pointee),
            _ => self.clone(),
        }
    }

    pub fn member_count(&self) -> u64 {
        match self {
            Self::Number(_, lanes @ 2..) => (*lanes).into(),
            Self::Aggregate(aggregate) => aggregate.length.unwrap_or(aggregate.members.len() as u64),
            _ => 0,
        }
    }

    /// Only a struct's index is checked: a pointer may step past the end of an array.
    pub fn member(&self, index: u64) -> Result<Self> {
        let member = match self {
            Self::Number(scalar, 2..) => Some(&Self::Number(*scalar, 1)),
            Self::Aggregate(aggregate) => aggregate.members.get(aggregate.length.map_or(index as usize, |_| 0)),
            _ => None,
        };
        member.cloned().ok_or_else(|| format!("{self} has no member {index}"))
    }

    pub fn is(&self, handle: &Self) -> bool {
        matches!((self, handle), (Self::Handle(own), Self::Handle(other)) if own == other)
    }

    pub fn is_struct(&self) -> bool {
        matches!(self, Self::Aggregate(aggregate) if aggregate.length.is_none())
    }

    pub fn size(&self) -> u64 {
        match self {
            Self::Number(scalar, lanes) => (scalar.bits() * lanes).div_ceil(8).next_power_of_two().into(),
            Self::Aggregate(aggregate) => aggregate.size,
            Self::Void | Self::Function(_) => 1,
            Self::SampledImage(_) => 16,
            Self::Pointer(..) | Self::Image(_) | Self::Handle(_) => 8,
        }
    }

    pub fn align(&self) -> u64 {
        if let Self::Aggregate(aggregate) = self { aggregate.align } else { self.size() }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Void | Self::Function(_) => f.write_str("void"),
            Self::Number(Scalar::Int(bits), 1) => write!(f, "i{bits}"),
            Self::Number(Scalar::Float(16), 1) => f.write_str("half"),
            Self::Number(Scalar::Float(32), 1) => f.write_str("float"),
            Self::Number(Scalar::Float(_), 1) => f.write_str("double"),
            Self::Number(scalar, lanes) => write!(f, "<{lanes} x {}>", Self::Number(*scalar, 1)),
            Self::Pointer(space, _) => write!(f, "ptr addrspace({})", *space as u32),
            Self::Aggregate(aggregate) => write!(f, "%t{}", aggregate.id),
            Self::Image(image) => {
                let fields = crate::import::image_type_fields(image.shape, image.is_depth, image.access);
                write!(f, r#"target("spirv.Image", void, {})"#, listed(fields))
            }
            Self::SampledImage(image) => write!(f, "{{ {}, {SAMPLER} }}", Self::Image(*image)),
            Self::Handle(text) => f.write_str(text),
        }
    }
}

impl Translator<'_> {
    pub fn ty(&self, id: Id) -> Result<Type> {
        self.types.get(&id).cloned().ok_or_else(|| format!("id {id} is not a type"))
    }

    pub fn pointee(&self, pointer: &Type) -> Result<Type> {
        match *pointer {
            Type::Pointer(_, pointee) => self.ty(pointee),
            _ => Err(format!("{pointer} is not a pointer")),
        }
    }

    pub fn define_type(&mut self, op: Op, mut operands: Operands) -> Result<()> {
        let id = operands.word()?;
        let ty = match op {
            Op::TypeVoid => Type::Void,
            Op::TypeBool => BOOL,
            Op::TypeInt | Op::TypeFloat => match (op, operands.word()?) {
                (Op::TypeInt, bits @ (8 | 16 | 32 | 64)) => Type::Number(Scalar::Int(bits), 1),
                (Op::TypeFloat, bits @ (16 | 32 | 64)) if operands.rest().is_empty() => {
                    Type::Number(Scalar::Float(bits), 1)
                }
                (_, bits) => return Err(format!("this type of {bits} bits is not supported")),
            },
            Op::TypeVector => match (self.ty(operands.word()?)?, operands.word()?) {
                (Type::Number(scalar, 1), lanes @ (2 | 3 | 4 | 8 | 16)) => Type::Number(scalar, lanes),
                (element, lanes) => return Err(format!("a vector of {lanes} of {element} is not supported")),
            },
            Op::TypePointer | Op::TypeForwardPointer => {
                let space = Space::of(operands.choice(StorageClass::from_u32)?)?;
                Type::Pointer(space, if op == Op::TypePointer { operands.word()? } else { 0 })
            }
            Op::TypeArray => {
                let (element, length) = (self.ty(operands.word()?)?, self.constant_int(operands.word()?)?);
                self.aggregate(id, vec![element], Some(length))?
            }
            Op::TypeStruct => self.aggregate(id, self.type_list(operands)?, None)?,
            Op::TypeOpaque => self.aggregate(id, Vec::new(), None)?,
            Op::TypeFunction => Type::Function(self.type_list(operands)?.into()),
            Op::TypeImage => Type::Image(image(operands)?),
            Op::TypeSampledImage => Type::SampledImage(self.ty(operands.word()?)?.image()?),
            Op::TypeSampler => SAMPLER,
            Op::TypeEvent => Type::Handle(r#"target("spirv.Event")"#),
            Op::TypeReserveId => super::pipes::RESERVATION,
            Op::TypePipe if operands.word()? == 0 => super::pipes::READ_END,
            Op::TypePipe => super::pipes::WRITE_END,
            _ => return unsupported(),
        };
        match self.types.insert(id, ty) {
            None | Some(Type::Pointer(_, 0)) => Ok(()),
            Some(_) => Err(format!("id {id} is defined twice")),
        }
    }

    fn type_list(&self, operands: Operands) -> Result<Vec<Type>> {
        operands.rest().iter().map(|&id| self.ty(id)).collect()
    }

    fn aggregate(&mut self, id: Id, members: Vec<Type>, length: Option<u64>) -> Result<Type> {
        let is_packed = length.is_none() && self.annotations.has(id, Decoration::CPacked);
        let align_of = |member: &Type| if is_packed { 1 } else { member.align() };
        let align = members.iter().map(align_of).max().unwrap_or(1);
        let end = members.iter().try_fold(0u64, |end, it| end.next_multiple_of(align_of(it)).checked_add(it.size()));
        let size = end.and_then(|end| end.checked_next_multiple_of(align)?.checked_mul(length.unwrap_or(1)));
        let size = size.filter(|&size| size <= LARGEST).ok_or("the type is larger than any memory")?;
        let list = listed(&members);
        // LLVM names only structs, and one of a single array has that array's layout.
        _ = match length {
            Some(length) => writeln!(self.text, "%t{id} = type {{ [{length} x {list}] }}"),
            None if is_packed => writeln!(self.text, "%t{id} = type <{{ {list} }}>"),
            None => writeln!(self.text, "%t{id} = type {{ {list} }}"),
        };
        Ok(Type::Aggregate(Rc::new(Aggregate { id, members, length, is_packed, size, align })))
    }
}

fn image(mut operands: Operands) -> Result<Image> {
    let (_texel, dimensions) = (operands.word()?, operands.choice(Dim::from_u32)?);
    let &[depth, arrayed, 0, _sampled, _format, ref access @ ..] = operands.rest() else {
        return Err("multi-sampled images are not supported".to_owned());
    };
    let shape = crate::import::image_shape(dimensions as u32, arrayed != 0);
    let shape = shape.ok_or_else(|| format!("this image of {dimensions:?} is not supported"))?;
    let access = match access {
        [] | [0] => ImageAccess::ReadOnly,
        [1] => ImageAccess::WriteOnly,
        _ => ImageAccess::ReadWrite,
    };
    Ok(Image { shape, is_depth: depth == 1 && dimensions == Dim::Dim2D, access })
}
