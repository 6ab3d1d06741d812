//! How a model is set up.

use std::env;
use std::path::PathBuf;

use cruller_drm::Errno;
use cruller_isa::device::{Device, Topology};

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// A file to which a JSON line is appended for each walker.
    pub stats: Option<PathBuf>,
    /// A file to which each new form of instruction, message and state is appended.
    pub forms: Option<PathBuf>,
    /// Journals, for the observers of `cruller run --check` and `--profile`.
    pub check: Option<PathBuf>,
    pub profile: Option<PathBuf>,
    pub rules: Rules,
    /// The seed of the strict mode, which delays writes, tracks caches and interleaves walkers, groups and threads.
    pub strict: Option<u64>,
    /// Walkers are checked and not run. A test that passes even so says nothing about the EUs.
    pub skips_kernels: bool,
    /// The part has only so many EUs in a subslice, which its PCI id does not tell.
    pub eus_per_subslice: Option<u32>,
    /// The interface is that of Linux 4.19, the oldest that Cruller supports.
    pub is_old_linux: bool,
    /// What goes wrong, and at which call or batch, from 1.
    pub fault: Option<(Fault, u64)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// An ioctl gives this error, and does nothing.
    Call(Errno),
    /// A batch hangs before its first command.
    Hang,
    /// The same, and the file can then make no context.
    Ban,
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
    /// Names [`Self::forms`].
    pub const FORMS_VARIABLE: &str = "CRULLER_MODEL_FORMS";
    /// Selects [`Rules::Common`] with the value `common`.
    pub const RULES_VARIABLE: &str = "CRULLER_MODEL_RULES";
    /// Names [`Self::strict`].
    pub const STRICT_VARIABLE: &str = "CRULLER_MODEL_STRICT";
    /// Sets [`Self::skips_kernels`] with the value `off`, and [`Self::eus_per_subslice`] with a number.
    pub const EUS_VARIABLE: &str = "CRULLER_MODEL_EUS";
    /// Sets [`Self::is_old_linux`] with the value `4.19`.
    pub const LINUX_VARIABLE: &str = "CRULLER_MODEL_LINUX";
    /// Names [`Self::fault`].
    pub const FAULT_VARIABLE: &str = "CRULLER_MODEL_FAULT";
    /// Lists the nodes that the preload library offers.
    pub const PRELOAD_DEVICE_VARIABLE: &str = "CRULLER_PRELOAD_DEVICE";

    pub(crate) fn topology(&self, device: Device) -> Topology {
        let whole = device.topology();
        let eus_per_subslice = self.eus_per_subslice.unwrap_or(u32::MAX).clamp(1, whole.eus_per_subslice);
        Topology { eus_per_subslice, ..whole }
    }

    /// The options that `cruller run` passes down, and those that a test adds.
    pub fn from_env() -> Result<Self, String> {
        let is_set = |variable, word| env::var_os(variable).is_some_and(|value| value == word);
        let path = |variable| env::var_os(variable).filter(|path| !path.is_empty()).map(PathBuf::from);
        let fault = env::var(Self::FAULT_VARIABLE).ok().filter(|text| !text.is_empty());
        let malformed = |text| format!("{} is `{text}`; write it like `ENOMEM@3` or `hang@1`", Self::FAULT_VARIABLE);
        let strict = env::var(Self::STRICT_VARIABLE).ok().filter(|text| !text.is_empty());
        let no_seed = |text| format!("{} is `{text}`; it takes a number, the seed", Self::STRICT_VARIABLE);
        Ok(Self {
            strict: strict.map(|text| text.parse().map_err(|_| no_seed(text))).transpose()?,
            stats: path(Self::STATS_VARIABLE),
            forms: path(Self::FORMS_VARIABLE),
            check: path(cruller_notes::CHECK_VARIABLE),
            profile: path(cruller_notes::PROFILE_VARIABLE),
            rules: if is_set(Self::RULES_VARIABLE, "common") { Rules::Common } else { Rules::All },
            skips_kernels: is_set(Self::EUS_VARIABLE, "off"),
            eus_per_subslice: env::var(Self::EUS_VARIABLE).ok().and_then(|text| text.parse().ok()),
            is_old_linux: is_set(Self::LINUX_VARIABLE, "4.19"),
            fault: fault.map(|text| Fault::parse(&text).ok_or_else(|| malformed(text))).transpose()?,
        })
    }
}

impl Fault {
    fn parse(text: &str) -> Option<(Self, u64)> {
        let (name, turn) = text.split_once('@')?;
        let fault = match name {
            "ENOMEM" => Self::Call(Errno::NOMEM),
            "ENOSPC" => Self::Call(Errno::NOSPC),
            "EIO" => Self::Call(Errno::IO),
            "EINTR" => Self::Call(Errno::INTR),
            "hang" => Self::Hang,
            "ban" => Self::Ban,
            _ => return None,
        };
        Some((fault, turn.parse().ok()?))
    }
}
