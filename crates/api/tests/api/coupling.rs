//! Which jobs' trainers restart together, and what that means for resizing and retries.

use super::*;
use tfjob_api::{Coupling, Coupling::*, Settings, admission};

fn coupling(kind: Kind, job: &Value) -> Coupling {
    admission::read(kind, job, &Settings::default()).unwrap().coupling
}

#[test]
#[rustfmt::skip]
fn a_new_jobs_shape_says_whether_its_trainers_are_coupled_and_a_stored_job_keeps_its_scope() {
    for (kind, roles, patch, new, stored) in [
        (Kind::PyTorchJob, "Master=1 Worker=1", "", Coupled, Independent),
        (Kind::PyTorchJob, "Master=1", "", Independent, Independent),
        (Kind::PyTorchJob, "Worker=2", "", Unknown, Independent),
        (Kind::PyTorchJob, "Master=1 Worker=1", "elasticPolicy: {}", Independent, Independent),
        (Kind::PyTorchJob, "Master=1 Worker=1", "runPolicy: {restartScope: Replica}", Independent, Independent),
        (Kind::TFJob, "Worker=1", "runPolicy: {restartScope: Job}", Coupled, Coupled),
        (Kind::TFJob, "Chief=1 Worker=1 PS=0", "", Unknown, Independent),
        (Kind::TFJob, "Worker=1 Evaluator=1", "", Independent, Independent),
        (Kind::TFJob, "Worker=2 PS=1", "", Independent, Independent),
        (Kind::TFJob, "Worker=2", "enableDynamicWorker: true", Independent, Independent),
        (Kind::JAXJob, "Worker=2", "", Coupled, Independent),
        (Kind::XGBoostJob, "Master=1 Worker=1", "", Coupled, Independent),
        (Kind::PaddleJob, "Worker=2", "", Coupled, Independent),
        (Kind::PaddleJob, "Master=1 Worker=2", "", Independent, Independent),
        (Kind::MPIJob, "Launcher=1 Worker=1", "", Coupled, Coupled),
    ] {
        let job = admitted(kind, roles, patch);
        assert_eq!([coupling(kind, &job), coupling(kind, &manifest(kind, roles, patch))], [new, stored], "{kind} {roles} {patch}");
        assert_eq!(job["spec"]["runPolicy"]["restartScope"].is_string(), patch.contains("restartScope"));
    }
}

#[test]
fn a_running_job_is_resized_as_a_whole_or_not_at_all() {
    let restarts = (false, "the whole job restarts at its new size");
    let refused = (true, "suspend the job, change it and resume it");
    for (mut stored, has_shown_coupling, (is_refused, words)) in [
        (admitted(Kind::PyTorchJob, "Master=1 Worker=2", ""), false, restarts),
        (manifest(Kind::PyTorchJob, "Master=1 Worker=2", ""), false, refused),
        (admitted(Kind::PyTorchJob, "Worker=2", ""), false, refused),
        (admitted(Kind::PyTorchJob, "Worker=2", ""), true, restarts),
    ] {
        let conditions = json!([{"type": "Running", "status": "True"}]);
        stored["status"] = json!({"conditions": conditions, "ledger": {"coupled": has_shown_coupling}});
        let diagnostics = admission::judge_scale(Kind::PyTorchJob, &stored, 3, &Settings::default());
        assert!(
            matches!(&diagnostics[..], [only] if only.refuses() == is_refused && only.message.contains(words)),
            "{diagnostics:?}"
        );
    }
}

#[test]
#[rustfmt::skip]
fn a_backoff_limit_that_nothing_can_use_gets_a_warning() {
    let limit = "runPolicy: {backoffLimit: 3}";
    for (kind, roles, patch, is_unused) in [
        (Kind::MPIJob, "Launcher=1 Worker=1", limit, true),
        (Kind::MPIJob, "Launcher=1 Worker=1", &format!("{limit}, mpiReplicaSpecs: {{Worker: {{restartPolicy: OnFailure}}}}"), true),
        (Kind::MPIJobV2beta1, "Launcher=1 Worker=1", limit, false),
        (Kind::JAXJob, "Worker=2", limit, true),
        (Kind::JAXJob, "Worker=2", "runPolicy: {backoffLimit: 0}", false),
        (Kind::JAXJob, "Worker=2", "runPolicy: {backoffLimit: 3, restartScope: Job}", false),
        (Kind::PyTorchJob, "Master=1", limit, false),
    ] {
        let diagnostics = admission::judge(kind, &admitted(kind, roles, patch), None, &Settings::default());
        let warned = diagnostics.iter().filter(|diagnostic| !diagnostic.refuses() && diagnostic.message.contains("Never allows no retry"));
        assert_eq!([diagnostics.len(), warned.count()], [usize::from(is_unused); 2], "{kind} {patch}: {diagnostics:?}");
    }
}

#[test]
fn workers_that_each_run_torchrun_alone_are_never_coupled() {
    let mut job = admitted(Kind::PyTorchJob, "Worker=2", "");
    job["spec"]["pytorchReplicaSpecs"]["Worker"]["template"]["spec"]["containers"][0]["command"] =
        json!(["torchrun", "--standalone", "train.py"]);
    assert_eq!(coupling(Kind::PyTorchJob, &job), Independent);
}
