//! What the runtime and the compiler both read in build options, and the options that a link leaves.

use crate::binary::BinaryType;

const ARG_INFO: &str = "-cl-kernel-arg-info";
const UNIFORM_GROUPS: &str = "-cl-uniform-work-group-size";
const NO_SUB_GROUP_PROGRESS: &str = "-cl-no-subgroup-ifp";
const CREATE_LIBRARY: &str = "-create-library";
const ENABLE_LINK_OPTIONS: &str = "-enable-link-options";

/// Each allows the compiler something, so a linked program has it only if all its parts do. A link may give them too.
const PERMISSIONS: &[&str] = &[
    "-cl-denorms-are-zero",
    "-cl-no-signed-zeros",
    "-cl-unsafe-math-optimizations",
    "-cl-finite-math-only",
    "-cl-fast-relaxed-math",
    NO_SUB_GROUP_PROGRESS,
];
/// Each asks for something, so a linked program has it if any part does.
const DEMANDS: &[&str] = &["-cl-opt-disable", "-cl-fp32-correctly-rounded-divide-sqrt", ARG_INFO];

/// Splits at white space. Double quotes group, and so do single ones that open a word, so `-DC='x'` stays a character.
/// A backslash protects a double quote or a space.
pub fn split(text: &str) -> Result<Vec<String>, String> {
    if text.contains('\0') {
        return Err("the build options hold a null character".to_owned());
    }
    let mut words = Vec::new();
    let mut word: Option<String> = None;
    let mut quote = None;
    let mut rest = text.chars().peekable();
    while let Some(c) = rest.next() {
        match c {
            '\\' if matches!(rest.peek(), Some('"' | ' ')) => word.get_or_insert_default().extend(rest.next()),
            _ if quote == Some(c) => quote = None,
            _ if quote.is_none() && (c == '"' || c == '\'' && word.is_none()) => {
                quote = Some(c);
                word.get_or_insert_default();
            }
            _ if quote.is_none() && c.is_ascii_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(c),
        }
    }
    if let Some(quote) = quote {
        return Err(format!("the build options open a {quote} and do not close it"));
    }
    words.extend(word);
    Ok(words)
}

/// The options of a build that succeeded, less those of the preprocessor.
pub struct Flags(Vec<String>);

impl Flags {
    pub fn of(options: &str) -> Self {
        let mut words = split(options).unwrap_or_default().into_iter();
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

    /// Such as `CL1.2`. These names sort as their versions do.
    fn language(&self) -> String {
        self.0.iter().rev().find_map(|word| word.strip_prefix("-cl-std=")).unwrap_or("CL1.2").to_ascii_uppercase()
    }

    pub fn asks_for_arg_info(&self) -> bool {
        self.has(ARG_INFO)
    }

    /// Whether the local size need not divide the global size.
    pub fn allows_partial_groups(&self) -> bool {
        self.language().as_str() >= "CL2.0" && !self.has(UNIFORM_GROUPS)
    }
}

/// The options of `clLinkProgram`.
pub struct LinkOptions(Flags);

impl LinkOptions {
    pub fn parse(text: &str) -> Result<Self, String> {
        let flags = Flags(split(text)?);
        let is_known =
            |word: &str| PERMISSIONS.contains(&word) || [CREATE_LIBRARY, ENABLE_LINK_OPTIONS].contains(&word);
        if let Some(word) = flags.0.iter().find(|word| !is_known(word)) {
            return Err(format!("unknown link option '{word}'"));
        }
        if flags.has(ENABLE_LINK_OPTIONS) && !flags.has(CREATE_LIBRARY) {
            return Err(format!("{ENABLE_LINK_OPTIONS} needs {CREATE_LIBRARY}"));
        }
        Ok(Self(flags))
    }

    pub fn binary_type(&self) -> BinaryType {
        if self.0.has(CREATE_LIBRARY) { BinaryType::Library } else { BinaryType::Executable }
    }

    /// The build options of the linked whole, from the type and the options of each part.
    pub fn merge<'a>(&self, parts: impl Iterator<Item = (BinaryType, &'a str)>) -> String {
        let parts: Vec<_> = parts.map(|(binary_type, options)| (binary_type, Flags::of(options))).collect();
        let is_open = |(binary_type, flags): &(BinaryType, Flags)| {
            *binary_type == BinaryType::Object || flags.has(ENABLE_LINK_OPTIONS)
        };
        let all_permit = |flag: &str| parts.iter().all(|part| part.1.has(flag) || self.0.has(flag) && is_open(part));
        let language = parts.iter().map(|(_, flags)| format!("-cl-std={}", flags.language())).max();

        let mut merged = Vec::from_iter(language.as_deref());
        merged.extend(PERMISSIONS.iter().filter(|flag| all_permit(flag)));
        merged.extend(DEMANDS.iter().filter(|flag| parts.iter().any(|(_, flags)| flags.has(flag))));
        if !parts.iter().all(|(_, flags)| flags.allows_partial_groups()) {
            merged.push(UNIFORM_GROUPS);
        }
        if self.0.has(ENABLE_LINK_OPTIONS) && parts.iter().all(is_open) {
            merged.push(ENABLE_LINK_OPTIONS);
        }
        merged.join(" ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use BinaryType::{Library, Object};

    fn merge(link: &str, parts: &[(BinaryType, &str)]) -> String {
        LinkOptions::parse(link).unwrap().merge(parts.iter().copied())
    }

    #[test]
    fn a_link_keeps_every_demand_and_only_common_permissions() {
        let first = "-cl-std=CL3.0 -cl-fast-relaxed-math -cl-no-signed-zeros -D X";
        assert_eq!(
            merge("", &[(Object, first), (Object, "-cl-no-signed-zeros -cl-opt-disable")]),
            "-cl-std=CL3.0 -cl-no-signed-zeros -cl-opt-disable -cl-uniform-work-group-size"
        );
        assert!(Flags::of(&merge("", &[(Object, first), (Object, first)])).allows_partial_groups());
    }

    #[test]
    fn link_options_reach_only_the_libraries_that_allow_it() {
        let is_relaxed = |library: &str| {
            let library = merge(library, &[(Object, "")]);
            merge("-cl-fast-relaxed-math", &[(Object, ""), (Library, &library)]).contains("relaxed")
        };
        assert!(!is_relaxed("-create-library"));
        assert!(is_relaxed("-create-library -enable-link-options"));
    }

    #[test]
    fn a_macro_is_no_flag() {
        assert!(Flags::of("-DX \"-cl-kernel-arg-info\"").asks_for_arg_info());
        assert!(!Flags::of("-I -cl-kernel-arg-info -D 'X= -cl-kernel-arg-info '").asks_for_arg_info());
    }
}
