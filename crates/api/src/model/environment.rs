//! The variables that the operator sets, by one rule for every kind.
//!
//! They come before the user's variables, so that the user's can refer to them. Each variable appears once.

use crate::{Coupling, Job, Role, progress};
use serde_json::{Value, json};

/// Without this variable Python buffers its output, and a failed pod's log lacks its last lines.
const UNBUFFERED: &str = "PYTHONUNBUFFERED";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variable {
    pub name: &'static str,
    pub value: VariableValue,
    /// Whether a value that the container sets itself wins. If false, the operator's value overrides it.
    pub is_overridable: bool,
    /// The only regular container that gets this variable. None means that every container gets it.
    only_in: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum VariableValue {
    Text(String),
    /// The path of one of the pod's own fields, such as `status.podIP`.
    PodField(&'static str),
}

/// Turns variables whose values are plain text into a framework's environment.
pub(crate) fn texts(variables: impl IntoIterator<Item = (&'static str, String)>) -> Vec<(&'static str, VariableValue)> {
    let variables = variables.into_iter();
    variables
        .map(|(name, value)| (name, VariableValue::Text(value)))
        .collect()
}

impl Variable {
    /// The variable as an entry of a container's `env`.
    pub fn to_json(&self) -> Value {
        match &self.value {
            VariableValue::Text(value) => json!({"name": self.name, "value": value}),
            VariableValue::PodField(path) => json!({"name": self.name, "valueFrom": {"fieldRef": {"fieldPath": path}}}),
        }
    }
}

impl Job {
    /// The variables of one replica, in one attempt.
    pub fn variables(&self, role: &Role, index: u32, attempt: u32) -> Vec<Variable> {
        let mut pairs = self.framework.environment(self, role, index);
        if !pairs.iter().any(|(name, _)| *name == UNBUFFERED) {
            pairs.push((UNBUFFERED, VariableValue::Text("1".into())));
        }
        let mut variables = Vec::new();
        for (name, value) in pairs {
            let is_overridable = name == UNBUFFERED || self.framework.is_overridable(self, name);
            variables.push(Variable {
                name,
                value,
                is_overridable,
                only_in: (!self.kind.profile().shares_environment).then(|| role.main.clone()),
            });
        }
        if self.coupling != Coupling::Independent {
            let value = VariableValue::Text(attempt.to_string());
            variables.push(Variable {
                name: "JOB_ATTEMPT",
                value,
                is_overridable: false,
                only_in: None,
            });
        }
        for (name, value) in self.progress_variables() {
            variables.push(Variable {
                name,
                value: VariableValue::Text(value),
                is_overridable: name == progress::TOKEN_VARIABLE,
                only_in: Some(role.main.clone()),
            });
        }
        variables
    }

    /// Whether a container, from the pod's list `containers` or `initContainers`, gets a variable.
    pub fn receives(&self, list: &str, container: &Value, variable: &Variable) -> bool {
        list == "initContainers" || variable.only_in.as_ref().is_none_or(|name| container["name"] == *name)
    }
}
