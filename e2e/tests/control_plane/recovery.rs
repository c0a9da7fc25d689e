//! Failures of the control plane itself. No other test uses this control plane.

use super::*;

#[test]
fn the_controller_goes_back_to_work_after_etcd_is_restored() {
    let (shell, _cluster) = Shell::throwaway("restore");
    let cluster = |command| {
        shell.run(&format!(
            "TFJOB_CLUSTER=restore-{} hack/cluster {command}",
            std::process::id()
        ))
    };
    shell.install_crds();
    // With no Lease to lose, this one process must recover by itself.
    let port = local::reserve_port();
    let flags = format!("--leader-elect=false --metrics-bind-address 127.0.0.1:{port} --health-probe-bind-address 0");
    let _controller = shell.start("operator", "admin", &format!("tfjob-operator controller {flags}"));
    let space = Space::new(&shell, "restored");
    space.submit(&tfjob("old", "Worker=1", ""));
    space.report("old-worker-0", None);
    space.await_state("tfjobs/old", "Running");
    cluster("back-up-etcd");

    space.report("old-worker-0", Some(1));
    space.await_state("tfjobs/old", "Failed ReplicaFailed");
    space.submit(&tfjob("lost", "Worker=100", ""));
    space.await_object("pods/lost-worker-99");
    let start = std::time::Instant::now();
    cluster("restore-etcd");

    space.submit(&tfjob("new", "Worker=1", ""));
    space.await_names("pods", "new-worker-0 old-worker-0");
    space.report("old-worker-0", Some(0));
    space.await_state("tfjobs/old", "Succeeded Completed");
    println!("back at work {:?} after the restore began", start.elapsed());
    let metrics = local::fetch(port, "/metrics").unwrap();
    assert!(metrics.contains("tfjob_operator_cache_resets_total 1\n"), "{metrics}");
}
