//! `kubectl train`, as a user with only the `edit` role.

use super::*;
use tfjob_e2e::user::User;

pub const IN_SHELL: &str = "--kind tensorflow --image tfjob.test/shell:1";

#[test]
fn a_script_is_run_diagnosed_and_run_again() {
    let (_guard, space) = shared("day");
    let user = User::new(&space);
    user.write("work/lib/greeting.txt", "hello");
    user.write("work/go.sh", r#"echo "$(cat lib/greeting.txt) from $HOSTNAME" >out-$HOSTNAME; cat out-$HOSTNAME; printf '\033[2Jclean\n'
        case $HOSTNAME-$MODE in *-1-bad) echo "ValueError: try $JOB_ATTEMPT"; exit 1;; *-bad) trap exit TERM; sleep 999 & wait;; esac"#);
    let (code, _, errors) = user.try_run(&format!(
        "kubectl train run work --entry go.sh {IN_SHELL} --name a --workers 2 --retries 1 -e MODE=bad"
    ));
    assert!(
        code == 1 && errors.contains("Failed (BackoffLimitExceeded)") && errors.contains("ValueError: try 1"),
        "{errors}"
    );

    let story = user.run("kubectl train why a");
    println!("{errors}{story}");
    for part in [
        "yes            ValueError: try 0",
        "not retried    ValueError: try 1",
        "worker-1 Failed",
        "recovering",
        "kubectl train rerun tfjob/a",
    ] {
        assert!(story.contains(part), "{story}");
    }
    // The job will have no new pods, so the node that it came to avoid is not mentioned.
    assert_eq!(space.get("tfjobs/a")["status"]["avoidedNodes"], json!(["local"]));
    assert!(!story.contains("avoid"), "{story}");
    assert_eq!(
        user.run("kubectl train logs a --attempt 0"),
        "hello from a-worker-1\nclean\nValueError: try 0\n"
    );
    assert_eq!(
        user.run("kubectl train logs a --index 1 --tail 1"),
        "ValueError: try 1\n"
    );

    assert_eq!(
        user.run("kubectl train rerun a --name b -e MODE=good --detach"),
        "tfjob/b\n"
    );
    user.run("kubectl train delete a; kubectl train wait b");
    assert_eq!(user.run("kubectl train logs b"), "hello from b-worker-0\nclean\n");
    let all =
        "[worker-0] hello from b-worker-0\n[worker-0] clean\n[worker-1] hello from b-worker-1\n[worker-1] clean\n";
    assert_eq!(user.run("kubectl train logs tfjob/b --all"), all);
    let on_terminal = |variables| {
        user.run(&format!("TERM=xterm {variables} python3 -c 'import pty, sys; pty.spawn(sys.argv[1:])' kubectl train logs b --role worker"))
    };
    assert!(on_terminal("NO_COLOR=").contains("\x1b[36m[worker-0]") && !on_terminal("NO_COLOR=1").contains('\x1b'));

    user.run("kubectl train delete b");
    space.await_names("configmaps", "kube-root-ca.crt");
}

#[test]
fn a_fault_that_was_retried_is_not_blamed_when_the_deadline_passes() {
    let (_guard, space) = shared("late");
    let user = User::new(&space);
    let script = r#"[ "$JOB_ATTEMPT" != 0 ] || { echo "ValueError: once"; exit 1; }; echo working; idle"#;
    let policy = "runPolicy: {cleanPodPolicy: None, restartScope: Job}";
    space.submit(&job(Kind::TFJob, "a", "Worker=1:OnFailure", script, policy));
    space.await_log("a-worker-0", "working");
    space.patch("tfjobs/a", json!({"spec": {"runPolicy": {"activeDeadlineSeconds": 1}}}));
    space.await_reason("tfjobs/a", "DeadlineExceeded");

    let (code, out, errors) = user.try_run("kubectl train logs a");
    assert_eq!((code, out.as_str(), errors.as_str()), (0, "working\n", ""));
    let story = user.run("kubectl train why a");
    assert!(story.contains("yes            ValueError: once"), "{story}");
}

#[test]
fn a_manifests_job_outlives_ctrl_c_and_is_suspended_and_resumed() {
    let (_guard, space) = shared("manifest");
    let user = User::new(&space);
    let settings =
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "settings"}, "data": {"RATE": "0.1"}});
    let job = with_pod(
        job(Kind::TFJob, "a", "Master=1", "echo rate $RATE; idle", ""),
        "",
        "envFrom: [{configMapRef: {name: settings}}]",
    );
    user.write("job.yaml", &format!("{job}\n---\n{settings}"));
    let mut running = user.start("run", &format!("run -f '{}/job.yaml'", user.home.display()));
    eventually("the log is shown", || user.read("run.out") == "rate 0.1\n");
    SHELL.run(&format!("kill -INT {}", running.child.id()));
    assert_eq!(running.await_exit_code(), Some(130));
    let said = user.read("run.errors");
    assert!(
        said.contains("warning: spec.tfReplicaSpecs.Master") && said.contains("tfjob/a is still running"),
        "{said}"
    );

    space.await_state("tfjobs/a", "Running");
    user.run("kubectl train suspend a");
    space.await_state("tfjobs/a", "Suspended Suspended");
    user.run("kubectl train resume a");
    space.await_state("tfjobs/a", "Running");
}

/// A script that counts until it is stopped, and then prints how far this attempt got.
const COUNTER: &str = r#"n=0; trap 'echo "$JOB_ATTEMPT end $n"; exit 143' TERM
    until [ -e /gate/end-$JOB_ATTEMPT-$HOSTNAME ]; do echo "$JOB_ATTEMPT line $((n++))"; sleep 0.02; done
    echo "$JOB_ATTEMPT end $n"; exit $((JOB_ATTEMPT < 2))"#;

