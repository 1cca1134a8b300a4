//! Stands before a real API server, for the faults that one cannot be made to have at a chosen request.

use std::io::{BufRead, BufReader, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::{fs, io, thread};

use capi_check_tests::{ApiServer, Reply, kubectl};
use serde_json::json;

pub enum Fault {
    /// An answer with this HTTP status.
    Status(u16),
    /// Status 200, and a body that is not what was asked for.
    Nonsense,
    /// No answer, until the client hangs up.
    Silence,
    /// The connection is closed with no answer.
    HangUp,
    /// Status 307, to this place.
    Redirect(String),
}

/// Serves the API in plain HTTP, and as an HTTP proxy leads every tunnel to the API server.
pub struct Front {
    pub address: SocketAddr,
    heads: Arc<Mutex<String>>,
}

impl Front {
    /// `fault` is asked about each request's path and query.
    pub fn start(server: &'static ApiServer, fault: impl Fn(&str) -> Option<Fault> + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let front = Self { address: listener.local_addr().unwrap(), heads: Arc::default() };
        let (fault, heads) = (Arc::new(fault), front.heads.clone());
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (fault, heads) = (fault.clone(), heads.clone());
                thread::spawn(move || answer(server, stream, &*fault, &heads));
            }
        });
        front
    }

    /// The request lines and headers that came since the last call, in lower case.
    pub fn take_heads(&self) -> String {
        std::mem::take(&mut *self.heads.lock().unwrap()).to_lowercase()
    }
}

/// `kubectl capi-check` through a proxy that asks `fault` about each request's path and query.
pub fn capi_check(
    server: &'static ApiServer,
    fault: impl Fn(&str) -> Option<Fault> + Send + Sync + 'static,
) -> Command {
    let address = Front::start(server, fault).address;
    let mut kubeconfig = server.kubeconfig("");
    kubeconfig["clusters"][0]["cluster"] = json!({"server": format!("http://{address}")});
    let path = server.dir().join(format!("proxy-{}.kubeconfig", address.port()));
    fs::write(&path, kubeconfig.to_string()).unwrap();
    let mut command = kubectl();
    command.env("KUBECONFIG", path).arg("capi-check");
    command
}

fn answer(server: &ApiServer, stream: TcpStream, fault: &dyn Fn(&str) -> Option<Fault>, heads: &Mutex<String>) {
    let mut lines = BufReader::new(&stream).lines().map_while(Result::ok);
    let head: Vec<_> = lines.by_ref().take_while(|line| !line.is_empty()).collect();
    let Some(path) = head.first().and_then(|line| line.split(' ').nth(1)) else { return };
    *heads.lock().unwrap() += &(head.join("\n") + "\n");
    if head[0].starts_with("CONNECT ") {
        return tunnel(server, &stream);
    }
    let mut extra = "Retry-After: 0".to_owned();
    let Reply { status, body } = match fault(path) {
        None => server.get(path),
        Some(Fault::Status(status)) => Reply { status, body: json!({"kind": "Status", "message": "staged"}) },
        Some(Fault::Nonsense) => Reply { status: 200, body: json!({"welcome": "please log in"}) },
        Some(Fault::Silence) => return lines.for_each(drop),
        Some(Fault::HangUp) => return,
        Some(Fault::Redirect(place)) => {
            extra = format!("Location: {place}");
            Reply { status: 307, body: json!({}) }
        }
    };
    let body = body.to_string();
    let head = format!(
        "HTTP/1.1 {status} -\r\nConnection: close\r\n{extra}\r\nContent-Type: application/json\r\nContent-Length: {}",
        body.len()
    );
    _ = (&stream).write_all(format!("{head}\r\n\r\n{body}").as_bytes());
}

fn tunnel(server: &ApiServer, mut client: &TcpStream) {
    let upstream = TcpStream::connect(server.url().trim_start_matches("https://")).unwrap();
    _ = client.write_all(b"HTTP/1.1 200 OK\r\n\r\n");
    let pump = |mut from: &TcpStream, mut to: &TcpStream| {
        _ = io::copy(&mut from, &mut to);
        _ = to.shutdown(Shutdown::Both);
    };
    thread::scope(|scope| {
        scope.spawn(|| pump(client, &upstream));
        pump(&upstream, client);
    });
}
