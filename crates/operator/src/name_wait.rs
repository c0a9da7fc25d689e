//! The flags that say how workers wait for their master's name. The last three are Kubeflow's, with the same names.

use anyhow::{Context, ensure};
use std::{num::NonZeroU32, path::PathBuf};
use tfjob_api::NameWait;

// These are Kubeflow's defaults.
const TEMPLATE_FILE: &str = "/etc/config/initContainer.yaml";
const IMAGE: &str = "alpine:3.10";
const TRIES: u32 = 100;

#[derive(clap::Args)]
#[group(id = "name-wait")]
#[command(next_help_heading = "Waiting for the master")]
pub struct Flags {
    /// This operator's image, from which workers get an init container that waits for their master's name
    #[arg(long, value_name = "IMAGE")]
    wait_image: Option<String>,
    /// Wait with this image instead, which must have sh and nslookup
    #[arg(long, value_name = "IMAGE")]
    pytorch_init_container_image: Option<String>,
    /// Fail after this many look-ups [default: never with the operator's image, else 100]
    #[arg(long, value_name = "COUNT")]
    pytorch_init_container_max_tries: Option<NonZeroU32>,
    /// Wait with the containers in this YAML list [default: /etc/config/initContainer.yaml, if it exists]
    #[arg(long, value_name = "FILE")]
    pytorch_init_container_template_file: Option<PathBuf>,
}

impl Flags {
    pub fn read(self) -> anyhow::Result<Option<NameWait>> {
        let tries = self.pytorch_init_container_max_tries.map(NonZeroU32::get);
        let default_file = Some(PathBuf::from(TEMPLATE_FILE)).filter(|file| file.exists());
        if let Some(file) = self.pytorch_init_container_template_file.or(default_file) {
            let image = self.pytorch_init_container_image.as_deref().unwrap_or(IMAGE);
            let containers = std::fs::read_to_string(&file)
                .map_err(anyhow::Error::from)
                .and_then(|text| fill_in(&text, image, tries.unwrap_or(TRIES)))
                .with_context(|| format!("cannot use the init container template {}", file.display()))?;
            return Ok(Some(NameWait::Custom { containers }));
        }
        Ok(match (self.pytorch_init_container_image, self.wait_image) {
            (Some(image), _) => Some(NameWait::Shell {
                image,
                tries: tries.unwrap_or(TRIES),
            }),
            (None, Some(image)) => Some(NameWait::Operator { image, tries }),
            (None, None) => None,
        })
    }
}

/// Fills in and parses the template. It understands only Kubeflow's three placeholders, not Go's template language.
fn fill_in(template: &str, image: &str, tries: u32) -> anyhow::Result<Vec<serde_json::Value>> {
    let mut text = template.replace("{{ ", "{{").replace(" }}", "}}");
    for (name, value) in [
        ("MasterAddr", NameWait::HOST),
        ("InitContainerImage", image),
        ("MaxTries", &tries.to_string()),
    ] {
        text = text.replace(&format!("{{{{.{name}}}}}"), value);
    }
    ensure!(
        !text.contains("{{"),
        "it may hold only {{{{.MasterAddr}}}}, {{{{.InitContainerImage}}}} and {{{{.MaxTries}}}}"
    );
    let containers: Vec<serde_json::Value> = serde_saphyr::from_str(&text)?;
    ensure!(
        containers.iter().all(|container| container["name"].is_string()),
        "each container needs a name"
    );
    Ok(containers)
}
