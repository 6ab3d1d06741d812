//! The disk cache of compiled programs. Processes share it without locks, and a faulty entry is a miss.

use super::dependencies::Dependencies;
use cruller_abi::protocol::{Request, Response};
use cruller_abi::{BuildId, Program};
use rustix::process::{Resource, getrlimit};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// There are 16 shards, so that trimming after a store reads a sixteenth of the cache.
const SHARD_BYTES: u64 = 32 << 20;
const SUFFIX: &str = ".program";

pub struct Cache {
    directory: PathBuf,
    shard_bytes: u64,
}

#[derive(PartialEq)]
pub struct Key(blake3::Hash);

impl Key {
    pub fn new(build_id: BuildId, request: &Request) -> Self {
        // The directory matters only to a source that includes files, so it is checked with those.
        let Request { input, headers, product, options, working_dir: _, device_id, fp64, debug, dump: _ } = request;
        let parts = (build_id.0, input, headers, product, options, device_id, fp64, debug);
        Self(postcard::to_io(&parts, blake3::Hasher::new()).expect("hashing cannot fail").finalize())
    }

    /// Covers the key too, so that an entry under another's name is a damaged one.
    fn checksum(&self, body: &[u8]) -> blake3::Hash {
        blake3::keyed_hash(self.0.as_bytes(), body)
    }
}

#[derive(Serialize, Deserialize)]
struct Entry<'a> {
    dependencies: Dependencies,
    program: Cow<'a, Program>,
    log: Cow<'a, str>,
}

impl Cache {
    pub fn new(directory: PathBuf) -> Self {
        Self { directory, shard_bytes: SHARD_BYTES }
    }

    /// The shard's directory, and the entry's file in it.
    fn paths(&self, key: &Key) -> (PathBuf, PathBuf) {
        let name = key.0.to_hex();
        let shard = self.directory.join(&name[..1]);
        let file = shard.join(format!("{name}{SUFFIX}"));
        (shard, file)
    }

    pub fn load(&self, key: &Key, request: &Request) -> Option<(Program, String)> {
        let (_, path) = self.paths(key);
        let bytes = fs::read(&path).ok()?;
        let (_, body) = bytes.split_first_chunk().filter(|(checksum, body)| key.checksum(body) == **checksum)?;
        let entry: Entry = postcard::from_bytes(body).ok()?;
        if !entry.dependencies.are_unchanged(request) {
            return None;
        }
        // Trimming goes by this time. In a read-only cache there is no trimming either.
        let _ = File::open(&path).and_then(|file| file.set_modified(SystemTime::now()));
        Some((entry.program.into_owned(), entry.log.into_owned()))
    }

    /// Stores the result of a build that succeeded, if a later build can tell whether it still holds.
    pub fn store(&self, key: &Key, request: &Request, response: &Response, started: SystemTime) -> io::Result<()> {
        let Ok(program) = &response.result else { return Ok(()) };
        let Some(dependencies) = Dependencies::of(request, response, started) else { return Ok(()) };
        let entry = Entry { dependencies, program: Cow::Borrowed(program), log: Cow::Borrowed(&response.log) };
        let body = postcard::to_stdvec(&entry).map_err(io::Error::other)?;
        // A write past `ulimit -f` would end the application with SIGXFSZ.
        let largest_file = getrlimit(Resource::Fsize).current.unwrap_or(u64::MAX);
        if (blake3::OUT_LEN + body.len()) as u64 > self.shard_bytes.min(largest_file) {
            return Ok(());
        }

        let (shard, path) = self.paths(key);
        DirBuilder::new().recursive(true).mode(0o700).create(&shard)?;
        // A file that a killed process leaves half written has the suffix too, so trimming removes it in time.
        let mut file = tempfile::Builder::new().suffix(SUFFIX).tempfile_in(&shard)?;
        file.write_all(key.checksum(&body).as_bytes())?;
        file.write_all(&body)?;
        // The kernel's own stamp lags by up to a tick, which would rank the entry behind one just loaded.
        file.as_file().set_modified(SystemTime::now())?;
        file.persist(path)?;
        self.trim(&shard)
    }

