//! Whether a job's trainers run under supervisors, and whether those may restart the programs in place.

use crate::json::items;
use crate::status::Ledger;
use crate::{Job, Outline, Role, Settings, labels};
use serde_json::Value;
use std::net::SocketAddr;
use std::sync::Arc;

/// Where supervisors come from, and how they reach the controller.
#[derive(Clone, Debug, PartialEq)]
pub struct SupervisorServer {
    /// The image that holds the supervisor.
    pub image: String,
    pub address: SocketAddr,
    /// The name in the server's certificate.
    pub name: String,
    /// The CA certificate of the server, in PEM format.
    pub authority: String,
}

/// Each reason here completes a sentence that ends in "because".
#[derive(Debug)]
pub enum Supervision {
    Off,
    /// The job asks for supervisors, and runs without them for this reason.
    Impossible(&'static str),
    On {
        server: Arc<SupervisorServer>,
        /// Why a program would not behave in its old pod as it does in a new one.
        needs_new_pods: Option<&'static str>,
    },
}

impl Supervision {
    /// The folder of the supervisor and its socket, in a trainer's main container.
    pub const FOLDER: &str = "/var/run/tfjob-supervisor/bin";
    const TURNED_OFF: &str =
        "the operator's chart value `supervisors` is off, as it is by default if its image needs a pull secret";
    /// Katib's webhook joins a pod's command into one line for a shell, and its collector watches that shell.
    pub const KATIB_TRIAL: &str = "it is a Katib trial, and Katib rewrites its command";

    /// The supervisor's path in a trainer's main container.
    pub fn binary() -> String {
        format!("{}/tfjob-supervisor", Self::FOLDER)
    }

    /// Whether a job whose owners are of these kinds is a Katib trial.
    pub fn is_katib_trial<'a>(mut owner_kinds: impl Iterator<Item = &'a str>) -> bool {
        owner_kinds.any(|kind| kind == "Trial")
    }

    /// Why the job in this manifest could not have supervisors, even if it asked for them.
    pub fn why_unavailable(job: &Job, object: &Value, settings: &Settings) -> Option<&'static str> {
        let owners = items(&object["metadata"]["ownerReferences"]).iter();
        if !settings.has_supervisors {
            Some(Self::TURNED_OFF)
        } else if Self::is_katib_trial(owners.filter_map(|owner| owner["kind"].as_str())) {
            Some(Self::KATIB_TRIAL)
        } else {
            job.trainer_roles().find_map(|role| why_impossible(job, role))
        }
    }

    pub(super) fn of(job: &Job, settings: &Settings) -> Self {
        if job.policy.supervise != Some(true) {
            return Self::Off;
        }
        let Some(server) = settings.supervisor_server.clone() else {
            return Self::Impossible(Self::TURNED_OFF);
        };
        if let Some(reason) = job.trainer_roles().find_map(|role| why_impossible(job, role)) {
            return Self::Impossible(reason);
        }
        let needs_new_pods = job.trainer_roles().find_map(|role| why_new_pods(job, role));
        Self::On { server, needs_new_pods }
    }
}

impl Outline {
    /// Why a supervised job cannot keep its pods when it restarts.
    pub fn why_not_in_place(&self, ledger: &Ledger) -> Option<&'static str> {
        match self.supervision {
            Supervision::On { .. } if self.unbuildable.is_some() => Some("its spec is invalid"),
            Supervision::On { .. } if !self.restarts_as_whole(ledger) => {
                Some("its replicas restart alone; if they depend on each other, set runPolicy.restartScope to Job")
            }
            Supervision::On { needs_new_pods, .. } => needs_new_pods,
            Supervision::Off | Supervision::Impossible(_) => None,
        }
    }

    pub fn may_restart_in_place(&self, ledger: &Ledger) -> bool {
        matches!(self.supervision, Supervision::On { .. }) && self.why_not_in_place(ledger).is_none()
    }
}

fn why_impossible(job: &Job, role: &Role) -> Option<&'static str> {
    let main = job.main_container(role);
    // The operator gives a host a command that idles, unless the host has arguments for its image's own ssh server.
    let gets_command = role.profile.is_host && (job.kind.profile().pods.uses_exec || items(&main["args"]).is_empty());
    if items(&main["command"]).is_empty() && !gets_command {
        Some("a trainer's main container has no `command`, and its image's entrypoint is unknown")
    } else if main["tty"] == true {
        Some("a trainer's main container has a terminal")
    } else {
        None
    }
}

fn why_new_pods(job: &Job, role: &Role) -> Option<&'static str> {
    let (pod, main) = (job.template(role).spec(), job.main_container(role));
    let has = |owner: &Value, fields: [&str; 2]| fields.iter().any(|field| !owner[field].is_null());
    if job.kind.profile().has_hosts() {
        Some("its launcher starts the ranks in other pods, and only an init container waits for those")
    } else if mentions(pod, "$(JOB_ATTEMPT)") {
        Some("its template uses $(JOB_ATTEMPT), which the kubelet expands only once")
    } else if has(main, ["livenessProbe", "startupProbe"]) {
        Some("its liveness or startup probe would fail while the program is stopped")
    } else if has(&main["lifecycle"], ["postStart", "preStop"]) {
        Some("it has a postStart or preStop hook, which the kubelet would run only once")
    } else if has(main, ["restartPolicy", "restartPolicyRules"]) {
        Some("its main container has a restart policy of its own")
    } else if !pod["activeDeadlineSeconds"].is_null() {
        Some("its pods' own activeDeadlineSeconds would count all attempts together")
    } else if job.pods_with_ranks() > 1 && has_private_working_folder(job, role) {
        Some("its pods do not share a working folder, so each attempt needs new pods with empty folders")
    } else {
        None
    }
}

fn mentions(value: &Value, wanted: &str) -> bool {
    match value {
        Value::String(text) => text.contains(wanted),
        Value::Array(items) => items.iter().any(|item| mentions(item, wanted)),
        Value::Object(fields) => fields.values().any(|field| mentions(field, wanted)),
        _ => false,
    }
}

/// Whether each pod has its own working folder. Only rank 0 would find a checkpoint there, and the ranks would disagree.
fn has_private_working_folder(job: &Job, role: &Role) -> bool {
    let template = job.template(role);
    let main = job.main_container(role);
    let volume = main["workingDir"]
        .as_str()
        .and_then(|folder| template.volume_at(main, folder));
    template.metadata()["annotations"][labels::FIRST_POD_VOLUME].is_string()
        || volume.is_some_and(|volume| volume["emptyDir"].is_object())
}
