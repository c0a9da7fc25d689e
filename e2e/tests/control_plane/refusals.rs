//! Jobs whose children the API server refuses for a while.

use super::*;
use tfjob_e2e::jobs::summary;

fn set_quota(space: &Space, resource: &str, amount: &str) {
    let quota = json!({"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "team"}, "spec": {"hard": {resource: amount}}});
    space
        .shell
        .run_with(&format!("kubectl -n {} apply -f -", space.name), &quota.to_string());
    space.await_that("resourcequotas/team", |quota| {
        quota["status"]["hard"][resource] == amount && quota["status"]["used"][resource].is_string()
    });
}

#[test]
fn jobs_that_wait_for_one_quota_become_whole_in_turn() {
    let space = space("quota-line");
    set_quota(&space, "count/pods", "0");
    let names = ["a", "b", "c", "d", "e", "f"];
    for name in names {
        space.submit(&job(Kind::PyTorchJob, name, "Master=1 Worker=2", "", ""));
        space.await_reason(&format!("pytorchjobs/{name}"), "QuotaExceeded");
    }
    for room in 1..=3 {
        set_quota(&space, "count/pods", &room.to_string());
        eventually("the room is taken", || space.list("pods").len() == room);
    }
    for name in &names[..2] {
        space.await_names("pods", &format!("{name}-master-0 {name}-worker-0 {name}-worker-1"));
        assert_eq!(summary(&space.get("pytorchjobs/f")), "Created QuotaExceeded");
        space.delete(&format!("pytorchjobs/{name}"));
    }
}

#[test]
fn of_two_jobs_of_one_name_one_runs_and_the_other_says_why_it_does_not() {
    let space = space("one-name");
    let both = [Kind::TFJob, Kind::PyTorchJob];
    tfjob_e2e::in_parallel(&both, |kind| space.submit(&job(*kind, "a", "Worker=30", "", "")));
    let owners = |plural| {
        let children = space.list(plural).into_values();
        Vec::from_iter(children.map(|child| child["metadata"]["ownerReferences"][0]["kind"].clone()))
    };
    let winner = space.until("one job to have every name", || {
        let owners = [owners("pods"), owners("services")].concat();
        both.into_iter()
            .find(|kind| owners == vec![json!(kind.to_string()); 60])
    });
    let loser = both.into_iter().find(|kind| *kind != winner).unwrap();
    space.await_that(&format!("{}/a", loser.profile().plural), |job| {
        let message = job["status"]["message"].as_str().unwrap_or_default();
        job["status"]["reason"] == "NameInUse" && message.contains(&format!("belongs to another {winner},"))
    });
}

#[test]
fn a_server_is_replaced_while_a_worker_waits_for_a_gpu() {
    let space = space("gpu-quota");
    set_quota(&space, "requests.nvidia.com/gpu", "1");
    let mut job = tfjob("a", "PS=1 Worker=2", "");
    job["spec"]["tfReplicaSpecs"]["Worker"]["template"]["spec"]["containers"][0]["resources"] =
        json!({"limits": {"nvidia.com/gpu": 1}});
    space.submit(&job);
    space.await_reason("tfjobs/a", "QuotaExceeded");
    let lost = space.await_object("pods/a-ps-0")["metadata"]["uid"].take();
    space.delete("pods/a-ps-0");
    space.await_that("pods/a-ps-0", |pod| pod.is_object() && pod["metadata"]["uid"] != lost);
}

#[test]
fn a_wrong_limit_range_only_delays_a_replacement() {
    let space = space("limit-range");
    space.submit(&with_pod(
        tfjob("a", "Worker=1", ""),
        "",
        "resources: {requests: {cpu: 2}}",
    ));
    space.report("a-worker-0", None);
    space.await_state("tfjobs/a", "Running");
    let limits = json!([{"type": "Container", "default": {"cpu": "1"}}]);
    space.create(
        "limitranges",
        &json!({"metadata": {"name": "wrong"}, "spec": {"limits": limits}}),
    );
    let probe = "run probe --image a --dry-run=server -o jsonpath={..limits.cpu}";
    eventually("the LimitRange is in force", || space.kubectl(probe) == "1");
    space.delete("pods/a-worker-0");
    assert!(space.await_reason("tfjobs/a", "CreateRefused").contains("cpu limit"));
    space.delete("limitranges/wrong");
    space.report("a-worker-0", None);
    space.await_state("tfjobs/a", "Running");
}
