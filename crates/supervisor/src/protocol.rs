//! The messages between a supervisor and the controller. Each is one line of JSON, on a TLS connection.
//!
//! A report is the supervisor's whole state, and an order can be repeated safely. So either end may lose the connection
//! at any time, and a new leader needs nothing from the old one.

use serde::{Deserialize, Serialize};
use std::io;
use std::time::Duration;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt, AsyncWrite, AsyncWriteExt};

/// A supervisor repeats its report this often, and the controller answers each one.
pub const HEARTBEAT: Duration = Duration::from_secs(5);
/// Either end gives up a connection that has been silent for this long.
pub const MAX_SILENCE: Duration = Duration::from_secs(15);
/// This holds a termination message of 4 KiB, however much of it JSON must escape.
pub const MAX_LINE_BYTES: usize = 26 << 10;
/// A supervisor reports any process that it has not read within this time as unread.
pub const STACKS_LIMIT: Duration = Duration::from_secs(3);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum FromSupervisor {
    /// The first message. The token is bound to the supervisor's pod.
    Hello { token: String },
    /// The report has been true for `age` seconds. It became true at the Unix time `since`, by the node's clock.
    Report {
        report: Report,
        age: u32,
        since: i64,
        /// It is set while a program runs.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        activity: Option<Activity>,
    },
    /// The answer to [`FromController::SendOutput`]. This many bytes follow the line.
    Output { bytes: usize },
    /// The answer to [`FromController::SendStacks`]. This many bytes of JSON follow the line.
    Stacks { bytes: usize },
}

/// What a running program's output shows. The times are in seconds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Activity {
    /// The time since the program last wrote a byte, or else since it started.
    pub silent_for: u32,
    /// The time since it first printed a loss or a step.
    pub working_for: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum FromController {
    /// The answer to a report.
    Heard,
    Order(Order),
    /// Asks for the end of what the latest program has written.
    SendOutput,
    /// Asks for the stacks of the program's ranks.
    SendStacks,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Order {
    /// Stop the program of any earlier attempt, and wait for this one.
    Prepare(u32),
    Start(u32),
    /// Start nothing more, and exit with the program's code once it has exited.
    Release,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    pub attempt: u32,
    pub program: Program,
    /// Whether a process has outlasted SIGKILL.
    pub is_stuck: bool,
    /// Whether a signal has come from outside, as from a kubelet that is stopping the pod.
    pub is_signalled: bool,
}

/// What has become of the program of a report's attempt.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Program {
    /// It cannot start yet, because an earlier attempt's program is still stopping.
    Stopping,
    /// It waits for the order to start. If an earlier attempt's program had to be stopped, this has its exit.
    Ready(Option<Exit>),
    Running,
    /// It has exited, and nothing was stopping it.
    Exited(Exit),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Exit {
    /// As in a container's status, death by signal N is 128 + N.
    pub code: u8,
    /// The termination message that the kubelet would have reported.
    pub message: String,
}

/// Reads one message, and does not parse it.
pub async fn read_line(reader: &mut (impl AsyncBufRead + Unpin)) -> io::Result<Vec<u8>> {
    let mut line = Vec::new();
    reader.take(MAX_LINE_BYTES as u64).read_until(b'\n', &mut line).await?;
    match line.last() {
        Some(b'\n') => Ok(line),
        _ => Err(io::Error::other("the connection has closed, or a message is too long")),
    }
}

pub async fn send(writer: &mut (impl AsyncWrite + Unpin), message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    writer.write_all(&line).await?;
    writer.flush().await
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Supervisors in running pods are never upgraded.
    #[test]
    fn the_wire_format_does_not_change() {
        let exit = r#"{"code":1,"message":"m"}"#;
        let programs = [
            r#""stopping""#.to_owned(),
            r#"{"ready":null}"#.to_owned(),
            format!(r#"{{"ready":{exit}}}"#),
            r#""running""#.to_owned(),
            format!(r#"{{"exited":{exit}}}"#),
        ];
        let reports = programs.map(|program| {
            format!(
                r#"{{"report":{{"report":{{"attempt":1,"program":{program},"isStuck":false,"isSignalled":true}},"age":2,"since":3}}}}"#
            )
        });
        let others = [
            r#"{"hello":{"token":"t"}}"#,
            r#"{"output":{"bytes":4}}"#,
            r#"{"stacks":{"bytes":4}}"#,
            r#"{"report":{"report":{"attempt":1,"program":"running","isStuck":false,"isSignalled":false},"age":2,"since":3,"activity":{"silentFor":4,"workingFor":5}}}"#,
        ]
        .map(String::from);
        for line in reports.into_iter().chain(others) {
            let message: FromSupervisor = serde_json::from_str(&line).unwrap();
            assert_eq!(serde_json::to_string(&message).unwrap(), line);
        }

        let orders = [Order::Prepare(1), Order::Start(1), Order::Release].map(FromController::Order);
        assert_eq!(
            serde_json::to_string(&(
                FromController::Heard,
                FromController::SendOutput,
                FromController::SendStacks,
                orders
            ))
            .unwrap(),
            r#"["heard","sendOutput","sendStacks",[{"order":{"prepare":1}},{"order":{"start":1}},{"order":"release"}]]"#
        );
    }
}
