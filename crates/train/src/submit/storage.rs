//! Makes the claim for a job's outputs, and tells whether the cluster can give it a volume.
//!
//! The `edit` role cannot list StorageClasses, so the only way to know is to ask for a claim and read its events.

use super::script::{Layout, Storage};
use crate::cluster::{Cluster, resource};
use crate::outputs::helper::{self, QUIET_WAIT, events_of};
use crate::screen;
use anyhow::Context;
use k8s_openapi::api::core::v1::PersistentVolumeClaim;
use serde_json::{Value, json};
use std::fmt;
use std::time::{Duration, Instant};
use tfjob_api::outputs::helper_pod;
use tfjob_api::{Kind, labels};

const USUAL_SIZE: &str = "20Gi";
const ANSWER_TIMEOUT: Duration = Duration::from_secs(60);
/// Some clouds take minutes to make a shared file system.
const PROVISIONING_TIMEOUT: Duration = Duration::from_secs(600);
/// A provisioner retries after an error, and one from a node that has only just started soon passes.
const FAILURE_TIMEOUT: Duration = Duration::from_secs(120);
/// Words in a provisioner's error that mean that it is still at work.
const AT_WORK: [&str; 4] = ["DeadlineExceeded", "deadline exceeded", "Aborted", "in progress"];
/// Words that mean that no retry will help.
const PERMANENT: [&str; 6] = [
    "InvalidArgument",
    "OutOfRange",
    "support",
    "storageclass.storage.k8s.io",
    "no volume plugin",
    "no storage class",
];
/// Words with which the scheduler says that a node has no volume for the pod.
const NO_VOLUME: [&str; 2] = [
    "didn't find available persistent volumes",
    "did not have enough free storage",
];

/// Words with which it says that a node is taken for now.
const NO_ROOM: [&str; 4] = ["Insufficient", "Too many pods", "anti-affinity", "free ports"];

/// The error of a layout for which no volume can be had, with the cluster's reason.
#[derive(Debug)]
pub struct NoStorage(pub String);

impl fmt::Display for NoStorage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for NoStorage {}

#[derive(Clone, Debug, PartialEq)]
pub enum Binding {
    Bound,
    /// The class makes a volume only once a pod has been placed.
    AwaitsPod,
    Provisioning,
    /// No provisioner has taken the claim up.
    Unanswered,
    Failing(String),
    Refused(String),
}

pub fn claim(name: &str, kind: Kind, job: &Value, layout: Layout, storage: &Storage) -> Value {
    let mode = if layout == Layout::Shared {
        "ReadWriteMany"
    } else {
        "ReadWriteOnce"
    };
    let size = storage.size.as_deref().unwrap_or(USUAL_SIZE);
    let mut spec = json!({"accessModes": [mode], "resources": {"requests": {"storage": size}}});
    if let Some(class) = &storage.class {
        spec["storageClassName"] = class.as_str().into();
    }
    // With the job's labels, a sweep's outputs can be chosen once its jobs are gone.
    let mut labels = job["metadata"]["labels"].clone();
    labels[labels::OUTPUTS_OF] = job["metadata"]["name"].clone();
    labels[labels::OUTPUTS_KIND] = kind.full_name().into();
    json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": name, "labels": labels}, "spec": spec})
}

/// Judges a claim by its events, and by the pod that is to mount it, which may be null.
fn judge(claim: &Value, events: &[Value], pod: &Value) -> Binding {
    if claim["status"]["phase"] == "Bound" {
        return Binding::Bound;
    }
    let with_reason = |reason: &'static str| events.iter().filter(move |event| event["reason"] == reason);
    let failures = with_reason("FailedBinding").chain(with_reason("ProvisioningFailed"));
    let mentions = |why: &str, words: &[&str]| words.iter().any(|word| why.contains(word));
    let errors = Vec::from_iter(
        failures
            .filter_map(|event| event["message"].as_str())
            .filter(|why| !mentions(why, &AT_WORK)),
    );
    // A node that only lacks room for the pod may have a volume for it later.
    let unschedulable =
        helper_pod::why_unschedulable(pod).filter(|why| mentions(why, &NO_VOLUME) && !mentions(why, &NO_ROOM));
    match (errors.iter().find(|why| mentions(why, &PERMANENT)), errors.first()) {
        (Some(why), _) => return Binding::Refused((*why).into()),
        (None, Some(why)) => return Binding::Failing((*why).into()),
        (None, None) => {}
    }
    let has = |reasons: &[&'static str]| reasons.iter().any(|reason| with_reason(reason).next().is_some());
    match unschedulable {
        Some(_) => Binding::Refused("no node has such a volume".into()),
        None if has(&["Provisioning", "ProvisioningFailed"]) => Binding::Provisioning,
        None if has(&["WaitForFirstConsumer", "WaitForPodScheduled"]) && !has(&["ExternalProvisioning"]) => {
            Binding::AwaitsPod
        }
        None => Binding::Unanswered,
    }
}

/// Follows one claim until it is bound.
pub struct Watch<'a> {
    cluster: &'a Cluster,
    pub name: String,
    pub binding: Binding,
    since: Instant,
}

