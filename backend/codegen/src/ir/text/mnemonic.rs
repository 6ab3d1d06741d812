//! The spelling of types and operations, in both directions. A mnemonic is a list of words joined by dots.

use crate::ir::*;
use cruller_abi::{Half, ImageAccess, ImageProperty, ImageType, LaunchValue, Surface};
use std::fmt;

/// The words of a mnemonic that are still to be read.
pub(super) type Words<'a> = std::iter::Peekable<std::str::Split<'a, char>>;

pub(super) trait Spelling: Sized {
    fn write(&self, words: &mut Vec<String>);
    fn read(words: &mut Words) -> Option<Self>;
}

pub(super) fn read_all<T: Spelling>(text: &str) -> Option<T> {
    let mut words = text.split('.').peekable();
    T::read(&mut words).filter(|_| words.next().is_none())
}

/// Spells each variant as its word, followed by its fields.
macro_rules! spell {
    ($ty:ident: $($word:literal $variant:ident $(($($item:ident),*))? $({$($field:ident),*})?,)*) => {
        impl Spelling for $ty {
            fn write(&self, words: &mut Vec<String>) {
                match self {
                    $($ty::$variant $(($($item),*))? $({$($field),*})? => {
                        words.push($word.into());
                        $($($item.write(words);)*)?
                        $($($field.write(words);)*)?
                    })*
                }
            }

            fn read(words: &mut Words) -> Option<Self> {
                match words.next()? {
                    $($word => {
                        $($(let $item = Spelling::read(words)?;)*)?
                        $($(let $field = Spelling::read(words)?;)*)?
                        Some($ty::$variant $(($($item),*))? $({$($field),*})?)
                    })*
                    _ => None,
                }
            }
        }
    };
}

macro_rules! spell_plainly {
    ($($ty:ty),*) => {$(
        impl Spelling for $ty {
            fn write(&self, words: &mut Vec<String>) {
                words.push(self.to_string());
            }

            fn read(words: &mut Words) -> Option<Self> {
                words.next()?.parse().ok()
            }
        }
    )*};
}

pub(super) fn spelled(item: &impl Spelling) -> String {
    let mut words = Vec::new();
    item.write(&mut words);
    words.join(".")
}

macro_rules! display_as_spelled {
    ($($ty:ty),*) => {$(
        impl fmt::Display for $ty {
            fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
                out.write_str(&spelled(self))
            }
        }
    )*};
}

spell_plainly!(bool, u8, u16);
display_as_spelled!(Type, Op);

