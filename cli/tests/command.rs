//! The command, as a user runs it.

use std::process::Command;

/// The exit code, standard output and standard error.
fn gridlane(args: &[&str], device: &str) -> (Option<i32>, String, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_gridlane"));
    let output = command
        .args(args)
        .env("GRIDLANE_DEVICE", device)
        .env("CUDA_VISIBLE_DEVICES", "")
        .output()
        .unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (
        output.status.code(),
        text(output.stdout),
        text(output.stderr),
    )
}

#[test]
fn devices_marks_the_default_and_explains_what_is_missing() {
    let (code, out, _) = gridlane(&["devices"], "CHECK");
    assert_eq!(code, Some(0));
    assert!(out.lines().any(|line| line.starts_with("cpu  ")), "{out}");
    assert!(
        out.lines()
            .any(|line| line.starts_with("check  ") && line.ends_with("(default)")),
        "{out}"
    );
    let (_, cuda) = out.split_once("cuda:0  not available\n").expect(&out);
    assert!(
        cuda.contains("Install") || cuda.contains("CUDA_VISIBLE_DEVICES"),
        "{out}"
    );
}

#[test]
fn a_named_device_that_cannot_open_is_an_error_and_no_fallback() {
    for (name, reason) in [
        ("tpu", "no such device"),
        ("cuda:x", "a number"),
        ("cuda:7", "CUDA"),
        ("cpu:1", "cpu"),
    ] {
        let (code, out, err) = gridlane(&["conformance", "arrays"], name);
        assert_eq!((code, out.as_str()), (Some(1), ""), "{name}");
        assert!(err.contains(name) && err.contains(reason), "{err}");
    }
}

#[test]
fn conformance_ends_with_its_counts() {
    let (code, out, _) = gridlane(
        &["conformance", "--device", "cpu", "launches::launch_groups"],
        "",
    );
    assert_eq!(
        (code, out.lines().last()),
        (Some(0), Some("1 passed, 0 failed, 0 skipped"))
    );
    let (code, out, _) = gridlane(&["conformance", "--random", "3"], "cpu");
    assert_eq!(
        (code, out.lines().last()),
        (Some(0), Some("3 passed, 0 failed, 0 skipped"))
    );

    let (_, out, _) = gridlane(&["conformance", "--json", "large::"], "check");
    let report: serde_json::Value = serde_json::from_str(&out).unwrap();
    assert_eq!(report["cases"][0]["outcome"], "skipped");
    assert_eq!(report["failed"], 0);

    assert_eq!(gridlane(&["conformance", "no such case"], "cpu").0, Some(1));
    assert_eq!(
        gridlane(&["conformance", "--no-such-flag"], "cpu").0,
        Some(2)
    );
}

#[test]
fn cache_counts_and_clears_its_own_entries_only() {
    let folder = tempfile::tempdir().unwrap();
    let cache = |folder: &std::path::Path, args: &[&str]| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_gridlane"));
        command
            .arg("cache")
            .args(args)
            .env("GRIDLANE_CACHE_DIR", folder);
        String::from_utf8(command.output().unwrap().stdout).unwrap()
    };
    let [entry, notes] =
        [&format!("{:032x}.code", 7), "notes.code"].map(|name| folder.path().join(name));
    for path in [&entry, &notes] {
        std::fs::write(path, [0; 2048]).unwrap();
    }
    assert!(cache(folder.path(), &[]).ends_with("entries: 1\nsize: 2.00 KiB\n"));
    assert!(cache(folder.path(), &["--clear"]).contains("entries: 0"));
    assert_eq!((entry.exists(), notes.exists()), (false, true));
    assert!(cache(&folder.path().join("missing"), &["--clear"]).contains("entries: 0"));
    assert!(cache("".as_ref(), &[]).contains("is off"));
}

#[test]
fn completions_know_the_subcommands() {
    for shell in ["bash", "fish", "zsh"] {
        let (code, script, _) = gridlane(&["completions", shell], "");
        assert!(code == Some(0) && script.contains("conformance"), "{shell}");
    }
}

#[test]
fn trace_shows_the_choice_of_device_and_each_compile() {
    let case = ["conformance", "launches::launch_groups"];
    let (_, _, trace) = gridlane(&[&case[..], &["--trace"]].concat(), "cpu");
    assert!(
        trace.contains("the device is cpu") && trace.contains("compiling"),
        "{trace}"
    );
    assert_eq!(gridlane(&case, "cpu").2, "");
}
