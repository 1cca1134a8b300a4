//! The plugin connects wherever kubectl does, and nowhere else. Each case runs both.

mod logins;

use std::sync::atomic::{AtomicBool, Ordering};

use capi_check_tests::{Outcome, Run, kubectl};
use tempfile::{TempDir, tempdir};

use super::proxy::{Fault, Front};
use super::*;

const NAMESPACE: &str = "live-like-kubectl";

fn server() -> &'static ApiServer {
    static SERVER: LazyLock<&ApiServer> = LazyLock::new(|| server_with_shop(NAMESPACE));
    *SERVER
}

/// A kubeconfig in a folder of its own, with variables and flags.
struct Setup {
    folder: TempDir,
    kubeconfig: Value,
    variables: Vec<(&'static str, String)>,
    flags: Vec<String>,
}

impl Setup {
    fn of(server: &ApiServer) -> Self {
        let kubeconfig = server.kubeconfig(&server.admin().token);
        Self { folder: tempdir().unwrap(), kubeconfig, variables: Vec::new(), flags: Vec::new() }
    }

    fn new() -> Self {
        Self::of(server())
    }

    fn behind(front: &Front) -> Self {
        Self::new().cluster("server", format!("http://{}", front.address))
    }

    fn cluster(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.kubeconfig["clusters"][0]["cluster"][key] = value.into();
        self
    }

    fn user(mut self, user: Value) -> Self {
        self.kubeconfig["users"][0]["user"] = user;
        self
    }

    fn with_entry(mut self, list: &str, entry: Value) -> Self {
        self.kubeconfig[list].as_array_mut().unwrap().push(entry);
        self
    }

    fn file(self, name: &str, content: &str) -> Self {
        fs::write(self.folder.path().join(name), content).unwrap();
        self
    }

    fn variable(mut self, name: &'static str, value: impl ToString) -> Self {
        self.variables.push((name, value.to_string()));
        self
    }

    fn flags(mut self, flags: &[&str]) -> Self {
        self.flags.extend(flags.iter().map(ToString::to_string));
        self
    }

    fn run(&self, before: &[&str], after: &[&str]) -> Outcome {
        let path = self.folder.path().join("config");
        fs::write(&path, self.kubeconfig.to_string()).unwrap();
        let mut command = kubectl();
        for name in ["HTTP_PROXY", "http_proxy", "NO_PROXY", "no_proxy"] {
            command.env_remove(name);
        }
        command.env("KUBECONFIG", path).env("KUBECACHEDIR", self.folder.path().join("cache"));
        command.envs(self.variables.clone()).args(before).args(&self.flags).args(["-n", NAMESPACE]).args(after).run()
    }

    fn kubectl(&self) -> Outcome {
        self.run(&["get"], &["machines.cluster.x-k8s.io", "-o", "name"])
    }

    /// The flags stand before the subcommand.
    fn plugin(&self) -> Outcome {
        self.run(&["capi-check"], &["rollout", "-o", "json"])
    }

    #[track_caller]
    fn kubectl_reads(&self) {
        assert_eq!(self.kubectl().exits(0).stdout.lines().count(), 2);
    }

    #[track_caller]
    fn plugin_reads(&self) {
        assert_eq!(totals(&self.plugin().exits(0).json()), [1, 1, 0]);
    }

    #[track_caller]
    fn both_read(&self) {
        self.kubectl_reads();
        self.plugin_reads();
    }

