//! The times of each command, for `cruller run --profile`.

use crate::{Command, Place, Times, Transfer};
use cruller_notes::{CommandTimes, Entry, Journal};
use std::sync::Arc;

/// A command whose times go into a journal when it ends.
pub(crate) struct Traced {
    pub journal: Arc<Journal>,
    pub queue: u64,
    pub name: String,
    /// The application did not ask for the times, so it must not get them.
    pub is_hidden: bool,
}

impl Traced {
    pub fn write(&self, Times { queued, started, ended, .. }: Times) {
        let (process, queue, name) = (std::process::id(), self.queue, self.name.clone());
        // A trace that cannot be written must not fail the command.
        _ = self.journal.append(&Entry::Command(CommandTimes { process, queue, name, queued, started, ended }));
    }
}

pub(crate) fn name_of(command: &Command) -> &str {
    match command {
        Command::Launch(launch) => &launch.kernel().signature.name,
        Command::Transfer(Transfer { from: (Place::Host(_), _), to: (Place::Buffer(_), _), .. }) => "write",
        Command::Transfer(Transfer { from: (Place::Buffer(_), _), to: (Place::Host(_), _), .. }) => "read",
        Command::Transfer(_) => "copy",
        Command::Fill(_) => "fill",
        Command::Texels(_) => "image transfer",
        Command::Acquire(_) => "acquire",
        Command::Nothing => "map, unmap or migration",
    }
}
