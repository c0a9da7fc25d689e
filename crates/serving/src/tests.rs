//! A port on loopback. It runs on the test's own thread, whose clock the test moves.

use super::*;
use axum::routing::{get, post};
use connection::{ANSWER, FIRST_REQUEST};
use std::net::SocketAddr;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

const IDLE: Duration = Duration::from_secs(120);
const REQUEST: &[u8] = b"GET / HTTP/1.1\r\n\r\n";

fn start(connections: usize) -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let port = Port {
        name: "test",
        listener,
        certificate: None,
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
