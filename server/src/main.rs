//! The REST server: HTTP, limits and access control around the `capi-check` core. Knows no rule.

mod args;
mod body;
mod metrics;
mod middleware;
mod openapi;
mod refusal;
mod routes;
mod serve;
mod workers;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;

use args::Args;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[actix_web::main]
async fn main() -> ExitCode {
    let args = Args::parse();
    tracing_subscriber::fmt().json().flatten_event(true).with_max_level(args.log_level).with_writer(io::stderr).init();
    let outcome = if args.print_openapi { print_openapi() } else { serve::until_stopped(args).await };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            tracing::error!("{error:#}");
            ExitCode::from(2)
        }
    }
}

fn print_openapi() -> anyhow::Result<()> {
    Ok(writeln!(io::stdout(), "{}", openapi::complete().to_pretty_json()?)?)
}
