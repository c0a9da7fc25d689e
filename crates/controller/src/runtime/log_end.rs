//! Keeps the end of a log as it streams by. The API server can only limit a log by cutting its end off.

use futures::{AsyncRead, AsyncReadExt};
use tfjob_api::text;
use tfjob_supervisor::log_end::LogEnd;

pub async fn read(log: impl AsyncRead) -> std::io::Result<String> {
    let mut log = std::pin::pin!(log);
    let mut end = LogEnd::default();
    let mut chunk = vec![0; 16 << 10];
    loop {
        let length = log.read(&mut chunk).await?;
        if length == 0 {
            return Ok(text::printable(&end.into_bytes()));
        }
        end.add(&chunk[..length]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn of_a_line_of_100_megabytes_only_the_end_is_kept() {
        let log = futures::io::repeat(b'x').take(100_000_000).chain(&b"\nKeyError: 1"[..]);
        let end = read(log).await.unwrap();
        assert!(end.ends_with("x\nKeyError: 1\n") && (64 << 10..=LogEnd::MAX_BYTES).contains(&end.len()));
    }
}
