//! The open connections of supervisors, by the UID of their pods.

use crate::runtime::requests::LOG_LINES;
use parking_lot::Mutex;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;
use tfjob_api::text;
use tfjob_supervisor::protocol::FromController;
use tokio::sync::{mpsc, oneshot};
use tokio_util::sync::CancellationToken;

/// A supervisor that falls this many messages behind is disconnected.
const BACKLOG: usize = 8;
/// After this long, the kubelet is asked for the log instead.
const OUTPUT_LIMIT: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Links(Mutex<HashMap<String, Arc<Link>>>);

pub struct Link {
    outgoing: mpsc::Sender<FromController>,
    /// Takes the program's output, while that has been asked for.
    pub awaited_output: Mutex<Option<oneshot::Sender<Vec<u8>>>>,
    pub closed: CancellationToken,
}

impl Link {
    pub fn send(&self, message: FromController) {
        if self.outgoing.try_send(message).is_err() {
            self.closed.cancel();
        }
    }
}

impl Links {
    /// A pod has one connection, so this closes any earlier one.
    pub fn open(&self, pod_uid: &str) -> (Arc<Link>, mpsc::Receiver<FromController>) {
        let (outgoing, messages) = mpsc::channel(BACKLOG);
        let link = Arc::new(Link {
            outgoing,
            awaited_output: Mutex::default(),
            closed: CancellationToken::new(),
        });
        if let Some(earlier) = self.0.lock().insert(pod_uid.into(), link.clone()) {
            earlier.closed.cancel();
        }
        (link, messages)
    }

    /// Returns false if a later connection has taken this one's place.
    pub fn close(&self, pod_uid: &str, link: &Arc<Link>) -> bool {
        let mut links = self.0.lock();
        links.get(pod_uid).is_some_and(|own| Arc::ptr_eq(own, link)) && links.remove(pod_uid).is_some()
    }

    pub fn close_all(&self) {
        self.0.lock().values().for_each(|link| link.closed.cancel());
    }

    pub fn get(&self, pod_uid: &str) -> Option<Arc<Link>> {
        self.0.lock().get(pod_uid).cloned()
    }

    pub async fn read_output(&self, pod_uid: &str) -> Option<String> {
        let link = self.get(pod_uid)?;
        let (sender, output) = oneshot::channel();
        *link.awaited_output.lock() = Some(sender);
        link.send(FromController::SendOutput);
        let answer = tokio::time::timeout(OUTPUT_LIMIT, link.closed.run_until_cancelled(output));
        let output = text::printable(&answer.await.ok()??.ok()?);
        let lines = Vec::from_iter(output.split_inclusive('\n'));
        Some(lines[lines.len().saturating_sub(LOG_LINES.into())..].concat())
    }
}
