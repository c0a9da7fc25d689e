//! Applies the flags to a job, whether it comes from a script, a manifest or an older job.

use super::script::{file_name, without_packages};
use crate::cli::{Changes, Volume};
use anyhow::{Context, ensure};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use tfjob_api::json::{append, entries, items, items_mut};
use tfjob_api::{Kind, RoleProfile, labels};

const USUAL_GPU: &str = "nvidia.com/gpu";

/// Escapes `$`. In commands, arguments and variables, Kubernetes expands `$(NAME)` and reads `$$` as `$`.
pub fn literal(text: &str) -> String {
    text.replace('$', "$$")
}

pub fn apply(kind: Kind, job: &mut Value, changes: &Changes) -> anyhow::Result<()> {
    let profile = kind.profile();
    if let Some(queue) = &changes.queue {
        *field(job, &["metadata", "labels", labels::KUEUE_QUEUE])? = queue.as_str().into();
    }
    for (key, value) in &changes.label {
        *field(job, &["metadata", "labels", key])? = value.as_str().into();
    }
    let time_limit = changes.time_limit.map(|limit| limit.as_secs());
    for (name, value) in [
        ("backoffLimit", changes.retries.map(u64::from)),
        ("activeDeadlineSeconds", time_limit),
    ] {
        let Some(value) = value else { continue };
        *field(job, &["spec", "runPolicy", name])? = value.into();
        // An older manifest has these fields directly in the spec, and the two values must agree.
        if let Some(flat) = job["spec"].get_mut(name) {
            *flat = value.into();
        }
    }
    if changes.no_progress {
        *field(job, &["spec", "runPolicy", "reportProgress"])? = false.into();
    }
    if changes.no_supervisor {
        *field(job, &["spec", "runPolicy", "supervise"])? = false.into();
    }
    if let Some(timeout) = changes.stall_timeout {
        *field(job, &["spec", "runPolicy", "stallTimeoutSeconds"])? = timeout.as_secs().into();
    }
    let processes = changes
        .processes
        .map(u32::from)
        .or(changes.gpus.map(|gpus| gpus.max(1)));
    match (profile.script.processes_field, processes) {
        (Some(name), Some(count)) => *field(job, &["spec", name])? = profile.script.processes(count),
        _ => ensure!(changes.processes.is_none(), "a {kind} has no setting for --processes"),
    }

    if let Some(count) = changes.workers {
        resize(kind, field(job, &["spec", profile.replicas_field])?, count.get())?;
    }
    for_each_pod(kind, job, |pod| change_pod(kind, pod, changes))
}

/// The pod template of one role.
pub struct PodOfRole<'a> {
    pub role: &'a RoleProfile,
    pub template: &'a mut Value,
    /// The index of the main container.
    pub main: usize,
}

impl PodOfRole<'_> {
    pub fn main(&mut self) -> &mut Value {
        &mut self.template["spec"]["containers"][self.main]
    }
}

/// Changes the template of every role but helpers.
pub fn for_each_pod(
    kind: Kind,
    job: &mut Value,
    mut change: impl FnMut(PodOfRole) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let profile = kind.profile();
    for (key, replicas) in field(job, &["spec", profile.replicas_field])?
        .as_object_mut()
        .into_iter()
        .flatten()
    {
        let Some(role) = profile.role(key) else { continue };
        let template = field(replicas, &["template"])?;
        let containers = items(&template["spec"]["containers"]);
        let name = profile.main_container(
            containers,
            template["metadata"]["annotations"][labels::DEFAULT_CONTAINER].as_str(),
        );
        let main = containers.iter().position(|container| container["name"] == name);
        let main = main.with_context(|| format!("role {key} has no container named {name}"))?;
        change(PodOfRole { role, template, main })?;
    }
    Ok(())
}

/// Has every pod take these variables from a Secret, in place of any values that it sets itself.
pub fn pass_secret(
    kind: Kind,
    job: &mut Value,
    secret: &str,
    variables: &BTreeMap<String, String>,
) -> anyhow::Result<()> {
    for_each_pod(kind, job, |mut pod| {
        if let Some(Value::Array(own)) = pod.main().get_mut("env") {
            own.retain(|variable| {
                !variable["name"]
                    .as_str()
                    .is_some_and(|name| variables.contains_key(name))
            });
        }
        put(
            pod.main(),
            "envFrom",
            "secretRef",
            json!({"secretRef": {"name": secret}}),
        )
    })
}

