//! Functions and kernels that terminate and have no data race.
//!
//! Every variable is declared and set at the top of its function, so a jump may land anywhere. Loops count to at most
//! 4, and each `goto` uses up fuel.

use super::doubles::{bits_of, bounded};
use super::expressions::{Array, Function, Scope, Variable};
use super::launch::{MAX_GROUP_SIZE, OWN, SUMS};
use super::types::Int;
use super::{Case, PARAMETERS};

const MAX_NESTING: u32 = 4;
const MAX_LOOP_NESTING: u32 = 2;

/// Where a statement stands.
#[derive(Clone, Copy, Default)]
struct Position {
    nesting: u32,
    loops: u32,
    /// The whole work-group gets here together, and no work-item may leave early.
    converged: bool,
    may_break: bool,
    may_continue: bool,
}

struct Writer {
    scope: Scope,
    lines: Vec<String>,
    /// How many more statements the function gets.
    budget: u32,
    /// `None` in a kernel.
    result: Option<Int>,
    has_barriers: bool,
    has_gotos: bool,
    /// The labels that a `goto` here may name.
    labels: Vec<u32>,
    next_label: u32,
}

pub(super) fn generate(seed: u64, has_doubles: bool) -> Case {
    let mut random = fastrand::Rng::with_seed(seed);
    let group_size = [8, 19, 32, 40, MAX_GROUP_SIZE][random.usize(..5)];
    let (wide_percent, has_gotos) = ([0, 8, 25][random.usize(..3)], random.bool());
    let scope = Scope {
        random,
        variables: Vec::new(),
        floats: Vec::new(),
        doubles: has_doubles.then(Vec::new),
        arrays: Vec::new(),
        functions: Vec::new(),
        in_kernel: false,
        uniform_only: false,
        wide_percent,
    };
    let mut writer = Writer {
        scope,
        lines: Vec::new(),
        budget: 0,
        result: None,
        has_barriers: false,
        has_gotos,
        labels: Vec::new(),
        next_label: 0,
    };
    for index in 0..writer.scope.random.u32(..4) {
        writer.function(format!("f{seed}_{index}"));
    }
    writer.kernel(seed);
    Case { seed, group_size, lines: writer.lines }
}

impl Writer {
    fn line(&mut self, nesting: u32, text: &str) {
        self.lines.push("    ".repeat(nesting as usize) + text);
    }

    fn start(&mut self, result: Option<Int>, budget: u32) {
        (self.result, self.budget, self.scope.in_kernel) = (result, budget, result.is_none());
        self.scope.variables.clear();
        self.scope.floats.clear();
        self.scope.doubles.iter_mut().for_each(Vec::clear);
        self.scope.arrays.clear();
    }

    fn value_type(&mut self) -> Int {
        let lanes = if self.scope.chance(15) { self.scope.pick(&Int::LANES) } else { 1 };
        self.scope.scalar_type().with_lanes(lanes)
    }

