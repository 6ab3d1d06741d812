//! `cruller witness`: which of the forms that we emit another driver has used on the model.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use cruller_cli::Driver;
use cruller_cli::output::Stdout;

#[derive(clap::Args)]
pub struct Arguments {
    /// Filled by `cruller run --forms`; `./test --full` leaves target/forms
    directory: PathBuf,
    /// List the forms that have a witness too
    #[arg(long)]
    all: bool,
}

fn forms_of(driver: Driver, directory: &Path) -> Result<BTreeSet<String>> {
    let path = driver.forms_in(directory);
    match fs::read_to_string(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(BTreeSet::new()),
        text => {
            Ok(text.with_context(|| format!("cannot read {}", path.display()))?.lines().map(str::to_owned).collect())
        }
    }
}

pub fn run(Arguments { directory, all }: Arguments) -> Result<ExitCode> {
    let ours = &forms_of(Driver::Cruller, &directory)? | &forms_of(Driver::CrullerDrm, &directory)?;
    ensure!(!ours.is_empty(), "{} has no forms of ours; `cruller run --forms` collects them", directory.display());
    let (intel, mesa) = (forms_of(Driver::Intel, &directory)?, forms_of(Driver::Mesa, &directory)?);

    let (out, mut counts) = (&mut Stdout, BTreeMap::<_, [usize; 2]>::new());
    for line in &ours {
        let (group, form) = line.rsplit_once('\t').with_context(|| format!("`{line}` is not a form"))?;
        let witness = match (intel.contains(line), mesa.contains(line)) {
            (true, true) => Some("both"),
            (true, false) => Some("Intel"),
            (false, true) => Some("Mesa"),
            (false, false) => None,
        };
        let [witnessed, emitted] = counts.entry(group).or_default();
        (*witnessed, *emitted) = (*witnessed + usize::from(witness.is_some()), *emitted + 1);
        if all || witness.is_none() {
            writeln!(out, "{group}\t{}\t{form}", witness.unwrap_or("none"))?;
        }
    }
    writeln!(out)?;
    for (group, [witnessed, emitted]) in counts {
        writeln!(out, "{group}\t{witnessed} of {emitted} forms have a witness")?;
    }
    Ok(ExitCode::SUCCESS)
}
