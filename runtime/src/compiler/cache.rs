//! The disk cache of compiled programs. Processes share it without locks, and a faulty entry is a miss.

use cruller_abi::protocol::{Request, Response};
use cruller_abi::{BuildId, Program};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::ffi::OsString;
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

pub struct Key {
    hash: blake3::Hash,
    /// It matters only to a source that includes files, so it is checked with those and is not part of the hash.
    working_dir: OsString,
}

impl Key {
    pub fn new(build_id: BuildId, request: &Request) -> Self {
        let Request { input, headers, product, options, working_dir, device_id, debug, dump: _ } = request;
        let parts = (build_id.0, input, headers, product, options, device_id, debug);
        let hasher = postcard::to_io(&parts, blake3::Hasher::new()).expect("hashing cannot fail");
        Self { hash: hasher.finalize(), working_dir: working_dir.clone() }
    }
}

#[derive(Serialize, Deserialize)]
struct Entry<'a> {
    working_dir: OsString,
    includes: Vec<(OsString, [u8; 32])>,
    program: Cow<'a, Program>,
    log: Cow<'a, str>,
}

impl Cache {
    pub fn new(directory: PathBuf) -> Self {
        Self { directory, shard_bytes: SHARD_BYTES }
    }

    /// The shard's directory, and the entry's file in it.
    fn paths(&self, key: &Key) -> (PathBuf, PathBuf) {
        let name = key.hash.to_hex();
        let shard = self.directory.join(&name[..1]);
        let file = shard.join(format!("{name}{SUFFIX}"));
        (shard, file)
    }

    pub fn load(&self, key: &Key) -> Option<(Program, String)> {
        let (_, path) = self.paths(key);
        let bytes = fs::read(&path).ok()?;
        let (checksum, body) = bytes.split_first_chunk::<32>()?;
        if blake3::keyed_hash(key.hash.as_bytes(), body) != *checksum {
            return None;
        }
        let entry: Entry = postcard::from_bytes(body).ok()?;
        let is_unchanged = |(header, hash): &(OsString, [u8; 32])| {
            entry.working_dir == key.working_dir
                && fs::read(Path::new(&key.working_dir).join(header)).is_ok_and(|text| blake3::hash(&text) == *hash)
        };
        if !entry.includes.iter().all(is_unchanged) {
            return None;
        }
        // Trimming goes by this time. In a read-only cache there is no trimming either.
        let _ = File::open(&path).and_then(|file| file.set_modified(SystemTime::now()));
        Some((entry.program.into_owned(), entry.log.into_owned()))
    }

    /// Stores the result of a build that succeeded, unless a header has changed since the build `started`.
    pub fn store(&self, key: &Key, response: &Response, started: SystemTime) -> io::Result<()> {
        let Ok(program) = &response.result else { return Ok(()) };
        let mut includes = Vec::new();
        for header in &response.includes {
            let path = Path::new(&key.working_dir).join(header);
            includes.push((header.clone(), *blake3::hash(&fs::read(&path)?).as_bytes()));
            if fs::metadata(&path)?.modified()? > started {
                return Ok(());
            }
        }
        let (program, log) = (Cow::Borrowed(program), Cow::Borrowed(response.log.as_str()));
        let entry = Entry { working_dir: key.working_dir.clone(), includes, program, log };
        let body = postcard::to_stdvec(&entry).map_err(io::Error::other)?;

        let (shard, path) = self.paths(key);
        DirBuilder::new().recursive(true).mode(0o700).create(&shard)?;
        // A file that a killed process leaves half written has the suffix too, so trimming removes it in time.
        let mut file = tempfile::Builder::new().suffix(SUFFIX).tempfile_in(&shard)?;
        file.write_all(blake3::keyed_hash(key.hash.as_bytes(), &body).as_bytes())?;
        file.write_all(&body)?;
        file.persist(path)?;
        self.trim(&shard)
    }