/// Whether the container's launcher reads `$$` in the arguments as `$`, after Kubernetes has done so.
fn expands_again(kind: Kind, container: &Value) -> bool {
    let script = kind.profile().script;
    let program = without_packages(items(&container["command"])).first();
    script.expands_dollars && program.and_then(Value::as_str) == script.launcher.first().copied()
}

/// Escapes an argument, so that it arrives as it was typed.
fn escaped(kind: Kind, container: &Value, argument: &str) -> String {
    if expands_again(kind, container) {
        literal(&literal(argument))
    } else {
        literal(argument)
    }
}

/// Adds an argument after those that the program has. It fails if the program would not get it.
pub fn add_argument(kind: Kind, job: &mut Value, argument: &str) -> anyhow::Result<()> {
    for_each_pod(kind, job, |mut pod| {
        if pod.role.is_host {
            return Ok(());
        }
        let main = pod.main();
        let words = items(&main["command"]).iter().chain(items(&main["args"]));
        let words = Vec::from_iter(words.filter_map(Value::as_str));
        ensure!(!words.is_empty(), "the job leaves its command to the image");
        ensure!(
            !drops_arguments(&words),
            "the job's command is a shell script that does not pass on \"$@\""
        );
        let argument = escaped(kind, main, argument);
        append(main, "args", argument.into());
        Ok(())
    })
}

/// Whether a command has a `sh -c SCRIPT` that would lose a further argument. The word after the script becomes `$0`.
fn drops_arguments(words: &[&str]) -> bool {
    const SHELL_OPTIONS: [&str; 4] = ["pipefail", "errexit", "nounset", "xtrace"];
    let is_shell = |word: &&str| ["sh", "bash", "zsh", "dash"].contains(&file_name(word));
    let takes_script = |word: &&str| word.starts_with('-') && !word.starts_with("--") && word.contains('c');
    (0..words.len()).filter(|index| is_shell(&words[*index])).any(|shell| {
        let mut rest = words[shell + 1..].iter().copied().peekable();
        let options = Vec::from_iter(std::iter::from_fn(|| {
            rest.next_if(|word| word.starts_with('-') || SHELL_OPTIONS.contains(word))
        }));
        let passes_on = rest
            .next()
            .is_some_and(|script| script.contains("$@") || script.contains("$*"));
        options.iter().any(takes_script) && !(passes_on && rest.next().is_some())
    })
}

/// Replaces a container's command, so that its arguments still arrive as they were typed.
pub fn set_command(kind: Kind, container: &mut Value, command: &[String]) {
    let expanded_before = expands_again(kind, container);
    container["command"] = command.into();
    let expands_now = expands_again(kind, container);
    for argument in items_mut(container, "args") {
        match (argument.as_str(), expanded_before, expands_now) {
            (Some(text), false, true) => *argument = literal(text).into(),
            (Some(text), true, false) => *argument = text.replace("$$", "$").into(),
            _ => {}
        }
    }
}

/// The value at a path. Missing fields along the path are created.
fn field<'a>(mut value: &'a mut Value, path: &[&str]) -> anyhow::Result<&'a mut Value> {
    for name in path {
        ensure!(
            value.is_object() || value.is_null(),
            "the manifest has something other than a map where {name} belongs"
        );
        value = &mut value[*name];
    }
    Ok(value)
}

/// Sets a label or an annotation, or removes it if there is no value.
pub fn set_entry(metadata: &mut Value, map: &str, key: &str, value: Option<&str>) {
    match (value, metadata.get_mut(map).and_then(Value::as_object_mut)) {
        (Some(value), _) => metadata[map][key] = value.into(),
        (None, Some(entries)) => _ = entries.remove(key),
        (None, None) => {}
    }
}

/// Adds an entry to a list, in place of any with the same `key`.
fn put(owner: &mut Value, list: &str, key: &str, entry: Value) -> anyhow::Result<()> {
    let list = field(owner, &[list])?;
    let mut entries = list.as_array().cloned().unwrap_or_default();
    match entries.iter_mut().find(|held| held[key] == entry[key]) {
        Some(held) => *held = entry,
        None => entries.push(entry),
    }
    *list = entries.into();
    Ok(())
}

