//! TFJobs that train with real TensorFlow.

use super::*;

#[test]
#[ignore = "slow: run by `make test-all`"]
fn the_parameter_server_example_trains_and_its_servers_go() {
    let (_turn, space) = training("ps");
    submit_example(&space, "parameter-server", |_| {});
    assert_eq!(
        space.await_state("tfjobs/parameter-server", "Succeeded Completed")["status"]["restarts"],
        0
    );
    assert_learned(&space.log("parameter-server-chief-0"));
    space.await_names("pods", "parameter-server-chief-0 parameter-server-evaluator-0");
    space.await_names("services", "");
    assert!(
        space
            .log("parameter-server-evaluator-0")
            .contains("epoch 10 validation loss")
    );
}

#[test]
#[ignore = "slow: run by `make test-all`"]
fn the_parameter_server_example_survives_losing_a_worker_and_its_server() {
    let (_turn, space) = training("ps-faults");
    let chief = "parameter-server-chief-0";
    submit_example(&space, "parameter-server", |job| set_length(job, 25));
    space.await_log(chief, "epoch 2 loss");
    space.delete("pods/parameter-server-worker-1");
    let epochs = losses(&space.log(chief)).len();
    space.await_log(chief, &format!("epoch {} loss", epochs + 4));
    space.delete("pods/parameter-server-ps-0");
    assert_eq!(
        space.await_state("tfjobs/parameter-server", "Succeeded Completed")["status"]["disruptions"],
        2
    );
    let log = space.log(chief);
    assert!(
        log.contains("resumed after epoch") && log.contains("epoch 25 loss") && losses(&log).last() < Some(&1.),
        "{log}"
    );
}

#[test]
#[ignore = "slow: run by `make test-all`"]
fn a_crash_of_one_all_reduce_worker_is_one_retry() {
    let (_turn, space) = training("all-reduce-killed");
    submit_example(&space, "all-reduce", |job| {
        job["spec"]["runPolicy"]["services"] = "PerJob".into()
    });
    space.await_log("all-reduce-worker-0", "epoch 2 loss");
    space.await_names("services", "all-reduce");
    SHELL.run("hack/cluster kill-pod all-reduce-killed all-reduce-worker-1");
    let job = space.await_state("tfjobs/all-reduce", "Succeeded Completed");
    let fault = &job["status"]["history"][0];
    assert_eq!(retries(&job), [1, 0], "{:#}", job["status"]);
    assert_eq!(
        json!([fault["pod"], fault["exitCode"]]),
        json!(["all-reduce-worker-1", 137])
    );
    let resumed = space.log("all-reduce-worker-0");
    assert!(
        resumed.contains("attempt 1 resumed after epoch") && !resumed.contains("epoch 1 loss"),
        "{resumed}"
    );
}

#[test]
#[ignore = "slow: run by `make test-all`"]
fn three_all_reduce_workers_under_never_survive_an_eviction() {
    let (_turn, space) = training("all-reduce-never");
    submit_example(&space, "all-reduce", |job| {
        let workers = json!({"tfReplicaSpecs": {"Worker": {"replicas": 3, "restartPolicy": "Never"}}});
        job["spec"] = merged(
            job["spec"].take(),
            &merged(json!({"runPolicy": {"backoffLimit": 0}}), &workers),
        );
    });
    space.await_log("all-reduce-worker-0", "epoch 2 loss");
    evict(&space, "all-reduce-worker-1");
    let job = space.await_state("tfjobs/all-reduce", "Succeeded Completed");
    assert_eq!(retries(&job), [0, 1]);
    assert_eq!(job["status"]["history"][0]["reason"], "EvictionByEvictionAPI");
}

#[test]
#[ignore = "slow: run by `make test-all`"]
fn the_v1alpha2_example_trains_and_reads_back_in_both_versions() {
    let (_turn, space) = training("v1alpha2");
    submit_example(&space, "v1alpha2", |_| {});
    let current = space.await_state("tfjobs/v1alpha2", "Succeeded Completed");
    assert_learned(&space.log("v1alpha2-master-0"));
    let alpha = space
        .api
        .get("/apis/kubeflow.org/v1alpha2/namespaces/v1alpha2/tfjobs/v1alpha2");
    assert_eq!(
        (&alpha["spec"], &alpha["status"]["tfReplicaStatuses"]["Master"]),
        (&current["spec"], &json!({"succeeded": 1}))
    );
    space.await_that("pods/v1alpha2-ps-0", Value::is_null);
}

#[test]
#[ignore = "slow: run by `make test-all`"]
fn a_dynamic_worker_joins_in_mid_training() {
    let (_turn, space) = training("dynamic");
    submit_example(&space, "dynamic-workers", |_| {});
    space.await_log("dynamic-workers-worker-0", " loss ");
    space.patch(
        "tfjobs/dynamic-workers",
        json!({"spec": {"tfReplicaSpecs": {"Worker": {"replicas": 2}}}}),
    );
    let status = space.await_state("tfjobs/dynamic-workers", "Succeeded Completed")["status"].take();
    assert_eq!([&status["restarts"], &status["disruptions"]], [0, 0]);
    assert_learned(&space.log("dynamic-workers-chief-0"));
    let joined = space.await_log("dynamic-workers-worker-1", "final loss");
    assert!(!joined.contains("took 0 of"), "{joined}");
}
