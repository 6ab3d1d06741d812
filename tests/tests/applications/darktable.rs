use std::fmt::Write;

use cruller_tests::{Finished, Outcome, finish, report};

use crate::{TARGETS, User, check_case, expect, launched};

const WIDTH: usize = 160;
const HEIGHT: usize = 120;

/// Each module's name, the version of its parameters, and those as darktable 4.2 lays them out: floats have a point.
const EDITS: [(&str, u32, &str); 11] = [
    ("exposure", 6, "0 0.01 -0.3 50. -4. 0"),
    ("graduatednd", 1, "0.7 20. 30. 50. 0.1 0.2"),
    ("diffuse", 2, "1 0. 4 1. 0. 1. 1. 1. 1. 0. -0.25 0.125 -0.5 0.25 0"),
    ("shadhi", 5, "0 10. 50. 0. -50. 0. 50. 100. 50. 127 0.000001 0"),
    ("bilat", 3, "1 0.5 0.5 0.25 0.5"),
    ("colisa", 1, "0.1 0.05 -0.1"),
    ("colorcorrection", 1, "3. 5. -2. -4. 0.9"),
    ("colorcontrast", 2, "0.9 0. 0.8 0. 1"),
    ("velvia", 2, "15. 1."),
    ("vibrance", 2, "10."),
    ("splittoning", 1, "0. 0.2 0.2 0.2 0.5 33."),
];

fn history() -> String {
    let word = |number: &str| number.parse().unwrap_or_else(|_| number.parse::<f32>().unwrap().to_bits());
    let mut items = String::new();
    for (index, (module, version, numbers)) in EDITS.iter().enumerate() {
        let bytes: String = numbers.split(' ').map(|number| format!("{:08x}", word(number).swap_bytes())).collect();
        let edit = format!(r#"darktable:operation="{module}" darktable:modversion="{version}""#);
        writeln!(items, r#"<rdf:li darktable:num="{index}" darktable:enabled="1" {edit} darktable:params="{bytes}"/>"#)
            .unwrap();
    }
    format!(
        r#"<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
        <rdf:Description rdf:about="" xmlns:darktable="http://darktable.sf.net/" darktable:xmp_version="4"
            darktable:auto_presets_applied="1" darktable:iop_order_version="2" darktable:history_end="{}">
        <darktable:history><rdf:Seq>{items}</rdf:Seq></darktable:history></rdf:Description></rdf:RDF></x:xmpmeta>"#,
        EDITS.len()
    )
}

/// Gradients, waves and edges, as a portable float map.
fn picture() -> Vec<u8> {
    let pixel = |index: usize| {
        let (x, y) = ((index % WIDTH) as f32, (index / WIDTH) as f32);
        let square = ((x / 20.).floor() + (y / 20.).floor()) % 2.;
        [0.1 + x / 250., 0.4 + 0.3 * (x * y / 300.).sin(), 0.15 + 0.3 * square + y / 400.]
    };
    let header = format!("PF\n{WIDTH} {HEIGHT}\n-1.0\n");
    header.bytes().chain((0..WIDTH * HEIGHT).flat_map(pixel).flat_map(f32::to_le_bytes)).collect()
}

/// The exported samples, from 0 to 255.
fn export(user: &User, name: &str, options: &[&str]) -> Result<(Finished, Vec<f32>), String> {
    let output = format!("{name}.ppm");
    let mut command = user.command("darktable-cli");
    command.args(["in.pfm", "in.xmp", &output, "--core", "--configdir", name, "--library", ":memory:"]);
    let finished = finish(command.args(options));
    finished.succeeded()?;
    let file = user.read(&output)?;
    let samples = file[file.len() - 6 * WIDTH * HEIGHT..].as_chunks().0.iter();
    Ok((finished, samples.map(|&bytes| f32::from(u16::from_be_bytes(bytes)) / 257.).collect()))
}

fn edits_on_the_gpu(user: &User) -> Outcome {
    user.write("in.pfm", picture());
    user.write("in.xmp", history());
    let (_, on_cpu) = export(user, "cpu", &["--disable-opencl"])?;
    let options = ["-d", "perf", "--conf", "opencl=true", "--conf", "opencl_scheduling_profile=very fast GPU"];
    let (finished, on_gpu) = export(user, "gpu", &options)?;
    launched(&finished, &[])?;
    let count = |place: &str| finished.stdout.matches(&format!("' on {place},")).count();
    // The colour profiles of input and output are modules too.
    expect(&finished, (count("GPU"), count("CPU")) == (EDITS.len() + 2, 0), "not every module ran on the GPU")?;
    let errors: Vec<_> = on_cpu.iter().zip(&on_gpu).map(|(cpu, gpu)| (cpu - gpu).abs()).collect();
    let (mean, worst) = (errors.iter().sum::<f32>() / errors.len() as f32, errors.into_iter().fold(0., f32::max));
    report(&format!("darktable on {} differs from the CPU by {mean:.3} of 255, and at most {worst:.2}", user.target));
    let midtones = on_cpu.iter().filter(|sample| (20. ..235.).contains(*sample)).count();
    expect(&finished, midtones > on_cpu.len() / 2, "the edits leave too little to compare")?;
    expect(&finished, mean < 0.1 && worst < 1., "the exports differ")
}

#[test]
fn an_export_through_many_modules_matches_the_cpus() {
    check_case("darktable", &TARGETS, edits_on_the_gpu);
}
