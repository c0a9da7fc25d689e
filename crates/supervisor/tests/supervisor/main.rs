//! Tests of the supervisor as a process, with real programs under it.

mod harness;
mod stacks;

use harness::Pod;
use std::fs;
use std::net::TcpListener;
use std::process::{Command, Stdio};
use tfjob_supervisor::markers;
use tfjob_supervisor::protocol::{Exit, Order, Program};

/// The end of a script that runs until it is stopped.
const IDLE: &str = "echo >started-$JOB_ATTEMPT; sleep 100 & wait";

fn is_ready(program: &Program) -> bool {
    matches!(program, Program::Ready(_))
}

fn has_exited(program: &Program) -> bool {
    matches!(program, Program::Exited(_))
}

fn exit(code: u8, message: &str) -> Exit {
    Exit {
        code,
        message: message.into(),
    }
}

#[test]
fn the_program_has_the_same_arguments_environment_folder_signals_and_exit_code() {
    let pod = Pod::passive();
    let script = r#"printf '[%s]' "$@"; pwd; env | sort; trap -p PIPE TERM CHLD; grep SigBlk /proc/self/status; ls /proc/self/fd; cat; echo oops >&2; exit 7"#;
    let words = ["bash", "-c", script, "name", "", "a b", "$HOME", "--", "é"];
    let mut bare = Command::new(words[0]);
    bare.args(&words[1..]).current_dir(pod.path(""));
    harness::set_environment(&mut bare);
    let [bare, supervised] = [bare, pod.command(&words)].map(|mut command| {
        command
            .stdin(fs::File::open(pod.path("token")).unwrap())
            .output()
            .unwrap()
    });
    assert_eq!(supervised, bare);
    assert_eq!(bare.status.code(), Some(7));
    assert_eq!(pod.start("kill -SEGV $$").finish().0, 139);

    let missing = pod.command(&["no-such-program"]).output().unwrap();
    assert_eq!(missing.status.code(), Some(128));
    assert!(String::from_utf8_lossy(&missing.stderr).contains(r#"exec: "no-such-program": executable file not found"#));
}

#[test]
fn no_byte_of_output_that_redraws_nothing_is_lost_or_changed() {
    let pod = Pod::passive();
    let bytes = std::iter::repeat_with(|| fastrand::u8(..)).filter(|byte| *byte != b'\r');
    let bytes = Vec::from_iter(bytes.take(20_000_000));
    fs::write(pod.path("data"), &bytes).unwrap();
    let output = pod
        .command(&["bash", "-c", "cat data & cat data >&2; wait"])
        .output()
        .unwrap();
    assert!(output.stdout == bytes && output.stderr == bytes);
}

#[test]
fn a_program_starts_again_only_when_it_is_told_to_and_the_log_shows_where() {
    let pod = Pod::new();
    let running = pod
        .start(r#"printf "try $JOB_ATTEMPT"; [ $JOB_ATTEMPT = 0 ] && echo mine >message; exit $((3 - JOB_ATTEMPT))"#);
    let mut controller = pod.accept();
    assert_eq!(
        controller.await_report(0, has_exited).program,
        Program::Exited(exit(3, "mine\n"))
    );
    controller.order(Order::Start(1));
    controller.order(Order::Prepare(2));
    controller.order(Order::Start(1));
    controller.await_report(2, is_ready);
    assert_eq!(controller.output(), "try 0");

    // A new leader learns the whole state.
    drop(controller);
    let mut controller = pod.accept();
    controller.await_report(2, is_ready);
    controller.order(Order::Start(2));
    assert_eq!(
        controller.await_report(2, has_exited).program,
        Program::Exited(exit(1, "try 2"))
    );
    assert_eq!(controller.output(), "try 2");
    [Order::Prepare(2), Order::Start(2), Order::Release]
        .into_iter()
        .for_each(|order| controller.order(order));
    assert_eq!(running.finish(), (1, "try 0\ntry 2".into(), markers::attempt_begins(2)));
}

#[test]
fn a_long_termination_message_keeps_its_end_as_under_the_kubelet() {
    let pod = Pod::new();
    let _running = pod.start("printf 'first%05000d' 7 >message; exit 1");
    let program = pod.accept().await_report(0, has_exited).program;
    assert_eq!(program, Program::Exited(exit(1, &format!("{:04096}", 7))));
}

#[test]
fn orphans_that_hold_a_port_or_shared_memory_are_gone_before_the_next_attempt() {
    let pod = Pod::new();
    fs::write(pod.path("shm/from-an-init-container"), "").unwrap();
    let orphan = r#"import os, signal, socket, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
server = socket.create_server(("127.0.0.1", 0))
os.fork()
open("port", "w").write(f"{server.getsockname()[1]}\n")
time.sleep(100)"#;
    let _running = pod.start(&format!(
        "ls shm >seen-$JOB_ATTEMPT; mkdir shm/a; touch shm/a/b shm/c; (setsid python3 -c '{orphan}' &); {IDLE}"
    ));
    let mut controller = pod.accept();
    let port: u16 = pod.await_file("port").trim().parse().unwrap();
    assert!(TcpListener::bind(("127.0.0.1", port)).is_err());
    controller.order(Order::Prepare(1));
    assert!(!controller.await_report(1, is_ready).is_stuck);
    TcpListener::bind(("127.0.0.1", port)).unwrap();
    controller.order(Order::Start(1));
    assert_eq!(pod.await_file("seen-1"), "from-an-init-container\n");
}

#[test]
fn a_program_has_its_grace_and_is_then_killed() {
    for (on_signal, grace_seconds, code) in [("echo saved; exit 0", 600, 0), ("echo saved; sleep 100", 2, 137)] {
        let mut pod = Pod::new();
        pod.settings.grace_seconds = grace_seconds;
        let _running = pod.start(&format!("trap '{on_signal}' TERM; {IDLE}"));
        let mut controller = pod.accept();
        pod.await_file("started-0");
        controller.order(Order::Prepare(1));
        let Program::Ready(Some(exit)) = controller.await_report(1, is_ready).program else {
            panic!()
        };
        assert_eq!((exit.code, controller.output()), (code, "saved\n".into()));
    }
}

#[test]
fn a_program_that_both_the_controller_and_the_kubelet_stop_gets_one_sigterm() {
    let pod = Pod::new();
    let mut running =
        pod.start("trap 'echo TERM | tee term' TERM; trap 'exit 0' WINCH; echo >started; while :; do sleep 0.05; done");
    let mut controller = pod.accept();
    pod.await_file("started");
    controller.order(Order::Prepare(1));
    pod.await_file("term");
    running.signal("TERM");
    running.signal("WINCH");
    assert_eq!(running.finish(), (143, "TERM\n".into(), String::new()));
    assert_eq!(
        fs::read_to_string(pod.path("message")).unwrap(),
        markers::BETWEEN_ATTEMPTS
    );
}

#[test]
fn after_a_signal_from_outside_the_container_ends_with_its_program() {
    for signal in ["TERM", "HUP", "USR1"] {
        let pod = Pod::new();
        let mut running = pod.start(&format!("trap 'echo got it; exit 0' {signal}; {IDLE}"));
        pod.await_file("started-0");
        running.signal(signal);
        assert_eq!(running.finish(), (0, "got it\n".into(), String::new()), "{signal}");
    }
}

#[test]
fn with_no_controller_the_program_runs_on_and_the_pod_then_ends_with_its_code() {
    for was_connected in [false, true] {
        let mut pod = Pod::new();
        pod.settings.patience_seconds = 1;
        let running = pod.start("sleep 2; echo done; exit 5");
        if was_connected {
            pod.accept().await_report(0, |_| true);
        }
        assert_eq!(running.finish(), (5, "done\n".into(), String::new()));
        let message = fs::read_to_string(pod.path("message")).unwrap();
        assert_eq!(markers::split_time_held(&message).0, "done\n\n");
        assert!(!was_connected || markers::split_time_held(&message).1 >= 1, "{message}");
    }
}

#[test]
fn a_replacement_that_never_gets_its_order_starts_nothing_and_does_not_succeed() {
    let mut pod = Pod::new();
    (
        pod.settings.attempt,
        pod.settings.awaits_order,
        pod.settings.patience_seconds,
    ) = (3, true, 1);
    assert_eq!(pod.start("echo started").finish(), (143, String::new(), String::new()));
    assert_eq!(
        fs::read_to_string(pod.path("message")).unwrap(),
        markers::BETWEEN_ATTEMPTS
    );
}

/// A traced process cannot be reaped until its tracer lets go, which looks like one that is stuck in a driver.
#[test]
fn a_process_that_cannot_be_killed_is_reported_and_nothing_starts_beside_it() {
    let mut pod = Pod::new();
    pod.settings.kill_seconds = 1;
    let allow_tracing = "ctypes.CDLL(None).prctl(0x59616D61, ctypes.c_ulong(-1))";
    let running = pod.start(&format!(
        r#"python3 -c 'import ctypes, os, time; {allow_tracing}; print(os.getpid(), flush=True); time.sleep(100)' >pid & {IDLE}"#
    ));
    let mut controller = pod.accept();
    let pid = pod.await_file("pid");
    let seize = format!(
        "import ctypes, sys; print(ctypes.CDLL(None).ptrace(0x4206, {pid}, 0, 0), flush=True); sys.stdin.read()"
    );
    let mut tracer = Command::new("python3");
    tracer
        .args(["-c", &seize])
        .stdin(Stdio::piped())
        .stdout(fs::File::create(pod.path("traced")).unwrap());
    let mut tracer = tracer.spawn().unwrap();
    assert_eq!(pod.await_file("traced"), "0\n", "this test needs ptrace");

    controller.order(Order::Prepare(1));
    assert!(controller.await_report(1, is_ready).is_stuck);
    controller.order(Order::Start(1));
    controller.order(Order::Release);
    assert_eq!(running.finish().0, 143);
    assert!(!pod.path("started-1").exists());
    tracer.wait().unwrap();
}
