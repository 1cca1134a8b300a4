//! JSON that is written while it is sent, within the limits that [`crate::reply`] has for whole replies.

use std::io::{self, BufWriter, Write};
use std::thread;
use std::time::Duration;

use actix_web::body::{BodyStream, MessageBody};
use actix_web::web::Bytes;
use futures::stream;
use serde::Serialize;
use tokio::runtime::Handle;
use tokio::sync::mpsc::{self, Sender};
use tokio::time::{Instant, timeout_at};

use crate::refusal::Refusal;
use crate::reply::{PIECE_BYTES, PROGRESS_BYTES, SENDING_BYTES};
use crate::routes::Server;
use crate::workers::{STACK_BYTES, Turn};

const PIECES_AHEAD: usize = 4;

/// The check's slot is freed meanwhile, but its memory counts for as long as `value` lives.
pub(crate) fn json<T: Serialize + Send + 'static>(
    value: T,
    server: &Server,
    turn: &Turn,
) -> Result<impl MessageBody + use<T>, Refusal> {
    let (account, mut buffers) = (turn.account(), server.memory.share());
    buffers.grow(SENDING_BYTES.cast_signed())?;
    let (pieces, mut receiver) = mpsc::channel(PIECES_AHEAD);
    let timeout = server.timeout;
    let pipe = Pipe { pieces, runtime: Handle::current(), timeout, deadline: Instant::now() + timeout, unnoted: 0 };
    // Not one of the runtime's blocking threads, which slow clients would take from the compressor.
    let writer = thread::Builder::new().name("reply".into()).stack_size(STACK_BYTES).spawn(move || {
        _ = write(&value, pipe);
        drop((value, account, buffers));
    });
    writer.or(Err(Refusal::Crashed))?;
    Ok(BodyStream::new(stream::poll_fn(move |context| {
        receiver.poll_recv(context).map(|piece| match piece {
            Some(Piece::More(bytes)) => Some(Ok(bytes)),
            Some(Piece::End) => None,
            // Breaks the connection, so that no client takes a part for the whole.
            None => Some(Err(io::Error::from(io::ErrorKind::TimedOut))),
        })
    })))
}

fn write(value: &impl Serialize, mut pipe: Pipe) -> io::Result<()> {
    let mut buffered = BufWriter::with_capacity(PIECE_BYTES, &mut pipe);
    serde_json::to_writer(&mut buffered, value)?;
    buffered.into_inner().map_err(|error| error.into_error())?.send(Piece::End)
}

enum Piece {
    More(Bytes),
    End,
}

struct Pipe {
    pieces: Sender<Piece>,
    runtime: Handle,
    timeout: Duration,
    deadline: Instant,
    /// Bytes that were sent since the deadline last moved.
    unnoted: usize,
}

impl Pipe {
    fn send(&self, piece: Piece) -> io::Result<()> {
        let sent = self.runtime.block_on(async { timeout_at(self.deadline, self.pieces.send(piece)).await });
        sent.inspect_err(|_| tracing::info!("a reply was dropped, as its client stopped reading"))?
            .or(Err(io::ErrorKind::BrokenPipe.into()))
    }
}

impl Write for Pipe {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let piece = &bytes[..bytes.len().min(PIECE_BYTES)];
        self.send(Piece::More(Bytes::copy_from_slice(piece)))?;
        self.unnoted += piece.len();
        if self.unnoted >= PROGRESS_BYTES {
            (self.deadline, self.unnoted) = (Instant::now() + self.timeout, 0);
        }
        Ok(piece.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
