//! Stands before a real API server, for the faults that one cannot be made to have at a chosen request.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Command;
use std::sync::Arc;
use std::{fs, thread};

use capi_check_tests::{ApiServer, Reply, kubectl};
use serde_json::json;

pub enum Fault {
    /// An answer with this HTTP status.
    Status(u16),
    /// Status 200, and a body that is not what was asked for.
    Nonsense,
    /// No answer, until the client hangs up.
    Silence,
}

/// `kubectl capi-check` through a proxy that asks `fault` about each request's path and query.
pub fn capi_check(
    server: &'static ApiServer,
    fault: impl Fn(&str) -> Option<Fault> + Send + Sync + 'static,
) -> Command {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let fault = Arc::new(fault);
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let fault = fault.clone();
            thread::spawn(move || answer(server, stream, &*fault));
        }
    });

    let mut kubeconfig = server.kubeconfig("");
    kubeconfig["clusters"][0]["cluster"] = json!({"server": format!("http://{address}")});
    let path = server.dir().join(format!("proxy-{}.kubeconfig", address.port()));
    fs::write(&path, kubeconfig.to_string()).unwrap();
    let mut command = kubectl();
    command.env("KUBECONFIG", path).arg("capi-check");
    command
}

fn answer(server: &ApiServer, stream: TcpStream, fault: &dyn Fn(&str) -> Option<Fault>) {
    let mut lines = BufReader::new(&stream).lines().map_while(Result::ok);
    let head: Vec<_> = lines.by_ref().take_while(|line| !line.is_empty()).collect();
    let Some(path) = head.first().and_then(|line| line.split(' ').nth(1)) else { return };
    let Reply { status, body } = match fault(path) {
        None => server.get(path),
        Some(Fault::Status(status)) => Reply { status, body: json!({"kind": "Status", "message": "staged"}) },
        Some(Fault::Nonsense) => Reply { status: 200, body: json!({"welcome": "please log in"}) },
        Some(Fault::Silence) => return lines.for_each(drop),
    };
    let body = body.to_string();
    let head = format!("HTTP/1.1 {status} -\r\nConnection: close\r\nRetry-After: 0\r\nContent-Length: {}", body.len());
    _ = (&stream).write_all(format!("{head}\r\n\r\n{body}").as_bytes());
}
