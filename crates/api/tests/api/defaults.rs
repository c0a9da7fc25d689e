//! The defaults that admission stores, the run policy annotation, and the conversion of flat fields.

use super::*;
use tfjob_api::admission::defaults;
use tfjob_api::{Settings, admission};

fn created(kind: Kind, patch: &str, settings: &Settings) -> Value {
    let mut job = manifest(kind, "Worker=", patch);
    defaults::on_create(kind, "v1", &mut job, settings);
    job
}

#[test]
fn a_bare_job_gets_every_default_and_keeps_its_template() {
    let run_policy = "schedulerName: default-scheduler, runPolicy: {cleanPodPolicy: Running, cleanPodGraceSeconds: 300, cleanPodMaxGraceSeconds: 3600}";
    for (kind, own) in [
        (
            Kind::TFJob,
            "successPolicy: ChiefWorker, tfReplicaSpecs: {Worker: {restartPolicy: Never}}",
        ),
        (
            Kind::PyTorchJob,
            "pytorchReplicaSpecs: {Worker: {restartPolicy: OnFailure}}",
        ),
    ] {
        let mut expected = manifest(kind, "Worker=1", &format!("{own}, {run_policy}"));
        expected["metadata"]["annotations"] = json!({"training.kubeflow.org/defaults-version": "2"});
        assert_eq!(created(kind, "schedulerName: ''", &Settings::default()), expected);
    }
}

#[test]
#[rustfmt::skip]
fn what_is_written_wins_over_the_admins_defaults_and_those_over_ours() {
    let mut settings = Settings::default();
    settings.use_gang_scheduler("Volcano");
    settings.default_run_policy = serde_json::from_value(json!({"backoffLimit": 3, "cleanPodPolicy": "All"})).unwrap();
    for (patch, pointer, expected) in [
        ("", "/schedulerName", json!("volcano")),
        ("schedulerName: mine", "/schedulerName", json!("mine")),
        (&worker_pod("schedulerName: theirs"), "/schedulerName", json!("theirs")),
        ("successPolicy: ''", "/successPolicy", json!("ChiefWorker")),
        ("", "/runPolicy", json!({"backoffLimit": 3, "cleanPodPolicy": "All", "cleanPodGraceSeconds": 300, "cleanPodMaxGraceSeconds": 3600})),
        ("runPolicy: {cleanPodGraceSeconds: 300}", "/runPolicy", json!({"backoffLimit": 3, "cleanPodPolicy": "All", "cleanPodGraceSeconds": 300})),
        ("runPolicy: {cleanPodPolicy: None, backoffLimit: 0}", "/runPolicy", json!({"backoffLimit": 0, "cleanPodPolicy": "None"})),
        ("cleanPodPolicy: None", "/runPolicy", json!({"backoffLimit": 3})),
        ("runPolicy: {managedBy: kueue.x-k8s.io/multikueue}", "/runPolicy", json!({"managedBy": "kueue.x-k8s.io/multikueue"})),
    ] {
        assert_eq!(created(Kind::TFJob, patch, &settings)["spec"].pointer(pointer), Some(&expected), "{patch}");
    }
}

#[test]
fn an_update_restores_what_was_stored_and_adds_nothing_to_kubeflows_jobs() {
    let bare = manifest(Kind::TFJob, "Worker=", "");
    let settings = Settings::default();
    for stored in [created(Kind::TFJob, "", &settings), bare.clone()] {
        let mut replaced = bare.clone();
        defaults::on_update(Kind::TFJob, &mut replaced, &stored, &settings);
        assert_eq!(replaced, stored);
    }
}

#[test]
fn converting_moves_the_flat_fields_and_nothing_else() {
    let mut job = manifest(
        Kind::TFJob,
        "ps=1 Worker=1",
        "cleanPodPolicy: All, backoffLimit: 2, runPolicy: {suspend: true}, extra: 1",
    );
    job["apiVersion"] = "kubeflow.org/v1alpha2".into();
    admission::convert(&mut job).unwrap();
    let nested = "runPolicy: {cleanPodPolicy: All, backoffLimit: 2, suspend: true}, extra: 1";
    assert_eq!(job, manifest(Kind::TFJob, "ps=1 Worker=1", nested));
    job["spec"]["backoffLimit"] = 3.into();
    assert_eq!(admission::convert(&mut job).unwrap_err().path, "spec.backoffLimit");
}

