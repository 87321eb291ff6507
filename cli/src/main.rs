//! The `gridlane` command.

mod agents;
mod conformance;
mod devices;
mod metrics;
mod profile;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Looks into the devices that gridlane runs kernels on.
#[derive(Parser)]
#[command(name = "gridlane", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// List each device with its figures, and for each missing back end the reason and the cure
    Devices(devices::Options),
    /// Time and count the kernels of any gridlane program
    Profile(profile::Options),
    /// List the metrics that a profile can have
    Metrics(metrics::Options),
    /// Print the target of each AMD GPU, one a line, with or without ROCm
    Agents(agents::Options),
    /// Check that a device gives every kernel its one meaning
    Conformance(conformance::Options),
}

/// What a command returns. An error is shown on standard error, and exits with 1.
type Outcome = Result<ExitCode, Box<dyn std::error::Error>>;

fn main() -> ExitCode {
    let out = &mut io::stdout();
    let outcome = match Cli::parse_from(agents::translate(std::env::args_os())).command {
        Command::Devices(options) => devices::run(&options, out),
        Command::Profile(options) => profile::run(&options, out),
        Command::Metrics(options) => metrics::run(&options, out),
        Command::Agents(options) => agents::run(&options, out),
        Command::Conformance(options) => conformance::run(&options, out),
    };
    outcome.unwrap_or_else(|error| {
        let reader_left = error
            .downcast_ref::<io::Error>()
            .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe);
        if !reader_left {
            _ = writeln!(io::stderr(), "gridlane: {error}");
        }
        ExitCode::FAILURE
    })
}
