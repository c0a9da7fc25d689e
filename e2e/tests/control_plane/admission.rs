//! Defaults and validation, through a real API server.

use super::*;
use proptest::strategy::{Strategy, ValueTree};

#[test]
fn defaults_are_stored_and_a_bad_spec_is_refused_with_every_cause() {
    let space = space("defaults");
    space.submit(&tfjob("a", "Worker=", "schedulerName: ''"));
    let spec = &space.get("tfjobs/a")["spec"];
    assert_eq!(
        [&spec["schedulerName"], &spec["successPolicy"]],
        ["default-scheduler", "ChiefWorker"]
    );
    assert_eq!(
        spec["runPolicy"],
        json!({"cleanPodPolicy": "Running", "cleanPodGraceSeconds": 300, "cleanPodMaxGraceSeconds": 3600})
    );

    let bad = with_pod(
        tfjob("b", "Master=1 Wroker=2000000000", ""),
        "",
        "resources: {limits: {cpu: lots}}",
    );
    let output = space
        .shell
        .try_with("kubectl -n defaults create -f -", &bad.to_string())
        .unwrap_err();
    for part in [
        "did you mean Worker?",
        "the limit is 5000",
        "limits.cpu: \"lots\" is not a quantity",
    ] {
        assert!(output.contains(part), "{output}");
    }
    let output = space.shell.run_with(
        "kubectl -n defaults create -f - 2>&1",
        &tfjob("c", "Master=1", "").to_string(),
    );
    assert!(output.contains("Warning: spec.tfReplicaSpecs.Master"), "{output}");

    let deep = format!("resources: {{limits: {{cpu: {}{}}}}}", "[".repeat(58), "]".repeat(58));
    let refusal = space
        .try_submit(&with_pod(tfjob("d", "Worker=1", ""), "", &deep), "")
        .unwrap_err();
    assert!(refusal.contains("nested deeper than the limit"), "{refusal}");
}

#[test]
fn applying_or_replacing_with_the_same_manifest_changes_nothing() {
    let space = space("reapply");
    for (number, first) in ["apply", "apply --server-side", "create"].into_iter().enumerate() {
        for version in ["v1", "v1alpha2"] {
            let name = format!("{version}-{number}");
            let mut job = with_pod(
                tfjob(&name, "ps= Worker=2", "backoffLimit: 1"),
                "",
                "resources: {limits: {cpu: 0.5}}",
            );
            job["apiVersion"] = format!("kubeflow.org/{version}").into();
            let template = &mut job["spec"]["tfReplicaSpecs"]["ps"]["template"];
            template["metadata"] = json!({"creationTimestamp": null});
            let stored_after = |verb: &str| {
                space
                    .shell
                    .run_with(&format!("kubectl -n reapply {verb} -f -"), &job.to_string());
                let stored = space.get(&format!("tfjobs/{name}"));
                (stored["spec"].clone(), stored["metadata"]["generation"].clone())
            };
            assert_eq!(
                stored_after(first),
                stored_after(&first.replace("create", "replace")),
                "{first} {version}"
            );
        }
    }
}

#[test]
fn some_fields_are_immutable_and_templates_are_not() {
    let space = space("immutable");
    for kind in [Kind::TFJob, Kind::PyTorchJob] {
        space.submit(&job(
            kind,
            "a",
            "Worker=1",
            "",
            "runPolicy: {suspend: true, schedulingPolicy: {queue: a}}",
        ));
        let path = space.path(&format!("{}/a", kind.profile().plural));
        for change in [
            "managedBy: kueue.x-k8s.io/multikueue",
            "restartScope: Job",
            "services: PerJob",
            "schedulingPolicy: {queue: b}",
        ] {
            let refusal = space
                .api
                .send("PATCH", &path, &yaml(&format!("spec: {{runPolicy: {{{change}}}}}")))
                .unwrap_err();
            assert!(refusal.contains("is immutable"), "{refusal}");
        }
        // Kueue admits a job like this, by resuming it and editing its templates in one write.
        let roles = json!({"Worker": {"template": {"spec": {"nodeSelector": {"flavor": "spot"}}}}});
        space.api.write(
            "PATCH",
            &path,
            &json!({"spec": {"runPolicy": {"suspend": false}, kind.profile().replicas_field: roles}}),
        );
        assert_eq!(
            space.await_object("pods/a-worker-0")["spec"]["nodeSelector"]["flavor"],
            "spot"
        );
        space.api.write("DELETE", &path, &Value::Null);
        space.await_names("pods", "");
    }
}

#[test]
fn a_bad_job_from_before_the_operator_can_be_labelled_suspended_and_deleted() {
    let space = space("stored");
    smuggle(
        &space,
        &tfjob("old", "Chief=2 Wroker=1", "runPolicy: {cleanPodPolicy: none}"),
    );
    let spec = space.get("tfjobs/old")["spec"].take();
    space.await_names("pods", "old-chief-0 old-chief-1 old-wroker-0");
    space.kubectl("label tfjob old team=a");
    assert_eq!(space.get("tfjobs/old")["spec"], spec);
    space.patch("tfjobs/old", json!({"spec": {"runPolicy": {"suspend": true}}}));
    space.await_state("tfjobs/old", "Suspended Suspended");
    space.kubectl("delete tfjob old --cascade=foreground");
}

