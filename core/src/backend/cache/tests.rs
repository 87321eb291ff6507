use std::cell::Cell;

use super::*;

fn cache_in(folder: &tempfile::TempDir) -> Cache {
    Cache {
        directory: folder.path().join("cache"),
        max_bytes: 1 << 20,
    }
}

/// Asks for the code of `source`, checks it, and says whether it had to be compiled.
fn compiles(cache: &Cache, source: &str) -> bool {
    let compiled = Cell::new(false);
    let expected = source.repeat(1000).into_bytes();
    let code = cache.compiled(&["target", source], || {
        compiled.set(true);
        Ok(expected.clone())
    });
    assert_eq!(code.unwrap(), expected);
    compiled.get()
}

fn entries(cache: &Cache) -> Vec<PathBuf> {
    let listing = fs::read_dir(&cache.directory)
        .into_iter()
        .flatten()
        .flatten();
    listing.map(|entry| entry.path()).collect()
}

#[test]
fn the_same_inputs_hit_and_others_miss() {
    let folder = tempfile::tempdir().unwrap();
    let cache = cache_in(&folder);
    assert!(compiles(&cache, "x + 1"));
    assert!(!compiles(&cache_in(&folder), "x + 1"));
    assert_eq!(entries(&cache).len(), 1);
    assert!(compiles(&cache, "x + 2"));
    assert_eq!(
        cache
            .compiled(&["targetx", " + 1"], || Ok(vec![7]))
            .unwrap(),
        [7]
    );
}

#[test]
fn a_damaged_entry_is_a_miss_and_is_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let cache = cache_in(&folder);
    assert!(compiles(&cache, "kernel"));
    let path = &entries(&cache)[0];
    let whole = fs::read(path).unwrap();
    let mut flipped = whole.clone();
    flipped[100] ^= 4;
    for damaged in [
        &whole[..0],
        &whole[..9],
        &whole[..whole.len() - 1],
        &flipped,
    ] {
        fs::write(path, damaged).unwrap();
        assert!(compiles(&cache, "kernel"));
        assert!(!compiles(&cache, "kernel"));
    }
}

#[test]
fn racing_users_all_get_the_right_code() {
    let folder = tempfile::tempdir().unwrap();
    let cache = cache_in(&folder);
    std::thread::scope(|scope| {
        for user in 0..16 {
            let cache = &cache;
            scope.spawn(move || {
                for round in 0..40 {
                    compiles(cache, &format!("kernel {}", round % 3));
                    match (entries(cache).pop(), (user + round) % 5) {
                        (Some(path), 0) => _ = fs::remove_file(path),
                        (Some(path), 1) => _ = fs::write(path, [round as u8; 40]),
                        _ => {}
                    }
                }
            });
        }
    });
}

#[test]
fn a_folder_that_cannot_be_made_only_costs_time() {
    let folder = tempfile::tempdir().unwrap();
    let cache = cache_in(&folder);
    fs::write(&cache.directory, "a file is in the way").unwrap();
    assert!(compiles(&cache, "kernel"));
    assert!(compiles(&cache, "kernel"));
}

#[test]
fn the_size_is_capped_and_other_files_stay() {
    let folder = tempfile::tempdir().unwrap();
    let cache = Cache {
        max_bytes: 40_000,
        ..cache_in(&folder)
    };
    compiles(&cache, "first");
    let notes = cache.directory.join("notes.code");
    fs::write(&notes, [0; 50_000]).unwrap();
    for kernel in 0..30 {
        compiles(&cache, &format!("kernel {kernel}"));
    }
    let bytes: u64 = entries(&cache)
        .iter()
        .map(|path| fs::metadata(path).unwrap().len())
        .sum();
    assert!(notes.exists());
    assert!((50_001..=90_000).contains(&bytes), "{bytes}");
}

#[cfg(unix)]
#[test]
fn what_another_user_could_have_written_is_not_read() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
    let folder = tempfile::tempdir().unwrap();
    let cache = cache_in(&folder);
    compiles(&cache, "kernel");
    fs::set_permissions(&entries(&cache)[0], fs::Permissions::from_mode(0o666)).unwrap();
    assert!(compiles(&cache, "kernel"));

    // Only root can give a folder away. For anyone else, `/` is another user's.
    let is_root = fs::metadata(folder.path()).unwrap().uid() == 0;
    if is_root {
        chown(&cache.directory, Some(65534), None).unwrap();
        assert!(compiles(&cache, "kernel"));
    } else {
        assert!(require_private(&fs::metadata("/").unwrap()).is_err());
    }
}
