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
    submit_example(&space, "pytorch-ddp", |job| {
        job["spec"]["runPolicy"]["services"] = "PerJob".into()
    });
    space.await_log("pytorch-ddp-master-0", "epoch 2 loss");
    SHELL.run("hack/cluster kill-pod ddp-killed pytorch-ddp-worker-0");
    assert_eq!(
        space.await_state("pytorchjobs/pytorch-ddp", "Succeeded Completed")["status"]["restarts"],
        1
    );
    let resumed = space.log("pytorch-ddp-master-0");
    assert!(resumed.contains("attempt 1 resumed after epoch"), "{resumed}");
    assert_eq!(losses(&resumed).last(), losses(&unbroken).last());
}

#[test]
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
