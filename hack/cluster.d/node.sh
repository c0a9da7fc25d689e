# shellcheck shell=bash
# Nodes: containerd, a kubelet and kube-proxy each, in network namespaces with no route out.
# The first shares the control plane's namespace, and is named "local". The others are node-2, node-3 and so on.
# The kubelets ask for no credentials, which is safe only because nothing outside can reach them.

CONTROL_PLANE_IP=10.200.0.1

# use_node NAME: points the functions below at one node.
use_node() {
  [[ $1 =~ ^(local|node-[2-9])$ ]] || die "there is no node '$1'"
  NODE=$1
  NODE_STATE=$STATE/$NODE
  if [[ $NODE == local ]]; then
    NODE_NUMBER=1 NODE_NETNS=$NETNS
  else
    NODE_NUMBER=${NODE#node-} NODE_NETNS=$NETNS-$NODE
  fi
  NODE_IP=10.200.0.$NODE_NUMBER
  POD_RANGE=10.244.$((4 * (NODE_NUMBER - 1))).0/22
}

node_names() {
  local number
  echo local
  for ((number = 2; number <= $(<"$STATE/node-count"); number++)); do echo "node-$number"; done
}

make_network() {
  ip netns add "$NETNS"
  # Each pod's link would get an IPv6 address, and Chromium drops its requests whenever an address comes or goes.
  [[ ! -d /proc/sys/net/ipv6 ]] || nsenter --net="/run/netns/$NETNS" tee /proc/sys/net/ipv6/conf/default/disable_ipv6 <<<1 >/dev/null
  # The bridge has an address of its own, or it would change whenever a node is plugged in.
  ip -netns "$NETNS" -batch - <<IP
link set lo up
link add node address 02:00:00:00:00:01 type bridge
address add $CONTROL_PLANE_IP/24 dev node
link set node up
route add default dev node
IP
}

connect_node() {
  ip netns add "$NODE_NETNS"
  ip -netns "$NETNS" -batch - <<IP
link add to-$NODE master node up type veth peer name eth0 address 02:00:00:00:00:0$NODE_NUMBER netns $NODE_NETNS
route replace $POD_RANGE via $NODE_IP
IP
  ip -netns "$NODE_NETNS" -batch - <<IP
link set lo up
link set eth0 up
address add $NODE_IP/24 dev eth0
route add default via $CONTROL_PLANE_IP
IP
}

runtime() { ctr --address "$NODE_STATE/containerd.sock" --namespace k8s.io "$@"; }

# load_images [--node NODE] ARCHIVE...
load_images() {
  local node nodes archive
  mapfile -t nodes < <(node_names)
  if [[ $1 == --node ]]; then nodes=("$2") && shift 2; fi
  for node in "${nodes[@]}"; do
    use_node "$node"
    for archive; do runtime images import "$archive" >/dev/null; done
  done
}

configure_node() {
  mkdir -p "$NODE_STATE/cni"
  cat >"$NODE_STATE/cni/10-local.conflist" <<JSON
{"cniVersion": "0.4.0", "name": "local", "plugins": [{
  "type": "bridge", "bridge": "cni0", "isGateway": true, "hairpinMode": true,
  "ipam": {"type": "host-local", "dataDir": "$NODE_STATE/ipam",
           "ranges": [[{"subnet": "$POD_RANGE"}]], "routes": [{"dst": "0.0.0.0/0"}]}}]}
JSON
  cat >"$NODE_STATE/containerd.toml" <<TOML
version = 2
root = "$NODE_STATE/containerd"
state = "$NODE_STATE/containerd-run"
disabled_plugins = ["io.containerd.internal.v1.opt"]
[grpc]
address = "$NODE_STATE/containerd.sock"
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "tfjob.test/pause:1"
restrict_oom_score_adj = true
disable_hugetlb_controller = true
disable_apparmor = true
netns_mounts_under_state_dir = true
[plugins."io.containerd.grpc.v1.cri".cni]
bin_dir = "$(cni_folder)"
conf_dir = "$NODE_STATE/cni"
TOML
  cat >"$NODE_STATE/kubelet.yaml" <<YAML
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
containerRuntimeEndpoint: unix://$NODE_STATE/containerd.sock
clusterDNS: [$CONTROL_PLANE_IP]
clusterDomain: cluster.local
resolvConf: ""
failSwapOn: false
cgroupDriver: cgroupfs
cgroupsPerQOS: false
enforceNodeAllocatable: []
maxPods: 250
podLogsDir: $NODE_STATE/pod-logs
# One test logs 100 MB and exits. A rotation just before the exit would leave it an empty log. The other nodes rotate
# as Kubernetes does by default.
containerLogMaxSize: $((NODE_NUMBER == 1 ? 200 : 10))Mi
volumePluginDir: $NODE_STATE/volume-plugins
imageGCHighThresholdPercent: 100
evictionHard: {memory.available: 100Mi, nodefs.available: "0%", imagefs.available: "0%"}
oomScoreAdj: 0
# A test of a volume's size limit would otherwise wait a minute or two.
volumeStatsAggPeriod: 5s
protectKernelDefaults: true
YAML
}

boot_node() {
  local inside=(nsenter --net="/run/netns/$NODE_NETNS")
  start "$NODE-containerd" "${inside[@]}" unshare --mount --propagation private "$ROOT/hack/cluster.d/shield-host" \
    containerd --config "$NODE_STATE/containerd.toml"
  await containerd runtime version
  runtime images import "$CACHE/images/pause.tar" >/dev/null
  # Now and then this kubelet takes a new pod for one that must be resized, and crashes, since pods have no cgroups here.
  local kubelet_gates=$FEATURE_GATES
  [[ $KUBERNETES_VERSION != 1.34.* ]] || kubelet_gates+=,InPlacePodVerticalScaling=false
  start "$NODE-kubelet" nsenter --net --mount --wd --target "$(<"$STATE/$NODE-containerd.pid")" \
    kubelet --config "$NODE_STATE/kubelet.yaml" --kubeconfig "$KUBECONFIG" --root-dir "$NODE_STATE/kubelet" \
    --cert-dir "$NODE_STATE/kubelet-pki" --hostname-override "$NODE" --node-ip "$NODE_IP" \
    --feature-gates "$kubelet_gates"
  # The zeros keep kube-proxy away from the host's connection-tracking settings.
  start "$NODE-proxy" "${inside[@]}" kube-proxy --kubeconfig "$KUBECONFIG" --hostname-override "$NODE" \
    --proxy-mode nftables --cluster-cidr 10.244.0.0/16 --conntrack-max-per-core 0 \
    --conntrack-tcp-timeout-established 0 --conntrack-tcp-timeout-close-wait 0 --feature-gates "$FEATURE_GATES"
  await "node $NODE" kubectl wait "node/$NODE" --for condition=Ready --timeout 1s
}

# Each script claims a volume for its outputs, and the examples claim one for their checkpoints. All nodes share these.
offer_volumes() {
  local number
  for number in {1..150}; do
    cat <<YAML
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: local-$number}
spec:
  accessModes: [ReadWriteOnce, ReadWriteMany]
  capacity: {storage: 20Gi}
  hostPath: {path: $STATE/volumes/$number, type: DirectoryOrCreate}
YAML
  done | kubectl create -f - >/dev/null
}

