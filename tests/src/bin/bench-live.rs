//! Times a live plan against kubectl's read of the same kinds. `scripts/bench-live` runs it.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs};

use capi_check_tests::{ApiServer, Grant, Run, open_crds_for};
use serde_json::Value;

fn main() -> io::Result<()> {
    let args: Vec<_> = env::args().skip(1).collect();
    let [fleet, rounds] = &args[..] else { return Err(io::Error::other("usage: bench-live FLEET_DIR ROUNDS")) };
    let rounds = rounds.parse::<usize>().map_err(io::Error::other)?.max(1);
    let (state, change) = (Path::new(fleet).join("state.json"), Path::new(fleet).join("change.yaml"));

    let server = ApiServer::start();
    let objects: Vec<Value> =
        serde_json::from_value(serde_json::from_slice::<Value>(&fs::read(&state)?)?["items"].take())?;
    server.load(open_crds_for(&objects).into_iter().chain(objects));
    let user = server.user(&[Grant::read_all()]);

    let mut plan = user.capi_check(&["plan", "-A", "-o", "json", "-f"]);
    let report = plan.arg(&change).run().exits(0).json();
    let from_file = user.capi_check(&["plan", "-o", "json", "-f"]).arg(&change).arg("--state").arg(&state).run().json();
    assert_eq!(report["machines"], from_file["machines"], "the live plan differs from that of state.json");

    let lists = server.requests_of(&user).into_iter().filter(|request| request.verb == "list");
    let kinds = Vec::from_iter(lists.filter_map(|request| resource_of(&request.uri)).collect::<BTreeSet<_>>());
    let mut get = user.kubectl();
    // The first run fills kubectl's cache of discovery.
    time(get.args(["get", &kinds.join(","), "-A", "-o", "json"]));

    let (plans, gets): (Vec<_>, Vec<_>) = (0..rounds).map(|_| (time(&mut plan), time(&mut get))).unzip();
    let (plan, get) = (median(plans), median(gets));
    let (clusters, replaced) = (report["clusters"].as_array().map_or(0, Vec::len), &report["summary"]["replace"]);
    let mut out = io::stdout();
    writeln!(out, "live plan of {clusters} clusters, {replaced} to replace: {plan:.3} s")?;
    writeln!(out, "kubectl get -o json of the same {} kinds: {get:.3} s", kinds.len())?;
    writeln!(out, "ratio: {:.2}", get / plan)
}

/// `plural.group`, from the path of a list.
fn resource_of(uri: &str) -> Option<String> {
    let path = uri.split('?').next()?.strip_prefix("/apis/")?;
    Some(format!("{}.{}", path.rsplit('/').next()?, path.split('/').next()?))
}

fn time(command: &mut Command) -> Duration {
    let start = Instant::now();
    let status = command.stdout(Stdio::null()).stderr(Stdio::inherit()).status().expect("the program starts");
    assert!(status.success(), "{command:?} failed");
    start.elapsed()
}

fn median(mut times: Vec<Duration>) -> f64 {
    times.sort();
    times[times.len() / 2].as_secs_f64()
}
