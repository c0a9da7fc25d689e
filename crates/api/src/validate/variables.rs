//! Rules on the variables that the operator sets.

use crate::template::items;
use crate::{Faults, Job, ReplicaSet, Source, Variable};

/// Linux starts no process with an environment string over 128 KiB, counting its name, `=` and NUL.
const MAX_ENTRY: usize = 128 * 1024;

pub(super) fn check(job: &Job, faults: &mut Faults) {
    let mut largest = (0, "");
    for set in job.sets.iter().filter(|set| set.count > 0) {
        let variables = job.variables(set, set.count - 1, 0);
        for variable in &variables {
            if let Source::Text(value) = &variable.source {
                largest = largest.max((value.len(), variable.name));
            }
        }
        overridden(job, set, &variables, faults);
    }
    let (size, name) = largest;
    let allowed = MAX_ENTRY - name.len() - 2;
    if size > allowed {
        let advice = "use fewer replicas, or a shorter job name or namespace";
        faults.unbuildable(
            job.sets_path(),
            format!("{name} would take {size} bytes, and Linux allows {allowed}; {advice}"),
        );
    }
}

/// Warns of users' variables that the operator's own replace.
fn overridden(job: &Job, set: &ReplicaSet, variables: &[Variable], faults: &mut Faults) {
    for list in ["initContainers", "containers"] {
        for (position, container) in items(&set.template.spec()[list]).iter().enumerate() {
            for variable in variables
                .iter()
                .filter(|variable| !variable.is_preference && job.receives(list, container, variable))
            {
                if items(&container["env"]).iter().any(|own| own["name"] == variable.name) {
                    faults.warn(
                        format!("{}.template.spec.{list}[{position}].env", job.path(set)),
                        format!("sets {}, which the operator overrides; remove it", variable.name),
                    );
                }
            }
        }
    }
}
