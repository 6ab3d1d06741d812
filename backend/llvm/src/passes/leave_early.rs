//! Lets a work-item whose assert has failed report that and leave the kernel, and sees that no barrier waits for it.
//! In CUDA a barrier does not wait for a thread that has returned, either.
//!
//! Inlining has brought all failures and barriers into the kernels. The rest of a group leaves at its next barrier,
//! since it would go on with what the failed work-item did not write. `libocl/cl/barrier_routines.cl` has the protocol.

use super::convergence::{self, is_barrier};
use super::link_builtins;
use super::lower_assert::{self, is_failure};
use super::uniform_values::varying;
use crate::cuda;
use crate::llvm::{Block, Builder, Function, IntPredicate, Module, Opcode, Type, Value};
use crate::llvm::{block_instructions, calls_of, instructions, terminator};
use crate::primitive;
use cruller_abi::assert::{FAILURES, FIRST_REPORT, REPORTS, TEXT_BYTES};
use rustc_hash::{FxHashMap, FxHashSet};

pub fn run(module: &Module) -> Result<(), String> {
    let asserts = |kernel: Function| !calls(kernel, is_failure).is_empty();
    let may_fail = module.functions().any(|function| is_failure(function) && !calls_of(function).is_empty());
    if !may_fail && !module.kernels().any(cuda::is_kernel) {
        return Ok(());
    }
    module.run("function(lower-switch,lcssa)");
    let is_left_early = |&kernel: &Function| asserts(kernel) || cuda::is_kernel(kernel) && may_skip_barriers(kernel);
    module.kernels().filter(is_left_early).for_each(|kernel| rewrite(&Builder::new(module), kernel));
    link_builtins::run(module)?;
    convergence::run(module)?;
    module.run("always-inline,globaldce,function(sroa,instsimplify,simplifycfg)");
    Ok(())
}

fn calls<'c>(kernel: Function<'c>, is_wanted: fn(Function) -> bool) -> Vec<Value<'c>> {
    instructions(kernel).into_iter().filter(|inst| inst.callee().is_some_and(is_wanted)).collect()
}

fn holds_call(block: Block, is_wanted: fn(Function) -> bool) -> bool {
    block_instructions(block).any(|inst| inst.callee().is_some_and(is_wanted))
}

/// The blocks that are or that lead to one of the given kind.
fn leading_to<'c>(kernel: Function<'c>, is_goal: impl Fn(Block<'c>) -> bool) -> FxHashSet<Block<'c>> {
    let mut predecessors = FxHashMap::<_, Vec<_>>::default();
    for block in kernel.get_basic_block_iter() {
        terminator(block).successors().into_iter().for_each(|to| predecessors.entry(to).or_default().push(block));
    }
    let (mut found, mut pending) = (FxHashSet::default(), kernel.get_basic_blocks());
    pending.retain(|&block| is_goal(block));
    while let Some(block) = pending.pop() {
        if found.insert(block) {
            pending.extend(predecessors.remove(&block).unwrap_or_default());
        }
    }
    found
}

/// Whether some work-items of a group may take a branch past all further barriers, and others not.
fn may_skip_barriers(kernel: Function) -> bool {
    let (meeting, varying) = (leading_to(kernel, |block| holds_call(block, is_barrier)), varying(kernel));
    kernel.get_basic_block_iter().map(terminator).filter(|branch| varying.contains(branch)).any(|branch| {
        let successors = branch.successors();
        (1..successors.len()).contains(&successors.iter().filter(|to| meeting.contains(to)).count())
    })
}

fn ends_kernel(block: Block) -> bool {
    terminator(block).successors().is_empty()
}

/// Calls the routines that count a kernel's barriers.
struct Counter<'b, 'm, 'c> {
    b: &'b Builder<'m, 'c>,
    /// The group's progress, and the work-item's count.
    state: [Value<'c>; 2],
}

impl<'b, 'm, 'c> Counter<'b, 'm, 'c> {
    fn begin(b: &'b Builder<'m, 'c>, kernel: Function<'c>) -> Self {
        let dword = b.module().int_type(32);
        b.at_entry(kernel);
        let counter = Self { b, state: [b.module().add_local_variable(dword.vector(2)), b.alloca(dword, 4)] };
        // The call is inlined, and the variables must stay in the first block.
        let entry = kernel.get_first_basic_block().expect("the kernel has a body");
        let last_variable = block_instructions(entry).take_while(|inst| inst.is(Opcode::LLVMAlloca)).last();
        b.before(last_variable.and_then(Value::next_instruction).expect("one has been added"));
        counter.call("begin_barriers", b.module().void_type(), &[]);
        counter
    }

    fn call(&self, routine: &str, result: Type<'c>, more: &[Value<'c>]) -> Value<'c> {
        self.b.call(&format!("ocl.{routine}"), result, &[&self.state, more].concat())
    }

    /// Marks each branch after which a work-item can only fail.
    fn foresee_failures(&self, kernel: Function<'c>) {
        let b = self.b;
        let goes_on = |block| holds_call(block, is_barrier) || ends_kernel(block) && !holds_call(block, is_failure);
        let hopeful = leading_to(kernel, goes_on);
        for block in kernel.get_basic_block_iter().filter(|block| hopeful.contains(block)) {
            let branch = terminator(block);
            let is_doomed: Vec<_> = branch.successors().iter().map(|to| !hopeful.contains(to)).collect();
            let failure = block_instructions(block).find(|inst| inst.callee().is_some_and(is_failure));
            b.before(failure.unwrap_or(branch));
            let fails = match is_doomed[..] {
                [true, false] => b.resize(branch.operand(0), 32, false),
                [false, true] => b.xor(b.resize(branch.operand(0), 32, false), b.i32(1)),
                [true, ..] => b.i32(1),
                _ if failure.is_some() => b.i32(1),
                _ => continue,
            };
            self.call("foresee_failure", b.module().void_type(), &[fails]);
        }
    }

    fn count(&self, barrier: Value<'c>, stop: Option<Block<'c>>) {
        let b = self.b;
        b.before(barrier);
        self.call("counted_barrier", b.module().void_type(), &[]);
        if let Some(stop) = stop {
            let rest = b.split_after(barrier);
            let follows_failure = self.call("follows_failure", b.module().int_type(32), &[]);
            b.branch(b.compare(IntPredicate::LLVMIntNE, follows_failure, b.i32(0)), [stop, rest]);
        }
        barrier.erase();
    }
}

