//! Handlers that work on whole registers, chosen when an instruction is decoded.
//!
//! Each gives exactly the bits of the reference interpreter, and hands over to it for anything unusual.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod compute;
mod form;
mod functions;
mod messages;
mod other_floats;
mod select;
mod staging;
mod vector;

use super::alu::Operation;
use super::group::Group;
use super::lanes::CodeOffset;
use super::port::Send;
use super::thread::Thread;
use super::violation::Outcome;
use form::Form;
use staging::Staging;

/// Which handlers to use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tier {
    Reference,
    Portable,
    #[cfg(target_arch = "x86_64")]
    Avx2(avx2::Detected),
}

impl Tier {
    pub fn best() -> Self {
        #[cfg(target_arch = "x86_64")]
        if let Some(detected) = avx2::Detected::new() {
            return Self::Avx2(detected);
        }
        Self::Portable
    }
}

/// An instruction as the reference interpreter takes it.
pub enum Work {
    Compute(Box<Operation>),
    Send(Box<Send>),
}

/// Unsafe to call only where the CPU lacks the features that the function was compiled for.
type Handler = unsafe fn(&Step, &mut Thread, &mut Group) -> Outcome;

/// One instruction of straight code, ready to run.
pub struct Step {
    handler: Handler,
    /// Unused by the handlers of sends and by the reference.
    form: Form,
    staging: Option<Box<Staging>>,
    work: Work,
    pub offset: CodeOffset,
}

impl Step {
    pub fn new(offset: CodeOffset, work: Work, tier: Tier) -> Self {
        let (handler, form, staging) = match &work {
            Work::Send(send) => (messages::handler(send, tier).unwrap_or(reference), Form::new(send.channels), None),
            Work::Compute(operation) => match select::handler(operation, tier) {
                None => (reference as Handler, Form::new(operation.channels), None),
                Some((form, Staging { handler, operands: [None, None, None, None] })) => (handler, form, None),
                Some((form, staging)) => (staging::run as Handler, form, Some(Box::new(staging))),
            },
        };
        Self { handler, form, staging, work, offset }
    }

    pub fn send(&self) -> Option<&Send> {
        if let Work::Send(send) = &self.work { Some(send) } else { None }
    }

    pub fn operation(&self) -> Option<&Operation> {
        if let Work::Compute(operation) = &self.work { Some(operation) } else { None }
    }

    #[inline(always)]
    pub fn run(&self, thread: &mut Thread, group: &mut Group) -> Outcome {
        self.run_with(self.handler, thread, group)
    }

    #[inline(always)]
    fn run_with(&self, handler: Handler, thread: &mut Thread, group: &mut Group) -> Outcome {
        // SAFETY: a handler that needs CPU features is chosen only under the tier that proves the CPU has them.
        unsafe { handler(self, thread, group) }
    }
}

#[inline(never)]
fn reference(step: &Step, thread: &mut Thread, group: &mut Group) -> Outcome {
    match &step.work {
        Work::Compute(operation) => operation.execute(thread, group),
        Work::Send(send) => send.execute(thread, group).map(drop),
    }
}

#[cfg(test)]
pub fn is_tuned(operation: &Operation, tier: Tier) -> bool {
    select::handler(operation, tier).is_some()
}
