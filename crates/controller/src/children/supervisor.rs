//! Puts a trainer's command under a supervisor.

use serde_json::{Value, json};
use tfjob_api::json::{append, items};
use tfjob_api::status::Ledger;
use tfjob_api::{Job, PodTemplate, Role, Supervision, helper_container};
use tfjob_supervisor::{AUDIENCE, Controller, PATIENCE_SECONDS, Settings, TOKEN_VOLUME, WATCHER_TOKEN_VOLUME};

const TOKEN_FOLDER: &str = "/var/run/tfjob-supervisor/token";
const BINARY_VOLUME: &str = "tfjob-supervisor";
/// The supervisor's path in the operator's image.
const ORIGINAL: &str = "/tfjob-supervisor";
const SHARED_MEMORY: &str = "/dev/shm";

/// A process that holds many GPUs may take some seconds to die.
const KILL_SECONDS: u64 = 30;

pub fn add(job: &Job, role: &Role, ledger: &Ledger, pod: &mut Value) {
    let Supervision::On { server, .. } = &job.supervision else {
        return;
    };
    let position = items(&pod["containers"])
        .iter()
        .position(|container| container["name"] == role.main);
    let Some(position) = position.filter(|_| role.profile.is_trainer) else {
        return;
    };
    let takes_orders = job.may_restart_in_place(ledger);
    let mut main = pod["containers"][position].take();

    let settings = Settings {
        controller: Controller {
            address: server.address,
            name: server.name.clone(),
            authority: server.authority.clone(),
            token_path: format!("{TOKEN_FOLDER}/token").into(),
        },
        takes_orders,
        socket: format!("{}/socket", Supervision::FOLDER).into(),
        attempt: ledger.attempt(),
        awaits_order: takes_orders && ledger.restarts_in_place > 0,
        grace_seconds: pod["terminationGracePeriodSeconds"]
            .as_u64()
            .unwrap_or(PodTemplate::DEFAULT_GRACE_SECONDS.into()),
        kill_seconds: KILL_SECONDS,
        patience_seconds: PATIENCE_SECONDS,
        termination_message_path: main["terminationMessagePath"]
            .as_str()
            .unwrap_or("/dev/termination-log")
            .into(),
        falls_back_to_output: main["terminationMessagePolicy"] != "File",
        shared_memory: has_own_shared_memory(job, role).then(|| SHARED_MEMORY.into()),
    };
    append(
        &mut main,
        "env",
        json!({"name": Settings::VARIABLE, "value": json!(settings).to_string()}),
    );
    let binary = Supervision::binary();
    main["command"] = [json!(binary), json!("run")]
        .iter()
        .chain(items(&main["command"]))
        .cloned()
        .collect();

    let mut installer = helper_container::with_resources_of(&main, "install-supervisor", &server.image);
    installer["command"] = json!([ORIGINAL, "install", binary]);
    installer["securityContext"] = helper_container::restricted(pod, &main);
    installer["volumeMounts"] = json!([{"name": BINARY_VOLUME, "mountPath": Supervision::FOLDER}]);
    // It comes before any container that waits for another pod, so that it adds nothing to that wait.
    let mut inits = items(&pod["initContainers"]).to_vec();
    inits.insert(job.template(role).init_containers().len().min(inits.len()), installer);
    pod["initContainers"] = inits.into();

    let token_volume = if takes_orders {
        TOKEN_VOLUME
    } else {
        WATCHER_TOKEN_VOLUME
    };
    let token = json!({"path": "token", "audience": AUDIENCE, "expirationSeconds": 3600});
    let token = json!({"name": token_volume, "projected": {"sources": [{"serviceAccountToken": token}]}});
    for (volume, path) in [
        (json!({"name": BINARY_VOLUME, "emptyDir": {}}), Supervision::FOLDER),
        (token, TOKEN_FOLDER),
    ] {
        append(
            &mut main,
            "volumeMounts",
            json!({"name": volume["name"], "mountPath": path}),
        );
        append(pod, "volumes", volume);
    }
    pod["containers"][position] = main;
}

/// Whether the files in `/dev/shm` would be deleted with the pod, and no sidecar can have put any there.
fn has_own_shared_memory(job: &Job, role: &Role) -> bool {
    let (template, main) = (job.template(role), job.main_container(role));
    let inits = template.init_containers().iter();
    let mut sidecars = inits.filter(|init| init["restartPolicy"] == "Always");
    let Some(volume) = template.volume_at(main, SHARED_MEMORY) else {
        // All of a pod's containers share the folder that the runtime provides.
        return template.spec()["hostIPC"] != true
            && template.volume_at(main, "/dev").is_none()
            && sidecars.next().is_none();
    };
    volume["emptyDir"].is_object()
        && !sidecars.any(|sidecar| {
            items(&sidecar["volumeMounts"])
                .iter()
                .any(|mount| mount["name"] == volume["name"])
        })
}
