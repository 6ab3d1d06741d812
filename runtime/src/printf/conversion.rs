//! OpenCL C's format strings. A directive that is invalid, or that has no argument left, is printed as it stands.

use super::record::{Argument, Strings};
use super::stdio::{self, Field, Number};

/// C99 promises conversions of 4095 characters. Without a limit, one record could ask for gigabytes.
const WIDEST_FIELD: usize = 4095;

struct Directive<'a> {
    field: Field<'a>,
    /// The size to which the length modifier cuts an integer scalar.
    integer_bytes: u8,
    conversion: u8,
}

/// The text of one call, whose first argument is the format.
pub fn format(args: &[Argument], strings: Strings) -> Vec<u8> {
    let mut args = args.iter().copied();
    let mut rest = args.next().and_then(|format| strings.at(format.elements().next()?)).unwrap_or_default();
    let mut text = Vec::new();
    while let Some(&first) = rest.first() {
        let start = rest;
        rest = &rest[1..];
        if first != b'%' || eat(&mut rest, b"%") {
            text.push(first);
        } else if let Some(directive) = Directive::parse(&mut rest)
            && let Some(arg) = args.next()
        {
            let elements: Vec<_> = arg.elements().map(|bits| directive.convert(arg, bits, strings)).collect();
            text.extend(elements.join(&b','));
        } else {
            text.extend(&start[..start.len() - rest.len()]);
        }
    }
    text
}

fn eat(rest: &mut &[u8], prefix: &[u8]) -> bool {
    rest.strip_prefix(prefix).map(|after| *rest = after).is_some()
}

fn take_while<'a>(rest: &mut &'a [u8], wanted: impl Fn(&u8) -> bool) -> &'a [u8] {
    let taken;
    (taken, *rest) = rest.split_at(rest.iter().take_while(|byte| wanted(byte)).count());
    taken
}

/// No digits are zero.
fn number(rest: &mut &[u8]) -> usize {
    let append = |number: usize, digit: &u8| (number * 10 + usize::from(digit - b'0')).min(WIDEST_FIELD);
    take_while(rest, u8::is_ascii_digit).iter().fold(0, append)
}

impl<'a> Directive<'a> {
    /// Reads what follows a `%`.
    fn parse(rest: &mut &'a [u8]) -> Option<Self> {
        let flags = take_while(rest, |byte| b"-+ #0".contains(byte));
        let width = number(rest);
        let precision = eat(rest, b".").then(|| number(rest));
        // The argument itself says whether it is a vector, and of what.
        if eat(rest, b"v") {
            number(rest);
        }
        let integer_bytes = match take_while(rest, |byte| b"hlzt".contains(byte)) {
            b"hh" => 1,
            b"h" => 2,
            b"" | b"hl" => 4,
            _ => 8,
        };
        let conversion = *rest.split_off_first()?;
        let field = Field { flags, width, precision };
        b"diouxXfFeEgGaAcsp".contains(&conversion).then_some(Self { field, integer_bytes, conversion })
    }

    fn convert(&self, arg: Argument, bits: u64, strings: Strings) -> Vec<u8> {
        let bytes = arg.tag.element_bytes;
        let spare_bits = 64 - 8 * if arg.tag.lanes > 1 { bytes } else { bytes.min(self.integer_bytes) };
        let number = match self.conversion {
            b'c' => return self.pad(&[bits as u8]),
            b'p' => return self.pad(format!("{bits:#x}").as_bytes()),
            b's' => {
                let text = strings.at(bits).unwrap_or(if bits == 0 { b"(null)" } else { b"(not a literal)" });
                return self.pad(&text[..text.len().min(self.field.precision.unwrap_or(usize::MAX))]);
            }
            b'd' | b'i' => Number::Integer((bits << spare_bits) as i64 >> spare_bits),
            b'o' | b'u' | b'x' | b'X' => Number::Integer((bits << spare_bits >> spare_bits) as i64),
            _ => Number::Float(match bytes {
                2 => half::f16::from_bits(bits as u16).into(),
                4 => f32::from_bits(bits as u32).into(),
                _ => f64::from_bits(bits),
            }),
        };
        stdio::convert(&self.field, self.conversion, number)
    }

    fn pad(&self, text: &[u8]) -> Vec<u8> {
        let spaces = &vec![b' '; self.field.width.saturating_sub(text.len())][..];
        if self.field.flags.contains(&b'-') { [text, spaces] } else { [spaces, text] }.concat()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use cruller_abi::printf::Tag;

    const START: u64 = 1 << 32;

    fn formatted(format_text: &str, args: &[(u8, u8, &[u8])]) -> String {
        let pointer = START.to_le_bytes();
        let argument = |&(element_bytes, lanes, bytes)| Argument { tag: Tag { element_bytes, lanes }, bytes };
        let args: Vec<_> = [(8, 1, &pointer[..])].iter().chain(args).map(argument).collect();
        String::from_utf8(format(&args, Strings { bytes: format_text.as_bytes(), start: START })).unwrap()
    }

    #[test]
    fn what_the_language_leaves_undefined_stays_harmless() {
        let seven = (4, 1, &7_i32.to_le_bytes()[..]);
        assert_eq!(formatted("%n %*d %d %d %", &[seven]), "%n %*d 7 %d %");
        assert_eq!(formatted("%s %ld", &[seven, (4, 1, &(-2_i32).to_le_bytes())]), "(not a literal) -2");
        assert_eq!(formatted("%d", &[(8, 1, &(1_u64 << 40 | 5).to_le_bytes())]), "5");
        assert_eq!(formatted("%v8hld", &[(1, 2, &[1, 0xff, 0, 0])]), "1,-1");
        assert_eq!(formatted("%99999999999999999999999d", &[seven]).len(), WIDEST_FIELD);
    }
}
