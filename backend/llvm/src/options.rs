//! OpenCL build options. Only the ones named here reach clang, each as one argument that we spell ourselves.

use cruller_abi::language::{C_VERSIONS, Version};
use cruller_abi::options::split;
use cruller_abi::protocol::Failure;

#[derive(Debug, PartialEq)]
pub struct Options {
    pub language: Version,
    /// `-D`, `-U` and the flags that clang understands, in the order given.
    pub clang_flags: Vec<String>,
    pub include_dirs: Vec<String>,
    /// Whether a multiplication and an addition may fuse across statements.
    pub contract_freely: bool,
    pub optimize: bool,
    pub exact_divide_sqrt: bool,
}

type Refusal = (Failure, String);

impl Options {
    pub fn parse(text: &str) -> Result<Self, Refusal> {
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
        let mut words = split(text).map_err(invalid)?.into_iter();
        while let Some(word) = words.next() {
            if let Some(flag @ ("-D" | "-U" | "-I")) = word.get(..2) {
                let value = if word == flag { words.next().unwrap_or_default() } else { word[2..].to_owned() };
                match flag {
                    _ if value.is_empty() => return Err(invalid(format!("the build option {flag} needs a value"))),
                    "-I" => options.include_dirs.push(value),
                    _ => options.clang_flags.push(format!("{flag}{value}")),
                }
                continue;
            }
            if let Some(name) = word.strip_prefix("-cl-std=") {
                options.language = language(name)?;
                continue;
            }
            match word.as_str() {
                "-w" | "-Werror" | "-cl-single-precision-constant" => options.clang_flags.push(word),
                "-cl-no-signed-zeros" | "-cl-finite-math-only" => options.clang_flags.push(word),
                "-cl-mad-enable" | "-cl-unsafe-math-optimizations" | "-cl-fast-relaxed-math" => {
                    options.contract_freely = true;
                    options.clang_flags.push(word);
                }
                "-cl-opt-disable" => options.optimize = false,
                // It holds anyway.
                "-cl-denorms-are-zero" => {}
                // `cruller_abi::options::Flags` reads these.
                "-cl-kernel-arg-info" | "-cl-uniform-work-group-size" => {}
                // These only allow what we have no use for.
                "-cl-strict-aliasing" | "-cl-no-subgroup-ifp" | "-g" => {}
                "-cl-fp32-correctly-rounded-divide-sqrt" => options.exact_divide_sqrt = true,
                _ => return Err(invalid(format!("unknown build option '{word}'"))),
            }
        }
        Ok(options)
    }
}

fn language(name: &str) -> Result<Version, Refusal> {
    let spelled = |&(major, minor): &Version| format!("CL{major}.{minor}");
    if let Some(&version) = C_VERSIONS.iter().find(|version| spelled(version).eq_ignore_ascii_case(name)) {
        return Ok(version);
    }
    // The specification tells a version that the device lacks from one that does not exist.
    let failure = if ["CL2.0", "CL3.1"].contains(&name) { Failure::Build } else { Failure::InvalidOptions };
    let known: Vec<_> = C_VERSIONS.iter().map(spelled).collect();
    Err((failure, format!("-cl-std={name} is not supported; the device has {}", known.join(", "))))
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
            ("-cl-std=CL2.0", Failure::Build, "CL1.2, CL3.0"),
        ] {
            let refusal = Options::parse(text).unwrap_err();
            assert!(refusal.0 == failure && refusal.1.contains(cause), "{text}: {refusal:?}");
        }
    }
}
