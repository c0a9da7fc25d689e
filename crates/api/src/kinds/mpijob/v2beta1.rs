//! The MPIJob spec in `kubeflow.org/v2beta1`, which comes from Kubeflow's mpi-operator.

use crate::spec::choices::choice;
use crate::{CommonSpec, ReplicaSpec};
use schemars::JsonSchema;
use std::collections::BTreeMap;

/// An MPI run, whose launcher reaches its workers over ssh.
#[derive(JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MPIJobSpec {
    /// The replicas of each role: one Launcher, and Worker. A pod's main container is the one named by the annotation
    /// kubectl.kubernetes.io/default-container, or else its first container.
    pub mpi_replica_specs: BTreeMap<String, ReplicaSpec>,
    /// How many ranks the hostfile gives each worker. Defaults to 1.
    pub slots_per_worker: Option<i32>,
    /// The MPI in the image: OpenMPI (the default), Intel or MPICH. It decides the hostfile's format and the launcher's
    /// environment variables.
    pub mpi_implementation: Option<Implementation>,
    /// Where the job's ssh key is mounted. Defaults to /root/.ssh.
    pub ssh_auth_mount_path: Option<String>,
    /// Whether to put the launcher first in the hostfile, so that it runs ranks too.
    pub run_launcher_as_worker: Option<bool>,
    /// When the launcher's pod is created: AtStartup (the default) or WaitForWorkersReady, which creates it last unless
    /// the job is gang-scheduled. Either way, the launcher's program starts only once the workers are ready.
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
