//! Why an API server could not be read, and what to do about it.

use std::collections::BTreeSet;
use std::fmt;

/// A failure to reach or read an API server. No message holds a credential.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// No answer came.
    #[error(
        "cannot reach the API server at {server}: {cause}\n\
         Check that `kubectl version` answers with the same --context, or work from a snapshot with --state."
    )]
    Unreachable {
        /// Its address.
        server: String,
        /// What went wrong.
        cause: String,
    },
    /// HTTP 401.
    #[error(
        "the API server at {server} does not accept your credentials\nLog in again, or choose another user with --context."
    )]
    Unauthorized {
        /// Its address.
        server: String,
    },
    /// HTTP 403, for one request or several.
    #[error("{}", Denials(.0))]
    Forbidden(Vec<Denial>),
    /// The server does not serve Cluster API.
    #[error(
        "the API server at {server} has no CRD clusters.cluster.x-k8s.io, so it is not a management cluster\n\
         Choose the management cluster with --context or --kubeconfig, or install Cluster API with `clusterctl init`."
    )]
    NoClusterApi {
        /// Its address.
        server: String,
    },
    /// HTTP 410 between the pages of a list, again and again.
    #[error(
        "the list of {resource} expired before its last page was read, on each of {attempts} attempts\n\
         The API server keeps a list's continue token only until etcd compacts. Try again, or read less with -n."
    )]
    Expired {
        /// As `plural.group`.
        resource: String,
        /// How often the list was begun.
        attempts: usize,
    },
    /// Any other HTTP status.
    #[error("the API server answered {status} to {request}: {message}")]
    Refused {
        /// The method and the path.
        request: String,
        /// The HTTP status.
        status: u16,
        /// The server's own words.
        message: String,
    },
    /// A cache cannot answer for now.
    #[error("{0}")]
    Unavailable(String),
    /// The answer is not what Kubernetes sends.
    #[error("the answer to GET {path} cannot be read\nCheck that the kubeconfig's server is a Kubernetes API server.")]
    Garbled {
        /// What was asked for.
        path: String,
    },
}

/// A request that RBAC refused.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Denial {
    /// The verb and the resource, such as `list machines.cluster.x-k8s.io`, or else the method and the path.
    pub action: String,
    /// Absent for the whole cluster.
    pub namespace: Option<String>,
    /// The server's own words, which name the user.
    pub message: String,
}

impl Error {
    /// A cache's 403. The message says which right is missing.
    pub fn forbidden(message: String) -> Self {
        Self::Forbidden(vec![Denial { action: String::new(), namespace: None, message }])
    }

    /// The message without the advice that follows it.
    pub fn headline(&self) -> String {
        self.to_string().lines().take(1).collect()
    }

    /// The HTTP status, when the server answered with one.
    pub fn status(&self) -> Option<u16> {
        match self {
            Self::Unauthorized { .. } => Some(401),
            Self::Forbidden(_) => Some(403),
            Self::Expired { .. } => Some(410),
            Self::Refused { status, .. } => Some(*status),
            _ => None,
        }
    }
}

struct Denials<'a>(&'a [Denial]);

impl fmt::Display for Denials<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let said = self.0.first().map_or("", |denial| &denial.message);
        writeln!(f, "the API server answered 403 Forbidden: {said}\nAsk for a role that allows:")?;
        for action in self.0.iter().map(|denial| &denial.action).collect::<BTreeSet<_>>() {
            let denied = self.0.iter().filter(|denial| denial.action == *action);
            let namespaces: BTreeSet<_> = denied.filter_map(|denial| denial.namespace.as_deref()).collect();
            match namespaces.first() {
                None => writeln!(f, "  {action}")?,
                Some(only) if namespaces.len() == 1 => writeln!(f, "  {action} in namespace {only}")?,
                Some(first) => writeln!(f, "  {action} in namespace {first} and {} more", namespaces.len() - 1)?,
            }
        }
        f.write_str("Or choose a namespace that you may read with -n, or another user with --context or --as.")
    }
}
