//! Expressions without side effects whose value OpenCL C defines exactly.

use fastrand::Rng;

use super::launch::{INPUT_WORDS, OWN};
use super::types::Int;

#[derive(Clone)]
pub struct Variable {
    pub name: String,
    pub ty: Int,
    /// The same in the whole work-group, so it may decide whether a barrier is reached.
    pub uniform: bool,
}

/// A private array. Its length is a power of two, so a mask keeps an index inside.
#[derive(Clone)]
pub struct Array {
    pub name: String,
    pub ty: Int,
    pub length: u32,
}

#[derive(Clone)]
pub struct Function {
    pub name: String,
    pub result: Int,
    pub parameters: Vec<Int>,
    /// It takes a pointer to four private `uint`s last, and may write them.
    pub writes: bool,
}

/// What is in reach at some point of a function, and the source of choices.
pub struct Scope {
    pub random: Rng,
    pub variables: Vec<Variable>,
    pub floats: Vec<String>,
    /// `None` in a kernel that uses no doubles at all.
    pub doubles: Option<Vec<String>>,
    pub arrays: Vec<Array>,
    pub functions: Vec<Function>,
    pub in_kernel: bool,
    /// Expressions use only values that the whole work-group shares.
    pub uniform_only: bool,
    /// How often a type has 64 bits. Some kernels have none, since they are costly where they are emulated.
    pub wide_percent: u32,
}

