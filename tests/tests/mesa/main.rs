//! Mesa's GL compute shaders on the model. They are the outside witness for the GPUs that Intel's driver never had.

mod built_ins;
mod own_shaders;

use std::fs;

use cruller_tests::{Outcome, Target, check_suite, finish, is_full, piglit};
use rayon::prelude::*;

/// A test in the language of piglit's `shader_runner`.
struct Script {
    name: String,
    text: String,
}

impl Script {
    /// A compute shader with one buffer, which `declarations` and `commands` know as binding 0. Ivy Bridge stops at GL 4.2.
    fn new(name: String, declarations: &str, main: &str, commands: &str) -> Self {
        let extensions = ["compute_shader", "shader_storage_buffer_object"];
        let extensions = extensions.map(|name| format!("#extension GL_ARB_{name} : require\n")).concat();
        let shader = format!("{extensions}{declarations}\nvoid main() {{\n{main}\n}}");
        Self { name, text: format!("[require]\nGLSL >= 4.20\n\n[compute shader]\n{shader}\n\n[test]\n{commands}") }
    }

    /// It passes only if it also fails with the EUs switched off.
    fn run(&self, target: Target) -> Outcome {
        let file = tempfile::Builder::new().suffix(".shader_test").tempfile().unwrap();
        fs::write(&file, &self.text).unwrap();
        let run = |eus| {
            let mut command = target.command(piglit::installed("bin/shader_runner"));
            command.arg(file.path()).args(["-auto", "-fbo"]).env("MESA_SHADER_CACHE_DISABLE", "true");
            finish(command.env("CRULLER_MODEL_EUS", eus))
        };
        let finished = run("on");
        piglit::passes(&finished).and_then(|_| finished.computed())?;
        if piglit::passes(&run("off")).is_ok() { Err("it passes with the EUs off".to_owned()) } else { Ok(()) }
    }
}

/// piglit's own compute tests, less those that draw to show their result.
fn hand_written() -> Vec<Script> {
    let directories = ["arb_compute_shader/execution", "arb_compute_variable_group_size/execution"];
    let list = |directory| piglit::files_in(&piglit::installed(&format!("tests/spec/{directory}")), &["shader_test"]);
    let read = |path: std::path::PathBuf| {
        let (suite, stem) = (path.ancestors().nth(2).unwrap().file_name().unwrap(), path.file_stem().unwrap());
        Script { name: format!("{}@{}", suite.display(), stem.display()), text: fs::read_to_string(&path).unwrap() }
    };
    let draws = |script: &Script| script.text.contains("probe rgb") || script.text.contains("probe all");
    directories.into_iter().flat_map(list).map(read).filter(|script| !draws(script)).collect()
}

fn check(device: &'static str) {
    let target = Target::mesa(device);
    // Primes, so that the samples keep in step with no list of types.
    let (step, generated_step) = if is_full() { (1, 3) } else { (5, 131) };
    let mut scripts: Vec<_> = hand_written().into_iter().step_by(step).collect();
    scripts.extend(built_ins::scripts(generated_step));
    scripts.extend(own_shaders::scripts());
    let outcomes: Vec<_> = scripts.par_iter().map(|script| (script.name.clone(), script.run(target))).collect();
    let passes = outcomes.iter().filter(|(_, outcome)| outcome.is_ok()).count();
    check_suite("mesa", target, outcomes);
    assert!(passes >= 40, "only {passes} tests pass on {target}");
}

#[test]
fn ivb() {
    check("ivb");
}

#[test]
fn hsw() {
    check("hsw");
}

#[test]
fn chv() {
    check("chv");
}
