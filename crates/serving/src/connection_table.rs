//! A port's open connections, by the address that they come from.
//!
//! A full port never rejects a new connection, or else whoever filled it would lock everyone out. It makes room by
//! closing a connection of the address that holds the most.

use crate::Peer;
use parking_lot::Mutex;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

/// The most TLS handshakes that one address may have at once. An unfinished one can make the server buffer 64 KiB.
const PARALLEL_HANDSHAKES: usize = 16;

#[derive(Clone)]
pub struct ConnectionTable {
    capacity: usize,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    count: usize,
    /// A counter that rises with each connection and each request, and so orders connections by their latest activity.
    clock: u64,
    peers: HashMap<Peer, PeerConnections>,
}

struct PeerConnections {
    /// The token that closes each connection, keyed by the `clock` of its latest activity.
    connections: BTreeMap<u64, CancellationToken>,
    handshakes: Arc<Semaphore>,
    sessions: Arc<Semaphore>,
}

/// One connection's entry in a [`ConnectionTable`]. Dropping it removes the entry.
pub struct Slot {
    table: ConnectionTable,
    active_at: AtomicU64,
    pub peer: Peer,
    pub handshakes: Arc<Semaphore>,
    /// The address's share of the port's TLS sessions.
    pub sessions: Arc<Semaphore>,
    /// This is cancelled when the connection must close to make room for another.
    pub lost: CancellationToken,
}

impl ConnectionTable {
    pub fn new(capacity: usize) -> Self {
        let state = Arc::default();
        Self { capacity, state }
    }

    pub fn slot(&self, peer: Peer) -> Slot {
        let state = &mut *self.state.lock();
        if state.count >= self.capacity {
            state.make_room();
        }
        state.count += 1;
        state.clock += 1;
        let of_peer = state.peers.entry(peer).or_insert_with(|| PeerConnections {
            connections: BTreeMap::new(),
            handshakes: Semaphore::new(PARALLEL_HANDSHAKES).into(),
            sessions: Semaphore::new(self.capacity.div_ceil(4)).into(),
        });
        let lost = CancellationToken::new();
        of_peer.connections.insert(state.clock, lost.clone());
        Slot {
            table: self.clone(),
            active_at: state.clock.into(),
            peer,
            handshakes: of_peer.handshakes.clone(),
            sessions: of_peer.sessions.clone(),
            lost,
        }
    }
}

impl State {
    fn make_room(&mut self) -> Option<()> {
        let candidates = self.peers.iter().filter_map(|(peer, of_peer)| {
            let (least_active, _) = of_peer.connections.first_key_value()?;
            Some((of_peer.connections.len(), *least_active, *peer))
        });
        let (_, active_at, peer) =
            candidates.max_by_key(|(held, active_at, _)| (*held, std::cmp::Reverse(*active_at)))?;
        self.remove(peer, active_at)?.cancel();
        Some(())
    }

    fn remove(&mut self, peer: Peer, active_at: u64) -> Option<CancellationToken> {
        let connections = &mut self.peers.get_mut(&peer)?.connections;
        let lost = connections.remove(&active_at)?;
        if connections.is_empty() {
            self.peers.remove(&peer);
        }
        self.count -= 1;
        Some(lost)
    }
}

impl Slot {
    pub fn note_activity(&self) {
        let State { clock, peers, .. } = &mut *self.table.state.lock();
        *clock += 1;
        if let Some(of_peer) = peers.get_mut(&self.peer)
            && let Some(lost) = of_peer.connections.remove(&self.active_at.swap(*clock, Relaxed))
        {
            of_peer.connections.insert(*clock, lost);
        }
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        self.table.state.lock().remove(self.peer, self.active_at.load(Relaxed));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn room_is_made_at_the_cost_of_the_least_active_connection_of_the_greediest_address() {
        let table = ConnectionTable::new(4);
        let slot = |last: u8| table.slot(Peer([10, 0, 0, last].into()));
        let mut slots = Vec::from([1, 2, 2, 2].map(slot));
        slots[1].note_activity();
        slots.extend([3, 4, 5].map(slot));
        let lost = Vec::from_iter(slots.iter().map(|slot| slot.lost.is_cancelled()));
        assert_eq!(lost, [true, false, true, true, false, false, false]);
        drop(slots);
        let state = table.state.lock();
        assert!(state.count == 0 && state.peers.is_empty());
    }
}
