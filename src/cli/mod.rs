//! The command line: wires the stages together.

mod check;
mod diagnose;
mod explain;
mod judge;
mod load;
mod output;
mod policy;
mod post;
mod run;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Names the cause of a dangerous Terraform plan or a failed run, and fails the CI job.
#[derive(Parser)]
#[command(name = "tfculprit", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Check(check::CheckArgs),
    Run(run::RunArgs),
    Explain(explain::ExplainArgs),
}

/// Runs the command line that the process was started with.
pub fn main() -> ExitCode {
    match Cli::parse().command {
        Command::Check(args) => args.execute(),
        Command::Run(args) => args.execute(),
        Command::Explain(args) => args.execute(),
    }
}
