"""Ends pods in every way that a local cluster allows, and records what the API server shows of each.

The controller's tests replay the recordings. To make them again, as root:

    hack/cluster up --nodes 2 && hack/cluster load "$(hack/image shell)"
    hack/cluster run python3 hack/record_endings.py crates/controller/recordings && hack/cluster down
"""

import json
import os
import re
import subprocess
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

Json = dict[str, Any]

STATE = Path(os.environ["TFJOB_CLUSTER_STATE"])
IMAGE = "tfjob.test/shell:1"
# Like a trainer that saves a checkpoint when it is told to stop.
POLITE = "trap 'exit 0' TERM; sleep 9999 & wait"
FILL = "printf %3000000s >/data/file; "
FAILING = {"exec": {"command": ["sh", "-c", "exit 1"]}}
PROBE = {**FAILING, "periodSeconds": 2, "failureThreshold": 2}
SPEC_FIELDS = {"nodeName", "restartPolicy", "activeDeadlineSeconds", "volumes", "containers", "initContainers"}
NOISE = {
    *("annotations", "managedFields", "generation", "observedGeneration", "lastProbeTime", "qosClass", "user"),
    *("hostIP", "hostIPs", "podIP", "podIPs", "imageID", "containerID", "volumeMounts", "allocatedResources"),
    *("command", "imagePullPolicy", "terminationMessagePath", "terminationMessagePolicy", "projected"),
}

changes: defaultdict[str, list[Json]] = defaultdict(list)


def run(*command: str, body: Json | None = None) -> str:
    return subprocess.run(command, input=json.dumps(body), text=True, check=True, stdout=subprocess.PIPE).stdout


def container(name: str, script: str, **fields: Any) -> Json:
    return {"name": name, "image": IMAGE, "command": ["sh", "-c", script], **fields}


def create(name: str, script: str = POLITE, main: Json | None = None, **spec: Any) -> None:
    metadata = {"name": name, "finalizers": spec.pop("finalizers", [])}
    containers = [container("main", script, **(main or {})), *spec.pop("others", [])]
    spec = {"restartPolicy": "Never", "nodeName": "local", "containers": containers, **spec}
    run("kubectl", "create", "-f-", body={"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec})


def trimmed(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: trimmed(inner) for key, inner in value.items() if key not in NOISE and inner != {}}
    return [trimmed(item) for item in value] if isinstance(value, list) else value


def follow(watch: "subprocess.Popen[str]") -> None:
    for line in watch.stdout or []:
        change = json.loads(line)
        pod = change["object"]
        pod["spec"] = {key: value for key, value in pod["spec"].items() if key in SPEC_FIELDS}
        changes[pod["metadata"]["name"]].append(trimmed(change))


def until(name: str, pattern: str) -> None:
    """Waits until the pod's latest change, as JSON, matches."""
    deadline = time.monotonic() + 180
    while not re.search(pattern, json.dumps(changes[name][-1:])):
        if time.monotonic() > deadline:
            sys.exit(f"{name} never showed {pattern}: {changes[name][-1:]}")
        time.sleep(0.2)


ENDED = '"phase": "(Succeeded|Failed)"'
RUNNING = '"phase": "Running"'
RESTARTED = '"restartCount": 1'
SETTLED = f"{ENDED}|{RESTARTED}"


def evict(name: str) -> None:
    eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}}
    run("kubectl", "create", "--raw", f"/api/v1/namespaces/default/pods/{name}/eviction", "-f-", body=eviction)


def delete(name: str) -> None:
    run("kubectl", "delete", "pod", name, "--wait=false")


def runtime(name: str, kind: str, *command: str) -> None:
    ctr = ["ctr", "--address", str(STATE / "local/containerd.sock"), "--namespace", "k8s.io"]
    selector = f'labels."io.kubernetes.pod.name"=={name},labels."io.cri-containerd.kind"=={kind}'
    run(*ctr, *command, run(*ctr, "containers", "list", "-q", selector).strip())


