//! Keeps compiled code on disk from one process to the next.
//!
//! The cache is only ever a shortcut: anything that goes wrong with it is a miss. An entry is one
//! file, named by the hash of all that went into the compiler. It holds a checksum and the code,
//! and appears by a rename, so that no reader sees half of it.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use xxhash_rust::xxh3::{Xxh3, xxh3_128};

use crate::Result;

/// Past this size, the entries that were used least recently go.
const MAX_BYTES: u64 = 256 << 20;
/// Looking over the folder takes time, so about one write in this many does it.
const TRIM_EVERY: u128 = 16;
const EXTENSION: &str = "code";

/// Gives the code that `compile` gave for these `inputs` before, or else calls it.
///
/// The inputs must cover all that the code depends on: the source, the target with its features,
/// and the compiler with its version and options.
pub fn compiled(inputs: &[&str], compile: impl FnOnce() -> Result<Vec<u8>>) -> Result<Vec<u8>> {
    match Cache::open() {
        Some(cache) => cache.compiled(inputs, compile),
        None => compile(),
    }
}

/// What was last [`store`]d under these inputs.
pub(crate) fn load(inputs: &[&str]) -> Option<Vec<u8>> {
    Cache::open()?.load(key_of(inputs))
}

/// Keeps something other than code, under the same rules.
pub(crate) fn store(inputs: &[&str], bytes: &[u8]) {
    Cache::open().inspect(|cache| cache.store(key_of(inputs), bytes));
}

fn key_of(inputs: &[&str]) -> u128 {
    let mut hasher = Xxh3::new();
    for input in inputs {
        hasher.update(&(input.len() as u64).to_le_bytes());
        hasher.update(input.as_bytes());
    }
    hasher.digest128()
}

/// Where the entries are: `GRIDLANE_CACHE_DIR`, or else a folder among the user's caches. Setting
/// that variable to nothing turns the cache off.
pub fn directory() -> Option<PathBuf> {
    let path =
        |value: OsString| Some(PathBuf::from(value)).filter(|path| !path.as_os_str().is_empty());
    if let Some(chosen) = std::env::var_os("GRIDLANE_CACHE_DIR") {
        return path(chosen);
    }
    let absolute = |name| {
        std::env::var_os(name)
            .and_then(path)
            .filter(|path| path.is_absolute())
    };
    let in_home = if cfg!(target_os = "macos") {
        "Library/Caches"
    } else {
        ".cache"
    };
    let caches = absolute(if cfg!(windows) {
        "LOCALAPPDATA"
    } else {
        "XDG_CACHE_HOME"
    });
    Some(
        caches
            .or_else(|| Some(absolute("HOME")?.join(in_home)))?
            .join("gridlane"),
    )
}

/// The size in bytes of each entry in a folder, which need not exist.
pub fn entry_sizes(directory: &Path) -> io::Result<Vec<u64>> {
    Ok(entries(directory)?
        .into_iter()
        .map(|(_, bytes, _)| bytes)
        .collect())
}

/// Removes every entry in a folder, and nothing else.
pub fn clear(directory: &Path) -> io::Result<()> {
    entries(directory)?
        .into_iter()
        .try_for_each(|(.., path)| match fs::remove_file(path) {
            Err(why) if why.kind() == io::ErrorKind::NotFound => Ok(()),
            outcome => outcome,
        })
}

/// When each entry was last used, its size, and its path.
fn entries(directory: &Path) -> io::Result<Vec<(SystemTime, u64, PathBuf)>> {
    let describe = |entry: io::Result<fs::DirEntry>| {
        let entry = entry.ok().filter(|entry| is_entry(&entry.path()))?;
        let metadata = entry.metadata().ok()?;
        Some((metadata.modified().ok()?, metadata.len(), entry.path()))
    };
    match fs::read_dir(directory) {
        Err(why) if why.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
        listing => Ok(listing?.filter_map(describe).collect()),
    }
}

struct Cache {
    directory: PathBuf,
    max_bytes: u64,
}

impl Cache {
    fn open() -> Option<Self> {
        Some(Self {
            directory: directory()?,
            max_bytes: MAX_BYTES,
        })
    }

    fn compiled(
        &self,
        inputs: &[&str],
        compile: impl FnOnce() -> Result<Vec<u8>>,
    ) -> Result<Vec<u8>> {
        let key = key_of(inputs);
        match self.load(key) {
            Some(code) => Ok(code),
            None => compile().inspect(|code| self.store(key, code)),
        }
    }