    /// Removes the entries used longest ago until the shard fits. The newest stays, whatever its size.
    fn trim(&self, shard: &Path) -> io::Result<()> {
        let describe = |file: fs::DirEntry| {
            let metadata = file.metadata().ok().filter(|_| file.file_name().to_string_lossy().ends_with(SUFFIX))?;
            Some((metadata.modified().ok()?, metadata.len(), file.path()))
        };
        let mut entries: Vec<_> = fs::read_dir(shard)?.flatten().filter_map(describe).collect();
        entries.sort_by(|a, b| b.cmp(a));
        let mut total = 0;
        for (rank, (_, bytes, path)) in entries.into_iter().enumerate() {
            total += bytes;
            if total > self.shard_bytes && rank > 0 {
                fs::remove_file(path)?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use cruller_abi::binary::BinaryType;
    use cruller_abi::protocol::{Header, Input};
    use std::time::Duration;

    const BUILD: BuildId = BuildId([1; 16]);

    fn request(text: &str, working_dir: &Path) -> Request {
        let input = Input::Source { text: text.into(), name: "k.cl".into() };
        Request { working_dir: working_dir.into(), ..Request::new(input, 0x1912) }
    }

    fn store(cache: &Cache, key: &Key, includes: &[&str]) {
        let program = Program { device_id: 0x1912, kernels: vec![], data: Default::default(), bitcode: vec![9; 1000] };
        let includes = includes.iter().map(OsString::from).collect();
        let response = Response { result: Ok(program), log: "a warning".into(), dump: vec![], includes };
        cache.store(key, &response, SystemTime::now()).unwrap();
    }

    #[test]
    fn everything_that_shapes_the_code_is_in_the_key() {
        let base = request("a", Path::new("/"));
        let debug = "simd8".parse().unwrap();
        let others = [
            Key::new(BuildId([2; 16]), &base),
            Key::new(BUILD, &request("b", Path::new("/"))),
            Key::new(BUILD, &Request { options: "-DX".into(), ..base.clone() }),
            Key::new(BUILD, &Request { device_id: 0x0162, ..base.clone() }),
            Key::new(BUILD, &Request { product: BinaryType::Object, ..base.clone() }),
            Key::new(BUILD, &Request { headers: vec![Header { name: "a.h".into(), text: vec![] }], ..base.clone() }),
            Key::new(BUILD, &Request { debug, ..base.clone() }),
        ];
        assert!(others.iter().all(|other| other.hash != Key::new(BUILD, &base).hash));
    }

    #[test]
    fn a_changed_header_another_directory_or_damage_is_a_miss() {
        let directory = tempfile::tempdir().unwrap();
        let (cache, header) = (Cache::new(directory.path().join("cache")), directory.path().join("a.h"));
        let key = Key::new(BUILD, &request("a", directory.path()));
        fs::write(&header, "1").unwrap();
        store(&cache, &key, &["a.h"]);
        assert_eq!(cache.load(&key).unwrap().1, "a warning");
        assert!(cache.load(&Key::new(BUILD, &request("a", Path::new("/")))).is_none());

        fs::write(&header, "2").unwrap();
        assert!(cache.load(&key).is_none());
        fs::write(&header, "1").unwrap();
        assert!(cache.load(&key).is_some());

        let (_, path) = cache.paths(&key);
        let mut bytes = fs::read(&path).unwrap();
        bytes[500] ^= 1;
        fs::write(&path, bytes).unwrap();
        assert!(cache.load(&key).is_none());
    }

    #[test]
    fn a_full_shard_loses_the_entry_used_longest_ago() {
        let directory = tempfile::tempdir().unwrap();
        let cache = Cache { directory: directory.path().into(), shard_bytes: 2500 };
        let keys = (0..).map(|n: u32| Key::new(BUILD, &request(&n.to_string(), Path::new("/"))));
        let keys: Vec<_> = keys.filter(|key| key.hash.to_hex().starts_with('0')).take(3).collect();
        for (age, key) in [(200, &keys[0]), (100, &keys[1])] {
            store(&cache, key, &[]);
            File::open(cache.paths(key).1).unwrap().set_modified(SystemTime::now() - Duration::from_secs(age)).unwrap();
        }
        assert!(cache.load(&keys[0]).is_some());
        store(&cache, &keys[2], &[]);
        assert_eq!(keys.iter().map(|key| cache.load(key).is_some()).collect::<Vec<_>>(), [true, false, true]);
    }
}
