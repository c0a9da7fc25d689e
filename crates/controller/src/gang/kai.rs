//! KAI Scheduler creates its own PodGroup from the job.

use super::Gang;
use tfjob_api::GangKind;

pub static GANG: Gang = Gang {
    kind: GangKind::Kai,
    object: None,
    // KAI evicts a gang that has lacked a pod for 60 s, and the old pod also needs time to stop.
    max_backoff_seconds: Some(20),
    mark_pod: |blueprint, _, pod| pod.add_queue(blueprint.job, "kai.scheduler/queue"),
    why_queued: |_, _| None,
};
