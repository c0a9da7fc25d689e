//! Which namespaces have a creation that the API server is taking long over.

use parking_lot::Mutex;
use std::collections::HashMap;
use std::time::Duration;
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};

/// A creation takes some milliseconds, and under great load a second or two.
const SLOW: Duration = Duration::from_secs(5);
/// Slowness that ends sooner is not worth a status write for every job that waits.
const LASTING: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Slowness {
    /// How many such creations each namespace has.
    counts: Mutex<HashMap<String, usize>>,
    /// Tells of each namespace that gets its first.
    began: Notify,
}

struct Mark<'a>(&'a Slowness, &'a str);

impl Slowness {
    fn affects(&self, namespace: &str) -> bool {
        self.counts.lock().contains_key(namespace)
    }

    pub fn is_anywhere(&self) -> bool {
        !self.counts.lock().is_empty()
    }

    /// Thousands of launches may wait here at once, so they do not poll.
    pub async fn until_it_lasts(&self, namespace: &str) {
        loop {
            let began = self.began.notified();
            if !self.affects(namespace) {
                began.await;
                continue;
            }
            sleep(LASTING).await;
            if self.affects(namespace) {
                return;
            }
        }
    }

    pub async fn time<T>(&self, namespace: &str, creation: impl Future<Output = T>) -> T {
        let mut creation = std::pin::pin!(creation);
        if let Ok(answer) = timeout(SLOW, &mut creation).await {
            return answer;
        }
        let _mark = self.mark(namespace);
        creation.await
    }

    fn mark<'a>(&'a self, namespace: &'a str) -> Mark<'a> {
        let mut counts = self.counts.lock();
        let count = counts.entry(namespace.into()).or_default();
        *count += 1;
        if *count == 1 {
            self.began.notify_waiters();
        }
        Mark(self, namespace)
    }
}

impl Drop for Mark<'_> {
    fn drop(&mut self) {
        let mut counts = self.0.counts.lock();
        if let Some(count) = counts.get_mut(self.1) {
            *count -= 1;
        }
        counts.retain(|_, count| *count > 0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use tokio::time::Instant;

    #[tokio::test(start_paused = true)]
    async fn only_lasting_slowness_in_its_own_namespace_ends_a_wait() {
        let slowness = Slowness::default();
        let start = Instant::now();
        let creations = async {
            slowness.time("other", sleep(Duration::from_secs(20))).await;
            slowness.time("own", sleep(Duration::from_millis(5500))).await;
            slowness.time("own", sleep(Duration::from_secs(30))).await;
        };
        tokio::select! {
            () = creations => panic!("the last creation went unnoticed"),
            () = slowness.until_it_lasts("own") => assert_eq!(start.elapsed(), Duration::from_millis(31_500)),
        }
    }
}
