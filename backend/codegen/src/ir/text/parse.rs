//! Parsing, a line at a time. Values and blocks may have any names.

use super::mnemonic::read_all;
use crate::ir::*;
use cruller_abi::{Arg, ArgKind, Signature};
use rustc_hash::FxHashMap;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {message}")]
pub struct ParseError {
    pub line: usize,
    pub message: String,
}

type Parsed<T> = Result<T, ParseError>;

/// What is left of one line.
#[derive(Clone, Copy)]
struct Line<'a> {
    number: usize,
    rest: &'a str,
}

impl<'a> Line<'a> {
    fn error(&self, message: String) -> ParseError {
        ParseError { line: self.number, message }
    }

    fn expected(&self, what: &str) -> ParseError {
        self.error(format!("expected {what} at `{}`", self.rest))
    }

    fn at_end(&self) -> bool {
        self.rest.is_empty() || self.rest.starts_with(';')
    }

    fn end(&self) -> Parsed<()> {
        if self.at_end() { Ok(()) } else { Err(self.expected("the end of the line")) }
    }

    fn advance(&mut self, bytes: usize) {
        self.rest = self.rest[bytes..].trim_start();
    }

    fn eat(&mut self, symbol: &str) -> bool {
        self.rest.starts_with(symbol).then(|| self.advance(symbol.len())).is_some()
    }

    fn require(&mut self, symbol: &str) -> Parsed<()> {
        if self.eat(symbol) { Ok(()) } else { Err(self.expected(&format!("`{symbol}`"))) }
    }

    fn peek_word(&self) -> &'a str {
        let length = self.rest.find(|c: char| !c.is_alphanumeric() && !"_.-".contains(c));
        &self.rest[..length.unwrap_or(self.rest.len())]
    }

    fn eat_word(&mut self, word: &str) -> bool {
        self.peek_word() == word && self.eat(word)
    }

    fn word<T>(&mut self, what: &str, read: impl FnOnce(&'a str) -> Option<T>) -> Parsed<T> {
        let word = self.peek_word();
        let item = Some(word).filter(|word| !word.is_empty()).and_then(read).ok_or_else(|| self.expected(what))?;
        self.advance(word.len());
        Ok(item)
    }

    fn size(&mut self) -> Parsed<u32> {
        self.word("a size", |word| word.parse().ok())
    }

    fn ty(&mut self) -> Parsed<Type> {
        self.word("a type", read_all)
    }

    fn string(&mut self) -> Parsed<String> {
        let mut chars = self.rest.strip_prefix('"').ok_or_else(|| self.expected("a string"))?.chars();
        let mut text = String::new();
        loop {
            match chars.next().ok_or_else(|| self.expected("a string that ends"))? {
                '"' => break,
                '\\' => text.extend(chars.next().map(|escaped| if escaped == 'n' { '\n' } else { escaped })),
                plain => text.push(plain),
            }
        }
        self.rest = chars.as_str().trim_start();
        Ok(text)
    }

    /// Items between commas; none at the end of the line.
    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while if items.is_empty() { !self.at_end() } else { self.eat(",") } {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// A list in parentheses, or nothing.
    fn parenthesized<T>(&mut self, item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        if !self.eat("(") {
            return Ok(Vec::new());
        }
        let items = self.list(item)?;
        self.require(")").map(|()| items)
    }

    fn constant(&mut self) -> Parsed<Operand> {
        let word = self.word("an operand", Some)?;
        let ty = if self.eat(":") { self.ty()? } else { Type::I32 };
        let bits = match (word, word.strip_prefix("0x")) {
            ("true" | "false", _) => return Ok(Operand::bool(word == "true")),
            ("undef", _) => return Ok(Operand::Undef(ty)),
            (_, Some(digits)) => u64::from_str_radix(digits, 16).ok(),
            _ if ty == Type::F32 => word.parse::<f32>().ok().map(|number| number.to_bits().into()),
            _ if ty == Type::F64 => word.parse::<f64>().ok().map(f64::to_bits),
            _ => word.parse::<i64>().ok().map(|number| number as u64),
        };
        let fits = |&bits: &u64| bits <= ty.mask() || ty.signed(bits) == bits as i64;
        let bits = bits.filter(fits).ok_or_else(|| self.error(format!("`{word}` is no {ty}")))?;
        Ok(Operand::int(ty, bits))
    }

    fn arg(&mut self) -> Parsed<Arg> {
        let kind = match self.word("a kind of argument", Some)? {
            "value" => ArgKind::Value { size: self.size()? },
            "global" => ArgKind::Global,
            "constant" => ArgKind::Constant,
            "local" => ArgKind::Local { align: self.size()? },
            "image" => ArgKind::Image(self.word("a type of image", read_all)?, self.word("an access", read_all)?),
            "pipe" => ArgKind::Pipe(self.word("an access", read_all)?),
            "sampler" => ArgKind::Sampler,
            other => return Err(self.error(format!("`{other}` is no kind of argument"))),
        };
        Ok(Arg {
            kind,
            name: self.string()?,
            type_name: if self.rest.starts_with('"') { self.string()? } else { String::new() },
            is_const: self.eat_word("const"),
            is_restrict: self.eat_word("restrict"),
            is_volatile: self.eat_word("volatile"),
        })
    }

    fn is_label(&self) -> bool {
        self.rest[self.peek_word().len()..].starts_with([':', '('])
    }
}

fn parse_property(line: &mut Line, unit: &mut Unit) -> Parsed<()> {
    match line.word("a property of the kernel", Some)? {
        "kernel" => unit.signature.name = line.string()?,
        "arg" => unit.signature.args.push(line.arg()?),
        "group_size" => {
            let size = line.list(Line::size)?.try_into().map_err(|_| line.expected("three sizes"))?;
            unit.signature.required_group_size = Some(size);
        }
        "partial_groups" => unit.signature.allows_partial_groups = true,
        "sub_group_size" => unit.signature.sub_group_size = u8::try_from(line.size()?).ok(),
        "attributes" => unit.signature.attributes = line.string()?,
        "local_bytes" => unit.local_bytes = line.size()?,
        "private_bytes" => unit.private_bytes = line.size()?,
        other => return Err(line.error(format!("`{other}` is no property of a kernel"))),
    }
    line.end()
}

/// The results that a line defines, and the rest of that line.
type Unread<'a> = (Vec<Value>, Line<'a>);

