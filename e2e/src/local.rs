//! The chart on a control plane with no node: its components run as local processes, under its ServiceAccounts.

use crate::eventually;
use crate::shell::{Process, Shell};
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};

pub struct Component {
    pub process: Process,
    pub metrics_port: u16,
    pub probe_port: u16,
    /// The ports for progress reports and for supervisors. Only a controller listens on them.
    pub progress_port: u16,
    pub supervisor_port: u16,
}

/// A port that a server may listen on, and that the kernel gives to nobody else while this process lasts.
pub fn reserve_port() -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    // An open connection holds the port, but does not block a listener that sets SO_REUSEADDR.
    std::mem::forget((TcpStream::connect(address).unwrap(), listener.accept().unwrap()));
    address.port()
}

/// Sends a GET to a local port, and returns the body if the status is 200.
pub fn fetch(port: u16, path: &str) -> Option<String> {
    let mut stream = TcpStream::connect(("127.0.0.1", port)).ok()?;
    let mut answer = String::new();
    write!(stream, "GET {path} HTTP/1.0\r\n\r\n")
        .and_then(|()| stream.read_to_string(&mut answer))
        .ok()?;
    answer
        .split_once("\r\n\r\n")
        .filter(|(head, _)| head.contains(" 200 "))
        .map(|(_, body)| body.to_owned())
}

/// Installs a release in the namespace `RELEASE-system`, and points its webhooks at `port` on this machine.
pub fn install(shell: &Shell, release: &str, values: &str, port: u16) {
    shell.run(&format!(
        "helm template {release} charts/tfjob-operator -n {release}-system --no-hooks {values} |
           sed 's/^\\( *service: .*port:\\) 443/\\1 {port}/' >'{state}/{release}.yaml'
         kubectl create namespace {release}-system
         kubectl create -f '{state}/{release}.yaml'
         kubectl -n {release}-system delete service {release}-operator-webhook
         kubectl -n {release}-system create service externalname {release}-operator-webhook --external-name localhost
         await CRDs kubectl wait crd --all --for condition=Established",
        state = shell.state.display(),
    ));
}

impl Component {
    /// Runs a release's `controller` or `webhook` with the arguments of its Deployment, and then `flags`.
    pub fn start(shell: &Shell, release: &str, component: &str, flags: &str) -> Self {
        let name = format!("{release}-operator-{component}");
        let state = shell.state.display();
        let arguments = shell.run(&format!(
            "token=$(kubectl -n {release}-system create token {name} --duration 6h)
             sed \"s/token: .*/token: $token}}}}]/\" \"$KUBECONFIG\" >'{state}/{name}.kubeconfig'
             kubectl -n {release}-system get deployment {name} -o jsonpath='{{.spec.template.spec.containers[0].args[*]}}'"
        ));
        let arguments = arguments
            .split(' ')
            .filter(|argument| !argument.starts_with("--webhook-server-port") && !argument.contains("-bind-address"));
        let arguments = String::from_iter(arguments.map(|argument| format!("'{argument}' ")));
        let metrics_port = reserve_port();
        let probe_port = reserve_port();
        let progress_port = reserve_port();
        let supervisor_port = reserve_port();
        let mut ports = format!(
            "--metrics-bind-address 127.0.0.1:{metrics_port} --health-probe-bind-address 127.0.0.1:{probe_port}"
        );
        if component == "controller" {
            ports += &format!(" --progress-bind-address 127.0.0.1:{progress_port}");
            ports += &format!(" --supervisor-bind-address 127.0.0.1:{supervisor_port}");
        }
        let process = shell.start(&name, &name, &format!("tfjob-operator {arguments} {ports} {flags}"));
        Self {
            process,
            metrics_port,
            probe_port,
            progress_port,
            supervisor_port,
        }
    }

    pub fn webhook(shell: &Shell, release: &str, port: u16) -> Self {
        Self::start(
            shell,
            release,
            "webhook",
            &format!("--webhook-server-host 127.0.0.1 --webhook-server-port {port}"),
        )
    }

    #[track_caller]
    pub fn await_ready(&self) {
        eventually("the process is ready", || fetch(self.probe_port, "/readyz").is_some());
    }

    pub fn metrics(&self) -> String {
        fetch(self.metrics_port, "/metrics").unwrap()
    }
}
