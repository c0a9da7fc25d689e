//! Generates the histories' jobs. Most are like manifests written for Kubeflow, with none of this operator's fields.

use crate::fakes;
use fastrand::Rng;
use serde_json::{Value, json};
use tfjob_api::admission::defaults;
use tfjob_api::{Kind, Settings, labels};

pub fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

/// A job as admission stores it.
pub fn generate(rng: &mut Rng, kind: Kind, has_deadlines: bool) -> Value {
    let mut fields = json!({
        "elasticPolicy": (kind == Kind::PyTorchJob && rng.u8(..4) == 0).then(|| json!({"metrics": [{}]})),
        "runPolicy": {"backoffLimit": rng.bool().then(|| rng.u8(..4))},
    });
    if rng.u8(..3) == 0 {
        json_patch::merge(&mut fields, &our_fields(rng, kind));
    }
    if has_deadlines {
        let field = pick(rng, &["activeDeadlineSeconds", "startupDeadlineSeconds"]);
        fields["runPolicy"][field] = pick(rng, &[5, 60, 900]).into();
    }
    let mut spec = fakes::spec(kind, &roles(rng, kind), fields);
    let has_limit = rng.bool();
    let names_account = rng.bool();
    for role in spec[kind.profile().replicas_field]
        .as_object_mut()
        .unwrap()
        .values_mut()
    {
        let pod = &mut role["template"]["spec"];
        if has_limit {
            pod["volumes"] = json!([{"name": "data", "emptyDir": {"sizeLimit": "1Mi"}}]);
            pod["initContainers"] = json!([{"name": "proxy", "image": "proxy", "restartPolicy": "Always"}]);
        }
        if names_account {
            pod["serviceAccountName"] = "mine".into();
        }
    }
    let mut job = json!({"metadata": {"name": "j"}, "spec": spec});
    defaults::on_create(kind, kind.version(), &mut job, &Settings::default());
    // Some jobs look as if an earlier release had stored them.
    if rng.u8(..5) == 0 {
        job["metadata"]["annotations"]
            .as_object_mut()
            .unwrap()
            .remove(labels::DEFAULTS_VERSION);
    }
    job
}

/// Picks roles such as `Worker=2:OnFailure Master=1:`, where an empty restart policy means the kind's default.
fn roles(rng: &mut Rng, kind: Kind) -> String {
    let policies = ["", "", "Never", "OnFailure", "ExitCode"];
    let mut roles = format!("Worker={}:{}", rng.u8(1..4), pick(rng, &policies));
    let others: &[&str] = match kind {
        Kind::TFJob => &["Chief", "PS", "Evaluator"],
        Kind::JAXJob => &[],
        Kind::MPIJob | Kind::MPIJobV2beta1 => &["Launcher"],
        _ => &["Master"],
    };
    for role in others {
        let policies: &[&str] = if *role == "PS" { &["Always", "Never"] } else { &policies };
        if kind.profile().role(role).unwrap().is_required || rng.u8(..5) < 2 {
            roles += &format!(" {role}=1:{}", pick(rng, policies));
        }
    }
    roles
}

fn our_fields(rng: &mut Rng, kind: Kind) -> Value {
    let rule = |action, code| json!({"action": action, "onExitCodes": {"operator": "In", "values": [code]}});
    let success_policies = ["", "ChiefWorker", "AllWorkers", "AllWorkers", "ChiefAndWorkers"];
    json!({
        "successPolicy": if kind.profile().has_hosts() { "" } else { pick(rng, &success_policies) },
        "schedulerName": pick(rng, &["", "", "", "volcano", "kube-batchd"]),
        "runPolicy": {
            "restartScope": pick(rng, &[None, Some("Job"), Some("Replica")]),
            "cleanPodPolicy": pick(rng, &["Running", "All", "None"]),
            "cleanPodGraceSeconds": pick(rng, &[0, 60]),
            "lostNodeSeconds": rng.bool().then_some(20),
            "services": pick(rng, &["PerReplica", "PerJob"]),
            "podFailurePolicy": (rng.u8(..3) == 0).then(|| json!({"rules": [rule("Count", 1), rule("FailJob", 42)]})),
        },
    })
}
