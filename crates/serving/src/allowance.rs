//! Limits what each client may make the server do in a second.

use parking_lot::Mutex;
use std::collections::HashMap;
use std::hash::Hash;
use std::time::Duration;
use tokio::time::{Instant, sleep_until};

const PERIOD: Duration = Duration::from_secs(1);

/// A budget for each client, such as a job or an address, that `Key` names. Only the current second is remembered.
pub struct Allowance<Key> {
    per_second: usize,
    /// When the current second ends, and what each client has spent in it.
    state: Mutex<(Instant, HashMap<Key, usize>)>,
}

impl<Key: Clone + Eq + Hash> Allowance<Key> {
    pub fn new(per_second: usize) -> Self {
        let state = Mutex::new((Instant::now(), HashMap::new()));
        Self { per_second, state }
    }

    /// Spends `cost`, or fails with the time at which the client may spend again. A handler that delays its rejection
    /// until then slows down a client that would otherwise retry at once.
    pub fn spend(&self, client: Key, cost: usize) -> Result<(), Instant> {
        let (renewal, spent) = &mut *self.state.lock();
        if Instant::now() >= *renewal {
            (*renewal, *spent) = (Instant::now() + PERIOD, HashMap::new());
        }
        let spent = spent.entry(client).or_default();
        if spent.saturating_add(cost) > self.per_second {
            return Err(*renewal);
        }
        *spent += cost;
        Ok(())
    }

    /// Waits until the client can afford `cost`, and spends it. The cost must not exceed one second's allowance.
    pub async fn wait_to_spend(&self, client: Key, cost: usize) {
        while let Err(renewal) = self.spend(client.clone(), cost) {
            sleep_until(renewal).await;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn each_client_has_its_own_allowance_each_second() {
        let allowance = Allowance::new(10);
        assert_eq!([allowance.spend("a", 6), allowance.spend("b", 10)], [Ok(()); 2]);
        let renewal = allowance.spend("a", 5).unwrap_err();
        assert_eq!((renewal - Instant::now(), allowance.spend("a", 4)), (PERIOD, Ok(())));
        sleep_until(renewal).await;
        assert_eq!(allowance.spend("a", 10), Ok(()));
        assert_eq!(allowance.state.lock().1.len(), 1);
    }

    #[tokio::test(start_paused = true)]
    async fn a_client_that_waits_spends_no_more_than_its_allowance_each_second() {
        let (allowance, start) = (Allowance::new(10), Instant::now());
        for _ in 0..5 {
            allowance.wait_to_spend("a", 5).await;
        }
        assert_eq!(start.elapsed(), 2 * PERIOD);
    }
}
