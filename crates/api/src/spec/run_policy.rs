//! How a job is run, retried and cleaned up. The comments on fields are what `kubectl explain` prints.

use crate::spec::choices::chosen;
use crate::{CleanPodPolicy, Diagnostic, ExitCodeOperator, FailureAction, RestartScope, ServiceMode};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;
use std::sync::LazyLock;
use std::{collections::BTreeMap, fmt};

/// How the job is run, retried and cleaned up.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RunPolicy {
    /// Which pods to delete when the job ends: Running (the default), All or None. Running deletes the pods that are
    /// still running or that would restart.
    pub clean_pod_policy: Option<CleanPodPolicy>,
    /// How long clean-up waits before it deletes replicas that are still working after the job succeeds, or the failed
    /// pod after the job fails. Defaults to 300 if cleanPodPolicy is unset, and otherwise to 0.
    pub clean_pod_grace_seconds: Option<i32>,
    /// Delete the job this long after it ends. By default it is kept.
    pub ttl_seconds_after_finished: Option<i32>,
    /// Fail the job this long after status.startTime. The clock starts again when the job is resumed.
    pub active_deadline_seconds: Option<i64>,
    /// Fail the job if an attempt's pods have not all started this long after the operator was free to create them.
    /// Time in a gang scheduler's queue does not count.
    pub startup_deadline_seconds: Option<i64>,
    /// How many retries the job gets in total, counting both container restarts and pod replacements. Disruptions, such
    /// as evictions, do not count. By default there is no limit.
    pub backoff_limit: Option<i32>,
    /// What restarts when a trainer fails or is lost: Replica or Job. Job also retries under restartPolicy Never. By
    /// default, trainers that depend on each other restart together, and others restart alone. It cannot be changed.
    pub restart_scope: Option<RestartScope>,
    /// Rules for failed pods, consulted before the replica's restartPolicy.
    pub pod_failure_policy: Option<PodFailurePolicy>,
    /// Force-delete a pod that is still terminating this long after its grace period, as on a lost node.
    /// Off by default, because the pod's program may still be running.
    pub force_delete_after_seconds: Option<i64>,
    /// PerReplica (the default) creates one headless Service for each pod, and PerJob creates one for the whole job. It
    /// cannot be changed.
    pub services: Option<ServiceMode>,
    /// Settings for a gang scheduler, which starts all of the job's pods together or none of them.
    pub scheduling_policy: Option<SchedulingPolicy>,
    /// While true, the job has no pods. Suspending does not use a retry.
    pub suspend: Option<bool>,
    /// The controller that manages the job: kueue.x-k8s.io/multikueue, or the name of Kubeflow's operator, which is the
    /// default and means this operator. It cannot be changed.
    pub managed_by: Option<String>,
    /// Replace a pod once its node has been unreachable for this long. The replacement does not use a retry.
    /// Off by default, because the program may still be running on a node that is only cut off.
    pub lost_node_seconds: Option<i64>,
    /// The longest that clean-up waits, after the job succeeds, for a replica that has logged within the last
    /// cleanPodGraceSeconds. Defaults to 3600 if cleanPodPolicy and cleanPodGraceSeconds are both unset, and otherwise
    /// to 0.
    pub clean_pod_max_grace_seconds: Option<i32>,
    /// How long a pod's other containers get to finish after its main container has succeeded. Defaults to 30.
    pub sidecar_grace_seconds: Option<i64>,
    /// Treat the job as hung once none of its trainers has written output or reported progress for this long. In a new
    /// job, this also turns on supervise.
    pub stall_timeout_seconds: Option<i64>,
    /// Let the program report its progress and metrics, which appear in status.trainerStatus. Hugging Face's Trainer does this with no change to your code.
    pub report_progress: Option<bool>,
    /// Run each trainer's command under a supervisor, so that a restart of the whole job keeps its pods and takes about
    /// a second. Init containers then do not run again, and the files in each pod stay. A supervisor also takes the
    /// stacks that show where a job hangs.
    pub supervise: Option<bool>,
}

impl RunPolicy {
    /// The `managedBy` value that means this operator.
    pub const OPERATOR: &str = "kubeflow.org/training-operator";
    pub const MULTIKUEUE: &str = "kueue.x-k8s.io/multikueue";

    pub fn is_managed_elsewhere(&self) -> bool {
        self.managed_by
            .as_deref()
            .is_some_and(|manager| manager != Self::OPERATOR)
    }

    /// The settings for a gang scheduler, which are all unset if the job has none.
    pub fn scheduling(&self) -> &SchedulingPolicy {
        static UNSET: LazyLock<SchedulingPolicy> = LazyLock::new(SchedulingPolicy::default);
        self.scheduling_policy.as_ref().unwrap_or(&UNSET)
    }

    pub fn is_suspended(&self) -> bool {
        self.suspend == Some(true)
    }

