//! The threads that read and evaluate, so that the async workers stay free for probes and refusals.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot};

use crate::account::Account;
use crate::args::{Limits, cores};
use crate::memory::Share;
use crate::refusal::Refusal;

/// A thread that waits for one part of a check may take up another on the same stack.
pub(crate) const STACK_BYTES: usize = 32 << 20;
/// Keeps the threads of a large machine from growing with the square of its cores.
const MAX_THREADS_PER_CHECK: usize = 8;

type IdlePools = Arc<Mutex<Vec<Arc<ThreadPool>>>>;

pub(crate) struct Workers {
    idle: IdlePools,
    limits: Limits,
    /// For checks that run or wait.
    places: Arc<Semaphore>,
    /// For checks that run.
    turns: Arc<Semaphore>,
}

/// One check's right to threads and memory. Dropping it cancels the check.
pub(crate) struct Turn {
    /// Shared with the running work, so that a check that was given up counts until it has really stopped.
    slot: Arc<Slot>,
}

struct Slot {
    pool: Arc<ThreadPool>,
    idle: IdlePools,
    account: Arc<Account>,
    _permits: [OwnedSemaphorePermit; 2],
}

/// Threads for one check at a time: all that they allocate is that check's, and they never wait for another's work.
pub(crate) fn pool() -> Result<ThreadPool, ThreadPoolBuildError> {
    ThreadPoolBuilder::new()
        .num_threads(cores().min(MAX_THREADS_PER_CHECK))
        .stack_size(STACK_BYTES)
        .thread_name(|number| format!("check-{number}"))
        .panic_handler(|_| tracing::error!("a check panicked"))
        .build()
}

impl Workers {
    pub fn new(limits: Limits) -> Self {
        let places = Arc::new(Semaphore::new(limits.max_concurrent() + usize::from(limits.max_queued)));
        Self { idle: IdlePools::default(), limits, places, turns: Arc::new(Semaphore::new(limits.max_concurrent())) }
    }

    /// Runs a check when its turn comes, or refuses it at once when the queue is full. The check adds to `share`.
    pub async fn in_turn<T>(
        &self,
        share: Share,
        check: impl AsyncFnOnce(&Turn) -> Result<T, Refusal>,
    ) -> Result<T, Refusal> {
        let place = self.places.clone().try_acquire_owned().or(Err(Refusal::QueueFull))?;
        let waited_and_run = async {
            let turn = self.turns.clone().acquire_owned().await.or(Err(Refusal::QueueFull))?;
            let idle = self.idle.lock().pop();
            let pool = idle.map_or_else(|| pool().map(Arc::new), Ok).or(Err(Refusal::Crashed))?;
            let slot = Slot { pool, idle: self.idle.clone(), account: Account::new(share), _permits: [place, turn] };
            check(&Turn { slot: Arc::new(slot) }).await
        };
        within(self.limits.timeout(), waited_and_run).await
    }

    pub fn running(&self) -> usize {
        self.limits.max_concurrent() - self.turns.available_permits()
    }

    pub fn queued(&self) -> usize {
        let places = self.limits.max_concurrent() + usize::from(self.limits.max_queued);
        (places - self.places.available_permits()).saturating_sub(self.running())
    }
}

async fn within<T>(limit: Duration, work: impl Future<Output = Result<T, Refusal>>) -> Result<T, Refusal> {
    tokio::time::timeout(limit, work).await.or(Err(Refusal::TimedOut(limit.as_secs())))?
}

impl Turn {
    /// What the check has allocated counts against the memory for as long as this is held.
    pub fn account(&self) -> Arc<Account> {
        self.slot.account.clone()
    }

    pub async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Result<T, Refusal> + Send + 'static,
    ) -> Result<T, Refusal> {
        let (sender, receiver) = oneshot::channel();
        let slot = self.slot.clone();
        self.slot.pool.spawn(move || {
            let outcome = slot.account.run(work);
            drop(slot);
            _ = sender.send(outcome);
        });
        receiver.await.or(Err(Refusal::Crashed))?
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        self.slot.account.stop(capi_check::Error::Cancelled.into());
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        self.idle.lock().push(self.pool.clone());
    }
}

#[cfg(test)]
mod tests {
    use clap::Parser;
    use futures::{FutureExt, poll};

    use super::*;
    use crate::args::Args;
    use crate::memory::Memory;

    fn workers(flags: &str) -> Workers {
        Workers::new(Args::parse_from(format!("server {flags}").split(' ')).limits)
    }

    fn share() -> Share {
        Memory::new(64 << 20).share()
    }

    async fn endless(turn: &Turn) -> Result<(), Refusal> {
        turn.run(move || {
            loop {
                capi_check::budget::step();
                std::thread::sleep(Duration::from_millis(1));
            }
        })
        .await
    }

    #[actix_web::test]
    async fn a_full_queue_refuses_and_an_abandoned_check_makes_room() {
        let workers = workers("--max-concurrent 1 --max-queued 1");
        let mut first = workers.in_turn(share(), endless).boxed_local();
        let mut second = workers.in_turn(share(), async |turn| turn.run(|| Ok(2)).await).boxed_local();
        assert!(poll!(&mut first).is_pending() && poll!(&mut second).is_pending());
        assert_eq!((workers.running(), workers.queued()), (1, 1));
        assert!(matches!(workers.in_turn(share(), endless).await, Err(Refusal::QueueFull)));

        drop(first);
        assert_eq!(second.await.unwrap(), 2);
    }

    #[actix_web::test]
    async fn a_check_past_the_time_limit_is_cancelled() {
        let workers = workers("--max-concurrent 1 --timeout 1");
        assert!(matches!(workers.in_turn(share(), endless).await, Err(Refusal::TimedOut(1))));
        drop(workers.turns.acquire().await);
        assert_eq!(workers.running(), 0);
    }

    #[actix_web::test]
    async fn a_panic_costs_one_request_only() {
        let workers = workers("--max-concurrent 1");
        let crashed = workers.in_turn(share(), async |turn| turn.run::<()>(|| panic!("a bug")).await).await;
        assert!(matches!(crashed, Err(Refusal::Crashed)));
        assert_eq!(workers.in_turn(share(), async |turn| turn.run(|| Ok(1)).await).await.unwrap(), 1);
    }
}
