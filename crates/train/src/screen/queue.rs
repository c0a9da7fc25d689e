//! Writes logs from a thread of its own.
//!
//! A reader such as `less` may pause for minutes. The logs must still be read meanwhile, because the node rotates them,
//! and deletes them along with their pod.

use std::io::{self, Write};
use std::sync::{OnceLock, mpsc};
use tokio::sync::{Semaphore, SemaphorePermit, oneshot};

const MAX_QUEUED_BYTES: usize = 128 << 20;
/// The memory that a queued line takes beyond its text.
const OVERHEAD: usize = 64;

static ROOM: Semaphore = Semaphore::const_new(MAX_QUEUED_BYTES);
static QUEUE: OnceLock<mpsc::Sender<Message>> = OnceLock::new();
/// Why standard output cannot be written to.
static FAILURE: OnceLock<io::ErrorKind> = OnceLock::new();

enum Message {
    Log(String, SemaphorePermit<'static>),
    /// A message for standard error, which keeps its place among the lines of the logs.
    Error(String),
    Flush(oneshot::Sender<()>),
}

fn start() -> mpsc::Sender<Message> {
    let (sender, messages) = mpsc::channel();
    std::thread::spawn(move || {
        for message in messages {
            match message {
                Message::Log(line, _room) if FAILURE.get().is_none() => {
                    if let Err(error) = io::stdout().write_all(line.as_bytes()) {
                        FAILURE.get_or_init(|| error.kind());
                    }
                }
                Message::Log(..) => {}
                Message::Error(text) => _ = io::stderr().write_all(text.as_bytes()),
                Message::Flush(done) => _ = done.send(()),
            }
        }
    });
    sender
}

fn failure() -> io::Result<()> {
    FAILURE.get().map_or(Ok(()), |kind| Err((*kind).into()))
}

pub async fn write_log(line: String) -> io::Result<()> {
    let size = (line.len() + OVERHEAD).min(MAX_QUEUED_BYTES);
    if ROOM.available_permits() < size {
        super::eprint_once("warning: the output is read too slowly, so lines after this one may be missing");
    }
    let room = ROOM.acquire_many(size as u32).await.map_err(io::Error::other)?;
    let _ = QUEUE.get_or_init(start).send(Message::Log(line, room));
    failure()
}

pub fn write_error(text: String) {
    match QUEUE.get() {
        Some(queue) => _ = queue.send(Message::Error(text)),
        None => _ = io::stderr().write_all(text.as_bytes()),
    }
}

/// Waits until everything has been written.
pub async fn flush() -> io::Result<()> {
    if let Some(queue) = QUEUE.get() {
        let (done, flushed) = oneshot::channel();
        let _ = queue.send(Message::Flush(done));
        let _ = flushed.await;
    }
    failure()
}
