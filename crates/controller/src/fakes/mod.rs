//! Fake jobs and pods for the planner's tests and the simulation. The pods report their status as a kubelet would.

mod supervisor;

use crate::object::Object;
use crate::observe::PodEvent;
use crate::time::{Moment, stamp};
use serde_json::{Value, json, value::to_raw_value};
use std::sync::Arc;
use supervisor::FakeSupervisor;
use tfjob_api::{Kind, SupervisorServer, labels};

pub const EPOCH: Moment = 1_800_000_000;
pub const GRACE_SECONDS: i64 = 30;
/// The exit code that the kubelet reports for a container that was lost in a reboot.
pub const LOST: i32 = 255;

/// A spec with roles such as `PS=1 Worker=2:OnFailure`, and the fields of `extra`.
pub fn spec(kind: Kind, roles: &str, mut extra: Value) -> Value {
    let profile = kind.profile();
    for role in roles.split_whitespace() {
        let (name, rest) = role.split_once('=').unwrap();
        let (count, policy) = rest.split_once(':').unwrap_or((rest, "Never"));
        let role = &mut extra[profile.replicas_field][name];
        role["replicas"] = count.parse::<i32>().unwrap().into();
        role["restartPolicy"] = policy.into();
        if role["template"]["spec"]["containers"].is_null() {
            role["template"]["spec"]["containers"] = json!([{"name": profile.container, "image": "trainer"}]);
        }
    }
    extra
}

/// Has the job ask for supervisors, and gives each container the command that they need.
pub fn supervise(kind: Kind, spec: &mut Value) {
    spec["runPolicy"]["supervise"] = true.into();
    for role in spec[kind.profile().replicas_field]
        .as_object_mut()
        .unwrap()
        .values_mut()
    {
        role["template"]["spec"]["containers"][0]["command"] = json!(["train"]);
    }
}

/// What a default install tells pods of the server for supervisors.
pub fn supervisor_server() -> Option<Arc<SupervisorServer>> {
    Some(Arc::new(SupervisorServer {
        image: "operator".into(),
        address: ([10, 0, 0, 1], 10444).into(),
        name: "controller".into(),
        authority: "CA".into(),
    }))
}

/// Whether the object has a true condition of this type.
pub fn holds(object: &Value, type_: &str) -> bool {
    let mut conditions = object["status"]["conditions"].as_array().into_iter().flatten();
    conditions.any(|condition| condition["type"] == type_ && condition["status"] == "True")
}

/// Converts JSON to the object that the controller would read, with this UID and resource version.
pub fn read(object: &Value, uid: &str, version: u64) -> Object {
    let raw = |field: &str| object.get(field).map(|value| to_raw_value(value).unwrap());
    let mut metadata: crate::object::Metadata = serde::Deserialize::deserialize(&object["metadata"]).unwrap();
    metadata.uid = uid.into();
    metadata.resource_version = version.to_string();
    Object {
        metadata,
        spec: raw("spec"),
        status: raw("status"),
        items: None,
    }
}

#[derive(Clone, Debug)]
pub struct FakePod {
    pub uid: String,
    /// The pod as the API server holds it.
    pub object: Value,
    /// How far its node's clock is ahead of the API server's.
    pub skew: i64,
    pub events: Vec<PodEvent>,
    /// The pod's supervisor, if it has one that takes orders.
    pub supervisor: Option<FakeSupervisor>,
}

impl FakePod {
    pub fn new(mut built: Value, uid: String, now: Moment) -> Self {
        let waiting = |list: &str| {
            let names = built["spec"][list]
                .as_array()
                .into_iter()
                .flatten()
                .map(|container| &container["name"]);
            Value::from_iter(names.map(|name| json!({"name": name, "restartCount": 0, "state": {}})))
        };
        let supervisor = FakeSupervisor::of(&built);
        let containers = waiting("containers");
        let inits = waiting("initContainers");
        built["status"] = json!({"phase": "Pending", "containerStatuses": containers, "initContainerStatuses": inits});
        built["spec"] = json!({
            "nodeName": "node",
            "affinity": built["spec"]["affinity"],
            "nodeSelector": built["spec"]["nodeSelector"],
            "restartPolicy": built["spec"]["restartPolicy"],
            "initContainers": built["spec"]["initContainers"].as_array().unwrap_or(&Vec::new()),
            "volumes": built["spec"]["volumes"].as_array().unwrap_or(&Vec::new()),
        });
        built["metadata"]["creationTimestamp"] = json!(stamp(now));
        Self {
            uid,
            object: built,
            skew: 0,
            events: Vec::new(),
            supervisor,
        }
    }

