//! A position in the log of one run of a container. A broken stream resumes from it with no line lost or repeated.
//!
//! The API server can start a log only at a whole second, so the lines since then are remembered by their timestamps.

use futures::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt};
use jiff::{SignedDuration, Timestamp};
use kube::api::LogParams;
use std::collections::BTreeMap;

/// A longer line is printed in pieces.
const MAX_LINE: u64 = 1 << 20;
/// Standard output and standard error may be logged slightly out of order.
const OVERLAP: SignedDuration = SignedDuration::from_secs(1);

#[derive(Default)]
pub struct Cursor {
    tail: Option<i64>,
    /// The time of the first line that was printed.
    first: Option<Timestamp>,
    /// For each recent timestamp, how many lines have been printed, and how many the current stream has delivered.
    recent: BTreeMap<Timestamp, (u32, u32)>,
    /// Whether the rest of a partly read line is to be printed. It is None between lines.
    rest_is_new: Option<bool>,
    /// The first bytes of a character that the last piece of a long line ended in.
    split_character: Vec<u8>,
    /// Whether the current stream is yet to deliver its first line.
    is_resuming: bool,
    has_gap: bool,
}

impl Cursor {
    pub fn new(tail: Option<i64>) -> Self {
        Self {
            tail,
            ..Self::default()
        }
    }

    /// Prepares for a new stream, and returns the parameters that open it at this position.
    pub fn resume(&mut self) -> LogParams {
        self.recent.values_mut().for_each(|(_, streamed)| *streamed = 0);
        self.rest_is_new = None;
        self.split_character.clear();
        self.is_resuming = !self.recent.is_empty();
        let since_time = self.horizon();
        LogParams {
            timestamps: true,
            since_time,
            tail_lines: self.tail.filter(|_| since_time.is_none()),
            ..LogParams::default()
        }
    }

    /// A time before which every line has been printed.
    fn horizon(&self) -> Option<Timestamp> {
        let (latest, _) = self.recent.last_key_value()?;
        Timestamp::from_second(latest.checked_sub(OVERLAP).ok()?.as_second()).ok()
    }

    /// The next line that has not been printed. If the stream breaks within a line, the next stream delivers that line.
    pub async fn next_line(&mut self, stream: &mut (impl AsyncBufRead + Unpin)) -> std::io::Result<Option<Vec<u8>>> {
        loop {
            let mut line = std::mem::take(&mut self.split_character);
            if stream.take(MAX_LINE).read_until(b'\n', &mut line).await? == 0 {
                return Ok(None);
            }
            let goes_on = !line.ends_with(b"\n");
            if goes_on && let Some(last) = line.utf8_chunks().last() {
                self.split_character = line.split_off(line.len() - last.invalid().len());
            }
            let is_new = match self.rest_is_new {
                Some(is_new) => is_new,
                None => take_time(&mut line).is_some_and(|time| self.is_new(time)),
            };
            self.rest_is_new = goes_on.then_some(is_new);
            if is_new {
                return Ok(Some(line));
            }
        }
    }

    /// Whether lines may be missing before the one that was just returned.
    pub fn take_gap(&mut self) -> bool {
        std::mem::take(&mut self.has_gap)
    }

    fn is_new(&mut self, time: Timestamp) -> bool {
        // A resumed stream starts with lines that have been printed, unless the file that had them was rotated away.
        if std::mem::take(&mut self.is_resuming) {
            self.has_gap = self.recent.last_key_value().is_some_and(|(latest, _)| time > *latest);
        }
        if self.tail.is_some() && time < *self.first.get_or_insert(time) {
            return false;
        }
        let (printed, streamed) = self.recent.entry(time).or_default();
        *streamed += 1;
        let is_new = streamed > printed;
        *printed = (*printed).max(*streamed);
        let horizon = self.horizon();
        while self.recent.first_key_value().map(|(oldest, _)| *oldest) < horizon {
            self.recent.pop_first();
        }
        is_new
    }
}

/// Removes a line's timestamp and returns it. A line without one is an error from the kubelet, such as that the
/// container no longer exists.
fn take_time(line: &mut Vec<u8>) -> Option<Timestamp> {
    let end = line.iter().position(|byte| *byte == b' ')?;
    let time = str::from_utf8(&line[..end]).ok()?.parse().ok()?;
    line.drain(..=end);
    Some(time)
}

#[cfg(test)]
mod tests {
    use super::*;
    use futures::{FutureExt, TryStreamExt};

    #[test]
    fn streams_that_break_anywhere_lose_and_repeat_nothing() {
        for seed in 0..200 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut clock = 1_800_000_000_000;
            let mut log = Vec::new();
            for number in 0..60 {
                clock += [0, 0, 1, 300, 2500][random.usize(..5)];
                log.push((
                    Timestamp::from_millisecond(clock - random.i64(0..2)).unwrap(),
                    format!("line {}\n", number / 2),
                ));
            }
            let mut cursor = Cursor::new(None);
            let mut printed = Vec::new();
            for is_last in [false, false, false, false, true] {
                let since = cursor.resume().since_time;
                let served = log.iter().filter(|(time, _)| Some(*time) >= since);
                let mut bytes = Vec::from_iter(served.flat_map(|(time, line)| format!("{time} {line}").into_bytes()));
                let mut chunks = vec![Ok(bytes.clone())];
                if !is_last {
                    bytes.truncate(random.usize(..=bytes.len()));
                    chunks = vec![Ok(bytes), Err(std::io::Error::other("broken"))];
                }
                let mut stream = futures::stream::iter(chunks).into_async_read();
                while let Some(Ok(Some(line))) = cursor.next_line(&mut stream).now_or_never() {
                    assert!(!cursor.take_gap(), "seed {seed}");
                    printed.push(String::from_utf8(line).unwrap());
                }
            }
            assert_eq!(
                printed,
                Vec::from_iter(log.into_iter().map(|(_, line)| line)),
                "seed {seed}"
            );
        }
    }

    fn read(cursor: &mut Cursor, log: &str) -> Vec<(String, bool)> {
        cursor.resume();
        let mut stream = log.as_bytes();
        let next = || {
            let line = cursor.next_line(&mut stream).now_or_never()?.unwrap()?;
            Some((String::from_utf8(line).unwrap(), cursor.take_gap()))
        };
        std::iter::from_fn(next).collect()
    }

    #[test]
    fn a_long_line_is_never_cut_within_a_character() {
        for padding in ["", "a", "ab"] {
            let line = format!("{padding}{}\n", "訓".repeat(MAX_LINE as usize));
            let pieces = read(&mut Cursor::new(None), &format!("2027-01-01T00:00:00Z {line}"));
            assert!(pieces.len() > 1 && String::from_iter(pieces.into_iter().map(|(piece, _)| piece)) == line);
        }
    }

    #[test]
    fn a_log_that_was_rotated_between_two_streams_has_a_gap() {
        let mut cursor = Cursor::new(None);
        read(&mut cursor, "2027-01-01T00:00:00Z 1\n");
        let after = read(&mut cursor, "2027-01-01T00:00:09Z 8\n2027-01-01T00:00:09Z 9\n");
        assert_eq!(after, [("8\n".into(), true), ("9\n".into(), false)]);
    }
}
