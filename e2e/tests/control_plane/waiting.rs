//! What a job reports when its pods cannot be created or cannot start.

use super::*;

#[test]
fn a_quota_is_reported_and_clears() {
    let space = space("quota");
    space.kubectl("create quota pods --hard pods=1");
    space.await_that("resourcequotas/pods", |quota| quota["status"]["used"]["pods"] == "0");
    space.submit(&tfjob("a", "Worker=2", ""));
    assert!(
        space
            .await_reason("tfjobs/a", "QuotaExceeded")
            .contains("exceeded quota: pods")
    );
    space.delete("resourcequotas/pods");
    ["a-worker-0", "a-worker-1"]
        .into_iter()
        .for_each(|pod| space.report(pod, None));
    space.await_state("tfjobs/a", "Running");
}

#[test]
fn a_name_in_use_is_reported_and_its_holder_left_alone() {
    let space = space("name-in-use");
    space.kubectl("run a-worker-0 --image other");
    space.submit(&tfjob("a", "Worker=1", ""));
    assert!(
        space
            .await_reason("tfjobs/a", "NameInUse")
            .contains("a Pod named a-worker-0")
    );
    assert_eq!(
        space.get("pods/a-worker-0")["metadata"]["labels"],
        json!({"run": "a-worker-0"})
    );
    space.delete("pods/a-worker-0");
    space.report("a-worker-0", None);
    space.await_state("tfjobs/a", "Running");
}

#[test]
fn an_invalid_template_fails_the_job_after_a_few_requests() {
    let space = space("invalid-template");
    space.submit(&with_pod(
        tfjob("a", "Worker=500", ""),
        "",
        "volumeMounts: [{name: data, mountPath: /data}]",
    ));
    let failed = space.await_state("tfjobs/a", "Failed InvalidTemplate");
    assert!(
        failed["status"]["message"]
            .as_str()
            .unwrap()
            .contains("volumeMounts[0].name: Not found: \"data\"")
    );
    space.await_names("services", "");
    let creates = r#""requestURI":"/api/v1/namespaces/invalid-template/pods?","verb":"create""#;
    assert!((1..=8).contains(&space.shell.read("audit.jsonl").matches(creates).count()));
}

/// The real controller manager tries to attach the volume, for a node that only exists as an object.
#[test]
fn a_volume_that_cannot_be_attached_is_explained() {
    let space = space("attach");
    let managed = json!({"volumes.kubernetes.io/controller-managed-attach-detach": "true"});
    space.api.write(
        "POST",
        "/api/v1/nodes",
        &json!({"metadata": {"name": "attach", "annotations": managed}}),
    );
    let mut claim = json!({"accessModes": ["ReadWriteOnce"], "storageClassName": ""});
    let mut volume = claim.clone();
    volume["capacity"] = json!({"storage": "1Gi"});
    volume["csi"] = json!({"driver": "disk.tfjob.test", "volumeHandle": "1"});
    space.api.write(
        "POST",
        "/api/v1/persistentvolumes",
        &json!({"metadata": {"name": "attach"}, "spec": volume}),
    );
    claim["resources"] = json!({"requests": {"storage": "1Gi"}});
    claim["volumeName"] = "attach".into();
    space.create(
        "persistentvolumeclaims",
        &json!({"metadata": {"name": "data"}, "spec": claim}),
    );
    space.await_that("persistentvolumeclaims/data", |claim| {
        claim["status"]["phase"] == "Bound"
    });

    let volumes = "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]";
    space.submit(&with_pod(
        tfjob("a", "Worker=1", ""),
        volumes,
        "volumeMounts: [{name: data, mountPath: /data}]",
    ));
    space.await_object("pods/a-worker-0");
    space.create(
        "pods/a-worker-0/binding",
        &json!({"metadata": {"name": "a-worker-0"}, "target": {"name": "attach"}}),
    );
    space.patch(
        "pods/a-worker-0/status",
        json!({"status": {"conditions": [
            {"type": "PodScheduled", "status": "True", "lastTransitionTime": "2026-01-01T00:00:00Z"},
            {"type": "PodReadyToStartContainers", "status": "False"},
        ]}}),
    );

    // The test reports a failure as a CSI driver's attacher would.
    let attachments = "/apis/storage.k8s.io/v1/volumeattachments";
    let name = space.until("an attachment", || {
        Some(
            space.api.get(attachments)["items"][0]["metadata"]["name"]
                .as_str()?
                .to_owned(),
        )
    });
    let failure = json!({"status": {"attached": false, "attachError": {"message": "the disk is in another zone"}}});
    space
        .api
        .write("PATCH", &format!("{attachments}/{name}/status"), &failure);
    assert!(
        space
            .await_reason("tfjobs/a", "PodSetupFailed")
            .contains("the disk is in another zone")
    );
}
