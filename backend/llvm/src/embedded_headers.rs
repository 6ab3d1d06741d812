//! The headers of `clCompileProgram`, as an overlay on clang's file system.
//!
//! A header's name never becomes the name of a real file, so it may hold anything, such as `..` or a leading `/`.

use crate::clang::named_source;
use crate::clang_process::private_directory;
use cruller_abi::protocol::Header;
use serde_json::json;
use std::io;
use std::path::{Component, Path, PathBuf};
use std::process::Command;

pub struct Overlay {
    directory: tempfile::TempDir,
    /// Where each header appears to be.
    paths: Vec<PathBuf>,
}

impl Overlay {
    pub fn new(headers: &[Header]) -> io::Result<Self> {
        let mut overlay = Self { directory: private_directory()?, paths: Vec::new() };
        std::fs::create_dir(overlay.root())?;
        let mut entries = Vec::new();
        // No `#include` can name a directory.
        for header in headers.iter().filter(|header| Path::new(&header.name).file_name().is_some()) {
            let file = overlay.directory.path().join(entries.len().to_string());
            std::fs::write(&file, named_source(&header.text, &header.name))?;
            let path = without_dots(&overlay.root().join(&header.name));
            let (name, contents) = (path.to_string_lossy(), file.to_string_lossy());
            entries.push(json!({ "type": "file", "name": name, "external-contents": contents }));
            overlay.paths.push(path);
        }
        let description = json!({ "version": 0, "use-external-names": false, "roots": entries });
        std::fs::write(overlay.description(), description.to_string())?;
        Ok(overlay)
    }

    /// The directory that the names start from.
    pub fn root(&self) -> PathBuf {
        self.directory.path().join("embedded")
    }

    fn description(&self) -> PathBuf {
        self.directory.path().join("overlay")
    }

    /// Puts the headers first in both search paths, and `source_dir` next for quoted names.
    pub fn add_to(&self, clang: &mut Command, source_dir: &Path) {
        clang.arg("-ivfsoverlay").arg(self.description()).arg("-I").arg(self.root());
        clang.arg("-iquote").arg(self.root()).arg("-iquote").arg(source_dir);
    }

    pub fn holds(&self, path: &Path) -> bool {
        self.paths.contains(&without_dots(path))
    }
}

/// As clang's overlay reads a path.
fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => drop(plain.pop()),
            other => plain.push(other),
        }
    }
    plain
}
