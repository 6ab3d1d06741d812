use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use cruller_tests::{Outcome, finish};

use crate::{TARGETS, User, check_case, expect, launched};

const ROWS: u32 = 300;

type Function = fn(f64) -> f64;

/// A column's formula of `x`, the name of its kernel, and its value.
const COLUMNS: [(&str, &str, Function); 3] = [
    ("TAN(x)+COS(x)", "Tan_Cos", |x| x.tan() + x.cos()),
    ("POWER(x;1.7)/EXP(x/9)", "Power", |x| x.powf(1.7) / (x / 9.).exp()),
    ("LN(x)*ATAN(x)", "Ln_", |x| x.ln() * x.atan()),
];

/// On the model, LibreOffice's first benchmark takes long and prefers the CPU. So a `soffice` that comes first on the
/// path stores a score in the profile that `-env:UserInstallation` names.
pub fn with_a_stored_score(user: &User, command: &mut Command) {
    let clinfo = finish(user.command("clinfo").arg("--raw")).stdout;
    let query = |name| clinfo.lines().find_map(|line| Some(line.split_once(name)?.1.trim())).unwrap();
    let gpu = format!("<name>{}</name><driver>{}</driver>", query("CL_DEVICE_NAME"), query("CL_DRIVER_VERSION"));
    let scores = format!(
        "<profile><version>LibreOffice v1</version>\
         <device><type>opencl</type>{gpu}<time>1</time><errors>false</errors></device>\
         <device><type>native</type><time>2</time><errors>false</errors></device></profile>"
    );
    user.write("bin/opencl_profile.xml", scores);
    // A profile's first start empties its cache.
    let script = r#"#!/bin/sh
        env -u SC_FORCE_CALCULATION SAL_DISABLE_OPENCL=1 /usr/bin/soffice "$1" --headless --terminate_after_init
        install -D -t "${1#*file://}/cache" "${0%/*}/opencl_profile.xml"
        exec /usr/bin/soffice "$@""#;
    user.write("bin/soffice", script);
    let directory = user.home.path().join("bin");
    std::fs::set_permissions(directory.join("soffice"), PermissionsExt::from_mode(0o755)).unwrap();
    command.env("PATH", format!("{}:{}", directory.display(), env!("PATH"))).env("CRULLER_FP64", "emulate");
}

fn argument(row: u32) -> f64 {
    f64::from(row) / 8.
}

fn sheet() -> String {
    let row = |row| {
        let cell = |formula: &str| {
            format!(r#"<t:table-cell t:formula="f:={}"/>"#, formula.replace('x', &format!("[.A{row}]")))
        };
        let cells: String = COLUMNS.iter().map(|(formula, ..)| cell(formula)).collect();
        format!(
            r#"<t:table-row><t:table-cell office:value-type="float" office:value="{}"/>{cells}</t:table-row>"#,
            argument(row)
        )
    };
    let names = "urn:oasis:names:tc:opendocument:xmlns";
    format!(
        r#"<?xml version="1.0"?><office:document office:mimetype="application/vnd.oasis.opendocument.spreadsheet"
            xmlns:office="{names}:office:1.0" xmlns:t="{names}:table:1.0" xmlns:f="{names}:of:1.2"><office:body>
        <office:spreadsheet><t:table>{}</t:table></office:spreadsheet></office:body></office:document>"#,
        (1..=ROWS).map(row).collect::<String>()
    )
}

/// The two settings of docs/applications.md.
const SETTINGS: &str = r#"<oor:items xmlns:oor="http://openoffice.org/2001/registry">
    <item oor:path="/org.openoffice.Office.Common/Misc">
        <prop oor:name="UseOpenCL" oor:op="fuse"><value>true</value></prop>
        <prop oor:name="OpenCLAllowList" oor:op="fuse"><value><it>//The Cruller project//</it></value></prop>
    </item></oor:items>"#;

fn recalculates(user: &User) -> Outcome {
    user.write("sheet.fods", sheet());
    user.write("profile/user/registrymodifications.xcu", SETTINGS);
    let mut command = user.command("soffice");
    command.arg(format!("-env:UserInstallation=file://{}/profile", user.home.path().display()));
    command.args(["--headless", "--convert-to", "csv", "sheet.fods"]).env("SC_FORCE_CALCULATION", "opencl");
    with_a_stored_score(user, &mut command);
    let finished = finish(&mut command);
    launched(&finished, &COLUMNS.map(|(_, kernel, _)| kernel))?;

    let table = String::from_utf8(user.read("sheet.csv")?).unwrap();
    expect(&finished, table.lines().count() == ROWS as usize, "rows are missing")?;
    table.lines().zip(1..).try_for_each(|(line, row)| {
        let wanted = COLUMNS.map(|(.., function)| function(argument(row)));
        let found: Vec<f64> = line.split(',').skip(1).flat_map(str::parse).collect();
        let near =
            found.iter().zip(wanted).filter(|&(found, wanted)| (found - wanted).abs() < 1e-12 * (1. + wanted.abs()));
        expect(&finished, near.count() == COLUMNS.len(), &format!("row {row} is {line}, not {wanted:?}"))
    })
}

#[test]
fn calc_computes_a_sheet_in_doubles() {
    check_case("libreoffice", &TARGETS, recalculates);
}
