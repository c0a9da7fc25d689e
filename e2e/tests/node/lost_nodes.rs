//! Jobs on two nodes, of which one loses power. Other tests' pods do not tolerate that node's taint.

use super::*;
use std::time::Instant;

in_both_modes!(
    #[ignore = "slow: run by `make test-all`"]
    a_reboot_is_a_disruption,
    #[ignore = "slow: run by `make test-all`"]
    a_node_without_power_is_reported_given_up_and_holds_no_quota,
);

/// Submits a job with scheduling gates, to place each of its first pods. Replacement pods may run on either node. In a
/// job that restarts in place they have a gate too.
fn submit_spread(space: &Space, submit: impl FnOnce(&dyn Fn(&mut Value)), job: &str, placement: &[(&str, &str)]) {
    let set_gates = |job: &mut Value, gates: Value| {
        for spec in pod_specs(job) {
            spec["schedulingGates"] = gates.clone();
            spec["tolerations"] = json!([{"key": "spare"}]);
        }
    };
    submit(&|job| set_gates(job, json!([{"name": "place"}])));
    for (pod, node) in placement {
        let pod = format!("pods/{pod}");
        space.await_object(&pod);
        space.patch(
            &pod,
            json!({"spec": {"nodeSelector": {"kubernetes.io/hostname": node}, "schedulingGates": null}}),
        );
    }
    // The job's own count of ready pods may lag for as long as an example trains.
    for (pod, _) in placement {
        space.await_that(&format!("pods/{pod}"), |pod| pod["status"]["phase"] == "Running");
    }
    let mut stored = space.get(job);
    // A change to the template would keep the job from restarting in place.
    if space.supervises && stored["spec"]["runPolicy"]["restartScope"] == "Job" {
        return;
    }
    set_gates(&mut stored, json!([]));
    space.patch(job, json!({"spec": stored["spec"]}));
}

fn submit_idle(space: &Space, name: &str, policy: &str, fields: &str) {
    let job = with_pod(
        tfjob(name, &format!("Worker=2:{policy}"), fields),
        "terminationGracePeriodSeconds: 3",
        "",
    );
    let submit = |edit: &dyn Fn(&mut Value)| {
        let mut job = job;
        edit(&mut job);
        space.submit(&job);
    };
    let [first, second] = [0, 1].map(|index| format!("{name}-worker-{index}"));
    submit_spread(
        space,
        submit,
        &format!("tfjobs/{name}"),
        &[(&first, "local"), (&second, "node-2")],
    );
    space.await_that(&format!("tfjobs/{name}"), |job| job["status"]["ready"] == "2/2");
}

fn a_reboot_is_a_disruption(mode: Mode) {
    let (node, space) = mode.take("reboot", &[Need::SecondNode]);
    let cases = [("replaced", "Never"), ("restarted", "OnFailure")];
    for (name, policy) in cases {
        submit_idle(&space, name, policy, "runPolicy: {backoffLimit: 0}");
    }
    node.power("off");
    node.power("on");
    for (name, _) in cases {
        let job = await_recovery(&space, &format!("tfjobs/{name}"), 1);
        assert_eq!(retries(&job), [0, 1]);
        assert_eq!(job["status"]["lastFailure"]["reason"], "ContainerLost");
    }
}

fn a_node_without_power_is_reported_given_up_and_holds_no_quota(mode: Mode) {
    let (node, space) = mode.take("power-cut", &[Need::SecondNode]);
    submit_idle(&space, "patient", "Never", "");
    submit_idle(
        &space,
        "impatient",
        "Never",
        "runPolicy: {lostNodeSeconds: 5, backoffLimit: 0}",
    );
    node.power("off");
    let start = Instant::now();
    let row = space.await_reason("tfjobs/patient", "NodeUnreachable");
    println!("MEASURED: a power cut was reported after {:.0?}", start.elapsed());
    assert!(row.contains("node node-2") && row.contains("patient-worker-1"), "{row}");

    assert_eq!(retries(&await_recovery(&space, "tfjobs/impatient", 1)), [0, 1]);
    assert_eq!(space.get("pods/impatient-worker-1")["spec"]["nodeName"], "local");

    space.patch("tfjobs/patient", json!({"spec": {"runPolicy": {"suspend": true}}}));
    let job = space.await_that("tfjobs/patient", |job| {
        job["status"]["replicaStatuses"]["Worker"] == json!({})
    });
    assert_eq!(summary(&job), "Suspended NodeUnreachable");
    node.power("on");
    space.await_state("tfjobs/patient", "Suspended Suspended");
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    Crash,
    Eviction,
    Reboot,
    PowerCut,
}

fn survive(kind: Kind, example: &str, replicas: [&str; 2], faults: &[Fault]) {
    survive_in(Mode::Plain, kind, example, replicas, faults);
}

