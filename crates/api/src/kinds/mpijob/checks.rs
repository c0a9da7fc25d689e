//! The rules that only an MPIJob must follow.

use super::{Mpi, RemoteShell};
use crate::spec::choices::refuse_unknown;
use crate::{Diagnostics, Job, Role, SuccessPolicy, text};

/// A ConfigMap holds 1 MiB.
const MAX_FILES_BYTES: usize = 1000 << 10;

pub(super) fn check(mpi: &Mpi, job: &Job, diagnostics: &mut Diagnostics) {
    let fields = &mpi.fields;
    if mpi.slots() < 0 {
        diagnostics.refuse("spec.slotsPerWorker", format!("is {}; write 1 or more", mpi.slots()));
    } else if mpi.slots() == 0 {
        diagnostics.warn("spec.slotsPerWorker", "is 0, so the hostfile has no slot for any rank");
    }
    refuse_unknown("spec.mpiImplementation", &fields.mpi_implementation, diagnostics);
    refuse_unknown(
        "spec.launcherCreationPolicy",
        &fields.launcher_creation_policy,
        diagnostics,
    );
    if job.success_policy == Some(SuccessPolicy::ChiefAndWorkers) {
        diagnostics.refuse(
            "spec.successPolicy",
            "is ChiefAndWorkers, but an MPIJob's workers never exit; remove it",
        );
    }
    if let Some(workers) = job.workers() {
        check_workers(mpi, job, workers, diagnostics);
    }
}

fn check_workers(mpi: &Mpi, job: &Job, workers: &Role, diagnostics: &mut Diagnostics) {
    let replicas = job.path(workers) + ".replicas";
    match mpi.shell {
        RemoteShell::Ssh if workers.count == 0 => {
            diagnostics.refuse(&replicas, "is 0, or is left out; write 1 or more, or remove the role");
        }
        RemoteShell::Exec if workers.count == 0 => {
            diagnostics.warn(&replicas, "is 0, or is left out, so the launcher runs alone");
        }
        _ => {}
    }
    if workers.count > 0 {
        let hosts = workers.count + u32::from(mpi.launcher_runs_ranks());
        mpi.command.check(job, mpi.shell, hosts, diagnostics);
    }
    let container = mpi.exec_container(workers);
    if mpi.shell == RemoteShell::Exec && !job.template(workers).containers().is_empty() {
        let shown = text::quoted(container);
        if job.template(workers).container(container).is_none() && container != workers.main {
            diagnostics.unbuildable(
                "spec.mainContainer",
                format!("is {shown}, which the workers do not have; name one of their containers"),
            );
        } else if !text::has_dns_label_syntax(container) {
            let path = job.path(workers) + ".template.spec.containers";
            diagnostics.unbuildable(
                path,
                format!("{shown} cannot name a container; use only a-z, 0-9 and '-'"),
            );
        }
    }
    let all = Vec::from_iter(0..workers.count);
    let size: usize = super::files::of(mpi, job, &all).values().map(String::len).sum();
    if size > MAX_FILES_BYTES {
        let advice = "use fewer workers, or a shorter job name or namespace";
        diagnostics.unbuildable(
            replicas,
            format!(
                "the lists of hosts would take {} KiB, more than a ConfigMap holds; {advice}",
                size >> 10
            ),
        );
    }
}
