//! The part of Itanium name mangling that OpenCL C's overloaded functions use.

use cruller_libocl::{Piece, symbols_starting_with};
use std::fmt;

const SCALARS: &[(&str, &str)] = &[
    ("v", "void"),
    ("b", "bool"),
    ("c", "char"),
    ("h", "uchar"),
    ("s", "short"),
    ("t", "ushort"),
    ("i", "int"),
    ("j", "uint"),
    ("l", "long"),
    ("m", "ulong"),
    ("Dh", "half"),
    ("f", "float"),
    ("d", "double"),
];

const GENERIC: &str = "generic ";
/// The private address space has no code.
const SPACES: &[(&str, &str)] =
    &[("U3AS1", "global "), ("U3AS2", "constant "), ("U3AS3", "local "), ("U3AS4", GENERIC)];
const QUALIFIERS: &[(&str, &str)] = &[("V", "volatile "), ("K", "const ")];

#[derive(Clone, Default, PartialEq)]
struct Parameter {
    /// Without the address space.
    text: String,
    /// Of a qualified type, or of what a pointer points to.
    space: Option<&'static str>,
    is_pointer: bool,
    /// The code of a scalar or of a vector's elements, or of those that a pointer may write.
    element: Option<&'static str>,
    lanes: Option<u32>,
}

pub struct Overload<'a> {
    name: &'a str,
    parameters: Vec<Parameter>,
}

impl<'a> Overload<'a> {
    pub fn parse(symbol: &'a str) -> Option<Self> {
        let mut parser = Parser { rest: symbol.strip_prefix("_Z")?, substitutions: Vec::new() };
        parser.eat("L");
        let name = parser.identifier()?;
        let mut parameters = Vec::new();
        while !parser.rest.is_empty() {
            parameters.push(parser.parameter()?);
        }
        Some(Self { name, parameters })
    }

    /// What the symbols of all overloads of this name start with.
    pub fn symbol_prefix(&self) -> String {
        format!("_Z{}{}", self.name.len(), self.name)
    }

    /// The symbol of the overload that takes one element of each vector, and a private pointer for a second result.
    pub fn scalar_symbol(&self) -> Option<String> {
        // A conversion carries the width in its name.
        let is_width = |c: char| self.name.starts_with("convert_") && c.is_ascii_digit();
        let name = self.name.replace(is_width, "");
        let code = |(index, parameter): (usize, &Parameter)| match parameter.is_pointer {
            true => Some(format!("P{}", parameter.element.filter(|_| index + 1 == self.parameters.len())?)),
            false => parameter.element.map(str::to_owned),
        };
        let codes: Option<String> = self.parameters.iter().enumerate().map(code).collect();
        Some(format!("_Z{}{name}{}", name.len(), codes?))
    }

    /// If the last parameter points to a result: whether that is of `int`s, and its width.
    pub fn second_result(&self) -> Option<(bool, Option<u32>)> {
        let last = self.parameters.last().filter(|last| last.is_pointer)?;
        Some((last.element? == "i", last.lanes))
    }

    /// Whether it is `other` with every pointer generic.
    pub fn is_generic_form_of(&self, other: &Self) -> bool {
        let generic = |it: &Parameter| Parameter { space: it.space.map(|_| GENERIC), ..it.clone() };
        self.name == other.name && self.parameters.iter().cloned().eq(other.parameters.iter().map(generic))
    }
}

/// The library's symbol for an overload whose repeated types may be spelled out.
pub fn library_symbol(symbol: &str) -> Option<&str> {
    Piece::defining(symbol).map(|_| symbol).or_else(|| find_in_library(symbol, |ours, theirs| ours == theirs))
}

/// The library's function that stands for one that another clang declared. It may take generic pointers, SPIR 1.2's
/// images lack their access, and the `size_t` of `spir` is a `uint`, whose own overloads sort first.
pub fn foreign_library_symbol(symbol: &str, is_32_bit: bool) -> Option<&'static str> {
    find_in_library(symbol, |ours, theirs| {
        let image = ours.text.strip_suffix("_ro").or(ours.text.strip_suffix("_wo")).map(|name| name.replace('_', ""));
        let is_same_type = ours.text == theirs.text
            || image == Some(theirs.text.replace('_', ""))
            || is_32_bit && ours.text == "ulong" && theirs.text == "uint";
        is_same_type && (ours.space == theirs.space || ours.space == Some(GENERIC))
    })
}

