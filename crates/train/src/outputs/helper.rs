//! Reaches a claim's files through a pod that runs the operator's binary.

use crate::cluster::{Cluster, FORBIDDEN, code, plain, resource};
use crate::screen;
use crate::transaction::{Transaction, random_suffix};
use anyhow::{Context, anyhow, bail, ensure};
use k8s_openapi::api::core::v1::{Event, Pod};
use kube::api::{AttachParams, ListParams};
use serde_json::{Value, json};
use std::io::BufReader;
use std::time::{Duration, Instant};
use tfjob_api::json::items;
use tfjob_api::outputs::{self, Claim, helper_pod};
use tfjob_folder::Session;
use tokio_util::io::SyncIoBridge;

/// An annotation on a claim with the operator's image at the time when the claim was made.
pub const IMAGE: &str = "training.kubeflow.org/helper-image";
pub const POLL: Duration = Duration::from_millis(100);
/// How long a wait goes on before the user is told what it is for.
pub const QUIET_WAIT: Duration = Duration::from_secs(10);
/// This is long enough for an autoscaler to add a node, and for a volume to be attached to it.
const START_TIMEOUT: Duration = Duration::from_secs(600);
const BUFFER: usize = 1 << 20;

pub struct Helper<'a> {
    transaction: &'a Transaction<'a>,
    pub name: String,
}

impl<'a> Helper<'a> {
    /// Creates the pod. It is deleted when the transaction is undone.
    pub async fn create(
        transaction: &'a Transaction<'a>,
        claim: &str,
        image: &str,
        node: Option<&str>,
    ) -> anyhow::Result<Self> {
        let name = format!("{claim}-{}", random_suffix());
        let mut refusal = anyhow!("no pod was tried");
        for mut pod in helper_pod::variants(&name, claim, image, "idle") {
            if let Some(node) = node {
                pod["spec"]["nodeName"] = node.into();
                pod["spec"]["tolerations"] = json!([{"operator": "Exists"}]);
            }
            match transaction.create(&resource::<Pod>(), pod).await {
                Ok(_) => return Ok(Self { transaction, name }),
                Err(error) => refusal = plain(error),
            }
        }
        Err(refusal.context("cannot create a pod to reach the volume"))
    }

    /// Creates a helper for the claim of an existing job, and waits until it runs.
    pub async fn start_for(transaction: &'a Transaction<'a>, claim: &Claim) -> anyhow::Result<Self> {
        let cluster = transaction.cluster;
        let image = match crate::submit::operators_image(cluster).await {
            Some(image) => image,
            None => claim
                .annotation(IMAGE)
                .context("cannot tell the operator's image; is the operator running?")?
                .to_owned(),
        };
        // A volume that is not shared can be mounted again only on the node that has it.
        let modes = claim.0.spec.as_ref().and_then(|spec| spec.access_modes.as_ref());
        let is_shared = modes.into_iter().flatten().any(|mode| mode == "ReadWriteMany");
        let writers = if is_shared {
            Vec::new()
        } else {
            super::writers(cluster, claim).await?
        };
        let node = writers.iter().find_map(|pod| pod["spec"]["nodeName"].as_str());
        let helper = Self::create(transaction, claim.name(), &image, node).await?;
        helper.await_running().await?;
        Ok(helper)
    }

    /// Reads the pod, and lets it onto tainted nodes if it fits on no other.
    pub async fn look(&self) -> anyhow::Result<Value> {
        let cluster = self.transaction.cluster;
        let pod = cluster.get(&resource::<Pod>(), &self.name).await?;
        let pod = pod.with_context(|| format!("pod {} was deleted", self.name))?;
        if let Some(patch) = helper_pod::toleration_patch(&pod) {
            cluster.patch(&resource::<Pod>(), &self.name, patch).await?;
            return Ok(Value::Null);
        }
        Ok(pod)
    }

