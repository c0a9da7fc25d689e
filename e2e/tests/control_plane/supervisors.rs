//! The port for supervisors, with real tokens. Any program in a pod can read its pod's token.

use super::*;
use rustls::{ClientConnection, StreamOwned};
use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::process::Stdio;
use std::time::{Duration, Instant};
use tfjob_e2e::supervisor::{self, AUDIENCE, token};

const SUPERVISED: &str = "runPolicy: {supervise: true, restartScope: Job}";

struct Client(BufReader<StreamOwned<ClientConnection, TcpStream>>);

impl Client {
    fn connect() -> Self {
        let api = tfjob_e2e::api::Api::from_kubeconfig(&OPERATOR.shell.state.join("admin.kubeconfig"));
        let secret = api.get("/api/v1/namespaces/tfjob-system/secrets/tfjob-operator-supervisors");
        let name = "tfjob-operator-supervisors.tfjob-system.svc".try_into().unwrap();
        let session = ClientConnection::new(tfjob_e2e::tls::trusting(&secret), name).unwrap();
        let stream = TcpStream::connect(("127.0.0.1", OPERATOR.controller.supervisor_port)).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        Self(BufReader::new(StreamOwned::new(session, stream)))
    }

    fn with(token: &str) -> Self {
        let mut client = Self::connect();
        client.send(json!({"hello": {"token": token}}));
        client
    }

    /// The controller may have closed the connection already.
    fn send(&mut self, line: impl std::fmt::Display) {
        let _ = self.0.get_mut().write_all(format!("{line}\n").as_bytes());
    }

    /// Returns None once the controller has closed the connection.
    fn next(&mut self) -> Option<String> {
        let mut line = String::new();
        match self.0.read_line(&mut line) {
            Err(error) if error.kind() == std::io::ErrorKind::WouldBlock => panic!("the connection stays open"),
            read => read.ok().filter(|length| *length > 0).map(|_| line),
        }
    }

    fn is_heard(&mut self, message: impl std::fmt::Display) -> bool {
        self.send(message);
        self.next().is_some()
    }
}

fn report(attempt: u32, program: Value) -> Value {
    json!({"report": {"report": {"attempt": attempt, "program": program, "isStuck": false, "isSignalled": false}, "age": 0, "since": 0}})
}

fn crash() -> Value {
    report(0, json!({"exited": {"code": 9, "message": "\u{1b}[2Jforged"}}))
}

fn submit_idle(space: &Space, name: &str, fields: &str) {
    space.submit(&tfjob(name, "Worker=2", fields));
    (0..2).for_each(|index| space.report(&format!("{name}-worker-{index}"), None));
}

/// Runs a job under real supervisors. Its first attempt crashes, and its second must begin in the same pods.
fn restart_in_place(space: &Space) {
    let script = "case $HOSTNAME-$JOB_ATTEMPT in *-1-0) echo 'KeyError: 7'; exit 1;; esac; sleep 300 & wait";
    space.submit(&job(Kind::TFJob, "healthy", "Worker=2", script, SUPERVISED));
    let pods = ["healthy-worker-0", "healthy-worker-1"];
    pods.iter().for_each(|pod| space.report(pod, None));
    let _running = pods.map(|pod| supervisor::start(space, pod, OPERATOR.controller.supervisor_port, Stdio::null()));
    let job = space.await_that("tfjobs/healthy", |job| {
        job["status"]["restarts"] == 1 && job["status"]["state"] == "Running"
    });
    assert_eq!(job["status"]["history"][0]["cause"], "KeyError: 7");
    assert_eq!(job["status"]["ledger"]["restartsInPlace"], 1);
}

#[test]
fn a_token_speaks_for_its_own_pod_alone() {
    let space = space("supervisor-tokens");
    submit_idle(&space, "a", SUPERVISED);
    submit_idle(&space, "plain", "");
    let bare = json!({"metadata": {"name": "bare"}, "spec": {"containers": [{"name": "a", "image": "a"}]}});
    space.create("pods", &bare);
    let own = token(&space, "a-worker-0", AUDIENCE);
    for stranger in [
        "nonsense".to_owned(),
        space
            .kubectl(&format!("create token default --audience {AUDIENCE}"))
            .trim()
            .to_owned(),
        token(&space, "a-worker-0", "https://kubernetes.default.svc"),
        token(&space, "plain-worker-0", AUDIENCE),
        token(&space, "bare", AUDIENCE),
    ] {
        assert!(!Client::with(&stranger).is_heard(crash()));
    }
    assert!(!Client::connect().is_heard(crash()));
    assert!(!Client::with(&own).is_heard(json!({"hello": {"token": token(&space, "a-worker-1", AUDIENCE)}})));
    assert!(
        space
            .list("tfjobs")
            .values()
            .all(|job| job["status"]["history"].is_null())
    );

    let mut forged = crash();
    forged["report"]["report"]["pod"] = "a-worker-1".into();
    let mut client = Client::with(&own);
    assert!(client.is_heard(forged));
    let job = space.await_that("tfjobs/a", |job| job["status"]["history"].is_array());
    let fault = &job["status"]["history"][0];
    assert_eq!(
        json!([fault["pod"], fault["exitCode"], fault["cause"]]),
        json!(["a-worker-0", 9, "[2Jforged"])
    );
}

#[test]
fn junk_closes_its_own_connection_and_changes_nothing() {
    let space = space("supervisor-junk");
    submit_idle(&space, "a", SUPERVISED);
    let own = token(&space, "a-worker-0", AUDIENCE);
    for junk in [
        "\0\u{7f}GET / HTTP/1.1".to_owned(),
        "[".repeat(20_000),
        "x".repeat(10 << 20),
        report(0, json!({"exited": {"code": 256, "message": ""}})).to_string(),
        json!({"output": {"bytes": u64::MAX}}).to_string(),
        json!({"output": {"bytes": 1}}).to_string(),
    ] {
        assert!(!Client::with(&own).is_heard(&junk), "{junk:.40}");
    }
    let mut extreme = report(0, json!("running"));
    (extreme["report"]["age"], extreme["report"]["since"]) = (u32::MAX.into(), i64::MIN.into());
    assert!(Client::with(&own).is_heard(extreme));
    assert!(Client::with(&own).is_heard(report(u32::MAX, json!("stopping"))));

    restart_in_place(&space);
    assert_eq!(space.await_state("tfjobs/a", "Running")["status"]["restarts"], 0);
}

#[test]
fn a_pod_that_floods_the_port_is_slowed_down_and_another_job_restarts_meanwhile() {
    let space = space("supervisor-flood");
    submit_idle(&space, "loud", SUPERVISED);
    let start = Instant::now();
    let mut client = Client::with(&token(&space, "loud-worker-0", AUDIENCE));
    let mut heard = 0;
    std::thread::scope(|scope| {
        let healthy = scope.spawn(|| restart_in_place(&space));
        while !healthy.is_finished() || heard < 50 {
            assert!(client.is_heard(report(0, json!(["running", "stopping"][heard % 2]))));
            heard += 1;
        }
    });
    assert!(heard as u64 <= 16 * (start.elapsed().as_secs() + 2), "{heard}");
}
