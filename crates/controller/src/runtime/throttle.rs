//! The limit on the rate of requests, if an admin has set one. Each request reserves a time, so none can be overtaken.

use parking_lot::Mutex;
use std::time::Duration;
use tokio::time::{Instant, sleep_until};

pub struct Throttle {
    /// The time between requests, and how far a burst may run ahead.
    pace: Option<(Duration, Duration)>,
    next: Mutex<Instant>,
}

impl Throttle {
    pub fn new(rate_limit: Option<(f64, u32)>) -> Self {
        let pace = rate_limit.and_then(|(per_second, burst)| {
            let interval = Duration::try_from_secs_f64(per_second.recip())
                .ok()?
                .min(Duration::from_secs(3600));
            Some((interval, interval.saturating_mul(burst.saturating_sub(1))))
        });
        Self {
            pace,
            next: Mutex::new(Instant::now()),
        }
    }

    pub async fn turn(&self) {
        if let Some(due) = self.reserve(Instant::now()) {
            sleep_until(due).await;
        }
    }

    /// Reserves the time at which the next request may be sent. Returns None if there is no rate limit.
    fn reserve(&self, now: Instant) -> Option<Instant> {
        let (interval, burst) = self.pace?;
        let mut next = self.next.lock();
        let due = (*next).max(now);
        *next = due + interval;
        Some(due.checked_sub(burst).map_or(now, |due| due.max(now)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rate_limit_allows_a_burst_and_then_paces() {
        let throttle = Throttle::new(Some((10., 3)));
        let now = Instant::now();
        assert_eq!(
            [(); 5].map(|()| (throttle.reserve(now).unwrap() - now).as_millis()),
            [0, 0, 0, 100, 200]
        );
        assert_eq!(Throttle::new(None).reserve(now), None);
    }
}
