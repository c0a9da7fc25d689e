//! Turns a progress bar into a line now and then. A log shows nothing until a line ends, and a bar never ends its line.

use std::time::{Duration, Instant};

/// A bar that finishes sooner than this gets only its last line.
const FIRST_LINE_AFTER: Duration = Duration::from_secs(2);
const LINE_INTERVAL: Duration = Duration::from_secs(10);
/// No bar is longer than this, so more than this after a carriage return is passed on at once.
const MAX_HELD_BYTES: usize = 4096;

/// Filters one stream. Output with no carriage return in it is passed on unchanged, and at once.
#[derive(Default)]
pub struct Redraws {
    /// The last carriage return of the present line, and what has followed it. It is empty if the line has none.
    held: Vec<u8>,
    /// The drawing before `held`, unless that has been passed on.
    skipped: Vec<u8>,
    /// How the drawing before `held` ended.
    last_ending: Option<u8>,
    /// Whether this filter, and not the program, has ended the last line.
    has_ended_line: bool,
    /// When the bar's next line is due.
    next_line: Option<Instant>,
}

impl Redraws {
    /// Returns whether `bytes` can be passed on as they are, with no call of [`Self::add`].
    pub fn lets_through(&self, bytes: &[u8]) -> bool {
        self.next_line.is_none() && memchr::memchr(b'\r', bytes).is_none()
    }

    /// Returns what is to be passed on now.
    pub fn add(&mut self, bytes: &[u8], now: Instant) -> Vec<u8> {
        let mut passed = Vec::new();
        for byte in bytes.iter().copied() {
            let has_ended_line = std::mem::take(&mut self.has_ended_line);
            match byte {
                b'\r' => {
                    self.end_drawing(&mut passed);
                    self.held.push(byte);
                    self.next_line.get_or_insert(now + FIRST_LINE_AFTER);
                }
                b'\n' => {
                    passed.extend(self.take_held());
                    passed.extend((!has_ended_line).then_some(byte));
                    *self = Self::default();
                }
                _ if self.held.is_empty() => passed.push(byte),
                _ if self.held.len() < MAX_HELD_BYTES => self.held.push(byte),
                _ => passed.extend(self.take_held().into_iter().chain([byte])),
            }
        }
        passed
    }

    /// When [`Self::take_line`] is to be called, if anything is being held back.
    pub fn due(&self) -> Option<Instant> {
        self.next_line.filter(|_| !self.held.is_empty())
    }

    /// Returns the bar's latest drawing, as a whole line.
    pub fn take_line(&mut self, now: Instant) -> Vec<u8> {
        self.next_line = Some(now + LINE_INTERVAL);
        self.has_ended_line = true;
        [self.take_held(), vec![b'\n']].concat()
    }

    /// Returns what a terminal would still show, and has not been passed on.
    pub fn take_held(&mut self) -> Vec<u8> {
        let (skipped, held) = (std::mem::take(&mut self.skipped), std::mem::take(&mut self.held));
        if ending(&held).is_some() {
            held
        } else {
            [skipped, held].concat()
        }
    }

    /// A drawing is dropped only if it ends as the one before it did. Otherwise it may hold another rank's message.
    fn end_drawing(&mut self, passed: &mut Vec<u8>) {
        let drawing = std::mem::take(&mut self.held);
        match ending(&drawing) {
            None => {}
            ending if ending == self.last_ending => self.skipped = drawing,
            ending => {
                self.last_ending = ending;
                self.skipped.clear();
                passed.extend(drawing);
            }
        }
    }
}

/// The last visible byte, where all digits count as one. It is None if the drawing is blank.
fn ending(drawing: &[u8]) -> Option<u8> {
    let last = *drawing.iter().rfind(|byte| **byte > b' ')?;
    Some(if last.is_ascii_digit() { b'0' } else { last })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Writes the pieces a tenth of a second apart, and returns the log.
    fn log(pieces: impl IntoIterator<Item = impl AsRef<str>>) -> String {
        let (mut redraws, mut now, mut log) = (Redraws::default(), Instant::now(), Vec::new());
        for piece in pieces {
            if redraws.due().is_some_and(|due| due <= now) {
                log.extend(redraws.take_line(now));
            }
            log.extend(redraws.add(piece.as_ref().as_bytes(), now));
            now += Duration::from_millis(100);
        }
        log.extend(redraws.take_held());
        String::from_utf8(log).unwrap()
    }

    fn shown(log: &str) -> Vec<&str> {
        let lines = log.lines().map(|line| line.rsplit('\r').find(|part| !part.is_empty()));
        lines.map(Option::unwrap_or_default).collect()
    }

    #[test]
    fn a_bar_becomes_a_line_every_ten_seconds() {
        let leading = (0..300).map(|step| format!("\r[{step}/300]")).chain(["\n".into()]);
        let log_of_leading = log(leading);
        assert_eq!(
            shown(&log_of_leading),
            ["[19/300]", "[119/300]", "[219/300]", "[299/300]"]
        );
        assert!(log_of_leading.len() < 100, "{log_of_leading:?}");

        let trailing = (0..300).map(|step| format!("step {step}\r")).chain(["\n".into()]);
        assert_eq!(shown(&log(trailing)), ["step 19", "step 119", "step 219", "step 299"]);
    }

    #[test]
    fn anything_else_is_unchanged() {
        let long = format!("\r{}", "x".repeat(10_000));
        for pieces in [
            vec!["a\r\nb\r\n\r\n"],
            vec!["a\r", "\nb\n\n"],
            [vec!["{\"half\":"], vec![""; 500], vec!["1}\n"]].concat(),
            vec![".", ".", "."],
            vec![&long],
        ] {
            assert_eq!(log(&pieces), pieces.concat());
        }
    }

    #[test]
    fn a_message_that_another_rank_draws_over_is_kept() {
        let log = log(["\r[1]", "\r[2]", "\r[3]", "KeyError: 'label'", "\r[4]", "\n"]);
        assert!(log.contains("KeyError: 'label'") && !log.contains("[2]"), "{log:?}");
    }
}
