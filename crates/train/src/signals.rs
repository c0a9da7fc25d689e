//! Catches the signals that ask the plugin to stop, so that it can first undo what it has begun.

use std::fmt;
use std::io::IsTerminal;
use std::sync::OnceLock;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;

static CAUGHT: OnceLock<watch::Receiver<Option<i32>>> = OnceLock::new();

/// The error of a command that a signal stopped.
#[derive(Clone, Copy, Debug)]
pub struct Interrupted {
    signal: i32,
}

impl Interrupted {
    /// The code that a shell gives a program which that signal has killed.
    pub fn exit_code(self) -> u8 {
        128 + self.signal as u8
    }
}

impl fmt::Display for Interrupted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("interrupted")
    }
}

impl std::error::Error for Interrupted {}

/// From now on, signals end [`caught`] instead of the process.
pub fn catch() {
    CAUGHT.get_or_init(|| {
        let (sender, receiver) = watch::channel(None);
        // A handler would undo the work of `nohup`, which takes standard error away from the terminal.
        let hangup = std::io::stderr().is_terminal().then(SignalKind::hangup);
        for kind in [SignalKind::interrupt(), SignalKind::terminate()]
            .into_iter()
            .chain(hangup)
        {
            if let Ok(mut signals) = signal(kind) {
                let sender = sender.clone();
                tokio::spawn(async move {
                    signals.recv().await;
                    sender.send_replace(Some(kind.as_raw_value()));
                });
            }
        }
        receiver
    });
}

/// Ends once a signal has been caught, and at once if one already has.
pub async fn caught() -> Interrupted {
    if let Some(mut receiver) = CAUGHT.get().cloned()
        && let Ok(Some(signal)) = receiver.wait_for(Option::is_some).await.as_deref()
    {
        return Interrupted { signal: *signal };
    }
    std::future::pending().await
}