    /// Applies a change. If the status changed, it records the time in `managedFields`, as the API server does.
    pub fn change(&mut self, now: Moment, change: impl FnOnce(&mut Self, Moment)) {
        let before = self.object["status"].clone();
        change(self, now);
        if self.object["status"] != before {
            self.object["metadata"]["managedFields"] = json!([{"subresource": "status", "time": stamp(now)}]);
        }
    }

    pub fn node(&self) -> &str {
        self.object["spec"]["nodeName"].as_str().unwrap()
    }

    /// Whether the kubelet would restart the container after this exit code.
    pub fn restarts_after(&self, code: i32) -> bool {
        let policy = &self.object["spec"]["restartPolicy"];
        !self.is_deleting() && (policy == "Always" || (policy == "OnFailure" && code != 0))
    }

    pub fn name(&self) -> &str {
        self.object["metadata"]["name"].as_str().unwrap()
    }

    pub fn attempt(&self) -> u32 {
        self.object["metadata"]["labels"][labels::ATTEMPT]
            .as_str()
            .map_or(0, |attempt| attempt.parse().unwrap())
    }

    pub fn is_deleting(&self) -> bool {
        !self.object["metadata"]["deletionTimestamp"].is_null()
    }

    pub fn has_stopped(&self) -> bool {
        self.object["status"]["phase"] == "Succeeded" || self.object["status"]["phase"] == "Failed"
    }

    /// Whether the operator has halted the pod, by giving it an `activeDeadlineSeconds` that has passed.
    pub fn is_halted(&self) -> bool {
        self.object["spec"]["activeDeadlineSeconds"] == 1
    }

    pub fn is_running(&self) -> bool {
        !self.has_stopped()
            && self.object["status"]["containerStatuses"][0]["state"]
                .get("running")
                .is_some()
    }

    /// Whether the main container has yet to start, or to start again.
    pub fn is_waiting(&self) -> bool {
        let state = &self.object["status"]["containerStatuses"][0]["state"];
        !self.has_stopped()
            && !self.is_deleting()
            && !self.is_halted()
            && state.get("running").or(state.get("terminated")).is_none()
    }

    pub fn main(&mut self) -> &mut Value {
        &mut self.object["status"]["containerStatuses"][0]
    }

    pub fn start(&mut self) {
        self.start_supervisor();
        for container in self.object["status"]["containerStatuses"].as_array_mut().unwrap() {
            if container["state"]["waiting"]["reason"] == "CrashLoopBackOff" {
                container["restartCount"] = (container["restartCount"].as_i64().unwrap() + 1).into();
            }
            container["state"] = json!({"running": {}});
        }
        self.object["status"]["phase"] = "Running".into();
        self.object["status"]["conditions"] =
            json!([{"type": "Ready", "status": "True"}, {"type": "ContainersReady", "status": "True"}]);
    }

    /// The program exits, and so does its container, unless a supervisor holds that.
    pub fn exit(&mut self, code: i32, now: Moment) {
        match self.supervisor {
            Some(_) if code != LOST => self.exit_under_supervisor(code, now),
            _ => self.end_container(code, now),
        }
    }

    /// Unless the kubelet restarts the container, [`Self::conclude`] sets the pod's phase later.
    fn end_container(&mut self, code: i32, now: Moment) {
        *self.main() = exited(self.main().take(), code, self.restarts_after(code), now + self.skew);
        self.object["status"]["conditions"][0] = json!({"type": "Ready", "status": "False", "reason": "NotReady"});
    }

