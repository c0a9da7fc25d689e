//! The variables that tell `mpirun` where its hosts are, and how to reach them.

use super::files::{HOSTFILE, HYDRA_HOSTFILE, KUBEXEC, path};
use super::{Implementation, Mpi, RemoteShell};
use crate::{Job, Role};

const SSH_RETRY: &str = "-o ConnectionAttempts=10";

type Variables = Vec<(&'static str, String)>;

pub(super) fn of(mpi: &Mpi, job: &Job, role: &Role) -> Variables {
    let mut variables = Vec::new();
    if mpi.shell == RemoteShell::Ssh {
        variables.push(("K_MPI_JOB_ROLE", role.label.clone()));
    }
    if !role.profile.is_chief {
        return variables;
    }
    variables.extend(match mpi.shell {
        RemoteShell::Exec => by_exec(),
        RemoteShell::Ssh => over_ssh(mpi),
    });
    variables.retain(|(name, _)| !would_shadow(name, job, role));
    if overflows_open_mpi_4(&job.name) {
        variables.push(("OMPI_MCA_regx", "naive".into()));
    }
    // Most images run as root, which Open MPI refuses unless both of these variables are set.
    variables.extend(both(["OMPI_ALLOW_RUN_AS_ROOT", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM"], "1"));
    if !mpi.launcher_runs_ranks() {
        // CUDA images otherwise see every GPU of the node.
        variables.extend(both(["NVIDIA_VISIBLE_DEVICES", "NVIDIA_DRIVER_CAPABILITIES"], ""));
    }
    variables
}

/// Whether our variable would hide the template's. Open MPI 5 ignores a setting's old name if its new name is set.
fn would_shadow(name: &str, job: &Job, role: &Role) -> bool {
    let Some(setting) = name.strip_prefix("PRTE_MCA_") else {
        return false;
    };
    let old_name = format!(
        "OMPI_MCA_{}",
        setting.replace("prte_", "orte_").replace("plm_ssh_", "plm_rsh_")
    );
    job.own_variable(role, &old_name).is_some()
}

/// Open MPI 4 compresses its list of hosts by splitting each name at its first number. It has room for 50 characters
/// before the number, and for a number of 32 bits.
fn overflows_open_mpi_4(job_name: &str) -> bool {
    job_name.len() + "-launcher".len() >= 50
        || job_name
            .split(|c: char| !c.is_ascii_digit())
            .any(|digits| digits.len() > 9)
}

/// Gives two variables the same value. Most settings have one name in Open MPI 4, and another in Open MPI 5.
fn both(names: [&'static str; 2], value: &str) -> Variables {
    names.map(|name| (name, value.to_owned())).into()
}

fn open_mpi_hostfile() -> Variables {
    both(
        ["OMPI_MCA_orte_default_hostfile", "PRTE_MCA_prte_default_hostfile"],
        &path(HOSTFILE),
    )
}

/// A v1 spec does not say which MPI the image has, so this sets the variables of every implementation.
fn by_exec() -> Variables {
    [
        open_mpi_hostfile(),
        both(["OMPI_MCA_plm_rsh_agent", "PRTE_MCA_plm_ssh_agent"], &path(KUBEXEC)),
        // Only the launcher may exec, so workers cannot start each other.
        both(
            ["OMPI_MCA_plm_rsh_no_tree_spawn", "PRTE_MCA_plm_ssh_no_tree_spawn"],
            "1",
        ),
        both(["I_MPI_HYDRA_BOOTSTRAP", "HYDRA_LAUNCHER"], "rsh"),
        both(["I_MPI_HYDRA_BOOTSTRAP_EXEC", "HYDRA_LAUNCHER_EXEC"], &path(KUBEXEC)),
        both(["I_MPI_HYDRA_HOST_FILE", "HYDRA_HOST_FILE"], &path(HYDRA_HOSTFILE)),
    ]
    .concat()
}

fn over_ssh(mpi: &Mpi) -> Variables {
    let slots = mpi.slots().to_string();
    match mpi.implementation() {
        Implementation::Intel => vec![
            ("I_MPI_HYDRA_HOST_FILE", path(HOSTFILE)),
            ("I_MPI_HYDRA_BOOTSTRAP_EXEC_EXTRA_ARGS", SSH_RETRY.into()),
            ("I_MPI_PERHOST", slots),
        ],
        Implementation::MPICH => vec![
            ("HYDRA_HOST_FILE", path(HOSTFILE)),
            ("HYDRA_LAUNCHER_EXTRA_ARGS", SSH_RETRY.into()),
        ],
        _ => [
            open_mpi_hostfile(),
            vec![
                ("OMPI_MCA_orte_keep_fqdn_hostnames", "true".into()),
                // Open MPI 5 would not recognise the launcher's full name as its own host, and would ssh to it.
                (
                    "PRTE_MCA_prte_keep_fqdn_hostnames",
                    (!mpi.launcher_runs_ranks()).to_string(),
                ),
            ],
            both(["OMPI_MCA_plm_rsh_args", "PRTE_MCA_plm_ssh_args"], SSH_RETRY),
            both(
                ["OMPI_MCA_orte_set_default_slots", "PRTE_MCA_prte_set_default_slots"],
                &slots,
            ),
        ]
        .concat(),
    }
}
