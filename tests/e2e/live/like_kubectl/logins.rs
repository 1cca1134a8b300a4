//! Credential plugins and certificates.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::*;

const API_VERSION: &str = "client.authentication.k8s.io/v1";
const NAMES: [&str; 6] = ["own", "leaf", "expired", "client", "under-leaf", "under-expired"];

fn openssl(folder: &Path, args: &str) -> Outcome {
    Command::new("openssl").current_dir(folder).args(args.split_whitespace()).run()
}

/// Writes NAME.crt and NAME.key, for the host NAME.invalid. One that is valid for 0 days expires within the second.
fn issue(folder: &Path, name: &str, issuer: &str, days: u8, extension: &str) {
    let new_key = format!("req -new -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout {name}.key");
    openssl(folder, &format!("{new_key} -subj /CN={name}/O=system:masters -out {name}.csr")).exits(0);
    fs::write(folder.join("extensions"), format!("subjectAltName=DNS:{name}.invalid\n{extension}\n")).unwrap();
    let signer =
        if issuer == name { format!("-signkey {name}.key") } else { format!("-CA {issuer}.crt -CAkey {issuer}.key") };
    let sign = format!("x509 -req -in {name}.csr -days {days} -extfile extensions -out {name}.crt");
    openssl(folder, &format!("{sign} {signer}")).exits(0);
}

/// A server that shows the certificate of the name that it is asked for, and takes client certificates from `own`.
struct Certified {
    server: ApiServer,
    folder: TempDir,
}

impl Certified {
    fn start() -> Self {
        let folder = tempdir().unwrap();
        let (path, authority) = (folder.path(), "basicConstraints=critical,CA:TRUE");
        issue(path, "expired", "expired", 0, authority);
        issue(path, "own", "own", 1, authority);
        issue(path, "leaf", "own", 1, "basicConstraints=CA:FALSE");
        issue(path, "client", "own", 1, "extendedKeyUsage=clientAuth");
        issue(path, "under-leaf", "leaf", 1, "");
        issue(path, "under-expired", "expired", 1, "");
        // OpenSSL 3.2 and later write version 1 only when told to, and earlier ones lack the flag.
        let version_1 = "-in client.csr -CA own.crt -CAkey own.key -out v1.crt";
        if openssl(path, &format!("req -x509v1 -key client.key {version_1}")).code != Some(0) {
            openssl(path, &format!("x509 -req {version_1}")).exits(0);
        }
        assert_says(&openssl(path, "x509 -in v1.crt -noout -text").stdout, &["Version: 1 "]);

        let at = path.display();
        let served = NAMES.map(|name| format!("--tls-sni-cert-key={at}/{name}.crt,{at}/{name}.key:{name}.invalid"));
        let misnamed = format!("--tls-sni-cert-key={at}/own.crt,{at}/own.key:misnamed.invalid");
        let clients = format!("--client-ca-file={at}/own.crt");
        let flags: Vec<_> = served.iter().chain([&misnamed, &clients]).map(String::as_str).collect();
        let server = ApiServer::start_with(&flags);
        server.load(capi_check_tests::cluster_api_crds("v1beta2"));
        server.load(shop(NAMESPACE, 1));
        Self { server, folder }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn trusting(&self, trusted: &str, served: &str) -> Setup {
        Setup::of(&self.server)
            .cluster("certificate-authority-data", "")
            .cluster("certificate-authority", json!(self.path(&format!("{trusted}.crt"))))
            .cluster("tls-server-name", format!("{served}.invalid"))
    }
}

impl Setup {
    /// Adds a credential plugin to `user`. It logs what each of its runs is told.
    fn login(self, mut user: Value, mode: &str, status: Value) -> Self {
        let credential = json!({"apiVersion": API_VERSION, "kind": "ExecCredential", "status": status});
        let script = r#"cd "$FOLDER"; echo "$KUBERNETES_EXEC_INFO" >>runs; echo please log in >&2; cat credential"#;
        user["exec"] = json!({"apiVersion": API_VERSION, "command": "sh", "args": ["-c", script],
            "env": [{"name": "FOLDER", "value": self.folder.path()}], "interactiveMode": mode});
        self.user(user).file("credential", &credential.to_string()).file("runs", "")
    }

