//! PyTorchJobs that run real PyTorch, through crashes and changes of size.

use super::*;

#[test]
fn one_crash_among_four_ranks_is_one_retry() {
    let (_turn, space) = training("ddp-killed");
    submit_example(&space, "pytorch-ddp", |job| {
        set_length(job, 10);
        job["spec"]["runPolicy"] = json!({"backoffLimit": 2, "services": "PerJob"});
        job["spec"]["pytorchReplicaSpecs"]["Worker"]["replicas"] = 3.into();
    });
    space.await_log("pytorch-ddp-master-0", "epoch 2 loss");
    SHELL.run("hack/cluster kill-pod ddp-killed pytorch-ddp-worker-1");
    let job = space.await_state("pytorchjobs/pytorch-ddp", "Succeeded Completed");
    assert_eq!(retries(&job), [1, 0]);
    assert_eq!(job["status"]["history"][0]["pod"], "pytorch-ddp-worker-1");
    let resumed = space.log("pytorch-ddp-master-0");
    assert!(
        resumed.contains("attempt 1 resumed after epoch") && resumed.contains("on 4 processes"),
        "{resumed}"
    );
}

#[test]
fn a_resized_job_has_one_size_for_all() {
    let (_turn, space) = shared("resized");
    space.submit(&job(
        Kind::PyTorchJob,
        "a",
        "Master=1 Worker=1",
        "echo size $WORLD_SIZE; idle",
        "",
    ));
    space.await_state("pytorchjobs/a", "Running");
    space.patch(
        "pytorchjobs/a",
        json!({"spec": {"pytorchReplicaSpecs": {"Worker": {"replicas": 2}}}}),
    );
    for pod in ["a-master-0", "a-worker-0", "a-worker-1"] {
        space.await_log(pod, "size 3");
    }
    assert_eq!(retries(&await_recovery(&space, "pytorchjobs/a", 1)), [0, 1]);
}

#[test]
#[ignore = "slow: run by `make test-all`"]
fn the_elastic_example_is_resized_with_kubectl_scale() {
    let (_turn, space) = training("elastic");
    let first = "pytorch-elastic-worker-0";
    submit_example(&space, "pytorch-elastic", |_| {});
    space.await_log(first, "on 1 processes");
    space.kubectl("scale pytorchjob pytorch-elastic --replicas 2");
    space.await_log(first, "on 2 processes");
    space.kubectl("scale pytorchjob pytorch-elastic --replicas 1");
    let status = space.await_state("pytorchjobs/pytorch-elastic", "Succeeded Completed")["status"].take();
    assert_eq!([&status["restarts"], &status["disruptions"]], [0, 0]);
    let log = space.log(first);
    assert_learned(&log);
    assert!(
        log.lines()
            .any(|line| line.starts_with("epoch 60 ") && line.ends_with("on 1 processes")),
        "{log}"
    );
}

#[test]
fn an_elastic_job_with_one_service_finds_its_rendezvous_host() {
    let (_turn, space) = training("elastic-one-service");
    submit_example(&space, "pytorch-elastic", |job| {
        job["spec"]["runPolicy"]["services"] = "PerJob".into()
    });
    space.await_log("pytorch-elastic-worker-0", "on 1 processes");
}