#[test]
fn a_flat_field_added_later_replaces_its_stored_default() {
    let settings = Settings::default();
    let stored = created(Kind::TFJob, "", &Settings::default());
    let mut job = stored.clone();
    job["spec"]["cleanPodPolicy"] = "All".into();
    defaults::on_update(Kind::TFJob, &mut job, &stored, &settings);
    assert_eq!(
        job["spec"]["runPolicy"],
        json!({"cleanPodGraceSeconds": 300, "cleanPodMaxGraceSeconds": 3600})
    );
}

#[test]
fn a_default_rule_goes_only_to_jobs_that_have_its_container() {
    let rule =
        json!({"action": "FailJob", "onExitCodes": {"containerName": "pytorch", "operator": "In", "values": [1]}});
    let settings = Settings {
        default_run_policy: serde_json::from_value(json!({"podFailurePolicy": {"rules": [rule]}})).unwrap(),
        ..Settings::default()
    };
    let rules = |kind| created(kind, "", &settings)["spec"]["runPolicy"]["podFailurePolicy"]["rules"].take();
    assert_eq!([Kind::TFJob, Kind::PyTorchJob].map(rules), [json!([]), json!([rule])]);
}

fn annotated(text: &str, patch: &str) -> Value {
    let mut job = manifest(Kind::TFJob, "Worker=1", patch);
    job["metadata"]["annotations"] = json!({tfjob_api::labels::RUN_POLICY: text});
    job
}

#[test]
fn the_annotation_fills_what_the_run_policy_leaves_out_and_comes_before_the_admins_defaults() {
    let mut settings = Settings::default();
    settings.default_run_policy.backoff_limit = Some(9);
    let yaml = "backoffLimit: 2\r\nstallTimeoutSeconds: 60 # a minute\r\ncleanPodPolicy: All\r\n";
    for text in [
        yaml,
        r#"{"backoffLimit": 2, "stallTimeoutSeconds": 60, "cleanPodPolicy": "All"}"#,
    ] {
        let written = annotated(
            text,
            "runPolicy: {cleanPodPolicy: None}, tfReplicaSpecs: {Worker: {restartPolicy: OnFailure}}",
        );
        let mut job = written.clone();
        defaults::on_create(Kind::TFJob, "v1", &mut job, &settings);
        assert_eq!(
            job["spec"]["runPolicy"],
            json!({"backoffLimit": 2, "stallTimeoutSeconds": 60, "cleanPodPolicy": "None"})
        );
        assert!(
            admission::judge(Kind::TFJob, &job, None, &settings)
                .iter()
                .all(|found| !found.refuses())
        );
        // The SDK's own update sends the job without the fields that it does not know.
        let mut updated = written;
        defaults::on_update(Kind::TFJob, &mut updated, &job, &settings);
        assert_eq!(updated, job);
    }
}

#[test]
fn the_annotation_gets_the_same_checks() {
    for (text, expected) in [
        (
            "backofLimit: 2",
            "run-policy].backofLimit: unknown field; did you mean backoffLimit?",
        ),
        (
            "reportProgress: 'yes'",
            "run-policy].reportProgress: is \"yes\"; write true or false",
        ),
        ("restartScope: job", "spec.runPolicy.restartScope"),
        ("backoffLimit=2", "write a map"),
        ("{backoffLimit: 2", "is not valid YAML or JSON"),
        (&" ".repeat(40_000), "is over the limit of 32 KiB"),
    ] {
        let mut job = annotated(text, "");
        defaults::on_create(Kind::TFJob, "v1", &mut job, &Settings::default());
        let diagnostics = admission::judge(Kind::TFJob, &job, None, &Settings::default());
        assert!(
            diagnostics.len() == 1 && diagnostics[0].refuses() && diagnostics[0].to_string().contains(expected),
            "{diagnostics:?}"
        );
    }
}

