//! Stacks and signs of life, with this machine's own Python.

use crate::harness::{Connection, PATIENCE, Pod};
use std::fs;
use std::time::Instant;
use tfjob_stacks::{Comparison, Location, PodSample, PodStacks, Report};

/// Rank 1 waits for a lock that its thread holds, and the others sleep.
const RANK: &str = r#"import os, threading, time
password = "hunter" + "2"
lock = threading.Lock()
def hold():
    lock.acquire(); time.sleep(1000)
def step():
    lock.acquire()
if os.environ["RANK"] == "1":
    threading.Thread(target=hold, daemon=True).start()
    while not lock.locked(): pass
    step()
time.sleep(1000)
"#;

fn report(json: &[u8]) -> Report {
    let location = Location {
        pod: "p".into(),
        node: "n".into(),
    };
    let mut comparison = Comparison::new(false);
    comparison.add(&location, PodStacks::from_json(json));
    comparison.finish()
}

fn await_summary(controller: &mut Connection, expected: &str) {
    let start = Instant::now();
    loop {
        let summary = report(&controller.stacks()).summary();
        if summary.ends_with(expected) {
            return;
        }
        assert!(start.elapsed() < PATIENCE, "{summary}");
    }
}

#[test]
fn the_controller_and_a_user_get_each_ranks_stack_and_no_value() {
    let pod = Pod::passive();
    fs::write(pod.path("train.py"), RANK).unwrap();
    let _running = pod.start("for n in 0 1 2; do RANK=$n LOCAL_RANK=$n python3 train.py hunter2 & done; wait");
    let blame = "rank 1 (p on n) is in step at train.py:7, while 2 ranks are in <module> at train.py:12";
    await_summary(&mut pod.accept(), blame);

    let json = pod.invocation("stacks", &["0"]).output().unwrap().stdout;
    let report = report(&json);
    assert_eq!(report.summary(), blame);
    assert_eq!(report.groups[0].stacks.helpers[0].frames[0].to_string(), "train.py:5");
    assert!(!String::from_utf8(json).unwrap().contains("hunter"));

    let sample = pod.invocation("stacks", &["1"]).output().unwrap().stdout;
    let ranks = PodSample::from_json(&sample).unwrap().ranks;
    let lines = ranks.iter().map(|rank| rank.busiest.as_ref().unwrap().line.as_str());
    assert_eq!(Vec::from_iter(lines), ["train.py:12", "train.py:7", "train.py:12"]);
}

#[test]
fn a_program_that_is_not_python_or_is_stopped_is_reported_as_such() {
    let stops_itself = "python3 -c 'import os; os.kill(os.getpid(), 19)' & wait";
    for (script, expected) in [
        ("sleep 1000 & wait", "cannot be read (sleep is not Python)"),
        (stops_itself, "is stopped by a signal in <module> at <string>:1"),
    ] {
        let pod = Pod::passive();
        let _running = pod.start(script);
        await_summary(&mut pod.accept(), expected);
    }
}

#[test]
fn a_byte_with_no_line_end_is_a_sign_of_life_and_a_loss_shows_work() {
    let pod = Pod::passive();
    let gate = "pass() { until [ -e $1 ]; do sleep 0.05; done; }";
    let running = pod.start(&format!(
        "{gate}; pass dot; printf .; pass loss; echo ' loss 0.5'; echo 'loss 0.4'; pass end"
    ));
    let mut controller = pod.accept();
    controller.await_activity(|activity| activity.silent_for >= 1);
    fs::write(pod.path("dot"), "").unwrap();
    controller.await_activity(|activity| activity.silent_for == 0 && activity.working_for.is_none());
    fs::write(pod.path("loss"), "").unwrap();
    controller.await_activity(|activity| activity.working_for.is_some());
    fs::write(pod.path("end"), "").unwrap();
    assert_eq!(running.finish(), (0, ". loss 0.5\nloss 0.4\n".into(), String::new()));
}

#[test]
fn a_bar_that_has_halted_still_reaches_the_log() {
    let pod = Pod::passive();
    let _running = pod.start(r"printf '\r[1]\r[2]\r[3]'; sleep 1000 & wait");
    let (mut controller, start) = (pod.accept(), Instant::now());
    while controller.output() != "\r[1]\r[3]\n" {
        assert!(start.elapsed() < PATIENCE, "{:?}", controller.output());
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
}
