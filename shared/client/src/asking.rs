//! Running a check again and again, until all its questions are answered.

use capi_check::Inputs;
use capi_check::ask::{self, Answer, Question};
use futures::StreamExt;
use futures::stream::FuturesUnordered;

use crate::Progress;

/// A check needs one round for each external patch of a class, and a few more. What is open then stays unasked.
const MOST_ROUNDS: usize = 100;

/// The outcome of `check` once `inputs.answers` has what `fetch` says to each of its questions.
///
/// All questions of a round are started together, and each route lets a few of them through at a time.
pub async fn until_answered<T, E>(
    inputs: &mut Inputs,
    progress: &Progress,
    check: impl Fn(&Inputs) -> Result<T, E>,
    fetch: impl AsyncFn(&Question) -> Answer,
) -> Result<T, E> {
    for _ in 0..MOST_ROUNDS {
        let (outcome, questions) = ask::round(inputs, &check);
        if questions.is_empty() || outcome.is_err() {
            return outcome;
        }
        drop(outcome);
        progress.expect(questions.len());
        let fetch = &fetch;
        let mut answers: FuturesUnordered<_> =
            questions.into_iter().map(|question| async move { (question.key, fetch(&question).await) }).collect();
        while let Some((key, answer)) = answers.next().await {
            inputs.answers.insert(key, answer);
            progress.advance();
        }
    }
    check(inputs)
}