start_nodes() {
  local node
  start scheduler kube-scheduler --kubeconfig "$KUBECONFIG" --leader-elect=false --secure-port 0
  printf '.:53 {\n bind %s\n kubernetes cluster.local {\n  kubeconfig %s local\n }\n}\n' \
    $CONTROL_PLANE_IP "$KUBECONFIG" >"$STATE/Corefile"
  start coredns coredns -conf Corefile
  offer_volumes
  for node in $(node_names); do
    say "Starting node $node"
    use_node "$node"
    configure_node
    ((NODE_NUMBER == 1)) || connect_node
    boot_node
  done
}

namespace_is_empty() { [[ -z $(ip netns pids "$NODE_NETNS") ]]; }

# Kills the node's containers, and whatever lives in its namespace. This script started all of them.
halt_node() {
  local container containers='' groups=''
  stop "$NODE-kubelet" "$NODE-proxy"
  if is_running "$NODE-containerd"; then
    containers=$(runtime tasks list | awk '$3 == "RUNNING" {print $2}') || true
    groups=$(runtime tasks list -q) || true
  fi
  stop "$NODE-containerd"
  ip netns pids "$NODE_NETNS" | xargs -r kill -KILL 2>/dev/null || true
  xargs -r kill -KILL <<<"$containers" 2>/dev/null || true
  await "the processes of $NODE to end" namespace_is_empty
  ip netns delete "$NODE_NETNS"
  for container in $groups; do
    rmdir /sys/fs/cgroup/{,*/}k8s.io/"$container" 2>/dev/null || true
  done
}

remove_nodes() {
  local node
  for node in $(node_names | tac); do
    use_node "$node"
    [[ ! -e /run/netns/$NODE_NETNS ]] || halt_node
  done
  rm -rf "$STATE"
}
