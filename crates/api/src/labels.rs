//! Label and annotation keys. The first five are Kubeflow's, and its SDK, Katib and Kueue select by them.

pub const OPERATOR_NAME: &str = "training.kubeflow.org/operator-name";
pub const JOB_NAME: &str = "training.kubeflow.org/job-name";
pub const REPLICA_TYPE: &str = "training.kubeflow.org/replica-type";
pub const REPLICA_INDEX: &str = "training.kubeflow.org/replica-index";
pub const JOB_ROLE: &str = "training.kubeflow.org/job-role";

/// On pods. A pod without it belongs to attempt 0.
pub const ATTEMPT: &str = "training.kubeflow.org/attempt";
/// On pods: a digest of the template that the pod was made from.
pub const TEMPLATE_HASH: &str = "training.kubeflow.org/template-hash";
/// On the pods of two roles that Kueue places as one group: the pod's rank among both roles' pods.
pub const GROUP_INDEX: &str = "training.kubeflow.org/group-index";
/// On Services, so that one request can delete a job's own and no others.
pub const JOB_UID: &str = "training.kubeflow.org/job-uid";
/// On gang objects and autoscalers: a digest of the spec that the operator last wrote.
pub const SPEC_HASH: &str = "training.kubeflow.org/spec-hash";
/// An annotation on pods, which they mount: the CA of the server to which they report progress.
pub const PROGRESS_CA: &str = "training.kubeflow.org/progress-ca";
/// An annotation on pods whose main container has no fixed name. A webhook may put another container before it.
pub const MAIN_CONTAINER: &str = "training.kubeflow.org/main-container";
/// An annotation on a pod that awaits the workers: a digest of those that run. Until it is there, the pod waits.
pub const WORKERS: &str = "training.kubeflow.org/workers";
/// An annotation on a job: `runPolicy` fields as YAML or JSON, for clients that cannot set them.
pub const RUN_POLICY: &str = "training.kubeflow.org/run-policy";
/// An annotation on a job: which defaults were in force when it was created. A job keeps those for life, so that an
/// upgrade never changes what it means. One without it has version 1.
pub const DEFAULTS_VERSION: &str = "training.kubeflow.org/defaults-version";
/// An annotation in a pod template, by which kubectl and an MPIJob choose the main container.
pub const DEFAULT_CONTAINER: &str = "kubectl.kubernetes.io/default-container";
/// An annotation on a job that was created through an older API version.
pub const SUBMITTED_AS: &str = "training.kubeflow.org/submitted-as";

pub const KUEUE_QUEUE: &str = "kueue.x-k8s.io/queue-name";
pub const KUEUE_PRIORITY: &str = "kueue.x-k8s.io/priority-class";
pub const KUEUE_TIME_LIMIT: &str = "kueue.x-k8s.io/max-exec-time-seconds";
/// An annotation on a job: the controllers that must each take their name out of it before Kueue may admit the job.
pub const KUEUE_GATES: &str = "kueue.x-k8s.io/admission-gated-by";
pub const VOLCANO_GROUP: &str = "scheduling.k8s.io/group-name";
pub const VOLCANO_QUEUE: &str = "scheduling.volcano.sh/queue-name";
pub const YUNIKORN_GROUP: &str = "yunikorn.apache.org/task-group-name";
pub const VOLCANO_TASK: &str = "volcano.sh/task-spec";
pub const COSCHEDULING_GROUP: &str = "scheduling.x-k8s.io/pod-group";
