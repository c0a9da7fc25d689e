//! Chooses the orders for a job's supervisors. They follow from the ledger, which is stored before any is sent.

use crate::observe::{Pod, Supervisor};
use crate::plan::action::Action;
use crate::plan::judge::Decision;
use crate::plan::pass::Pass;
use tfjob_supervisor::protocol::Order;

pub fn after(pass: &Pass, decision: &Decision) -> Option<Action> {
    let ledger = pass.ledger();
    if decision.settles_outcome() || pass.stored_outcome().is_some() || !pass.job.may_restart_in_place(ledger) {
        return release_all(pass);
    }
    let attempt = ledger.attempt();
    send(pass, |pod, supervisor| match supervisor.attempt()? {
        // The kubelet stops the program of a pod that is deleted.
        _ if pass.is_retired(pod) => None,
        // The ledger has gone back, as after a restore of etcd, so only the pod's own status can be judged.
        own if own > attempt => Some(Order::Release),
        own if own < attempt => Some(Order::Prepare(attempt)),
        _ => (supervisor.is_ready_for(attempt) && !ledger.is_at_barrier()).then_some(Order::Start(attempt)),
    })
}

pub fn release_all(pass: &Pass) -> Option<Action> {
    send(pass, |_, _| Some(Order::Release))
}

/// Leaves out the supervisors that cannot be reached, and those that already have their order.
fn send(pass: &Pass, choose: impl Fn(&Pod, &Supervisor) -> Option<Order>) -> Option<Action> {
    let orders = Vec::from_iter(pass.present_pods().filter_map(|pod| {
        let supervisor = pod.supervisor.as_deref().filter(|supervisor| supervisor.is_connected)?;
        let order = choose(pod, supervisor).filter(|order| supervisor.last_order != Some(*order))?;
        Some((pod.uid.clone(), order))
    }));
    (!orders.is_empty()).then_some(Action::Order(orders))
}
