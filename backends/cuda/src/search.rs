//! Where NVRTC may be.

use std::ffi::OsString;
use std::path::PathBuf;

use gridlane_driver::python;

/// `on` has kernels compiled by NVRTC, and so does the path of the library or its folder, which is then
/// the only one tried. `off` keeps it from being loaded for anything.
pub const OVERRIDE: &str = "GRIDLANE_NVRTC";

/// Whether the user has asked for the driver alone.
pub fn is_switched_off() -> bool {
    std::env::var_os(OVERRIDE).is_some_and(|value| value.eq_ignore_ascii_case("off"))
}

/// Whether the user has asked for NVRTC to compile kernels, or for it to be left alone.
pub fn has_preference() -> bool {
    std::env::var_os(OVERRIDE).is_some_and(|value| !value.is_empty())
}

type Variable<'a> = &'a dyn Fn(&str) -> Option<OsString>;

pub fn builtins_name(major: i32, minor: i32) -> String {
    if cfg!(windows) {
        format!("nvrtc-builtins64_{major}{minor}.dll")
    } else {
        format!("libnvrtc-builtins.so.{major}.{minor}")
    }
}

/// The paths to try, best first. A bare name is for the loader to find.
pub fn candidates(best_major: i32, variable: Variable<'_>) -> Vec<PathBuf> {
    let folders = match variable(OVERRIDE).map(PathBuf::from) {
        Some(folder) if folder.is_dir() => vec![folder],
        Some(file) => return vec![file],
        None => folders(variable),
    };
    // The other may serve too, and if it does not, the user is told why.
    let majors = if best_major == 12 { [12, 13] } else { [13, 12] };
    let versioned = |major| {
        if cfg!(windows) {
            format!("nvrtc64_{major}0_0.dll")
        } else {
            format!("libnvrtc.so.{major}")
        }
    };
    let names = majors
        .map(versioned)
        .into_iter()
        .chain(["libnvrtc.so".to_owned()]);
    names
        .flat_map(|name| folders.iter().map(move |folder| folder.join(&name)))
        .collect()
}

fn folders(variable: Variable<'_>) -> Vec<PathBuf> {
    let paths = |names: &'static [&str]| {
        names
            .iter()
            .filter_map(|name| variable(name))
            .map(PathBuf::from)
    };
    let toolkits = paths(&["CUDA_PATH", "CUDA_HOME"])
        .chain(["/usr/local/cuda".into()])
        .chain(paths(&["CONDA_PREFIX", "VIRTUAL_ENV"]));
    let in_toolkit = |root: PathBuf| {
        ["lib64", "lib", "bin", "bin/x64", "Library/bin"].map(|folder| root.join(folder))
    };

    let in_packages = |packages: PathBuf| {
        [
            "cu13/lib",
            "cu13/bin/x86_64",
            "cuda_nvrtc/lib",
            "cuda_nvrtc/bin",
        ]
        .map(|folder| packages.join("nvidia").join(folder))
    };

    let wheels = python::package_folders(variable)
        .into_iter()
        .flat_map(in_packages);
    let found = toolkits.flat_map(in_toolkit).chain(wheels);
    [PathBuf::new()]
        .into_iter()
        .chain(found.filter(|folder| folder.is_dir()))
        .collect()
}

#[cfg(all(test, unix))]
mod tests {
    use std::path::Path;

    use super::*;

    /// The candidates when only `name` is set, to a folder that holds `inside`.
    fn with_variable(name: &str, inside: &str, best_major: i32) -> (PathBuf, Vec<PathBuf>) {
        let root = tempfile::tempdir().unwrap();
        let folder = root.path().join(inside);
        std::fs::create_dir_all(&folder).unwrap();
        (
            folder,
            candidates(best_major, &|asked| {
                (asked == name).then(|| root.path().into())
            }),
        )
    }

    #[test]
    fn every_documented_place_is_tried_under_both_versioned_names() {
        for (name, inside) in [
            ("CUDA_PATH", "lib64"),
            ("CUDA_HOME", "lib64"),
            ("CONDA_PREFIX", "lib"),
            (
                "VIRTUAL_ENV",
                "lib/python3.12/site-packages/nvidia/cu13/lib",
            ),
            (
                "CONDA_PREFIX",
                "lib/python3.9/site-packages/nvidia/cuda_nvrtc/lib",
            ),
            (OVERRIDE, ""),
        ] {
            let (folder, found) = with_variable(name, inside, 13);
            assert!(found.contains(&folder.join("libnvrtc.so.12")), "{name}");
            assert!(found.contains(&folder.join("libnvrtc.so.13")), "{name}");
            assert_eq!(
                found.contains(&"libnvrtc.so.13".into()),
                name != OVERRIDE,
                "{name}"
            );
        }
    }

    #[test]
    fn the_best_release_comes_first() {
        assert_eq!(
            with_variable("CUDA_HOME", "lib", 12).1[0],
            Path::new("libnvrtc.so.12")
        );
        assert_eq!(
            with_variable("CUDA_HOME", "lib", 13).1[0],
            Path::new("libnvrtc.so.13")
        );
    }
}
