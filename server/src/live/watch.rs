//! The objects of one kind in all namespaces, kept current by a list and then a watch.
//!
//! This is not kube-runtime's watcher, which parses every object and resumes by itself. The cache keeps each object as
//! its text, and must know from list to list whether it may have missed a change.

use std::sync::Arc;
use std::time::Duration;

use capi_check::live::{Error, Resource};
use capi_check::{Manifests, Object};
use capi_check_client::Connection;
use futures::{AsyncBufReadExt, StreamExt};
use kube::core::params::WatchParams;
use kube::core::{Request, Status};
use parking_lot::{RwLock, RwLockReadGuard};
use serde::Deserialize;
use serde_json::value::RawValue;
use tokio::sync::watch;
use tokio::time::{Instant, sleep, sleep_until, timeout_at};

use super::objects::Objects;

/// The API server is asked to end each watch after this long, so that a dead connection shows as one that goes on.
const WATCH_TIME: Duration = Duration::from_secs(45);
const WATCH_GRACE: Duration = Duration::from_secs(15);
const SHORTEST_PAUSE: Duration = Duration::from_millis(200);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);
/// An API server that has just started may refuse what it will allow, or not serve what it has.
const REFUSALS_DOUBTED: u32 = 3;

/// The watches that were read, and how they were then.
#[derive(Clone, Default)]
pub(super) struct Sources(Vec<(Arc<Watch>, Health)>);

pub(super) struct Watch {
    resource: Resource,
    labels: Option<String>,
    objects: RwLock<Objects>,
    health: watch::Sender<Health>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Health {
    Starting,
    /// Changes arrive as they happen. The number tells the lists apart, between which changes may have been missed.
    Current(u64),
    Stale,
    /// The server's own account may not read the kind.
    Forbidden,
    /// The kind is no longer served.
    Gone,
}

struct Interruption {
    status: Option<u16>,
    cause: String,
}

#[derive(Deserialize)]
struct Event<'a> {
    r#type: EventType,
    #[serde(borrow)]
    object: &'a RawValue,
}

#[derive(Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum EventType {
    Added,
    Modified,
    Deleted,
    Bookmark,
    Error,
}

#[derive(Deserialize)]
struct Versioned {
    metadata: Version,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Version {
    resource_version: String,
}

impl Sources {
    pub fn add(&mut self, watch: &Arc<Watch>, health: Health) {
        if !self.0.iter().any(|(known, _)| Arc::ptr_eq(known, watch)) {
            self.0.push((watch.clone(), health));
        }
    }

    /// Whether none has been interrupted since.
    pub fn are_current(&self) -> bool {
        self.0.iter().all(|(watch, health)| watch.health() == *health)
    }
}

impl Watch {
    pub fn new(resource: Resource, labels: Option<String>) -> Self {
        Self { resource, labels, objects: RwLock::default(), health: watch::Sender::new(Health::Starting) }
    }

    pub fn health(&self) -> Health {
        *self.health.borrow()
    }

    /// Waits for the outcome of the first list.
    pub async fn started(&self) -> Health {
        self.health.subscribe().wait_for(|health| *health != Health::Starting).await.map_or(Health::Stale, |it| *it)
    }

    pub fn objects(&self) -> RwLockReadGuard<'_, Objects> {
        self.objects.read()
    }

    /// Follows the kind until it is forbidden or gone. `changed` is called whenever the objects may have changed: after
    /// a list with none, and for an event with each version of its object, before anyone can read the new one.
    pub async fn run(&self, connection: &Connection, changed: impl Fn(Option<&Object>)) {
        let (mut pause, mut refusals) = (SHORTEST_PAUSE, 0);
        let mut is_in_doubt = false;
        for list in 0.. {
            let began = Instant::now();
            let Err(Interruption { status, cause }) = self.follow(connection, list, &changed).await;
            if self.health() == Health::Current(list) {
                (is_in_doubt, refusals) = (true, 0);
            }
            if began.elapsed() > LONGEST_PAUSE {
                pause = SHORTEST_PAUSE;
            }
            refusals += u32::from(matches!(status, Some(403 | 404)));
            let health = match status.filter(|_| !is_in_doubt || refusals > REFUSALS_DOUBTED) {
                Some(403) => Health::Forbidden,
                Some(404) => Health::Gone,
                _ => Health::Stale,
            };
            if self.health.send_replace(health) != health {
                tracing::warn!(resource = %self.resource, status, cause, "a watch is interrupted");
            }
            if health != Health::Stale {
                return;
            }
            sleep(pause).await;
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }

    /// Every interruption leads to a new list: after a restore of etcd, an old resource version means something else.
    async fn follow(
        &self,
        connection: &Connection,
        list: u64,
        changed: &impl Fn(Option<&Object>),
    ) -> Result<std::convert::Infallible, Interruption> {
        let listing = connection.list(&self.resource, None, self.labels.as_deref()).await?;
        let mut objects = Objects::default();
        listing.objects.into_iter().for_each(|object| objects.insert(object));
        *self.objects.write() = objects;

        let mut query = WatchParams::default().timeout(WATCH_TIME.as_secs() as u32);
        query.label_selector = self.labels.clone();
        let mut version = listing.resource_version;
        loop {
            let began = Instant::now();
            let one_watch = async {
                let request = Request::new(self.resource.path(None)).watch(&query, &version)?;
                let mut lines = std::pin::pin!(connection.client().request_stream(request).await?.lines());
                if self.health.send_replace(Health::Current(list)) != Health::Current(list) {
                    tracing::info!(resource = %self.resource, "a watch is current");
                    changed(None);
                }
                while let Some(line) = lines.next().await {
                    version = self.apply(&line?, changed)?;
                }
                Ok::<_, Interruption>(())
            };
            timeout_at(began + WATCH_TIME + WATCH_GRACE, one_watch).await??;
            sleep_until(began + SHORTEST_PAUSE).await;
        }
    }

    /// Gives the resource version from which to go on.
    fn apply(&self, line: &str, changed: &impl Fn(Option<&Object>)) -> Result<String, Interruption> {
        let event: Event = serde_json::from_str(line)?;
        let json = event.object.get();
        let exists = match event.r#type {
            EventType::Added | EventType::Modified => Some(true),
            EventType::Deleted => Some(false),
            EventType::Bookmark => None,
            EventType::Error => {
                let Status { code, message, .. } = serde_json::from_str(json)?;
                return Err(Interruption { status: Some(code), cause: message });
            }
        };
        if let Some(exists) = exists {
            let object = Manifests::read("", json.into()).objects().first().cloned();
            let object = object.ok_or(Interruption { status: None, cause: "an event holds no object".into() })?;
            let mut objects = self.objects.write();
            objects.remove(&object).iter().chain([&object]).for_each(|version| changed(Some(version)));
            if exists {
                objects.insert(object);
            }
        }
        Ok(serde_json::from_str::<Versioned>(json)?.metadata.resource_version)
    }
}

impl<E: std::error::Error + 'static> From<E> for Interruption {
    fn from(error: E) -> Self {
        let error: &dyn std::error::Error = &error;
        match (error.downcast_ref::<Error>(), error.downcast_ref()) {
            (Some(error), _) => Self { status: error.status(), cause: error.headline() },
            (_, Some(kube::Error::Api(status))) => Self { status: Some(status.code), cause: status.message.clone() },
            // The client's message would repeat what a credential plugin printed.
            (_, Some(kube::Error::Auth(_))) => Self { status: None, cause: "the credentials cannot be had".into() },
            _ => Self { status: None, cause: error.to_string() },
        }
    }
}