    fn declare(&mut self, variables: u32, arrays: u32) {
        self.line(1, "int fuel = 6; uint i0 = 0, i1 = 0;");
        for index in 0..variables {
            let uniform = self.scope.in_kernel && self.scope.chance(15);
            let ty = if uniform { self.scope.scalar_type() } else { self.value_type() };
            let mut value = self.scope.uniformly(uniform, |scope| scope.int(ty, 1));
            if self.scope.in_kernel && !uniform && ty.lanes == 1 {
                // Otherwise most values would be constants, which the optimiser folds away.
                let word = format!("in[(get_global_id(0) + {}) & 255]", self.scope.random.u8(..));
                value = if ty.bits == 64 {
                    format!("{value} ^ {word} * 0x9e3779b97f4a7c15ul")
                } else {
                    format!("{value} ^ {word}")
                };
            }
            self.line(1, &format!("{ty} v{index} = {value};"));
            self.scope.variables.push(Variable { name: format!("v{index}"), ty, uniform });
        }
        for index in 0..self.scope.random.u32(..=variables / 4) {
            let value = self.scope.float(1);
            self.line(1, &format!("float x{index} = tame({value});"));
            self.scope.floats.push(format!("x{index}"));
        }
        for index in 0..variables {
            if self.scope.wants_double(50) {
                let value = self.scope.double(1);
                self.line(1, &format!("double d{index} = {};", bounded(&value, "1e30")));
                self.scope.doubles.get_or_insert_default().push(format!("d{index}"));
            }
        }
        for index in 0..arrays {
            let ty = if self.scope.chance(60) { Int::UINT } else { self.scope.scalar_type() };
            let (length, value) = (self.scope.pick(&[4, 4, 8, 32]), self.scope.int(ty.wrapping(), 1));
            self.line(1, &format!("{ty} p{index}[{length}]; for (uint j = 0; j < {length}; j++) p{index}[j] = {value} * (2 * j + 1) + j;"));
            self.scope.arrays.push(Array { name: format!("p{index}"), ty, length });
        }
    }

    fn function(&mut self, name: String) {
        let result = self.value_type();
        let parameters: Vec<Int> = (0..self.scope.random.u32(1..5)).map(|_| self.value_type()).collect();
        let writes = self.scope.chance(35);
        let budget = self.scope.random.u32(1..7);
        self.start(Some(result), budget);
        self.scope.variables.extend(parameters.iter().enumerate().map(|(index, &ty)| Variable {
            name: format!("q{index}"),
            ty,
            uniform: false,
        }));
        let mut list: Vec<String> =
            self.scope.variables.iter().map(|variable| format!("{} {}", variable.ty, variable.name)).collect();
        if writes {
            list.push("private uint *out".to_owned());
            self.scope.arrays.push(Array { name: "out".to_owned(), ty: Int::UINT, length: 4 });
        }
        let attribute = if self.scope.chance(70) { "__attribute__((noinline)) " } else { "" };
        self.line(0, &format!("{attribute}{result} {name}({}) {{", list.join(", ")));
        let arrays = self.scope.chance(20).into();
        self.declare(2, arrays);
        while self.budget > 0 {
            self.statement(Position { nesting: 1, loops: MAX_LOOP_NESTING - 1, ..Position::default() });
        }
        let (value, digest) = (self.scope.int(result, 1), self.digests().join(" + "));
        self.line(0, &format!("return {value} ^ ({result})(({})({digest})); }}", result.with_lanes(1)));
        self.scope.functions.push(Function { name, result, parameters, writes });
    }

    fn kernel(&mut self, seed: u64) {
        let budget = self.scope.random.u32(8..36);
        self.start(None, budget);
        self.has_barriers = self.scope.chance(35);
        self.line(0, &format!("kernel void k{seed}({PARAMETERS}) {{"));
        if self.has_barriers {
            let types = [self.scope.scalar_type(), Int::UINT];
            self.line(
                1,
                &format!(
                    "local {} l0[{MAX_GROUP_SIZE}]; local {} l1[{MAX_GROUP_SIZE}], l2[{MAX_GROUP_SIZE}];",
                    types[0], types[1]
                ),
            );
        }
        let (own, step) = self
            .scope
            .pick(&[(format!("get_global_id(0) * {OWN}"), "1"), ("get_global_id(0)".to_owned(), "get_global_size(0)")]);
        let index_type = self.scope.pick(&["uint", "int", "size_t"]);
        self.line(1, &format!("const {index_type} own = {own}, step = {step};"));
        self.line(1, "global uint *chosen = a + own;");
        self.line(1, "Record record = { 1, wide, { 2, seed, get_local_id(0) }, in[get_global_id(0)] };");
        // Some kernels keep more values alive than the registers hold.
        let variables =
            if self.scope.chance(20) { self.scope.random.u32(30..70) } else { self.scope.random.u32(4..14) };
        let arrays = self.scope.random.u32(..4);
        self.declare(variables, arrays);
        while self.budget > 0 {
            self.statement(Position { nesting: 1, converged: self.has_barriers, ..Position::default() });
        }
        let mut digests = self.digests();
        digests
            .push("(uint)(record.l >> 7) + record.c + record.s[0] + record.s[1] + record.s[2] + record.i".to_owned());
        for (index, digest) in digests.iter().enumerate() {
            self.line(1, &format!("{}[own + {} * step] += {digest};", ["a", "b"][index / OWN % 2], index % OWN));
        }
        self.line(0, "}");
    }

