//! A budget stops a check anywhere.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use capi_check_go::budget::{Budget, Stopped, bind, run};

use crate::{Inputs, Manifests, Options};

/// Allows this many steps, and counts those that it is asked for.
struct Steps(usize, AtomicUsize);

impl Budget for Steps {
    fn allows(&self, _: usize) -> bool {
        self.1.fetch_add(1, Ordering::Relaxed) < self.0
    }
}

fn within_steps<T: Send>(steps: usize, work: impl FnOnce() -> T + Send) -> (Result<T, Stopped>, usize) {
    let budget = Arc::new(Steps(steps, AtomicUsize::new(0)));
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    pool.broadcast(|_| bind(Some(budget.clone())));
    (pool.install(|| run(work)), budget.1.load(Ordering::Relaxed))
}

#[test]
fn reading_stops_within_one_document() {
    let json = format!(r#"{{"kind": "List", "items": [{}0]}}"#, "0,".repeat(1000));
    for text in ["- a\n".repeat(1000), json] {
        let (read, _) = within_steps(500, || Manifests::read("it", text.into_bytes()));
        assert_eq!(read.err(), Some(Stopped));
    }
}

#[test]
fn a_plan_that_is_stopped_anywhere_gives_no_report() {
    let class = include_str!("../../../../openapi/examples/class.yaml")
        .replace("enum: [small, large]", "x-kubernetes-validations: [{rule: self.matches('l')}]");
    let base = format!("{class}---\n{}", include_str!("../../../../openapi/examples/cluster.yaml"));
    let plan = || {
        let mut inputs = Inputs::at(jiff::Timestamp::UNIX_EPOCH);
        inputs.files = Manifests::read("new", base.replace("value: small", "value: large").into_bytes());
        inputs.base = Some(Manifests::read("old", base.clone().into_bytes()));
        crate::plan(&inputs, &Options::default()).unwrap().summary.replace
    };
    let (replaced, steps) = within_steps(usize::MAX, plan);
    assert_eq!(replaced, Ok(3));
    for allowed in (0..50).map(|part| steps * part / 50) {
        assert_eq!(within_steps(allowed, plan).0, Err(Stopped), "after {allowed} of {steps} steps");
    }
}
