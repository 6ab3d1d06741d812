//! Opcodes and math functions. Sources: Mesa `brw_eu.c` and `brw_eu_defines.h`; IGC `ModelGen*.hpp`.

use crate::device::Generation::{self, *};

/// Which fields follow the first dword of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// No operands.
    Bare,
    /// A destination and one or two sources.
    Basic,
    ThreeSource,
    Send,
    SplitSend,
    /// JIP alone.
    Jump,
    /// JIP and UIP.
    Fork,
}

macro_rules! opcodes {
    ($($variant:ident $name:literal $code:literal $format:ident $sources:literal $first:ident..=$last:ident,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Opcode {
            $($variant,)*
        }

        impl Opcode {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            pub fn format(self) -> Format {
                match self { $(Self::$variant => Format::$format,)* }
            }

            /// `math` has one source fewer for most functions; see [`super::Instruction::sources`].
            pub(super) fn source_count(self) -> usize {
                match self { $(Self::$variant => $sources,)* }
            }

            pub fn exists_on(self, generation: Generation) -> bool {
                match self { $(Self::$variant => ($first..=$last).contains(&generation),)* }
            }

            pub(crate) fn code(self) -> u32 {
                match self { $(Self::$variant => $code,)* }
            }

            pub(crate) fn from_code(code: u32, generation: Generation) -> Option<Self> {
                match code {
                    $($code if Self::$variant.exists_on(generation) => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}

opcodes! {
    Illegal "illegal" 0 Bare 0 Gen7..=Gen11,
    Mov "mov" 1 Basic 1 Gen7..=Gen11,
    Sel "sel" 2 Basic 2 Gen7..=Gen11,
    Movi "movi" 3 Basic 1 Gen7..=Gen11,
    Not "not" 4 Basic 1 Gen7..=Gen11,
    And "and" 5 Basic 2 Gen7..=Gen11,
    Or "or" 6 Basic 2 Gen7..=Gen11,
    Xor "xor" 7 Basic 2 Gen7..=Gen11,
    Shr "shr" 8 Basic 2 Gen7..=Gen11,
    Shl "shl" 9 Basic 2 Gen7..=Gen11,
    Dim "dim" 10 Basic 1 Gen75..=Gen75,
    Smov "smov" 10 Basic 2 Gen8..=Gen11,
    Asr "asr" 12 Basic 2 Gen7..=Gen11,
    Ror "ror" 14 Basic 2 Gen11..=Gen11,
    Rol "rol" 15 Basic 2 Gen11..=Gen11,
    Cmp "cmp" 16 Basic 2 Gen7..=Gen11,
    Cmpn "cmpn" 17 Basic 2 Gen7..=Gen11,
    Csel "csel" 18 ThreeSource 3 Gen8..=Gen11,
    F32to16 "f32to16" 19 Basic 1 Gen7..=Gen75,
    F16to32 "f16to32" 20 Basic 1 Gen7..=Gen75,
    Bfrev "bfrev" 23 Basic 1 Gen7..=Gen11,
    Bfe "bfe" 24 ThreeSource 3 Gen7..=Gen11,
    Bfi1 "bfi1" 25 Basic 2 Gen7..=Gen11,
    Bfi2 "bfi2" 26 ThreeSource 3 Gen7..=Gen11,
    Jmpi "jmpi" 32 Jump 0 Gen7..=Gen11,
    If "if" 34 Fork 0 Gen7..=Gen11,
    Else "else" 36 Fork 0 Gen7..=Gen11,
    Endif "endif" 37 Jump 0 Gen7..=Gen11,
    While "while" 39 Jump 0 Gen7..=Gen11,
    Break "break" 40 Fork 0 Gen7..=Gen11,
    Cont "cont" 41 Fork 0 Gen7..=Gen11,
    Halt "halt" 42 Fork 0 Gen7..=Gen11,
    Call "call" 44 Jump 0 Gen7..=Gen11,
    Ret "ret" 45 Basic 1 Gen7..=Gen11,
    Goto "goto" 46 Fork 0 Gen8..=Gen11,
    Join "join" 47 Jump 0 Gen8..=Gen11,
    Wait "wait" 48 Basic 1 Gen7..=Gen11,
    Send "send" 49 Send 1 Gen7..=Gen11,
    Sendc "sendc" 50 Send 1 Gen7..=Gen11,
    Sends "sends" 51 SplitSend 2 Gen9..=Gen11,
    Sendsc "sendsc" 52 SplitSend 2 Gen9..=Gen11,
    Math "math" 56 Basic 2 Gen7..=Gen11,
    Add "add" 64 Basic 2 Gen7..=Gen11,
    Mul "mul" 65 Basic 2 Gen7..=Gen11,
    Avg "avg" 66 Basic 2 Gen7..=Gen11,
    Frc "frc" 67 Basic 1 Gen7..=Gen11,
    Rndu "rndu" 68 Basic 1 Gen7..=Gen11,
    Rndd "rndd" 69 Basic 1 Gen7..=Gen11,
    Rnde "rnde" 70 Basic 1 Gen7..=Gen11,
    Rndz "rndz" 71 Basic 1 Gen7..=Gen11,
    Mac "mac" 72 Basic 2 Gen7..=Gen11,
    Mach "mach" 73 Basic 2 Gen7..=Gen11,
    Lzd "lzd" 74 Basic 1 Gen7..=Gen11,
    Fbh "fbh" 75 Basic 1 Gen7..=Gen11,
    Fbl "fbl" 76 Basic 1 Gen7..=Gen11,
    Cbit "cbit" 77 Basic 1 Gen7..=Gen11,
    Addc "addc" 78 Basic 2 Gen7..=Gen11,
    Subb "subb" 79 Basic 2 Gen7..=Gen11,
    Dp4 "dp4" 84 Basic 2 Gen7..=Gen9,
    Dph "dph" 85 Basic 2 Gen7..=Gen9,
    Dp3 "dp3" 86 Basic 2 Gen7..=Gen9,
    Dp2 "dp2" 87 Basic 2 Gen7..=Gen9,
    Line "line" 89 Basic 2 Gen7..=Gen9,
    Pln "pln" 90 Basic 2 Gen7..=Gen9,
    Mad "mad" 91 ThreeSource 3 Gen7..=Gen11,
    Lrp "lrp" 92 ThreeSource 3 Gen7..=Gen9,
    Madm "madm" 93 ThreeSource 3 Gen8..=Gen9,
    Nop "nop" 126 Bare 0 Gen7..=Gen11,
}

impl Opcode {
    /// `and`, `or`, `xor` and `not`, whose negate modifier inverts bits on some devices.
    pub fn is_logic(self) -> bool {
        matches!(self, Self::And | Self::Or | Self::Xor | Self::Not)
    }
}

coded_enum! {
    /// What a `math` instruction computes.
    MathFunction {
        Inv = 1 "inv",
        /// Base 2.
        Log = 2 "log",
        /// Base 2.
        Exp = 3 "exp",
        Sqrt = 4 "sqt",
        Rsqrt = 5 "rsqt",
        Sin = 6 "sin",
        Cos = 7 "cos",
        Fdiv = 9 "fdiv",
        Pow = 10 "pow",
        /// The quotient, and the remainder in the next register.
        IntDivBoth = 11 "idiv",
        IntQuotient = 12 "iqot",
        IntRemainder = 13 "irem",
        InvM = 14 "invm",
        RsqrtM = 15 "rsqtm",
    }
}

impl MathFunction {
    pub fn is_integer_division(self) -> bool {
        matches!(self, Self::IntDivBoth | Self::IntQuotient | Self::IntRemainder)
    }

    pub fn source_count(self) -> usize {
        if self.is_integer_division() || matches!(self, Self::Fdiv | Self::Pow | Self::InvM) { 2 } else { 1 }
    }
}
