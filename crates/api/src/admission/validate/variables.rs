//! Rules on the variables that the operator sets.

use crate::json::items;
use crate::{Diagnostics, Job, Role, Variable, VariableValue};

/// Linux starts no process with an environment string over 128 KiB, counting its name, `=` and NUL.
const MAX_ENTRY: usize = 128 * 1024;

pub(super) fn check(job: &Job, diagnostics: &mut Diagnostics) {
    let mut largest = (0, "");
    for role in job.roles.iter().filter(|role| role.count > 0) {
        let variables = job.variables(role, role.count - 1, 0);
        for variable in &variables {
            if let VariableValue::Text(value) = &variable.value {
                largest = largest.max((value.len(), variable.name));
            }
        }
        overridden(job, role, &variables, diagnostics);
    }
    let (size, name) = largest;
    let allowed = MAX_ENTRY - name.len() - 2;
    if size > allowed {
        let advice = "use fewer replicas, or a shorter job name or namespace";
        diagnostics.unbuildable(
            job.roles_path(),
            format!("{name} would take {size} bytes, and Linux allows {allowed}; {advice}"),
        );
    }
}

/// Warns about the user's variables that the operator overrides.
fn overridden(job: &Job, role: &Role, variables: &[Variable], diagnostics: &mut Diagnostics) {
    for list in ["initContainers", "containers"] {
        for (position, container) in items(&job.template(role).spec()[list]).iter().enumerate() {
            for variable in variables
                .iter()
                .filter(|variable| !variable.is_overridable && job.receives(list, container, variable))
            {
                if items(&container["env"]).iter().any(|own| own["name"] == variable.name) {
                    diagnostics.warn(
                        format!("{}.template.spec.{list}[{position}].env", job.path(role)),
                        format!("sets {}, which the operator overrides; remove it", variable.name),
                    );
                }
            }
        }
    }
}
