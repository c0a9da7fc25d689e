//! Hangs and silences of supervised jobs: when they are found, and whom their stacks blame.

use super::in_place::{ddp, view};
use super::*;
use crate::time::moment;
use tfjob_stacks::{Frame, PodStacks, RankId, Report, Stacks};

const ALL_LOG: [Step; 3] = [Log("master-0", "go"), Log("worker-0", "go"), Log("worker-1", "go")];
const BLAME: &str =
    "rank 1 (j-worker-0 on b) is in load_batch at data.py:21, while 2 ranks wait in all_reduce at train.py:88";

/// A job that has just written its last lines. The `stuck` ranks load a batch, and the others wait for them.
fn hanging(run_policy: Value, stuck: &[u32]) -> Scene {
    let mut scene = ddp(run_policy);
    for (number, pod) in (0..).zip(["master-0", "worker-0", "worker-1"]) {
        let innermost = match stuck.contains(&number) {
            true => Frame::new("load_batch", "/w/data.py", 21, "/w"),
            false => Frame::new("all_reduce", "/site-packages/torch/distributed/c10d.py", 5, "/w"),
        };
        let id = RankId {
            number: Some(number),
            ..RankId::default()
        };
        let stacks = Stacks::of_thread(vec![innermost, Frame::new("<module>", "/w/train.py", 88, "/w")]);
        scene.stacks.insert(pod, PodStacks::new(vec![(id, stacks)]));
    }
    scene.play(&ALL_LOG);
    scene
}

fn timeout() -> Value {
    json!({"stallTimeoutSeconds": 100})
}

fn kept_summary(scene: &Scene, key: Option<&String>) -> String {
    let json = scene.saved_logs[key.unwrap()].as_str().unwrap();
    serde_json::from_str::<Report>(json).unwrap().summary()
}

#[test]
fn a_hang_names_the_odd_rank_and_its_pod_alone_moves_to_another_node() {
    let mut scene = hanging(timeout(), &[1]);
    assert_eq!(
        (scene.play(&[Wait(99)]).summary().as_str(), scene.stack_reads),
        ("Running", 0)
    );
    assert_eq!(
        view(scene.play(&[Wait(1)])),
        "Restarting PodsStopping restarts=1 [stopping deleted stopping] new=0"
    );
    let fault = scene.status.history[0].clone();
    assert_eq!(
        json!([
            fault.pod,
            fault.node,
            fault.rank,
            fault.line,
            scene.status.avoided_nodes
        ]),
        json!(["j-worker-0", "b", 1, "data.py:21", ["b"]])
    );
    assert!(
        fault.cause.starts_with(BLAME) && scene.message().contains(BLAME),
        "{fault:?}"
    );
    assert_eq!(kept_summary(&scene, fault.stacks.as_ref()), BLAME);
    assert!(
        scene.saved_logs["fault-0.log"]
            .as_str()
            .unwrap()
            .starts_with("==> j-worker-0")
    );
    assert_eq!(
        view(scene.play(&[Recover, Recover])),
        "Running restarts=1 [1 1 1] new=1"
    );
    assert_eq!(scene.stack_reads, 3);
}

#[test]
fn nobody_is_blamed_without_an_odd_rank() {
    let mut mute = hanging(timeout(), &[]);
    mute.stacks.clear();
    for (mut scene, said) in [
        (
            hanging(timeout(), &[]),
            "all 3 ranks wait in all_reduce at train.py:88, so none stands out",
        ),
        (
            hanging(timeout(), &[0, 1]),
            "no rank stands out: 2 ranks are in load_batch",
        ),
        (mute, "no stack could be taken; 3 pods gave no stacks"),
    ] {
        assert_eq!(
            view(scene.play(&[Wait(100), Recover])),
            "Running restarts=1 [1 1 1] new=0"
        );
        let fault = &scene.status.history[0];
        assert!(fault.cause.starts_with(said), "{fault:?}");
        assert_eq!(
            json!([fault.pod, fault.node, fault.rank, scene.status.avoided_nodes]),
            json!(["", null, null, []])
        );
    }
}

#[test]
fn any_byte_is_a_sign_of_life_and_a_healthy_job_costs_no_request() {
    for run_policy in [timeout(), json!({})] {
        let mut scene = hanging(run_policy, &[1]);
        let healthy = scene.status.clone();
        scene.play(&[Wait(95), Redraw("worker-1")].repeat(30));
        assert_eq!((&scene.status, scene.log_reads, scene.stack_reads), (&healthy, 0, 0));
    }
}

