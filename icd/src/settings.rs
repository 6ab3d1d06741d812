//! The environment variables, read once.

use cruller_abi::DebugFlags;
use cruller_abi::language::Fp64;
use cruller_notes::{CHECK_VARIABLE, Journal, PROFILE_VARIABLE};
use std::env::var_os;
use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::sync::LazyLock;

pub static DEBUG: LazyLock<DebugFlags> = LazyLock::new(|| {
    let flags = text("CRULLER_DEBUG").unwrap_or_default().parse().unwrap_or_else(|error| {
        print(error);
        DebugFlags::default()
    });
    if flags.help {
        DebugFlags::HELP.iter().for_each(|(name, meaning)| print(format_args!("CRULLER_DEBUG={name:14} {meaning}")));
    }
    DebugFlags {
        notes: flags.notes || [CHECK_VARIABLE, PROFILE_VARIABLE].into_iter().any(|it| text(it).is_some()),
        ..flags
    }
});

/// Where `cruller run --profile` wants the times of commands.
pub fn trace() -> std::io::Result<Option<Journal>> {
    var_os(PROFILE_VARIABLE).filter(|path| !path.is_empty()).map(|path| Journal::open(path.as_ref())).transpose()
}

/// A line on stderr. Only an environment variable ever asks for one, or is the subject of one.
pub fn print(message: impl std::fmt::Display) {
    // Unlike `eprintln`, this does not panic where stderr is closed.
    let _ = writeln!(std::io::stderr(), "cruller: {message}");
}

/// The GPU to model in place of the real ones.
pub fn model() -> Result<Option<cruller_isa::Device>, String> {
    let Some(value) = text("CRULLER_DEVICE") else { return Ok(None) };
    let name = value.strip_prefix("model:").ok_or(format!("CRULLER_DEVICE is `{value}`; write it like `model:skl`"))?;
    name.parse().map(Some).map_err(|error| format!("CRULLER_DEVICE names an {error}"))
}

pub fn fp64() -> Fp64 {
    Fp64::from_env().map_err(print).unwrap_or_default()
}

pub fn cache_directory() -> Option<PathBuf> {
    if let Some(choice) = var_os("CRULLER_CACHE").filter(|choice| !choice.is_empty()) {
        return std::path::absolute(&choice).ok().filter(|_| choice != "off");
    }
    // The XDG base directory specification ignores relative paths.
    let absolute = |name| var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    Some(absolute("XDG_CACHE_HOME").or_else(|| Some(absolute("HOME")?.join(".cache")))?.join("cruller"))
}

/// Only its user may read it, since it holds the application's data.
pub fn new_recording() -> std::io::Result<File> {
    let (file, path) = tempfile::Builder::new().prefix("cruller-").suffix(".recording").tempfile_in(".")?.keep()?;
    print(format_args!("recording to {}", path.display()));
    Ok(file)
}

fn text(name: &str) -> Option<String> {
    var_os(name).filter(|value| !value.is_empty()).map(|value| value.to_string_lossy().into_owned())
}