def left_alone() -> None:
    """Pods that end by themselves, or for a fault of their own."""
    small = {"volumes": [{"name": "data", "emptyDir": {"sizeLimit": "1Mi"}}]}
    mounted = {"volumeMounts": [{"name": "data", "mountPath": "/data"}]}
    storage = {"resources": {"limits": {"ephemeral-storage": "1Mi"}}}
    once = "[ -e /data/ran ] && exit 0; touch /data/ran; exit 42"
    on_42 = [{"action": "Restart", "exitCodes": {"operator": "In", "values": [42]}}]
    create("exit-0", "exit 0")
    create("exit-1", "exit 1")
    create("exit-255", "exit 255")
    create("no-such-command", main={"command": ["nothing"]})
    create("out-of-memory", "x=$(printf %99000000s)", {"resources": {"limits": {"memory": "20Mi"}}})
    create("init-exit-1", initContainers=[container("fetch", "exit 1")])
    create("within-volume-limit", "exit 0", mounted, **small)
    create("volume-limit", FILL + POLITE, mounted, **small)
    create("volume-limit-on-failure", FILL + POLITE, mounted, restartPolicy="OnFailure", **small)
    create("volume-limit-exit-143", FILL + POLITE.replace("exit 0", "exit 143"), mounted, **small)
    create("storage-limit", "mkdir /data; " + FILL + POLITE, storage)
    create("pod-deadline", activeDeadlineSeconds=20)
    create("liveness", main={"livenessProbe": PROBE})
    create("liveness-on-failure", main={"livenessProbe": PROBE}, restartPolicy="OnFailure")
    create("startup-probe", main={"startupProbe": PROBE})
    create("post-start", main={"lifecycle": {"postStart": {"exec": {"command": ["sh", "-c", "sleep 2; exit 1"]}}}})
    create("restart-rule", once, {**mounted, "restartPolicy": "Never", "restartPolicyRules": on_42}, **small)
    create("container-on-failure", once, {**mounted, "restartPolicy": "OnFailure"}, **small)
    create("container-never", "exit 1", {"restartPolicy": "Never"}, restartPolicy="OnFailure")
    create("no-room", main={"resources": {"requests": {"cpu": "500"}}})
    create("wrong-node", nodeSelector={"gpu": "big"})
    create("forbidden-sysctl", securityContext={"sysctls": [{"name": "net.core.somaxconn", "value": "9"}]})
    for name in list(changes):
        until(name, ENDED if name.startswith(("restart", "container")) else SETTLED)
    create("sidecar-crashes", others=[container("proxy", "exit 1")], restartPolicy="OnFailure")
    create("native-sidecar-crashes", initContainers=[container("proxy", "sleep 3; exit 1", restartPolicy="Always")])
    create("crashes", "exit 1", restartPolicy="OnFailure")
    for name in ("sidecar-crashes", "native-sidecar-crashes", "crashes"):
        until(name, RESTARTED)


def disturbed() -> None:
    """Pods to which something is done."""
    held = {"finalizers": ["tfjob.test/hold"]}
    retried = {"restartPolicy": "OnFailure"}

    def kill_sandbox(name: str) -> None:
        runtime(name, "sandbox", "tasks", "kill", "--signal", "SIGKILL")

    def edit_image(name: str) -> None:
        run("kubectl", "set", "image", f"pod/{name}", "main=tfjob.test/pause:1")

    cases: list[tuple[str, str, Json, Callable[[str], None], str]] = [
        ("deleted", POLITE, {}, delete, "DELETED"),
        ("deleted-with-finalizer", POLITE, held, delete, '"deletionGracePeriodSeconds": 0'),
        ("evicted", POLITE, {}, evict, "DELETED"),
        ("exit-0-then-deleted", "exit 0", held, delete, "deletionTimestamp"),
        ("exit-0-then-evicted", "exit 0", held, evict, "deletionTimestamp"),
        ("sandbox-killed", POLITE, {}, kill_sandbox, SETTLED),
        ("sandbox-killed-on-failure", POLITE, retried, kill_sandbox, SETTLED),
        ("image-edited", POLITE, {}, edit_image, SETTLED),
    ]
    for name, script, spec, _, _ in cases:
        create(name, script, **spec)
    for name, script, _, disturb, _ in cases:
        until(name, RUNNING if script == POLITE else ENDED)
        disturb(name)
    for name, _, _, _, end in cases:
        until(name, end)

    all_processors = {"resources": {"requests": {"cpu": str(os.cpu_count())}}}
    create("preempted-by-kubelet", main=all_processors)
    until("preempted-by-kubelet", RUNNING)
    create("critical", main=all_processors, priorityClassName="system-node-critical")
    until("preempted-by-kubelet", ENDED)


