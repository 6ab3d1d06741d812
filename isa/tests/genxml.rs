//! Compares every command and state layout, field by field, with Mesa's `genxml`.

use std::fs;
use std::path::Path;

use cruller_isa::commands::{Command, STATE_TABLES, Table};
use cruller_isa::device::Generation::{self, Gen7, Gen8, Gen9, Gen11, Gen75};

/// Fields that only Intel's driver knows. It sets them in the tests that run it on the model.
const NOT_IN_GENXML: &[&str] = &["Thread Preemption Disable", "Sample Tap Discard Disable", "Protected Memory Disable"];

fn attribute<'a>(line: &'a str, name: &str) -> Option<&'a str> {
    line.split_once(&format!(" {name}=\""))?.1.split('"').next()
}

fn number(line: &str, name: &str) -> Option<u32> {
    attribute(line, name).map(|text| text.parse().expect("a decimal attribute"))
}

/// The opening tag of a layout and the tags of its fields. The files have one tag on each line.
fn definition<'a>(xml: &'a str, name: &str) -> Option<(&'a str, Vec<&'a str>)> {
    let is_layout = |line: &str| ["<instruction ", "<struct ", "<register "].iter().any(|tag| line.starts_with(tag));
    let mut lines = xml.lines().map(str::trim);
    let opening = lines.find(|line| is_layout(line) && attribute(line, "name") == Some(name))?;
    Some((opening, lines.take_while(|line| !is_layout(line)).filter(|line| line.starts_with("<field ")).collect()))
}

/// Returns how many fields it compared.
fn compare(xml: &str, generation: Generation, table: &Table) -> usize {
    let place = format!("{} on {generation:?}", table.name);
    let Some((opening, theirs)) = definition(xml, table.name) else {
        assert_eq!(table.dwords(generation), 0, "genxml has no {place}");
        return 0;
    };
    // A command of any length has none here, and our table describes its shortest form.
    let dwords = number(opening, "length").or(number(opening, "bias")).unwrap();
    assert_eq!(table.dwords(generation), dwords as usize, "length of {place}");
    if table.opcode.is_some() {
        let defaults = theirs.iter().filter_map(|line| Some((number(line, "default")?, number(line, "start")?)));
        let header = defaults.fold(0, |header, (value, start)| header | value << start);
        assert_eq!(table.header(generation), header, "header of {place}");
    }
    for field in table.fields.iter().filter(|field| !NOT_IN_GENXML.contains(&field.name)) {
        // Gen8 renames the walker's starting Z to say that a preempted walker resumes from it.
        let line = theirs.iter().find(|line| {
            attribute(line, "name").is_some_and(|name| name.replace("Starting/Resume", "Starting") == field.name)
        });
        // genxml lets a field reach into the dwords of a longer form of its command.
        let bits = line.map(|line| (number(line, "start").unwrap(), number(line, "end").unwrap().min(dwords * 32 - 1)));
        let ours = field.bits(generation).map(|(first, last)| (u32::from(first), u32::from(last)));
        assert_eq!(ours, bits, "{} of {place}", field.name);
        if let Some(line) = line {
            let is_address = matches!(attribute(line, "type"), Some("address" | "offset"));
            assert_eq!(field.is_address, is_address, "type of {} of {place}", field.name);
        }
    }
    table.fields.len()
}

#[test]
fn every_field_lies_where_genxml_puts_it() {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/data/genxml");
    if !directory.is_dir() {
        println!("skipped: {} is absent", directory.display());
        return;
    }
    for (generation, file) in [(Gen7, "7"), (Gen75, "75"), (Gen8, "8"), (Gen9, "9"), (Gen11, "11")] {
        let xml = fs::read_to_string(directory.join(format!("gen{file}.xml"))).unwrap();
        let compared: usize =
            Command::TABLES.iter().chain(STATE_TABLES).map(|table| compare(&xml, generation, table)).sum();
        assert!(compared > 150, "only {compared} fields were compared on {generation:?}");
    }
}
