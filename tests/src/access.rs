//! Users, their rights and their kubeconfigs.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::atomic::Ordering;

use serde_json::{Value, json};

use crate::{ApiServer, kubectl, wait_for};

pub(crate) const ADMIN_TOKEN: &str = "token-of-admin";
/// The token file is read once at start, so it holds a stock of users.
const USERS: usize = 500;
const RBAC: &str = "rbac.authorization.k8s.io";

pub(crate) fn token_file() -> String {
    let users = (0..USERS).map(|number| format!("token-of-user-{number},user-{number},user-{number}\n"));
    format!("{ADMIN_TOKEN},admin,admin,system:masters\n") + &users.collect::<String>()
}

/// Someone whom the API server knows by a bearer token.
#[derive(Clone, Debug)]
pub struct User {
    /// The name in RBAC and in the audit log.
    pub name: String,
    /// The bearer token.
    pub token: String,
    /// A kubeconfig whose one context, `test`, names no namespace.
    pub kubeconfig: PathBuf,
}

/// One RBAC rule, for the whole cluster unless [`Self::in_namespace`] narrows it.
#[derive(Clone, Copy, Debug)]
pub struct Grant<'a> {
    verbs: &'a [&'a str],
    groups: &'a [&'a str],
    resources: &'a [&'a str],
    namespace: Option<&'a str>,
}

impl<'a> Grant<'a> {
    /// These verbs on these resources. `*` stands for all, and the core group is `""`.
    pub fn new(verbs: &'a [&'a str], groups: &'a [&'a str], resources: &'a [&'a str]) -> Self {
        Self { verbs, groups, resources, namespace: None }
    }

    /// `get`, `list` and `watch` on these resources.
    pub fn read(groups: &'a [&'a str], resources: &'a [&'a str]) -> Self {
        Self::new(&["get", "list", "watch"], groups, resources)
    }

    /// `get`, `list` and `watch` on everything.
    pub fn read_all() -> Self {
        Self::read(&["*"], &["*"])
    }

    /// The same rule in one namespace only.
    pub fn in_namespace(self, namespace: &'a str) -> Self {
        Self { namespace: Some(namespace), ..self }
    }

    fn objects(&self, name: &str, user: &User) -> [Value; 2] {
        let role = if self.namespace.is_some() { "Role" } else { "ClusterRole" };
        let metadata = json!({"name": name, "namespace": self.namespace});
        [
            json!({"apiVersion": format!("{RBAC}/v1"), "kind": role, "metadata": metadata,
                "rules": [{"verbs": self.verbs, "apiGroups": self.groups, "resources": self.resources}]}),
            json!({"apiVersion": format!("{RBAC}/v1"), "kind": format!("{role}Binding"), "metadata": metadata,
                "roleRef": {"apiGroup": RBAC, "kind": role, "name": name},
                "subjects": [{"apiGroup": RBAC, "kind": "User", "name": user.name}]}),
        ]
    }

    fn review(&self, user: &User) -> Value {
        let attributes = json!({"namespace": self.namespace, "verb": self.verbs[0], "group": self.groups[0],
            "resource": self.resources[0]});
        json!({"spec": {"user": user.name, "resourceAttributes": attributes}})
    }
}

impl User {
    /// Real kubectl as this user. `capi-check` as the first argument runs the plugin.
    pub fn kubectl(&self) -> Command {
        let mut command = kubectl();
        command.env("KUBECONFIG", &self.kubeconfig).env("KUBECACHEDIR", self.kubeconfig.with_file_name("cache"));
        command
    }

    /// `kubectl capi-check ARGS` as this user.
    pub fn capi_check(&self, args: &[&str]) -> Command {
        let mut command = self.kubectl();
        command.arg("capi-check").args(args);
        command
    }
}

impl ApiServer {
    /// The user who may do anything.
    pub fn admin(&self) -> User {
        self.user_with_token("admin", ADMIN_TOKEN)
    }

    /// A user whom no other test has, with just these rights, which are in force when this returns.
    pub fn user(&self, grants: &[Grant]) -> User {
        let name = format!("user-{}", self.users_taken.fetch_add(1, Ordering::Relaxed));
        let user = self.user_with_token(&name, &format!("token-of-{name}"));
        for (number, grant) in grants.iter().enumerate() {
            self.load(grant.objects(&format!("{name}-{number}"), &user));
            wait_for("a role to take effect", || {
                let path = "/apis/authorization.k8s.io/v1/subjectaccessreviews";
                (self.send("POST", path, &grant.review(&user)).body["status"]["allowed"] == true).then_some(())
            });
        }
        user
    }

    /// Writes a kubeconfig for a token from elsewhere, such as a ServiceAccount's.
    pub fn user_with_token(&self, name: &str, token: &str) -> User {
        // Not named after the user: a colon in KUBECONFIG separates files.
        let kubeconfig = self.dir().join(format!("{:x}.kubeconfig", fastrand::u64(..)));
        fs::write(&kubeconfig, self.kubeconfig(token).to_string()).expect("the kubeconfig is written");
        User { name: name.into(), token: token.into(), kubeconfig }
    }

    /// A kubeconfig for tests to vary. Its cluster, user and context are all called `test`.
    pub fn kubeconfig(&self, token: &str) -> Value {
        let authority = data_encoding::BASE64.encode(&fs::read(self.ca_file()).expect("the certificate is there"));
        json!({
            "apiVersion": "v1", "kind": "Config", "current-context": "test",
            "clusters": [{"name": "test", "cluster": {"server": self.url(), "certificate-authority-data": authority}}],
            "users": [{"name": "test", "user": {"token": token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        })
    }
}
