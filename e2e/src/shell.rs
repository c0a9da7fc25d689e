//! Runs commands from the repository's root, against a cluster that `hack/cluster` started.

use rustix::process::{Pid, Signal, kill_process};
use std::io::Write;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

pub const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

/// A shell for one throwaway cluster. It uses only the kubeconfigs in that cluster's folder.
#[derive(Clone)]
pub struct Shell {
    pub state: PathBuf,
}

impl Shell {
    pub fn from_environment() -> Self {
        crate::print_failures_at_once();
        let state = std::env::var_os("TFJOB_CLUSTER_STATE").expect("these tests need a cluster: run `make test`");
        Self { state: state.into() }
    }

    /// Starts a separate control plane, which lasts until the returned `Process` is dropped.
    pub fn throwaway(purpose: &str) -> (Self, Process) {
        Self::throwaway_with(purpose, "--no-node")
    }

    /// Likewise, with these options of `hack/cluster up`. The cluster's name is the purpose and this process's ID.
    pub fn throwaway_with(purpose: &str, options: &str) -> (Self, Process) {
        let cluster = |script: &str| {
            let mut command = Command::new("bash");
            command
                .args(["-c", script])
                .current_dir(ROOT)
                .env("TFJOB_CLUSTER", format!("{purpose}-{}", std::process::id()));
            command
        };
        // The teardown waits for its standard input to close, which happens however this process ends.
        let teardown = cluster("trap '' INT; read -r _; hack/cluster down")
            .stdin(Stdio::piped())
            .spawn()
            .map(|child| Process {
                child,
                log: None,
                needs_signal: false,
            });
        let up = cluster(&format!(
            "hack/cluster up {options} >&2 && hack/cluster run printenv TFJOB_CLUSTER_STATE"
        ))
        .output()
        .unwrap();
        assert!(up.status.success(), "{}", String::from_utf8_lossy(&up.stderr));
        (
            Self {
                state: String::from_utf8_lossy(&up.stdout).trim().into(),
            },
            teardown.unwrap(),
        )
    }

    pub fn install_crds(&self) {
        self.run(
            "tfjob-operator crds | kubectl create -f -; await CRDs kubectl wait crd --all --for condition=Established",
        );
    }

    pub fn cache() -> PathBuf {
        std::env::var_os("TFJOB_CACHE").map_or_else(|| PathBuf::from(ROOT).join(".cache"), PathBuf::from)
    }

    /// The folder with the workspace's programs. It is that of the benchmark, and one above that of the tests.
    pub fn built() -> PathBuf {
        let own = std::env::current_exe().unwrap();
        let built = own.ancestors().find(|folder| folder.join("tfjob-operator").is_file());
        built.expect("build the workspace").into()
    }

    fn command(&self, script: &str) -> Command {
        let built = Self::built();
        let mut command = Command::new("bash");
        command
            .args([
                "-c",
                &format!("set -eo pipefail; source hack/lib.sh; PATH=$0:$PATH; {script}"),
            ])
            .arg(built);
        command
            .env("KUBECONFIG", self.state.join("admin.kubeconfig"))
            .env("KUBECACHEDIR", self.state.join("kubectl-cache"));
        command.current_dir(ROOT).stdin(Stdio::piped());
        command
    }

    /// Runs a script. Returns its standard output on success, and all that it printed on failure.
    pub fn try_with(&self, script: &str, input: &str) -> Result<String, String> {
        let mut child = self
            .command(script)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut stdin = child.stdin.take().unwrap();
        let output = std::thread::scope(|scope| {
            scope.spawn(move || stdin.write_all(input.as_bytes()));
            child.wait_with_output().unwrap()
        });
        let [out, errors] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        if output.status.success() {
            Ok(out)
        } else {
            Err(out + &errors)
        }
    }

    #[track_caller]
    pub fn run_with(&self, script: &str, input: &str) -> String {
        match self.try_with(script, input) {
            Ok(output) => output,
            Err(output) => panic!("`{script}` failed:\n{output}"),
        }
    }

    #[track_caller]
    pub fn run(&self, script: &str) -> String {
        self.run_with(script, "")
    }

    /// Starts one command, which logs to `NAME.log` in the cluster's folder.
    pub fn start(&self, name: &str, kubeconfig: &str, command: &str) -> Process {
        let log = self.state.join(format!("{name}.log"));
        let file = std::fs::File::create(&log).unwrap();
        // The command is killed when the pipe closes. That happens however this process ends, so nothing outlives it.
        let mut command = self.command(&format!("exec 3<&0; {{ read -r _ <&3 || kill $$; }} & exec {command}"));
        command.env("KUBECONFIG", self.state.join(format!("{kubeconfig}.kubeconfig")));
        let child = command.stdout(file.try_clone().unwrap()).stderr(file).spawn().unwrap();
        Process {
            child,
            log: Some(log),
            needs_signal: false,
        }
    }

    pub fn read(&self, file: &str) -> String {
        std::fs::read_to_string(self.state.join(file)).unwrap()
    }
}

/// A child process that is told to stop, and waited for, when it is dropped. A started command gets SIGTERM.
pub struct Process {
    pub child: Child,
    log: Option<PathBuf>,
    /// Whether the process must be sent SIGTERM, because it does not watch its standard input.
    needs_signal: bool,
}

impl Drop for Process {
    fn drop(&mut self) {
        // A failing test shows why a process has exited, since the log is deleted with the cluster.
        if let Some(path) = &self.log
            && std::thread::panicking()
            && self.child.try_wait().is_ok_and(|exit| exit.is_some())
        {
            let log = std::fs::read_to_string(path).unwrap_or_default();
            let last_line = log.lines().last().unwrap_or_default();
            eprintln!("The process has exited, and {} ends: {last_line}", path.display());
        }
        if self.needs_signal {
            let _ = kill_process(Pid::from_child(&self.child), Signal::TERM);
        }
        // `wait` closes the child's standard input, which tells the child to stop.
        let _ = self.child.wait();
    }
}

impl Process {
    pub fn stopped_by_signal(child: Child) -> Self {
        Self {
            child,
            log: None,
            needs_signal: true,
        }
    }

    pub fn await_exit_code(&mut self) -> Option<i32> {
        crate::poll(|| self.child.try_wait().unwrap())
            .expect("the process exits")
            .code()
    }

    pub fn peak_mib(&self) -> f64 {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.child.id())).unwrap();
        let peak = status
            .split("VmHWM:")
            .nth(1)
            .expect("the process has died, perhaps at its memory cap");
        peak.split_whitespace().next().unwrap().parse::<f64>().unwrap() / 1024.
    }
}
