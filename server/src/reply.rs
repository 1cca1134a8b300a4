//! Sending replies, within the limits of time and memory.

use std::cell::RefCell;
use std::io;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll};
use std::time::Duration;

use actix_web::body::{BodySize, BoxBody, MessageBody};
use actix_web::dev::{ServiceRequest, ServiceResponse};
use actix_web::middleware::Next;
use actix_web::web::{Bytes, Data};
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep_until};

use crate::memory::Share;
use crate::routes::Server;

/// The most that the connection is handed at once, since what it has taken cannot be taken back.
pub(crate) const PIECE_BYTES: usize = 32 << 10;
/// A client must read this much within each `--timeout`.
pub(crate) const PROGRESS_BYTES: usize = 1 << 20;
/// The buffers of the connection and of its compressor.
pub(crate) const SENDING_BYTES: usize = 512 << 10;

/// Counts each long reply against the memory until it is sent, and frees it when its client stops reading.
pub(crate) async fn within_limits(
    server: Data<Server>,
    request: ServiceRequest,
    next: Next<impl MessageBody + 'static>,
) -> actix_web::Result<ServiceResponse<BoxBody>> {
    let (request, response) = next.call(request).await?.into_parts();
    let (head, body) = response.into_parts();
    let body = match body.try_into_bytes() {
        Ok(bytes) if bytes.len() > PIECE_BYTES => {
            let mut share = server.memory.share();
            if let Err(refusal) = share.grow((bytes.len() + SENDING_BYTES).cast_signed()) {
                return Ok(ServiceResponse::from_err(refusal, request));
            }
            Reply::new(bytes, share, server.timeout).boxed()
        }
        Ok(bytes) => bytes.boxed(),
        Err(body) => body.boxed(),
    };
    Ok(ServiceResponse::new(request, head.set_body(body)))
}

struct Reply {
    length: usize,
    sent: usize,
    /// Emptied by the timer, because a body is not polled while its client does not read.
    held: Rc<RefCell<Option<Held>>>,
    timer: JoinHandle<()>,
}

struct Held {
    bytes: Bytes,
    last_progress: Instant,
    _share: Share,
}

impl Reply {
    fn new(bytes: Bytes, share: Share, timeout: Duration) -> Self {
        let length = bytes.len();
        let held = Rc::new(RefCell::new(Some(Held { bytes, last_progress: Instant::now(), _share: share })));
        Self { length, sent: 0, timer: actix_web::rt::spawn(free_when_stalled(held.clone(), timeout)), held }
    }
}

async fn free_when_stalled(held: Rc<RefCell<Option<Held>>>, timeout: Duration) {
    let deadline = || held.borrow().as_ref().map(|held| held.last_progress + timeout);
    while let Some(deadline) = deadline().filter(|deadline| *deadline > Instant::now()) {
        sleep_until(deadline).await;
    }
    held.take();
    tracing::info!("a reply was dropped, as its client stopped reading");
}

impl MessageBody for Reply {
    type Error = io::Error;

    fn size(&self) -> BodySize {
        BodySize::Sized(self.length as u64)
    }

    fn poll_next(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<Option<io::Result<Bytes>>> {
        let Self { length, sent, held, .. } = self.get_mut();
        if sent == length {
            return Poll::Ready(None);
        }
        let mut held = held.borrow_mut();
        let Some(held) = held.as_mut() else { return Poll::Ready(Some(Err(io::ErrorKind::TimedOut.into()))) };
        // A copy, since a slice would keep the whole reply alive.
        let piece = Bytes::copy_from_slice(&held.bytes[*sent..(*sent + PIECE_BYTES).min(*length)]);
        *sent += piece.len();
        if sent.is_multiple_of(PROGRESS_BYTES) {
            held.last_progress = Instant::now();
        }
        Poll::Ready(Some(Ok(piece)))
    }
}

impl Drop for Reply {
    fn drop(&mut self) {
        self.timer.abort();
        self.held.take();
    }
}

/// Has the kernel close a connection whose client has taken nothing for this long. The HTTP server never would.
#[cfg(target_os = "linux")]
pub(crate) fn close_when_stalled(connection: &dyn std::any::Any, timeout: Duration) {
    use actix_tls::accept::rustls_0_23::TlsStream;
    use actix_web::rt::net::TcpStream;

    let under_tls = || connection.downcast_ref::<TlsStream<TcpStream>>().map(|tls| tls.get_ref().0);
    if let Some(socket) = connection.downcast_ref::<TcpStream>().or_else(under_tls) {
        _ = socket2::SockRef::from(socket).set_tcp_user_timeout(Some(timeout));
    }
}
