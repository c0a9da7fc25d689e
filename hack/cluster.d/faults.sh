# shellcheck shell=bash
# Faults that tests and people can cause.

# kill_pod NAMESPACE POD: SIGKILL for the pod's containers, with no word to the API server.
kill_pod() {
  local container killed=
  local label='labels."io.kubernetes.pod'
  use_node "$(kubectl get pod --namespace "$1" "$2" --output 'jsonpath={.spec.nodeName}')"
  for container in $(runtime containers list -q \
    "$label.namespace\"==\"$1\",$label.name\"==\"$2\",labels.\"io.cri-containerd.kind\"==container"); do
    if runtime tasks kill --signal SIGKILL "$container" 2>/dev/null; then killed=yes; fi
  done
  [[ $killed ]] || die "pod $1/$2 has no running container"
}

# cut_off ADDRESSES [PORT]: drops their packets to the API server, or to that port, which stays up for everyone else.
cut_off() {
  local rule="ip saddr $1 tcp dport ${2:-$(cut -d: -f2 "$STATE/address")} drop"
  nft -f - <<RULES
table inet cut-off {
  chain input { type filter hook input priority 0; $rule; }
  chain forward { type filter hook forward priority 0; $rule; }
}
RULES
}

use_spare_node() {
  use_node "$1"
  [[ -d $NODE_STATE ]] || die "there is no node '$1'"
  ((NODE_NUMBER > 1)) || die "node '$1' holds the control plane; start a cluster with --nodes 2, and name node-2"
}

# The link goes first, so that peers and the API server hear nothing of the end.
power_off() {
  use_spare_node "$1"
  [[ -e /run/netns/$NODE_NETNS ]] || die "node '$1' is already off"
  ip -netns "$NETNS" link delete "to-$NODE"
  halt_node
}

power_on() {
  use_spare_node "$1"
  [[ ! -e /run/netns/$NODE_NETNS ]] || die "node '$1' is already on"
  # What a real machine keeps in memory.
  rm -rf "$NODE_STATE/containerd-run" "$NODE_STATE/ipam"
  connect_node
  boot_node
}

back_up_etcd() (
  cd "$STATE" || exit
  etcdctl --endpoints unix://etcd:2379 snapshot save snapshot.db >>etcdctl.log 2>&1
)

# As Kubernetes' manual has it, but with no bump of the revision, so versions go back.
restore_etcd() (
  cd "$STATE" || exit
  [[ -f snapshot.db ]] || die "there is no snapshot: run 'hack/cluster back-up-etcd' first"
  stop controller-manager apiserver etcd
  rm -rf etcd
  etcdctl snapshot restore snapshot.db "${ETCD_MEMBER[@]}" >>etcdctl.log 2>&1
  start_servers
)
