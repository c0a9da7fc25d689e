//! Jobs on two nodes, of which one loses power. Other tests' pods do not tolerate that node's taint.

use super::*;
use std::time::Instant;

static SECOND_NODE: Mutex<()> = Mutex::new(());

/// One test's use of the second node, which is left running.
pub struct SecondNode {
    _turn: MutexGuard<'static, ()>,
}

impl SecondNode {
    pub fn take() -> Self {
        let node = Self {
            _turn: SECOND_NODE.lock().unwrap_or_else(PoisonError::into_inner),
        };
        SHELL.run("kubectl wait node/node-2 --for condition=Ready --timeout 120s");
        node
    }

    fn power(&self, state: &str) {
        SHELL.run(&format!("hack/cluster power-{state} node-2"));
    }
}

impl Drop for SecondNode {
    fn drop(&mut self) {
        // It refuses if the node is on.
        let _ = SHELL.try_with("hack/cluster power-on node-2", "");
    }
}

/// Holds the job's pods back, so that the test can give each its first node. Replacements may run on either.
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
    let all_ready = format!("{0}/{0}", placement.len());
    let mut stored = space.await_that(job, |job| job["status"]["ready"] == all_ready);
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
}

#[test]
fn a_reboot_is_a_disruption() {
    let node = SecondNode::take();
    let (_guard, space) = shared("reboot");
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

#[test]
fn a_node_without_power_is_reported_given_up_and_holds_no_quota() {
    let node = SecondNode::take();
    let (_guard, space) = shared("power-cut");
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

#[test]
#[ignore = "slow: run by `make test-all`"]
fn the_all_reduce_example_reaches_the_same_result_through_a_reboot_and_a_power_cut() {
    let node = SecondNode::take();
    let (_turn, calm) = training("two-nodes");
    let job = "tfjobs/all-reduce";
    let first = "all-reduce-worker-0";
    let start = |space: &Space| {
        let submit = |edit: &dyn Fn(&mut Value)| {
            submit_example(space, "all-reduce", |job| {
                job["spec"]["runPolicy"]["lostNodeSeconds"] = 10.into();
                set_length(job, 20);
                edit(job);
            });
        };
        submit_spread(
            space,
            submit,
            job,
            &[(first, "local"), ("all-reduce-worker-1", "node-2")],
        );
    };
    start(&calm);
    calm.await_state(job, "Succeeded Completed");
    let unbroken = calm.log(first);
    assert_learned(&unbroken);

    for (name, comes_back) in [("two-nodes-reboot", true), ("two-nodes-power-cut", false)] {
        let space = Space::new(&SHELL, name);
        start(&space);
        space.await_log(first, "epoch 2 loss");
        node.power("off");
        if comes_back {
            node.power("on");
        }
        assert_eq!(
            retries(&space.await_state(job, "Succeeded Completed")),
            [0, 1],
            "{name}"
        );
        let resumed = space.log(first);
        assert!(resumed.contains("attempt 1 resumed after epoch"), "{resumed}");
        assert_eq!(losses(&resumed).last(), losses(&unbroken).last(), "{name}");
    }
}
