//! What the runtime and the compiler both read in build options, and the options that a link leaves.

use crate::binary::BinaryType;
use crate::limits::OPTIONS_BYTES;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};

const ARG_INFO: &str = "-cl-kernel-arg-info";
const UNIFORM_GROUPS: &str = "-cl-uniform-work-group-size";
const CREATE_LIBRARY: &str = "-create-library";
const ENABLE_LINK_OPTIONS: &str = "-enable-link-options";

/// A link may leave these unused, and ours does: each part keeps, in its bitcode, what it was compiled with.
const PERMISSIONS: &[&str] = &[
    "-cl-denorms-are-zero",
    "-cl-no-signed-zeros",
    // The specification's spelling for links until 3.0.7.
    "-cl-no-signed-zeroes",
    "-cl-unsafe-math-optimizations",
    "-cl-finite-math-only",
    "-cl-fast-relaxed-math",
    "-cl-no-subgroup-ifp",
];
/// Each asks for something, so a linked program has it if any part does.
const DEMANDS: &[&str] = &["-cl-opt-disable", "-cl-fp32-correctly-rounded-divide-sqrt", ARG_INFO];

/// Splits at white space. Double quotes group, and so do single ones that open a word, so `-DC='x'` stays a character.
/// A backslash protects a double quote or a space.
///
/// Options are bytes, since the paths in them are.
pub fn split(text: impl AsRef<OsStr>) -> Result<Vec<OsString>, String> {
    let text = text.as_ref().as_bytes();
    if text.len() > OPTIONS_BYTES {
        return Err(format!("the options are longer than the limit of {} MiB", OPTIONS_BYTES >> 20));
    }
    if text.contains(&0) {
        return Err("the build options hold a null character".to_owned());
    }
    let mut words = Vec::new();
    let mut word: Option<Vec<u8>> = None;
    let mut quote = None;
    let mut rest = text.iter().copied().peekable();
    while let Some(c) = rest.next() {
        match c {
            b'\\' if matches!(rest.peek(), Some(b'"' | b' ')) => word.get_or_insert_default().extend(rest.next()),
            _ if quote == Some(c) => quote = None,
            _ if quote.is_none() && (c == b'"' || c == b'\'' && word.is_none()) => {
                quote = Some(c);
                word.get_or_insert_default();
            }
            _ if quote.is_none() && c.is_ascii_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(c),
        }
    }
    if let Some(quote) = quote {
        return Err(format!("the build options open a {} and do not close it", char::from(quote)));
    }
    Ok(words.into_iter().chain(word).map(OsString::from_vec).collect())
}

/// For options that name no file.
fn split_text(text: &str) -> Result<Vec<String>, String> {
    Ok(split(text)?.iter().map(|word| word.to_string_lossy().into_owned()).collect())
}

/// The directories that valid options name with `-I`.
pub fn include_dirs(options: impl AsRef<OsStr>) -> Vec<OsString> {
    let mut words = split(options).unwrap_or_default().into_iter();
    let mut dirs = Vec::new();
    while let Some(word) = words.next() {
        match word.as_bytes() {
            b"-D" | b"-U" => drop(words.next()),
            b"-I" => dirs.extend(words.next()),
            word => dirs.extend(word.strip_prefix(b"-I").map(|dir| OsStr::from_bytes(dir).into())),
        }
    }
    dirs
}

/// The options of a build that succeeded, less those of the preprocessor.
pub struct Flags(Vec<String>);

impl Flags {
    pub fn of(options: &str) -> Self {
        let mut words = split_text(options).unwrap_or_default().into_iter();
        let mut flags = Vec::new();
        while let Some(word) = words.next() {
            match word.as_str() {
                "-D" | "-U" | "-I" => drop(words.next()),
                _ => flags.push(word),
            }
        }
        Self(flags)
    }

    fn has(&self, flag: &str) -> bool {
        self.0.iter().any(|word| word == flag)
    }

    /// Such as `CL1.2`. These names sort as their versions do, and those of C++ come last.
    fn language(&self) -> String {
        self.0.iter().rev().find_map(|word| word.strip_prefix("-cl-std=")).unwrap_or("CL1.2").to_ascii_uppercase()
    }

    pub fn asks_for_arg_info(&self) -> bool {
        self.has(ARG_INFO)
    }

    pub fn relaxes_maths(&self) -> bool {
        self.has("-cl-fast-relaxed-math") || self.has("-cl-unsafe-math-optimizations")
    }

    /// Whether the local size need not divide the global size.
    pub fn allows_partial_groups(&self) -> bool {
        self.language().as_str() >= "CL2.0" && !self.has(UNIFORM_GROUPS)
    }
}

/// The options that SPIR-V or bitcode is built with. Like OpenCL C 3.0, it allows partial groups unless they are ruled out.
pub fn for_intermediate(options: &str) -> String {
    format!("-cl-std=CL3.0 {options}")
}

/// What `clLinkProgram` makes under these options, if they are valid.
pub fn link_product(options: &str) -> Result<BinaryType, String> {
    let flags = Flags(split_text(options)?);
    let is_known = |word: &str| PERMISSIONS.contains(&word) || [CREATE_LIBRARY, ENABLE_LINK_OPTIONS].contains(&word);
    match flags.0.iter().find(|word| !is_known(word)) {
        Some(word) => Err(format!("unknown link option '{word}'")),
        None if flags.has(CREATE_LIBRARY) => Ok(BinaryType::Library),
        None if flags.has(ENABLE_LINK_OPTIONS) => Err(format!("{ENABLE_LINK_OPTIONS} needs {CREATE_LIBRARY}")),
        None => Ok(BinaryType::Executable),
    }
}

/// The build options of a linked whole, from those of its parts.
pub fn merge<'a>(parts: impl Iterator<Item = &'a str>) -> String {
    let parts: Vec<_> = parts.map(Flags::of).collect();
    let language = parts.iter().map(|part| format!("-cl-std={}", part.language())).max();
    let mut merged = Vec::from_iter(language.as_deref());
    merged.extend(DEMANDS.iter().filter(|flag| parts.iter().any(|part| part.has(flag))));
    if !parts.iter().all(Flags::allows_partial_groups) {
        merged.push(UNIFORM_GROUPS);
    }
    merged.join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_keeps_what_any_part_demands() {
        let relaxed = "-cl-std=CL3.0 -cl-fast-relaxed-math -D X";
        assert_eq!(
            merge([relaxed, "-cl-fp32-correctly-rounded-divide-sqrt"].into_iter()),
            "-cl-std=CL3.0 -cl-fp32-correctly-rounded-divide-sqrt -cl-uniform-work-group-size"
        );
        assert!(Flags::of(&merge([relaxed, relaxed].into_iter())).allows_partial_groups());
    }

    #[test]
    fn include_directories_come_in_both_spellings() {
        assert_eq!(include_dirs("-Ia -D -Ib -w -I 'c d' -I -I"), ["a", "c d", "-I"]);
    }

    #[test]
    fn a_macro_is_no_flag() {
        assert!(Flags::of("-DX \"-cl-kernel-arg-info\"").asks_for_arg_info());
        assert!(!Flags::of("-I -cl-kernel-arg-info -D 'X= -cl-kernel-arg-info '").asks_for_arg_info());
    }
}
