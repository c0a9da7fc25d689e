//! The variables that the operator sets, by one rule for every kind.
//!
//! They come before the user's own, so that those can refer to them, and each appears once.

use crate::{Coupling, Job, Role};
use serde_json::{Value, json};

/// Without it, Python holds back its output, and a failed pod's log lacks the end.
const UNBUFFERED: &str = "PYTHONUNBUFFERED";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variable {
    pub name: &'static str,
    pub value: VariableValue,
    /// A container's own value wins over a preference, and loses to the job's wiring.
    pub is_preference: bool,
    /// The one regular container that gets it. None means that they all do.
    only_in: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum VariableValue {
    Text(String),
    /// A path such as `status.podIP`.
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
    /// An entry of a container's `env`.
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
            let is_preference = name == UNBUFFERED || self.framework.is_preference(self, name);
            variables.push(Variable {
                name,
                value,
                is_preference,
                only_in: (!self.kind.profile().shares_environment).then(|| role.main.clone()),
            });
        }
        if self.coupling != Coupling::Independent {
            let value = VariableValue::Text(attempt.to_string());
            variables.push(Variable {
                name: "JOB_ATTEMPT",
                value,
                is_preference: false,
                only_in: None,
            });
        }
        for (name, value) in self.progress_variables() {
            variables.push(Variable {
                name,
                value: VariableValue::Text(value),
                is_preference: false,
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