#[test]
fn a_line_that_bypasses_the_supervisor_is_a_sign_of_life_too() {
    let mut scene = hanging(timeout(), &[1]);
    scene.bypasses_supervisors = true;
    scene.play(&[Wait(90), Log("master-0", "go")].repeat(5));
    assert_eq!((scene.summary().as_str(), scene.stack_reads), ("Running", 0));
    assert_eq!(scene.play(&[Wait(130)]).status.history[0].rank, Some(1));
}

#[test]
fn the_logs_decide_only_if_a_supervisor_stays_out_of_reach() {
    let mut scene = hanging(timeout(), &[1]);
    scene.play(&[CutOff("master-0")]);
    scene.play(&[Wait(90), Log("master-0", "go")].repeat(5));
    scene.play(&[Wait(90), Redraw("worker-0")].repeat(5));
    assert_eq!(scene.summary(), "Running");
    scene.play(&[Wait(130)]);
    let cause = &scene.status.history[0].cause;
    assert!(
        cause.contains("j-master-0 gave no stacks") && cause.contains("logged a line"),
        "{cause}"
    );
}

#[test]
fn a_long_silence_is_reported_with_its_stacks_and_stops_nothing() {
    let mut scene = hanging(json!({}), &[1]);
    let last_line = scene.now;
    assert_eq!(scene.play(&[Wait(599)]).summary(), "Running");
    assert_eq!(view(scene.play(&[Wait(1)])), "Running Silent [0 0 0] new=0");
    let silence = scene.status.silence.clone().unwrap();
    assert_eq!(silence.since.as_ref().map(moment), Some(last_line));
    assert_eq!(kept_summary(&scene, silence.stacks.as_ref()), BLAME);
    assert!(scene.message().ends_with(BLAME) && scene.status.evidence.is_some());

    let silent = scene.status.clone();
    scene.play(&[Wait(1000), Takeover, Wait(5000)]);
    assert_eq!(
        (&scene.status, scene.stack_reads, scene.count_events("Silent")),
        (&silent, 3, 1)
    );
    assert_eq!(scene.play(&[Redraw("master-0"), Wait(10)]).summary(), "Running");
    assert_eq!((&scene.status.silence, scene.status.history.len()), (&None, 0));
}

#[test]
fn a_long_timeout_is_announced_halfway_and_takes_fresh_stacks() {
    let mut scene = hanging(json!({"stallTimeoutSeconds": 3600}), &[1]);
    assert_eq!(scene.play(&[Wait(1799)]).summary(), "Running");
    assert_eq!(scene.play(&[Wait(1)]).summary(), "Running Silent");
    scene.play(&[Wait(1802), Recover, Recover]);
    assert_eq!((scene.summary().as_str(), scene.stack_reads), ("Running restarts=1", 6));
}

#[test]
fn a_pod_that_keeps_its_log_private_keeps_its_stacks_so() {
    let mut scene = hanging(timeout(), &[1]);
    scene
        .cached()
        .pods
        .values_mut()
        .for_each(|pod| std::sync::Arc::make_mut(pod).is_log_private = true);
    scene.play(&[Wait(100)]);
    assert_eq!((scene.status.history.len(), scene.stack_reads), (1, 0));
}

#[test]
fn downtime_runs_from_the_last_sign_of_life_until_the_program_works_again() {
    let recovering = |scene: &Scene| {
        let spent = scene.status.time_spent.as_ref().unwrap();
        (spent.recovering_seconds, spent.recoveries, spent.confirmed_recoveries)
    };
    let mut scene = hanging(timeout(), &[]);
    assert_eq!(recovering(scene.play(&[Wait(103), Recover, Wait(40)])), (103, 1, 0));
    assert_eq!(
        recovering(scene.play(&[Log("master-0", "loss 1"), Wait(9)])),
        (143, 1, 1)
    );

    // The loss that was printed before this fault shows nothing.
    let mut scene = ddp(json!({}));
    scene.play(&[
        Log("master-0", "loss 1"),
        Wait(5),
        Exit("worker-0", 1),
        Wait(4),
        Recover,
        Wait(30),
    ]);
    assert_eq!(recovering(&scene), (4, 1, 0));
    scene.status.trainer_status.get_or_insert_default().last_updated_time = Some(crate::time::stamp(scene.now));
    assert_eq!(recovering(scene.play(&[Wait(2)])), (34, 1, 1));
}

#[test]
fn a_job_that_fails_by_hanging_frees_its_gpus_at_once() {
    let mut scene = hanging(json!({"stallTimeoutSeconds": 100, "backoffLimit": 0}), &[1]);
    assert_eq!(scene.play(&[Wait(100)]).summary(), "Failed BackoffLimitExceeded");
    assert_eq!(scene.remains(), "services=0");
}