    /// Removes the entries used longest ago until the shard fits.
    fn trim(&self, shard: &Path) -> io::Result<()> {
        let describe = |file: fs::DirEntry| {
            let metadata = file.metadata().ok().filter(|_| file.file_name().to_string_lossy().ends_with(SUFFIX))?;
            Some((metadata.modified().ok()?, metadata.len(), file.path()))
        };
        let mut entries: Vec<_> = fs::read_dir(shard)?.flatten().filter_map(describe).collect();
        entries.sort_by(|a, b| b.cmp(a));
        let mut total = 0;
        for (_, bytes, path) in entries {
            total += bytes;
            if total > self.shard_bytes {
                // Another process may have removed it first.
                let _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use cruller_abi::binary::BinaryType;
    use cruller_abi::protocol::{Failure, Header, Input};
    use std::time::Duration;

    const BUILD: BuildId = BuildId([1; 16]);

    fn request(text: &str) -> Request {
        Request::new(Input::Source { text: text.into(), name: "k.cl".into() }, 0x1912)
    }

    fn keys_of_one_shard() -> impl Iterator<Item = Key> {
        (0..).map(|n: u32| Key::new(BUILD, &request(&n.to_string()))).filter(|key| key.0.to_hex().starts_with('0'))
    }

    fn store(cache: &Cache, key: &Key, bitcode: Vec<u8>) -> io::Result<()> {
        let result = Ok(Program { bitcode, ..Program::default() });
        let response = Response { result, ..Response::failed(Failure::Build, "a warning".into()) };
        cache.store(key, &request(""), &response, SystemTime::now())
    }

    fn load(cache: &Cache, key: &Key) -> Option<Vec<u8>> {
        let (program, log) = cache.load(key, &request(""))?;
        assert_eq!(log, "a warning");
        Some(program.bitcode)
    }

    #[test]
    fn everything_that_shapes_the_code_is_in_the_key() {
        let base = request("a");
        let debug = "simd8".parse().unwrap();
        let others = [
            Key::new(BuildId([2; 16]), &base),
            Key::new(BUILD, &request("b")),
            Key::new(BUILD, &Request { options: "-DX".into(), ..base.clone() }),
            Key::new(BUILD, &Request { device_id: 0x0162, ..base.clone() }),
            Key::new(BUILD, &Request { product: BinaryType::Object, ..base.clone() }),
            Key::new(BUILD, &Request { headers: vec![Header { name: "a.h".into(), text: vec![] }], ..base.clone() }),
            Key::new(BUILD, &Request { fp64: cruller_abi::language::Fp64::Emulate, ..base.clone() }),
            Key::new(BUILD, &Request { debug, ..base.clone() }),
        ];
        assert!(!others.contains(&Key::new(BUILD, &base)));
    }

    #[test]
    fn an_entry_that_is_cut_or_changed_anywhere_or_misnamed_is_a_miss() {
        let directory = tempfile::tempdir().unwrap();
        let (cache, keys) = (Cache::new(directory.path().into()), Vec::from_iter(keys_of_one_shard().take(2)));
        store(&cache, &keys[0], vec![9; 20]).unwrap();
        let whole = fs::read(cache.paths(&keys[0]).1).unwrap();
        let load_from = |key, bytes: &[u8]| {
            fs::write(cache.paths(key).1, bytes).unwrap();
            load(&cache, key)
        };
        for at in 0..whole.len() {
            let mut changed = whole.clone();
            changed[at] ^= 1;
            assert_eq!([load_from(&keys[0], &whole[..at]), load_from(&keys[0], &changed)], [None, None], "at {at}");
        }
        assert_eq!([load_from(&keys[0], &whole), load_from(&keys[1], &whole)], [Some(vec![9; 20]), None]);
    }

    #[test]
    fn an_entry_that_is_being_replaced_is_always_whole() {
        let directory = tempfile::tempdir().unwrap();
        let (cache, key) = (&Cache::new(directory.path().into()), &Key::new(BUILD, &request("")));
        std::thread::scope(|scope| {
            for writer in 1..=4 {
                scope.spawn(move || {
                    for _ in 0..50 {
                        store(cache, key, vec![writer; 5000 * usize::from(writer)]).unwrap();
                        let found = load(cache, key).unwrap();
                        assert!(found == vec![found[0]; 5000 * usize::from(found[0])]);
                    }
                });
            }
        });
    }

    #[test]
    fn a_full_shard_loses_what_was_used_longest_ago() {
        let directory = tempfile::tempdir().unwrap();
        let cache = Cache { directory: directory.path().into(), shard_bytes: 2500 };
        let keys = Vec::from_iter(keys_of_one_shard().take(4));
        let age = |path: &Path, seconds| {
            File::open(path).unwrap().set_modified(SystemTime::now() - Duration::from_secs(seconds)).unwrap();
        };
        for (seconds, key) in [(200, &keys[0]), (100, &keys[1])] {
            store(&cache, key, vec![9; 1000]).unwrap();
            age(&cache.paths(key).1, seconds);
        }
        let [half_written, foreign] = [".tmp123.program", "notes"].map(|name| directory.path().join("0").join(name));
        for path in [&half_written, &foreign] {
            fs::write(path, [0; 500]).unwrap();
            age(path, 300);
        }
        assert!(load(&cache, &keys[0]).is_some());
        store(&cache, &keys[2], vec![9; 1000]).unwrap();
        // It would fit no shard, so it displaces nothing.
        store(&cache, &keys[3], vec![9; 2500]).unwrap();
        assert_eq!(Vec::from_iter(keys.iter().map(|key| load(&cache, key).is_some())), [true, false, true, false]);
        assert!(!half_written.exists() && foreign.exists());
    }
}
