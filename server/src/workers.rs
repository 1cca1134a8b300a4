//! The threads that read and evaluate, so that the async workers stay free for probes and refusals.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot};

use crate::args::{Limits, cores};
use crate::refusal::Refusal;

/// A thread that waits for part of one check may take up another on the same stack.
pub(crate) const STACK_BYTES: usize = 32 << 20;

pub(crate) struct Workers {
    pool: ThreadPool,
    limits: Limits,
    /// For checks that run or wait.
    places: Arc<Semaphore>,
    /// For checks that run.
    turns: Arc<Semaphore>,
}

/// One check's right to the threads. Dropping it cancels the check.
pub(crate) struct Turn<'a> {
    pool: &'a ThreadPool,
    /// Shared with the running work, so that a check that was given up counts until it has really stopped.
    permits: Arc<[OwnedSemaphorePermit; 2]>,
    cancelled: Arc<AtomicBool>,
}

impl Workers {
    pub fn new(limits: Limits) -> Result<Self, ThreadPoolBuildError> {
        let pool = ThreadPoolBuilder::new()
            .num_threads(limits.max_concurrent().max(cores()))
            .stack_size(STACK_BYTES)
            .thread_name(|number| format!("check-{number}"))
            .panic_handler(|_| tracing::error!("a check panicked"))
            .build()?;
        let places = Arc::new(Semaphore::new(limits.max_concurrent() + usize::from(limits.max_queued)));
        Ok(Self { pool, limits, places, turns: Arc::new(Semaphore::new(limits.max_concurrent())) })
    }

    /// Runs a check when its turn comes, or refuses it at once when the queue is full.
    pub async fn in_turn<T>(&self, check: impl AsyncFnOnce(&Turn) -> Result<T, Refusal>) -> Result<T, Refusal> {
        let place = self.places.clone().try_acquire_owned().or(Err(Refusal::Busy))?;
        let waited_and_run = async {
            let turn = self.turns.clone().acquire_owned().await.or(Err(Refusal::Busy))?;
            check(&Turn { pool: &self.pool, permits: Arc::new([place, turn]), cancelled: Arc::default() }).await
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

impl Turn<'_> {
    pub async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Result<T, Refusal> + Send + 'static,
    ) -> Result<T, Refusal> {
        let (sender, receiver) = oneshot::channel();
        let permits = self.permits.clone();
        self.pool.spawn(move || {
            let outcome = work();
            drop(permits);
            _ = sender.send(outcome);
        });
        receiver.await.or(Err(Refusal::Crashed))?
    }

    /// The flag for [`capi_check::Inputs::cancelled`].
    pub fn cancelled(&self) -> Arc<AtomicBool> {
        self.cancelled.clone()
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use clap::Parser;
    use futures::{FutureExt, poll};

    use super::*;
    use crate::args::Args;

    fn workers(flags: &str) -> Workers {
        Workers::new(Args::parse_from(format!("server {flags}").split(' ')).limits).unwrap()
    }

    async fn endless(turn: &Turn<'_>) -> Result<(), Refusal> {
        let cancelled = turn.cancelled();
        turn.run(move || {
            while !cancelled.load(Ordering::Relaxed) {
                std::thread::sleep(Duration::from_millis(1));
            }
            Ok(())
        })
        .await
    }

    #[actix_web::test]
    async fn a_full_queue_refuses_and_an_abandoned_check_makes_room() {
        let workers = workers("--max-concurrent 1 --max-queued 1");
        let mut first = workers.in_turn(endless).boxed_local();
        let mut second = workers.in_turn(async |turn| turn.run(|| Ok(2)).await).boxed_local();
        assert!(poll!(&mut first).is_pending() && poll!(&mut second).is_pending());
        assert_eq!((workers.running(), workers.queued()), (1, 1));
        assert!(matches!(workers.in_turn(endless).await, Err(Refusal::Busy)));

        drop(first);
        assert_eq!(second.await.unwrap(), 2);
    }

    #[actix_web::test]
    async fn a_check_past_the_time_limit_is_cancelled() {
        let workers = workers("--max-concurrent 1 --timeout 1");
        assert!(matches!(workers.in_turn(endless).await, Err(Refusal::TimedOut(1))));
        drop(workers.turns.acquire().await);
        assert_eq!(workers.running(), 0);
    }

    #[actix_web::test]
    async fn a_panic_costs_one_request_only() {
        let workers = workers("--max-concurrent 1");
        let crashed = workers.in_turn(async |turn| turn.run::<()>(|| panic!("a bug")).await).await;
        assert!(matches!(crashed, Err(Refusal::Crashed)));
        assert_eq!(workers.in_turn(async |turn| turn.run(|| Ok(1)).await).await.unwrap(), 1);
    }
}