    /// A `uint` for each variable that depends on all of its bits.
    fn digests(&self) -> Vec<String> {
        let word = |value: String, ty: Int| {
            if ty.bits == 64 { format!("(uint){value} + 3 * (uint)({value} >> 32)") } else { format!("(uint){value}") }
        };
        let weighted = |parts: Vec<String>| {
            parts
                .iter()
                .enumerate()
                .map(|(index, part)| format!("({part}) * {}", 2 * index + 1))
                .collect::<Vec<_>>()
                .join(" + ")
        };
        let variables = self.scope.variables.iter().map(|Variable { name, ty, .. }| match ty.lanes {
            1 => word(name.clone(), *ty),
            lanes => weighted((0..lanes).map(|lane| word(format!("{name}.s{lane}"), *ty)).collect()),
        });
        let floats = self.scope.floats.iter().map(|name| format!("as_uint({name} + 0.0f)"));
        let arrays = self.scope.arrays.iter().map(|array| {
            weighted((0..array.length.min(8)).map(|index| word(format!("{}[{index}]", array.name), array.ty)).collect())
        });
        let doubles = self.scope.doubles.iter().flatten().map(|name| word(bits_of(name), Int::ULONG));
        variables.chain(floats).chain(doubles).chain(arrays).collect()
    }

    fn block(&mut self, at: Position) {
        for _ in 0..self.scope.random.u32(1..4) {
            self.statement(Position { nesting: at.nesting + 1, ..at });
        }
    }

    /// A condition, and whether the work-group is still together behind it.
    fn branch(&mut self, at: Position) -> (String, bool) {
        let uniform = self.scope.chance(if at.converged { 50 } else { 25 });
        (self.scope.uniformly(uniform, |scope| scope.condition(1)), uniform && at.converged)
    }

    fn statement(&mut self, at: Position) {
        self.budget = self.budget.saturating_sub(1);
        let may_nest = self.budget > 0 && at.nesting < MAX_NESTING;
        match self.scope.random.u32(..100) {
            0..14 if may_nest => self.conditional(at),
            14..25 if may_nest && at.loops < MAX_LOOP_NESTING => self.repetition(at, None),
            25..30 if may_nest => self.switch(at),
            30..36 if may_nest && self.has_gotos && self.labels.is_empty() => self.goto_region(at),
            36..52 if at.converged => self.exchange(at),
            36..52 if at.nesting > 1 => self.jump(at),
            _ => {
                let text = self.simple(at);
                self.line(at.nesting, &text);
            }
        }
    }

    fn conditional(&mut self, at: Position) {
        let (condition, converged) = self.branch(at);
        self.line(at.nesting, &format!("if {condition} {{"));
        self.block(Position { converged, ..at });
        if self.scope.random.bool() {
            self.line(at.nesting, "} else {");
            self.block(Position { converged, ..at });
        }
        self.line(at.nesting, "}");
    }

