//! Times one Cluster's edit on live servers with a small and a large fleet. `scripts/bench-edit` runs it.

use std::io::{self, Write};
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use capi_check_tests::{ApiServer, Grant, Process, open_crds_for, read_objects, server_binary, wait_for};
use reqwest::blocking::Client;
use serde_json::{Value, json};

const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";
/// Spreads the rounds over the server's own counting and resting.
const PAUSE: Duration = Duration::from_millis(150);

/// A live server, and the API server that holds its fleet.
struct Fleet {
    _server: Process,
    api: ApiServer,
    url: String,
    token: String,
    http: Client,
    clusters: Vec<Value>,
    machines: Vec<String>,
}

fn main() -> io::Result<()> {
    let args: Vec<_> = env::args().skip(1).collect();
    let [small, large, rounds, crds @ ..] = &args[..] else {
        return Err(io::Error::other("usage: bench-edit SMALL_DIR LARGE_DIR ROUNDS [CRDS...]"));
    };
    let rounds = rounds.parse::<usize>().map_err(io::Error::other)?.max(1);
    let crds: Vec<_> = crds.iter().flat_map(read_objects).collect();
    let fleets = [Fleet::start(small.as_ref(), &crds)?, Fleet::start(large.as_ref(), &crds)?];

    let mut out = io::stdout();
    let rows = [
        ("with `cluster`", true, false),
        ("with `cluster`, while other Clusters change", true, true),
        ("with every Cluster in the report", false, false),
    ];
    for (title, is_chosen, is_changing) in rows {
        let mut times = [Vec::new(), Vec::new()];
        for round in 0..rounds {
            for (fleet, times) in fleets.iter().zip(&mut times) {
                if is_changing {
                    fleet.change_a_machine(round);
                }
                thread::sleep(PAUSE);
                times.push(fleet.plan(&if is_chosen { fleet.choice() } else { json!({}) }).0);
            }
        }
        let ([small, large], [few, many]) = (times.map(median), fleets.each_ref().map(|it| it.clusters.len()));
        writeln!(out, "{title}: {small:.1} ms among {few}, {large:.1} ms among {many}, ratio {:.2}", large / small)?;
    }
    Ok(())
}

impl Fleet {
    fn start(folder: &Path, crds: &[Value]) -> io::Result<Self> {
        let mut state: Value = serde_json::from_slice(&fs::read(folder.join("state.json"))?)?;
        let objects = state["items"].as_array_mut().map(std::mem::take).unwrap_or_default();
        let (api, known) = (ApiServer::start(), crds.len());
        let objects: Vec<_> = crds.iter().cloned().chain(objects).collect();
        api.load(open_crds_for(&objects).into_iter().chain(crds.iter().cloned()));
        api.plant(&objects[known..]);
        let machines = objects.iter().filter(|it| it["kind"] == "Machine").map(|it| api.path_of(it)).collect();
        let clusters = objects.into_iter().filter(|it| it["kind"] == "Cluster").collect();

        let mut command = Command::new(server_binary());
        command.args(["--listen", "127.0.0.1:0", "--timeout", "170", "--live", "--kubeconfig"]);
        let server = Process::start(command.arg(api.admin().kubeconfig), &api.dir().join("server.log"));
        let url = wait_for("the server to listen", || {
            let entry = |line| serde_json::from_str::<Value>(line).ok();
            server.log().lines().find_map(|line| Some(entry(line)?["url"].as_str()?.to_owned()))
        });
        let http = Client::builder().no_proxy().timeout(None).build().map_err(io::Error::other)?;
        let token = api.user(&[Grant::read_all()]).token;
        let fleet = Self { _server: server, api, url, token, http, clusters, machines };
        fleet.settle();
        Ok(fleet)
    }

    /// Until the server has counted its Clusters. It must then answer as it does when it reads them all.
    fn settle(&self) {
        let get = |path| self.http.get(format!("{}{path}", self.url)).send().ok()?.error_for_status().ok();
        wait_for("the server to be ready", || get("/readyz"));
        let narrowed = wait_for("the server to take its census", || {
            let report = self.plan(&self.choice()).1;
            (!get("/metrics")?.text().ok()?.contains("clusters_spared_total 0\n")).then_some(report)
        });
        // An option that no census knows, and that does nothing here.
        let whole = self.plan(&json!({"cluster": self.choice()["cluster"], "ocm": {}})).1;
        assert_eq!(narrowed, whole, "the answer differs from that on the whole namespace");
        assert_eq!(whole["summary"]["create"], 1, "{whole}");
    }

    fn choice(&self) -> Value {
        json!({"cluster": self.edited()["metadata"]["name"]})
    }

    fn edited(&self) -> &Value {
        &self.clusters[self.clusters.len() / 2]
    }

    /// Of one more worker.
    fn plan(&self, options: &Value) -> (Duration, Value) {
        let applied = self.edited()["metadata"]["annotations"][LAST_APPLIED].as_str().unwrap_or_default();
        let mut manifest: Value = serde_json::from_str(applied).expect("the Cluster was applied by kubectl");
        let replicas = &mut manifest["spec"]["topology"]["workers"]["machineDeployments"][0]["replicas"];
        *replicas = (replicas.as_u64().unwrap_or(1) + 1).into();
        let body = json!({"files": [{"name": "cluster.json", "content": manifest.to_string()}], "options": options});
        // A watch that a check starts may be interrupted while the API server's own cache fills.
        wait_for("the server's view to be current", || {
            let request = self.http.post(format!("{}/v1/plan", self.url)).bearer_auth(&self.token).json(&body);
            let start = Instant::now();
            let response = request.send().expect("the server answers");
            if response.status() == 503 {
                return None;
            }
            let reply = response.error_for_status().and_then(|it| it.bytes()).expect("the server plans");
            Some((start.elapsed(), serde_json::from_slice(&reply).expect("the answer is JSON")))
        })
    }

    fn change_a_machine(&self, round: usize) {
        let edit = json!({"metadata": {"annotations": {"example.com/round": round.to_string()}}});
        let reply = self.api.send("PATCH", &self.machines[round * 7 % self.machines.len()], &edit);
        assert_eq!(reply.status, 200, "{reply:?}");
    }
}

/// In milliseconds.
fn median(mut times: Vec<Duration>) -> f64 {
    times.sort();
    times[times.len() / 2].as_secs_f64() * 1000.0
}
