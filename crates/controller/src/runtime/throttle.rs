//! Shares the API server among jobs.

use parking_lot::Mutex;
use std::time::Duration;
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::{Instant, sleep_until};

/// Twice what one job may use, so that the largest launch leaves room for everyone else. The bound also keeps the
/// API server's queue for this account short, and Lease renewals wait in that queue.
const IN_FLIGHT: usize = 32;

pub struct Throttle {
    /// First come, first served.
    slots: Semaphore,
    /// The time between requests, and how far a burst may run ahead.
    pace: Option<(Duration, Duration)>,
    next: Mutex<Instant>,
}

impl Throttle {
    pub fn new(rate_limit: Option<(f64, u32)>) -> Self {
        let pace = rate_limit.and_then(|(per_second, burst)| {
            let interval = Duration::try_from_secs_f64(per_second.recip()).ok()?.min(Duration::from_secs(3600));
            Some((interval, interval.saturating_mul(burst.saturating_sub(1))))
        });
        Self { slots: Semaphore::new(IN_FLIGHT), pace, next: Mutex::new(Instant::now()) }
    }

    /// Waits for a turn, which lasts while the result is held.
    pub async fn turn(&self) -> Option<SemaphorePermit<'_>> {
        let slot = self.slots.acquire().await.ok();
        if let Some(due) = self.reserve(Instant::now()) {
            sleep_until(due).await;
        }
        slot
    }

    /// When the rate limit, if there is one, lets the next request go.
    fn reserve(&self, now: Instant) -> Option<Instant> {
        let ((interval, burst), mut next) = (self.pace?, self.next.lock());
        let due = (*next).max(now);
        *next = due + interval;
        Some(due.checked_sub(burst).map_or(now, |due| due.max(now)))
    }

    pub fn is_busy(&self) -> bool {
        self.slots.available_permits() <= IN_FLIGHT * 3 / 4
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rate_limit_allows_a_burst_and_then_paces() {
        let (throttle, now) = (Throttle::new(Some((10., 3))), Instant::now());
        assert_eq!([(); 5].map(|()| (throttle.reserve(now).unwrap() - now).as_millis()), [0, 0, 0, 100, 200]);
        assert_eq!(Throttle::new(None).reserve(now), None);
    }
}