    /// `label` makes a second way into the loop.
    fn repetition(&mut self, at: Position, label: Option<u32>) {
        let uniform = self.scope.chance(40);
        let converged = uniform && at.converged;
        let limit = self.scope.uniformly(uniform, |scope| scope.index(4, 1));
        let counter = format!("i{}", at.loops);
        let (open, close) = match self.scope.random.u32(..3) {
            0 => (format!("{counter} = 0; do {{"), format!("}} while (++{counter} <= {limit});")),
            1 => (format!("{counter} = {limit} + 1; while ({counter}-- - 1 < 4) {{"), "}".to_owned()),
            _ => (format!("for ({counter} = 0; {counter} <= {limit}; {counter}++) {{"), "}".to_owned()),
        };
        self.line(at.nesting, &open);
        self.scope.variables.push(Variable { name: counter, ty: Int::UINT, uniform: converged });
        let inside = Position { loops: at.loops + 1, converged, may_break: !converged, may_continue: !converged, ..at };
        self.block(inside);
        if let Some(label) = label {
            self.line(at.nesting + 1, &format!("label{label}:;"));
            self.block(inside);
        }
        self.scope.variables.pop();
        self.line(at.nesting, &close);
    }

    fn switch(&mut self, at: Position) {
        let uniform = self.scope.chance(25);
        let spread = self.scope.pick(&[1, 1, 1000]);
        let selector = self.scope.uniformly(uniform, |scope| scope.int(Int::UINT, 1));
        self.line(at.nesting, &format!("switch (({selector} & 7) * {spread}) {{"));
        let mut cases: Vec<String> =
            (0..8).map(|value| format!("case {}:;", value * spread)).chain(["default:;".to_owned()]).collect();
        self.scope.random.shuffle(&mut cases);
        for case in cases.iter().take(self.scope.random.usize(2..6)) {
            self.line(at.nesting, case);
            self.statement(Position { nesting: at.nesting + 1, converged: false, may_break: true, ..at });
            if self.scope.chance(70) {
                self.line(at.nesting + 1, "break;");
            }
        }
        self.line(at.nesting, "}");
    }

    /// Blocks that jump into one another, which makes loops with several entries.
    fn goto_region(&mut self, at: Position) {
        let at = Position { converged: false, ..at };
        let count = self.scope.random.u32(2..5);
        self.labels = (self.next_label..self.next_label + count).collect();
        self.next_label += count;
        self.goto(at);
        for label in self.labels.clone() {
            if at.loops < MAX_LOOP_NESTING && self.scope.chance(25) {
                self.repetition(at, Some(label));
            } else {
                self.line(at.nesting, &format!("label{label}:;"));
                self.block(at);
            }
            self.goto(at);
        }
        self.labels.clear();
    }

    fn goto(&mut self, at: Position) {
        let (condition, label) = (self.branch(at).0, self.scope.pick(&self.labels));
        self.line(at.nesting, &format!("if ({condition} && fuel-- > 0) goto label{label};"));
    }

    fn jump(&mut self, at: Position) {
        let jump = match self.scope.random.u32(..8) {
            0..3 if !self.labels.is_empty() => return self.goto(at),
            0..3 if at.may_continue => "continue;".to_owned(),
            0..7 if at.may_break => "break;".to_owned(),
            _ => match self.result {
                Some(ty) => format!("return {};", self.scope.int(ty, 1)),
                // An early return hides all that came before it, so few work-items take it.
                None if !self.has_barriers => {
                    format!("if (({} & 3) == 1) {{ {} return; }}", self.scope.int(Int::UINT, 1), self.store())
                }
                None => self.simple(at),
            },
        };
        let condition = self.branch(at).0;
        self.line(at.nesting, &format!("if {condition} {jump}"));
    }

