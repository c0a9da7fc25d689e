//! The errors and warnings that admission gives for new and edited jobs.

use super::*;
use tfjob_api::{Diagnostic, Settings, admission};

fn diagnostics(object: &Value, old: Option<&Value>) -> Vec<Diagnostic> {
    admission::judge(
        object["kind"].as_str().unwrap().parse().unwrap(),
        object,
        old,
        &Settings::default(),
    )
}

/// Asserts that the job has exactly one diagnostic of that severity, and that it contains `expected`.
#[track_caller]
fn assert_one(object: &Value, refuses: bool, expected: &str) {
    let all = diagnostics(object, None);
    let found: Vec<_> = all
        .iter()
        .filter(|diagnostic| diagnostic.refuses() || !refuses)
        .collect();
    assert!(
        matches!(found[..], [only] if only.refuses() == refuses && only.to_string().contains(expected)),
        "expected {expected:?} in {all:#?}"
    );
}

#[test]
#[rustfmt::skip]
fn bad_tfjobs_are_refused_with_the_field_and_the_fix() {
    let rule = |rule: &str| format!("runPolicy: {{podFailurePolicy: {{rules: [{rule}]}}}}");
    for (roles, patch, expected) in [
        ("", "", "spec.tfReplicaSpecs: has no Chief, Master or Worker replica"),
        ("PS=1 Evaluator=1 Worker=0", "", "could never end"),
        ("Chief=2", "", "Chief.replicas: is 2; a job has one Chief"),
        ("chief=1 Master=1", "", "has both Chief and Master"),
        ("Worker=1 worker=1", "", "names the same role as \"Worker\""),
        ("Chief=1 Wroker=1", "", "spec.tfReplicaSpecs.Wroker: \"Wroker\" is not a role; did you mean Worker?"),
        ("Chief=1 Workers=1", "", "did you mean Worker?"),
        ("Chief=1 my_role=1", "", "cannot be part of a pod's name"),
        ("Chief=1 PS=-1", "", "PS.replicas: is -1; write 0 or more"),
        ("Worker=2000000000", "", "has 2000000000 replicas in all; the limit is 5000"),
        ("Worker=4999", "", "TF_CONFIG would take"),
        ("Worker=1", "successPolicy: allworkers", "spec.successPolicy: is \"allworkers\"; write ChiefWorker, AllWorkers or ChiefAndWorkers (did you mean AllWorkers?)"),
        ("Worker=1", "runPolicy: {cleanPodPolicy: none}", "spec.runPolicy.cleanPodPolicy: is \"none\""),
        ("Worker=1", "cleanPodPolicy: Some", "spec.cleanPodPolicy: is \"Some\""),
        ("Worker=1", "runPolicy: {restartScope: All}", "write Replica or Job"),
        ("Worker=1", "runPolicy: {services: One}", "write PerReplica or PerJob"),
        ("Worker=1", "runPolicy: {activeDeadlineSeconds: -5}", "activeDeadlineSeconds: is -5"),
        ("Worker=1", "runPolicy: {managedBy: me}", "managedBy: is \"me\""),
        ("Worker=1", "runPolicy: {managedBy: ''}", "managedBy: is \"\""),
        ("Worker=1", "backoffLimit: 1, runPolicy: {backoffLimit: 2}", "spec.backoffLimit: is 1, but spec.runPolicy.backoffLimit is 2"),
        ("Worker=1", "runPolicy: {schedulingPolicy: {minResources: {cpu: lots}}}", "minResources.cpu: \"lots\" is not a quantity"),
        ("Worker=1", "schedulerName: My Scheduler", "cannot name a scheduler"),
        ("Worker=1", "tfReplicaSpecs: {Worker: {restartPolicy: OnFailur}}", "did you mean OnFailure?"),
        ("Worker=1", "tfReplicaSpecs: {Worker: {template: null}}", "containers: is missing or empty"),
        ("Worker=1", &worker_pod("containers: [{name: main, image: i}]"), "no container named tensorflow (the first is \"main\")"),
        ("Worker=1", &worker_pod("containers: [{name: tensorflow}]"), "containers[0].image: is missing"),
        ("Worker=1", &worker_pod("initContainers: [{resources: {limits: {memory: 1GB}}}]"), "initContainers[0].resources.limits.memory: \"1GB\""),
        ("Worker=1", &worker_pod("volumes: [{emptyDir: {sizeLimit: {a: 1}}}]"), "sizeLimit: a map is not a quantity"),
        ("Worker=1", &(worker_pod("schedulerName: other") + ", schedulerName: volcano"), "not be scheduled as one gang"),
        ("Worker=1", &(worker_pod("nodeName: gpu-1") + ", schedulerName: volcano"), "nodeName: \"gpu-1\" bypasses the gang scheduler"),
        ("Worker=1", &rule("{action: FailJob}"), "rules[0]: needs exactly one of"),
        ("Worker=1", &rule("{action: Stop, onPodConditions: [{type: A}]}"), "write FailJob, Ignore or Count"),
        ("Worker=1", &rule("{action: Count, onExitCodes: {operator: In, values: [0]}}"), "values: has 0"),
        ("Worker=1", &rule("{action: Count, onExitCodes: {operator: In, values: [1], containerName: x}}"), "which no template has"),
    ] {
        assert_one(&manifest(Kind::TFJob, roles, patch), true, expected);
    }
}

