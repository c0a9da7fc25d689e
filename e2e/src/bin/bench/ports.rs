//! Floods of the controller's progress port, and how they delay the pods of a job in another namespace.

use crate::stage::{Stage, names};
use crate::statistics::{Figures, median};
use serde_json::json;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};
use tfjob_api::{Kind, progress};
use tfjob_e2e::space::Space;
use tfjob_e2e::{jobs, local, tls};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;

const SERVICE: &str = "progress";
/// How long a flood lasts: twice the duration of the leader's Lease.
const FLOOD: Duration = Duration::from_secs(30);
const LAUNCHES: usize = 30;

/// Restarts the controller with its progress server on, and returns that server's port.
fn open_port(stage: &mut Stage) -> u16 {
    rlimit::increase_nofile_limit(u64::MAX).unwrap();
    let port = local::reserve_port();
    stage.shell.run(&format!("kubectl create secret generic {SERVICE}"));
    stage.restart_with(&format!(
        "--progress-service {SERVICE} --progress-bind-address 127.0.0.1:{port}"
    ));
    stage.launch_one("restarted", "Worker=1");
    port
}

/// Submits small jobs throughout `period`, and returns the seconds until each had its pods and Services.
fn launches(stage: &Stage, prefix: &str, period: Duration) -> Vec<f64> {
    let start = Instant::now();
    let launch = |(number, name): (u32, String)| {
        // The odd factor keeps the jobs out of step with a rate limit that is renewed each second.
        let due = (period * number / LAUNCHES as u32).mul_f64(1.037);
        std::thread::sleep(due.saturating_sub(start.elapsed()));
        stage.launch_one(&name, "PS=1 Worker=4")
    };
    (0..).zip(names(prefix, LAUNCHES)).map(launch).collect()
}

/// Times small jobs, first alone and then while `clients` copies of `client` each run in a loop.
fn beside<F>(stage: &Stage, clients: usize, client: impl Fn() -> F + Clone + Send + 'static) -> Figures
where
    F: Future<Output = std::io::Result<()>> + Send,
{
    let leader = || {
        stage
            .shell
            .run("kubectl get lease tfjob-operator -o jsonpath='{.spec.holderIdentity} {.spec.leaseTransitions}'")
    };
    let (mut quiet, first_leader) = (launches(stage, "quiet", FLOOD / 3), leader());
    let cpu = stage.cpu_seconds().unwrap();
    // The flood has its own runtime, or it would delay the requests that are being timed.
    let flood = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(1)
        .enable_all()
        .build()
        .unwrap();
    for client in std::iter::repeat_n(client, clients) {
        let repeat = async move {
            loop {
                let _ = client().await;
            }
        };
        flood.spawn(repeat);
    }
    let mut flooded = launches(stage, "flooded", FLOOD);
    assert_eq!(leader(), first_leader);
    vec![
        ("a quiet launch, s", median(&mut quiet)),
        ("a launch beside it, s", median(&mut flooded)),
        ("the slowest quiet launch, s", quiet.into_iter().fold(0., f64::max)),
        (
            "the slowest launch beside it, s",
            flooded.into_iter().fold(0., f64::max),
        ),
        ("the controller's CPU, s", stage.cpu_seconds().unwrap() - cpu),
        ("peak memory, MiB", stage.peak_mib().unwrap()),
    ]
}

/// Floods the port with connections that send nothing. Each is replaced after ten seconds.
pub fn silent(stage: &mut Stage, connections: usize) -> Figures {
    let port = open_port(stage);
    beside(stage, connections, move || async move {
        let _stream = TcpStream::connect(("127.0.0.1", port)).await;
        tokio::time::sleep(Duration::from_secs(10)).await;
        Ok(())
    })
}

/// Floods the port with reports. Each connection sends its next report as soon as it has any response.
pub fn reports(stage: &mut Stage, connections: usize) -> Figures {
    let port = open_port(stage);
    let space = Space::new(&stage.shell, "loud");
    let request: Arc<str> = report_request(&space).into();
    let secret = stage.api.get(&format!("/api/v1/namespaces/default/secrets/{SERVICE}"));
    let tls = TlsConnector::from(tls::trusting(&secret));
    let accepted = Arc::new(AtomicUsize::new(0));
    let counter = accepted.clone();
    let figures = beside(stage, connections, move || {
        let (tls, request, accepted) = (tls.clone(), request.clone(), counter.clone());
        async move {
            let host = format!("{SERVICE}.default.svc").try_into().unwrap();
            let mut stream = tls
                .connect(host, TcpStream::connect(("127.0.0.1", port)).await?)
                .await?;
            let mut answer = vec![0; 16 << 10];
            loop {
                stream.write_all(request.as_bytes()).await?;
                stream.flush().await?;
                if stream.read(&mut answer).await? == 0 {
                    return Ok(());
                }
                accepted.fetch_add(answer.starts_with(b"HTTP/1.1 200").into(), Relaxed);
            }
        }
    });
    assert!(accepted.load(Relaxed) > 0, "none of the flood counted as a report");
    figures
}

fn report_request(space: &Space) -> String {
    space.submit(&jobs::tfjob("loud", "Worker=1", "runPolicy: {reportProgress: true}"));
    space.await_object("pods/loud-worker-0");
    let audience = progress::audience(Kind::TFJob, &space.name, "loud");
    let bound = "--bound-object-kind Pod --bound-object-name loud-worker-0";
    let token = space.kubectl(&format!("create token default --audience {audience} {bound}"));
    let metrics = Vec::from_iter(
        names("metric", 700)
            .into_iter()
            .map(|name| json!({"name": name, "value": "0.25"})),
    );
    let body = json!({"trainerStatus": {"progressPercentage": 1, "metrics": metrics}}).to_string();
    let headers = format!(
        "Authorization: Bearer {}\r\nContent-Length: {}",
        token.trim(),
        body.len()
    );
    format!("POST /apis/{audience} HTTP/1.1\r\n{headers}\r\n\r\n{body}")
}
