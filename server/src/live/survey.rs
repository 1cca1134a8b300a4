//! Every Cluster's counts of Machines, worked out in the background so that dashboards and scrapes cost no check.

use std::collections::BTreeMap;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::thread;
use std::time::{Duration, Instant};

use capi_check::live::{Error, Namespaces, Purpose, Scope, list_clusters, read_state};
use capi_check::report::{Report, Tally};
use capi_check::{Inputs, Manifests, Options};
use futures::FutureExt;
use jiff::Timestamp;
use parking_lot::Mutex;
use rayon::ThreadPool;
use serde::Serialize;
use tokio::runtime::Handle;
use tokio::time::sleep;
use utoipa::ToSchema;

use super::cache::Cache;
use super::view::{View, Viewer};
use super::watch::{Health, Watch};
use crate::account::Account;
use crate::memory::Memory;
use crate::workers::{self, STACK_BYTES};

const SHORTEST_REST: Duration = Duration::from_secs(1);
/// Machines also become outdated by the clock alone.
const LONGEST_REST: Duration = Duration::from_secs(60);
/// Keeps the surveys of a busy cluster to about a quarter of the time.
const REST_PER_WORK: u32 = 3;
/// Reading a namespace with nothing in it needs just the kinds that every check needs.
const EMPTY_NAMESPACE: &str = "capi-check-empty";

pub(super) struct Surveyor {
    cache: Arc<Cache>,
    latest: Mutex<Option<Arc<Survey>>>,
    /// A tenant's objects can expand as a request can, so each namespace is checked within the same memory.
    memory: Memory,
    pool: ThreadPool,
}

pub(crate) struct Survey {
    pub time: Timestamp,
    /// By namespace, and then sorted by name.
    pub clusters: BTreeMap<String, Vec<ClusterSummary>>,
    sources: Vec<(Arc<Watch>, Health)>,
}

/// A Cluster, and the state of its rollout.
#[derive(Clone, Serialize, ToSchema)]
pub(crate) struct ClusterSummary {
    /// The Cluster's namespace.
    pub namespace: String,
    /// The Cluster's name.
    pub name: String,
    /// Absent when the server could not check the Cluster's namespace. Its log says why.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub machines: Option<MachineCounts>,
}

/// A Cluster's Machines, by the action that `rollout` gives them.
#[derive(Clone, Copy, Serialize, ToSchema)]
pub(crate) struct MachineCounts {
    /// The sum of `replace` and `held`.
    pub outdated: u32,
    /// Up to date.
    pub keep: u32,
    /// Outdated, and to be replaced.
    pub replace: u32,
    /// To be deleted with no replacement.
    pub delete: u32,
    /// Outdated, but nothing will move them.
    pub held: u32,
    /// Perhaps outdated.
    pub unknown: u32,
}

impl Surveyor {
    pub fn start(cache: Arc<Cache>, runtime: Handle, memory: Memory) -> anyhow::Result<Arc<Self>> {
        let surveyor = Arc::new(Self { cache, latest: Mutex::default(), memory, pool: workers::pool()? });
        let running = surveyor.clone();
        let builder = thread::Builder::new().name("survey".into()).stack_size(STACK_BYTES);
        builder.spawn(move || runtime.block_on(running.run()))?;
        Ok(surveyor)
    }

    /// The latest survey, unless a watch that it rests on has been interrupted since.
    pub fn current(&self) -> Option<Arc<Survey>> {
        let latest = self.latest.lock().clone();
        latest.filter(|survey| survey.sources.iter().all(|(watch, health)| watch.health() == *health))
    }

    async fn run(&self) {
        let mut last_failure = None;
        loop {
            let began = Instant::now();
            let outcome = match AssertUnwindSafe(self.survey()).catch_unwind().await {
                Ok(outcome) => outcome.map_err(|error| error.headline()),
                Err(_) => Err("the survey panicked".into()),
            };
            let failure = outcome.as_ref().err().cloned();
            if failure.is_some() && failure != last_failure {
                tracing::warn!(cause = failure, "the cluster cannot be surveyed");
            }
            last_failure = failure;
            *self.latest.lock() = outcome.ok().map(Arc::new);

            self.rest(began.elapsed()).await;
        }
    }

    /// Until the objects have changed, or the counts are stale or old.
    async fn rest(&self, work: Duration) {
        let began = Instant::now();
        loop {
            sleep(SHORTEST_REST).await;
            let is_due = began.elapsed() >= work * REST_PER_WORK && self.cache.changed.swap(false, Ordering::Relaxed);
            if is_due || self.current().is_none() || began.elapsed() >= LONGEST_REST {
                return;
            }
        }
    }

    async fn survey(&self) -> Result<Survey, Error> {
        let time = Timestamp::now();
        // Starts the watches of all templates, which a plan may need although nothing uses them yet.
        _ = read(&View::new(&self.cache, Viewer::Server), EMPTY_NAMESPACE, Purpose::Snapshot).await;

        let view = View::new(&self.cache, Viewer::Server);
        read(&view, EMPTY_NAMESPACE, Purpose::Machines).await?;
        let mut clusters: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for cluster in list_clusters(&view).await? {
            let (namespace, name) = (cluster.namespace().to_owned(), cluster.name().into());
            clusters.entry(namespace.clone()).or_default().push(ClusterSummary { namespace, name, machines: None });
        }
        // One at a time, so that a fault in one tenant's objects costs no other tenant their counts.
        for (namespace, clusters) in &mut clusters {
            match AssertUnwindSafe(self.rollout(&view, namespace, time)).catch_unwind().await {
                Ok(Ok(report)) => count(&report, clusters),
                Ok(Err(cause)) => tracing::warn!(namespace, cause, "a namespace cannot be surveyed"),
                Err(_) => tracing::error!(namespace, "the survey of a namespace panicked"),
            }
        }
        let sources = view.used.lock().clone();
        Ok(Survey { time, clusters, sources })
    }

    async fn rollout(&self, view: &View, namespace: &str, time: Timestamp) -> Result<Report, String> {
        let (mut inputs, mut options) = (Inputs::at(time), Options::default());
        inputs.state = read(view, namespace, Purpose::Machines).await.map_err(|error| error.headline())?;
        options.namespace = Some(namespace.into());
        let account = Account::new(self.memory.share());
        let check = || Ok(capi_check::rollout(&inputs, &options)?);
        self.pool.install(|| account.run(check)).map_err(|error| error.to_string())
    }
}

impl Survey {
    pub fn namespaces(&self) -> impl Iterator<Item = &str> {
        self.clusters.keys().map(String::as_str)
    }
}

async fn read(view: &View, namespace: &str, purpose: Purpose) -> Result<Manifests, Error> {
    let (namespaces, nothing) = (Namespaces::Only(namespace), &Manifests::default());
    read_state(view, Scope { namespaces, default_namespace: namespace, files: nothing, deleted: nothing, purpose })
        .await
}

fn count(report: &Report, clusters: &mut [ClusterSummary]) {
    let mut tallies: BTreeMap<&str, Tally> = BTreeMap::new();
    for machine in &report.machines {
        tallies.entry(&machine.cluster).or_default().add(machine);
    }
    for cluster in clusters {
        let tally = tallies.remove(&*cluster.name).unwrap_or_default();
        let counts = [tally.outdated(), tally.keep, tally.replace, tally.delete, tally.held, tally.unknown];
        let [outdated, keep, replace, delete, held, unknown] = counts.map(|count| count as u32);
        cluster.machines = Some(MachineCounts { outdated, keep, replace, delete, held, unknown });
    }
}
