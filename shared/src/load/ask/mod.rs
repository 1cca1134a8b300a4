//! What only a cluster knows, as data: a check says what it would like to ask, and a front fetches the answers.

mod dry_run;
mod exchange;
mod hook;
mod saved;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

pub(crate) use dry_run::Patch;
pub use dry_run::{DryRun, DryRunReply};
pub(crate) use exchange::Exchange;
pub(crate) use hook::key_of;
pub use hook::{HOOKS_API_VERSION, Hook, HookCall};
use parking_lot::Mutex;
pub(crate) use saved::{SavedAnswer, SavedAnswers};
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::report::ObjectRef;

/// Something that a check needs to know.
#[derive(Clone, Debug)]
pub struct Question {
    /// What its answer is filed under.
    pub key: Key,
    /// For a hook, the Cluster that it is asked for, or else the class. For a dry run, its object.
    pub about: ObjectRef,
    /// What to send. It holds secrets in the clear.
    pub request: Request,
}

/// What a front sends.
#[derive(Clone, Debug)]
pub enum Request {
    /// A call to a runtime extension.
    Hook(HookCall),
    /// A write that the API server does not store. Its answer is a [`DryRunReply`].
    DryRun(DryRun),
}

/// Equal for requests that must get equal answers. It is an unsalted hash of what may hold secrets, so never save it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key([u8; 32]);

/// What came of a question.
#[derive(Clone, Debug, PartialEq)]
pub enum Answer {
    /// The body of the reply, unread.
    Given(Value),
    /// Why there is none, with the details in words. They reach the report.
    Failed(Failure, String),
}

/// Why a front has no answer. None of these says what the controller gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, derive_more::Display)]
pub enum Failure {
    /// There is no route, or connecting failed.
    #[display("cannot be reached")]
    Unreachable,
    /// The front may not ask this.
    #[display("may not be asked")]
    NotAllowed,
    /// The front does not ask this for this user, who gets the verdicts of a check without consent.
    #[display("is not asked")]
    Declined,
    /// The time ran out.
    #[display("does not answer in time")]
    TimedOut,
    /// The reply is over the front's limit.
    #[display("answers too much")]
    TooLarge,
    /// The reply is a redirect, which is not followed.
    #[display("redirects")]
    Redirected,
    /// The reply has a status other than 200, or is not JSON.
    #[display("gives no valid answer")]
    BadReply,
}

/// What the user lets a check ask.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Consent {
    /// Any extension, at the address of its stored ExtensionConfig.
    pub stored_extensions: bool,
    /// The ExtensionConfigs for which the user gave an address. What answers there may be a build that is not deployed.
    pub extensions_at_url: BTreeSet<String>,
    /// Dry runs at the API server from which the state was read.
    pub dry_runs: bool,
}

/// What may be asked, and what has been answered so far. A copy is cheap.
#[derive(Clone, Debug, Default)]
pub struct Answers {
    /// Without it a check has no questions, and still uses the answers that are there.
    pub consent: Consent,
    /// Whether every Cluster is asked about, since there is no change that could choose some.
    pub(crate) is_about_all: bool,
    known: Arc<HashMap<Key, Arc<Answer>>>,
    saved: Arc<SavedAnswers>,
    /// Where the round that is running gathers its questions.
    open: Option<Arc<Mutex<BTreeMap<Key, Question>>>>,
    /// Where the check that is running notes the answers that it uses.
    exchanges: Option<Arc<Mutex<Vec<Exchange>>>>,
}

impl Key {
    /// `identity` is all that the answer may depend on.
    pub(crate) fn of(identity: &Value) -> Self {
        Self(Sha256::digest(identity.to_string()).into())
    }
}

impl Answers {
    /// Files the answer to a question, for the next round.
    pub fn insert(&mut self, key: Key, answer: Answer) {
        Arc::make_mut(&mut self.known).insert(key, Arc::new(answer));
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.known.is_empty() && self.saved.is_empty()
    }

    /// Those that a front has filed.
    pub(crate) fn fetched(&self) -> impl Iterator<Item = &Answer> {
        self.known.values().map(|answer| &**answer)
    }

    pub(crate) fn is_at_url(&self, extension: &str) -> bool {
        self.consent.extensions_at_url.contains(extension)
    }

    pub(crate) fn may_call(&self, extension: &str) -> bool {
        self.consent.stored_extensions || self.is_at_url(extension)
    }

    /// Whether the extension of this ExtensionConfig may be called, or saved answers may stand for it.
    pub(crate) fn consults(&self, extension: &str) -> bool {
        let Consent { extensions_at_url, dry_runs, .. } = &self.consent;
        self.may_call(extension) || (extensions_at_url.is_empty() && !dry_runs && !self.is_empty())
    }

    /// A copy whose questions nobody gathers.
    pub(crate) fn without_questions(&self) -> Self {
        Self { open: None, ..self.clone() }
    }

    /// Takes back the questions that no front is to ask.
    pub(crate) fn withdraw(&self, is_withdrawn: impl Fn(&Question) -> bool) {
        if let Some(open) = &self.open {
            open.lock().retain(|_, it| !is_withdrawn(it));
        }
    }

    pub(crate) fn get(&self, key: Key) -> Option<&Answer> {
        self.known.get(&key).or_else(|| self.saved.get(key)).map(|answer| &**answer)
    }

    pub(crate) fn with_saved(&self, saved: SavedAnswers) -> Self {
        Self { saved: Arc::new(saved), ..self.clone() }
    }

    /// Whether another round follows once a question is posed.
    pub(crate) fn is_gathering(&self) -> bool {
        self.open.is_some()
    }

    /// Whether another round follows as it is.
    pub(crate) fn has_questions(&self) -> bool {
        self.open.as_ref().is_some_and(|open| !open.lock().is_empty())
    }

    /// Leaves a question for the front.
    pub(crate) fn pose(&self, question: Question) {
        if let Some(open) = &self.open {
            open.lock().entry(question.key).or_insert(question);
        }
    }

    /// Runs `check` on a copy that gathers its questions.
    pub(crate) fn gather<T>(&self, check: impl FnOnce(Self) -> T) -> (T, Vec<Question>) {
        let open = Arc::new(Mutex::default());
        let outcome = check(Self { open: Some(Arc::clone(&open)), ..self.clone() });
        let questions = std::mem::take(&mut *open.lock());
        (outcome, questions.into_values().collect())
    }
}
