//! Passes a program's output on to the container's log, and keeps what the controller needs to know of it.

mod redraws;
mod work;

use parking_lot::Mutex;
use redraws::Redraws;
use rustix::event::{PollFd, PollFlags, poll};
use std::fs::File;
use std::io::{self, PipeReader, Read, Write};
use std::os::fd::AsFd;
use std::process::Command;
use std::sync::Arc;
use std::time::Instant;
use tfjob_supervisor::log_end::LogEnd;
use tfjob_supervisor::protocol::Activity;
use tokio::sync::mpsc;
use work::WorkSearch;

/// A pipe holds this much.
const CHUNK_BYTES: usize = 64 << 10;

/// What the latest program has written to its standard output and standard error.
#[derive(Clone, Default)]
pub struct Output(Arc<Mutex<Written>>);

#[derive(Default)]
struct Written {
    /// As in a log, the two streams' lines are never mixed.
    lines: LogEnd,
    /// Each stream's last line, while that has no line end.
    unfinished: [Vec<u8>; 2],
    /// When the program last wrote anything, or else when it was started.
    last_time: Option<Instant>,
    work: WorkSearch,
}

/// The two threads that pass on one program's output.
pub struct Relays(mpsc::Receiver<()>);

impl Output {
    /// Forgets the last program's output, and connects the next program's.
    pub fn attach(&self, command: &mut Command) -> io::Result<Relays> {
        let fresh = Written {
            last_time: Some(Instant::now()),
            ..Written::default()
        };
        let earlier = std::mem::replace(&mut *self.0.lock(), fresh);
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

    /// Returns at most [`LogEnd::MAX_BYTES`].
    pub fn end(&self) -> Vec<u8> {
        let written = self.0.lock();
        let mut end = written.lines.clone();
        written.unfinished.iter().for_each(|line| end.add(line));
        end.into_bytes()
    }

    pub fn activity(&self) -> Option<Activity> {
        let written = self.0.lock();
        let age = |time: Instant| time.elapsed().as_secs() as u32;
        Some(Activity {
            silent_for: age(written.last_time?),
            working_for: written.work.working_since.map(age),
        })
    }

    fn relay(&self, stream: usize, mut pipe: PipeReader, mut log: File) {
        let mut buffer = vec![0; CHUNK_BYTES];
        let mut redraws = Redraws::default();
        let mut pass_on = |bytes: &[u8]| {
            self.0.lock().add(stream, bytes);
            // A log that has broken must not stop the training.
            let _ = log.write_all(bytes);
        };
        loop {
            if redraws.due().is_some_and(|due| !has_output_before(&pipe, due)) {
                pass_on(&redraws.take_line(Instant::now()));
            }
            let chunk = match pipe.read(&mut buffer) {
                Ok(length @ 1..) => &buffer[..length],
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                _ => return pass_on(&redraws.take_held()),
            };
            let now = Instant::now();
            self.0.lock().last_time = Some(now);
            if redraws.lets_through(chunk) {
                pass_on(chunk);
            } else {
                pass_on(&redraws.add(chunk, now));
            }
        }
    }
}

fn has_output_before(pipe: &PipeReader, deadline: Instant) -> bool {
    let patience = deadline.checked_duration_since(Instant::now());
    let patience = patience.and_then(|patience| patience.try_into().ok());
    patience.is_some_and(|patience| poll(&mut [PollFd::new(pipe, PollFlags::IN)], Some(&patience)) == Ok(1))
}

impl Written {
    fn add(&mut self, stream: usize, bytes: &[u8]) {
        let last_line = memchr::memrchr(b'\n', bytes).map_or(0, |end| end + 1);
        let (whole, rest) = bytes.split_at(last_line);
        if !whole.is_empty() || self.unfinished[stream].len() > LogEnd::MAX_BYTES {
            let begun = std::mem::take(&mut self.unfinished[stream]);
            self.lines.add(&begun);
            self.lines.add(whole);
            if !self.work.is_over() {
                self.work.add(&[&begun, whole].concat(), Instant::now());
            }
        }
        self.unfinished[stream].extend(rest);
    }
}

impl Relays {
    /// Waits until all that the program wrote is in the log.
    pub async fn finish(mut self) {
        self.0.recv().await;
    }
}