/// The first overload of this name whose parameters each stand for those of `symbol`.
fn find_in_library(symbol: &str, stands_for: impl Fn(&Parameter, &Parameter) -> bool) -> Option<&'static str> {
    let wanted = Overload::parse(symbol)?;
    symbols_starting_with(&wanted.symbol_prefix()).find(|candidate| {
        Overload::parse(candidate).is_some_and(|Overload { parameters, .. }| {
            parameters.len() == wanted.parameters.len()
                && parameters.iter().zip(&wanted.parameters).all(|(ours, theirs)| stands_for(ours, theirs))
        })
    })
}

impl fmt::Display for Overload<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let parameters: Vec<_> = self.parameters.iter().map(|it| [it.space.unwrap_or(""), &it.text].concat()).collect();
        write!(f, "{}({})", self.name, parameters.join(", "))
    }
}

/// In clang 22 a kernel's body is a function of this name, which the kernel and its callers call.
pub const KERNEL_BODY_PREFIX: &str = "__clang_ocl_kern_imp_";

/// A function's name as its source spells it.
pub fn demangle(symbol: &str) -> String {
    let symbol = symbol.strip_prefix(KERNEL_BODY_PREFIX).unwrap_or(symbol);
    let of_c = Overload::parse(symbol).map(|overload| overload.to_string());
    of_c.or_else(|| demangle_cpp(symbol)).unwrap_or_else(|| symbol.to_owned())
}

fn demangle_cpp(symbol: &str) -> Option<String> {
    // The demangler would take a short name such as `f` for a type.
    let parsed = cpp_demangle::Symbol::new(symbol).ok().filter(|_| symbol.starts_with("_Z"))?;
    let name = parsed.demangle_with_options(&cpp_demangle::DemangleOptions::new().no_return_type()).ok()?;
    Some(
        SPACES.iter().fold(name, |name, (code, space)| {
            name.replace(&format!(" {}", &code[2..]), &format!(" {}", space.trim_end()))
        }),
    )
}

/// Whether the library has a function of this name, whatever its parameters.
pub fn is_library_name(symbol: &str) -> bool {
    Overload::parse(symbol).is_some_and(|overload| symbols_starting_with(&overload.symbol_prefix()).next().is_some())
}

struct Parser<'a> {
    rest: &'a str,
    /// The compound types so far, which later parameters refer to by number.
    substitutions: Vec<Parameter>,
}

