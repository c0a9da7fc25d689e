//! Decides which job gets a pass next. Namespaces take turns, and no job has two passes at once.

use super::shares::is_fair;
use crate::cache::Key;
use futures::StreamExt;
use std::collections::{HashMap, HashSet, VecDeque};
use std::time::Duration;
use tokio_util::time::{DelayQueue, delay_queue};

const MAX_RETRY: Duration = Duration::from_secs(30);
/// Deadlines are wall-clock times, and a timer drifts from those when the machine sleeps.
const MAX_SLEEP: Duration = Duration::from_secs(3600);

pub struct Queue {
    concurrency: usize,
    /// A line of jobs for each namespace that has any.
    lines: VecDeque<VecDeque<Key>>,
    /// Jobs that need a pass: those in line, and those that changed during their current pass.
    dirty: HashSet<Key>,
    /// Jobs in a pass, or resting after one.
    running: HashSet<Key>,
    /// The number of passes in each namespace.
    passes: HashMap<String, usize>,
    timers: DelayQueue<Key>,
    timer_of: HashMap<Key, delay_queue::Key>,
    backoff_of: HashMap<Key, Duration>,
}

impl Queue {
    pub fn new(concurrency: usize) -> Self {
        Self {
            concurrency,
            lines: VecDeque::new(),
            dirty: HashSet::new(),
            running: HashSet::new(),
            passes: HashMap::new(),
            timers: DelayQueue::new(),
            timer_of: HashMap::new(),
            backoff_of: HashMap::new(),
        }
    }

    pub fn waiting(&self) -> usize {
        self.lines.iter().map(VecDeque::len).sum()
    }

    pub fn push(&mut self, key: Key) {
        if !self.dirty.insert(key.clone()) || self.running.contains(&key) {
            return;
        }
        match self
            .lines
            .iter_mut()
            .find(|line| line[0].namespace() == key.namespace())
        {
            Some(line) => line.push_back(key),
            None => self.lines.push_back([key].into()),
        }
    }

    pub fn start(&mut self) -> Option<Key> {
        let used = self.passes.values().sum();
        if used >= self.concurrency {
            return None;
        }
        let own = |line: &VecDeque<Key>| self.passes.get(line[0].namespace()).copied().unwrap_or(0);
        let position = self
            .lines
            .iter()
            .position(|line| is_fair(self.concurrency, used, own(line), 1))?;
        let mut line = self.lines.remove(position)?;
        let key = line.pop_front()?;
        if !line.is_empty() {
            self.lines.push_back(line);
        }
        *self.passes.entry(key.namespace().into()).or_default() += 1;
        self.dirty.remove(&key);
        self.running.insert(key.clone());
        if let Some(timer) = self.timer_of.remove(&key) {
            self.timers.remove(&timer);
        }
        Some(key)
    }

    /// Frees the slot of a pass that has ended. The job gets no other pass until [`Self::finish`] is called.
    pub fn release(&mut self, key: &Key) {
        if let Some(count) = self.passes.get_mut(key.namespace()) {
            *count -= 1;
        }
        self.passes.retain(|_, count| *count > 0);
    }

    /// Waits for a timer, and puts its job in line. Returns None if no timer is set.
    pub async fn next_timer(&mut self) -> Option<()> {
        let key = self.timers.next().await?.into_inner();
        self.timer_of.remove(&key);
        self.push(key);
        Some(())
    }

    /// Schedules the job's next pass. `wait` is the time until that pass, or an error if the last pass failed.
    pub fn finish(&mut self, key: Key, wait: Result<Option<Duration>, ()>) {
        self.running.remove(&key);
        let last_retry = self.backoff_of.remove(&key);
        let wait = wait.unwrap_or_else(|()| {
            let retry = last_retry.map_or(Duration::from_secs(1), |last| (last * 2).min(MAX_RETRY));
            self.backoff_of.insert(key.clone(), retry);
            Some(retry)
        });
        if self.dirty.remove(&key) || wait == Some(Duration::ZERO) {
            self.push(key);
        } else if let Some(wait) = wait {
            self.timer_of
                .insert(key.clone(), self.timers.insert(key, wait.min(MAX_SLEEP)));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_job_that_changes_during_its_pass_gets_one_more_after_the_others() {
        let mut queue = Queue::new(64);
        let a = Key::new("n", "a");
        let b = Key::new("n", "b");
        queue.push(a.clone());
        assert_eq!(queue.start(), Some(a.clone()));
        [&a, &a, &b].into_iter().for_each(|key| queue.push(key.clone()));
        queue.finish(a.clone(), Ok(None));
        assert_eq!([queue.start(), queue.start(), queue.start()], [Some(b), Some(a), None]);
    }

    #[tokio::test]
    async fn failed_passes_back_off_until_one_succeeds() {
        let mut queue = Queue::new(64);
        let key = Key::new("n", "a");
        let mut delay_after = |result| {
            queue.push(key.clone());
            queue.start();
            queue.finish(key.clone(), result);
            queue.backoff_of.get(&key).map(Duration::as_secs)
        };
        assert_eq!([(); 6].map(|()| delay_after(Err(()))), [1, 2, 4, 8, 16, 30].map(Some));
        assert_eq!([delay_after(Ok(None)), delay_after(Err(()))], [None, Some(1)]);
    }

    #[tokio::test]
    async fn a_namespace_whose_passes_hang_leaves_room_for_others() {
        let mut queue = Queue::new(8);
        (0..100).for_each(|number| queue.push(Key::new("stuck", &number.to_string())));
        assert_eq!(std::iter::from_fn(|| queue.start()).count(), 4);
        queue.push(Key::new("other", "a"));
        assert_eq!([queue.start(), queue.start()], [Some(Key::new("other", "a")), None]);
    }
}
