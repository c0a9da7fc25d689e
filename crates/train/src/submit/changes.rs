//! Applies the flags to a job, whether it comes from a script, a manifest or an older job.

use crate::cli::{Changes, Volume};
use anyhow::{Context, ensure};
use serde_json::{Value, json};
use tfjob_api::json::entries;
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
    if let Some(retries) = changes.retries {
        *field(job, &["spec", "runPolicy", "backoffLimit"])? = retries.into();
        // An older manifest has `backoffLimit` directly in the spec, and the two values must agree.
        if let Some(flat) = job.pointer_mut("/spec/backoffLimit") {
            *flat = retries.into();
        }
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

    let roles = field(job, &["spec", profile.replicas_field])?;
    if let Some(count) = changes.workers {
        resize(kind, roles, count.get())?;
    }
    for (key, replicas) in roles.as_object_mut().into_iter().flatten() {
        if let Some(role) = profile.role(key) {
            change_pod(kind, role, field(replicas, &["template"])?, changes)
                .with_context(|| format!("cannot change role {key}"))?;
        }
    }
    Ok(())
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
fn change_pod(kind: Kind, role: &RoleProfile, template: &mut Value, changes: &Changes) -> anyhow::Result<()> {
    let profile = kind.profile();
    let preferred = template["metadata"]["annotations"][tfjob_api::labels::DEFAULT_CONTAINER]
        .as_str()
        .map(String::from);
    let pod = field(template, &["spec"])?;
    let volume_name = |volume: &Volume| format!("claim-{}", tfjob_api::digest(&volume.claim.as_str().into()));
    for volume in &changes.volume {
        put(
            pod,
            "volumes",
            "name",
            json!({"name": volume_name(volume), "persistentVolumeClaim": {"claimName": volume.claim}}),
        )?;
    }
    let containers = field(pod, &["containers"])?
        .as_array_mut()
        .map_or(&mut [][..], Vec::as_mut_slice);
    let name = profile.main_container(containers, preferred.as_deref()).to_owned();
    let main = containers
        .iter_mut()
        .find(|container| container["name"] == name)
        .with_context(|| format!("it has no container named {name}"))?;
    if let Some(image) = &changes.image {
        main["image"] = image.as_str().into();
    }
    if !changes.args.is_empty() && !role.is_host {
        let expands_again =
            profile.script.expands_dollars && main["command"][0].as_str() == profile.script.launcher.first().copied();
        let escape = |argument: &String| {
            if expands_again {
                literal(&literal(argument))
            } else {
                literal(argument)
            }
        };
        main["args"] = changes.args.iter().map(escape).collect();
    }
    for (name, value) in &changes.env {
        put(main, "env", "name", json!({"name": name, "value": literal(value)}))?;
    }
    for secret in &changes.secret {
        put(main, "envFrom", "secretRef", json!({"secretRef": {"name": secret}}))?;
    }
    for volume in &changes.volume {
        put(
            main,
            "volumeMounts",
            "mountPath",
            json!({"name": volume_name(volume), "mountPath": volume.path, "readOnly": volume.is_read_only}),
        )?;
    }
    let trains = role.is_worker || (role.is_chief && !role.awaits_workers);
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
    // A CPU limit would only throttle, so none is added.
    let has_cpu_limit = !container["resources"]["limits"]["cpu"].is_null();
    for (resource, amount, is_limited) in [
        ("cpu", changes.cpu.clone(), has_cpu_limit),
        ("memory", changes.memory.clone(), true),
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
