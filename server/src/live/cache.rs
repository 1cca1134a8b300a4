//! The watches. Each starts when its kind is first asked for, since only references tell which providers are in use.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use capi_check::Object;
use capi_check::live::{Error, Resource};
use capi_check_client::Connection;
use parking_lot::Mutex;

use super::STALE;
use super::censuses::Censuses;
use super::watch::{Health, Watch};

/// How long a kind that is forbidden or gone is not asked for again.
const REFUSAL_LIFE: Duration = Duration::from_secs(30);
const DISCOVERY_LIFE: Duration = Duration::from_secs(60);
/// The API server's discovery follows its CRDs with a delay, during which no answer of it is kept.
const DISCOVERY_DELAY: Duration = Duration::from_secs(2);

/// A kind and a label selector.
type Key = (Resource, Option<String>);

pub(super) struct Cache {
    watches: Mutex<HashMap<Key, Arc<Watch>>>,
    discovery: Mutex<Discovery>,
    /// Set by every change, for the survey to take back.
    pub changed: AtomicBool,
    pub censuses: Censuses,
}

struct Discovery {
    connection: Arc<Connection>,
    made: Instant,
    trusted_from: Instant,
}

impl Cache {
    pub fn new(connection: Connection) -> Arc<Self> {
        let discovery =
            Discovery { connection: Arc::new(connection), made: Instant::now(), trusted_from: Instant::now() };
        let (watches, changed, censuses) = Default::default();
        Arc::new(Self { watches, discovery: Mutex::new(discovery), changed, censuses })
    }

    /// A direct connection, which knows the kinds that are served now.
    pub fn connection(&self) -> Arc<Connection> {
        let mut discovery = self.discovery.lock();
        if discovery.made < discovery.trusted_from || discovery.made.elapsed() > DISCOVERY_LIFE {
            discovery.connection = Arc::new(discovery.connection.rediscovering());
            discovery.made = Instant::now();
        }
        discovery.connection.clone()
    }

    /// The watch of a kind and its health, which is [`Health::Current`].
    pub async fn current(
        self: &Arc<Self>,
        resource: &Resource,
        labels: Option<&str>,
    ) -> Result<(Arc<Watch>, Health), Error> {
        if resource.api_version == "v1" && resource.kind == "Secret" {
            return Err(Error::forbidden("the server never reads Secrets".into()));
        }
        let watch = self.watch((resource.clone(), labels.map(Into::into)));
        match watch.started().await {
            health @ Health::Current(_) => Ok((watch, health)),
            Health::Forbidden => {
                Err(Error::forbidden(format!("the server's own account may not list and watch {resource}")))
            }
            Health::Starting | Health::Stale | Health::Gone => Err(Error::Unavailable(STALE.into())),
        }
    }

    pub fn stale_watches(&self) -> usize {
        self.watches.lock().values().filter(|watch| watch.health() == Health::Stale).count()
    }

    fn watch(self: &Arc<Self>, key: Key) -> Arc<Watch> {
        let start = |key: &Key| {
            let watch = Arc::new(Watch::new(key.0.clone(), key.1.clone()));
            tokio::spawn(self.clone().keep(key.clone(), watch.clone()));
            watch
        };
        self.watches.lock().entry(key).or_insert_with_key(start).clone()
    }

    async fn keep(self: Arc<Self>, key: Key, watch: Arc<Watch>) {
        let defines_kinds = key.0.kind == "CustomResourceDefinition";
        let changed = |object: Option<&Object>| {
            if let Some(object) = object {
                self.censuses.note(object);
            }
            if defines_kinds {
                self.discovery.lock().trusted_from = Instant::now() + DISCOVERY_DELAY;
            }
            self.changed.store(true, Ordering::Relaxed);
        };
        watch.run(&self.connection(), changed).await;
        tokio::time::sleep(REFUSAL_LIFE).await;
        self.watches.lock().remove(&key);
    }
}
