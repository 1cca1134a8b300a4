//! TLS, CORS, bad flags and stopping.

use std::io::Write;
use std::net::TcpStream;
use std::process::Command;

use capi_check_tests::{ApiServer, Run, server_binary, wait_for};
use reqwest::Method;

use super::limits::Upload;
use super::{Ask, Server, example};

#[test]
fn tls_is_served_from_certificate_files() {
    let server = Server::start_tls(&ApiServer::shared().ca_file(), &ApiServer::shared().key_file(), &[]);
    assert!(server.url.starts_with("https://"));
    server.get("/readyz").answers(200);
}

#[test]
fn only_named_origins_may_read_replies() {
    const ALLOWED: &str = "access-control-allow-origin";
    let origin = "https://dashboard.example.com";
    let server = Server::start(&["--cors-origin", "https://Dashboard.example.com/"]);
    let preflight = |origin| {
        let request = server.http.request(Method::OPTIONS, format!("{}/v1/plan", server.url)).header("Origin", origin);
        request
            .header("Access-Control-Request-Method", "POST")
            .header("Access-Control-Request-Headers", "authorization")
    };
    assert_eq!(preflight(origin).answers(200).headers()[ALLOWED], origin);
    assert_eq!(server.get("/v1/codes/nonsense").header("Origin", origin).answers(404).headers()[ALLOWED], origin);
    preflight("https://other.example.com").refused(400);

    for (server, origin) in [(&server, "https://other.example.com"), (&Server::start(&[]), origin)] {
        assert!(!server.get("/v1/codes").header("Origin", origin).answers(200).headers().contains_key(ALLOWED));
    }
}

#[test]
fn a_bad_start_names_its_cause() {
    let running = Server::start(&[]);
    let cases: [(&[&str], &str); 4] = [
        (&["--cors-origin", "*"], "wildcard"),
        (&["--tls-cert", "absent.pem"], "--tls-key"),
        (&["--tls-cert", "absent.pem", "--tls-key", "absent.key"], "cannot read the certificate absent.pem"),
        (&["--listen", running.url.trim_start_matches("http://")], "cannot listen on"),
    ];
    for (flags, cause) in cases {
        let stderr = Command::new(server_binary()).args(flags).run().exits(2).stderr;
        assert!(stderr.contains(cause), "{stderr}");
    }
}

#[test]
fn sigterm_lets_a_request_in_progress_finish() {
    let mut server = Server::start(&[]);
    let body = example("cluster.yaml");
    let mut upload = Upload::begin(&server, body.len());
    server.signal("TERM");
    wait_for("the port to close", || TcpStream::connect(server.url.trim_start_matches("http://")).err());

    upload.0.write_all(body.as_bytes()).unwrap();
    assert_eq!(upload.status(), 200);
    drop(upload);
    assert!(wait_for("the server to stop", || server.process.exit_status()).success());
}
