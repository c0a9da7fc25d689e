//! Connects to the user's cluster, finds and changes jobs in it, and explains a failed request in one sentence.

use crate::cli::{self, Connection};
use crate::job::StoredJob;
use crate::{oidc, screen};
use anyhow::{Context, anyhow, bail, ensure};
use futures::future::join_all;
use kube::api::{Api, ApiResource, DeleteParams, DynamicObject, ListParams, Patch, PatchParams, PostParams};
use kube::config::{KubeConfigOptions, Kubeconfig};
use serde_json::{Value, json};
use std::{collections::BTreeSet, time::Duration};
use tfjob_api::Kind;

const CONTACT_TIMEOUT: Duration = Duration::from_secs(15);
pub const FORBIDDEN: u16 = 403;
pub const NOT_FOUND: u16 = 404;
pub const CONFLICT: u16 = 409;

#[derive(Clone)]
pub struct Cluster {
    pub client: kube::Client,
    pub namespace: String,
    /// The kinds that the cluster has a CRD for.
    pub kinds: Vec<Kind>,
}

/// The resource of one of Kubernetes' own types.
pub fn resource<K: kube::Resource<DynamicType = ()>>() -> ApiResource {
    ApiResource::erase::<K>(&())
}

/// Builds the requests for a resource's objects in one namespace, or in all.
pub fn collection(resource: &ApiResource, namespace: Option<&str>) -> kube::core::Request {
    kube::core::Request::new(<DynamicObject as kube::Resource>::url_path(resource, namespace))
}

/// The HTTP status code, if the error is an answer from the API server.
pub fn code(error: &kube::Error) -> Option<u16> {
    match error {
        kube::Error::Api(status) => Some(status.code),
        _ => None,
    }
}

/// Reduces an error to its root cause. Libraries wrap an error several times, and the wrappers add nothing.
pub fn plain(error: kube::Error) -> anyhow::Error {
    match error {
        kube::Error::Api(status) if status.code == 401 => {
            anyhow!("the cluster does not accept your credentials; log in again")
        }
        kube::Error::Api(status) => anyhow!(status.message),
        kube::Error::Auth(kube::client::AuthError::AuthExecRun { cmd, out }) => {
            match String::from_utf8_lossy(&out.stderr)
                .trim()
                .trim_start_matches("error: ")
            {
                "" => anyhow!("{cmd} could not log you in"),
                why => anyhow!(why.to_owned()),
            }
        }
        other => anyhow!(anyhow::Error::from(other).root_cause().to_string()),
    }
}

pub async fn configure(connection: &Connection) -> anyhow::Result<kube::Config> {
    let options = KubeConfigOptions {
        context: connection.context.clone(),
        ..KubeConfigOptions::default()
    };
    Ok(match (&connection.kubeconfig, &connection.context) {
        (Some(path), _) => kube::Config::from_custom_kubeconfig(Kubeconfig::read_from(path)?, &options).await?,
        (None, Some(_)) => kube::Config::from_kubeconfig(&options).await?,
        (None, None) => match kube::Config::from_kubeconfig(&options).await {
            Ok(config) => config,
            Err(error) => kube::Config::incluster().map_err(|_| error)?,
        },
    })
}

impl Cluster {
    pub async fn connect(connection: &Connection) -> anyhow::Result<Self> {
        let mut config = configure(connection)
            .await
            .map_err(|error| anyhow!("cannot find a cluster ({error}); set KUBECONFIG, or use --kubeconfig"))?;
        oidc::delegate(&mut config, connection)?;
        let namespace = connection
            .namespace
            .clone()
            .unwrap_or_else(|| config.default_namespace.clone());
        let address = config.cluster_url.clone();
        let client = kube::Client::try_from(config)
            .map_err(plain)
            .context("cannot use the kubeconfig")?;
        let unreachable = || format!("cannot reach the cluster at {address}");
        let versions = BTreeSet::from_iter(Kind::all().map(Kind::api_version));
        let discovery = join_all(versions.iter().map(|version| client.list_api_group_resources(version)));
        let mut kinds = Vec::new();
        for answer in tokio::time::timeout(CONTACT_TIMEOUT, discovery)
            .await
            .with_context(unreachable)?
        {
            match answer {
                Ok(list) => kinds.extend(Kind::all().filter(|kind| {
                    let mut plurals = list.resources.iter().map(|resource| &resource.name);
                    kind.api_version() == list.group_version && plurals.any(|plural| plural == kind.profile().plural)
                })),
                Err(error) if code(&error) == Some(NOT_FOUND) => {}
                Err(error) if code(&error).is_some() => return Err(plain(error)),
                Err(error) => return Err(plain(error).context(unreachable())),
            }
        }
        ensure!(
            !kinds.is_empty(),
            "this cluster has no CRD for training jobs; ask its admin to install tfjob-operator"
        );
        Ok(Self {
            client,
            namespace,
            kinds,
        })
    }

    /// The kind of this name that the cluster has, in whichever version.
    pub fn served(&self, kind: Kind) -> anyhow::Result<Kind> {
        let served = kind.same_named().find(|other| self.kinds.contains(other));
        served.with_context(|| {
            format!("this cluster has no CRD for {kind}; ask its admin to add it to the chart's `kinds`")
        })
    }

    pub fn jobs(&self, kind: Kind) -> Api<DynamicObject> {
        self.objects(&kind.resource())
    }

    pub fn objects(&self, resource: &ApiResource) -> Api<DynamicObject> {
        Api::namespaced_with(self.client.clone(), &self.namespace, resource)
    }

