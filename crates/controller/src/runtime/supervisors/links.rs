//! The open connections of supervisors, by the UID of their pods.

use parking_lot::Mutex;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};
use tfjob_api::text;
use tfjob_stacks::PodStacks;
use tfjob_supervisor::protocol::{Activity, FromController, STACKS_LIMIT};
use tokio::sync::{mpsc, oneshot};
use tokio_util::sync::CancellationToken;

/// A supervisor that falls this many messages behind is disconnected.
const BACKLOG: usize = 8;
/// After this long, the kubelet is asked for the log instead.
const OUTPUT_LIMIT: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Links(Mutex<HashMap<String, Arc<Link>>>);

/// Takes a supervisor's answer, once that has been asked for.
pub type Awaited = Mutex<Option<oneshot::Sender<Vec<u8>>>>;

pub struct Link {
    outgoing: mpsc::Sender<FromController>,
    pub awaited_output: Awaited,
    pub awaited_stacks: Awaited,
    /// What the latest report said of a running program, and when that report came.
    pub activity: Mutex<Option<(Activity, Instant)>>,
    pub closed: CancellationToken,
}

impl Link {
    pub fn send(&self, message: FromController) {
        if self.outgoing.try_send(message).is_err() {
            self.closed.cancel();
        }
    }

    async fn ask(&self, request: FromController, awaited: &Awaited, limit: Duration) -> Option<Vec<u8>> {
        let (sender, answer) = oneshot::channel();
        *awaited.lock() = Some(sender);
        self.send(request);
        tokio::time::timeout(limit, self.closed.run_until_cancelled(answer))
            .await
            .ok()??
            .ok()
    }
}

impl Links {
    /// A pod has one connection, so this closes any earlier one.
    pub fn open(&self, pod_uid: &str) -> (Arc<Link>, mpsc::Receiver<FromController>) {
        let (outgoing, messages) = mpsc::channel(BACKLOG);
        let link = Arc::new(Link {
            outgoing,
            awaited_output: Mutex::default(),
            awaited_stacks: Mutex::default(),
            activity: Mutex::default(),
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
        let output = link.ask(FromController::SendOutput, &link.awaited_output, OUTPUT_LIMIT);
        Some(text::printable(&output.await?))
    }

    pub async fn read_stacks(&self, pod_uid: &str) -> Result<PodStacks, String> {
        let link = self
            .get(pod_uid)
            .ok_or("its supervisor is not connected to the controller")?;
        let json = link.ask(
            FromController::SendStacks,
            &link.awaited_stacks,
            STACKS_LIMIT + OUTPUT_LIMIT,
        );
        PodStacks::from_json(&json.await.ok_or("its supervisor did not answer in time")?)
    }
}
