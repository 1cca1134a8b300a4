//! Questions and answers as data. The core sends nothing: a front runs a check, fetches the answers to its questions,
//! and runs it again until none is left.
//!
//! The number of rounds grows with the external patches of one class, and not with the number of Clusters.

pub use crate::load::ask::{
    Answer, Answers, Consent, DryRun, DryRunReply, Failure, HOOKS_API_VERSION, Hook, HookCall, Key, Question, Request,
};
use crate::load::request::Inputs;

/// Runs a check, and gives the questions that `inputs.answers` leaves open, each once. Its outcome is final when there
/// are none, and of no use before that.
pub fn round<T>(inputs: &Inputs, check: impl FnOnce(&Inputs) -> T) -> (T, Vec<Question>) {
    let (outcome, mut questions) = inputs.answers.gather(|answers| check(&Inputs { answers, ..inputs.clone() }));
    // Every other question rests on what is stored of the manifests.
    let is_of_manifest = |it: &Question| matches!(&it.request, Request::DryRun(run) if run.is_manifest);
    if questions.iter().any(is_of_manifest) {
        questions.retain(is_of_manifest);
    }
    (outcome, questions)
}
