//! A real supervisor process, with the test in the controller's place.

use rustls::{ServerConfig, ServerConnection, StreamOwned};
use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::{Child, Command, Output, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};
use tempfile::TempDir;
use tfjob_supervisor::protocol::{Activity, FromController, FromSupervisor, Order, Program, Report};
use tfjob_supervisor::{Controller, Settings};

pub const PATIENCE: Duration = Duration::from_secs(60);

/// A folder that stands for the container. Scripts run in it.
pub struct Pod {
    folder: TempDir,
    pub settings: Settings,
    listener: TcpListener,
    tls: Arc<ServerConfig>,
}

pub struct Running(Option<Child>);

pub struct Connection(BufReader<StreamOwned<ServerConnection, TcpStream>>);

impl Pod {
    #[allow(deprecated, reason = "the supervisor uses ring")]
    pub fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let issued = rcgen::generate_simple_self_signed(["controller".into()]).unwrap();
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        fs::write(folder.path().join("token"), "secret").unwrap();
        fs::create_dir(folder.path().join("shm")).unwrap();
        let settings = Settings {
            controller: Controller {
                address: listener.local_addr().unwrap(),
                name: "controller".into(),
                authority: issued.cert.pem(),
                token_path: folder.path().join("token"),
            },
            takes_orders: true,
            socket: folder.path().join("socket"),
            attempt: 0,
            awaits_order: false,
            grace_seconds: 600,
            kill_seconds: 600,
            patience_seconds: 600,
            termination_message_path: folder.path().join("message"),
            falls_back_to_output: true,
            shared_memory: Some(folder.path().join("shm")),
        };
        let tls = ServerConfig::builder_with_provider(rustls::crypto::ring::default_provider().into());
        let tls = tls.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
        let tls = tls
            .with_single_cert(vec![issued.cert.into()], issued.signing_key.into())
            .unwrap()
            .into();
        Self {
            folder,
            settings,
            listener,
            tls,
        }
    }

    /// A pod whose supervisor takes no orders.
    pub fn passive() -> Self {
        let mut pod = Self::new();
        pod.settings.takes_orders = false;
        pod
    }

    pub fn command(&self, words: &[&str]) -> Command {
        self.invocation("run", words)
    }

    pub fn invocation(&self, verb: &str, words: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tfjob-supervisor"));
        command.arg(verb).args(words).current_dir(&self.folder);
        set_environment(&mut command);
        command.env(Settings::VARIABLE, serde_json::to_string(&self.settings).unwrap());
        command
    }

    pub fn start(&self, script: &str) -> Running {
        let mut command = self.command(&["bash", "-c", script]);
        Running(Some(
            command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap(),
        ))
    }

    pub fn accept(&self) -> Connection {
        let (stream, _) = self.listener.accept().unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        let session = ServerConnection::new(self.tls.clone()).unwrap();
        let mut connection = Connection(BufReader::new(StreamOwned::new(session, stream)));
        assert_eq!(connection.next(), FromSupervisor::Hello { token: "secret".into() });
        connection
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Waits until a script has written a line to this file, and returns the file.
    pub fn await_file(&self, name: &str) -> String {
        let start = Instant::now();
        loop {
            if let Some(text) = fs::read_to_string(self.path(name))
                .ok()
                .filter(|text| text.ends_with('\n'))
            {
                return text;
            }
            assert!(start.elapsed() < PATIENCE, "{name} was never written");
            std::thread::sleep(Duration::from_millis(5));
        }
    }
}

impl Running {
    pub fn signal(&mut self, name: &str) {
        let pid = self.0.as_ref().unwrap().id();
        assert!(
            Command::new("bash")
                .args(["-c", &format!("kill -{name} {pid}")])
                .status()
                .unwrap()
                .success()
        );
    }

    /// Returns the exit code, standard output and standard error.
    pub fn finish(mut self) -> (i32, String, String) {
        let Output { status, stdout, stderr } = self.0.take().unwrap().wait_with_output().unwrap();
        (
            status.code().unwrap(),
            String::from_utf8(stdout).unwrap(),
            String::from_utf8(stderr).unwrap(),
        )
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if self.0.is_some() {
            self.signal("TERM");
        }
    }
}

impl Connection {
    fn next(&mut self) -> FromSupervisor {
        let mut line = String::new();
        self.0.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }

    pub fn send(&mut self, message: FromController) {
        writeln!(self.0.get_mut(), "{}", serde_json::to_string(&message).unwrap()).unwrap();
    }

    pub fn order(&mut self, order: Order) {
        self.send(FromController::Order(order));
    }

    pub fn await_report(&mut self, attempt: u32, suits: impl Fn(&Program) -> bool) -> Report {
        let start = Instant::now();
        loop {
            assert!(start.elapsed() < PATIENCE, "the report never came");
            if let FromSupervisor::Report { report, .. } = self.next() {
                self.send(FromController::Heard);
                if report.attempt == attempt && suits(&report.program) {
                    return report;
                }
            }
        }
    }

    pub fn await_activity(&mut self, suits: impl Fn(&Activity) -> bool) {
        let start = Instant::now();
        loop {
            assert!(start.elapsed() < PATIENCE, "the activity was never reported");
            // The supervisor follows each answer with a report, which saves waiting for a heartbeat.
            self.output();
            if let FromSupervisor::Report {
                activity: Some(activity),
                ..
            } = self.next()
                && suits(&activity)
            {
                return;
            }
            std::thread::sleep(Duration::from_millis(50));
        }
    }

    pub fn stacks(&mut self) -> Vec<u8> {
        self.send(FromController::SendStacks);
        loop {
            if let FromSupervisor::Stacks { bytes } = self.next() {
                let mut json = vec![0; bytes];
                self.0.read_exact(&mut json).unwrap();
                return json;
            }
        }
    }

    pub fn output(&mut self) -> String {
        self.send(FromController::SendOutput);
        loop {
            if let FromSupervisor::Output { bytes } = self.next() {
                let mut output = vec![0; bytes];
                self.0.read_exact(&mut output).unwrap();
                return String::from_utf8(output).unwrap();
            }
        }
    }
}

pub fn set_environment(command: &mut Command) {
    command.env_clear().envs([("JOB_ATTEMPT", "0"), ("PATH", env!("PATH"))]);
}
