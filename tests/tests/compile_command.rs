//! `cruller compile` and `cruller disasm`.

use std::fs;
use std::process::Command;

use cruller_tests::binary;
use tempfile::TempDir;

const SOURCE: &str = "
    kernel void scale(global float4 *p) { p[get_global_id(0)] *= FACTOR; }
    kernel void pair(global int *p) { p[0] = p[2] + p[3]; }";

struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        fs::write(folder.0.path().join("my kernels.cl"), SOURCE).unwrap();
        folder
    }

    /// The standard output, or the standard error of a failure.
    fn cruller(&self, arguments: &[&str]) -> Result<String, String> {
        let output = Command::new(binary("cruller")).current_dir(&self.0).args(arguments).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
    }

    fn compile(&self, arguments: &[&str]) -> Result<String, String> {
        let common = ["compile", "my kernels.cl", "--device", "skl", "--options", "-D FACTOR=2"];
        self.cruller(&[&common, arguments].concat())
    }
}

#[test]
fn a_binary_and_raw_code_disassemble_alike() {
    let folder = Folder::new();
    assert_eq!(folder.compile(&[]).unwrap(), "");
    let whole = folder.cruller(&["disasm", "my kernels.bin"]).unwrap();
    assert!(whole.contains("// kernel scale") && whole.contains("// kernel pair"), "{whole}");

    folder.compile(&["--emit", "isa", "--kernel", "pair", "-o", "pair.isa"]).unwrap();
    let raw = folder.cruller(&["disasm", "pair.isa", "--device", "skl"]).unwrap();
    assert!(raw.contains("send") && whole.contains(raw.trim_end()), "{raw}");
    assert!(folder.cruller(&["disasm", "pair.isa"]).unwrap_err().contains("needs --device"));
}

#[test]
fn each_stage_prints() {
    let folder = Folder::new();
    assert!(folder.compile(&["--emit", "llvm"]).unwrap().contains("spir_kernel void @scale"));
    let ir = folder.compile(&["--emit", "ir", "--kernel", "pair"]).unwrap();
    assert!(ir.contains("kernel \"pair\"") && !ir.contains("scale"), "{ir}");
    assert!(folder.compile(&["--emit", "asm"]).unwrap().contains("send"));

    let after = |pass| folder.compile(&["--print-after", pass]).unwrap();
    assert!(after("optimize").contains("fmul <4 x float>") && !after("scalarize").contains("fmul <"));
    assert!(after("lower-intrinsics").contains("getelementptr") && !after("remove-gep").contains("getelementptr"));
    assert!(after("merge-load-store").contains("; after merge-load-store"));
}

#[test]
fn stats_are_a_line_of_json_for_each_kernel() {
    let stats = Folder::new().compile(&["--stats"]).unwrap();
    let lines: Vec<serde_json::Value> = stats.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(lines.iter().map(|line| line["kernel"].as_str().unwrap()).collect::<Vec<_>>(), ["scale", "pair"]);
    for line in lines {
        let number = |key: &str| line[key].as_u64().unwrap();
        assert!(number("simd") >= 8 && number("instructions") > number("sends") && number("spill_bytes") == 0);
    }
}

#[test]
fn mistakes_are_named() {
    let folder = Folder::new();
    let undefined = folder.cruller(&["compile", "my kernels.cl", "--device", "ivb"]).unwrap_err();
    assert!(undefined.contains("my kernels.cl:2:66: error: use of undeclared identifier 'FACTOR'"), "{undefined}");
    assert!(folder.cruller(&["compile", "absent.cl", "--device", "ivb"]).unwrap_err().contains("absent.cl"));
    assert!(folder.compile(&["--emit", "isa"]).unwrap_err().contains("--kernel takes scale, pair"));
    assert!(folder.compile(&["--kernel", "other"]).unwrap_err().contains("no kernel 'other'"));
    assert!(folder.compile(&["--print-after", "other"]).unwrap_err().contains("remove-gep"));
}
