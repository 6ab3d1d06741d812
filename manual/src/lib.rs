//! Man pages and shell completions, from each program's own arguments, so that they cannot fall behind.

#![forbid(unsafe_code)]

use clap::{Command, Parser};
use clap_complete::{Generator, Shell};
use clap_mangen::Man;
use std::path::Path;
use std::{env, fs, io, process};

/// Where each shell looks, below a `share` directory.
const COMPLETIONS: [(Shell, &str); 3] = [
    (Shell::Bash, "bash-completion/completions"),
    (Shell::Fish, "fish/vendor_completions.d"),
    (Shell::Zsh, "zsh/site-functions"),
];

/// Parses the command line. But for `--write-manual SHARE`, which the installers use, it fills that directory and exits.
pub fn parse<T: Parser>() -> T {
    match &env::args_os().skip(1).collect::<Vec<_>>()[..] {
        [flag, share] if flag == "--write-manual" => {
            if let Err(error) = write(T::command(), share.as_ref()) {
                eprintln!("cannot write the manual into {}: {error}", share.display());
                process::exit(1);
            }
            process::exit(0)
        }
        _ => T::parse(),
    }
}

fn write(command: Command, share: &Path) -> io::Result<()> {
    let name = command.get_name().to_owned();
    let typed = command.get_bin_name().unwrap_or(&name).to_owned();
    let mut command = command.bin_name(&typed).disable_help_subcommand(true);
    command.build();
    let pages = share.join("man/man1");
    fs::create_dir_all(&pages)?;
    for command in command.get_subcommands().filter(|subcommand| !subcommand.is_hide_set()).chain([&command]) {
        Man::new(command.clone()).source(concat!("Cruller ", env!("CARGO_PKG_VERSION"))).generate_to(&pages)?;
    }
    // Users do not type the name of a program that stands behind another's subcommand.
    if typed != name {
        return Ok(());
    }
    for (shell, directory) in COMPLETIONS {
        let directory = share.join(directory);
        fs::create_dir_all(&directory)?;
        shell.try_generate(&command, &mut fs::File::create(directory.join(shell.file_name(&name)))?)?;
    }
    Ok(())
}