#[test]
#[rustfmt::skip]
fn bad_pytorchjobs_are_refused() {
    for (roles, patch, expected) in [
        ("Master=2", "", "a job has one Master"),
        ("Master=1 Worker=0", "", "Worker.replicas: must be at least 1"),
        ("Master=1 PS=1", "", "is not a role of a PyTorchJob; write Master or Worker"),
        ("Master=1", "elasticPolicy: {}", "needs a Worker role"),
        ("Worker=2", "elasticPolicy: {minReplicas: 3, maxReplicas: 2}", "maxReplicas: is 2; write 3 or more"),
        ("Worker=1", "nprocPerNode: '2', elasticPolicy: {nProcPerNode: 2}", "keep only the latter"),
    ] {
        assert_one(&manifest(Kind::PyTorchJob, roles, patch), true, expected);
    }
}

#[test]
#[rustfmt::skip]
fn doubtful_jobs_get_a_warning() {
    for (roles, patch, expected) in [
        ("Worker=1 TensorBoard=1", "", "runs as a helper"),
        ("Master=1", "", "name the role Chief"),
        ("Chief=1", "successPolicy: AllWorkers", "the Chief decides"),
        ("Worker=1", "backoffLimit: 0", "move it to spec.runPolicy.backoffLimit"),
        ("Worker=1", &worker_pod("restartPolicy: OnFailure"), "has no effect here"),
        ("Worker=2", &worker_pod("containers: [{name: tensorflow, image: i, env: [{name: TF_CONFIG}]}]"), "the operator overrides"),
        ("Worker=1", &(worker_pod("schedulerName: a") + ", schedulerName: b"), "these pods use the template's scheduler"),
    ] {
        assert_one(&manifest(Kind::TFJob, roles, patch), false, expected);
    }
}

#[test]
fn a_name_must_leave_room_for_its_childrens() {
    let mut job = manifest(Kind::TFJob, "ps=1 WORKER=11", "successPolicy: ''");
    job["metadata"]["name"] = "a".repeat(53).into();
    assert_eq!(diagnostics(&job, None), []);
    for (name, expected) in [
        ("a".repeat(54), "use at most 53"),
        ("1st".into(), "start with a letter"),
        ("a.b".into(), "use only"),
    ] {
        job["metadata"]["name"] = name.into();
        assert_one(&job, true, expected);
    }
}

#[test]
fn no_role_escapes_a_kueue_quota() {
    for (roles, expected) in [
        ("worker=1", "quota; write Worker"),
        ("Worker=1 Board=1", "quota; run it outside"),
    ] {
        let mut job = manifest(Kind::TFJob, roles, "");
        job["metadata"]["labels"]["kueue.x-k8s.io/queue-name"] = "team".into();
        assert_one(&job, true, expected);
    }
}

#[test]
fn an_update_is_judged_only_on_what_it_changes() {
    let stored = manifest(Kind::TFJob, "PS=1", "cleanPodPolicy: none");
    assert_eq!(diagnostics(&stored, None).len(), 3);
    let mut job = stored.clone();
    job["metadata"]["labels"] = json!({"a": "b"});
    job["spec"]["runPolicy"] = json!({"suspend": true});
    assert_eq!(diagnostics(&job, Some(&stored)), []);
    job["spec"]["runPolicy"]["backoffLimit"] = (-1).into();
    assert_eq!(
        diagnostics(&job, Some(&stored)),
        [Diagnostic::refused(
            "spec.runPolicy.backoffLimit",
            "is -1; write 0 or more"
        )]
    );
}

#[test]
#[rustfmt::skip]
fn an_edit_is_told_what_it_will_do() {
    let whole = "runPolicy: {restartScope: Job}";
    let apart = "runPolicy: {restartScope: Replica}";
    let dynamic = "enableDynamicWorker: true";
    let image = worker_pod("containers: [{name: tensorflow, image: other}]");
    for (state, before, roles, after, expected) in [
        ("Running", apart, "Worker=3", apart, Some("pods that exist keep the old size")),
        ("Created", "", "Worker=3", "", Some("the whole job restarts at its new size")),
        ("Running", whole, "Worker=3", whole, Some("the whole job restarts at its new size")),
        ("Running", dynamic, "Worker=3", dynamic, None),
        ("Suspended", "", "Worker=3", "", None),
        ("Running", "", "Worker=2", &image, Some("pods that have not started are replaced")),
        ("Failed", "", "Worker=2", &image, Some("the job has ended")),
        ("Succeeded", "", "Worker=2", "runPolicy: {ttlSecondsAfterFinished: 5}", None),
    ] {
        let mut stored = manifest(Kind::TFJob, "Worker=2", before);
        stored["spec"]["runPolicy"]["suspend"] = false.into();
        stored["status"] = json!({"conditions": [{"type": state, "status": "True"}]});
        let mut edited = manifest(Kind::TFJob, roles, after);
        edited["spec"]["runPolicy"]["suspend"] = false.into();
        match (&diagnostics(&edited, Some(&stored))[..], expected) {
            ([], None) => {}
            ([only], Some(text)) if !only.refuses() && only.message.contains(text) => {}
            (found, _) => panic!("{state} {roles} {after}: {found:?}"),
        }
    }
}
