//! The thread on which a context calls the application back, with no lock held.

use crate::{Error, Result};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Sender, channel};

pub(crate) type Callback = Box<dyn FnOnce() + Send>;

/// The thread ends when the last clone is dropped and every callback has run.
#[derive(Clone)]
pub(crate) struct CallbackThread(Sender<Callback>);

impl CallbackThread {
    pub fn start() -> Result<Self> {
        let (sender, callbacks) = channel::<Callback>();
        let run = move || callbacks.into_iter().for_each(|callback| drop(catch_unwind(AssertUnwindSafe(callback))));
        std::thread::Builder::new().name("cruller-notify".into()).spawn(run).map_err(Error::Thread)?;
        Ok(Self(sender))
    }

    pub fn post(&self, callback: Callback) {
        self.0.send(callback).expect("the thread outlives its senders");
    }
}
