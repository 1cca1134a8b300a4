//! The REST server: HTTP, limits and access control around the `capi-check` core. Knows no rule.

mod args;
mod body;
mod gauges;
mod live;
mod metrics;
mod middleware;
mod openapi;
mod refusal;
mod routes;
mod serve;
mod workers;

use std::io::{self, Write};
use std::mem::ManuallyDrop;
use std::process::ExitCode;

use clap::Parser;

use args::Args;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let args = Args::parse();
    tracing_subscriber::fmt().json().flatten_event(true).with_max_level(args.log_level).with_writer(io::stderr).init();
    let outcome = if args.print_openapi { print_openapi() } else { serve(args) };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            tracing::error!("{error:#}");
            ExitCode::from(2)
        }
    }
}

fn serve(args: Args) -> anyhow::Result<()> {
    // Never shut down, as the watches and the survey have nothing to save and would only see their runtime vanish.
    let runtime = ManuallyDrop::new(tokio::runtime::Runtime::new()?);
    runtime.block_on(serve::until_stopped(args))
}

fn print_openapi() -> anyhow::Result<()> {
    Ok(writeln!(io::stdout(), "{}", openapi::complete().to_pretty_json()?)?)
}