impl<'a> Watch<'a> {
    pub fn new(cluster: &'a Cluster, name: &str) -> Self {
        Self {
            cluster,
            name: name.into(),
            binding: Binding::Unanswered,
            since: Instant::now(),
        }
    }

    /// Reads the claim again. It fails with [`NoStorage`] if the claim will never be bound.
    pub async fn refresh(&mut self, pod: &Value) -> anyhow::Result<()> {
        if self.binding == Binding::Bound {
            return Ok(());
        }
        let claim = self
            .cluster
            .get(&resource::<PersistentVolumeClaim>(), &self.name)
            .await?;
        let claim = claim.with_context(|| format!("claim {} was deleted", self.name))?;
        let binding = judge(&claim, &events_of(self.cluster, &claim).await, pod);
        // Events expire after an hour, and a job may be queued for longer.
        let has_expired = self.binding == Binding::AwaitsPod
            && claim["metadata"]["annotations"]["volume.kubernetes.io/selected-node"].is_null()
            && binding == Binding::Unanswered;
        if binding != self.binding && !has_expired {
            (self.binding, self.since) = (binding, Instant::now());
        }
        let waited = self.since.elapsed();
        let refusal = match &self.binding {
            Binding::Refused(why) => why.clone(),
            Binding::Failing(why) if waited > FAILURE_TIMEOUT => why.clone(),
            Binding::Unanswered if waited > ANSWER_TIMEOUT => "no provisioner has answered for a minute".into(),
            Binding::Provisioning if waited > PROVISIONING_TIMEOUT => {
                "the volume was not ready after 10 minutes".into()
            }
            Binding::Unanswered | Binding::Provisioning | Binding::Failing(_) if waited > QUIET_WAIT => {
                screen::eprint_once("Waiting for a volume for the job's outputs");
                return Ok(());
            }
            _ => return Ok(()),
        };
        Err(NoStorage(refusal).into())
    }

    /// Waits until the claim is bound, or until it shows that it needs a pod first.
    pub async fn await_answer(&mut self) -> anyhow::Result<()> {
        let began = Instant::now();
        loop {
            self.refresh(&Value::Null).await?;
            if matches!(self.binding, Binding::Bound | Binding::AwaitsPod) {
                return Ok(());
            }
            tokio::time::sleep(helper::poll_interval(began)).await;
        }
    }
}

#[test]
fn a_claim_is_refused_only_when_waiting_will_not_help() {
    let refused = |why: &str| Binding::Refused(why.into());
    let (late, full) = (
        ("WaitForFirstConsumer", ""),
        "1 node(s) didn't find available persistent volumes to bind",
    );
    for (events, scheduler, expected) in [
        (&[][..], "", Binding::Unanswered),
        (
            &[("FailedBinding", "no storage class is set")],
            "",
            refused("no storage class is set"),
        ),
        (
            &[late, ("ProvisioningFailed", "no topology key")],
            "",
            Binding::Failing("no topology key".into()),
        ),
        (&[late], "2 Insufficient cpu", Binding::AwaitsPod),
        (&[late], full, refused("no node has such a volume")),
        (
            &[late],
            &format!("{full}, 1 Insufficient nvidia.com/gpu"),
            Binding::AwaitsPod,
        ),
        (
            &[late],
            &format!("{full}, 1 node(s) didn't match pod anti-affinity rules"),
            Binding::AwaitsPod,
        ),
        (&[late, ("ExternalProvisioning", "")], "", Binding::Unanswered),
        (
            &[late, ("ExternalProvisioning", ""), ("Provisioning", "")],
            "",
            Binding::Provisioning,
        ),
        (
            &[("ProvisioningFailed", "code = DeadlineExceeded")],
            "",
            Binding::Provisioning,
        ),
        (
            &[late, ("ProvisioningFailed", "code = InvalidArgument")],
            "",
            refused("code = InvalidArgument"),
        ),
    ] {
        let events = Vec::from_iter(
            events
                .iter()
                .map(|(reason, message)| json!({"reason": reason, "message": message})),
        );
        let pod = json!({"status": {"conditions": [{"reason": "Unschedulable", "message": scheduler}]}});
        assert_eq!(judge(&json!({}), &events, &pod), expected, "{events:?} {scheduler}");
        assert_eq!(
            judge(&json!({"status": {"phase": "Bound"}}), &events, &pod),
            Binding::Bound
        );
    }
}
