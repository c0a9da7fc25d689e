//! The supervisor's connection to the controller. The program never waits for it.

use crate::inspect;
use crate::output::Output;
use anyhow::Context;
use futures::future::{Fuse, FusedFuture, FutureExt};
use rustls::pki_types::{CertificateDer, ServerName, pem::PemObject};
use std::sync::Arc;
use std::time::{Duration, SystemTime};
use tfjob_supervisor::Controller;
use tfjob_supervisor::protocol::{self, FromController, FromSupervisor, HEARTBEAT, MAX_SILENCE, Program, Report};
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio::sync::{Notify, mpsc, watch};
use tokio::time::{Instant, sleep, timeout};
use tokio_rustls::TlsConnector;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(2);
/// Only the leader listens, so some tries reach a controller that stands by. They must follow each other quickly.
const RETRY: Duration = Duration::from_millis(200);
/// Each greeting costs the API server a request, so one that is not answered is repeated only after this long.
const RETRY_AFTER_REFUSAL: Duration = Duration::from_secs(2);

/// A report, and when it became true.
#[derive(Clone)]
pub struct DatedReport {
    pub report: Report,
    since: Instant,
    since_unix: i64,
}

impl DatedReport {
    pub fn now(report: &Report) -> Self {
        let unix = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        Self {
            report: report.clone(),
            since: Instant::now(),
            since_unix: unix.as_secs() as i64,
        }
    }
}

/// What the controller has asked for on the present connection.
#[derive(Default)]
struct Asked {
    output: Notify,
    stacks: Notify,
}

pub struct Link {
    pub controller: Controller,
    pub reports: watch::Receiver<DatedReport>,
    /// Takes all that the controller says, since any message shows that it is there.
    pub received: mpsc::UnboundedSender<FromController>,
    pub output: Output,
}

impl Link {
    /// Keeps a connection open for as long as the supervisor runs.
    pub async fn keep(self) -> anyhow::Result<()> {
        let tls = connector(&self.controller.authority)?;
        let name = ServerName::try_from(self.controller.name.clone())?;
        loop {
            let mut pause = RETRY;
            if let Ok(Ok(stream)) = timeout(CONNECT_TIMEOUT, TcpStream::connect(self.controller.address)).await {
                pause = RETRY_AFTER_REFUSAL;
                let _ = stream.set_nodelay(true);
                if let Ok(Ok(stream)) = timeout(MAX_SILENCE, tls.connect(name.clone(), stream)).await {
                    let (reader, writer) = tokio::io::split(stream);
                    let asked = Asked::default();
                    tokio::select! {
                        _ = self.speak(writer, &asked) => {}
                        _ = self.listen(reader, &asked, || pause = RETRY) => {}
                    }
                }
            }
            sleep(pause.mul_f64(0.5 + fastrand::f64())).await;
        }
    }

    async fn speak(&self, mut writer: impl AsyncWrite + Unpin, asked: &Asked) -> anyhow::Result<()> {
        // The kubelet renews the token, so it is read for each connection.
        let token = std::fs::read_to_string(&self.controller.token_path)?;
        protocol::send(&mut writer, &FromSupervisor::Hello { token }).await?;
        let mut reports = self.reports.clone();
        let mut stacks = std::pin::pin!(Fuse::terminated());
        loop {
            let DatedReport {
                report,
                since,
                since_unix,
            } = reports.borrow_and_update().clone();
            let age = since.elapsed().as_secs() as u32;
            protocol::send(
                &mut writer,
                &FromSupervisor::Report {
                    activity: self.output.activity().filter(|_| report.program == Program::Running),
                    report,
                    age,
                    since: since_unix,
                },
            )
            .await?;
            tokio::select! {
                changed = reports.changed() => changed?,
                () = sleep(HEARTBEAT) => {}
                () = asked.stacks.notified(), if stacks.is_terminated() => stacks.set(inspect::stacks().fuse()),
                json = &mut stacks => {
                    protocol::send(&mut writer, &FromSupervisor::Stacks { bytes: json.len() }).await?;
                    writer.write_all(&json).await?;
                }
                () = asked.output.notified() => {
                    let output = self.output.end();
                    protocol::send(&mut writer, &FromSupervisor::Output { bytes: output.len() }).await?;
                    writer.write_all(&output).await?;
                }
            }
        }
    }

    async fn listen(
        &self,
        reader: impl AsyncRead + Unpin,
        asked: &Asked,
        mut on_answer: impl FnMut(),
    ) -> anyhow::Result<()> {
        let mut reader = BufReader::new(reader);
        loop {
            let line = timeout(MAX_SILENCE, protocol::read_line(&mut reader)).await??;
            on_answer();
            // A later release of the controller may send messages that this one does not know.
            let message = serde_json::from_slice(&line).unwrap_or(FromController::Heard);
            match message {
                FromController::SendOutput => asked.output.notify_one(),
                FromController::SendStacks => asked.stacks.notify_one(),
                FromController::Heard | FromController::Order(_) => {}
            }
            self.received.send(message)?;
        }
    }
}

#[allow(
    deprecated,
    reason = "the operator uses ring too, and a second provider would add a large C library"
)]
fn connector(authority: &str) -> anyhow::Result<TlsConnector> {
    let mut roots = rustls::RootCertStore::empty();
    roots.add(CertificateDer::from_pem_slice(authority.as_bytes()).context("cannot read the CA")?)?;
    let builder = rustls::ClientConfig::builder_with_provider(rustls::crypto::ring::default_provider().into());
    let builder = builder.with_safe_default_protocol_versions()?;
    Ok(Arc::new(builder.with_root_certificates(roots).with_no_client_auth()).into())
}