struct FunctionParser<'a> {
    function: Function,
    values: FxHashMap<&'a str, Value>,
    blocks: FxHashMap<&'a str, BlockId>,
}

impl<'a> FunctionParser<'a> {
    fn parse(mut heading: Line<'a>, body: &[Line<'a>]) -> Parsed<Function> {
        heading.require("function")?;
        let name = heading.string()?;
        let returns = if heading.eat("->") { heading.list(Line::ty)? } else { Vec::new() };
        heading.end()?;
        let mut parser =
            Self { function: Function::new(name, returns), values: FxHashMap::default(), blocks: FxHashMap::default() };
        // All names are defined first, since a use may come earlier in the text.
        let mut unread = Vec::new();
        for lines in body.chunk_by(|_, next| !next.is_label()) {
            let (block, results) = parser.define_block(lines)?;
            unread.push((block, lines[0], results));
        }
        for (block, label, mut lines) in unread {
            let last = lines.pop().filter(|(results, _)| results.is_empty());
            let (_, mut last) = last.ok_or_else(|| label.error("this block has no terminator".into()))?;
            for (results, mut line) in lines {
                let op = line.word("an operation", read_all)?;
                let args = line.list(|line| parser.operand(line))?;
                line.end()?;
                parser.function[block].insts.push(Inst::new(op, &args, &results));
            }
            parser.function[block].terminator = parser.terminator(&mut last)?;
            last.end()?;
        }
        Ok(parser.function)
    }

    /// Also returns each line under the label.
    fn define_block(&mut self, lines: &[Line<'a>]) -> Parsed<(BlockId, Vec<Unread<'a>>)> {
        let mut label = lines[0];
        let name = label.word("a label", Some)?;
        let block = self.function.new_block();
        if self.blocks.insert(name, block).is_some() {
            return Err(label.error(format!("block {name} is defined twice")));
        }
        self.function[block].params = label.parenthesized(|line| self.define_value(line))?;
        label.require(":")?;
        label.end()?;
        let mut unread = Vec::new();
        for mut line in lines[1..].iter().copied() {
            let mut results = Vec::new();
            if line.rest.starts_with('%') {
                results = line.list(|line| self.define_value(line))?;
                line.require("=")?;
            }
            unread.push((results, line));
        }
        Ok((block, unread))
    }

    fn define_value(&mut self, line: &mut Line<'a>) -> Parsed<Value> {
        line.require("%")?;
        let name = line.word("a name", Some)?;
        line.require(":")?;
        let value = self.function.new_value(line.ty()?);
        match self.values.insert(name, value) {
            None => Ok(value),
            Some(_) => Err(line.error(format!("%{name} is defined twice"))),
        }
    }

    fn operand(&self, line: &mut Line) -> Parsed<Operand> {
        if !line.eat("%") {
            return line.constant();
        }
        line.word("a defined value", |name| self.values.get(name).map(|&value| value.into()))
    }

    fn edge(&self, line: &mut Line) -> Parsed<Edge> {
        let target = line.word("a defined block", |name| self.blocks.get(name).copied())?;
        Ok(Edge { target, args: line.parenthesized(|line| self.operand(line))? })
    }

    fn terminator(&self, line: &mut Line) -> Parsed<Terminator> {
        if line.eat_word("jump") {
            self.edge(line).map(Terminator::Jump)
        } else if line.eat_word("branch") {
            let condition = self.operand(line)?;
            line.require(",")?;
            let edges = line.list(|line| self.edge(line))?.try_into().map_err(|_| line.expected("two edges"))?;
            Ok(Terminator::Branch(condition, edges))
        } else if line.eat_word("return") {
            line.list(|line| self.operand(line)).map(Terminator::Return)
        } else {
            Err(line.expected("a terminator"))
        }
    }
}

impl std::str::FromStr for Unit {
    type Err = ParseError;

    fn from_str(text: &str) -> Parsed<Unit> {
        let lines = (1..).zip(text.split('\n')).map(|(number, line)| Line { number, rest: line.trim() });
        let lines: Vec<_> = lines.filter(|line| !line.at_end()).collect();
        let is_heading = |line: &Line| line.peek_word() == "function";
        let mut unit =
            Unit { signature: Signature::default(), functions: vec![], local_bytes: 0, private_bytes: 0, notes: None };
        for part in lines.chunk_by(|_, next| !is_heading(next)) {
            if is_heading(&part[0]) {
                unit.functions.push(FunctionParser::parse(part[0], &part[1..])?);
            } else {
                part.iter().copied().try_for_each(|mut line| parse_property(&mut line, &mut unit))?;
            }
        }
        Ok(unit)
    }
}
