//! Tests how pods' endings are judged, on what a real kubelet reported. `hack/record_endings.py` makes the recordings.

use super::{Pod, PodEvent};
use crate::fakes;
use serde_json::{Value, json};

const RECORDINGS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/recordings");

/// Each row has a recording, the verdict of a controller that saw every version of the pod, and the verdict of one that
/// saw only the last version, if that differs.
#[rustfmt::skip]
const VERDICTS: &[(&str, &str, Option<&str>)] = &[
    ("exit-0", "Exited Completed main=0", None),
    ("exit-1", "Exited Error main=1", None),
    ("exit-255", "Exited Error main=255", None),
    ("no-such-command", "Exited StartError main=128", None),
    ("init-exit-1", "Exited Error fetch=1", None),
    ("within-volume-limit", "Exited Completed main=0", None),
    ("exit-0-then-deleted", "Exited Completed main=0", Some("Disrupted PodDeleted")),
    ("exit-0-then-evicted", "Exited Completed main=0", Some("Disrupted EvictionByEvictionAPI")),

    ("out-of-memory", "Killed OOMKilled main=137", None),
    ("volume-limit", "Killed Evicted main=0", None),
    ("volume-limit-on-failure", "Killed Evicted main=0", None),
    ("volume-limit-exit-143", "Killed Evicted main=143", None),
    ("storage-limit", "Killed Evicted", None),
    ("pod-deadline", "Killed DeadlineExceeded main=0", None),
    ("liveness", "Killed Unhealthy main=0", None),
    ("liveness-on-failure", "Killed Unhealthy main=0 crashes=2", None),
    ("startup-probe", "Killed Unhealthy main=0", None),
    ("post-start", "Killed FailedPostStartHook main=0", None),

    ("crashes", "crashes=4", None),
    ("restart-rule", "Exited Completed main=0 crashes=1", None),
    ("container-on-failure", "Exited Completed main=0 crashes=1", None),
    ("container-never", "Exited Error main=1", None),
    ("sidecar-crashes", "", None),
    ("native-sidecar-crashes", "", None),

    ("deleted", "Disrupted PodDeleted", None),
    ("deleted-with-finalizer", "Disrupted PodDeleted", None),
    ("evicted", "Disrupted EvictionByEvictionAPI", None),
    ("node-pressure", "Disrupted TerminationByKubelet", None),
    ("preempted-by-kubelet", "Disrupted TerminationByKubelet", None),
    ("no-room", "Disrupted OutOfcpu", None),
    ("wrong-node", "Disrupted NodeAffinity", None),
    ("forbidden-sysctl", "Disrupted SysctlForbidden", None),
    ("refused-under-pressure", "Disrupted Evicted", None),
    ("reboot", "Disrupted ContainerLost", None),
    ("reboot-in-init", "Disrupted ContainerLost", None),
    ("reboot-on-failure", "disruptions=1", None),
    ("reboot-after-init-on-failure", "disruptions=1", None),
    ("power-cut", "silent", None),
    // In these recordings, the pod's last version shows nothing of the cause.
    ("reboot-in-init-on-failure", "disruptions=1", Some("")),
    ("sandbox-killed", "Disrupted SandboxLost", Some("Exited Completed main=0")),
    ("sandbox-killed-on-failure", "disruptions=1", Some("crashes=1")),
    ("image-edited", "Exited StartError main=128 disruptions=1", Some("Exited StartError main=128 crashes=1")),
];

/// The versions of a pod, and the events about it.
fn recording(name: &str) -> (Vec<Value>, Vec<PodEvent>) {
    let mut versions = Vec::new();
    let mut events = Vec::new();
    for line in std::fs::read_to_string(format!("{RECORDINGS}/{name}.jsonl"))
        .unwrap()
        .lines()
    {
        let mut entry: Value = serde_json::from_str(line).unwrap();
        if entry["type"] == "EVENT" {
            events.push(serde_json::from_value(entry["object"].take()).unwrap());
        } else {
            versions.push(entry["object"].take());
        }
    }
    (versions, events)
}

fn replay(versions: &[Value], events: &[PodEvent]) -> Pod {
    let read =
        |previous: Option<Pod>, version| Some(Pod::read(&fakes::read(version, "uid", 1), "main", previous.as_ref()));
    let mut pod = versions.iter().fold(None, read).unwrap();
    pod.finish_exit_check(Ok(events), 0);
    pod
}

