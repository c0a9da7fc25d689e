//! No pod runs outside its quota, whatever the author of its job does.

use super::*;

#[test]
fn a_labelled_job_waits_beside_a_stock_kueue() {
    let Some(queue) = Queue::new("peers-stock", Driver::Nothing, false) else {
        return;
    };
    queue.submit("a", "idle");
    assert!(
        queue
            .space
            .await_reason("tfjobs/a", "QueueNotSetUp")
            .contains("kueue.native=true")
    );
    assert!(queue.space.list("pods").is_empty());
}

/// Runs kubectl as a user who has the `edit` role in the namespace.
fn as_author(space: &Space, arguments: &str, file: &Value) -> Result<String, String> {
    SHELL.try_with(
        &format!("kubectl -n {} --as author {arguments}", space.name),
        &file.to_string(),
    )
}

fn add_author(space: &Space) {
    space.kubectl("create rolebinding author --clusterrole edit --user author");
    eventually("the author has rights", || {
        as_author(space, "get tfjobs", &Value::Null).is_ok()
    });
}

#[test]
fn no_edit_by_its_author_frees_a_native_job_from_its_queue() {
    let Some(queue) = Queue::new("peers-edits", Driver::Operator, false) else {
        return;
    };
    let space = &queue.space;
    add_author(space);
    let default = json!({"apiVersion": "kueue.x-k8s.io/v1beta2", "kind": "LocalQueue", "metadata": {"name": "default"}, "spec": {"clusterQueue": space.name}});
    space.create("localqueues", &default);
    queue.submit("holder", "idle");
    queue.await_running("holder");

    let mut file = queue.job("a", "idle");
    file["metadata"] = json!({"name": "a"});
    as_author(space, "create -f -", &file).unwrap();
    let edits = [
        "replace -f -",
        "label tfjob a kueue.x-k8s.io/queue-name-",
        "label tfjob a kueue.x-k8s.io/queue-name= --overwrite",
        r#"patch tfjob a --type merge -p '{"spec": {"runPolicy": {"suspend": true}}}'"#,
        r#"patch tfjob a --type merge -p '{"metadata": {"labels": null, "annotations": null}, "spec": {"runPolicy": {"suspend": false}}}'"#,
    ];
    let try_all = || {
        let allowed = edits.map(|edit| as_author(space, edit, &file).is_ok());
        assert!(as_author(space, "delete workloads --all", &file).is_err());
        allowed
    };
    assert_eq!(try_all(), [true; 5]);

    let webhook = "deployments -l app.kubernetes.io/component=webhook,app.kubernetes.io/name=tfjob-operator";
    let scale = |count| {
        SHELL.run(&format!(
            "kubectl -n {} scale {webhook} --replicas {count}",
            operators_namespace()
        ))
    };
    let is_webhook_up = || space.try_submit(&queue.job("trial", ""), "dryRun=All").is_ok();
    scale(0);
    eventually("the webhook is down", || !is_webhook_up());
    let allowed = try_all();
    scale(2);
    assert_eq!(allowed, [false, false, false, true, false]);
    eventually("the webhook is up", is_webhook_up);

    space.patch("tfjobs/a", json!({"spec": {"runPolicy": {"suspend": false}}}));
    queue.await_lack_of_quota("a");
    assert!(space.get("tfjobs/a")["status"]["startTime"].is_null());
    space.await_names("pods", "holder-worker-0 holder-worker-1");
    space.delete("tfjobs/holder");
    queue.await_running("a");
}

#[test]
fn a_job_must_name_a_queue_where_kueue_manages_all_jobs() {
    let Some(queue) = Queue::new("peers-managed", Driver::Operator, false) else {
        return;
    };
    if !SHELL
        .run("kubectl get validatingadmissionpolicies -o name")
        .contains("-needs-queue")
    {
        return println!("LEFT OUT: this test needs manageJobsWithoutQueueName, in Kueue and in the chart");
    }
    let space = &queue.space;
    add_author(space);
    let mut file = queue.job("a", "idle");
    for labels in [json!({}), json!({"kueue.x-k8s.io/queue-name": ""})] {
        file["metadata"]["labels"] = labels;
        assert!(
            as_author(space, "create -f -", &file)
                .unwrap_err()
                .contains("must name a Kueue queue")
        );
    }
    as_author(
        space,
        "create -f -",
        &merged(file.clone(), &json!({"spec": {"runPolicy": {"suspend": true}}})),
    )
    .unwrap();
    assert!(
        as_author(space, "replace -f -", &file)
            .unwrap_err()
            .contains("must name a Kueue queue")
    );
    assert!(space.list("pods").is_empty());
    as_author(space, "replace -f -", &queue.job("a", "idle")).unwrap();
    queue.await_running("a");
}

#[test]
fn pods_that_outlive_a_native_job_hold_its_quota_and_can_be_preempted() {
    let Some(queue) = Queue::new("peers-leftover", Driver::Operator, false) else {
        return;
    };
    let space = &queue.space;
    let policy = json!({"spec": {"successPolicy": "", "runPolicy": {"cleanPodPolicy": "None"}}});
    space.submit(&merged(queue.job("a", "case $HOSTNAME in *-1) idle;; esac"), &policy));
    space.await_state("tfjobs/a", "Succeeded Completed");
    queue.submit("b", "idle");
    queue.await_lack_of_quota("b");
    space.kubectl(&format!("label tfjob b kueue.x-k8s.io/priority-class={}", space.name));
    queue.await_running("b");
    space.await_names("pods", "a-worker-0 b-worker-0 b-worker-1");
}
