//! A real etcd and kube-apiserver on loopback.

use std::collections::HashMap;
use std::fs;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::AtomicUsize;
use std::sync::{LazyLock, Mutex};

use reqwest::Certificate;
use reqwest::blocking::Client;
use tempfile::TempDir;

use crate::objects::Resource;
use crate::{Process, access, audit, cluster_api_crds, free_port, tool, wait_for};

/// An API server with RBAC, an audit log and no controllers. Dropping it stops it and removes its files.
pub struct ApiServer {
    // Fields drop in this order: the server, its storage, then their files.
    apiserver: Mutex<Process>,
    _etcd: Process,
    dir: TempDir,
    command: Command,
    url: String,
    /// The URL of its etcd.
    pub(crate) storage: String,
    pub(crate) http: Client,
    pub(crate) users_taken: AtomicUsize,
    /// By `apiVersion` and kind.
    pub(crate) resources: Mutex<HashMap<(String, String), Resource>>,
}

impl ApiServer {
    /// A new server with no CRDs. It takes seconds to start, so prefer [`Self::shared`].
    pub fn start() -> Self {
        Self::start_with(&[])
    }

    /// As [`Self::start`], with more flags for kube-apiserver.
    pub fn start_with(flags: &[&str]) -> Self {
        let dir = tempfile::Builder::new().prefix("capi-check-test-").tempdir().expect("a temporary folder");
        let (storage, port) = (format!("http://127.0.0.1:{}", free_port()), free_port());
        let url = format!("https://127.0.0.1:{port}");
        let etcd = Process::start(&etcd_command(dir.path(), &storage), &dir.path().join("etcd.log"));

        let mut command = apiserver_command(dir.path(), &storage, port);
        command.args(flags);
        let mut apiserver = Process::start(&command, &dir.path().join(LOG));
        let http = wait_until_ready(&mut apiserver, dir.path(), &url);
        let (apiserver, users_taken, resources) = (Mutex::new(apiserver), AtomicUsize::new(0), Mutex::default());
        Self { apiserver, _etcd: etcd, dir, command, url, storage, http, users_taken, resources }
    }

    /// One server for all tests, with [`cluster_api_crds`] at v1beta2. Keep to namespaces of your own in it.
    pub fn shared() -> &'static Self {
        static SHARED: LazyLock<(ApiServer, Child)> = LazyLock::new(|| {
            let server = ApiServer::start();
            let janitor = remove_at_exit(server.dir());
            server.load(cluster_api_crds("v1beta2"));
            (server, janitor)
        });
        &SHARED.0
    }

    /// Kills kube-apiserver. etcd keeps the objects.
    pub fn stop(&self) {
        self.apiserver.lock().expect("no restart failed").stop();
    }

    /// Kills kube-apiserver if it runs, and starts it again at the same address.
    pub fn restart(&self) {
        let mut apiserver = self.apiserver.lock().expect("no restart failed");
        apiserver.stop();
        *apiserver = Process::start(&self.command, &self.dir().join(LOG));
        wait_until_ready(&mut apiserver, self.dir(), &self.url);
    }

    /// `https://127.0.0.1:PORT`.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// The server's folder, which tests may put files in.
    pub fn dir(&self) -> &Path {
        self.dir.path()
    }

    /// The PEM file that clients must trust. It is also a serving certificate for 127.0.0.1, with [`Self::key_file`].
    pub fn ca_file(&self) -> PathBuf {
        self.dir().join(CERTIFICATE)
    }

    /// The private key of the serving certificate.
    pub fn key_file(&self) -> PathBuf {
        self.dir().join(KEY)
    }
}

const LOG: &str = "kube-apiserver.log";
/// kube-apiserver makes these itself, before it reads the key that signs ServiceAccount tokens.
const CERTIFICATE: &str = "certs/apiserver.crt";
const KEY: &str = "certs/apiserver.key";

fn etcd_command(dir: &Path, url: &str) -> Command {
    let peer = format!("http://127.0.0.1:{}", free_port());
    let mut command = Command::new(tool("etcd"));
    command.arg("--data-dir").arg(dir.join("etcd"));
    command.args(["--listen-client-urls", url, "--advertise-client-urls", url]);
    command.args(["--listen-peer-urls", &peer, "--initial-advertise-peer-urls", &peer]);
    command.arg(format!("--initial-cluster=default={peer}"));
    command
}

fn apiserver_command(dir: &Path, storage: &str, port: u16) -> Command {
    fs::write(dir.join("tokens.csv"), access::token_file()).expect("the token file is written");
    fs::write(dir.join("audit-policy.yaml"), audit::POLICY).expect("the audit policy is written");
    let mut command = Command::new(tool("kube-apiserver"));
    // It starts with a small heap, and would spend much of its short life collecting it.
    command.env("GOGC", "400");
    command.args([
        &format!("--etcd-servers={storage}"),
        &format!("--secure-port={port}"),
        &format!("--service-account-issuer=https://127.0.0.1:{port}"),
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        "--endpoint-reconciler-type=none",
        "--authorization-mode=RBAC",
        "--service-cluster-ip-range=10.0.0.0/24",
        "--disable-admission-plugins=ServiceAccount",
    ]);
    let files = [
        ("--cert-dir", "certs"),
        ("--token-auth-file", "tokens.csv"),
        ("--service-account-key-file", KEY),
        ("--service-account-signing-key-file", KEY),
        ("--audit-policy-file", "audit-policy.yaml"),
        ("--audit-log-path", audit::LOG),
    ];
    for (flag, name) in files {
        command.arg(flag).arg(dir.join(name));
    }
    command
}

/// Gives a client that trusts the server.
fn wait_until_ready(apiserver: &mut Process, dir: &Path, url: &str) -> Client {
    wait_for("kube-apiserver to be ready", || {
        assert_eq!(apiserver.exit_status(), None, "kube-apiserver ended:\n{}", apiserver.log());
        let trusted = Certificate::from_pem_bundle(&fs::read(dir.join(CERTIFICATE)).ok()?).ok()?;
        let client = Client::builder().no_proxy().tls_certs_only(trusted).timeout(None).build().ok()?;
        let reply = client.get(format!("{url}/readyz")).bearer_auth(access::ADMIN_TOKEN).send().ok()?;
        reply.status().is_success().then_some(client)
    })
}

/// A static is never dropped, so a shell removes the folder once our end of its stdin closes.
fn remove_at_exit(dir: &Path) -> Child {
    let mut janitor = Command::new("sh");
    janitor.args(["-c", r#"read -r _; sleep 1; rm -rf -- "$1""#, "sh"]).arg(dir).process_group(0);
    janitor.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().expect("sh starts")
}
