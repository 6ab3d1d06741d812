//! Turns a panic into an error for the build log.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};

thread_local! {
    static LOCATION: Cell<String> = const { Cell::new(String::new()) };
}

/// Keeps panics off the standard error, which the client reads only when the worker dies.
pub fn silence_panics() {
    panic::set_hook(Box::new(|info| LOCATION.set(info.location().map(|at| format!(" at {at}")).unwrap_or_default())));
}

/// Whatever `work` leaves half done must be fit to drop.
pub fn catch<T>(work: impl FnOnce() -> Result<T, String>) -> Result<T, String> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        let message = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        Err(format!("internal compiler error{}: {}", LOCATION.take(), message.unwrap_or("no message")))
    })
}

#[test]
fn a_panic_becomes_an_error() {
    let error = catch::<()>(|| panic!("{} registers", 129)).unwrap_err();
    assert_eq!(error, "internal compiler error: 129 registers");
}
