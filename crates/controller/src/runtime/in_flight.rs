//! Tracks the creations that the API server has yet to answer, to find the namespaces in which it is slow.

use parking_lot::Mutex;
use std::collections::HashSet;
use std::sync::{Arc, Weak};
use std::time::Duration;
use tokio::time::Instant;

/// A creation takes some milliseconds, and under great load a second or two.
const SLOW: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct InFlight(Mutex<Vec<Weak<Creation>>>);

pub struct Creation {
    namespace: String,
    sent: Instant,
}

impl InFlight {
    /// The creation counts as in flight until the result is dropped.
    pub fn begin(&self, namespace: &str) -> Arc<Creation> {
        let creation = Arc::new(Creation {
            namespace: namespace.into(),
            sent: Instant::now(),
        });
        let mut all = self.0.lock();
        all.retain(|earlier| earlier.strong_count() > 0);
        all.push(Arc::downgrade(&creation));
        creation
    }

    pub fn slow_namespaces(&self) -> HashSet<String> {
        let all = self.0.lock();
        let slow = all
            .iter()
            .filter_map(Weak::upgrade)
            .filter(|creation| creation.sent.elapsed() >= SLOW);
        slow.map(|creation| creation.namespace.clone()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_namespace_is_slow_only_while_an_old_creation_is_unanswered() {
        let in_flight = InFlight::default();
        let stuck = in_flight.begin("stuck");
        drop(in_flight.begin("answered"));
        tokio::time::sleep(SLOW).await;
        let _recent = in_flight.begin("recent");
        assert_eq!(in_flight.slow_namespaces(), ["stuck".to_owned()].into());
        drop(stuck);
        assert!(in_flight.slow_namespaces().is_empty());
    }
}
