//! The init container in which a pod waits until a peer's name resolves.

use crate::model::helper_container;
use crate::{Job, Outline, Role, outputs};
use serde_json::{Value, json};

/// How a pod waits for its chief's name. Many programs look the name up once, and crash if it has no address yet.
#[derive(Clone, Debug, PartialEq)]
pub enum NameWait {
    /// The pod runs the operator's own binary, which waits for ever unless `tries` is set.
    Operator { image: String, tries: Option<u32> },
    /// The pod runs a script in any image that has `sh` and `nslookup`.
    Shell { image: String, tries: u32 },
    /// The pod runs the admin's own containers, in which [`NameWait::HOST`] is replaced by the name.
    Custom { containers: Vec<Value> },
}

const SCRIPT: &str =
    r#"trap 'exit 143' TERM; n=0; until nslookup "$0"; do n=$((n + 1)); [ $n -lt "$1" ] || exit 1; sleep 2; done"#;

impl Outline {
    /// The host name that this role's pods wait for.
    pub fn awaited_host(&self, role: &Role) -> Option<String> {
        self.name_wait.as_ref().and(role.profile.awaits_chief_in)?;
        Some(self.short_host(self.chief()?, 0))
    }

    /// Whether `name` is an init container in which this role's pods wait for the chief's name.
    pub fn is_waiting_container(&self, role: &Role, name: &str) -> bool {
        match &self.name_wait {
            Some(NameWait::Custom { containers }) => containers.iter().any(|container| container["name"] == name),
            _ => role.profile.awaits_chief_in == Some(name),
        }
    }
}

impl Job {
    /// The init containers in which a role's pods wait.
    pub fn waiting_containers(&self, role: &Role) -> Vec<Value> {
        let (Some(wait), Some(name), Some(host)) =
            (&self.name_wait, role.profile.awaits_chief_in, self.awaited_host(role))
        else {
            return Vec::new();
        };
        let main = self.main_container(role);
        wait.containers(name, &host, self.template(role).spec(), main)
    }
}

impl NameWait {
    pub const HOST: &str = "AWAITED-HOST-NAME";

    /// The init containers that wait for `host`, in a pod with this spec and this main container.
    fn containers(&self, name: &str, host: &str, pod: &Value, main: &Value) -> Vec<Value> {
        let (image, command, context) = match self {
            Self::Operator { image, tries } => {
                let mut command = vec![outputs::BINARY.to_owned(), "await-name".to_owned(), host.to_owned()];
                command.extend(tries.map(|tries| format!("--tries={tries}")));
                (image, json!(command), helper_container::restricted(pod, main))
            }
            Self::Shell { image, tries } => (
                image,
                json!(["sh", "-c", SCRIPT, host, tries.to_string()]),
                helper_container::restricted_for_root_image(pod, main),
            ),
            Self::Custom { containers } => return containers.iter().map(|value| with_host(value, host)).collect(),
        };
        let mut container = helper_container::with_resources_of(main, name, image);
        container["command"] = command;
        container["securityContext"] = context;
        vec![container]
    }
}

fn with_host(value: &Value, host: &str) -> Value {
    match value {
        Value::String(text) => text.replace(NameWait::HOST, host).into(),
        Value::Array(items) => items.iter().map(|item| with_host(item, host)).collect(),
        Value::Object(fields) => fields
            .iter()
            .map(|(name, field)| (name.clone(), with_host(field, host)))
            .collect(),
        other => other.clone(),
    }
}
