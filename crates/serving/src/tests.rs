//! Tests a port on loopback. The port runs on the test's own thread, whose clock the test moves.

use super::*;
use axum::routing::{get, post};
use connection::{ANSWER, FIRST_REQUEST};
use std::net::SocketAddr;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

const IDLE: Duration = Duration::from_secs(120);
const REQUEST: &[u8] = b"GET / HTTP/1.1\r\n\r\n";

fn start(connections: usize) -> SocketAddr {
    start_with(connections, None)
}

fn start_with(connections: usize, certificate: Option<Arc<dyn ResolvesServerCert>>) -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let port = Port {
        name: "test",
        listener,
        certificate,
        limits: Limits {
            connections,
            idle: IDLE,
            buffer_bytes: 8 << 10,
        },
        routes: Router::new()
            .route("/", get(async || "ok"))
            .route("/body", post(async |body: String| body)),
    };
    tokio::spawn(port.accept_until(std::future::pending()));
    address
}

async fn is_answered(stream: &mut TcpStream) -> bool {
    let mut answer = [0; 1024];
    stream.write_all(REQUEST).await.is_ok()
        && stream.read(&mut answer).await.is_ok()
        && answer.starts_with(b"HTTP/1.1 200")
}

/// Once this is answered, the server has dealt with all that was sent before.
async fn round_trip(address: SocketAddr) {
    assert!(is_answered(&mut TcpStream::connect(address).await.unwrap()).await);
}

#[tokio::test]
async fn silent_half_sent_and_idle_connections_are_closed_when_their_time_is_up() {
    let address = start(10);
    let margin = Duration::from_secs(5);
    for (sent, limit) in [
        (&b""[..], FIRST_REQUEST),
        (b"GET / HTTP/1.1\r\nHost: ", FIRST_REQUEST),
        (b"POST /body HTTP/1.1\r\nContent-Length: 9\r\n\r\nhalf", ANSWER),
        (REQUEST, IDLE),
    ] {
        let mut stream = TcpStream::connect(address).await.unwrap();
        stream.write_all(sent).await.unwrap();
        round_trip(address).await;
        for (wait, is_closed) in [(limit - margin, false), (margin, true)] {
            tokio::time::pause();
            tokio::time::advance(wait).await;
            tokio::time::resume();
            round_trip(address).await;
            let patience = if is_closed { margin } else { Duration::from_millis(20) };
            let end = timeout(patience, stream.read_to_end(&mut Vec::new())).await;
            assert_eq!(end.is_ok(), is_closed, "{}", String::from_utf8_lossy(sent));
        }
    }
}

#[tokio::test]
async fn a_full_port_closes_its_oldest_connections_and_still_answers() {
    let address = start(10);
    let mut streams = Vec::new();
    for _ in 0..100 {
        streams.push(TcpStream::connect(address).await.unwrap());
    }
    round_trip(address).await;
    let mut answered = Vec::new();
    for stream in &mut streams {
        answered.push(is_answered(stream).await);
    }
    assert_eq!(answered, [vec![false; 91], vec![true; 9]].concat());
}

/// The first byte of a TLS handshake, after which the server waits for the rest.
const HALF_A_HANDSHAKE: &[u8] = b"\x16";

/// Starts a port with room for eight TLS sessions, of which one address may have four.
fn start_tls() -> SocketAddr {
    start_with(16, Some(Arc::new(rustls::server::ResolvesServerCertUsingSni::new())))
}

async fn send_from(host: u8, address: SocketAddr, bytes: &[u8]) -> TcpStream {
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, host], 0).into()).unwrap();
    let mut stream = socket.connect(address).await.unwrap();
    stream.write_all(bytes).await.unwrap();
    stream
}

async fn closes_within(patience: Duration, stream: &mut TcpStream) -> bool {
    timeout(patience, stream.read_to_end(&mut Vec::new())).await.is_ok()
}

/// Sends plain HTTP, which is rejected as soon as it gets a TLS session. By then the server has dealt with all that was
/// sent before.
async fn await_refusal(host: u8, address: SocketAddr) {
    assert!(closes_within(FIRST_REQUEST / 2, &mut send_from(host, address, REQUEST).await).await);
}

#[tokio::test]
async fn an_address_that_has_its_share_of_tls_sessions_waits_for_one_of_them_to_end() {
    let address = start_tls();
    let mut share = Vec::new();
    for _ in 0..4 {
        share.push(send_from(2, address, HALF_A_HANDSHAKE).await);
    }
    await_refusal(3, address).await;
    let mut fifth = send_from(2, address, REQUEST).await;
    await_refusal(3, address).await;
    assert!(!closes_within(Duration::from_millis(20), &mut fifth).await);
    share.pop();
    assert!(closes_within(FIRST_REQUEST / 2, &mut fifth).await);
}

#[tokio::test]
async fn a_port_that_is_out_of_tls_sessions_closes_one_for_a_newcomer() {
    let address = start_tls();
    let mut streams = Vec::new();
    for host in 2..10 {
        streams.push(send_from(host, address, HALF_A_HANDSHAKE).await);
    }
    await_refusal(10, address).await;
    let mut closed = 0;
    for stream in &mut streams {
        closed += usize::from(closes_within(Duration::from_millis(20), stream).await);
    }
    assert_eq!(closed, 1);
}
