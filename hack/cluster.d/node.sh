# shellcheck shell=bash
# containerd, the kubelet, the scheduler, kube-proxy and CoreDNS, in a network namespace with no route out.
# The kubelet asks for no credentials, which is safe only because nothing outside can reach it.

NODE_IP=10.200.0.1
POD_RANGE=10.244.0.0/22
NODE_PACKAGES=(iproute2 iptables nftables containerd runc containernetworking-plugins)

cni_folder() {
  local folder
  for folder in /usr/lib/cni /opt/cni/bin /usr/libexec/cni; do
    if [[ -x $folder/bridge ]]; then echo "$folder" && return; fi
  done
  return 1
}

missing_programs() {
  local program
  for program in ip nft containerd ctr runc; do command -v "$program" >/dev/null || printf '%s ' "$program"; done
  cni_folder >/dev/null || printf 'cni-plugins '
}

# Prints why no node can run here, and fails; or prints nothing.
node_obstacle() {
  local sudo=(sudo) prompt="A local Kubernetes node needs root. Password for %p: "
  ((EUID)) || sudo=()
  if ((EUID)) && ! { sudo -n true || { [[ -t 0 ]] && sudo -p "$prompt" true; }; } 2>/dev/null; then
    echo "it needs root, and sudo is not available"
  elif ! "${sudo[@]}" unshare --net --mount true 2>/dev/null; then
    echo "it may not create namespaces, as in an unprivileged container"
  elif [[ $(findmnt -Rno OPTIONS /sys/fs/cgroup) != *rw,* ]]; then
    echo "/sys/fs/cgroup is read-only, as in an unprivileged container"
  elif [[ -n $(missing_programs) ]] && ! command -v apt-get >/dev/null; then
    echo "these are missing, and there is no apt-get to install them: $(missing_programs)"
  else
    return 0
  fi
  return 1
}

install_node_packages() {
  [[ -n $(missing_programs) ]] || return 0
  local package wanted=()
  for package in "${NODE_PACKAGES[@]}"; do
    # Docker's own containerd package conflicts with the distribution's, and serves as well.
    [[ $package == containerd || $package == runc ]] && command -v "$package" >/dev/null || wanted+=("$package")
  done
  say "Installing with apt-get: ${wanted[*]}"
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${wanted[@]}" >"$STATE/apt.log"
}

make_network() {
  ip netns add "$NETNS"
  ip -netns "$NETNS" -batch - <<IP
link set lo up
link add node type bridge
address add $NODE_IP/24 dev node
link set node up
route add default dev node
IP
}

runtime() { ctr --address "$STATE/containerd.sock" --namespace k8s.io "$@"; }
load_image() { runtime images import "$1" >/dev/null; }

start_containerd() {
  mkdir "$STATE/cni"
  cat >"$STATE/cni/10-local.conflist" <<JSON
{"cniVersion": "0.4.0", "name": "local", "plugins": [{
  "type": "bridge", "bridge": "cni0", "isGateway": true, "hairpinMode": true,
  "ipam": {"type": "host-local", "dataDir": "$STATE/ipam",
           "ranges": [[{"subnet": "$POD_RANGE"}]], "routes": [{"dst": "0.0.0.0/0"}]}}]}
JSON
  cat >"$STATE/containerd.toml" <<TOML
version = 2
root = "$STATE/containerd"
state = "$STATE/containerd-run"
disabled_plugins = ["io.containerd.internal.v1.opt"]
[grpc]
address = "$STATE/containerd.sock"
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "tfjob.test/pause:1"
restrict_oom_score_adj = true
disable_hugetlb_controller = true
disable_apparmor = true
netns_mounts_under_state_dir = true
[plugins."io.containerd.grpc.v1.cri".cni]
bin_dir = "$(cni_folder)"
conf_dir = "$STATE/cni"
TOML
  start containerd unshare --mount --propagation private "$ROOT/hack/cluster.d/shield-host" \
    containerd --config containerd.toml
  await containerd runtime version
  load_image "$CACHE/images/pause.tar"
}

