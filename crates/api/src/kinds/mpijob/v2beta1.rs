//! `kubeflow.org/v2beta1`, which is mpi-operator's.

use crate::spec::choices::choice;
use crate::{CommonSpec, ReplicaSpec};
use schemars::JsonSchema;
use std::collections::BTreeMap;

/// An MPI run, whose launcher reaches its workers over ssh.
#[derive(JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MPIJobSpec {
    /// The replicas of each role: one Launcher, and Worker. A pod's main container is the one that the
    /// annotation kubectl.kubernetes.io/default-container names, or else its first.
    pub mpi_replica_specs: BTreeMap<String, ReplicaSpec>,
    /// How many ranks the hostfile gives each worker. Defaults to 1.
    pub slots_per_worker: Option<i32>,
    /// OpenMPI (the default), Intel or MPICH. It decides the form of the hostfile, and the launcher's variables.
    pub mpi_implementation: Option<Implementation>,
    /// Where the job's ssh key is mounted. Defaults to /root/.ssh.
    pub ssh_auth_mount_path: Option<String>,
    /// Put the launcher first in the hostfile, so that it runs ranks too.
    pub run_launcher_as_worker: Option<bool>,
    /// AtStartup (the default), or WaitForWorkersReady, which creates the launcher's pod last unless the job is a gang.
    /// Either way, its program starts only once the workers are ready.
    pub launcher_creation_policy: Option<LauncherCreationPolicy>,
    #[serde(flatten)]
    pub common: CommonSpec,
}

choice! {
    /// Which MPI the image has.
    Implementation {
        OpenMPI,
        Intel,
        MPICH,
    }
}

choice! {
    /// When the launcher's pod is created.
    LauncherCreationPolicy {
        AtStartup,
        WaitForWorkersReady,
    }
}
