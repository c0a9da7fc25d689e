//! Passes a program's output on to the container's log, and keeps the end of it for the controller.

use parking_lot::Mutex;
use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, PipeReader, Read, Write};
use std::os::fd::AsFd;
use std::process::Command;
use std::sync::Arc;
use tfjob_supervisor::protocol::MAX_OUTPUT_BYTES;
use tokio::sync::mpsc;

/// A pipe holds this much.
const CHUNK_BYTES: usize = 64 << 10;

/// The end of the latest program's standard output and standard error. As in a log, their lines are never mixed.
#[derive(Clone, Default)]
pub struct Output(Arc<Mutex<Tail>>);

#[derive(Default)]
struct Tail {
    lines: VecDeque<u8>,
    /// Each stream's last line, while that has no line end.
    unfinished: [VecDeque<u8>; 2],
}

/// The two threads that pass on one program's output.
pub struct Relays(mpsc::Receiver<()>);

impl Output {
    /// Forgets the last program's output, and connects the next program's.
    pub fn attach(&self, command: &mut Command) -> io::Result<Relays> {
        let earlier = std::mem::take(&mut *self.0.lock());
        let (alive, relays) = mpsc::channel(1);
        let logs = [
            io::stdout().as_fd().try_clone_to_owned()?,
            io::stderr().as_fd().try_clone_to_owned()?,
        ];
        for (stream, mut log) in logs.map(File::from).into_iter().enumerate() {
            // Otherwise the next attempt would begin in the middle of a line.
            if !earlier.unfinished[stream].is_empty() {
                let _ = log.write_all(b"\n");
            }
            let (reader, writer) = io::pipe()?;
            if stream == 0 {
                command.stdout(writer)
            } else {
                command.stderr(writer)
            };
            let (output, alive) = (self.clone(), alive.clone());
            std::thread::Builder::new().spawn(move || {
                output.relay(stream, reader, log);
                drop(alive);
            })?;
        }
        Ok(Relays(relays))
    }

    pub fn end(&self, limit: usize) -> Vec<u8> {
        let tail = self.0.lock();
        let mut end = VecDeque::new();
        for part in [&tail.lines].into_iter().chain(&tail.unfinished) {
            let (front, back) = part.as_slices();
            keep(&mut end, front, limit);
            keep(&mut end, back, limit);
        }
        end.into()
    }

    fn relay(&self, stream: usize, mut pipe: PipeReader, mut log: File) {
        let mut buffer = vec![0; CHUNK_BYTES];
        loop {
            let chunk = match pipe.read(&mut buffer) {
                Ok(length @ 1..) => &buffer[..length],
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                _ => return,
            };
            self.0.lock().add(stream, chunk);
            // A log that has broken must not stop the training.
            let _ = log.write_all(chunk);
        }
    }
}

impl Tail {
    fn add(&mut self, stream: usize, chunk: &[u8]) {
        let unfinished = &mut self.unfinished[stream];
        let last_line = chunk.iter().rposition(|byte| *byte == b'\n').map_or(0, |end| end + 1);
        let (whole, rest) = chunk.split_at(last_line);
        if !whole.is_empty() {
            keep(&mut self.lines, unfinished.make_contiguous(), MAX_OUTPUT_BYTES);
            keep(&mut self.lines, whole, MAX_OUTPUT_BYTES);
            unfinished.clear();
        }
        keep(unfinished, rest, MAX_OUTPUT_BYTES);
    }
}

/// Appends `bytes`, and keeps only the last `limit`.
fn keep(kept: &mut VecDeque<u8>, bytes: &[u8], limit: usize) {
    let bytes = &bytes[bytes.len().saturating_sub(limit)..];
    kept.drain(..(kept.len() + bytes.len()).saturating_sub(limit));
    kept.extend(bytes);
}

impl Relays {
    /// Waits until all that the program wrote is in the log.
    pub async fn finish(mut self) {
        self.0.recv().await;
    }
}
