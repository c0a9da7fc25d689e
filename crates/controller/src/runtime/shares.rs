//! Shares a capacity among namespaces, so that none can take it all, however long it holds its part.
//!
//! A namespace may hold half of what the others leave. Within a namespace, requests wait in a line.

use crate::cluster::LinePosition;
use parking_lot::Mutex;
use std::collections::HashMap;
use std::sync::Arc;
use tokio::sync::Notify;

/// Whether a namespace may take `weight` more, when `used` is taken in all and the namespace holds `own` of that.
pub fn is_fair(capacity: usize, used: usize, own: usize, weight: usize) -> bool {
    if own == 0 {
        // Several namespaces that are stuck must still leave room for one that is not.
        return used == 0 || used + weight <= 2 * capacity;
    }
    own + weight <= capacity.saturating_sub(used - own) / 2
}

pub struct Shares {
    capacity: usize,
    state: Mutex<State>,
    released: Notify,
}

#[derive(Default)]
struct State {
    used: usize,
    namespaces: HashMap<String, Share>,
}

#[derive(Default)]
struct Share {
    held: usize,
    /// How many permits there are, granted or awaited.
    permits: usize,
    line: Arc<Line>,
}

/// Each lock is given out in the order in which it was asked for.
#[derive(Default)]
struct Line {
    /// Only the holder of this lock may go from the back to wait for `front`, so neither position starves the other.
    back: tokio::sync::Mutex<()>,
    /// The request whose turn is next holds this lock.
    front: tokio::sync::Mutex<()>,
}

pub struct Permit<'a> {
    shares: &'a Shares,
    namespace: &'a str,
    weight: usize,
}

impl Shares {
    pub fn new(capacity: usize) -> Self {
        Self {
            capacity,
            state: Mutex::default(),
            released: Notify::new(),
        }
    }

    pub async fn take<'a>(&'a self, namespace: &'a str, weight: usize, position: LinePosition) -> Permit<'a> {
        let line = {
            let mut state = self.state.lock();
            let share = state.namespaces.entry(namespace.into()).or_default();
            share.permits += 1;
            share.line.clone()
        };
        let mut permit = Permit {
            shares: self,
            namespace,
            weight: 0,
        };
        let _back = match position {
            LinePosition::Back => Some(line.back.lock().await),
            LinePosition::Front => None,
        };
        let _front = line.front.lock().await;
        loop {
            let released = self.released.notified();
            if self.try_take(namespace, weight) {
                permit.weight = weight;
                return permit;
            }
            released.await;
        }
    }

    fn try_take(&self, namespace: &str, weight: usize) -> bool {
        let State { used, namespaces } = &mut *self.state.lock();
        let Some(share) = namespaces.get_mut(namespace) else {
            return false;
        };
        let is_allowed = is_fair(self.capacity, *used, share.held, weight);
        if is_allowed {
            share.held += weight;
            *used += weight;
        }
        is_allowed
    }

    pub fn used(&self) -> usize {
        self.state.lock().used
    }
}

impl Drop for Permit<'_> {
    fn drop(&mut self) {
        let State { used, namespaces } = &mut *self.shares.state.lock();
        *used -= self.weight;
        if let Some(share) = namespaces.get_mut(self.namespace) {
            share.held -= self.weight;
            share.permits -= 1;
            if share.permits == 0 {
                namespaces.remove(self.namespace);
            }
        }
        self.shares.released.notify_waiters();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use futures::FutureExt;

    #[test]
    fn each_namespace_gets_half_of_what_is_left_and_a_newcomer_always_something() {
        let shares = Shares::new(64);
        let take_all = |namespace| {
            Vec::from_iter(std::iter::from_fn(|| {
                shares.take(namespace, 1, LinePosition::Back).now_or_never()
            }))
        };
        let held = ["a", "b", "c", "d", "e", "f", "g", "h"].map(take_all);
        assert_eq!(held.each_ref().map(Vec::len), [32, 16, 8, 4, 2, 1, 1, 1]);
        drop(held);
        assert!(shares.used() == 0 && shares.state.lock().namespaces.is_empty());
    }

    #[test]
    fn a_heavy_request_keeps_its_place_in_line() {
        let shares = Shares::new(64);
        let first = shares.take("a", 20, LinePosition::Back).now_or_never();
        let mut heavy = Box::pin(shares.take("a", 20, LinePosition::Back));
        assert!(
            (&mut heavy).now_or_never().is_none() && shares.take("a", 1, LinePosition::Back).now_or_never().is_none()
        );
        drop(first);
        assert!(heavy.now_or_never().is_some());
    }

    #[tokio::test]
    async fn the_front_passes_all_of_the_back_but_its_first() {
        let shares = Shares::new(2);
        let served = Mutex::new(String::new());
        let wait = async |name, position| {
            let _permit = shares.take("a", 1, position).await;
            served.lock().push(name);
            tokio::task::yield_now().await;
        };
        let back = "abcd".chars().map(|name| wait(name, LinePosition::Back));
        let front = "XY".chars().map(|name| wait(name, LinePosition::Front));
        futures::future::join_all(back.chain(front)).await;
        assert_eq!(*served.lock(), "abXYcd");
    }
}
