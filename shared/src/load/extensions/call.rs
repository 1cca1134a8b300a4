//! One call: the question that it leaves for the front, or the answer that has come back.

use capi_check_schema::path::FieldPath;
use capi_check_schema::syntax::is_dns_label;
use capi_check_schema::withheld::holds_withheld;
use serde_json::{Value, json};

use super::{DEFAULT_TIMEOUT, Handler, Registration, handles, split};
use crate::base::json::Json;
use crate::load::ask::{Answer, Answers, Failure, HOOKS_API_VERSION, Hook, HookCall, Question, Request, key_of};
use crate::load::field_error::FieldError;
use crate::report::ObjectRef;
use crate::report::codes::extensions::{EXTENSION_FAILS, EXTENSION_UNANSWERED};

/// A longer message is left out whole, since a part of a secret would not be found and withheld.
const LONGEST_MESSAGE: usize = 2000;

/// The body of a successful answer.
type Reply<'a> = Result<&'a Value, Fault>;

/// Why there is none.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Fault {
    /// Nobody may ask.
    Unasked,
    /// The answer is yet to come.
    Pending,
    /// The user wants it asked, and we cannot say what the controller would send.
    Unaskable(String),
    /// It was asked, and nothing shows what the controller gets.
    Silent(String),
    /// The controller gets an error.
    Refused(String),
}

impl Handler {
    /// Completes `request`, whose own settings win over the ExtensionConfig's.
    pub fn ask<'a>(&self, answers: &'a Answers, about: &ObjectRef, request: &mut Value) -> Reply<'a> {
        let mut settings = self.settings.clone();
        settings.extend(request["settings"].as_object().cloned().unwrap_or_default());
        request.take_at("settings");
        if !settings.is_empty() {
            request["settings"] = settings.into();
        }
        if self.registration == Registration::Absent {
            self.discover(answers, about)?;
        }
        self.send(answers, about, self.hook, request)
    }

    /// A build at the user's URL may have a handler that the deployed one lacks.
    fn discover(&self, answers: &Answers, about: &ObjectRef) -> Result<(), Fault> {
        if !answers.is_at_url(self.extension()) {
            return Err(self.unaskable(answers, "the build that runs does not have that handler"));
        }
        let listed = self.send(answers, about, Hook::Discovery, &mut json!({}))?.items_at("handlers");
        let is_listed = listed.iter().any(|it| it["name"] == split(&self.name).0 && handles(it, self.hook));
        if is_listed { Ok(()) } else { Err(Fault::Refused(self.not_registered())) }
    }

    fn send<'a>(&self, answers: &'a Answers, about: &ObjectRef, hook: Hook, request: &mut Value) -> Reply<'a> {
        request["apiVersion"] = HOOKS_API_VERSION.into();
        request["kind"] = format!("{hook}Request").into();
        let (handler, extension) = split(&self.name);
        let key = key_of(if hook == Hook::Discovery { extension } else { &self.name }, request);
        match answers.get(key) {
            Some(Answer::Given(answer)) => self.read(answers, about, request, answer),
            Some(Answer::Failed(Failure::Declined, why)) => Err(self.unaskable(answers, why)),
            Some(Answer::Failed(failure, details)) => Err(self.silent(*failure, details)),
            None if !answers.may_call(extension) || !answers.is_gathering() => Err(Fault::Unasked),
            // The two become parts of a URL.
            None if !is_dns_label(handler) || !is_dns_label(extension) => {
                Err(self.unaskable(answers, "its name is not of the form HANDLER.CONFIG"))
            }
            // It would act on the stand-in, or make something else of it than of the secret.
            None if holds_withheld(request) => Err(self.unaskable(answers, "it needs a secret that was withheld")),
            None => {
                let timeout = match self.registration {
                    Registration::Listed { timeout } => timeout,
                    Registration::Absent | Registration::Unseen => DEFAULT_TIMEOUT,
                };
                let (extension, handler, body) = (extension.into(), handler.into(), request.clone());
                let request = Request::Hook(HookCall { hook, extension, handler, timeout, body });
                answers.pose(Question { key, about: about.clone(), request });
                Err(Fault::Pending)
            }
        }
    }

    fn read<'a>(&self, answers: &Answers, about: &ObjectRef, request: &Value, answer: &'a Value) -> Reply<'a> {
        match (answer.str_at("status"), answer.str_at("message").trim()) {
            ("Success", _) => Ok(answer),
            ("Failure", message) if message.is_empty() || message.len() > LONGEST_MESSAGE => {
                Err(Fault::Refused(format!("extension {} refuses", self.name)))
            }
            ("Failure", message) => {
                answers.witness(about, request, [(FieldPath::root(), message.into())]);
                Err(Fault::Refused(format!("extension {} refuses: {message}", self.name)))
            }
            _ => Err(self.silent(Failure::BadReply, "its status is neither Success nor Failure")),
        }
    }

    pub fn silent(&self, failure: Failure, details: &str) -> Fault {
        Fault::Silent(format!("extension {} {failure}: {details}", self.name))
    }

    /// Only a user who wants it asked is told why it is not.
    pub fn unaskable(&self, answers: &Answers, why: &str) -> Fault {
        if answers.may_call(self.extension()) {
            Fault::Unaskable(format!("extension {} is not asked: {why}", self.name))
        } else {
            Fault::Unasked
        }
    }
}

impl Fault {
    /// What there is to say of it, at `path` of the object that it is about.
    pub fn issue(&self, path: FieldPath) -> Option<FieldError> {
        match self {
            Self::Unasked | Self::Pending => None,
            Self::Unaskable(message) | Self::Silent(message) => {
                Some(FieldError::new(&EXTENSION_UNANSWERED, path, message))
            }
            Self::Refused(message) => Some(FieldError::new(&EXTENSION_FAILS, path, message)),
        }
    }
}
