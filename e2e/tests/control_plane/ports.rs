//! The limits of each port that the operator serves. The benchmark measures what floods cost in time and memory.

use super::*;
use std::io::{ErrorKind, Read};
use std::net::TcpStream;
use tfjob_e2e::api::RUNTIME;

/// Connects from a separate address, so that a full port never closes the other tests' connections to make room.
fn connect(port: u16) -> TcpStream {
    let connecting = async {
        let socket = tokio::net::TcpSocket::new_v4()?;
        socket.bind("127.0.0.2:0".parse().unwrap())?;
        socket.connect(([127, 0, 0, 1], port).into()).await?.into_std()
    };
    RUNTIME.block_on(connecting).unwrap()
}

fn count_open(streams: &[TcpStream]) -> usize {
    let is_open = |mut stream: &TcpStream| {
        stream
            .read(&mut [0])
            .is_err_and(|error| error.kind() == ErrorKind::WouldBlock)
    };
    streams.iter().filter(|stream| is_open(stream)).count()
}

#[test]
fn every_port_caps_silent_connections_and_then_closes_them() {
    rlimit::increase_nofile_limit(u64::MAX).unwrap();
    let space = space("ports");
    let controller = &OPERATOR.controller;
    let mut all = Vec::new();
    for (port, cap) in [
        (controller.progress_port, 2048),
        (controller.probe_port, 256),
        (controller.metrics_port, 64),
        (OPERATOR.admission_port, 512),
    ] {
        let streams = Vec::from_iter((0..cap + 100).map(|_| connect(port)));
        eventually("the oldest have made room", || count_open(&streams) <= cap);
        assert!(
            count_open(&streams[..100]) == 0 && count_open(&streams) > 0,
            "the cap of {cap}"
        );
        all.extend(streams);
    }
    assert!(local::fetch(controller.probe_port, "/healthz").is_some() && !controller.metrics().is_empty());
    space.submit(&tfjob("a", "Worker=1", ""));
    eventually("all have timed out", || count_open(&all) == 0);
}