    /// How often the credential plugin runs for kubectl, and for us. It is never told that it has a terminal.
    fn logins(&self) -> [usize; 2] {
        [Self::kubectl_reads, Self::plugin_reads].map(|read| {
            let log = self.folder.path().join("runs");
            fs::write(&log, "").unwrap();
            read(self);
            let runs = fs::read_to_string(log).unwrap();
            let count = runs.matches("ExecCredential").count();
            assert_eq!(runs.matches(r#""interactive":false"#).count(), count, "{runs}");
            count
        })
    }
}

#[test]
fn a_credential_plugin_runs_once_while_its_token_lasts() {
    let token = server().admin().token;
    let until = |expiry: &str| json!({"token": token, "expirationTimestamp": expiry});
    let setup = |user, status| Setup::new().login(user, "IfAvailable", status);
    assert_eq!(setup(json!({}), json!({"token": token})).logins(), [1, 1]);
    assert_eq!(setup(json!({"token": ""}), until("2999-01-01T00:00:00Z")).logins(), [1, 1]);
    assert!(setup(json!({}), until("2001-01-01T00:00:00Z")).logins().iter().all(|runs| *runs > 1));
    assert_eq!(setup(json!({"token": token}), json!({})).logins(), [0, 0]);

    assert_says(&setup(json!({}), json!({"token": token})).plugin().stderr, &["please log in"]);
    setup(json!({}), json!({})).both_fail("neither a token nor a certificate");
    Setup::new().login(json!({}), "Always", json!({"token": token})).both_fail("stdin is not a terminal");
}

#[test]
fn certificates_are_accepted_and_refused_as_by_kubectl() {
    let certified = Certified::start();
    check_server_certificates(&certified);
    check_client_certificates(&certified);
}

fn check_server_certificates(certified: &Certified) {
    for (trusted, served) in [("own", "own"), ("own", "leaf"), ("leaf", "leaf")] {
        certified.trusting(trusted, served).both_read();
    }
    let refused = [
        ("leaf", "own"),
        ("own", "misnamed"),
        ("expired", "expired"),
        ("client", "client"),
        ("leaf", "under-leaf"),
        ("expired", "under-expired"),
    ];
    for (trusted, served) in refused {
        certified.trusting(trusted, served).both_fail("invalid peer certificate");
    }

    let by_system = |roots: &str| {
        let setup = certified.trusting("own", "leaf").cluster("certificate-authority", "");
        setup.variable("SSL_CERT_FILE", certified.path(roots).display()).variable("SSL_CERT_DIR", "absent")
    };
    by_system("own.crt").both_read();
    by_system("expired.crt").both_fail("invalid peer certificate");
    by_system("absent").cluster("insecure-skip-tls-verify", true).both_read();
}

fn check_client_certificates(certified: &Certified) {
    let setup = || Setup::of(&certified.server);
    let files = |certificate: &str, key: &str| json!({"client-certificate": certified.path(certificate), "client-key": certified.path(key)});
    setup().user(files("v1.crt", "client.key")).both_read();
    setup().user(files("client.crt", "leaf.key")).both_fail("does not belong");
    assert_eq!(setup().login(files("client.crt", "client.key"), "Never", json!({})).logins(), [0, 0]);

    let issued = |name: &str| {
        let [certificate, key] = ["crt", "key"].map(|ending| certified.text(&format!("{name}.{ending}")));
        json!({"clientCertificateData": certificate, "clientKeyData": key})
    };
    assert_eq!(setup().login(json!({}), "Never", issued("client")).logins(), [1, 1]);
    // The server does not know this certificate's issuer, so only the token lets the user in.
    let mut both = issued("under-expired");
    both["token"] = json!(certified.server.admin().token);
    assert_eq!(setup().login(json!({}), "Never", both).logins(), [1, 1]);
}