impl Scope {
    pub fn chance(&mut self, percent: u32) -> bool {
        self.random.u32(..100) < percent
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())].clone()
    }

    pub fn pick_where<T: Clone>(&mut self, list: impl Fn(&Self) -> &[T], keep: impl Fn(&T) -> bool) -> Option<T> {
        let choices: Vec<T> = list(self).iter().filter(|choice| keep(choice)).cloned().collect();
        self.random.choice(choices)
    }

    pub fn scalar_type(&mut self) -> Int {
        let bits = if self.chance(self.wide_percent) { 64 } else { self.pick(&[8, 16, 32, 32, 32]) };
        Int { bits, signed: self.random.bool(), lanes: 1 }
    }

    pub fn uniformly<T>(&mut self, uniform: bool, make: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.uniform_only, uniform);
        let made = make(self);
        self.uniform_only = outer;
        made
    }

    pub fn constant(&mut self, ty: Int) -> String {
        let power = 1u64 << self.random.u32(..ty.bits);
        let choices =
            [self.random.u64(..8), self.random.u64(..300), power, power - 1, power.wrapping_neg(), self.random.u64(..)];
        let bits = self.pick(&choices) & u64::MAX >> (64 - ty.bits);
        format!("({})({bits:#x}u{})", ty.with_lanes(1), if ty.bits == 64 { "l" } else { "" })
    }

    /// A value below `length`, which is a power of two.
    pub fn index(&mut self, length: usize, depth: u32) -> String {
        if self.chance(25) {
            self.random.usize(..length).to_string()
        } else {
            format!("({} & {})", self.int(Int::UINT, depth), length - 1)
        }
    }

    /// An element of a global buffer that only this work-item touches.
    pub fn own_element(&mut self, depth: u32) -> String {
        let buffer = match self.random.u32(..7) {
            0 => format!("({} ? a : b)", self.condition(depth)),
            1 => return format!("chosen[{} * step]", self.index(OWN, depth)),
            2 if self.wide_percent > 0 => "longs".to_owned(),
            _ => self.pick(&["a", "b", "bytes", "shorts"]).to_owned(),
        };
        format!("{buffer}[own + {} * step]", self.index(OWN, depth))
    }

    /// An element of a private array or record, if there is any.
    pub fn private_element(&mut self, depth: u32) -> Option<String> {
        if self.in_kernel && self.chance(15) {
            let short = format!("s[{} % 3]", self.index(4, depth));
            return Some(format!("record.{}", self.pick(&["c", "l", "i", &short])));
        }
        let array = self.pick_where(|scope| &scope.arrays, |_| true)?;
        let other = self.pick_where(|scope| &scope.arrays, |other| other.ty == array.ty)?;
        Some(if other.name != array.name && self.chance(50) {
            let index = self.index(array.length.min(other.length) as usize, depth);
            format!("({} ? {} : {})[{index}]", self.condition(depth), array.name, other.name)
        } else {
            format!("{}[{}]", array.name, self.index(array.length as usize, depth))
        })
    }

    fn leaf(&mut self, ty: Int) -> String {
        let uniform_only = self.uniform_only;
        let variable = self.pick_where(|scope| &scope.variables, |variable| variable.uniform || !uniform_only);
        let value = match (self.random.u32(..20), variable) {
            (0..3, _) => return self.constant(ty),
            (3..5, _) if self.in_kernel && !uniform_only => {
                self.pick(&["get_global_id(0)", "get_local_id(0)", "in[get_global_id(0)]"]).to_owned()
            }
            (5, _) if self.in_kernel => self.pick(&["seed", "wide", "get_group_id(0)", "get_local_size(0)"]).to_owned(),
            (_, Some(variable)) if variable.ty.lanes > 1 => {
                format!("{}.s{}", variable.name, self.random.u32(..variable.ty.lanes))
            }
            (_, Some(variable)) => variable.name,
            (_, None) => return self.constant(ty),
        };
        format!("({ty}){value}")
    }

    fn load(&mut self, depth: u32) -> Option<String> {
        match self.random.u32(..6) {
            0..3 if !self.uniform_only => self.private_element(depth),
            3 if self.in_kernel && !self.uniform_only => Some(self.own_element(depth)),
            _ if self.in_kernel => {
                let (buffer, length) = self.pick(&[
                    ("in", INPUT_WORDS),
                    ("table", INPUT_WORDS),
                    ("((global const char *)in)", 4 * INPUT_WORDS),
                ]);
                Some(format!("{buffer}[{}]", self.index(length, depth)))
            }
            _ => None,
        }
    }

    pub fn arguments(&mut self, function: &Function, depth: u32) -> String {
        function.parameters.iter().map(|&ty| self.int(ty, depth)).collect::<Vec<_>>().join(", ")
    }

    /// An expression of exactly this type.
    pub fn int(&mut self, ty: Int, depth: u32) -> String {
        if ty.lanes > 1 {
            return self.vector(ty, depth);
        }
        let Some(below) = depth.checked_sub(1).filter(|_| self.chance(85)) else { return self.leaf(ty) };
        let value = match self.random.u32(..30) {
            _ if self.wants_double(6) => Some(self.int_from_double(below.min(2))),
            0..14 => return self.binary(ty, below),
            14..17 => {
                let other = self.scalar_type();
                Some(self.int(other, depth))
            }
            17..19 => Some(format!("{} ? {} : {}", self.condition(below), self.int(ty, below), self.int(ty, below))),
            19 => Some(self.condition(below)),
            20 => Some(format!("{}({})", self.pick(&["clz", "popcount", "~"]), self.int(ty, below))),
            21 => Some(format!("-{}", ty.wrapping().cast(&self.int(ty, below)))),
            22 => {
                let name = self.pick(&["rotate", "mul_hi", "add_sat", "sub_sat", "hadd", "abs_diff"]);
                Some(format!("{name}({}, {})", self.int(ty, below), self.int(ty, below)))
            }
            23..27 => self.load(below),
            // Adding zero makes -0 positive, since fmin and fmax may return either.
            27 if self.random.bool() => Some(format!("as_uint({} + 0.0f)", self.float(below.min(2)))),
            27 => Some(format!("(int)tame({})", self.float(below.min(2)))),
            28 if self.chance(30) => {
                let other = self.scalar_type();
                Some(format!("as_uint((float){})", self.int(other, below)))
            }
            _ => (self.pick_where(|scope| &scope.functions, |function| !function.writes && function.result.lanes == 1))
                .map(|function| format!("{}({})", function.name, self.arguments(&function, below.min(1)))),
        };
        value.map_or_else(|| self.leaf(ty), |value| ty.cast(&value))
    }

    fn binary(&mut self, ty: Int, depth: u32) -> String {
        let left = self.int(ty, depth);
        let right = if self.chance(25) { format!("({ty})({})", self.constant(ty)) } else { self.int(ty, depth) };
        let wrapping =
            |operator: &str| format!("{} {operator} {}", ty.wrapping().cast(&left), ty.wrapping().cast(&right));
        let element = ty.with_lanes(1);
        ty.cast(&match self.random.u32(..20) {
            // Promoted to `int`, these cannot overflow, and the compiler may rely on that.
            0..8 if ty.lanes == 1 && ty.bits < 32 && (ty.signed || ty.bits == 8) => {
                format!("{left} {} {right}", self.pick(&["+", "-", "*"]))
            }
            0..8 => wrapping(self.pick(&["+", "+", "-", "*"])),
            8..10 => wrapping("<<"),
            10..12 => format!("{left} >> {right}"),
            12..17 => format!("{left} {} {right}", self.pick(&["&", "|", "^", "^"])),
            // An even divisor with bit 1 set is neither 0 nor -1.
            17 if ty.lanes <= 2 => {
                format!("{left} {} (({right} & ({element})~1) | ({element})2)", self.pick(&["/", "%"]))
            }
            _ => format!("{}({left}, {right})", self.pick(&["min", "max"])),
        })
    }

    fn vector(&mut self, ty: Int, depth: u32) -> String {
        let (below, element) = (depth.saturating_sub(1), ty.with_lanes(1));
        let uniform_only = self.uniform_only;
        let variable = self.pick_where(|scope| &scope.variables, |variable| variable.ty.lanes > 1 && !uniform_only);
        match (self.random.u32(..12), variable) {
            (0..5, _) if depth > 0 => self.binary(ty, below),
            (5, _) if depth > 0 => {
                ty.cast(&format!("{} {} {}", self.vector(ty, below), self.comparison(), self.vector(ty, below)))
            }
            (6, _) if self.in_kernel => {
                ty.cast(&format!("vload{}({}, in)", ty.lanes, self.index(INPUT_WORDS / 8, below)))
            }
            (0..10, Some(variable)) => {
                let swizzle: String = (0..ty.lanes).map(|_| self.random.u32(..variable.ty.lanes).to_string()).collect();
                ty.cast(&format!("{}.s{swizzle}", variable.name))
            }
            (10, _) => format!("({ty})({})", self.int(element, below)),
            _ => format!("({ty})({})", (0..ty.lanes).map(|_| self.leaf(element)).collect::<Vec<_>>().join(", ")),
        }
    }

    fn comparison(&mut self) -> &'static str {
        self.pick(&["<", "<=", ">", ">=", "<", ">", "==", "!="])
    }

    pub fn condition(&mut self, depth: u32) -> String {
        let (below, ty) = (depth.saturating_sub(1), self.scalar_type());
        match self.random.u32(..10) {
            _ if self.wants_double(20) => {
                format!("({} {} {})", self.double(below.min(1)), self.comparison(), self.double(0))
            }
            0..2 if depth > 0 => {
                format!("({} {} {})", self.condition(below), self.pick(&["&&", "||", "!="]), self.condition(below))
            }
            2 => format!("({} {} {})", self.float(below.min(2)), self.comparison(), self.float(0)),
            3..6 => {
                format!("(({} & {}) {} 0)", self.int(ty, depth), self.pick(&[1, 2, 3, 4, 16]), self.pick(&["==", "!="]))
            }
            _ => format!("({} {} {})", self.int(ty, depth), self.comparison(), self.int(ty, below)),
        }
    }

    /// Only correctly rounded operations. Up to depth 3 the result is finite and not denormal.
    pub fn float(&mut self, depth: u32) -> String {
        let Some(below) = depth.checked_sub(1) else {
            let variable = self.pick_where(|scope| &scope.floats, |_| true).filter(|_| !self.uniform_only);
            return match (self.random.u32(..5), variable) {
                (0, _) => format!("({:?}f)", f32::from(self.random.i16(-999..999)) / 16.0),
                (1..4, Some(variable)) => variable,
                _ => format!("((float){} * 0.0625f)", self.leaf(Int { bits: 16, ..Int::INT })),
            };
        };
        let left = self.float(below);
        match self.random.u32(..10) {
            0..5 => format!("({left} {} {})", self.pick(&["+", "-", "*"]), self.float(below)),
            5 => format!("fma({left}, {}, {})", self.float(below), self.float(below)),
            6 => format!("{}({left}, {})", self.pick(&["fmin", "fmax"]), self.float(below)),
            7 => format!("({} ? {left} : {})", self.condition(0), self.float(below)),
            _ => format!("({}({left}))", self.pick(&["-", "fabs", "floor", "ceil", "trunc", "rint"])),
        }
    }
}