in_both_modes!(
    #[ignore = "slow: run by `make test-all`"]
    following_loses_and_repeats_no_line_and_waiting_goes_on_through_restarts_of_the_job_and_the_api_server
);

fn following_loses_and_repeats_no_line_and_waiting_goes_on_through_restarts_of_the_job_and_the_api_server(mode: Mode) {
    let (_guard, space) = mode.take("follow", &[Need::Operator]);
    let user = User::new(&space);
    space.submit(&gated(
        &space,
        Kind::TFJob,
        "a",
        "Worker=2",
        COUNTER,
        "successPolicy: AllWorkers, runPolicy: {restartScope: Job}",
    ));
    let mut following = user.start("logs", "logs a -f --all");
    let mut waiting = user.start("wait", "wait a");
    let await_lines = |attempt| {
        eventually("both count", || {
            (0..2).all(|index| {
                user.read("logs.out")
                    .contains(&format!("[worker-{index}] {attempt} line 50\n"))
            })
        })
    };
    await_lines(0);
    open(&space, "end-0-a-worker-1");
    await_lines(1);
    SHELL.run("hack/cluster restart-apiserver");
    let before = user.read("logs.out").len();
    eventually("the log goes on", || user.read("logs.out").len() > before);
    open(&space, "end-1-a-worker-0");
    await_lines(2);
    ["end-2-a-worker-0", "end-2-a-worker-1"]
        .into_iter()
        .for_each(|gate| open(&space, gate));
    assert_eq!([waiting.await_exit_code(), following.await_exit_code()], [Some(0); 2]);

    let log = user.read("logs.out");
    for prefix in (0..3).flat_map(|attempt| [0, 1].map(|index| format!("[worker-{index}] {attempt} "))) {
        let lines = Vec::from_iter(log.lines().filter_map(|line| line.strip_prefix(&prefix)));
        let count = lines.len() - 1;
        let expected = Vec::from_iter(
            (0..count)
                .map(|number| format!("line {number}"))
                .chain([format!("end {count}")]),
        );
        assert_eq!(lines, expected, "{prefix}");
    }
}

#[test]
#[ignore = "slow: run by `make test-all`"]
fn a_reader_that_pauses_while_the_log_is_rotated_loses_no_line_in_silence() {
    let (_turn, space) = take("paused-reader", &[Need::SecondNode]);
    let user = User::new(&space);
    // The kubelet checks every 10 seconds whether a log has passed 10 MiB.
    let script = "pass start; for ((n = 0; n < 45000; n++)); do printf '%01000d\\n' $n; ((n % 150)) || sleep 0.1; done";
    let job = gated(
        &space,
        Kind::TFJob,
        "a",
        "Worker=1",
        &format!("echo ready; {script}"),
        "",
    );
    space.submit(&with_pod(job, "nodeName: node-2, tolerations: [{key: spare}]", ""));
    let start = SHELL.state.join(format!("gate-{}/start", space.name));
    let reader = format!(
        "read -r _; touch '{}'; kubectl train wait a 2>/dev/null; cut -c 990-",
        start.display()
    );
    let (code, out, said) = user.try_run(&format!("set -o pipefail; kubectl train logs -f a | {{ {reader}; }}"));
    let numbers = Vec::from_iter(out.lines().map(|line| line.parse::<u32>().unwrap()));
    assert!(code == 0 && numbers.is_sorted_by(|a, b| a < b), "{said}");
    println!("{} lines; {said}", numbers.len());
    assert!(
        numbers.len() == 45_000 || (numbers.len() > 44_000 && said.contains("may be missing")),
        "{} lines; {said}",
        numbers.len()
    );
}

#[test]
fn following_shows_every_run_of_a_program_that_crashes_at_once() {
    let (_guard, space) = shared("instant");
    let user = User::new(&space);
    let script = "echo x >>/gate/$HOSTNAME; mapfile runs </gate/$HOSTNAME; echo run ${#runs[@]}; exit 1";
    for (name, scope) in [("in-place", "Replica"), ("new-pods", "Job")] {
        let job = gated(
            &space,
            Kind::TFJob,
            name,
            "Worker=1:OnFailure",
            script,
            &format!("runPolicy: {{backoffLimit: 2, restartScope: {scope}}}"),
        );
        user.write("job.json", &job.to_string());
        let (code, out, errors) = user.try_run("kubectl train run -f job.json");
        assert_eq!((code, out.as_str()), (1, "run 1\nrun 2\nrun 3\n"), "{name}: {errors}");
    }
}

#[test]
fn arguments_and_variables_reach_a_script_under_torchrun_unchanged() {
    let (_turn, space) = training("arguments");
    let user = User::new(&space);
    user.write(
        "show.py",
        "import json, os, sys; print(json.dumps([*sys.argv[1:], os.environ['NOTE']]))",
    );
    let arguments = [
        "two words",
        "it's \"so\"",
        "$(RANK)",
        "$$ ${local_rank} $(reboot)",
        "",
        "--n",
        "--",
        "é\n",
    ];
    let quoted = arguments
        .map(|argument| format!("'{}'", argument.replace('\'', r"'\''")))
        .join(" ");
    let out = user.run(&format!(
        "kubectl train run show.py --image tfjob.test/pytorch:1 -e 'NOTE=$(RANK)=$$' -- {quoted}"
    ));
    let received: Vec<String> = out
        .lines()
        .find_map(|line| serde_json::from_str(line).ok())
        .expect(&out);
    assert_eq!(received, [&arguments[..], &["$(RANK)=$$"]].concat());
}