    pub async fn await_running(&self) -> anyhow::Result<()> {
        let began = Instant::now();
        loop {
            let pod = self.look().await?;
            if pod["status"]["phase"] == "Running" {
                return Ok(());
            }
            ensure_image_is_pulled(&pod["status"]["containerStatuses"][0])?;
            if began.elapsed() > QUIET_WAIT || helper_pod::has_ended(&pod) {
                let why = self.why_not_running(&pod).await;
                ensure!(
                    began.elapsed() < START_TIMEOUT && !helper_pod::has_ended(&pod),
                    "pod {} cannot start: {why}",
                    self.name
                );
                screen::eprint_once(&format!("Waiting for pod {}: {why}", self.name));
            }
            tokio::time::sleep(poll_interval(began)).await;
        }
    }

    async fn why_not_running(&self, pod: &Value) -> String {
        let events = events_of(self.transaction.cluster, pod).await;
        let warning = events
            .iter()
            .rfind(|event| event["type"] == "Warning")
            .and_then(|event| event["message"].as_str());
        let stated = helper_pod::why_unschedulable(pod).or(pod["status"]["message"].as_str());
        stated.or(warning).unwrap_or("it is starting").to_owned()
    }

    pub async fn session<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Session) -> anyhow::Result<T> + Send + 'static,
    ) -> anyhow::Result<T> {
        session(self.transaction.cluster, &self.name, helper_pod::CONTAINER, work).await
    }

    pub async fn delete(self) -> anyhow::Result<()> {
        self.transaction
            .delete(&resource::<Pod>(), &self.name)
            .await
            .map_err(plain)
    }
}

/// A wait asks often at first, and less often the longer it lasts.
pub fn poll_interval(began: Instant) -> Duration {
    (began.elapsed() / 20).clamp(POLL, Duration::from_secs(5))
}

/// The events of an object, oldest first. There are none if they cannot be read.
pub async fn events_of(cluster: &Cluster, object: &Value) -> Vec<Value> {
    let uid = object["metadata"]["uid"].as_str().unwrap_or_default();
    let params = ListParams::default().fields(&format!("involvedObject.uid={uid}"));
    cluster.list(&resource::<Event>(), &params).await.unwrap_or_default()
}

/// Fails if this is the status of a container that cannot pull the operator's image.
pub fn ensure_image_is_pulled(container: &Value) -> anyhow::Result<()> {
    if container["state"]["waiting"]["reason"] == "ImagePullBackOff" {
        let image = container["image"].as_str().unwrap_or_default();
        bail!(
            "this namespace cannot pull the operator's image, {image}; ask your admin to give its ServiceAccount the pull secret"
        );
    }
    Ok(())
}

/// The status of the init container that runs the operator's binary, or null.
pub fn init_status<'a>(pod: &'a Value, name: &str) -> &'a Value {
    let mut statuses = items(&pod["status"]["initContainerStatuses"]).iter();
    statuses.find(|status| status["name"] == name).unwrap_or(&Value::Null)
}

/// Starts the operator's binary in a container, and runs `work` against it on another thread.
pub async fn session<T: Send + 'static>(
    cluster: &Cluster,
    pod: &str,
    container: &str,
    work: impl FnOnce(&mut Session) -> anyhow::Result<T> + Send + 'static,
) -> anyhow::Result<T> {
    let params = AttachParams::default().container(container).stdin(true).stderr(false);
    let params = params.max_stdin_buf_size(BUFFER).max_stdout_buf_size(BUFFER);
    let started = cluster
        .api::<Pod>()
        .exec(pod, [outputs::BINARY, "folder", "serve"], &params)
        .await;
    let mut process = started.map_err(|error| match code(&error) {
        Some(FORBIDDEN) => anyhow!(
            "you have no permission to exec into pods in namespace {}",
            cluster.namespace
        ),
        _ => plain(error).context(format!("cannot exec into pod {pod}")),
    })?;
    let (from, to) = process
        .stdout()
        .zip(process.stdin())
        .context("the pod gave no streams")?;
    let mut session = Session::new(
        BufReader::with_capacity(BUFFER, SyncIoBridge::new(from)),
        SyncIoBridge::new(to),
    );
    tokio::task::spawn_blocking(move || work(&mut session)).await?
}
