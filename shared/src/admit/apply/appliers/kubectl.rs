//! kubectl: each object by itself, and nothing is pruned unless the user says so.

use super::handling::{Handling, Pruning, Rules, Subject};
use crate::admit::apply::mode::Mode;
use crate::admit::apply::server_side::{KUBECTL, Takeover};
use crate::load::request::Applier;

pub(super) static RULES: Rules = Rules {
    applier: Applier::Kubectl,
    managers: &[KUBECTL, "kubectl-client-side-apply"],
    signature: None,
    marks: &[],
    directives: &[],
    settings: &[],
    unit: |_| None,
    handle,
    // That kubectl once applied an object does not say what else the user's scripts do.
    prune: |subject| Pruning { is_on: subject.options.applier.map(|_| false), ..Pruning::default() },
};

fn handle<'a>(subject: &Subject<'a, '_>) -> Handling<'a> {
    let is_server_side = subject.options.server_side;
    Handling::plain(if is_server_side {
        subject.server_side(KUBECTL, false, Takeover::Kubectl)
    } else {
        Mode::ClientSide
    })
}
