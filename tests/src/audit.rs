//! What the API server was asked, by its own account.

use serde::Deserialize;

use crate::{ApiServer, User};

pub(crate) const LOG: &str = "audit.log";

/// A request is logged before it is handled, so the log is complete by the time its client has an answer.
pub(crate) const POLICY: &str = "\
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [ResponseStarted, ResponseComplete]
rules:
- {level: None, users: ['system:apiserver']}
- {level: Metadata}
";

/// One request.
#[derive(Clone, Debug, Deserialize)]
pub struct AuditEvent {
    /// `get`, `list`, `watch`, `create`, `patch` and so on.
    pub verb: String,
    /// The path and the query.
    #[serde(rename = "requestURI")]
    pub uri: String,
    user: Requester,
}

#[derive(Clone, Debug, Deserialize)]
struct Requester {
    #[serde(default)]
    username: String,
}

impl AuditEvent {
    /// Whether the request could change nothing.
    pub fn is_read(&self) -> bool {
        ["get", "list", "watch"].contains(&self.verb.as_str())
    }
}

impl ApiServer {
    /// Every request that this user has made so far, refused ones too.
    pub fn requests_of(&self, user: &User) -> Vec<AuditEvent> {
        let log = std::fs::read_to_string(self.dir().join(LOG)).expect("the audit log is there");
        // Another test's request may be half written at the end.
        let lines = log.split_inclusive('\n').filter(|line| line.ends_with('\n') && line.contains(&user.name));
        let events = lines.map(|line| serde_json::from_str::<AuditEvent>(line).expect("an audit event"));
        events.filter(|event| event.user.username == user.name).collect()
    }
}
