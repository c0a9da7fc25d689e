//! Label and annotation keys. The first five are Kubeflow's, and its SDK, Katib and Kueue select by them.

pub const OPERATOR_NAME: &str = "training.kubeflow.org/operator-name";
pub const JOB_NAME: &str = "training.kubeflow.org/job-name";
pub const REPLICA_TYPE: &str = "training.kubeflow.org/replica-type";
pub const REPLICA_INDEX: &str = "training.kubeflow.org/replica-index";
pub const JOB_ROLE: &str = "training.kubeflow.org/job-role";

/// A pod label with the attempt for which the pod's generation was created. A pod without it belongs to attempt 0.
pub const ATTEMPT: &str = "training.kubeflow.org/attempt";
/// A pod annotation with the attempt for which the pod was created, if that is later than its label says.
pub const JOINED_ATTEMPT: &str = "training.kubeflow.org/joined-attempt";
/// A pod label with a digest of the template that the pod was made from.
pub const TEMPLATE_HASH: &str = "training.kubeflow.org/template-hash";
/// A label on the pods of two roles that Kueue places as one group. It holds the pod's rank within that group.
pub const GROUP_INDEX: &str = "training.kubeflow.org/group-index";
/// A label with the job's UID. On Services, it lets one request delete that job's Services and no others.
pub const JOB_UID: &str = "training.kubeflow.org/job-uid";
/// A label with a digest of the spec that the operator last wrote to a gang object or an autoscaler.
pub const SPEC_HASH: &str = "training.kubeflow.org/spec-hash";
/// A pod annotation with the CA certificate of the progress server. The pod mounts it as a file.
pub const PROGRESS_CA: &str = "training.kubeflow.org/progress-ca";
/// A pod annotation that names the main container if its name is not fixed, since a webhook may put another first.
pub const MAIN_CONTAINER: &str = "training.kubeflow.org/main-container";
/// An annotation with a digest of the running workers. A pod that awaits the workers waits until it has this.
pub const WORKERS: &str = "training.kubeflow.org/workers";
/// A job annotation with `runPolicy` fields as YAML or JSON, for clients that cannot set them in the spec.
pub const RUN_POLICY: &str = "training.kubeflow.org/run-policy";
/// A job annotation with the version of the defaults under which the job was created. A job keeps those defaults for
/// life, so that an upgrade never changes its behaviour. A job without the annotation has version 1.
pub const DEFAULTS_VERSION: &str = "training.kubeflow.org/defaults-version";
/// An annotation in a pod template, by which kubectl and an MPIJob choose the main container.
pub const DEFAULT_CONTAINER: &str = "kubectl.kubernetes.io/default-container";
/// An annotation on a job that was created through an older API version.
pub const SUBMITTED_AS: &str = "training.kubeflow.org/submitted-as";
/// A job annotation with the user who created the job. Admission writes it, and the API server refuses any change.
pub const SUBMITTED_BY: &str = "training.kubeflow.org/submitted-by";
/// A label that the jobs of one `kubectl train run --sweep` have in common.
pub const SWEEP: &str = "training.kubeflow.org/sweep";
/// A job annotation that lists, with commas, the environment variables that a sweep has varied.
pub const SWEPT_VARIABLES: &str = "training.kubeflow.org/swept-variables";

/// A label on a job and its pods that names the volume claim with their working folder.
pub const OUTPUTS: &str = "training.kubeflow.org/outputs";
/// A label on that claim with the job's name.
pub const OUTPUTS_OF: &str = "training.kubeflow.org/outputs-of";
/// A label on that claim with the job's kind.
pub const OUTPUTS_KIND: &str = "training.kubeflow.org/outputs-kind";
/// An annotation on that claim with how many files and bytes the job left there, as JSON.
pub const OUTPUTS_CONTENTS: &str = "training.kubeflow.org/outputs-contents";
/// A pod label that names the claim for which a helper pod was created.
pub const OUTPUTS_HELPER: &str = "training.kubeflow.org/outputs-helper";
/// An annotation in a pod template that names a volume. Only the job's first pod mounts it, and the others get an
/// `emptyDir` in its place.
pub const FIRST_POD_VOLUME: &str = "training.kubeflow.org/first-pod-volume";

pub const KUEUE_QUEUE: &str = "kueue.x-k8s.io/queue-name";
pub const KUEUE_PRIORITY: &str = "kueue.x-k8s.io/priority-class";
pub const KUEUE_TIME_LIMIT: &str = "kueue.x-k8s.io/max-exec-time-seconds";
/// A job annotation that lists controllers. Each must remove its own name before Kueue may admit the job.
pub const KUEUE_GATES: &str = "kueue.x-k8s.io/admission-gated-by";
pub const VOLCANO_GROUP: &str = "scheduling.k8s.io/group-name";
pub const VOLCANO_QUEUE: &str = "scheduling.volcano.sh/queue-name";
pub const YUNIKORN_GROUP: &str = "yunikorn.apache.org/task-group-name";
pub const VOLCANO_TASK: &str = "volcano.sh/task-spec";
pub const COSCHEDULING_GROUP: &str = "scheduling.x-k8s.io/pod-group";
