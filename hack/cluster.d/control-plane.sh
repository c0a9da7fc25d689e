# shellcheck shell=bash
# etcd, the API server and the controller manager, with random credentials and a free port.

ETCD_MEMBER=(--data-dir etcd --initial-advertise-peer-urls unix://etcd:2380 --initial-cluster default=unix://etcd:2380)

make_certificates() {
  local key=(-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes)
  openssl req -x509 "${key[@]}" -days 30 -subj /CN=tfjob-test-ca -keyout "$STATE/ca.key" -out "$STATE/ca.crt"
  openssl req "${key[@]}" -subj /CN=apiserver -keyout "$STATE/tls.key" |
    openssl x509 -req -days 30 -CA "$STATE/ca.crt" -CAkey "$STATE/ca.key" -CAcreateserial -out "$STATE/tls.crt" \
      -extfile <(echo "subjectAltName=IP:$1,IP:10.96.0.1,DNS:kubernetes.default.svc,DNS:kubernetes.default.svc.cluster.local")
  openssl genrsa -out "$STATE/service-accounts.key" 2048
}

make_user() {
  local token
  token=$(openssl rand -hex 16)
  echo "$token,$1,$1,system:masters" >>"$STATE/tokens.csv"
  cat >"$STATE/$1.kubeconfig" <<YAML
apiVersion: v1
kind: Config
current-context: local
clusters: [{name: local, cluster: {server: "https://$(<"$STATE/address")", certificate-authority-data: $(base64 -w0 "$STATE/ca.crt")}}]
contexts: [{name: local, context: {cluster: local, user: $1}}]
users: [{name: $1, user: {token: "$token"}}]
YAML
}

apiserver_is_ready_or_gone() { kubectl get --raw /readyz || has_ended "$(<"$STATE/apiserver.pid")"; }

start_etcd() {
  rm -f "$STATE"/etcd:{2379,2380}
  # Unix sockets in a private folder, because this etcd asks for no credentials.
  start etcd etcd "${ETCD_MEMBER[@]}" --listen-client-urls unix://etcd:2379 --advertise-client-urls unix://etcd:2379 \
    --listen-peer-urls unix://etcd:2380 --experimental-watch-progress-notify-interval 1s
}

try_apiserver() (
  local address
  address=$(<"$STATE/address")
  # This etcd cannot report a watch's progress on request, which streaming lists need.
  start apiserver kube-apiserver --etcd-servers unix://etcd:2379 --feature-gates "WatchList=false,$FEATURE_GATES" \
    --bind-address "${address%:*}" --secure-port "${address#*:}" --advertise-address "$CONTROL_PLANE_IP" \
    --tls-cert-file tls.crt --tls-private-key-file tls.key --token-auth-file tokens.csv \
    --authorization-mode RBAC --enable-admission-plugins OwnerReferencesPermissionEnforcement \
    --service-cluster-ip-range 10.96.0.0/16 --service-account-issuer https://kubernetes.default.svc \
    --service-account-key-file service-accounts.key --service-account-signing-key-file service-accounts.key \
    --kubelet-preferred-address-types InternalIP \
    --audit-policy-file audit.yaml --audit-log-path audit.jsonl --audit-log-maxsize 4000
  await "the API server" apiserver_is_ready_or_gone
  is_running apiserver
)

# An API server exits on a passing error at its start, and counts on a kubelet to start it again. This does the same,
# and restarts etcd too, in case that is at fault.
start_apiserver() {
  local pause
  for pause in 0 2 10 60; do
    sleep "$pause"
    record_exits
    is_running etcd || start_etcd
    if try_apiserver; then return; fi
    ! is_running apiserver || record_failure apiserver "did not become ready"
    record_exits
    stop apiserver etcd
  done
  die "the API server does not start: $(<"$STATE/failures")"
}

# Closing a connection leaves the port in TIME_WAIT. For a minute, only a server that asks for it by number gets it.
reserve_port() {
  python3 -c '
import socket
server = socket.create_server(("127.0.0.1", 0))
client = socket.create_connection(server.getsockname())
server.accept()[0].close()
print(server.getsockname()[1])'
}

# start_control_plane IP
start_control_plane() {
  say "Starting the control plane (Kubernetes $KUBERNETES_VERSION); its logs are in $STATE"
  echo "$1:$(reserve_port)" >"$STATE/address"
  make_certificates "$1" >"$STATE/openssl.log" 2>&1
  make_user admin
  # Benchmarks run the operator under test as this user, and count its requests in the audit log.
  make_user audited
  cat >"$STATE/audit.yaml" <<YAML
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  - {level: Metadata, users: [audited]}
  - {level: Metadata, userGroups: ["system:serviceaccounts"]}
  - {level: None}
YAML
  start_servers
}

start_servers() {
  start_apiserver
  local controllers='*'
  if ! has_node; then
    # Tests then stand in for the kubelets. Their Nodes send no heartbeat, and would be marked as lost after a minute.
    controllers+=,-node-lifecycle-controller
    # Their pods also end without having been placed. When such a pod is deleted, the pod garbage collector may delete
    # it a second time, by name, which takes its replacement.
    controllers+=,-pod-garbage-collector-controller
  fi
  start controller-manager kube-controller-manager --kubeconfig "$KUBECONFIG" --leader-elect=false --secure-port 0 \
    --controllers "$controllers" \
    --service-account-private-key-file service-accounts.key --root-ca-file ca.crt \
    --flex-volume-plugin-dir volume-plugins --kube-api-qps 200 --kube-api-burst 400
  await "the controller manager" kubectl get serviceaccount default
}
