//! Recognises the output which shows that a program is training, and no longer starting.

use std::collections::HashMap;
use std::time::Instant;

/// A program that has printed this much with no such output is not searched any further.
const MAX_SEARCHED_BYTES: usize = 16 << 20;
const MAX_WORDINGS: usize = 256;
const MAX_LETTERS: usize = 100;

const MEASURES: [&str; 2] = ["loss", "step"];
/// A line with one of these tells of the preparations, as in "resuming from step 500".
const PREPARATIONS: [&str; 5] = ["resum", "restor", "loading", "checkpoint", "ckpt"];

/// Looks for a line that gives a loss or a step, and is printed again with another value. A setting is printed only once.
#[derive(Default)]
pub struct WorkSearch {
    /// When the first of those two lines was printed.
    pub working_since: Option<Instant>,
    searched_bytes: usize,
    /// The first value, and its time, for each line's letters.
    wordings: HashMap<String, (String, Instant)>,
}

impl WorkSearch {
    pub fn is_over(&self) -> bool {
        self.working_since.is_some() || self.searched_bytes >= MAX_SEARCHED_BYTES
    }

    pub fn add(&mut self, lines: &[u8], now: Instant) {
        self.searched_bytes += lines.len();
        let text = String::from_utf8_lossy(lines).to_ascii_lowercase();
        for line in text.split(['\n', '\r']) {
            let Some(value) = value_in(line) else { continue };
            let wording = line
                .chars()
                .filter(char::is_ascii_alphabetic)
                .take(MAX_LETTERS)
                .collect();
            match self.wordings.get(&wording) {
                Some((first, time)) if *first != value => return self.working_since = Some(*time),
                None if self.wordings.len() < MAX_WORDINGS => _ = self.wordings.insert(wording, (value, now)),
                _ => {}
            }
        }
    }
}

/// The numbers in a line such as `step 12` or `{'train_loss': 0.3}`.
fn value_in(line: &str) -> Option<String> {
    let mut values = String::new();
    for measure in MEASURES.into_iter().filter(|measure| line.contains(measure)) {
        for rest in line.split(measure).skip(1).take(4) {
            let rest = rest.trim_start_matches([' ', ':', '=', '\'', '"', '[', '-']);
            values.extend(rest.chars().take_while(|c| c.is_ascii_digit() || *c == '.').take(16));
        }
    }
    (values.contains(|c: char| c.is_ascii_digit()) && !PREPARATIONS.iter().any(|word| line.contains(word)))
        .then_some(values)
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::time::Duration;

    #[test]
    fn work_begins_with_the_first_loss_or_step_that_then_changes() {
        for (lines, first) in [
            (
                &["warmup step 100", "rank 0 step 1", "rank 1 step 1", "rank 0 step 2"][..],
                Some(1),
            ),
            (&["Epoch 3: Loss=-0.52", "Epoch 4: Loss=-0.57"], Some(0)),
            (
                &["{'loss': '0.31', 'epoch': 0.02}", "{'loss': '0.3', 'epoch': 0.04}"],
                Some(0),
            ),
            (&["Step [10/500]", "Step [20/500]"], Some(0)),
            (&["rank 0: warmup step 100", "rank 1: warmup step 100"], None),
            (&["loading step 1", "loading step 2"], None),
            (&["max_steps=1000 loss=mse", "max_steps=2000 loss=mse"], None),
        ] {
            let (mut search, start) = (WorkSearch::default(), Instant::now());
            let time = |number| start + Duration::from_secs(number);
            (0..)
                .zip(lines)
                .for_each(|(number, line)| search.add(line.as_bytes(), time(number)));
            assert_eq!(search.working_since, first.map(time), "{lines:?}");
        }
    }
}