    pub async fn get(&self, resource: &ApiResource, name: &str) -> anyhow::Result<Option<Value>> {
        let object = self.objects(resource).get_opt(name).await.map_err(plain)?;
        Ok(object.map(|object| json!(object)))
    }

    pub async fn list(&self, resource: &ApiResource, params: &ListParams) -> anyhow::Result<Vec<Value>> {
        let list = self.objects(resource).list(params).await.map_err(plain)?;
        Ok(list.items.iter().map(|object| json!(object)).collect())
    }

    pub fn api<K: kube::Resource<DynamicType = (), Scope = k8s_openapi::NamespaceResourceScope>>(&self) -> Api<K> {
        Api::namespaced(self.client.clone(), &self.namespace)
    }

    /// Finds a job by `NAME` or `KIND/NAME`.
    pub async fn find(&self, written: &str) -> anyhow::Result<StoredJob> {
        self.find_if_any(written)
            .await?
            .with_context(|| self.no_such_job(written))
    }

    pub fn no_such_job(&self, written: &str) -> String {
        let namespace = &self.namespace;
        format!("there is no job {written} in namespace {namespace}; `kubectl train list` shows those that there are")
    }

    pub async fn find_if_any(&self, written: &str) -> anyhow::Result<Option<StoredJob>> {
        let (kinds, name) = match written.split_once('/') {
            Some((kind, name)) => (vec![self.served(cli::kind(kind).map_err(anyhow::Error::msg)?)?], name),
            None => (self.kinds.clone(), written),
        };
        let answers = join_all(kinds.iter().map(async |kind| self.jobs(*kind).get_opt(name).await)).await;
        let mut found = Vec::new();
        let mut forbidden = 0;
        for (kind, answer) in kinds.iter().zip(answers) {
            match answer {
                Ok(object) => found.extend(object.map(|object| StoredJob::new(*kind, json!(object)))),
                Err(error) if code(&error) == Some(FORBIDDEN) => forbidden += 1,
                Err(error) => return Err(plain(error)),
            }
        }
        let namespace = &self.namespace;
        match &found[..] {
            [] if forbidden == kinds.len() => bail!("you have no permission to read jobs in namespace {namespace}"),
            [] | [_] => Ok(found.pop()),
            _ => bail!(
                "{name} is ambiguous; write {}",
                Vec::from_iter(found.iter().map(StoredJob::to_string)).join(" or ")
            ),
        }
    }

    /// Creates an object. Like kubectl, it asks the API server to reject unknown fields.
    pub async fn create(&self, resource: &ApiResource, object: &Value) -> kube::Result<Value> {
        self.post(resource, object, "").await
    }

    /// Returns the object as the API server would store it, and creates nothing.
    pub async fn try_create(&self, resource: &ApiResource, object: &Value) -> kube::Result<Value> {
        self.post(resource, object, "&dryRun=All").await
    }

    async fn post(&self, resource: &ApiResource, object: &Value, query: &str) -> kube::Result<Value> {
        let mut request = self
            .requests(resource)
            .create(&PostParams::default(), object.to_string().into())
            .map_err(kube::Error::BuildRequest)?;
        let strict = format!("{}?fieldValidation=Strict{query}", request.uri().path());
        *request.uri_mut() = strict
            .parse()
            .map_err(|error| kube::Error::HttpError(http::Error::from(error)))?;
        self.send(request).await
    }

    pub async fn patch(&self, resource: &ApiResource, name: &str, patch: Value) -> anyhow::Result<()> {
        let request = self
            .requests(resource)
            .patch(name, &PatchParams::default(), &Patch::Merge(patch))?;
        self.send(request).await.map(drop).map_err(plain)
    }

    /// Adds an owner to one of Kubernetes' own objects. It is deleted when its last owner is.
    pub async fn add_owner(&self, resource: &ApiResource, name: &str, owner: &Value) -> anyhow::Result<()> {
        let patch = Patch::Strategic(json!({"metadata": {"ownerReferences": tfjob_api::outputs::owned_by(owner)}}));
        let request = self.requests(resource).patch(name, &PatchParams::default(), &patch)?;
        self.send(request).await.map(drop).map_err(plain)
    }

    /// Deletes an object. One that is already gone is no error.
    pub async fn delete(&self, resource: &ApiResource, name: &str) -> anyhow::Result<()> {
        match self.objects(resource).delete(name, &DeleteParams::background()).await {
            Err(error) if code(&error) != Some(NOT_FOUND) => Err(plain(error)),
            _ => Ok(()),
        }
    }

    fn requests(&self, resource: &ApiResource) -> kube::core::Request {
        collection(resource, Some(&self.namespace))
    }

    /// Sends a request and prints its admission warnings, which kube's own methods drop.
    async fn send(&self, request: http::Request<Vec<u8>>) -> kube::Result<Value> {
        let (head, body) = self.client.send(request.map(Into::into)).await?.into_parts();
        for warning in head.headers.get_all(http::header::WARNING) {
            let warning = String::from_utf8_lossy(warning.as_bytes());
            let quoted = warning.trim_start_matches("299 - ");
            screen::eprint_once(&format!(
                "warning: {}",
                serde_json::from_str(quoted).unwrap_or_else(|_| quoted.to_owned())
            ));
        }
        let body = body.collect_bytes().await?;
        if !head.status.is_success() {
            // A proxy in front of the API server may answer with a page of its own.
            let plain = || {
                kube::core::Status::failure(&format!("the cluster answered {}", head.status), "")
                    .with_code(head.status.as_u16())
                    .boxed()
            };
            return Err(kube::Error::Api(
                serde_json::from_slice(&body).unwrap_or_else(|_| plain()),
            ));
        }
        serde_json::from_slice(&body).map_err(kube::Error::SerdeError)
    }
}
