# The kinds of job to install and run.
kinds: [TFJob, PyTorchJob]

# Serve only this namespace, with no rights in any other. Empty means all.
watchNamespace: ""

# The prefix of every object's name. By default, the release's name ending in "operator".
fullnameOverride: ""

crds:
  # Turn off if something else installs the CRDs. An uninstall never removes them, because that would delete every job.
  install: true

image:
  # Such as registry.example.com/ml. Empty means an image that is already on the nodes.
  registry: ""
  repository: tfjob-operator
  # By default, the chart's appVersion.
  tag: ""
  # Such as sha256:0123...; wins over the tag.
  digest: ""
  pullPolicy: IfNotPresent
  # Names of Secrets in the release's namespace.
  pullSecrets: []

defaults:
  # The scheduler of jobs that name none. A gang scheduler here makes every such job a gang.
  schedulerName: default-scheduler
  # Stored in each new job that leaves these fields out, such as {backoffLimit: 3, ttlSecondsAfterFinished: 604800}.
  runPolicy: {}

gang:
  # The gang object for each scheduler: Volcano, Coscheduling or PodDisruptionBudget. None turns an entry off.
  schedulers:
    volcano: Volcano
    scheduler-plugins-scheduler: Coscheduling
    kube-batchd: PodDisruptionBudget

# Follows ".svc" in replicas' addresses, such as cluster.local.
clusterDomain: ""

log:
  # plain or json.
  format: plain
  # error, warn, info or debug.
  level: info

# Roles for job authors, which join Kubernetes' view, edit and admin roles and Kubeflow's.
aggregateRoles: true

# After an install or upgrade, a pod submits dry runs until one is admitted. `helm test` runs the same pod.
awaitAdmission: true

controller:
  # One acts, and the others stand by.
  replicas: 2
  # Enough for 10,000 jobs and 10,000 pods; see docs/performance.md.
  resources:
    requests: {cpu: 100m, memory: 128Mi}
    limits: {memory: 512Mi}
  # More flags, such as --kube-api-qps=100.
  extraArgs: []

webhook:
  # All of them serve. While none does, jobs cannot be created.
  replicas: 2
  resources:
    requests: {cpu: 20m, memory: 32Mi}
    limits: {memory: 256Mi}
  extraArgs: []
  # Some private clusters let the API server reach pods only on 443 and 10250.
  port: 9443
  # How long the API server waits for an answer.
  timeoutSeconds: 10
  # The webhook replaces its certificate after two thirds of this time.
  certificateLifetimeSeconds: 31536000
  certManager:
    # Have cert-manager issue the certificate instead.
    enabled: false
    # Such as {kind: ClusterIssuer, name: internal-ca}; it must fill ca.crt. By default the chart makes a CA of its own.
    issuerRef: {}

# For every pod of the operator.
pods:
  # A service mesh's proxy would come between the API server and the webhook.
  labels: {sidecar.istio.io/inject: "false"}
  annotations: {}
  nodeSelector: {kubernetes.io/os: linux}
  tolerations: []
  affinity: {}
  # Empty means: spread over nodes and zones where possible.
  topologySpreadConstraints: []
  priorityClassName: ""
  # The image runs as user 65532, unless the cluster assigns another.
  securityContext:
    runAsNonRoot: true
    seccompProfile: {type: RuntimeDefault}
  # Lets a drain take only one replica of each Deployment at a time.
  disruptionBudget: true

# These need the Prometheus Operator's CRDs.
metrics:
  serviceMonitor: false
  alertRules: false
  # Labels by which your Prometheus selects both.
  labels: {}
