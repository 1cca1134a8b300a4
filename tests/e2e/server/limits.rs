//! What happens past the limits of size, time and load.

use std::io::{BufRead, BufReader, Cursor, Write};
use std::net::TcpStream;

use capi_check_tests::wait_for;
use reqwest::blocking::Body;

use super::{Ask, MIB, Server, example, gzip};

/// A request of which only the head has been sent.
pub(super) struct Upload(pub TcpStream);

impl Upload {
    /// Returns once the server has taken the request up.
    pub fn begin(server: &Server, length: usize) -> Self {
        Self::begin_at(server, "/v1/validate", length)
    }

    /// A whole request, of whose reply nothing has been read.
    pub fn complete(server: &Server, path: &str, body: &str) -> Self {
        let mut upload = Self::begin_at(server, path, body.len());
        upload.0.write_all(body.as_bytes()).unwrap();
        upload
    }

    /// A request that lacks its last byte.
    pub fn unfinished(server: &Server, length: usize) -> Self {
        let mut upload = Self::begin(server, length);
        upload.0.write_all(&padded(length - 1)).unwrap();
        upload
    }

    fn begin_at(server: &Server, path: &str, length: usize) -> Self {
        let mut upload = Self(TcpStream::connect(server.url.trim_start_matches("http://")).unwrap());
        let headers = format!("Content-Type: application/yaml\r\nContent-Length: {length}\r\nExpect: 100-continue");
        write!(upload.0, "POST {path} HTTP/1.1\r\nHost: localhost\r\n{headers}\r\n\r\n").unwrap();
        assert_eq!(upload.status(), 100);
        upload
    }

    pub fn status(&mut self) -> u16 {
        let lines = BufReader::with_capacity(1, &self.0).lines().map(Result::unwrap);
        let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
        head[0].split(' ').nth(1).unwrap().parse().unwrap()
    }
}

/// A Cluster, and a comment that brings it to this size.
pub(super) fn padded(size: usize) -> Vec<u8> {
    let mut body = example("cluster.yaml").into_bytes();
    body.resize(size, b'#');
    body
}

#[test]
fn the_size_limit_holds_however_the_body_is_sent() {
    let server = Server::start(&["--max-body-mib", "1"]);
    let chunked = |size| server.post_yaml("/v1/validate", "").body(Body::new(Cursor::new(padded(size))));
    let compressed = |size| server.post_yaml("/v1/validate", gzip(&padded(size))).header("Content-Encoding", "gzip");
    server.post_yaml("/v1/validate", padded(MIB)).ok();
    chunked(MIB).ok();
    compressed(MIB).ok();

    assert!(server.post_yaml("/v1/validate", padded(MIB + 1)).refused(413).contains("1 MiB"));
    server.post_yaml("/v1/validate", padded(32 * MIB)).refused(413);
    chunked(MIB + 1).refused(413);
    compressed(MIB + 1).refused(413);
    assert_eq!(Upload::begin(&server, MIB + 1).status(), 413);
}

#[test]
fn a_body_that_never_arrives_is_given_up() {
    let server = Server::start(&["--timeout", "1"]);
    assert_eq!(Upload::begin(&server, 100).status(), 408);
}

#[test]
fn a_full_server_says_so_stays_healthy_and_recovers() {
    let server = Server::start(&["--max-body-mib", "1"]);
    let mut uploads = Vec::new();
    let probe = || server.post_yaml("/v1/validate", padded(MIB));
    wait_for("memory for bodies to run out", || {
        uploads.push(Upload::unfinished(&server, MIB));
        (probe().send().unwrap().status() == 429).then_some(())
    });
    assert!(uploads.len() >= 4);
    server.get("/healthz").answers(200);

    drop(uploads);
    wait_for("room", || probe().send().unwrap().status().is_success().then_some(()));
}

#[test]
fn checks_beyond_the_queue_get_a_clean_refusal() {
    let server = Server::start(&["--max-concurrent", "1", "--max-queued", "0"]);
    let ask = || server.post_yaml("/v1/validate", example("class.yaml")).send().unwrap();
    let refusal = wait_for("two checks to meet", || {
        let replies: Vec<_> =
            std::thread::scope(|scope| [(); 8].map(|()| scope.spawn(ask)).map(|it| it.join().unwrap()).into());
        assert!(replies.iter().all(|reply| [200, 429].contains(&reply.status().as_u16())), "{replies:?}");
        replies.into_iter().find(|reply| reply.status() == 429)
    });
    assert_eq!(refusal.headers()["retry-after"], "2");
    assert_eq!(ask().status(), 200);
}
