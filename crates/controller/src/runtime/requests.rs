//! Builds the HTTP form of the controller's requests.

use crate::cluster::{LogPart, LogQuery, Request};
use crate::gang::kueue;
use crate::resource::Resource;
use kube::api::{
    ApiResource, DeleteParams, DynamicObject, GetParams, ListParams, LogParams, Patch, PatchParams, PostParams,
    Preconditions,
};
use kube::core::request::Error;
use serde_json::{Value, json};
use tfjob_api::json::entries;

pub type HttpRequest = http::Request<Vec<u8>>;

/// A builder of requests for a resource, in one namespace or in all.
pub fn collection(resource: Resource, namespace: Option<&str>) -> kube::core::Request {
    let (group, version) = resource
        .api_version
        .split_once('/')
        .unwrap_or(("", resource.api_version));
    let gvk = kube::api::GroupVersionKind::gvk(group, version, resource.kind);
    let api = ApiResource::from_gvk_with_plural(&gvk, resource.plural);
    kube::core::Request::new(<DynamicObject as kube::Resource>::url_path(&api, namespace))
}

pub fn build(resource: Resource, namespace: &str, request: Request) -> Result<HttpRequest, Error> {
    let all = collection(resource, Some(namespace));
    match request {
        Request::Create(object) => all.create(&PostParams::default(), object.to_string().into()),
        Request::Get { name } => all.get(name, &GetParams::default()),
        Request::Merge { name, patch } => all.patch(name, &PatchParams::default(), &Patch::Merge(patch)),
        Request::SetKeys { name, owner_uid, data } => {
            let test = json!({"op": "test", "path": "/metadata/ownerReferences/0/uid", "value": owner_uid});
            let additions =
                entries(data).map(|(key, text)| json!({"op": "add", "path": format!("/data/{key}"), "value": text}));
            let operations = [test].into_iter().chain(additions).collect();
            all.patch(name, &PatchParams::default(), &json_patch(operations)?)
                .map(answer_with_metadata)
        }
        Request::MergeStatus { name, patch } => {
            all.patch_subresource("status", name, &PatchParams::default(), &Patch::Merge(patch))
        }
        // Unlike a PUT, a patch need not carry the spec.
        Request::WriteStatus { name, version, status } => {
            let operations = json!([
                {"op": "replace", "path": "/metadata/resourceVersion", "value": version.to_string()},
                {"op": "add", "path": "/status", "value": status},
            ]);
            all.patch_subresource("status", name, &PatchParams::default(), &json_patch(operations)?)
                .map(answer_with_metadata)
        }
        Request::Delete { name, uid, force } => {
            let preconditions = Some(Preconditions {
                uid: Some(uid.into()),
                resource_version: None,
            });
            let grace_period_seconds = force.then_some(0);
            all.delete(
                name,
                &DeleteParams {
                    preconditions,
                    grace_period_seconds,
                    ..DeleteParams::default()
                },
            )
            .map(answer_with_metadata)
        }
        // Without resourceVersion 0, the server may read the whole namespace from etcd each time, and stalls when many
        // jobs end together. Without a body, it takes that version for a precondition. kube's own collection delete
        // sends neither, so this builds a list request and changes its method.
        Request::DeleteLabelled { label, value } => {
            let mut request = all.list(&ListParams::default().labels(&format!("{label}={value}")).at("0"))?;
            *request.method_mut() = http::Method::DELETE;
            *request.body_mut() = b"{}".into();
            request.headers_mut().insert(
                http::header::CONTENT_TYPE,
                http::HeaderValue::from_static("application/json"),
            );
            Ok(request)
        }
    }
}

fn json_patch(operations: Value) -> Result<Patch<Value>, Error> {
    serde_json::from_value(operations)
        .map(Patch::Json)
        .map_err(Error::SerializeBody)
}

/// A request for one cluster-scoped object or, if there is no name, for all objects of the resource.
pub fn shared(resource: Resource, name: Option<&str>) -> Result<HttpRequest, Error> {
    let all = match resource {
        kueue::DISCOVERY => kube::core::Request::new(format!("/apis/{}", resource.api_version)),
        _ => collection(resource, None),
    };
    match name {
        Some(name) => all.get(name, &GetParams::default()),
        None => all.list(&ListParams::default()),
    }
}

pub fn log(namespace: &str, query: LogQuery) -> Result<HttpRequest, Error> {
    let mut params = LogParams {
        container: Some(query.container.into()),
        ..LogParams::default()
    };
    match query.part {
        LogPart::End { is_previous, is_whole } => {
            params.previous = is_previous;
            params.tail_lines = (!is_whole).then_some(LogPart::END_LINES.into());
            params.limit_bytes = Some(16 << 20);
        }
        LogPart::LastLine { within_seconds } => {
            params.since_seconds = within_seconds;
            params.timestamps = true;
            params.tail_lines = Some(1);
            params.limit_bytes = Some(40);
        }
    }
    collection(Resource::POD, Some(namespace)).logs(query.pod, &params)
}

/// Asks for only the metadata in the answer, because the whole object may take a megabyte.
fn answer_with_metadata(mut request: HttpRequest) -> HttpRequest {
    let accepted = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json";
    request
        .headers_mut()
        .insert(http::header::ACCEPT, http::HeaderValue::from_static(accepted));
    request
}