    pub fn has_one_service(&self) -> bool {
        self.services == Some(ServiceMode::PerJob)
    }

    /// The seconds that a sidecar, such as a metrics collector, gets to finish. The limit keeps a proxy that never
    /// exits from holding up the job.
    pub fn sidecar_grace(&self) -> i64 {
        self.sidecar_grace_seconds.unwrap_or(30)
    }

    pub fn failure_rules(&self) -> &[PodFailureRule] {
        self.pod_failure_policy.as_ref().map_or(&[], |policy| &policy.rules)
    }
}

/// The run policy fields that v1alpha2 and early v1 put directly under `spec`.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FlatRunPolicy {
    /// The older spelling of runPolicy.cleanPodPolicy.
    pub clean_pod_policy: Option<CleanPodPolicy>,
    /// The older spelling of runPolicy.ttlSecondsAfterFinished.
    pub ttl_seconds_after_finished: Option<i32>,
    /// The older spelling of runPolicy.activeDeadlineSeconds.
    pub active_deadline_seconds: Option<i64>,
    /// The older spelling of runPolicy.backoffLimit.
    pub backoff_limit: Option<i32>,
}

impl FlatRunPolicy {
    pub const FIELDS: [&str; 4] = [
        "cleanPodPolicy",
        "ttlSecondsAfterFinished",
        "activeDeadlineSeconds",
        "backoffLimit",
    ];

    /// Fills `policy` from these fields. Where the two disagree, `policy` keeps its value and an error is returned.
    pub fn merge_into(&self, policy: &mut RunPolicy) -> Vec<Diagnostic> {
        fn merge<T: PartialEq + fmt::Display>(
            field: &str,
            flat: Option<T>,
            nested: &mut Option<T>,
        ) -> Option<Diagnostic> {
            let flat = flat?;
            let Some(nested) = nested else {
                *nested = Some(flat);
                return None;
            };
            let message = || format!("is {flat}, but spec.runPolicy.{field} is {nested}; keep only the latter");
            (flat != *nested).then(|| Diagnostic::refused(format!("spec.{field}"), message()))
        }
        let [clean, ttl, deadline, limit] = Self::FIELDS;
        policy.clean_pod_policy = chosen(&policy.clean_pod_policy);
        let conflicts = [
            merge(clean, chosen(&self.clean_pod_policy), &mut policy.clean_pod_policy),
            merge(
                ttl,
                self.ttl_seconds_after_finished,
                &mut policy.ttl_seconds_after_finished,
            ),
            merge(
                deadline,
                self.active_deadline_seconds,
                &mut policy.active_deadline_seconds,
            ),
            merge(limit, self.backoff_limit, &mut policy.backoff_limit),
        ];
        conflicts.into_iter().flatten().collect()
    }
}

/// Settings for a gang scheduler, which starts all of the job's pods together or none of them.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SchedulingPolicy {
    /// How many pods must fit before any starts. Defaults to all of them.
    pub min_available: Option<i32>,
    /// The queue of Volcano, KAI or YuniKorn. It cannot be changed.
    pub queue: Option<String>,
    /// The resources that the gang needs in order to start. Defaults to the requests of its first minAvailable pods.
    #[schemars(with = "Option<BTreeMap<String, k8s_openapi::apimachinery::pkg::api::resource::Quantity>>")]
    pub min_resources: Option<BTreeMap<String, Value>>,
    /// The gang's PriorityClass, for Volcano and Kueue.
    pub priority_class: Option<String>,
    /// How long coscheduling or YuniKorn holds some of the gang's pods while it waits for the rest.
    pub schedule_timeout_seconds: Option<i32>,
}

/// Rules for failed pods, in the same format as a batch/v1 Job's podFailurePolicy.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PodFailurePolicy {
    /// The first rule that matches applies.
    pub rules: Vec<PodFailureRule>,
}

/// One rule. It has either onExitCodes or onPodConditions.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PodFailureRule {
    /// What to do when the rule matches: FailJob, Ignore (retry without counting against backoffLimit) or Count (retry,
    /// and count against backoffLimit).
    pub action: FailureAction,
    /// Matches a pod in which a container exited with a non-zero code before any disruption began.
    pub on_exit_codes: Option<OnExitCodes>,
    /// Matches a pod that has any of these conditions. Every disruption matches DisruptionTarget.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub on_pod_conditions: Vec<OnPodCondition>,
}

/// A set of exit codes.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OnExitCodes {
    /// The container or init container to look at. By default, all of them.
    pub container_name: Option<String>,
    /// Whether the exit code must be among the values (In) or not among them (NotIn).
    pub operator: ExitCodeOperator,
    /// The exit codes.
    pub values: Vec<i32>,
}

/// A pod condition to look for.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct OnPodCondition {
    /// The condition's type, such as DisruptionTarget.
    #[serde(rename = "type")]
    pub type_: String,
    /// The condition's status: True (the default), False or Unknown.
    pub status: Option<String>,
}