/// Sets the number of pods that train. If the kind needs a chief to start, and that chief trains, `count` includes it.
fn resize(kind: Kind, roles: &mut Value, count: u32) -> anyhow::Result<()> {
    let profile = kind.profile();
    let roles = roles.as_object_mut().context("the job has no replicas")?;
    let key_of = |name: &str| roles.keys().find(|key| key.eq_ignore_ascii_case(name)).cloned();
    let first = profile
        .script
        .first_role
        .filter(|_| !profile.has_hosts())
        .and_then(key_of);
    let workers = key_of(profile.worker_role());
    let model = workers
        .as_ref()
        .or(first.as_ref())
        .context("the job has no workers to change")?;
    let mut role = roles[model].clone();
    let key = workers.unwrap_or(profile.worker_role().into());
    match count - u32::from(first.is_some()) {
        0 => _ = roles.remove(&key),
        replicas => {
            *field(&mut role, &["replicas"])? = replicas.into();
            roles.insert(key, role);
        }
    }
    Ok(())
}

/// Changes one role's pod template. Only the roles that train get the resources, so a parameter server does not.
fn change_pod(kind: Kind, mut pod: PodOfRole, changes: &Changes) -> anyhow::Result<()> {
    let role = pod.role;
    let trains = role.is_worker || (role.is_chief && !role.awaits_workers);
    let spec = &mut pod.template["spec"];
    let volume_name = |volume: &Volume| format!("claim-{}", tfjob_api::digest(&volume.claim.as_str().into()));
    for volume in &changes.volume {
        put(
            spec,
            "volumes",
            "name",
            json!({"name": volume_name(volume), "persistentVolumeClaim": {"claimName": volume.claim}}),
        )?;
    }
    if let Some(grace) = changes.grace {
        spec["terminationGracePeriodSeconds"] = grace.as_secs().into();
    }
    for (key, value) in changes.node_selector.iter().filter(|_| trains) {
        *field(spec, &["nodeSelector", key])? = value.as_str().into();
    }
    let main = pod.main();
    if let Some(image) = &changes.image {
        main["image"] = image.as_str().into();
    }
    if !changes.args.is_empty() && !role.is_host {
        main["args"] = changes
            .args
            .iter()
            .map(|argument| escaped(kind, main, argument))
            .collect();
    }
    for (name, value) in &changes.env {
        put(main, "env", "name", json!({"name": name, "value": literal(value)}))?;
    }
    for secret in &changes.secret {
        put(main, "envFrom", "secretRef", json!({"secretRef": {"name": secret}}))?;
    }
    for volume in &changes.volume {
        let mut mount = json!({"name": volume_name(volume), "mountPath": volume.path, "readOnly": volume.is_read_only});
        if let Some(sub_path) = &volume.sub_path {
            mount["subPath"] = sub_path.as_str().into();
        }
        put(main, "volumeMounts", "mountPath", mount)?;
    }
    if trains { set_resources(main, changes) } else { Ok(()) }
}

fn set_resources(container: &mut Value, changes: &Changes) -> anyhow::Result<()> {
    let limited = entries(&container["resources"]["limits"])
        .map(|(name, _)| name)
        .find(|name| tfjob_api::is_accelerator(name));
    let gpu = changes
        .gpu_resource
        .as_ref()
        .or(limited)
        .map_or(USUAL_GPU.into(), String::clone);
    // A pod that asked for two kinds of GPU would fit on no node.
    for amounts in ["/resources/requests", "/resources/limits"]
        .iter()
        .filter(|_| changes.gpu_resource.is_some())
    {
        if let Some(Value::Object(amounts)) = container.pointer_mut(amounts) {
            amounts.retain(|name, _| !tfjob_api::is_accelerator(name));
        }
    }
    // A CPU limit would only throttle, so none is added.
    let has_cpu_limit = !container["resources"]["limits"]["cpu"].is_null();
    for (resource, amount, is_limited) in [
        ("cpu", changes.cpu.clone(), has_cpu_limit),
        ("memory", changes.memory.clone(), true),
        ("ephemeral-storage", changes.disk.clone(), true),
        (&gpu, changes.gpus.map(|count| count.to_string()), true),
    ] {
        let Some(amount) = amount else { continue };
        *field(container, &["resources", "requests", resource])? = amount.as_str().into();
        if is_limited {
            *field(container, &["resources", "limits", resource])? = amount.into();
        }
    }
    Ok(())
}
