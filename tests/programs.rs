//! The example programs, which check their own results, on each device that is here.

use std::path::PathBuf;
use std::process::Command;

/// Runs an example, and gives what it prints.
fn run(example: &str, device: &str, args: &[&str]) -> String {
    // Cargo builds the examples beside the folder that holds the tests.
    let tests = std::env::current_exe().unwrap();
    let path: PathBuf = tests
        .ancestors()
        .nth(2)
        .unwrap()
        .join("examples")
        .join(example);
    let output = Command::new(&path)
        .args(args)
        .env("GRIDLANE_DEVICE", device)
        .output();
    let output = output
        .unwrap_or_else(|why| panic!("{}: {why}; run `cargo build --examples`", path.display()));
    assert!(
        output.status.success(),
        "{example} on {device}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn the_programs_pass_on_every_device() {
    let devices = gridlane::devices();
    assert!(devices.len() >= 2, "{devices:?}");
    for device in devices {
        for example in ["first", "plain", "tour"] {
            run(example, &device.info().id, &[]);
        }
    }
}

#[test]
fn heat_draws_hot_burners_on_a_cold_plate() {
    let picture = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("heat.png");
    let printed = run("heat", "cpu", &[picture.to_str().unwrap(), "50"]);
    assert!(
        printed.contains("device: cpu") && printed.contains("cells a second"),
        "{printed}"
    );

    let file = std::io::BufReader::new(std::fs::File::open(picture).unwrap());
    let mut pixels = vec![0; 512 * 512 * 3];
    png::Decoder::new(file)
        .read_info()
        .unwrap()
        .next_frame(&mut pixels)
        .unwrap();
    assert_eq!(pixels[..3], [0, 0, 0]);
    assert!(pixels.chunks(3).any(|pixel| pixel == [255, 255, 255]));
}

#[test]
fn the_readme_shows_the_first_program() {
    let program = include_str!("../examples/first.rs");
    let (_, code) = program.split_once('\n').unwrap();
    assert!(include_str!("../README.md").contains(code));
}