impl<'a> Parser<'a> {
    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn until(&mut self, end: impl Fn(char) -> bool) -> Option<&'a str> {
        let (taken, rest) = self.rest.split_at(self.rest.find(end)?);
        self.rest = rest;
        Some(taken)
    }

    fn identifier(&mut self) -> Option<&'a str> {
        let length = self.until(|c| !c.is_ascii_digit())?.parse().ok()?;
        let (name, rest) = self.rest.split_at_checked(length)?;
        self.rest = rest;
        Some(name)
    }

    fn number_field(&mut self) -> Option<&'a str> {
        self.until(|c| c == '_').filter(|_| self.eat("_"))
    }

    fn parameter(&mut self) -> Option<Parameter> {
        if let Some(&(code, name)) = SCALARS.iter().find(|(code, _)| self.eat(code)) {
            return Some(Parameter { text: name.to_owned(), element: Some(code), ..Default::default() });
        }
        if self.eat("S") {
            let index = match self.number_field()? {
                "" => 0,
                digits => usize::from_str_radix(digits, 36).ok()?.checked_add(1)?,
            };
            return self.substitutions.get(index).cloned();
        }
        let compound = if self.eat("P") {
            let pointee = self.pointee()?;
            Parameter { text: pointee.text + " *", is_pointer: true, ..pointee }
        } else if self.eat("U7_Atomic") {
            Parameter { text: format!("atomic_{}", self.parameter()?.text), ..Default::default() }
        } else if self.eat("Dv") {
            let width = self.number_field()?;
            let element = self.parameter()?;
            Parameter { text: element.text + width, lanes: width.parse().ok(), ..element }
        } else {
            let named = Parameter { text: self.identifier()?.to_owned(), ..Default::default() };
            // SPIR 1.2's images, which lack their access, do not count among the compound types.
            if named.text.starts_with("ocl_image") && named.text.matches('_').count() == 1 {
                return Some(named);
            }
            named
        };
        self.substitutions.push(compound.clone());
        Some(compound)
    }

    fn space(&mut self) -> Option<&'static str> {
        SPACES.iter().find(|(code, _)| self.eat(code)).map(|&(_, text)| text)
    }

    /// It is always in an address space, so it counts as a qualified type even where no qualifier is spelled.
    fn pointee(&mut self) -> Option<Parameter> {
        let space = self.space();
        let qualifiers: String = QUALIFIERS.iter().filter(|(code, _)| self.eat(code)).map(|(_, text)| *text).collect();
        // SPIR 1.2 has the space last.
        let space = space.or_else(|| self.space()).unwrap_or("");
        let plain = self.parameter()?;
        if plain.space.is_some() && !plain.is_pointer {
            return Some(plain);
        }
        let element = plain.element.filter(|_| qualifiers.is_empty() && !plain.is_pointer);
        let text = qualifiers + plain.space.unwrap_or("") + &plain.text;
        let qualified = Parameter { text, space: Some(space), is_pointer: false, element, ..plain };
        self.substitutions.push(qualified.clone());
        Some(qualified)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_read_as_in_the_source() {
        assert_eq!(demangle("helper"), "helper");
        assert_eq!(demangle("_Z6selectDv4_fS_Dv4_i"), "select(float4, float4, int4)");
        assert_eq!(demangle("_Z1fPU3AS1VKjS0_"), "f(global volatile const uint *, global volatile const uint *)");
        assert_eq!(demangle("_Z9broken"), "_Z9broken");
    }

    #[test]
    fn vector_overloads_lead_to_scalar_ones() {
        let scalar = |symbol| Overload::parse(symbol).unwrap().scalar_symbol();
        assert_eq!(scalar("_Z5clampDv16_fff").unwrap(), "_Z5clampfff");
        assert_eq!(scalar("_Z5mad24Dv2_iS_S_").unwrap(), "_Z5mad24iii");
        assert_eq!(scalar("_Z17convert_int16_satDv16_f").unwrap(), "_Z15convert_int_satf");
        assert_eq!(scalar("_Z6remquoDv4_fS_PU3AS3Dv4_i").unwrap(), "_Z6remquoffPi");
        assert_eq!(scalar("_Z6vload4mPKf"), None);
    }

    #[test]
    fn spir_names_lead_to_the_library() {
        for (theirs, is_32_bit, ours) in [
            ("_Z12write_imagei16ocl_image2darrayDv4_iS_", false, "_Z12write_imagei20ocl_image2d_array_woDv4_iS0_"),
            ("_Z6vload4jPKU3AS1f", true, "_Z6vload4mPU3AS4Kf"),
            ("_Z3minjj", true, "_Z3minjj"),
        ] {
            assert_eq!(foreign_library_symbol(theirs, is_32_bit), Some(ours));
        }
    }

    #[test]
    fn named_address_spaces_lead_to_the_generic_one() {
        let parse = |symbol| Overload::parse(symbol).unwrap();
        let generic = parse("_Z1fPU3AS4VU7_AtomiciPU3AS4i12memory_orderS4_");
        assert!(generic.is_generic_form_of(&parse("_Z1fPU3AS1VU7_AtomiciPi12memory_orderS4_")));
        assert!(!generic.is_generic_form_of(&parse("_Z1fPU3AS1VU7_AtomicjPj12memory_orderS4_")));
    }
}
