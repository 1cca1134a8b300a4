//! What the `ocm` commands report.

use jiff::Timestamp;
use serde_json::Value;

use super::codes::ocm::WRITE_FAILED;
use super::{Change, Finding, ObjectRef, OwnerRef, Policy, Report, wire};

wire! {
    /// A Klusterlet or ClusterManager, and what its operator derives from it.
    pub struct OperatorResource {
        /// The resource.
        pub object: ObjectRef,
        /// Namespaces, replicas, labels and so on.
        pub values: Vec<Derived>,
        /// Every gate of its components, listed or not.
        pub feature_gates: Vec<FeatureGate>,
    }

    /// A value that the operator works out.
    pub struct Derived {
        /// Such as `agentNamespace` or `replicas`.
        pub name: String,
        /// The value.
        #[always]
        pub value: Value,
        /// Where it comes from, in words.
        pub origin: String,
    }

    /// The effective state of a feature gate.
    pub struct FeatureGate {
        /// `Registration`, `Work`, `Addon` or `Placement`.
        pub component: String,
        /// The gate.
        pub name: String,
        /// Whether the operator takes it as on.
        pub enabled: bool,
        /// False when the resource leaves it to the release's default.
        pub listed: bool,
        /// The arguments that it gives the component.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub flags: Vec<String>,
    }

    /// A Deployment of the operator's, once the change has settled. A deleted one is described as it last was.
    pub struct Deployment {
        /// Its namespace.
        pub namespace: String,
        /// Its name.
        pub name: String,
        /// Its Klusterlet or ClusterManager.
        pub owner: OwnerRef,
        /// What becomes of it.
        pub action: DeploymentAction,
        /// Its replicas.
        pub replicas: u32,
        /// Its replicas now, when they change.
        pub previous_replicas: Option<u32>,
        /// The values of its `--feature-gates` arguments, in order.
        #[always]
        pub feature_gates: Vec<String>,
        /// The priority class of its pods.
        #[serde(default)]
        #[cfg_attr(feature = "openapi", schema(required = true))]
        pub priority_class_name: Option<String>,
        /// What `changes` does not explain.
        pub reason: Option<String>,
        /// The arguments and fields of the pod that change.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub changes: Vec<Change>,
    }

    /// What becomes of a Deployment.
    #[derive(Copy, Eq)]
    pub enum DeploymentAction {
        /// It is new.
        Create,
        /// Its pod template stays. It may still be scaled.
        Keep,
        /// Its pod template changes.
        Restart,
        /// It is deleted.
        Delete,
    }

    /// Whether the hub imports a Cluster API Cluster.
    pub struct Import {
        /// The Cluster's namespace.
        pub namespace: String,
        /// The Cluster's name.
        pub name: String,
        /// The ManagedCluster that it is paired with.
        pub managed_cluster: Option<String>,
        /// The answer.
        pub outcome: ImportOutcome,
        /// Why.
        pub reason: String,
    }

    /// Whether a Cluster is imported.
    #[derive(Copy, Eq, PartialOrd, Ord, Hash)]
    pub enum ImportOutcome {
        /// The importer tries and fails.
        Blocked,
        /// It hinges on something that we cannot see.
        Unknown,
        /// It will be imported.
        Import,
        /// It will be tried once it is provisioned.
        Waiting,
        /// The importer does not look at it.
        Ignored,
        /// It has been imported, which is never done again.
        Imported,
    }

    /// The server and the identity that a kubeconfig gives. It holds no key, token or password.
    #[derive(Default)]
    pub struct Kubeconfig {
        /// The Secret that holds it. Absent for the operator's own connection.
        pub secret: Option<ObjectRef>,
        /// The name of the current context's cluster.
        pub cluster: Option<String>,
        /// The API server.
        pub server: Option<String>,
        /// The name that the server's certificate is checked against, if not the server's own.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub tls_server_name: Option<String>,
        /// The proxy on the way to it.
        pub proxy: Option<String>,
        /// The SHA-256 of the embedded certificate authority.
        pub authority_digest: Option<String>,
        /// Whether the server's certificate goes unchecked.
        #[always]
        pub insecure: bool,
        /// How the client signs in. Empty when it is anonymous.
        #[always]
        pub credentials: Vec<Credential>,
        /// Files that it refers to, which must be there wherever it is used.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub files: Vec<String>,
    }

    /// One way of signing in.
    pub struct Credential {
        /// Its kind.
        pub kind: CredentialKind,
        /// Where it is held, in words.
        pub origin: String,
        /// A certificate's or a token's subject, a user name, or the name of a plugin.
        pub subject: Option<String>,
        /// When it stops being valid.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        #[cfg_attr(feature = "openapi", schema(value_type = Option<String>, format = DateTime))]
        pub expires: Option<Timestamp>,
    }

    /// The kinds of credential.
    #[derive(Copy, Eq)]
    pub enum CredentialKind {
        /// A client certificate.
        Certificate,
        /// The key of a client certificate.
        Key,
        /// A bearer token.
        Token,
        /// A user name and a password.
        Password,
        /// An exec plugin or an auth provider. It is never run.
        Plugin,
        /// The service account of the operator's pod.
        ServiceAccount,
    }

    /// What `apply`, `cleanup` or `sync-secret` does to one object.
    pub struct Operation {
        /// The object.
        pub object: ObjectRef,
        /// What is done.
        pub action: OperationAction,
        /// Whether the operator counts it as a change. It does so for a sync with neither a source nor a copy.
        pub changed: bool,
        /// What `changes` does not explain.
        pub reason: Option<String>,
        /// The fields that change. The values of a Secret are withheld.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub changes: Vec<Change>,
        /// The writes that it takes, each as a method and a path.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub calls: Vec<String>,
    }

    /// What is done to an object.
    #[derive(Copy, Eq)]
    pub enum OperationAction {
        /// It is created.
        Create,
        /// It is updated in place.
        Update,
        /// It is deleted and created again.
        Recreate,
        /// It is deleted.
        Delete,
        /// It is as it should be.
        Keep,
        /// It should not exist, and does not.
        Absent,
        /// It cannot be done. A finding says why.
        Failed,
    }

    /// Names an object as `status.relatedResources` does.
    #[derive(Eq, PartialOrd, Ord, Hash)]
    pub struct RelatedResource {
        /// Empty for the core group.
        pub group: String,
        /// Such as `v1`.
        pub version: String,
        /// The plural, in lower case.
        pub resource: String,
        /// Empty when it has none.
        pub namespace: String,
        /// Its name.
        pub name: String,
    }
}

impl Report {
    /// Judges the rehearsal of a write. It permits none if it crosses a gate or has an error, even a silenced one.
    pub fn permits_write(&mut self, policy: &Policy) -> bool {
        let has_errors = self.summary.errors > 0;
        self.judge(policy);
        if has_errors && self.summary.errors == 0 {
            self.admitted = false;
            let message = "nothing is written, since --ignore lets no write past an error";
            self.findings.push(Finding::new(&WRITE_FAILED, message));
            self.tally();
        }
        self.passed()
    }
}