    fn load(&self, key: u128) -> Option<Vec<u8>> {
        self.read(key)
            .inspect(|_| tracing::debug!("cache hit for {key:032x}"))
            .inspect_err(|why| tracing::debug!("cache miss for {key:032x}: {why}"))
            .ok()
    }

    fn store(&self, key: u128, bytes: &[u8]) {
        if let Err(why) = self.write(key, bytes) {
            tracing::debug!("cannot write to the cache: {why}");
        }
    }

    fn path(&self, key: u128) -> PathBuf {
        self.directory.join(format!("{key:032x}.{EXTENSION}"))
    }

    fn read(&self, key: u128) -> io::Result<Vec<u8>> {
        require_private(&fs::metadata(&self.directory)?)?;
        let file = File::open(self.path(key))?;
        let metadata = file.metadata()?;
        require_private(&metadata)?;
        let mut bytes = vec![0; metadata.len().min(self.max_bytes + 16) as usize];
        (&file).read_exact(&mut bytes)?;
        let entry = bytes.split_first_chunk();
        let Some((_, code)) = entry.filter(|&(&sum, code)| sum == checksum_of(key, code)) else {
            return Err(io::Error::other("the entry is damaged"));
        };
        // A read-only cache still serves.
        _ = file.set_modified(SystemTime::now());
        Ok(code.to_vec())
    }

    fn write(&self, key: u128, code: &[u8]) -> io::Result<()> {
        static WRITES: AtomicU64 = AtomicU64::new(0);
        create_private_directory(&self.directory)?;
        require_private(&fs::metadata(&self.directory)?)?;
        let unique = format!(
            "{}-{}",
            std::process::id(),
            WRITES.fetch_add(1, Ordering::Relaxed)
        );
        let partial = self
            .path(key)
            .with_extension(format!("{unique}.{EXTENSION}"));
        let mut file = create_private_file(&partial)?;
        let written = file.write_all(&[&checksum_of(key, code), code].concat());
        drop(file);
        written
            .and_then(|()| fs::rename(&partial, self.path(key)))
            .inspect_err(|_| _ = fs::remove_file(&partial))?;
        if key.is_multiple_of(TRIM_EVERY) || code.len() as u64 > self.max_bytes / 256 {
            self.trim()
        } else {
            Ok(())
        }
    }

    fn trim(&self) -> io::Result<()> {
        let mut entries = entries(&self.directory)?;
        entries.sort();
        let mut kept = 0;
        for (_, bytes, path) in entries.into_iter().rev() {
            kept += bytes;
            if kept > self.max_bytes {
                // Another process may have removed it first.
                _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}

/// The user may point the cache at a folder that holds other things, which must be left alone.
fn is_entry(path: &Path) -> bool {
    let name = path
        .file_name()
        .and_then(|name| name.to_str())
        .unwrap_or_default();
    let is_key = |stem: &str| stem.len() == 32 && stem.bytes().all(|byte| byte.is_ascii_hexdigit());
    name.split('.').next().is_some_and(is_key)
        && path
            .extension()
            .is_some_and(|extension| extension == EXTENSION)
}

/// It covers the key too, so that an entry under another's name is refused.
fn checksum_of(key: u128, code: &[u8]) -> [u8; 16] {
    (xxh3_128(code) ^ key).to_le_bytes()
}

/// An entry is code that will run, so nobody else may have been able to write it.
#[cfg(unix)]
fn require_private(metadata: &fs::Metadata) -> io::Result<()> {
    use std::os::unix::fs::MetadataExt;
    // SAFETY: `geteuid` has no precondition.
    let is_ours = metadata.uid() == unsafe { libc::geteuid() };
    // In a folder that others can write, it is enough that each entry is ours.
    if is_ours && (metadata.is_dir() || metadata.mode() & 0o022 == 0) {
        return Ok(());
    }
    Err(io::Error::other("another user owns it or can write it"))
}

/// The default folder is within the user's profile, which its access list keeps private.
#[cfg(not(unix))]
fn require_private(_: &fs::Metadata) -> io::Result<()> {
    Ok(())
}

fn create_private_directory(path: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

fn create_private_file(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create_new(true).open(path)
}

#[cfg(test)]
mod tests;
