//! Tests `HTTPS_PROXY` and `NO_PROXY`, with listeners on loopback for the proxy and the API server.

use serde_json::json;
use std::io::{Read, Write};
use std::net::TcpListener;
use std::process::{Command, Stdio};
use std::sync::mpsc;

/// Returns which listener gets the controller's first connection, and the first bytes that it receives.
fn first_contact(no_proxy: &str) -> (&'static str, String) {
    let (sender, contacts) = mpsc::channel();
    let [proxy, server] = ["proxy", "server"].map(|name| {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        let sender = sender.clone();
        std::thread::spawn(move || {
            let mut start = [0; 17];
            listener.accept().unwrap().0.read_exact(&mut start).unwrap();
            sender.send((name, String::from_utf8_lossy(&start).into_owned()))
        });
        address
    });
    let kubeconfig = json!({
        "current-context": "a",
        "clusters": [{"name": "a", "cluster": {"server": format!("https://{server}"), "insecure-skip-tls-verify": true}}],
        "contexts": [{"name": "a", "context": {"cluster": "a"}}],
    });
    let mut controller = Command::new(env!("CARGO_BIN_EXE_tfjob-operator"))
        .args("controller --kubeconfig /dev/stdin --metrics-bind-address 0 --health-probe-bind-address 0".split(' '))
        .env_clear()
        .env("HTTPS_PROXY", format!("http://{proxy}"))
        .env("NO_PROXY", no_proxy)
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    write!(controller.stdin.take().unwrap(), "{kubeconfig}").unwrap();
    let contact = contacts.recv_timeout(std::time::Duration::from_secs(60));
    controller.kill().unwrap();
    controller.wait().unwrap();
    contact.expect("the controller connects to one or the other")
}

#[test]
fn the_proxy_is_used_unless_the_server_is_exempt() {
    for no_proxy in ["", ".example.com,10.0.0.0/8"] {
        assert_eq!(
            first_contact(no_proxy),
            ("proxy", "CONNECT 127.0.0.1".into()),
            "{no_proxy}"
        );
    }
    for no_proxy in ["127.0.0.1", ".example.com, 127.0.0.0/8", "*"] {
        assert_eq!(first_contact(no_proxy).0, "server", "{no_proxy}");
    }
}