#[test]
fn a_job_written_as_v1alpha2_reads_the_same_in_both_versions() {
    let space = space("versions");
    let mut written = tfjob("a", "Master=1", "cleanPodPolicy: All");
    written["apiVersion"] = "kubeflow.org/v1alpha2".into();
    space.submit(&written);
    space.report("a-master-0", Some(0));
    space.await_state("tfjobs/a", "Succeeded Completed");
    space.await_names("pods", "");
    let current = space.get("tfjobs/a");
    let alpha = space
        .api
        .get("/apis/kubeflow.org/v1alpha2/namespaces/versions/tfjobs/a");
    assert_eq!(
        alpha["status"]["tfReplicaStatuses"],
        json!({"Master": {"succeeded": 1}})
    );
    assert_eq!(alpha["spec"], current["spec"]);
}

#[test]
fn quantities_mean_what_they_mean_to_the_api_server() {
    let space = space("quantities");
    let table = "0 1 0.5 .5 5. +1 -1 500m 1u 1n 0.1n 1k 1K 1Ki 1ki 1.5Gi 1GB 1Mib 1e3 1E3 1e-3 1e+3 1e 1E 1Ei 8Ei 1e1.5 \
        0x10 1_000 1,5 Gi m . - e3 1.2.3 --1 lots 007 1.0000000001Ki 9223372036854775807 １ 1\tm";
    let mut runner = proptest::test_runner::TestRunner::deterministic();
    let grammar = "[-+]?[0-9]{0,5}(\\.[0-9]{0,12})?([a-nKMGTPE]i?|[eE][-+]?[0-9])?";
    let generated = (0..400).map(|_| grammar.new_tree(&mut runner).unwrap().current());
    for text in table
        .split(' ')
        .chain(["", " 1 ", "1 Gi"])
        .map(str::to_owned)
        .chain(generated)
    {
        // Unlike a pod's resources, an emptyDir's limit is not rounded.
        let volumes = json!([{"name": "v", "emptyDir": {"sizeLimit": text}}]);
        let pod = json!({"metadata": {"name": "a"}, "spec": {"containers": [{"name": "a", "image": "a"}], "volumes": volumes}});
        let theirs = space
            .api
            .send("POST", &space.path("pods?dryRun=All"), &pod)
            .ok()
            .map(|pod| {
                let pod: Value = serde_json::from_str(&pod).unwrap();
                tfjob_api::Quantity::from_json(&pod["spec"]["volumes"][0]["emptyDir"]["sizeLimit"]).unwrap()
            });
        let ours = tfjob_api::Quantity::from_json(&text.as_str().into())
            .ok()
            .filter(|amount| !amount.is_negative());
        assert_eq!(ours, theirs, "{text:?}");
    }
}

#[test]
fn a_pod_field_that_is_newer_than_the_schema_is_kept_and_a_typo_is_not() {
    let space = space("new-fields");
    space.submit(&with_pod(
        tfjob("a", "Worker=1", ""),
        "quantumAffinity: {a: b}",
        "warpFactor: 9",
    ));
    let pod = space.get("tfjobs/a")["spec"]["tfReplicaSpecs"]["Worker"]["template"]["spec"].take();
    assert_eq!(
        json!([pod["quantumAffinity"], pod["containers"][0]["warpFactor"]]),
        json!([{"a": "b"}, 9])
    );
    space.await_object("pods/a-worker-0");
    let refusal = space
        .try_submit(&with_pod(tfjob("b", "Worker=1", ""), "nodeSelecter: {a: b}", ""), "")
        .unwrap_err();
    assert!(refusal.contains("did you mean nodeSelector?"), "{refusal}");
}

#[test]
fn kubectl_scale_is_judged_like_any_edit() {
    let space = space("scale");
    space.submit(&job(Kind::PyTorchJob, "a", "Master=1 Worker=1", "", ""));
    space.await_state("pytorchjobs/a", "Created Starting");
    let scale = |count| {
        space.shell.try_with(
            &format!("kubectl -n scale scale pytorchjob a --replicas {count} 2>&1"),
            "",
        )
    };
    assert!(scale(9999).unwrap_err().contains("the limit is 5000"));
    assert!(scale(0).unwrap_err().contains("must be at least 1"));
    assert!(scale(2).unwrap().contains("the whole job restarts at its new size"));
}

#[test]
fn references_without_a_name_pass_as_they_do_in_a_pod() {
    let space = space("nameless");
    let job = with_pod(tfjob("a", "Worker=1", ""), "imagePullSecrets: [{}]", "");
    space.shell.run_with("tfjob-operator check -", &job.to_string());
    space.submit(&job);
    assert_eq!(
        space.await_object("pods/a-worker-0")["spec"]["imagePullSecrets"],
        json!([{}])
    );
}

#[test]
fn a_bad_quantity_in_an_autoscalers_metric_is_refused() {
    let space = space("metric-quantity");
    let submit = |value: &str| {
        let metric = format!(
            "{{type: Pods, pods: {{metric: {{name: load}}, target: {{type: AverageValue, averageValue: {value}}}}}}}"
        );
        let fields = format!("elasticPolicy: {{minReplicas: 1, maxReplicas: 2, metrics: [{metric}]}}");
        space.try_submit(&job(Kind::PyTorchJob, "a", "Worker=1", "idle", &fields), "")
    };
    let refusal = submit("lots").unwrap_err();
    assert!(
        refusal.contains("metrics[0].pods.target.averageValue: \"lots\" is not a quantity"),
        "{refusal}"
    );
    submit("500m").unwrap();
    space.await_object("horizontalpodautoscalers/a");
}