    /// The node has rebooted while the main container was running.
    pub fn reboot(&mut self, now: Moment) {
        self.exit(LOST, now);
        self.conclude();
    }

    /// The control plane marks the pod as not ready, because its node has stopped reporting.
    pub fn mark_silent(&mut self, now: Moment) {
        if self.is_running() {
            let not_ready = json!({"type": "Ready", "status": "False", "lastTransitionTime": stamp(now)});
            self.object["status"]["conditions"][0] = not_ready;
        }
    }

    pub fn reject(&mut self, reason: &str, message: &str) {
        json_patch::merge(
            &mut self.object["status"],
            &json!({"phase": "Failed", "reason": reason, "message": message}),
        );
    }

    pub fn add_event(&mut self, reason: &str, message: &str) {
        self.events
            .push(serde_json::from_value(json!({"reason": reason, "message": message})).unwrap());
    }

    /// The kubelet evicts the pod for exceeding a volume's size limit. After an exit with 0, only an event says so.
    pub fn exceed_limit(&mut self, code: i32, now: Moment) {
        let message = r#"Usage of EmptyDir volume "data" exceeds the limit "1Mi"."#;
        self.add_event("Evicted", message);
        self.kill(code, now);
        self.conclude();
        if code != 0 {
            self.reject("Evicted", message);
        }
    }

    /// The kubelet has stopped the main container, and has yet to say why.
    pub fn kill(&mut self, code: i32, now: Moment) {
        *self.main() = exited(self.main().take(), code, false, now + self.skew);
    }

    pub fn fail_init(&mut self, code: i32, now: Moment) {
        let restarts = self.object["spec"]["restartPolicy"] != "Never";
        let init = &mut self.object["status"]["initContainerStatuses"][0];
        if init["state"]["waiting"].is_object() {
            init["restartCount"] = (init["restartCount"].as_i64().unwrap() + 1).into();
        }
        *init = exited(init.take(), code, restarts, now);
        if !restarts {
            self.object["status"]["phase"] = "Failed".into();
        }
    }

    pub fn exit_sidecar(&mut self, code: i32, now: Moment) {
        let sidecar = &mut self.object["status"]["containerStatuses"][1];
        *sidecar = exited(sidecar.take(), code, false, now);
    }

    /// Sets the final phase, if every container has exited. Returns whether the pod has stopped just now.
    pub fn conclude(&mut self) -> bool {
        let containers = self.object["status"]["containerStatuses"].as_array().unwrap().iter();
        let codes = containers.map(|container| container["state"]["terminated"]["exitCode"].as_i64());
        let Some(worst) = codes
            .collect::<Option<Vec<_>>>()
            .and_then(|codes| codes.into_iter().max())
        else {
            return false;
        };
        let is_news = !self.has_stopped();
        self.object["status"]["phase"] = if worst == 0 { "Succeeded" } else { "Failed" }.into();
        is_news
    }

    pub fn delete(&mut self, now: Moment) {
        if !self.is_deleting() {
            self.object["metadata"]["deletionTimestamp"] = json!(stamp(now + GRACE_SECONDS));
            self.object["metadata"]["deletionGracePeriodSeconds"] = GRACE_SECONDS.into();
        }
    }

    pub fn mark_disrupted(&mut self, reason: &str, now: Moment) {
        let target =
            json!({"type": "DisruptionTarget", "status": "True", "reason": reason, "lastTransitionTime": stamp(now)});
        let ready = if self.is_running() { "True" } else { "False" };
        self.object["status"]["conditions"] = json!([{"type": "Ready", "status": ready}, target]);
    }
}

fn exited(mut container: Value, code: i32, restarts: bool, now: Moment) -> Value {
    let reason = match code {
        0 => "Completed",
        137 => "OOMKilled",
        LOST => "Unknown",
        _ => "Error",
    };
    let detail =
        json!({"terminated": {"exitCode": code, "reason": reason, "message": "last\nwords", "finishedAt": stamp(now)}});
    if restarts {
        container["state"] = json!({"waiting": {"reason": "CrashLoopBackOff"}});
        container["lastState"] = detail;
    } else {
        container["state"] = detail;
    }
    container
}