/// Trains an example on two nodes with no spare retry: once undisturbed, and once for each fault of its second pod.
fn survive_in(mode: Mode, kind: Kind, example: &str, replicas: [&str; 2], faults: &[Fault]) {
    let name = format!("{example}-on-two-nodes");
    let (node, calm) = mode.take(&name, &[Need::Processors, Need::SecondNode]);
    let job = &format!("{}/{example}", kind.profile().plural);
    let [first, second] = &replicas.map(|replica| format!("{example}-{replica}"));
    let start = |space: &Space, fault: Option<Fault>| {
        let submit = |edit: &dyn Fn(&mut Value)| {
            submit_example(space, example, |job| {
                job["spec"]["runPolicy"] = json!({"backoffLimit": u8::from(fault == Some(Fault::Crash))});
                if mode == Mode::Supervised {
                    json_patch::merge(
                        &mut job["spec"]["runPolicy"],
                        &json!({"supervise": true, "restartScope": "Job"}),
                    );
                }
                // By default a job waits for a silent node to come back.
                if fault == Some(Fault::PowerCut) {
                    job["spec"]["runPolicy"]["lostNodeSeconds"] = 10.into();
                }
                set_length(job, 24);
                edit(job);
            });
        };
        submit_spread(space, submit, job, &[(first, "local"), (second, "node-2")]);
    };
    start(&calm, None);
    assert_eq!(retries(&calm.await_state(job, "Succeeded Completed")), [0, 0]);
    let unbroken = calm.log(first);
    assert_learned(&unbroken);

    for &fault in faults {
        let mut space = Space::new(&SHELL, &format!("{}-{fault:?}", calm.name).to_lowercase());
        space.supervises = calm.supervises;
        start(&space, Some(fault));
        space.await_log(first, "epoch 2 loss");
        let (began, before) = (Instant::now(), fingerprints(&space));
        match fault {
            Fault::Crash => _ = space.kubectl(&format!("exec {second} -- sh -c '{KILL_PYTHON}'")),
            Fault::Eviction => evict(&space, second),
            Fault::Reboot => ["off", "on"].into_iter().for_each(|state| node.power(state)),
            Fault::PowerCut => node.power("off"),
        }
        if space.supervises && fault != Fault::Crash {
            let replacement = format!("pods/{second}");
            space.await_that(&replacement, |pod| pod["spec"]["schedulingGates"].is_array());
            space.patch(&replacement, json!({"spec": {"schedulingGates": null}}));
        }
        let ended = space.await_state(job, "Succeeded Completed");
        println!("MEASURED: {example} ended {:.0?} after its {fault:?}", began.elapsed());
        let history = &ended["status"]["history"];
        assert_eq!(
            retries(&ended),
            [fault == Fault::Crash, fault != Fault::Crash].map(i64::from),
            "{fault:?}: {history:#}"
        );
        let after = fingerprints(&space);
        let replaced = before.iter().filter(|pod| !after.contains(pod)).count();
        assert_eq!(
            replaced,
            if mode == Mode::Plain {
                2
            } else {
                usize::from(fault != Fault::Crash)
            },
            "{fault:?}"
        );
        assert_eq!(history[0]["pod"], **second, "{fault:?}: {history:#}");
        assert_eq!(
            history[0]["reason"] == "EvictionByEvictionAPI",
            fault == Fault::Eviction,
            "{history:#}"
        );
        assert_eq!(losses(&space.log(first)).last(), losses(&unbroken).last(), "{fault:?}");
    }
}

/// Kills the newest Python process, which is the one that trains.
const KILL_PYTHON: &str = "for own in /proc/[0-9]*; do [[ $own/exe -ef /usr/local/bin/python ]] && ((${own#/proc/} > pid)) && pid=${own#/proc/}; done; kill -9 $pid";
const WORKERS: [&str; 2] = ["worker-0", "worker-1"];
const MASTER_AND_WORKER: [&str; 2] = ["master-0", "worker-0"];
const BOTH: &[Fault] = &[Fault::Eviction, Fault::Reboot];

#[test]
#[ignore = "slow: run by `make test-all`"]
fn ddp_reaches_the_same_result_through_an_eviction_and_a_reboot() {
    survive(Kind::PyTorchJob, "pytorch-ddp", MASTER_AND_WORKER, BOTH);
}

#[test]
#[ignore = "slow: run by `make test-all`"]
fn all_reduce_reaches_the_same_result_through_an_eviction_and_a_reboot() {
    survive(Kind::TFJob, "all-reduce", WORKERS, BOTH);
}

#[test]
#[ignore = "slow: run by `make test-all`"]
fn all_reduce_reaches_the_same_result_through_a_power_cut() {
    survive(Kind::TFJob, "all-reduce", WORKERS, &[Fault::PowerCut]);
}

#[test]
#[ignore = "slow: run by `make test-all`"]
fn jax_reaches_the_same_result_through_an_eviction_and_a_reboot() {
    survive(Kind::JAXJob, "jax", WORKERS, BOTH);
}

#[test]
#[ignore = "slow: run by `make test-all`"]
fn xgboost_reaches_the_same_result_through_an_eviction_and_a_reboot() {
    survive(Kind::XGBoostJob, "xgboost", MASTER_AND_WORKER, BOTH);
}

const ALL_THREE: &[Fault] = &[Fault::Crash, Fault::Eviction, Fault::Reboot];

#[test]
#[ignore = "slow: run by `make test-all`"]
fn ddp_restarts_in_place_through_a_crash_an_eviction_and_a_reboot() {
    survive_in(
        Mode::Supervised,
        Kind::PyTorchJob,
        "pytorch-ddp",
        MASTER_AND_WORKER,
        ALL_THREE,
    );
}

#[test]
#[ignore = "slow: run by `make test-all`"]
fn all_reduce_restarts_in_place_through_a_crash_an_eviction_and_a_reboot() {
    survive_in(Mode::Supervised, Kind::TFJob, "all-reduce", WORKERS, ALL_THREE);
}
