//! OpenCL build options. Only the ones named here reach clang, each as one argument that we spell ourselves.

use cruller_abi::language::{C_VERSIONS, Version};
use cruller_abi::options::split;
use cruller_abi::protocol::Failure;
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

#[derive(Debug, PartialEq)]
pub struct Options {
    pub language: Version,
    /// `-D`, `-U` and the flags that clang understands, in the order given.
    pub clang_flags: Vec<OsString>,
    pub include_dirs: Vec<OsString>,
    /// Whether a multiplication and an addition may fuse across statements.
    pub contract_freely: bool,
    pub optimize: bool,
    pub exact_divide_sqrt: bool,
}

type Refusal = (Failure, String);

impl Options {
    pub fn parse(text: impl AsRef<OsStr>) -> Result<Self, Refusal> {
        let invalid = |message: String| (Failure::InvalidOptions, message);
        let (clang_flags, include_dirs) = (Vec::new(), Vec::new());
        let mut options = Self {
            language: (1, 2),
            clang_flags,
            include_dirs,
            contract_freely: false,
            optimize: true,
            exact_divide_sqrt: false,
        };
        let mut cpp = None;
        let mut words = split(text).map_err(invalid)?.into_iter();
        while let Some(word) = words.next() {
            let spelled = word.to_string_lossy().into_owned();
            if let Some(flag @ ("-D" | "-U" | "-I")) = spelled.get(..2) {
                let attached = OsStr::from_bytes(&word.as_bytes()[2..]);
                let value = if attached.is_empty() { words.next().unwrap_or_default() } else { attached.into() };
                match flag {
                    _ if value.is_empty() => return Err(invalid(format!("the build option {flag} needs a value"))),
                    "-I" => options.include_dirs.push(value),
                    _ => options.clang_flags.push(OsString::from_iter([flag.as_ref(), &*value])),
                }
                continue;
            }
            if let Some(name) = spelled.strip_prefix("-cl-std=") {
                (options.language, cpp) = language(name)?;
                continue;
            }
            match spelled.as_str() {
                "-w" | "-Werror" | "-cl-single-precision-constant" => options.clang_flags.push(word),
                "-cl-no-signed-zeros" | "-cl-finite-math-only" => options.clang_flags.push(word),
                "-cl-mad-enable" | "-cl-unsafe-math-optimizations" | "-cl-fast-relaxed-math" => {
                    options.contract_freely = true;
                    options.clang_flags.push(word);
                }
                // `cl_khr_spir` has the application say what a binary's first bytes already do.
                "-x" if words.next().is_some_and(|language| language == "spir") => {}
                "-spir-std=1.2" => {}
                "-cl-opt-disable" => options.optimize = false,
                // It holds anyway.
                "-cl-denorms-are-zero" => {}
                // `cruller_abi::options::Flags` reads these.
                "-cl-kernel-arg-info" | "-cl-uniform-work-group-size" => {}
                // These only allow what we have no use for.
                "-cl-strict-aliasing" | "-cl-no-subgroup-ifp" | "-g" => {}
                "-cl-fp32-correctly-rounded-divide-sqrt" => options.exact_divide_sqrt = true,
                _ => return Err(invalid(format!("unknown build option '{spelled}'"))),
            }
        }
        // For clang too, the last one counts.
        options.clang_flags.extend(cpp.map(|name| format!("-cl-std={name}").into()));
        Ok(options)
    }
}

/// Each with the OpenCL C that it is built on.
const CPP_DIALECTS: [(&str, Version); 3] = [("CLC++", (2, 0)), ("CLC++1.0", (2, 0)), ("CLC++2021", (3, 0))];

/// The version of OpenCL C, and the name of the C++ on top of it if there is one.
fn language(name: &str) -> Result<(Version, Option<&'static str>), Refusal> {
    let of_c = [C_VERSIONS, &[(2, 0)]].concat().into_iter().map(|it| (format!("CL{}.{}", it.0, it.1), (it, None)));
    let of_cpp = CPP_DIALECTS.map(|(name, version)| (name.to_owned(), (version, Some(name))));
    let known = BTreeMap::from_iter(of_c.chain(of_cpp));
    known.get(&name.to_ascii_uppercase()).copied().ok_or_else(|| {
        // The specification tells a version that the device lacks from one that does not exist.
        let failure = if name == "CL3.1" { Failure::Build } else { Failure::InvalidOptions };
        (
            failure,
            format!(
                "-cl-std={name} is not supported; the device takes {}",
                Vec::from_iter(known.into_keys()).join(", ")
            ),
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_group_and_the_rest_stays_text() {
        let text = r#"-I "a b" -I'q -I 'c d' -D "F(x, y)=x + y" -DS=\"s\n\" -DC='x' -D X=$(id);#"#;
        let options = Options::parse(text).unwrap();
        assert_eq!(options.include_dirs, ["a b", "'q", "c d"]);
        assert_eq!(options.clang_flags, ["-DF(x, y)=x + y", r#"-DS="s\n""#, "-DC='x'", "-DX=$(id);#"]);
    }

    #[test]
    fn a_value_cannot_become_an_option() {
        assert_eq!(Options::parse("-D -load").unwrap().clang_flags, ["-D-load"]);
    }

    #[test]
    fn refusals_name_their_cause() {
        for (text, failure, cause) in [
            ("-load x.so", Failure::InvalidOptions, "'-load'"),
            ("é", Failure::InvalidOptions, "'é'"),
            ("-w -I", Failure::InvalidOptions, "-I needs a value"),
            ("-I \"a", Failure::InvalidOptions, "do not close"),
            ("-cl-std=x.1", Failure::InvalidOptions, "x.1"),
            ("-cl-std=CL3.1", Failure::Build, "CL2.0, CL3.0, CLC++"),
        ] {
            let refusal = Options::parse(text).unwrap_err();
            assert!(refusal.0 == failure && refusal.1.contains(cause), "{text}: {refusal:?}");
        }
    }
}
