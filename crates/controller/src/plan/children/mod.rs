//! Phase 4: works out which of the job's children to create, change and delete. It returns them as [`Changes`].

mod after_errors;
mod changes;
mod cleanup;
mod create;
mod enqueue;
mod force_delete;
mod grace;
pub mod halt;
pub mod hosts;
pub mod orders;
mod placement;
mod suspension;
mod ttl;
mod upkeep;
mod workload;

pub use changes::{Changes, Cleanup};
pub use workload::evict_deleted_job;

use super::judge::{Decision, rivals};
use super::pass::{Pass, Why};
use super::sort::Members;
use crate::child_type::Lifetime;
use crate::resource::Resource;
use tfjob_api::status::State;

pub fn changes<'a>(pass: &Pass<'a>, members: &Members<'a>, decision: &Decision) -> Changes<'a> {
    let mut changes = Changes::default();
    changes.actions.extend(orders::after(pass, decision));
    match decision {
        Decision::Run | Decision::Restart(_) | Decision::LiftBarrier => {
            keep_running(pass, members, pass.invalid_spec(), &mut changes)
        }
        Decision::Wait(why) => keep_running(pass, members, Some(why.clone()), &mut changes),
        Decision::Yield(why) => {
            upkeep::release(pass, Lifetime::Pods, &mut changes);
            keep_running(pass, members, Some(why.clone()), &mut changes);
        }
        Decision::Suspend => suspension::stop_job(pass, &mut changes),
        Decision::AwaitSidecars(..) | Decision::Succeed | Decision::Fail(_) | Decision::CleanUp => {}
    }
    let outcome = decision.outcome(pass);
    if let Some(outcome) = outcome {
        after_end(pass, members, outcome, &mut changes);
    }
    workload::sync_workload(pass, members, outcome, &mut changes);
    force_delete::stuck_pods(pass, &mut changes);

    changes.cancels_batch = outcome.is_some() || pass.has_outdated_batch();
    changes
}

/// While the job has something to `wait` for, no pod is created.
fn keep_running(pass: &Pass, members: &Members, wait: Option<Why>, changes: &mut Changes) {
    for pod in pass.present_pods().filter(|pod| pass.is_retired(pod)) {
        changes.delete_pod(pod);
    }
    // A spec that cannot be built says nothing about what the job needs.
    if pass.job.unbuildable.is_none() {
        changes.additions.hosts = hosts::running(pass, members);
        upkeep::follow_spec(pass, changes);
        hosts::tell_chief(pass, members, changes);
    }
    changes.blocker = wait.or_else(|| create::missing_children(pass, members, changes));
    changes.rival = rivals::claim(pass, members).map(|(_, claim)| claim);
}

fn after_end<'a>(pass: &Pass<'a>, members: &Members<'a>, outcome: State, changes: &mut Changes<'a>) {
    let ended = ttl::end_time(pass);
    let expiry = ttl::expiry(pass, ended);
    if expiry.is_some_and(|expiry| pass.now >= expiry) {
        changes.delete(Resource::job(pass.job.kind), &pass.job.name, &pass.observed.meta.uid);
    } else {
        changes.follow_up.timers.extend(expiry);
        changes.cleanup = cleanup::delete_children(pass, members, outcome, ended, changes);
    }
}
