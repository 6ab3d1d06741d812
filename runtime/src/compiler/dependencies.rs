//! The files that a build depended on, and whether they are still as they were.

use cruller_abi::options::include_dirs;
use cruller_abi::protocol::{Input, Request, Response};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

#[derive(Serialize, Deserialize)]
pub struct Dependencies {
    working_dir: OsString,
    /// Each with the hash of its contents.
    headers: Vec<(OsString, [u8; 32])>,
    /// Where a new file might be included in place of one of the headers.
    vacancies: Vec<OsString>,
    /// Each with its size and time, since hashing LLVM would take longer than a build.
    tools: Vec<(OsString, (u64, SystemTime))>,
}

impl Dependencies {
    /// `None` if they cannot be listed, or have changed since the build `started`.
    pub fn of(request: &Request, response: &Response, started: SystemTime) -> Option<Self> {
        let source = if let Input::Source { text, .. } = &request.input { text.as_slice() } else { &[] };
        let embedded = request.headers.iter().map(|header| header.text.as_slice());
        if embedded.chain([source, request.options.as_encoded_bytes()]).any(has_unlisted_inputs) {
            return None;
        }
        let mut headers = Vec::new();
        for header in &response.includes {
            let text = fs::read(header).ok().filter(|text| !has_unlisted_inputs(text))?;
            fs::metadata(header).ok().filter(|file| !has_changed_since(file, started))?;
            headers.push((header.clone(), blake3::hash(&text).into()));
        }
        let mut vacancies = Vec::new();
        for place in rivals(request, &response.includes) {
            match fs::metadata(&place).ok().filter(Metadata::is_file) {
                Some(file) if has_changed_since(&file, started) => return None,
                // The compiler passed it over.
                Some(_) => {}
                None => vacancies.push(place.into()),
            }
        }
        let tools = response.tools.iter().map(|tool| Some((tool.clone(), size_and_time(tool)?)));
        Some(Self {
            working_dir: request.working_dir.clone(),
            headers,
            vacancies,
            tools: tools.collect::<Option<_>>()?,
        })
    }

    pub fn are_unchanged(&self, request: &Request) -> bool {
        (self.headers.is_empty() || self.working_dir == request.working_dir)
            && self.tools.iter().all(|(tool, known)| size_and_time(tool) == Some(*known))
            && !self.vacancies.iter().any(|place| Path::new(place).is_file())
            && self.headers.iter().all(|(header, hash)| fs::read(header).is_ok_and(|text| blake3::hash(&text) == *hash))
    }
}

/// Whether the preprocessor may consult the clock, or a file that clang does not list as included.
fn has_unlisted_inputs(text: &[u8]) -> bool {
    const WORDS: [&str; 6] = ["__DATE__", "__TIME__", "__TIMESTAMP__", "__has_include", "__has_embed", "system_header"];
    let text = String::from_utf8_lossy(text);
    WORDS.iter().any(|word| text.contains(word))
        || text.split('#').skip(1).any(|rest| rest.trim_start().starts_with("embed"))
}

/// clang lists where it found each header, but not how it was named or where it looked first. So this gives each name
/// that a header may have had, in each directory that may have been searched.
fn rivals(request: &Request, headers: &[OsString]) -> BTreeSet<PathBuf> {
    let working_dir = Path::new(&request.working_dir);
    let mut dirs = BTreeSet::from([working_dir.to_owned()]);
    dirs.extend(include_dirs(&request.options).iter().map(|dir| working_dir.join(dir)));
    dirs.extend(headers.iter().filter_map(|header| Some(Path::new(header).parent()?.to_owned())));
    let mut names = BTreeSet::from_iter(request.headers.iter().map(|header| Path::new(&header.name)));
    for header in headers {
        names.extend(dirs.iter().filter_map(|dir| Path::new(header).strip_prefix(dir).ok()));
    }
    dirs.iter().flat_map(|dir| names.iter().map(|name| dir.join(name))).collect()
}

/// Goes by the time of the inode, since `mv` and `cp -p` keep that of the contents.
fn has_changed_since(file: &Metadata, moment: SystemTime) -> bool {
    let since_epoch = Duration::new(file.ctime().try_into().unwrap_or(0), file.ctime_nsec() as u32);
    SystemTime::UNIX_EPOCH + since_epoch > moment
}

fn size_and_time(path: &OsStr) -> Option<(u64, SystemTime)> {
    let file = fs::metadata(path).ok()?;
    Some((file.len(), file.modified().ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;
    use cruller_abi::protocol::Failure;

    fn of_a_build_with(header: &Path, started: SystemTime) -> Option<Dependencies> {
        let request = Request::new(Input::Source { text: Vec::new(), name: "k.cl".into() }, 0x1912);
        let response = Response { includes: vec![header.into()], ..Response::failed(Failure::Build, String::new()) };
        Dependencies::of(&request, &response, started)
    }

    #[test]
    fn a_header_that_changes_during_the_build_is_noticed_whatever_its_date() {
        let header = tempfile::NamedTempFile::new().unwrap();
        let minute = Duration::from_secs(60);
        for date in [SystemTime::UNIX_EPOCH, SystemTime::now() + minute] {
            header.as_file().set_modified(date).unwrap();
            assert!(of_a_build_with(header.path(), SystemTime::now() - minute).is_none());
            assert!(of_a_build_with(header.path(), SystemTime::now()).is_some());
        }
    }

    #[test]
    fn a_header_that_reads_the_clock_or_unlisted_files_has_no_list() {
        let header = tempfile::NamedTempFile::new().unwrap();
        for (text, has_list) in [
            ("constant char built[] = __TIME__;", false),
            ("#if __has_include(<a.h>)", false),
            ("# embed \"table.bin\"", false),
            ("#pragma GCC system_header", false),
            ("embed(x); // embedded", true),
        ] {
            fs::write(&header, text).unwrap();
            assert_eq!(of_a_build_with(header.path(), SystemTime::now()).is_some(), has_list, "{text}");
        }
    }
}
