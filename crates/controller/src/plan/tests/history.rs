//! Tests the cause that a failure reports, `status.history`, saved logs and avoided nodes.

use super::*;

const LOST_PEER: &str = "RuntimeError: Connection closed by peer";

/// Returns a line for each entry, such as `0 j-worker-0 KeyError: 1 charged fault-0.log`.
fn history(scene: &Scene) -> Vec<String> {
    let entries = scene.status.history.iter().map(|fault| {
        let cost = if fault.charged { "charged" } else { "free" };
        let cause = if fault.cause.is_empty() {
            &fault.reason
        } else {
            &fault.cause
        };
        format!(
            "{} {} {cause} {cost} {}",
            fault.attempt,
            fault.pod,
            fault.log.as_deref().unwrap_or("-")
        )
    });
    entries.collect()
}

fn message(scene: &Scene) -> &str {
    scene.status.message.as_deref().unwrap_or_default()
}

#[test]
fn the_message_has_the_cause_and_the_pod_that_showed_it() {
    let busy = "KeyError: 'old'\n1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n11\n12\n13\n14\n15\n16";
    for (own, peer, code, expected) in [
        (
            "KeyError: 1\nbye",
            "ValueError: 2",
            1,
            "pod j-worker-0 exited with code 1 (Error): KeyError: 1",
        ),
        (LOST_PEER, "KeyError: 2", 1, "pod j-worker-1 failed: KeyError: 2"),
        (
            LOST_PEER,
            busy,
            1,
            "pod j-worker-0 exited with code 1 (Error): RuntimeError: Connection closed by peer",
        ),
        (
            "last words",
            "",
            139,
            "(Error): it was killed by SIGSEGV; its last lines: last words",
        ),
        // The pod's termination message is the program's own, since the log does not end in it.
        ("step 1", "", 1, "(Error): last words"),
        (
            "",
            "KeyError: 2",
            1,
            "pod j-worker-0 exited with code 1 (Error): last words",
        ),
    ] {
        let mut scene = with_logs("Worker=2:Never", json!({}));
        scene.play(&[Log("worker-0", own), Log("worker-1", peer), Exit("worker-0", code)]);
        assert!(message(&scene).ends_with(expected), "{}", message(&scene));
    }
}

#[test]
fn the_history_keeps_the_first_fault_and_the_latest_with_their_logs() {
    let mut scene = with_logs("Worker=2", json!({"restartScope": "Job"}));
    scene.play(&[
        Log("worker-1", "KeyError: first"),
        Exit("worker-1", 1),
        Recover,
        Delete("worker-0"),
        Recover,
    ]);
    assert_eq!(
        history(&scene),
        [
            "0 j-worker-1 KeyError: first charged fault-0.log",
            "1 j-worker-0 PodDeleted free -"
        ]
    );
    for attempt in 2..30 {
        scene
            .logs
            .insert("j-worker-0".into(), (format!("ValueError: {attempt}"), 0));
        scene.play(&[Exit("worker-0", 1), Recover]);
    }
    let faults = &scene.status.history;
    assert_eq!(
        Vec::from_iter(faults.iter().map(|fault| fault.attempt)),
        [0, 21, 22, 23, 24, 25, 26, 27, 28, 29]
    );
    assert!(
        faults
            .iter()
            .all(|fault| scene.saved_logs[fault.log.as_ref().unwrap()] == fault.cause)
    );
    assert_eq!(scene.saved_logs.as_object().unwrap().len(), 10);
}

#[test]
fn peers_that_follow_a_fault_add_no_entry_and_few_reads() {
    let mut scene = with_logs("Worker=40:ExitCode", json!({}));
    (0..3).for_each(|_| _ = scene.play(&[Recover]));
    scene.play(&[Log("worker-3", "KeyError: 1"), Exit("worker-3", 143)]);
    assert_eq!(scene.log_reads, 8);
    scene.play(&[
        Log("worker-4", LOST_PEER),
        Exit("worker-4", 143),
        Plan,
        Log("worker-5", "OSError: disk"),
        Exit("worker-5", 143),
    ]);
    assert_eq!(
        history(&scene),
        [
            "0 j-worker-3 KeyError: 1 charged fault-0.log",
            "0 j-worker-5 OSError: disk charged fault-1.log"
        ]
    );
}

#[test]
fn a_log_that_is_unreadable_private_or_off_limits_changes_no_outcome() {
    let mut unreadable = with_logs("Worker=1:Never", json!({}));
    let mut off_limits = Scene::running(Kind::TFJob, "Worker=1:Never", json!({}));
    let mut private = with_logs("Worker=1:Never", json!({}));
    private.change("worker-0", |pod, _| {
        pod.object["spec"]["containers"] = json!([{"name": "tensorflow", "terminationMessagePolicy": "File"}])
    });
    private.play(&[Takeover]);
    for (scene, reads) in [(&mut unreadable, 1), (&mut off_limits, 0), (&mut private, 0)] {
        scene.play(&[Exit("worker-0", 1)]);
        assert_eq!(
            (scene.summary().as_str(), scene.log_reads),
            ("Failed ReplicaFailed", reads)
        );
        assert_eq!(history(scene), ["0 j-worker-0 last words charged -"]);
    }
}

#[test]
fn later_pods_prefer_to_avoid_a_node_that_failed_twice_or_was_lost() {
    let fail_on = |node| [Place("worker-0", node, 0), Exit("worker-0", 143), Recover];
    let mut scene = with_logs("Worker=1:ExitCode", json!({"lostNodeSeconds": 0}));
    scene.watches_nodes = true;
    scene.restart_controller();
    scene
        .play(&[fail_on("a"), fail_on("b")].concat())
        .play(&[Place("worker-0", "b", 0), Delete("worker-0"), Recover]);
    assert!(scene.status.avoided_nodes.is_empty() && scene.pods["worker-0"].object["spec"]["affinity"].is_null());
    scene
        .play(&fail_on("a"))
        .play(&[Place("worker-0", "c", 0), Silence("c"), Recover]);
    assert_eq!(scene.status.avoided_nodes, ["a", "c"]);
    let term = |node| json!({"weight": 100, "preference": {"matchFields": [{"key": "metadata.name", "operator": "NotIn", "values": [node]}]}});
    let preferred = json!({"preferredDuringSchedulingIgnoredDuringExecution": [term("a"), term("c")]});
    assert_eq!(
        scene.pods["worker-0"].object["spec"]["affinity"],
        json!({"nodeAffinity": preferred})
    );
}

#[test]
fn an_exception_is_found_and_kept_however_much_follows_it() {
    let traceback =
        "step 1\nTraceback (most recent call last):\n  File \"a.py\", line 9, in <module>\nKeyError: 'label'\n";
    for (lines_after, reads) in [(0, 1), (10, 1), (9000, 2)] {
        let mut scene = with_logs("Worker=1", json!({}));
        let log = format!("{traceback}{}", "closing a file\n".repeat(lines_after));
        scene.logs.insert("j-worker-0".into(), (log, scene.now));
        scene.play(&[Exit("worker-0", 1)]);
        let fault = &scene.status.history[0];
        assert_eq!(
            (fault.cause.as_str(), fault.lines_to_cause, scene.log_reads),
            ("KeyError: 'label'", (lines_after > 0).then_some(4), reads)
        );
        let kept = scene.saved_logs["fault-0.log"].as_str().unwrap();
        assert!(kept.starts_with(traceback) && kept.len() <= 32 << 10);
    }
}