#[test]
fn an_init_container_that_runs_our_binary_gets_our_image_and_keeps_it_through_an_upgrade() {
    let with_image = |image: &str| Settings {
        own_image: image.into(),
        ..Settings::default()
    };
    let patch = worker_pod(
        "initContainers: [{name: a, command: [/tfjob-operator]}, {name: b}, {name: c, command: [/tfjob-operator], image: mine}]",
    );
    let images = |job: &Value| {
        let containers = &job["spec"]["tfReplicaSpecs"]["Worker"]["template"]["spec"]["initContainers"];
        json!([0, 1, 2].map(|index| &containers[index]["image"]))
    };
    let stored = created(Kind::TFJob, &patch, &with_image("old"));
    let mut applied_again = manifest(Kind::TFJob, "Worker=", &patch);
    defaults::on_update(Kind::TFJob, &mut applied_again, &stored, &with_image("new"));
    assert_eq!(
        [images(&stored), images(&applied_again)],
        [0; 2].map(|_| json!(["old", null, "mine"]))
    );
}

#[test]
fn a_stall_timeout_turns_supervisors_on_or_else_warns_of_progress_bars() {
    let watched = |run_policy: &str, main: &str| {
        let pod = worker_pod(&format!("containers: [{{name: tensorflow, image: a, {main}}}]"));
        manifest(
            Kind::TFJob,
            "Worker=1",
            &format!("runPolicy: {{stallTimeoutSeconds: 60, {run_policy}}}, {pod}"),
        )
    };
    let plain = watched("", "command: [train]");
    let mut trial = plain.clone();
    trial["metadata"]["ownerReferences"] = json!([{"kind": "Trial"}]);
    for (written, has_supervisors, supervise, because) in [
        (plain.clone(), true, json!(true), None),
        (
            watched("supervise: false", "command: [train]"),
            true,
            json!(false),
            Some("`supervise` is not true"),
        ),
        (watched("", ""), true, Value::Null, Some("no `command`")),
        (
            watched("supervise: true", "command: [a], tty: true"),
            true,
            json!(true),
            Some("terminal"),
        ),
        (trial, true, Value::Null, Some("Katib")),
        (plain.clone(), false, Value::Null, Some("`supervisors` is off")),
    ] {
        let settings = Settings {
            has_supervisors,
            ..Settings::default()
        };
        let mut job = written.clone();
        defaults::on_create(Kind::TFJob, "v1", &mut job, &settings);
        assert_eq!(job["spec"]["runPolicy"]["supervise"], supervise);
        match (&admission::judge(Kind::TFJob, &job, None, &settings)[..], because) {
            ([], None) => {}
            ([warning], Some(because)) if warning.message.contains(because) => assert!(!warning.refuses()),
            other => panic!("{other:?}"),
        }
        let mut replaced = written;
        defaults::on_update(Kind::TFJob, &mut replaced, &job, &settings);
        assert_eq!(replaced, job);
    }
    // A job that is already stored does not gain supervisors.
    let mut updated = plain.clone();
    defaults::on_update(Kind::TFJob, &mut updated, &plain, &Settings::default());
    assert_eq!(updated["spec"]["runPolicy"]["supervise"], Value::Null);
}

#[test]
fn a_stall_timeout_that_is_added_to_an_unsupervised_job_warns_of_progress_bars() {
    let stored = admitted(
        Kind::TFJob,
        "Worker=1",
        &worker_pod("containers: [{name: tensorflow, image: a, command: [a]}]"),
    );
    let mut edited = stored.clone();
    edited["spec"]["runPolicy"]["stallTimeoutSeconds"] = 60.into();
    let found = admission::judge(Kind::TFJob, &edited, Some(&stored), &Settings::default());
    assert!(
        matches!(&found[..], [warning] if warning.message.contains("progress bar")),
        "{found:?}"
    );
}
