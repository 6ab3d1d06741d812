//! How a model is set up.

use std::env;
use std::path::PathBuf;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// A file to which a JSON line is appended for each walker.
    pub stats: Option<PathBuf>,
    pub rules: Rules,
}

/// Which rules for commands and state the model enforces.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Rules {
    /// Every rule that a manual, the kernel or a shipping driver follows. Cruller is held to these.
    #[default]
    All,
    /// Those that all shipping drivers follow, for running such a driver.
    Common,
}

impl Options {
    /// Names [`Self::stats`].
    pub const STATS_VARIABLE: &str = "CRULLER_MODEL_STATS";
    /// Selects [`Rules::Common`] with the value `common`.
    pub const RULES_VARIABLE: &str = "CRULLER_MODEL_RULES";
    /// Names the device that the preload library offers.
    pub const PRELOAD_DEVICE_VARIABLE: &str = "CRULLER_PRELOAD_DEVICE";

    /// The options that `cruller run` passes down.
    pub fn from_env() -> Self {
        let common = env::var_os(Self::RULES_VARIABLE).is_some_and(|rules| rules == "common");
        Self {
            stats: env::var_os(Self::STATS_VARIABLE).filter(|path| !path.is_empty()).map(PathBuf::from),
            rules: if common { Rules::Common } else { Rules::All },
        }
    }
}
