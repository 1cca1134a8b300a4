//! A log that cannot be written.

use std::process::Command;

use capi_check_tests::{server_binary, wait_for};
use tempfile::TempDir;

use super::{Ask, Server, example};

/// `script` runs the server as `"$@"`, and lets its first line through. `$0` is a named pipe.
fn serves_and_stops_under(script: &str) {
    let dir = TempDir::new().unwrap();
    let mut command = Command::new("sh");
    command.args(["-c", &format!("mkfifo \"$0\"; {script}")]).arg(dir.path().join("pipe")).arg(server_binary());
    let mut server = Server::start_by(command, &[]);
    wait_for("lines to be lost", || {
        (0..100).for_each(|_| drop(server.get("/v1/codes/nonsense").answers(404)));
        (server.metric("log_lines_lost_total") > 0).then_some(())
    });
    for _ in 0..10 {
        assert_eq!(server.post_yaml("/v1/validate", example("class.yaml")).ok()["admitted"], true);
    }
    server.signal("TERM");
    assert!(wait_for("the server to stop", || server.process.exit_status()).success());
}

#[test]
fn a_closed_pipe_drops_no_request() {
    serves_and_stops_under(r#"head -n 1 <"$0" & exec "$@" 2>"$0""#);
}

#[test]
fn a_pipe_that_nobody_reads_stalls_no_request() {
    serves_and_stops_under(r#"(head -n 1; sleep 3600) <"$0" & exec "$@" 2>"$0""#);
}

#[test]
fn a_file_that_can_take_no_more_drops_no_request() {
    serves_and_stops_under(r#"trap '' XFSZ; ulimit -f 4; exec "$@""#);
}
