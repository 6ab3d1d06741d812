//! piglit's generated tests of GLSL's operators and functions, doubles included, recast so that they draw nothing.
//!
//! Each keeps its expression, operands and expected values. Its colour goes to a buffer, and its operands seem to differ
//! by lane, so that Mesa computes in whole registers as we do.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use cruller_tests::piglit;

use crate::Script;

const DECLARATIONS: &str = "layout(local_size_x = 16) in;
layout(std430, binding = 0) buffer Colors { vec4 colors[]; };
uniform uint first_lane;
";
/// One in each quarter of the lanes, since an instruction on doubles covers as few as four.
const PROBED_LANES: [usize; 4] = [0, 6, 9, 15];

pub fn scripts(step: usize) -> Vec<Script> {
    let list = |(specification, stage): (&str, &'static str)| {
        let directory = format!("generated_tests/spec/{specification}/execution/built-in-functions");
        let files = piglit::files_in(&piglit::installed(&directory), &["shader_test"]);
        files.into_iter().filter(move |file| file.file_name().unwrap().to_string_lossy().starts_with(stage))
    };
    let files = [("glsl-4.30", "cs-"), ("arb_gpu_shader_fp64", "vs-")].into_iter().flat_map(list);
    files.step_by(step).map(|file| recast(&file)).collect()
}

fn recast(file: &Path) -> Script {
    let text = fs::read_to_string(file).unwrap().replace("tmp_color", "color");
    let (head, rest) = text.split_once("void main()\n{\n").unwrap();
    let (body, test) = (rest.split_once("\n}\n").unwrap().0, rest.split_once("[test]").unwrap().1);

    let (mut declarations, mut main) = (DECLARATIONS.to_owned(), "vec4 color;\n".to_owned());
    for (ty, name) in
        head.lines().filter_map(|line| line.strip_prefix("uniform ")?.trim_end_matches(';').split_once(' '))
    {
        writeln!(declarations, "uniform {ty} {name};").unwrap();
        if name.starts_with("arg") {
            writeln!(main, "{ty} {name} = gl_LocalInvocationIndex >= first_lane ? {name} : {ty}(0);").unwrap();
        }
    }
    let is_for_drawing = |line: &&str| ["gl_Position", "coord", "vec4 color"].iter().any(|word| line.contains(word));
    main.extend(body.lines().filter(|line| !is_for_drawing(line)));
    main += "colors[gl_LocalInvocationIndex] = color;";

    let mut commands = "ssbo 0 256\n".to_owned();
    for line in test.lines() {
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["uniform", _, name, ..] if name != "tex" => writeln!(commands, "{line}").unwrap(),
            ["probe", _, _, _, red, green, blue, ..] => {
                commands += "compute 1 1 1\n";
                for lane in PROBED_LANES {
                    for (offset, value) in (16 * lane..).step_by(4).zip([red, green, blue]) {
                        writeln!(commands, "probe ssbo float 0 {offset} == {value}").unwrap();
                    }
                }
            }
            _ => {}
        }
    }
    Script::new(file.file_stem().unwrap().to_string_lossy().into_owned(), &declarations, &main, &commands)
}
