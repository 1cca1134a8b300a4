//! What a check may spend, and whether it is still wanted.
//!
//! A front that runs checks for others gives each a thread pool of its own and [`bind`]s a [`Budget`] to the pool's
//! threads. Reading and rules ask it wherever they repeat or grow. A refusal unwinds to [`run`], so no rule has to pass
//! it on and none can take it for a verdict. A thread with no budget is never stopped.
//!
//! ```
//! use std::sync::Arc;
//!
//! use capi_check::budget::{self, Budget};
//! use capi_check::{Error, Manifests};
//!
//! struct Nothing;
//!
//! impl Budget for Nothing {
//!     fn allows(&self, _bytes: usize) -> bool {
//!         false
//!     }
//! }
//!
//! let pool = rayon::ThreadPoolBuilder::new().build()?;
//! pool.broadcast(|_| budget::bind(Some(Arc::new(Nothing))));
//! let read = pool.install(|| budget::run(|| Manifests::read("it.yaml", b"kind: Cluster".to_vec())));
//! assert_eq!(read.err(), Some(Error::Cancelled));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;

use serde::Deserialize;

use crate::request::Error;

/// Shorter JSON takes a few MiB at most, which is not worth a pass over it.
const SHORT_JSON_BYTES: usize = 16 << 10;
/// A rule may copy a value that it has parsed before it next asks.
const COPIES: usize = 3;
/// A map's first node has room for eleven entries, and a list's for four.
const MAP_BYTES: usize = 640;
const LIST_BYTES: usize = 128;
const ENTRY_BYTES: usize = 48;

/// Decides whether a check goes on. The core measures nothing itself.
pub trait Budget: Send + Sync {
    /// Asked very often, by the thread that works. `bytes` is what that thread may take before it asks again, and is 0
    /// for a small step. After one refusal the answer must stay the same.
    fn allows(&self, bytes: usize) -> bool;

    /// The current thread starts to work under this budget.
    fn enter(&self) {}

    /// The current thread is done with it.
    fn leave(&self) {}
}

thread_local! {
    static BUDGET: RefCell<Option<Arc<dyn Budget>>> = const { RefCell::new(None) };
}

struct Stopped;

/// Puts all that this thread does from now on under `budget`. Its pool must run no other check meanwhile.
pub fn bind(budget: Option<Arc<dyn Budget>>) {
    BUDGET.take().inspect(|former| former.leave());
    BUDGET.set(budget.inspect(|budget| budget.enter()));
}

/// `work`, for a new thread that is part of the current check.
pub(crate) fn carried<T>(work: impl FnOnce() -> T) -> impl FnOnce() -> Result<T, Error> {
    let budget = BUDGET.with_borrow(Clone::clone);
    move || {
        bind(budget);
        let outcome = run(work);
        bind(None);
        outcome
    }
}

/// Gives [`Error::Cancelled`] when a budget stops `work`.
pub fn run<T>(work: impl FnOnce() -> T) -> Result<T, Error> {
    catch_unwind(AssertUnwindSafe(work))
        .map_err(|cause| if cause.is::<Stopped>() { Error::Cancelled } else { resume_unwind(cause) })
}

/// A place at which the check may be stopped. Every loop whose turns multiply with the input must pass one.
#[inline]
pub fn step() {
    spend(0);
}

/// As [`step`], before work that takes this much memory and passes no such place.
#[inline]
pub(crate) fn spend(bytes: usize) {
    ask(|| bytes);
}

/// As [`step`], before the maps and lists of this JSON are built. Its strings take no more than their text.
pub fn spend_on_nodes(json: &[u8]) {
    ask(|| node_bytes(json));
}

/// `serde_json::from_str` for text of the input, whose values can be a hundred times its size.
pub(crate) fn parse_json<'a, T: Deserialize<'a>>(json: &'a str) -> serde_json::Result<T> {
    ask(|| COPIES * (json.len() + node_bytes(json.as_bytes())));
    serde_json::from_str(json)
}

#[inline]
fn ask(bytes: impl FnOnce() -> usize) {
    if BUDGET.with_borrow(|budget| budget.as_ref().is_some_and(|budget| !budget.allows(bytes()))) {
        // Unlike a panic, this prints nothing.
        resume_unwind(Box::new(Stopped));
    }
}

fn node_bytes(json: &[u8]) -> usize {
    if json.len() < SHORT_JSON_BYTES {
        return 0;
    }
    let (mut total, mut rest) = (0, json);
    while let [byte, after @ ..] = rest {
        rest = if *byte == b'"' { after_string(after) } else { after };
        total += match byte {
            b'{' => MAP_BYTES,
            b'[' => LIST_BYTES,
            b',' | b':' => ENTRY_BYTES,
            _ => 0,
        };
    }
    total
}

fn after_string(mut rest: &[u8]) -> &[u8] {
    while let Some(at) = memchr::memchr2(b'"', b'\\', rest) {
        if rest[at] == b'"' {
            return &rest[at + 1..];
        }
        rest = rest.get(at + 2..).unwrap_or_default();
    }
    &[]
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use serde_json::Value;

    use super::*;
    use crate::{Inputs, Manifests, Options};

    /// Allows this many steps, and counts those that it is asked for.
    struct Steps(usize, AtomicUsize);

    impl Budget for Steps {
        fn allows(&self, _: usize) -> bool {
            self.1.fetch_add(1, Ordering::Relaxed) < self.0
        }
    }

    fn within_steps<T: Send>(steps: usize, work: impl FnOnce() -> T + Send) -> (Result<T, Error>, usize) {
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
            assert_eq!(read.err(), Some(Error::Cancelled));
        }
    }

    #[test]
    fn a_plan_that_is_stopped_anywhere_gives_no_report() {
        let class = include_str!("../../openapi/examples/class.yaml")
            .replace("enum: [small, large]", "x-kubernetes-validations: [{rule: self.matches('l')}]");
        let base = format!("{class}---\n{}", include_str!("../../openapi/examples/cluster.yaml"));
        let plan = || {
            let mut inputs = Inputs::at(jiff::Timestamp::UNIX_EPOCH);
            inputs.files = Manifests::read("new", base.replace("value: small", "value: large").into_bytes());
            inputs.base = Some(Manifests::read("old", base.clone().into_bytes()));
            crate::plan(&inputs, &Options::default()).unwrap().summary.replace
        };
        let (replaced, steps) = within_steps(usize::MAX, plan);
        assert_eq!(replaced, Ok(3));
        for allowed in (0..50).map(|part| steps * part / 50) {
            assert_eq!(within_steps(allowed, plan).0, Err(Error::Cancelled), "after {allowed} of {steps} steps");
        }
    }

    struct AtMost(usize);

    impl Budget for AtMost {
        fn allows(&self, bytes: usize) -> bool {
            bytes <= self.0
        }
    }

    #[test]
    fn json_is_charged_for_its_nodes_and_not_for_what_its_strings_hold() {
        let dense = format!("[{}0]", r#"{"a":"\\"},"#.repeat(10_000));
        let quoted = Value::from(dense.clone()).to_string();
        bind(Some(Arc::new(AtMost(1 << 20))));
        assert_eq!(run(|| parse_json::<Value>(&dense).is_ok()), Err(Error::Cancelled));
        assert_eq!(run(|| parse_json::<Value>(&quoted).is_ok()), Ok(true));
        bind(None);
        assert_eq!(run(|| parse_json::<Value>(&dense).is_ok()), Ok(true));
    }

    #[test]
    fn a_panic_is_not_taken_for_a_stop() {
        assert!(catch_unwind(|| run(|| panic!("a bug"))).is_err());
    }
}
