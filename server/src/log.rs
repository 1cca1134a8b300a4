//! The log. A thread of its own writes it, so that a stderr that is closed, full or blocked costs lines and no request.

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::mpsc::{self, SyncSender};
use std::time::{Duration, Instant};
use std::{panic, thread};

use prometheus_client::metrics::counter::Counter;
use tracing::Level;

const LINES_WAITING: usize = 1024;
const LAST_LINES_WAIT: Duration = Duration::from_secs(1);
const RETRY_PAUSE: Duration = Duration::from_millis(10);

/// Dropping it waits a moment for the last lines.
pub(crate) struct Log {
    queue: Arc<Queue>,
}

struct Queue {
    entries: SyncSender<Entry>,
    lost: Counter,
}

enum Entry {
    Line(Vec<u8>),
    /// Answered once all that came before it is written.
    Flush(mpsc::Sender<()>),
}

impl Log {
    pub fn start(level: Level) -> Self {
        let (entries, waiting) = mpsc::sync_channel(LINES_WAITING);
        let queue = Arc::new(Queue { entries, lost: Counter::default() });
        let lost = queue.lost.clone();
        thread::spawn(move || {
            for entry in waiting {
                match entry {
                    Entry::Line(line) => _ = io::stderr().write_all(&line).inspect_err(|_| _ = lost.inc()),
                    Entry::Flush(done) => _ = done.send(()),
                }
            }
        });
        let format = tracing_subscriber::fmt().json().flatten_event(true).log_internal_errors(false);
        format.with_max_level(level).with_writer(queue.clone()).init();
        // The default hook would wait for stderr, and its message may quote a request.
        panic::set_hook(Box::new(|panic| {
            tracing::error!(at = panic.location().map(tracing::field::display), "a thread panicked");
        }));
        Self { queue }
    }

    pub fn lost_lines(&self) -> Counter {
        self.queue.lost.clone()
    }
}

impl Drop for Log {
    fn drop(&mut self) {
        let ((done, flushed), began) = (mpsc::channel(), Instant::now());
        while self.queue.entries.try_send(Entry::Flush(done.clone())).is_err() && began.elapsed() < LAST_LINES_WAIT {
            thread::sleep(RETRY_PAUSE);
        }
        _ = flushed.recv_timeout(LAST_LINES_WAIT.saturating_sub(began.elapsed()));
    }
}

/// Each write is one whole line.
impl Write for &Queue {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        if self.entries.try_send(Entry::Line(line.to_vec())).is_err() {
            self.lost.inc();
        }
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