spell!(Type: "bool" Bool, "i8" I8, "i16" I16, "i32" I32, "i64" I64, "f32" F32, "f64" F64, "ptr" Ptr,);
spell!(Sign: "s" Signed, "u" Unsigned,);
spell!(Relation: "eq" Eq, "ne" Ne, "lt" Lt, "le" Le, "gt" Gt, "ge" Ge,);
spell!(Rounding: "even" NearestEven, "down" Down, "up" Up, "zero" TowardZero,);
spell!(MathFunction: "rcp" Reciprocal, "sqrt" Sqrt, "rsqrt" Rsqrt, "exp2" Exp2, "log2" Log2, "sin" Sin, "cos" Cos,);
spell!(Space: "global" Global, "constant" Constant, "local" Local, "private" Private, "generic" Generic,);
spell!(Half: "low" Low, "high" High,);
spell!(Surface: "data" ProgramData, "private" Private, "printf" Printf, "arg" Arg(arg),);
spell!(Address:
    "ptr" Pointer(space), "surface" Surface(surface), "local" Local, "private" Private, "flat" Flat, "slot" Slot,
);
spell!(AtomicOp:
    "add" Add, "sub" Sub, "min" Min(sign), "max" Max(sign), "and" And, "or" Or, "xor" Xor,
    "xchg" Exchange, "cmpxchg" CompareExchange,
);
spell!(ImageOp:
    "sample" Sample, "load" Load, "store" Store, "fence" Fence,
    "load_block" LoadBlock(bytes), "store_block" StoreBlock(bytes),
    "load_region" LoadRegion(region), "store_region" StoreRegion(region),
);
spell!(SubGroupOp: "ballot" Ballot, "shuffle" Shuffle, "reduce" Reduce(reduction),);
spell!(Reduction:
    "add" Add, "and" And, "or" Or, "xor" Xor, "min" Min(sign), "max" Max(sign), "fadd" FAdd, "fmin" FMin, "fmax" FMax,
);
spell!(ImageAccess: "read_only" ReadOnly, "write_only" WriteOnly, "read_write" ReadWrite,);
spell!(ImageType:
    "1d" Image1d, "1d_buffer" Image1dBuffer, "1d_array" Image1dArray, "2d" Image2d, "2d_array" Image2dArray,
    "3d" Image3d,
);
spell!(ImageProperty:
    "width" Width, "height" Height, "slices" Slices, "order" ChannelOrder, "type" ChannelType, "row_pitch" RowPitch,
    "slice_rows" SliceRows, "tiling" Tiling,
);
spell!(LaunchValue:
    "image" Image { arg, property }, "narrow_args" NarrowArgs(dword),
    "arg" ArgDword { arg, dword }, "pointer" Pointer { surface, half }, "local_arg" LocalArgOffset { arg },
    "global_offset" GlobalOffset(dimension, half), "global_size" GlobalSize(dimension),
    "local_size" LocalSize(dimension), "group_count" GroupCount(dimension), "work_dim" WorkDim,
    "enqueued_local_size" EnqueuedLocalSize(dimension), "first_group" FirstGroup(dimension),
);
spell!(Op:
    "add" Add, "sub" Sub, "mul" Mul, "mul_hi" MulHi(sign), "div" Div(sign), "rem" Rem(sign),
    "add_carry" AddCarry, "sub_borrow" SubBorrow, "min" Min(sign), "max" Max(sign), "abs" Abs,
    "and" And, "or" Or, "xor" Xor, "shl" Shl, "shr" Shr(sign), "rotate_left" RotateLeft,
    "leading_zeros" LeadingZeros, "trailing_zeros" TrailingZeros, "count_ones" CountOnes, "reverse_bits" ReverseBits,
    "extract" Extract { offset, bytes, sign },
    "fadd" FAdd, "fmul" FMul, "fma" Fma, "fneg" FNeg, "fabs" FAbs, "fmin" FMin, "fmax" FMax,
    "round" Round(rounding), "math" Math(function),
    "cmp" Compare(relation, sign), "fcmp" FCompare(relation), "select" Select,
    "truncate" Truncate, "extend" Extend(sign), "bitcast" Bitcast,
    "float_to_int" FloatToInt(sign), "int_to_float" IntToFloat(sign), "float_resize" FloatResize,
    "half_to_float" HalfToFloat, "float_to_half" FloatToHalf, "join_double" JoinDouble, "double_half" DoubleHalf(half),
    "address_of" AddressOf(surface), "ptr_add" PtrAdd,
    "load" Load(access), "store" Store(access), "atomic" Atomic(operation, access),
    "fence" Fence { local, global }, "barrier" Barrier,
    "image" Image(operation), "image_property" ImageProperty(property),
    "launch" Launch(value), "local_id" LocalId(dimension), "group_id" GroupId(dimension), "lane" Lane,
    "first_lane" FirstLane, "sub_group" SubGroup(operation), "call" Call(callee),
);

impl Spelling for FunctionId {
    fn write(&self, words: &mut Vec<String>) {
        words.push(self.0.to_string());
    }

    fn read(words: &mut Words) -> Option<Self> {
        words.next()?.parse().ok().map(FunctionId)
    }
}

impl Spelling for ImageRegion {
    fn write(&self, words: &mut Vec<String>) {
        [self.element_bytes, self.width, self.height].iter().for_each(|number| number.write(words));
    }

    fn read(words: &mut Words) -> Option<Self> {
        Some(Self { element_bytes: u8::read(words)?, width: u8::read(words)?, height: u8::read(words)? })
    }
}

impl Spelling for Access {
    fn write(&self, words: &mut Vec<String>) {
        self.address.write(words);
        words.extend([format!("b{}", self.element_bytes), format!("a{}", self.align)]);
        words.extend(self.volatile.then(|| "volatile".into()));
        words.extend(self.block.then(|| "block".into()));
    }

    fn read(words: &mut Words) -> Option<Self> {
        Some(Access {
            address: Address::read(words)?,
            element_bytes: words.next()?.strip_prefix('b')?.parse().ok()?,
            align: words.next()?.strip_prefix('a')?.parse().ok()?,
            volatile: words.next_if_eq(&"volatile").is_some(),
            block: words.next_if_eq(&"block").is_some(),
        })
    }
}
