//! What a check may spend, and whether it is still wanted.
//!
//! A front that runs checks for others gives each a thread pool of its own and [`bind`]s a [`Budget`] to the pool's
//! threads. Reading and rules ask it wherever they repeat or grow. A refusal unwinds to [`run`], so no rule has to pass
//! it on and none can take it for a verdict. A thread with no budget is never stopped.
//!
//! ```
//! use std::sync::Arc;
//!
//! use capi_check_go::budget::{self, Budget, Stopped};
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
//! assert_eq!(pool.install(|| budget::run(budget::step)), Err(Stopped));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;

use serde::Deserialize;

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

/// A budget has stopped the work.
#[derive(Debug, PartialEq, Eq)]
pub struct Stopped;

/// Puts all that this thread does from now on under `budget`. Its pool must run no other check meanwhile.
pub fn bind(budget: Option<Arc<dyn Budget>>) {
    BUDGET.take().inspect(|former| former.leave());
    BUDGET.set(budget.inspect(|budget| budget.enter()));
}

/// `work`, for a new thread that is part of the current check.
pub fn carried<T>(work: impl FnOnce() -> T) -> impl FnOnce() -> Result<T, Stopped> {
    let budget = BUDGET.with_borrow(Clone::clone);
    move || {
        bind(budget);
        let outcome = run(work);
        bind(None);
        outcome
    }
}

/// Gives [`Stopped`] when a budget stops `work`.
pub fn run<T>(work: impl FnOnce() -> T) -> Result<T, Stopped> {
    catch_unwind(AssertUnwindSafe(work))
        .map_err(|cause| if cause.is::<Stopped>() { Stopped } else { resume_unwind(cause) })
}

/// A place at which the check may be stopped. Every loop whose turns multiply with the input must pass one.
#[inline]
pub fn step() {
    spend(0);
}

/// As [`step`], before work that takes this much memory and passes no such place.
#[inline]
pub fn spend(bytes: usize) {
    ask(|| bytes);
}

/// As [`step`], before the maps and lists of this JSON are built. Its strings take no more than their text.
pub fn spend_on_nodes(json: &[u8]) {
    ask(|| node_bytes(json));
}

/// `serde_json::from_str` for text of the input, whose values can be a hundred times its size.
pub fn parse_json<'a, T: Deserialize<'a>>(json: &'a str) -> serde_json::Result<T> {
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

    use serde_json::Value;

    use super::*;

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
        assert_eq!(run(|| parse_json::<Value>(&dense).is_ok()), Err(Stopped));
        assert_eq!(run(|| parse_json::<Value>(&quoted).is_ok()), Ok(true));
        bind(None);
        assert_eq!(run(|| parse_json::<Value>(&dense).is_ok()), Ok(true));
    }

    #[test]
    fn a_panic_is_not_taken_for_a_stop() {
        assert!(catch_unwind(|| run(|| panic!("a bug"))).is_err());
    }
}
