//! Real supervisors on loopback, for pods that have no node.

use crate::stage::Stage;
use crate::statistics::{Figures, median};
use serde_json::json;
use std::io::{self, BufRead, BufReader};
use std::process::{Command, Stdio};
use std::sync::Mutex;
use std::time::{Duration, Instant};
use tfjob_api::Kind;
use tfjob_e2e::shell::{Process, Shell};
use tfjob_e2e::space::Space;
use tfjob_e2e::{in_parallel, jobs, local, supervisor};
use tfjob_supervisor::{Settings, markers};

const SERVICE: &str = "supervisors";
const REST: Duration = Duration::from_secs(20);
const OUTPUT_BYTES: u64 = 2_000_000_000;

pub fn restart(stage: &mut Stage, count: usize) -> Figures {
    let port = local::reserve_port();
    stage.shell.run(&format!(
        "kubectl create secret generic {SERVICE}; kubectl create service clusterip {SERVICE} --tcp {port}"
    ));
    stage.restart_with(&format!(
        "--supervisor-service {SERVICE} --supervisor-bind-address 127.0.0.1:{port}"
    ));
    let space = Space::new(&stage.shell, "wide");
    let fields = "runPolicy: {supervise: true, restartScope: Job, services: PerJob}";
    let job = jobs::job(Kind::PyTorchJob, "a", &format!("Worker={count}"), "", fields);
    space.submit(&jobs::with_pod(job, "", "command: [sleep, '900']"));

    let (logs, log) = io::pipe().unwrap();
    let running = Mutex::new(Vec::new());
    in_parallel(&Vec::from_iter(0..count), |index| {
        let process = supervisor::start(&space, &format!("a-worker-{index}"), port, log.try_clone().unwrap());
        running.lock().unwrap().push(process);
    });
    let running = running.into_inner().unwrap();
    // Each connection causes a TokenReview, and a change of counts may wait for 10 s.
    stage.await_quiet(Duration::from_secs(11));

    let used = || running.iter().map(exact_cpu_seconds).sum::<f64>();
    let (before, controller_before) = (used(), stage.cpu_seconds().unwrap());
    std::thread::sleep(REST);
    let percent = |seconds: f64| 100. * seconds / REST.as_secs_f64();
    let at_rest = [
        percent(used() - before) / count as f64,
        percent(stage.cpu_seconds().unwrap() - controller_before),
    ];

    let program = space.shell.run(&format!("pgrep --parent {}", running[0].child.id()));
    let (requests, controller_before) = (stage.requests().len(), stage.cpu_seconds().unwrap());
    let start = Instant::now();
    space.shell.run(&format!("kill -KILL {program}"));
    let starts = BufReader::new(logs).lines().map(|line| line.unwrap() + "\n");
    let mut times = starts
        .filter(|line| *line == markers::attempt_begins(1))
        .map(|_| start.elapsed().as_secs_f64());
    let (first, last) = (times.next().unwrap(), times.nth(count - 2).unwrap());
    let controller_used = stage.cpu_seconds().unwrap() - controller_before;
    stage.await_quiet(Duration::from_secs(2));
    vec![
        ("from the crash until the barrier lifts, s", first),
        ("until all have started again, s", last),
        ("the controller's CPU for that, s", controller_used),
        ("requests", (stage.requests().len() - requests) as f64),
        ("the controller's peak memory, MiB", stage.peak_mib().unwrap()),
        ("the controller at rest, % of a core", at_rest[1]),
        ("a supervisor at rest, % of a core", at_rest[0]),
        (
            "a supervisor's peak memory, MiB",
            median(&mut Vec::from_iter(running.iter().map(Process::peak_mib))),
        ),
    ]
}

/// The CPU time of a process's first thread. A supervisor at rest uses less than the usual counters can show.
fn exact_cpu_seconds(process: &Process) -> f64 {
    let times = std::fs::read_to_string(format!("/proc/{}/schedstat", process.child.id())).unwrap();
    times.split(' ').next().unwrap().parse::<f64>().unwrap() / 1e9
}

pub fn output() -> Figures {
    // With no CA and no socket, the supervisor only passes the output on.
    let settings = json!({
        "controller": {"address": "127.0.0.1:1", "name": "none", "authority": "", "tokenPath": ""},
        "takesOrders": false, "socket": "/dev/null/none",
        "attempt": 0, "awaitsOrder": false, "graceSeconds": 30, "killSeconds": 30, "patienceSeconds": 60,
        "terminationMessagePath": "", "fallsBackToOutput": true,
    });
    let script = format!(
        "yes {} | head -c {OUTPUT_BYTES}; grep VmHWM /proc/$PPID/status >&2",
        "x".repeat(79)
    );
    let mut command = Command::new(Shell::built().join("tfjob-supervisor"));
    command
        .args(["run", "sh", "-c", &script])
        .env(Settings::VARIABLE, settings.to_string());
    let start = Instant::now();
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    assert_eq!(
        io::copy(&mut child.stdout.take().unwrap(), &mut io::sink()).unwrap(),
        OUTPUT_BYTES
    );
    let speed = OUTPUT_BYTES as f64 / 1e6 / start.elapsed().as_secs_f64();
    let peak = String::from_utf8(child.wait_with_output().unwrap().stderr).unwrap();
    let kib: f64 = peak
        .split_whitespace()
        .skip_while(|word| *word != "VmHWM:")
        .nth(1)
        .unwrap()
        .parse()
        .unwrap();
    vec![("MB a second", speed), ("peak memory, MiB", kib / 1024.)]
}