fn verdict(pod: &Pod) -> String {
    let mut words = Vec::new();
    if let Some(ending) = &pod.ending {
        words.push(format!("{:?} {}", ending.kind, ending.reason));
        words.extend(
            ending
                .exit
                .as_ref()
                .map(|exit| format!("{}={}", exit.container, exit.code)),
        );
    }
    if let Some(restarts) = &pod.restarts {
        let counts = [
            ("crashes", restarts.crashes_after(0)),
            ("disruptions", restarts.disruptions_after(0)),
        ];
        words.extend(
            counts
                .iter()
                .filter(|(_, count)| *count > 0)
                .map(|(name, count)| format!("{name}={count}")),
        );
    }
    words.extend(pod.marked_unready_at.map(|_| "silent".into()));
    words.join(" ")
}

#[test]
fn each_recorded_ending_gets_its_verdict() {
    assert_eq!(
        std::fs::read_dir(RECORDINGS).unwrap().count(),
        VERDICTS.len(),
        "each recording has a row"
    );
    for (name, watched, seen_late) in VERDICTS {
        let (versions, events) = recording(name);
        assert_eq!(verdict(&replay(&versions, &events)), *watched, "{name}");
        let last = &versions[versions.len() - 1..];
        assert_eq!(
            verdict(&replay(last, &events)),
            seen_late.unwrap_or(watched),
            "{name}, seen late"
        );
    }
}

#[test]
fn a_passed_limit_is_named() {
    for name in ["volume-limit", "volume-limit-exit-143"] {
        let (versions, events) = recording(name);
        let message = replay(&versions, &events).ending.unwrap().message;
        assert_eq!(message, r#"Usage of EmptyDir volume "data" exceeds the limit "1Mi"."#);
    }
}

#[test]
fn only_a_spec_that_allows_an_unmarked_kill_needs_an_exit_check() {
    for (name, expected) in [
        ("exit-0", false),
        ("exit-1", false),
        ("within-volume-limit", true),
        ("liveness", true),
    ] {
        let pod = Pod::read(&fakes::read(recording(name).0.last().unwrap(), "uid", 1), "main", None);
        assert_eq!(pod.exit_check.is_some(), expected, "{name}");
    }
}

#[test]
fn a_pod_that_kueue_or_anyone_else_fails_without_an_exit_is_disrupted() {
    let kueues = json!([{"type": "TerminatedByKueue", "status": "True", "reason": "UnschedulableOnAssignedNode"}]);
    for (conditions, expected) in [
        (kueues, "Disrupted TerminatedByKueue"),
        (json!([]), "Disrupted PodFailed"),
    ] {
        let mut pod = recording("exit-0").0.remove(0);
        pod["status"] = json!({"phase": "Failed", "conditions": conditions});
        assert_eq!(verdict(&replay(&[pod], &[])), expected);
    }
}

#[test]
fn an_init_container_that_runs_again_after_a_reboot_has_not_crashed() {
    let (mut versions, events) = recording("reboot-on-failure");
    let done = json!({"terminated": {"exitCode": 0, "reason": "Completed"}});
    let rerun = json!([{"name": "fetch", "restartCount": 1, "state": done, "lastState": done}]);
    versions.last_mut().unwrap()["status"]["initContainerStatuses"] = rerun;
    assert_eq!(verdict(&replay(&versions, &events)), "disruptions=1");
}

#[test]
fn a_version_that_cannot_be_read_changes_nothing_and_is_reported() {
    let (mut versions, _) = recording("sidecar-crashes");
    let mut garbled = versions.last().unwrap().clone();
    garbled["status"] = json!({"phase": "Failed", "containerStatuses": "none"});
    versions.push(garbled);
    let pod = replay(&versions, &[]);
    assert!(pod.started && pod.ending.is_none());
    assert_eq!(pod.waiting.unwrap().0, tfjob_api::status::Reason::PodUnreadable);
}

/// These statuses follow the kubelet's source. The recordings are of a release that lacks the feature.
#[test]
fn containers_that_are_only_stopped_so_that_all_can_restart_have_not_crashed() {
    let (mut versions, _) = recording("crashes");
    versions.truncate(1);
    let mut pod = versions[0].clone();
    let restarted = |name: &str, code: i32, reason: &str| {
        let last = json!({"terminated": {"exitCode": code, "reason": reason}});
        json!([{"name": name, "restartCount": 1, "state": {"running": {}}, "lastState": last}])
    };
    pod["status"] = json!({
        "phase": "Running",
        "initContainerStatuses": restarted("fetch", 137, "RestartingAllContainers"),
        "containerStatuses": restarted("main", 137, "RestartingAllContainers"),
    });
    versions.push(pod);
    assert_eq!(verdict(&replay(&versions, &[])), "crashes=1");
}