    #[track_caller]
    fn both_fail(&self, our_phrase: &str) {
        self.kubectl().exits(1);
        let refusal = self.plugin().exits(2).stderr;
        assert!(refusal.contains(our_phrase) && !refusal.contains("PLANTED"), "{refusal}");
    }
}

#[test]
fn no_credential_is_sent_without_tls() {
    let front = Front::start(server(), |_| None);
    let setups = [
        Setup::behind(&front),
        Setup::behind(&front).flags(&["--token", "PLANTED"]),
        Setup::behind(&front).user(json!({"username": "me", "password": "PLANTED"})),
        Setup::new().cluster("server", front.address.to_string()),
    ];
    for setup in setups {
        setup.both_read();
        let heads = front.take_heads();
        assert!(heads.contains("user-agent: capi-check/") && !heads.contains("authorization:"), "{heads}");
    }
}

#[test]
fn loopback_is_reached_without_the_environments_proxy() {
    let proxy = Front::start(server(), |_| None);
    Setup::new().variable("HTTPS_PROXY", format!("http://{}", proxy.address)).both_read();
    assert_eq!(proxy.take_heads(), "");
}

#[test]
fn other_hosts_are_reached_through_the_proxy() {
    let proxy = Front::start(server(), |_| None);
    let url = format!("http://me:p%40ss@{}", proxy.address);
    let far = || Setup::new().cluster("server", "https://api.invalid:6443").cluster("tls-server-name", "127.0.0.1");
    let setups = [
        far().variable("HTTPS_PROXY", &url).variable("NO_PROXY", "a.invalid,, <local>,b c,"),
        far().variable("https_proxy", url.trim_start_matches("http://")),
        far().cluster("proxy-url", &*url).variable("NO_PROXY", "api.invalid"),
    ];
    for setup in setups {
        for read in [Setup::kubectl_reads, Setup::plugin_reads] {
            read(&setup);
            assert_says(&proxy.take_heads(), &["connect api.invalid:6443", "proxy-authorization: basic bwu6cebzcw=="]);
        }
    }
    far().cluster("proxy-url", "ftp://me:PLANTED@proxy.invalid").both_fail("proxy-url is not the URL of a proxy");
}

#[test]
fn a_token_file_wins_while_it_can_be_read() {
    let token = server().admin().token;
    let with_file = |user| Setup::new().file("token", &format!("{token}\n")).user(user);
    with_file(json!({"tokenFile": "token"})).both_read();
    with_file(json!({"tokenFile": "token", "token": "stale"})).both_read();
    with_file(json!({"tokenFile": "absent", "token": token})).both_read();
    with_file(json!({"tokenFile": "", "token": token})).both_read();
    with_file(json!({"tokenFile": "absent"})).both_fail("cannot use the tokenFile");
    with_file(json!({"token": "PLANTED\nPLANTED"})).both_fail("line break");
}

#[test]
fn empty_and_unused_entries_do_no_harm() {
    Setup::new()
        .cluster("tls-server-name", "")
        .cluster("proxy-url", "")
        .cluster("certificate-authority", "")
        .with_entry("contexts", json!({"name": "other", "context": {"user": "test"}}))
        .flags(&["--context=", "--user=", "--token=", "--as="])
        .both_read();
}

#[test]
fn flags_choose_the_user() {
    let token = server().admin().token;
    let stale = || Setup::new().user(json!({"token": "PLANTED"}));
    stale().flags(&["--token", &token]).both_read();
    let two_users = || stale().with_entry("users", json!({"name": "admin", "user": {"token": token}}));
    two_users().flags(&["--user=admin"]).both_read();
    two_users().flags(&["--user", "admni"]).both_fail("no user \"admni\"");

    let front = Front::start(server(), |_| None);
    let setup = Setup::behind(&front).flags(&["--as", "someone", "--as-uid", "42"]);
    for read in [Setup::kubectl_reads, Setup::plugin_reads] {
        read(&setup);
        assert_says(&front.take_heads(), &["impersonate-user: someone", "impersonate-uid: 42"]);
    }
}

#[test]
fn the_certificate_is_checked_unless_that_is_waived() {
    let misnamed = || Setup::new().cluster("tls-server-name", "other.invalid");
    misnamed().both_fail("certificate");
    misnamed().flags(&["--insecure-skip-tls-verify=false"]).both_fail("certificate");
    misnamed().flags(&["--insecure-skip-tls-verify"]).both_read();
    misnamed().cluster("insecure-skip-tls-verify", true).both_fail("both a certificate authority and");
}

#[test]
fn a_passing_fault_is_got_past() {
    let faults: [fn(&str) -> Fault; 4] =
        [|_| Fault::Status(500), |_| Fault::Status(504), |_| Fault::HangUp, |path| Fault::Redirect(path.into())];
    for fault in faults {
        for read in [Setup::kubectl_reads, Setup::plugin_reads] {
            let is_due = AtomicBool::new(true);
            let stage = move |path: &str| {
                (path.contains("/machines?") && is_due.swap(false, Ordering::Relaxed)).then(|| fault(path))
            };
            let front = Front::start(server(), stage);
            read(&Setup::behind(&front));
            let heads = front.take_heads();
            let lists = heads.lines().filter(|line| line.starts_with("get ") && line.contains("/machines?"));
            assert_eq!(lists.count(), 2, "{heads}");
        }
    }
}

#[test]
fn a_redirect_to_another_server_is_not_followed() {
    let other = Front::start(server(), |_| None);
    let front = Front::start(server(), move |path| Some(Fault::Redirect(format!("http://{}{path}", other.address))));
    assert_says(&Setup::behind(&front).plugin().exits(2).stderr, &["307", "leaves the server"]);
    assert_eq!(other.take_heads(), "");
}

#[test]
fn an_api_version_that_is_gone_is_not_served() {
    let without = |gone: &'static str| {
        Setup::behind(&Front::start(server(), move |path| path.starts_with(gone).then_some(Fault::Status(404))))
    };
    let setup = without("/apis/controlplane.cluster.x-k8s.io/");
    setup.kubectl_reads();
    let report = setup.run(&["capi-check"], &["rollout", "-o", "json", "--fail-on", "unknown"]).exits(1).json();
    assert_eq!(totals(&report), [0, 1, 1]);
    without("/apis/cluster.x-k8s.io/").both_fail("not a management cluster");
}
