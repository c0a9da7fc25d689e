//! Passes the code from a job's first pod to the others, when only the first can mount the volume.
//!
//! A peer asks with the code's digest, which only those who can read the job know, and with its own name.

use crate::volume::Volume;
use anyhow::ensure;
use std::collections::HashSet;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream, ToSocketAddrs};
use std::time::{Duration, Instant};

const GREETING_TIMEOUT: Duration = Duration::from_secs(2);
const TIMEOUT: Duration = Duration::from_secs(60);
const PAUSE: Duration = Duration::from_millis(300);
/// A first pod that refuses connections for this long has gone on without this pod.
const MAX_REFUSED: Duration = Duration::from_secs(900);
const MAX_GREETING: u64 = 512;
const RECEIVED: &[u8] = b"ok";

/// Sends the code to each peer that asks, until `count` different ones have it.
pub fn serve(volume: &Volume, listener: &TcpListener, digest: &str, count: usize) -> io::Result<()> {
    let mut served = HashSet::new();
    while served.len() < count {
        let (stream, _) = listener.accept()?;
        // A peer that fails asks again.
        served.extend(serve_one(volume, &stream, digest).ok());
    }
    Ok(())
}

fn serve_one(volume: &Volume, mut stream: &TcpStream, digest: &str) -> anyhow::Result<String> {
    stream.set_read_timeout(Some(GREETING_TIMEOUT))?;
    stream.set_write_timeout(Some(TIMEOUT))?;
    let mut greeting = String::new();
    BufReader::new(stream.take(MAX_GREETING)).read_line(&mut greeting)?;
    ensure!(greeting.starts_with(digest), "the caller is not a pod of this job");
    io::copy(&mut volume.open_code()?, &mut stream)?;
    stream.shutdown(std::net::Shutdown::Write)?;
    stream.set_read_timeout(Some(TIMEOUT))?;
    stream.read_exact(&mut [0; RECEIVED.len()])?;
    Ok(greeting)
}

/// Fetches the code from the first pod. It waits for as long as that pod has no address, as when it waits for a node.
pub fn fetch(volume: &Volume, first_pod: (&str, u16), digest: &str, own_name: &str) -> anyhow::Result<()> {
    let mut failing_since = None;
    loop {
        match connect(first_pod) {
            Ok(mut stream) => {
                stream.set_read_timeout(Some(MAX_REFUSED))?;
                writeln!(stream, "{digest} {own_name}")?;
                volume.store_code(&stream, digest)?;
                return Ok(stream.write_all(RECEIVED)?);
            }
            Err(error) if matches!(error.kind(), io::ErrorKind::ConnectionRefused | io::ErrorKind::TimedOut) => {
                let since = failing_since.get_or_insert_with(Instant::now);
                ensure!(
                    since.elapsed() < MAX_REFUSED,
                    "cannot get the code from {}: {error}",
                    first_pod.0
                );
            }
            Err(_) => failing_since = None,
        }
        std::thread::sleep(PAUSE);
    }
}

/// The name may still resolve to the address of an earlier attempt's pod, which never answers.
fn connect(host: (&str, u16)) -> io::Result<TcpStream> {
    let address = host.to_socket_addrs()?.next().ok_or(io::ErrorKind::NotFound)?;
    TcpStream::connect_timeout(&address, GREETING_TIMEOUT)
}