    /// Work-items trade values through local memory. It is one line, so that reducing it cannot leave a race.
    fn exchange(&mut self, at: Position) {
        const BARRIER: &str = "barrier(CLK_LOCAL_MEM_FENCE);";
        let (value, neighbour) =
            (self.scope.int(Int::ULONG, 0), format!("{} % get_local_size(0)", self.scope.int(Int::UINT, 1)));
        let (write, read) = match self.scope.random.u32(..4) {
            0 => (
                format!("l1[get_local_id(0)] = {value}; l2[get_local_id(0)] = ~{value};"),
                format!("({} ? l1 : l2)", self.scope.condition(1)),
            ),
            1 => (
                format!("l1[get_local_id(0)] = 0; {BARRIER} atomic_add(&l1[{neighbour}], (uint){value});"),
                "l1".to_owned(),
            ),
            _ => (format!("l0[get_local_id(0)] = {value};"), "l0".to_owned()),
        };
        let target = self
            .scope
            .pick_where(|scope| &scope.variables, |variable| is_assignable(variable, false) && variable.ty.lanes == 1);
        let target = target.map_or("record.l".to_owned(), |variable| variable.name);
        self.line(at.nesting, &format!("{write} {BARRIER} {target} ^= {read}[{neighbour}]; {BARRIER}"));
    }

    fn store(&mut self) -> String {
        let ty = self.scope.scalar_type();
        format!("{} = {};", self.scope.own_element(1), self.scope.int(ty, 2))
    }

    /// A statement without control flow.
    fn simple(&mut self, at: Position) -> String {
        let scope = &mut self.scope;
        let special = match scope.random.u32(..24) {
            _ if scope.wants_double(40) => {
                scope.double_variable().map(|name| format!("{name} = {};", bounded(&scope.double(2), "1e30")))
            }
            0..3 => scope.private_element(1).map(|element| format!("{element} = {};", scope.int(Int::INT, 2))),
            3..5 => scope
                .pick_where(|scope| &scope.floats, |_| true)
                .map(|name| format!("{name} = tame({});", scope.float(3))),
            5..7 if scope.in_kernel => Some(self.store()),
            7 if scope.in_kernel => Some(format!("chosen = {} + own;", scope.pick(&["a", "b", "b"]))),
            8 if scope.in_kernel => {
                Some(format!("atomic_add(&sums[{}], {});", scope.index(SUMS, 1), scope.int(Int::UINT, 1)))
            }
            9..14 => self.call(),
            _ => None,
        };
        special.unwrap_or_else(|| self.assignment(at))
    }

    fn call(&mut self) -> Option<String> {
        let scope = &mut self.scope;
        let function = scope.pick_where(|scope| &scope.functions, |_| true)?;
        let mut arguments = scope.arguments(&function, 1);
        if function.writes {
            arguments += &format!(", {}", scope.pick_where(|scope| &scope.arrays, |array| array.ty == Int::UINT)?.name);
        }
        let target = scope.pick_where(|scope| &scope.variables, |variable| is_assignable(variable, false))?;
        let lane = |scope: &mut Scope, ty: Int| {
            if ty.lanes > 1 { format!(".s{}", scope.random.u32(..ty.lanes)) } else { String::new() }
        };
        Some(format!(
            "{}{} ^= {}({arguments}){};",
            target.name,
            lane(scope, target.ty),
            function.name,
            lane(scope, function.result)
        ))
    }

    fn assignment(&mut self, at: Position) -> String {
        let scope = &mut self.scope;
        // Without barriers nothing relies on a uniform variable staying so.
        let may_be_uniform = at.converged || !self.has_barriers;
        let Some(Variable { name, ty, uniform }) =
            scope.pick_where(|scope| &scope.variables, |variable| is_assignable(variable, may_be_uniform))
        else {
            return ";".to_owned();
        };
        if ty.lanes > 1 && scope.chance(30) {
            return format!("{name}.s{} = {};", scope.random.u32(..ty.lanes), scope.int(ty.with_lanes(1), 2));
        }
        let depth = if ty.lanes > 1 { 2 } else { scope.random.u32(1..4) };
        let uniform = uniform || scope.chance(10);
        format!("{name} {} {};", scope.pick(&["=", "^=", "^="]), scope.uniformly(uniform, |scope| scope.int(ty, depth)))
    }
}

/// Loop counters are only read.
fn is_assignable(variable: &Variable, may_be_uniform: bool) -> bool {
    !variable.name.starts_with('i') && (may_be_uniform || !variable.uniform)
}
