//! A read that goes wrong half-way is begun again or ends the run. It never gives a report on a part of the fleet.

use std::sync::atomic::{AtomicUsize, Ordering};

use capi_check_tests::{Outcome, Run};

use super::proxy::{self, Fault};
use super::*;

type Stage = fn() -> Fault;

/// A rollout in which the second page of Machines meets `fault`, so many times.
fn rollout(times: usize, fault: Stage, args: &[&str]) -> Outcome {
    let seen = AtomicUsize::new(0);
    let stage =
        move |path: &str| (path.contains("continue=") && seen.fetch_add(1, Ordering::Relaxed) < times).then(fault);
    proxy::capi_check(server_with_large_shop(), stage).args(["rollout", "-n", LARGE, "-o", "json"]).args(args).run()
}

#[test]
fn a_list_that_expires_or_meets_a_busy_server_is_tried_again() {
    for fault in [|| Fault::Status(410), || Fault::Status(404), || Fault::Status(429)] {
        assert_eq!(totals(&rollout(2, fault, &[]).exits(0).json()), [1, WORKERS, 0]);
    }
}

#[test]
fn a_fault_that_lasts_ends_the_run_with_advice() {
    let cases: [(Stage, &[&str]); 4] = [
        (|| Fault::Status(410), &["machines.cluster.x-k8s.io expired", "Try again"]),
        (|| Fault::Status(429), &["answered 429"]),
        (|| Fault::Status(500), &["answered 500", "/machines: staged"]),
        (|| Fault::Nonsense, &["cannot be read"]),
    ];
    for (fault, phrases) in cases {
        let failed = rollout(usize::MAX, fault, &[]).exits(2);
        assert_eq!(failed.stdout, "");
        assert_says(&failed.stderr, phrases);
    }
}

#[test]
fn request_timeout_ends_the_wait_for_a_silent_server() {
    let mut command = proxy::capi_check(ApiServer::shared(), |_| Some(Fault::Silence));
    let failed = command.args(["rollout", "--request-timeout", "200ms"]).run().exits(2);
    assert_says(&failed.stderr, &["no answer within the --request-timeout of 200ms"]);
}
