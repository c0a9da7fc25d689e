# The kinds of job to install and run. The others are JAXJob, XGBoostJob, PaddleJob and MPIJob.
kinds: [TFJob, PyTorchJob]

mpi:
  # Which MPIJob: v1, which is training-operator's, or v2beta1, which is mpi-operator's. A cluster can have only one.
  version: v1
  # v1 launchers get their exec agent from the operator's image. Name an image here to give them kubectl instead.
  kubectlDeliveryImage: ""

# Serve only these namespaces, with no rights in any other. They must exist. Empty means all.
watchNamespaces: []
# One more such namespace.
watchNamespace: ""

# Lets the controller list and watch nodes, to tell when one is lost. Without it, or with watchNamespaces, the loss of a
# node is noticed only through pods that were ready.
watchNodes: true

# Lets the controller read pods' logs and write ConfigMaps, to tell why a job failed, keep the evidence and notice hangs.
readLogs: true

# Lets the controller free the volume claims of `kubectl train run` that hold nothing new. It needs the right to delete claims.
freeEmptyOutputs: true

# Has the controller take progress reports from jobs that set runPolicy.reportProgress, and keep them in ConfigMaps.
progressReports: true

# Whether PyTorch and XGBoost workers wait for their master's name in an init container, which runs the operator's image
# in the job's namespace. "auto" means true, unless that image needs a pull secret.
waitForMaster: auto

# Whether jobs that set runPolicy.supervise get supervisors, which restart their programs in place and take their
# stacks. These are copied from the operator's image, in the job's namespace. "auto" means true, unless that image
# needs a pull secret.
supervisors: auto

# The prefix of every object's name. By default, the release's name ending in "operator".
fullnameOverride: ""

# For every object of the chart, and its pods.
commonLabels: {}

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

kueue:
  # Make a Kueue Workload for each job that has a queue, and start the job when that is admitted. See docs/tasks/queue-jobs.md.
  native: false
  # Give these two the values that they have in Kueue's own configuration. A job that names no queue is then refused.
  manageJobsWithoutQueueName: false
  # Empty means what it does to Kueue: every namespace but kube-system and kueue-system.
  managedJobsNamespaceSelector: {}

gang:
  # How each scheduler takes a gang: Volcano, Coscheduling, PodDisruptionBudget, KAI or YuniKorn. None turns an entry off.
  schedulers:
    volcano: Volcano
    scheduler-plugins-scheduler: Coscheduling
    kube-batchd: PodDisruptionBudget
    kai-scheduler: KAI
    yunikorn: YuniKorn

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
  # Enough for 10,000 jobs and 10,000 pods; see docs/reference/performance.md.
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
  # For clusters whose API server cannot reach pods' addresses, such as EKS with another CNI. Each replica then needs a
  # node of its own, with the port above and these two free.
  hostNetwork: false
  metricsPort: 8080
  probePort: 8081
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
  labels: {sidecar.istio.io/inject: "false", istio.io/dataplane-mode: none}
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
  # As in a container, and a pod.
  extraEnv: []
  extraVolumeMounts: []
  extraVolumes: []

networkPolicy:
  # Lets only admission, progress reports, supervisors and scrapes in, and only HTTPS and DNS out.
  enabled: false
  # Each of these is a list of NetworkPolicy peers. Empty means anyone.
  metricsFrom: []
  apiServer: []
  # As pods see them once the Service's address has been translated.
  apiServerPorts: [443, 6443, 8443]

metrics:
  # These two need the Prometheus Operator's CRDs.
  serviceMonitor: false
  alertRules: false
  # A ConfigMap for Grafana's sidecar to find.
  dashboard: false
  # Labels by which your Prometheus and Grafana select these.
  labels: {}
