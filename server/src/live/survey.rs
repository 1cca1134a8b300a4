//! Every Cluster's counts of Machines, worked out in the background so that dashboards and scrapes cost no check.

use std::collections::BTreeMap;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::thread;
use std::time::{Duration, Instant};

use capi_check::live::{Error, Namespaces, Purpose, Scope, list_clusters, read_state};
use capi_check::overview::{ClusterSummary, summarise};
use capi_check::{Census, Compiled, Inputs, Manifests, Object, Options};
use futures::FutureExt;
use jiff::Timestamp;
use parking_lot::Mutex;
use rayon::ThreadPool;
use tokio::runtime::Handle;
use tokio::time::sleep;

use super::cache::Cache;
use super::censuses::Taken;
use super::view::{View, Viewer};
use super::watch::Sources;
use crate::account::Account;
use crate::memory::Memory;
use crate::refusal::Refusal;
use crate::workers::{self, STACK_BYTES};

const SHORTEST_REST: Duration = Duration::from_secs(1);
/// Machines also become outdated by the clock alone.
const LONGEST_REST: Duration = Duration::from_secs(60);
/// Keeps the surveys of a busy cluster to about a quarter of the time.
const REST_PER_WORK: u32 = 3;
/// Reading a namespace with nothing in it needs just the kinds that every check needs.
const EMPTY_NAMESPACE: &str = "capi-check-empty";
/// With fewer Clusters, a check of the whole namespace is quick enough.
const CROWD: usize = 8;

pub(super) struct Surveyor {
    cache: Arc<Cache>,
    latest: Mutex<Option<Arc<Survey>>>,
    /// A tenant's objects can expand as a request can, so each namespace is checked within the same memory.
    memory: Memory,
    pool: ThreadPool,
    compiled: Compiled,
}

pub(crate) struct Survey {
    pub time: Timestamp,
    /// By namespace, and then sorted by name.
    pub clusters: BTreeMap<String, Vec<ClusterSummary>>,
    sources: Sources,
}

impl Surveyor {
    pub fn start(cache: Arc<Cache>, runtime: Handle, memory: Memory, compiled: Compiled) -> anyhow::Result<Arc<Self>> {
        let surveyor = Arc::new(Self { cache, latest: Mutex::default(), memory, pool: workers::pool()?, compiled });
        let running = surveyor.clone();
        let builder = thread::Builder::new().name("survey".into()).stack_size(STACK_BYTES);
        builder.spawn(move || runtime.block_on(running.run()))?;
        Ok(surveyor)
    }

    /// The latest survey, unless a watch that it rests on has been interrupted since.
    pub fn current(&self) -> Option<Arc<Survey>> {
        let latest = self.latest.lock().clone();
        latest.filter(|survey| survey.sources.are_current())
    }

    async fn run(&self) {
        let mut last_failure = None;
        loop {
            let began = Instant::now();
            let outcome = guarded(self.survey()).await;
            let failure = outcome.as_ref().err().cloned();
            if failure.is_some() && failure != last_failure {
                tracing::warn!(cause = failure, "the cluster cannot be surveyed");
            }
            last_failure = failure;
            let survey = outcome.ok().map(Arc::new);
            self.latest.lock().clone_from(&survey);
            match survey {
                Some(survey) => self.renew_censuses(&survey).await,
                None => self.cache.censuses.keep_only(|_| false),
            }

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
        let mut listed: BTreeMap<String, Vec<_>> = BTreeMap::new();
        for cluster in list_clusters(&view).await? {
            listed.entry(cluster.namespace().into()).or_default().push(cluster);
        }
        let mut clusters = BTreeMap::new();
        // One at a time, so that a fault in one tenant's objects costs no other tenant their counts.
        for (namespace, listed) in listed {
            let summaries = self.summaries(&view, &namespace, &listed, time).await.unwrap_or_else(|cause| {
                tracing::warn!(namespace, cause, "a namespace cannot be surveyed");
                summarise(&listed, None)
            });
            clusters.insert(namespace, summaries);
        }
        let sources = view.used.lock().clone();
        Ok(Survey { time, clusters, sources })
    }

    async fn summaries(
        &self,
        view: &View,
        namespace: &str,
        clusters: &[Arc<Object>],
        time: Timestamp,
    ) -> Result<Vec<ClusterSummary>, String> {
        let (mut inputs, mut options) = (Inputs::at(time), Options::default());
        inputs.state = guarded(read(view, namespace, Purpose::Machines)).await?;
        inputs.compiled = self.compiled.clone();
        options.namespace = Some(namespace.into());
        let check = || Ok(summarise(clusters, Some((&inputs.state, &capi_check::rollout(&inputs, &options)?))));
        self.within_memory(check).map_err(|error| error.to_string())
    }

    async fn renew_censuses(&self, survey: &Survey) {
        let is_crowded = |namespace: &str| survey.clusters.get(namespace).is_some_and(|it| it.len() >= CROWD);
        self.cache.censuses.keep_only(is_crowded);
        for namespace in survey.namespaces().filter(|namespace| is_crowded(namespace)) {
            let revision = self.cache.censuses.revision();
            // The survey has logged what is wrong with a namespace, and its checks read all of it.
            let taken = guarded(self.census(namespace)).await.ok().flatten();
            self.cache.censuses.put(namespace, taken, revision);
        }
    }

    /// Judges only the Clusters that have changed, where it can.
    async fn census(&self, namespace: &str) -> Result<Option<Taken>, Error> {
        let (view, now) = (View::new(&self.cache, Viewer::Server), Timestamp::now());
        let census = if let Some((last, changed)) = self.cache.censuses.get(namespace)
            && let Some(excerpt) = last.census.read_changes(&view, &changed, now).await
            && last.sources.are_current()
        {
            self.within_memory(|| Ok(last.census.renewed(excerpt)))
        } else {
            let state = read(&view, namespace, Purpose::Machines).await?;
            self.within_memory(|| Ok(Census::take(namespace, state, now)))
        };
        Ok(census.ok().flatten().map(|census| Taken { census, sources: view.used.into_inner() }))
    }

    fn within_memory<T: Send>(&self, work: impl FnOnce() -> Result<T, Refusal> + Send) -> Result<T, Refusal> {
        let account = Account::new(self.memory.share());
        self.pool.install(|| account.run(work))
    }
}

/// Gives the cause of a failure, or of a panic.
async fn guarded<T>(work: impl Future<Output = Result<T, Error>>) -> Result<T, String> {
    let outcome = AssertUnwindSafe(work).catch_unwind().await.or(Err("the survey panicked"))?;
    outcome.map_err(|error| error.headline())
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
