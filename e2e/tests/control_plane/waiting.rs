use super::*;

#[test]
fn a_quota_is_reported_and_clears() {
    let space = space("quota");
    space.kubectl("create quota pods --hard pods=1");
    space.await_that("resourcequotas/pods", |quota| quota["status"]["used"]["pods"] == "0");
    space.submit(&tfjob("a", "Worker=2", ""));
    assert!(space.await_reason("tfjobs/a", "QuotaExceeded").contains("exceeded quota: pods"));
    space.delete("resourcequotas/pods");
    ["a-worker-0", "a-worker-1"].into_iter().for_each(|pod| space.report(pod, None));
    space.await_state("tfjobs/a", "Running");
}

#[test]
fn a_name_in_use_is_reported_and_its_holder_left_alone() {
    let space = space("name-in-use");
    space.kubectl("run a-worker-0 --image other");
    space.submit(&tfjob("a", "Worker=1", ""));
    assert!(space.await_reason("tfjobs/a", "NameInUse").contains("a Pod named a-worker-0"));
    assert_eq!(space.get("pods/a-worker-0")["metadata"]["labels"], json!({"run": "a-worker-0"}));
    space.delete("pods/a-worker-0");
    space.report("a-worker-0", None);
    space.await_state("tfjobs/a", "Running");
}

#[test]
fn an_invalid_template_fails_the_job_after_a_few_requests() {
    let space = space("invalid-template");
    space.submit(&with_pod(tfjob("a", "Worker=500", ""), "", "volumeMounts: [{name: data, mountPath: /data}]"));
    let failed = space.await_state("tfjobs/a", "Failed InvalidTemplate");
    assert!(failed["status"]["message"].as_str().unwrap().contains("volumeMounts[0].name: Not found: \"data\""));
    space.await_names("services", "");
    let creates = r#""requestURI":"/api/v1/namespaces/invalid-template/pods","verb":"create""#;
    assert!((1..=8).contains(&space.shell.read("audit.jsonl").matches(creates).count()));
}
