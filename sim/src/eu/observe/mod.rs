//! The observers of `cruller run --check` and `--profile`. They alone read the driver's notes, and get threads and
//! groups by shared reference, so nothing that they know can change what a kernel does.

mod check;
mod profile;

use std::io;
use std::sync::Arc;

use cruller_notes::{CODE_UNIT, Entry, Journal, Mark, WalkerNotes};

use self::check::Checker;
use self::profile::Profiler;
use super::code::Exit;
use super::group::Group;
use super::lanes::CodeOffset;
use super::thread::Thread;
use super::tuned::Step;
use super::walker::Stats;
use crate::Options;

/// It follows one walker at a time, whose groups run one after another.
pub struct Observer {
    checker: Option<(Checker, Journal)>,
    profiler: Option<(Profiler, Journal)>,
    notes: Option<Arc<WalkerNotes>>,
    launch: Option<u64>,
    starts_launch: bool,
    /// For each thread, that of its last instruction which had one. In a built-in, this is the line of the call.
    lines: Vec<Option<u32>>,
}

/// A thread, just ahead of an instruction.
#[derive(Clone, Copy)]
struct Moment<'a, 'g> {
    notes: &'a WalkerNotes,
    group: &'a Group<'g>,
    thread: &'a Thread,
    index: usize,
    offset: CodeOffset,
    mark: Mark,
    line: Option<u32>,
}

/// What is about to run.
#[derive(Clone, Copy)]
pub enum Next<'a> {
    Step(&'a Step),
    Exit(&'a Exit),
}

impl std::fmt::Debug for Observer {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("Observer")
    }
}

impl Observer {
    /// `None` if the options ask for none.
    pub fn new(options: &Options) -> io::Result<Option<Self>> {
        let checker = options.check.as_deref().map(Journal::open).transpose()?.map(|it| (Checker::default(), it));
        let profiler = options.profile.as_deref().map(Journal::open).transpose()?.map(|it| (Profiler::default(), it));
        let is_wanted = checker.is_some() || profiler.is_some();
        let (notes, launch, starts_launch, lines) = Default::default();
        Ok(is_wanted.then_some(Self { checker, profiler, notes, launch, starts_launch, lines }))
    }

    pub fn needs_timing(&self) -> bool {
        self.profiler.is_some()
    }

    pub fn start_walker(&mut self, notes: Arc<WalkerNotes>) {
        self.starts_launch = self.launch.replace(notes.launch) != Some(notes.launch);
        if let Some((checker, _)) = &mut self.checker {
            checker.start_walker(&notes, self.starts_launch);
        }
        self.notes = Some(notes);
    }

    /// Writes down what it saw, also of a walker that has no statistics because it stopped.
    pub fn end_walker(&mut self, simd: u32, stats: Option<Stats>) -> io::Result<()> {
        let Some(notes) = self.notes.take() else { return Ok(()) };
        if let Some((checker, journal)) = &mut self.checker {
            let count = (self.starts_launch && !notes.is_drivers).then_some(Entry::Checked);
            count.into_iter().chain(checker.end_walker(&notes)).try_for_each(|entry| journal.append(&entry))?;
        }
        let Some((profiler, journal)) = &mut self.profiler else { return Ok(()) };
        let cycles = stats.map_or(0, |stats| stats.cycles);
        journal.append(&Entry::Walker(profiler.end_walker(&notes, self.starts_launch, simd, cycles)))
    }

    pub(super) fn start_group(&mut self, group: &Group, threads: usize) {
        self.lines.clear();
        self.lines.resize(threads, None);
        if let (Some((checker, _)), Some(notes)) = (&mut self.checker, &self.notes) {
            checker.start_group(notes, group, threads);
        }
    }

    /// Once no thread can run.
    pub(super) fn end_group(&mut self, group: &Group, threads: &[Thread]) {
        if let (Some((checker, _)), Some(notes)) = (&mut self.checker, &self.notes) {
            checker.end_group(notes, group, threads);
        }
    }

    /// `cycles` have passed since the thread's last instruction.
    #[inline]
    pub(super) fn see(&mut self, next: Next, offset: CodeOffset, cycles: u64, at: (&Group, &Thread, usize)) {
        let (Some(notes), (group, thread, index)) = (self.notes.as_deref(), at) else { return };
        let mark = notes.kernel.marks.get(offset as usize / CODE_UNIT).copied().unwrap_or_default();
        let line = notes.kernel.sites.at(mark.site, 0).line.or(self.lines[index]);
        self.lines[index] = line;
        if let Some((profiler, _)) = &mut self.profiler {
            profiler.count(line, thread.lanes.active, cycles);
        }
        if let Some((checker, _)) = self.checker.as_mut().filter(|_| !notes.is_drivers) {
            checker.see(next, &Moment { notes, group, thread, index, offset, mark, line });
        }
    }
}
