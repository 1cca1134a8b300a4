//! One check's budget: what its threads have allocated, and why it has to stop.
//!
//! The allocator counts, so nothing that a check builds can be left out. The core only supplies the places to stop.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, OnceLock};

use capi_check::budget::{self, Budget};
use parking_lot::Mutex;

use crate::memory::Share;
use crate::refusal::Refusal;

/// A thread reports what it has taken once that has moved by this much.
const BATCH_BYTES: usize = 64 << 10;

pub(crate) struct Account {
    share: Mutex<Share>,
    stop: OnceLock<Refusal>,
}

thread_local! {
    /// The thread's count of bytes when it last reported, with the room that it then kept.
    static REPORTED: Cell<isize> = const { Cell::new(0) };
    /// Room for the largest step that the thread has announced, since it may take another such step unannounced.
    static ROOM: Cell<usize> = const { Cell::new(0) };
}

impl Account {
    /// `share` is what the request holds already.
    pub fn new(share: Share) -> Arc<Self> {
        Arc::new(Self { share: Mutex::new(share), stop: OnceLock::new() })
    }

    /// The first reason stands.
    pub fn stop(&self, reason: Refusal) {
        _ = self.stop.set(reason);
    }

    /// Runs `work` on this account. The current thread's pool must have nothing else to do.
    pub fn run<T>(self: &Arc<Self>, work: impl FnOnce() -> Result<T, Refusal>) -> Result<T, Refusal> {
        rayon::broadcast(|_| budget::bind(Some(self.clone())));
        let outcome = catch_unwind(AssertUnwindSafe(|| budget::run(work)));
        rayon::broadcast(|_| budget::bind(None));
        let outcome = outcome.or(Err(Refusal::Crashed))?;
        self.stop.get().cloned().map_or_else(|| outcome.or(Err(capi_check::Error::Cancelled))?, Err)
    }

    fn report(&self, taken: isize) {
        let mut share = self.share.lock();
        if self.stop.get().is_none()
            && let Err(refusal) = share.grow(taken - REPORTED.replace(taken))
        {
            self.stop(refusal);
        }
    }
}

impl Budget for Account {
    fn allows(&self, bytes: usize) -> bool {
        ROOM.set(ROOM.get().max(bytes));
        let taken = allocated() + ROOM.get().cast_signed();
        if taken.abs_diff(REPORTED.get()) > BATCH_BYTES {
            self.report(taken);
        }
        self.stop.get().is_none()
    }

    fn enter(&self) {
        REPORTED.set(allocated());
        ROOM.set(0);
    }

    fn leave(&self) {
        self.report(allocated());
    }
}

/// What this thread has allocated, less what it has freed.
fn allocated() -> isize {
    alloc_metrics::thread_metrics().allocated_bytes
}
