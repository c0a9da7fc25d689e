//! Tests of the scripts that stop and start the test cluster's servers.

use super::*;
use std::net::TcpListener;

/// A program that ends its first thread and keeps its lock, as a large server does for a moment after it is killed.
const LINGERING: &str = r#"
import ctypes, fcntl, threading, time
lock = open("lock", "w")
fcntl.flock(lock, fcntl.LOCK_EX)
threading.Thread(target=time.sleep, args=[60]).start()
ctypes.CDLL(None).pthread_exit(None)
"#;

#[test]
fn a_server_has_not_ended_while_any_of_its_threads_holds_on() {
    let script = format!(
        r#"source hack/cluster.d/processes.sh
        STATE=$(mktemp -d); trap 'rm -r "$STATE"' EXIT
        start server python3 -c '{LINGERING}'
        pid=$(<"$STATE/server.pid")
        await "its first thread to end" grep -q '^State:\sZ' "/proc/$pid/status"
        has_ended "$pid" || echo lingers
        flock --nonblock "$STATE/lock" true || echo locked
        kill -KILL "$pid"
        await "its end" has_ended "$pid"
        flock --nonblock "$STATE/lock" echo free"#
    );
    assert_eq!(Shell::from_environment().run(&script), "lingers\nlocked\nfree\n");
}

/// A program that holds the given port.
const SQUATTER: &str = r#"
import socket, sys, time
server = socket.create_server(("127.0.0.1", int(sys.argv[1])))
print("taken", flush=True)
time.sleep(120)
"#;

#[test]
fn an_api_server_that_exits_at_its_start_is_started_again_and_reported() {
    let (shell, _cluster) = Shell::throwaway("retry");
    // The port is held until the first try has failed.
    let script = format!(
        r#"export TFJOB_CLUSTER=retry-{} STATE={}
        source hack/cluster.d/processes.sh
        kubectl create configmap kept >/dev/null
        kill -KILL "$(<"$STATE/etcd.pid")"
        stop apiserver
        python3 -c '{SQUATTER}' "$(cut -d: -f2 "$STATE/address")" >"$STATE/squatter.log" 2>&1 & squatter=$!
        await "the port to be taken" grep taken "$STATE/squatter.log"
        hack/cluster restart-apiserver & restart=$!
        await "a failed try" grep 'apiserver exited' "$STATE/failures"
        kill $squatter
        wait $restart
        kubectl get configmap kept -o name
        hack/cluster down 2>&1"#,
        std::process::id(),
        shell.state.display(),
    );
    let output = shell.run(&script);
    for expected in ["configmap/kept", "etcd exited", "address already in use"] {
        assert!(output.contains(expected), "{output}");
    }
}

#[test]
fn a_suite_that_passes_its_time_limit_names_what_is_stuck() {
    let suite = "echo 'test slow has been running for over 60 seconds'
        echo 'test stuck has been running for over 60 seconds'
        echo 'test slow ... ok'
        sleep 999";
    let shell = Shell::from_environment();
    let output = shell
        .try_with("hack/within.py 0.05 sh -c \"$(cat)\"", suite)
        .unwrap_err();
    assert!(output.contains("Still running: stuck\n"), "{output}");
    assert_eq!(shell.run("hack/within.py 1 sh -c 'exit 7' || echo $?"), "7\n");
}

#[test]
fn a_reserved_port_is_kept_for_its_server() {
    let from_script = Shell::from_environment().run("source hack/cluster.d/control-plane.sh; reserve_port");
    let reserved = [local::reserve_port(), from_script.trim().parse().unwrap()];
    // Linux picks from some 7,000 ports, so this many tries would hit a port whose reservation did not hold.
    for _ in 0..100_000 {
        let drawn = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        assert!(!reserved.contains(&drawn), "port {drawn} was given away");
    }
    for port in reserved {
        TcpListener::bind(("127.0.0.1", port)).unwrap();
    }
}
