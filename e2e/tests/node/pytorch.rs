use super::*;

#[test]
fn the_ddp_example_restarts_as_a_whole_and_reaches_the_same_result() {
    let (_turn, calm) = training("ddp");
    submit_example(&calm, "pytorch-ddp", |_| {});
    calm.await_state("pytorchjobs/pytorch-ddp", "Succeeded Completed");
    let unbroken = calm.log("pytorch-ddp-master-0");
    assert_learned(&unbroken);
    assert!(unbroken.contains("on 2 processes"));

    let space = Space::new(&SHELL, "ddp-killed");
    submit_example(&space, "pytorch-ddp", |job| job["spec"]["runPolicy"]["services"] = "PerJob".into());
    space.await_log("pytorch-ddp-master-0", "epoch 2 loss");
    SHELL.run("hack/cluster kill-pod ddp-killed pytorch-ddp-worker-0");
    assert_eq!(space.await_state("pytorchjobs/pytorch-ddp", "Succeeded Completed")["status"]["restarts"], 1);
    let resumed = space.log("pytorch-ddp-master-0");
    assert!(resumed.contains("attempt 1 resumed after epoch"), "{resumed}");
    assert_eq!(losses(&resumed).last(), losses(&unbroken).last());
}

#[test]
fn a_worker_waits_for_a_master_that_is_a_minute_late() {
    let (_guard, space) = shared("late-master");
    // A pod that is not scheduled has no address, so its name does not even resolve.
    submit_example(&space, "pytorch-ddp", |job| {
        set_length(job, 2);
        job["spec"]["pytorchReplicaSpecs"]["Master"]["template"]["spec"]["schedulingGates"] = json!([{"name": "late"}]);
    });
    let worker = space.await_that("pods/pytorch-ddp-worker-0", |pod| pod["status"]["phase"] == "Running");
    assert!(worker["spec"]["initContainers"].is_null());
    // The delay is the fault itself.
    std::thread::sleep(std::time::Duration::from_secs(60));
    space.patch("pods/pytorch-ddp-master-0", json!({"spec": {"schedulingGates": null}}));
    let status = space.await_state("pytorchjobs/pytorch-ddp", "Succeeded Completed")["status"].take();
    assert_eq!([&status["restarts"], &status["disruptions"]], [0, 0]);
}

#[test]
fn the_elastic_example_is_resized_with_kubectl_scale() {
    let ((_turn, space), first) = (training("elastic"), "pytorch-elastic-worker-0");
    submit_example(&space, "pytorch-elastic", |_| {});
    space.await_log(first, "on 1 processes");
    space.kubectl("scale pytorchjob pytorch-elastic --replicas 2");
    space.await_log(first, "on 2 processes");
    space.kubectl("scale pytorchjob pytorch-elastic --replicas 1");
    let status = space.await_state("pytorchjobs/pytorch-elastic", "Succeeded Completed")["status"].take();
    assert_eq!([&status["restarts"], &status["disruptions"]], [0, 0]);
    let log = space.log(first);
    assert_learned(&log);
    assert!(log.lines().any(|line| line.starts_with("epoch 60 ") && line.ends_with("on 1 processes")), "{log}");
}
