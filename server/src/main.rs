//! The REST server: HTTP, limits and access control around the `capi-check` core. Knows no rule.

mod account;
mod args;
mod body;
mod gauges;
mod live;
mod log;
mod memory;
mod metrics;
mod middleware;
mod openapi;
mod problem;
mod refusal;
mod reply;
mod request;
mod routes;
mod serve;
mod streamed;
mod workers;

use std::io::{self, Write};
use std::mem::ManuallyDrop;
use std::process::ExitCode;

use alloc_metrics::MetricAlloc;
use clap::Parser;
use mimalloc::MiMalloc;

use args::Args;
use log::Log;

/// Counts for each thread, which is how an [`account::Account`] knows what its check has taken.
#[global_allocator]
static ALLOCATOR: MetricAlloc<MiMalloc> = MetricAlloc::new(MiMalloc);

fn main() -> ExitCode {
    let args = Args::parse();
    let log = Log::start(args.log_level);
    let outcome = if args.print_openapi { print_openapi() } else { serve(args, &log) };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            tracing::error!("{error:#}");
            ExitCode::from(2)
        }
    }
}

fn serve(args: Args, log: &Log) -> anyhow::Result<()> {
    // Never shut down, as the watches and the survey have nothing to save and would only see their runtime vanish.
    let runtime = ManuallyDrop::new(tokio::runtime::Runtime::new()?);
    runtime.block_on(serve::until_stopped(args, log))
}

fn print_openapi() -> anyhow::Result<()> {
    Ok(writeln!(io::stdout(), "{}", openapi::complete().to_pretty_json()?)?)
}
