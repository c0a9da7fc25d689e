//! Reads the launcher's command line to learn about the program that starts the ranks.

use super::RemoteShell;
use crate::spec::template::command_line;
use crate::{Diagnostics, Job};
use serde_json::Value;

#[derive(Debug)]
pub(super) struct Command {
    /// Whether the launcher adapts when workers are added or removed, as elastic Horovod does.
    pub is_elastic: bool,
    names_slots: bool,
    has_cooldown: bool,
    runs_deepspeed: bool,
    names_hostfile: bool,
    forces_workers: bool,
}

impl Command {
    pub fn read(containers: &[Value]) -> Self {
        let arguments = Vec::from_iter(containers.iter().flat_map(command_line));
        let mentions = |text: &str| arguments.iter().any(|argument| argument.contains(text));
        // A shell's script may be one argument. `--deepspeed` and `pip install deepspeed` start nothing.
        let mut commands = arguments.iter().flat_map(|argument| argument.split([';', '&', '\n']));
        let runs_deepspeed = !mentions("mpirun")
            && !mentions("mpiexec")
            && commands.any(|command| {
                let mut words = command.split_whitespace();
                let program = words.find(|word| *word != "exec" && !word.contains('='));
                program.is_some_and(|program| program.rsplit('/').next() == Some("deepspeed"))
            });
        Self {
            is_elastic: mentions("--host-discovery-script"),
            names_slots: mentions("--slots"),
            has_cooldown: mentions("--blacklist-cooldown-range"),
            runs_deepspeed,
            names_hostfile: mentions("--hostfile"),
            forces_workers: mentions("--force_multi"),
        }
    }

    /// Horovod takes each host's slots from the discovery script, or else from its flag, and crashes with neither.
    pub fn needs_discovered_slots(&self) -> bool {
        self.is_elastic && !self.names_slots
    }

    pub fn needs_deepspeeds_hostfile(&self) -> bool {
        self.runs_deepspeed && !self.names_hostfile
    }

    pub fn check(&self, job: &Job, shell: RemoteShell, hosts: u32, diagnostics: &mut Diagnostics) {
        let Some(launcher) = job.chief() else { return };
        let mut warn = |message| diagnostics.warn(job.path(launcher) + ".template.spec.containers", message);
        if self.is_elastic && !self.has_cooldown {
            warn(
                "Horovod never uses a host again once it has failed, so a replaced worker would stay idle; give horovodrun --blacklist-cooldown-range 5 60",
            );
        }
        if self.runs_deepspeed && shell == RemoteShell::Exec {
            warn(
                "DeepSpeed's own launcher needs ssh, which MPIJob v1 lacks, so no worker would train; start the script with mpirun python",
            );
        } else if self.runs_deepspeed && hosts == 1 && !self.forces_workers {
            warn("with one worker, DeepSpeed would train on the launcher; give deepspeed --force_multi");
        }
    }
}