start_kubelet() {
  cat >"$STATE/kubelet.yaml" <<YAML
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
containerRuntimeEndpoint: unix://$STATE/containerd.sock
clusterDNS: [$NODE_IP]
clusterDomain: cluster.local
resolvConf: ""
failSwapOn: false
cgroupDriver: cgroupfs
cgroupsPerQOS: false
enforceNodeAllocatable: []
maxPods: 250
podLogsDir: $STATE/pod-logs
volumePluginDir: $STATE/volume-plugins
imageGCHighThresholdPercent: 100
evictionHard: {memory.available: 100Mi, nodefs.available: "0%", imagefs.available: "0%"}
oomScoreAdj: 0
protectKernelDefaults: true
YAML
  start kubelet nsenter --mount --wd --target "$(<"$STATE/containerd.pid")" kubelet --config "$STATE/kubelet.yaml" \
    --kubeconfig "$KUBECONFIG" --root-dir "$STATE/kubelet" --cert-dir "$STATE/kubelet-pki" \
    --hostname-override local --node-ip $NODE_IP
}

# The examples claim shared volumes for their checkpoints.
offer_volumes() {
  local number
  for number in {1..30}; do
    cat <<YAML
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: local-$number}
spec:
  accessModes: [ReadWriteMany]
  capacity: {storage: 1Gi}
  hostPath: {path: $STATE/volumes/$number, type: DirectoryOrCreate}
YAML
  done | kubectl create -f - >/dev/null
}

start_node() {
  say "Starting the node"
  start_containerd
  start_kubelet
  start scheduler kube-scheduler --kubeconfig "$KUBECONFIG" --leader-elect=false --secure-port 0
  # The zeros keep kube-proxy away from the host's connection-tracking settings.
  start proxy kube-proxy --kubeconfig "$KUBECONFIG" --hostname-override local --proxy-mode nftables \
    --cluster-cidr $POD_RANGE --conntrack-max-per-core 0 \
    --conntrack-tcp-timeout-established 0 --conntrack-tcp-timeout-close-wait 0
  printf '.:53 {\n bind %s\n kubernetes cluster.local {\n  kubeconfig %s local\n }\n}\n' $NODE_IP "$KUBECONFIG" \
    >"$STATE/Corefile"
  start coredns coredns -conf Corefile
  offer_volumes
  await "the node" kubectl wait node/local --for condition=Ready --timeout 1s
}

# kill_pod NAMESPACE POD: SIGKILL for the pod's containers, with no word to the API server.
kill_pod() {
  local container killed=
  local label='labels."io.kubernetes.pod'
  for container in $(runtime containers list -q \
    "$label.namespace\"==\"$1\",$label.name\"==\"$2\",labels.\"io.cri-containerd.kind\"==container"); do
    if runtime tasks kill --signal SIGKILL "$container" 2>/dev/null; then killed=yes; fi
  done
  [[ $killed ]] || die "pod $1/$2 has no running container"
}

# cut_off POD-IP: drops the pod's packets to the API server, which stays up for everyone else.
cut_off() {
  nft -f - <<RULES
table inet cut-off {
  chain input { type filter hook input priority 0; ip saddr $1 tcp dport $(cut -d: -f2 "$STATE/address") drop; }
}
RULES
}

namespace_is_empty() { [[ -z $(ip netns pids "$NETNS") ]]; }

remove_node() {
  stop kubelet
  if is_running containerd; then
    runtime tasks list -q | xargs -r -n 8 -P 4 ctr --address "$STATE/containerd.sock" --namespace k8s.io \
      tasks delete --force >/dev/null 2>&1 || true
  fi
  if [[ -e /run/netns/$NETNS ]]; then
    # Whatever lives in the namespace was started by this script.
    ip netns pids "$NETNS" | xargs -r kill -KILL 2>/dev/null || true
    await "the cluster's processes to end" namespace_is_empty
    ip netns delete "$NETNS"
  fi
  rm -rf "$STATE"
}
