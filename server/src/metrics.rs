//! The server's own metrics, which say nothing about any cluster.

use prometheus_client::encoding::EncodeLabelSet;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::{Registry, Unit};

use crate::routes::Server;

pub(crate) struct Metrics {
    requests: Family<Outcome, Counter>,
    durations: Family<Route, Histogram, fn() -> Histogram>,
    lost_log_lines: Counter,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, EncodeLabelSet)]
struct Outcome {
    route: String,
    status: u16,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, EncodeLabelSet)]
struct Route {
    route: String,
}

impl Metrics {
    pub fn new(lost_log_lines: Counter) -> Self {
        let durations = || Histogram::new(exponential_buckets(0.001, 2.0, 16));
        Self { requests: Family::default(), durations: Family::new_with_constructor(durations), lost_log_lines }
    }

    pub fn record(&self, route: String, status: u16, seconds: f64) {
        self.durations.get_or_create(&Route { route: route.clone() }).observe(seconds);
        self.requests.get_or_create(&Outcome { route, status }).inc();
    }

    /// A registry for one scrape, to which the caller's own gauges may be added.
    pub fn registry(&self, server: &Server) -> Registry {
        let Server { workers, memory, .. } = server;
        let mut registry = Registry::with_prefix("capi_check");
        registry.register("requests", "Requests answered", self.requests.clone());
        registry.register_with_unit("request_duration", "Time to answer", Unit::Seconds, self.durations.clone());
        registry.register("checks_running", "Checks being evaluated", ConstGauge::new(workers.running() as i64));
        registry.register("checks_queued", "Checks waiting for their turn", ConstGauge::new(workers.queued() as i64));
        let held = ConstGauge::new(memory.used() as i64);
        registry.register_with_unit("request_memory", "Memory that requests hold", Unit::Bytes, held);
        registry.register("log_lines_lost", "Lines that the log could not take", self.lost_log_lines.clone());
        registry
    }
}