def on_a_failing_node() -> None:
    """Pods whose node loses power, comes back, and then runs short of memory."""
    quick, slow = container("copy", "exit 0"), container("fetch", POLITE)
    restarted = {
        "reboot-on-failure": [],
        "reboot-after-init-on-failure": [quick, container("fetch", "sleep 3")],
        "reboot-in-init-on-failure": [quick, slow],
    }
    create("reboot", nodeName="node-2")
    create("reboot-in-init", nodeName="node-2", initContainers=[slow])
    for name, inits in restarted.items():
        create(name, nodeName="node-2", restartPolicy="OnFailure", initContainers=inits)
    for name in ("reboot", "reboot-on-failure", "reboot-after-init-on-failure"):
        until(name, RUNNING)
    for name in ("reboot-in-init", "reboot-in-init-on-failure"):
        until(name, '"fetch", "state": {"running"')
    run("hack/cluster", "power-off", "node-2")
    until("reboot", '"status": "False", "type": "Ready"|"type": "Ready", "status": "False"')
    changes["power-cut"] = list(changes["reboot"])

    summary = json.loads(run("kubectl", "get", "--raw", "/api/v1/nodes/local/proxy/stats/summary"))
    threshold = summary["node"]["memory"]["availableBytes"] - (1 << 30)
    settings = STATE / "node-2/kubelet.yaml"
    settings.write_text(settings.read_text().replace("memory.available: 100Mi", f'memory.available: "{threshold}"'))
    run("hack/cluster", "power-on", "node-2")
    for name in ("reboot", "reboot-in-init"):
        until(name, ENDED)
    for name in ("reboot-on-failure", "reboot-after-init-on-failure"):
        until(name, f'"main", "state": {{"running".*{RESTARTED}')
    until("reboot-in-init-on-failure", f'{RESTARTED}.*"fetch", "state": {{"running"')
    kept = {name: list(changes[name]) for name in restarted}
    run("kubectl", "delete", "pod", *restarted)

    in_memory = {"volumes": [{"name": "data", "emptyDir": {"medium": "Memory"}}], "nodeName": "node-2"}
    hoard = "for n in 1 2 3; do printf %999000000s >/data/$n; done & "
    create("node-pressure", hoard + POLITE, {"volumeMounts": [{"name": "data", "mountPath": "/data"}]}, **in_memory)
    until("node-pressure", ENDED)
    create("refused-under-pressure", nodeName="node-2")
    until("refused-under-pressure", ENDED)
    changes.update(kept)


def main() -> None:
    command = ["kubectl", "get", "--raw", "/api/v1/namespaces/default/pods?watch=1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as watch:
        threading.Thread(target=follow, args=[watch], daemon=True).start()
        try:
            left_alone()
            disturbed()
            on_a_failing_node()
        finally:
            watch.terminate()
    del changes["critical"]
    events = json.loads(run("kubectl", "get", "events", "--output", "json"))["items"]
    for name, seen in changes.items():
        own = [event for event in events if event["involvedObject"]["name"] == name]
        fields = ("type", "reason", "message", "involvedObject", "count", "lastTimestamp")
        lines = seen + [{"type": "EVENT", "object": {key: event.get(key) for key in fields}} for event in own]
        text = "".join(json.dumps(line, separators=(",", ":")) + "\n" for line in lines)
        Path(sys.argv[1], f"{name}.jsonl").write_text(text)


if __name__ == "__main__":
    main()
