//! KAI Scheduler, which makes its own PodGroup from the job.

use super::Gang;
use tfjob_api::GangKind;

pub static GANG: Gang = Gang {
    kind: GangKind::Kai,
    object: None,
    // It evicts a gang that has been short for 60 s, and the old pod needs time to stop too.
    max_backoff_seconds: Some(20),
    mark_pod: |blueprint, _, pod| pod.add_queue(blueprint.job, "kai.scheduler/queue"),
    why_queued: |_, _| None,
};
