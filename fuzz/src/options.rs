//! Build and link options, as the runtime and the compiler read them.

use crate::{Target, change_a_byte};
use cruller_abi::options::{Flags, for_intermediate, include_dirs, link_product, merge};
use cruller_llvm::Options;
use fastrand::Rng;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

pub const TARGET: Target = Target { name: "options", check, seeds, mutate };

const SEEDS: [&str; 4] = [
    r#"-I "a b" -I'q -I 'c d' -D "F(x, y)=x + y" -DS=\"s\n\" -U é -w -Werror"#,
    "-cl-std=CL2.0 -cl-uniform-work-group-size -cl-kernel-arg-info -cl-opt-disable -g",
    "-cl-std=CLC++2021 -cl-fast-relaxed-math -cl-fp32-correctly-rounded-divide-sqrt -x spir -spir-std=1.2",
    "-cl-denorms-are-zero -cl-no-signed-zeros -cl-finite-math-only",
];

fn check(input: &[u8]) -> bool {
    let (bytes, text) = (OsStr::from_bytes(input), String::from_utf8_lossy(input));
    let _ = link_product(&text);
    let (flags, directories, merged) = (Flags::of(&text), include_dirs(bytes), merge([&*text].into_iter()));
    let Ok(options) = Options::parse(bytes) else { return false };
    assert_eq!(directories, options.include_dirs, "the cache must watch the directories that clang searches");
    for flag in options.clang_flags.iter().map(|flag| flag.to_string_lossy()) {
        let is_harmless = ["-D", "-U", "-cl-"].iter().any(|start| flag.starts_with(start) && flag != *start);
        assert!((is_harmless || flag == "-w" || flag == "-Werror") && !flag.contains('\0'), "clang would get {flag:?}");
    }
    assert_eq!(flags.allows_partial_groups(), Flags::of(&merged).allows_partial_groups());
    let linked = Options::parse(&merged).expect("a link of a valid part has valid options");
    assert_eq!((linked.optimize, linked.exact_divide_sqrt), (options.optimize, options.exact_divide_sqrt));
    Options::parse(for_intermediate(&text)).expect("options for source suit SPIR-V");
    true
}

fn seeds() -> Vec<Vec<u8>> {
    SEEDS.map(Vec::from).into()
}

fn mutate(input: &mut Vec<u8>, random: &mut Rng) {
    if random.bool() {
        return change_a_byte(input, random);
    }
    let words: Vec<_> = SEEDS.iter().flat_map(|seed| seed.split(' ')).collect();
    let at = random.usize(..=input.len());
    input.splice(at..at, format!(" {} ", words[random.usize(..words.len())]).into_bytes());
}