fn rewrite<'c>(b: &Builder<'_, 'c>, kernel: Function<'c>) {
    let (barriers, failures) = (calls(kernel, is_barrier), calls(kernel, is_failure));
    let counter = (!barriers.is_empty()).then(|| Counter::begin(b, kernel));
    counter.iter().for_each(|counter| counter.foresee_failures(kernel));

    // With one way out, the back end gathers all lanes of a thread there.
    let ends: Vec<_> = kernel.get_basic_block_iter().filter(|&block| ends_kernel(block)).collect();
    let exit = b.new_block(kernel);
    b.at_end(exit);
    counter.iter().for_each(|counter| _ = counter.call("end_barriers", b.module().void_type(), &[]));
    b.ret_void();

    let report = failures.first().map(|&failure| add_report(b, kernel, failure, exit));
    for block in ends {
        let failure = block_instructions(block).find(|inst| failures.contains(inst));
        terminator(block).erase();
        b.at_end(block);
        match failure.zip(report.as_ref()) {
            Some((failure, (report, variables))) => {
                for (arg, &variable) in lower_assert::arguments_of(b, failure).into_iter().zip(variables) {
                    b.store(arg, (variable, 8), 0, false);
                }
                failure.erase();
                b.jump(*report);
            }
            None => b.jump(exit),
        }
    }
    for (counter, barrier) in counter.iter().cycle().zip(barriers) {
        counter.count(barrier, report.is_some().then_some(exit));
    }
}

/// The block that reports any of a kernel's failures, and the variables that take their arguments there.
fn add_report<'c>(
    b: &Builder<'_, 'c>,
    kernel: Function<'c>,
    example: Value<'c>,
    exit: Block<'c>,
) -> (Block<'c>, Vec<Value<'c>>) {
    b.at_entry(kernel);
    let variables: Vec<_> = example.arguments().into_iter().map(|arg| b.alloca(arg.ty(), 8)).collect();
    let block = b.new_block(kernel);
    b.at_end(block);
    let buffer = primitive::call(b, "assert_buffer", b.module().global_pointer_type(), &[]);
    let mut args = [FAILURES, FIRST_REPORT].map(|offset| b.displace(buffer, b.i64(offset.into()))).to_vec();
    args.extend([REPORTS, TEXT_BYTES].map(|size| b.i32(size)));
    args.extend(variables.iter().map(|&variable| b.load(variable.allocated_type(), (variable, 8), 0, false)));
    b.call("ocl.report_failure", b.module().void_type(), &args);
    b.jump(exit);
    (block, variables)
}
