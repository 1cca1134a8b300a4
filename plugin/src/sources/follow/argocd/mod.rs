//! An Argo CD Application whose sources are in the repository, rendered as its repo server would.

mod chart;
mod directory;
mod overlay;
pub(super) mod set;

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use anyhow::Result;
use capi_check::gitops::application_sources;
use regex::{Captures, regex};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Built, values};
use crate::files::folder::{CHART, kustomization_in};
use crate::sources::appliers::Applier;
use crate::sources::identity;
use crate::sources::part::Part;
use crate::sources::side::Side;
use crate::sources::tree::Authored;

/// A field that is not here, such as `plugin` or `chart`, keeps the Application from being followed.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
struct Source {
    #[serde(rename = "repoURL")]
    repo_url: String,
    target_revision: String,
    path: Option<String>,
    #[serde(rename = "ref")]
    reference: Option<String>,
    #[serde(rename = "name")]
    _name: String,
    helm: Option<chart::Options>,
    kustomize: Option<overlay::Options>,
    directory: Option<directory::Options>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Destination {
    server: String,
    name: String,
    namespace: String,
}

/// One source of an Application, in its folder.
struct Job<'a> {
    applier: &'a Applier<'a>,
    side: &'a Side<'a>,
    source: &'a Source,
    /// All of the Application's.
    sources: &'a [Source],
    namespace: &'a str,
    folder: PathBuf,
    /// What findings call a renderer's output.
    output: String,
}

/// Whether it applies a branch of this repository to this cluster, as far as the manifests show.
pub(super) fn applies_this_commit(applier: &Applier, side: &Side) -> bool {
    let tracks = |source: &Value| {
        let [url, revision] = ["repoURL", "targetRevision"].map(|field| source[field].as_str().unwrap_or_default());
        side.origin().tracks(url, revision)
    };
    Destination::of(applier).is_this_cluster() && application_sources(&applier.spec).iter().all(tracks)
}

pub(super) fn build(applier: &Applier, side: &Side) -> Result<Option<Built>> {
    if !applies_this_commit(applier, side) || applier.folders.is_empty() || !applier.spec["sourceHydrator"].is_null() {
        return Ok(None);
    }
    let destination = Destination::of(applier);
    let (mut sources, mut overrides) = (Vec::new(), Vec::new());
    for written in application_sources(&applier.spec) {
        let (source, files) = with_overrides(written, applier, side)?;
        // The commit is not made yet, and will differ from every other.
        let reads_commit = source.to_string().contains("ARGOCD_APP_REVISION");
        match Source::deserialize(source) {
            Ok(source) if !reads_commit => sources.push(source),
            _ => return Ok(None),
        }
        overrides.push(files);
    }

    let mut parts = Vec::new();
    for ((at, source), overrides) in sources.iter().enumerate().zip(overrides) {
        let Some(folder) = source.path.as_deref().and_then(|path| applier.locate(path)) else { continue };
        let [_, namespace, name] = applier.title();
        let number = if sources.len() > 1 { format!(", source {}", at + 1) } else { String::new() };
        let title = format!("{namespace}/{name}");
        let output = side.tree.name_of_output(&format!("Application {}{number}", title.trim_start_matches('/')));
        let job = Job { applier, side, source, sources: &sources, namespace: &destination.namespace, folder, output };
        let Some(made) = job.render(overrides)? else { return Ok(None) };
        let namespace = Some(job.namespace).filter(|namespace| !namespace.is_empty());
        let placed =
            |part: Part| Part { key: PathBuf::from(at.to_string()).join(&part.key), ..part.in_namespace(namespace) };
        let made: Vec<_> = made.into_iter().map(placed).collect();
        drop_overridden(&mut parts, &made);
        parts.extend(made);
    }
    let revisions: BTreeSet<_> = sources.iter().map(|source| (&source.repo_url, &source.target_revision)).collect();
    Ok(Some(Built { parts, secrets: Vec::new(), unseen: json!(revisions) }))
}

/// Files in a source's folder may override how it is rendered, though not where it is.
fn with_overrides(written: &Value, applier: &Applier, side: &Side) -> Result<(Value, Vec<Authored>)> {
    let folder = written["path"].as_str().and_then(|path| applier.locate(path));
    let names = [format!(".argocd-source-{}.yaml", applier.object.name()), ".argocd-source.yaml".into()];
    let files: Vec<_> = names.iter().filter_map(|name| side.tree.authored(&folder.as_ref()?.join(name))).collect();
    let mut source = written.clone();
    for file in files.iter().rev() {
        let mut patch = values::parse(&file.text, &file.name)?;
        if let Some(fields) = patch.as_object_mut() {
            fields.retain(|name, _| ["helm", "kustomize", "directory", "plugin"].contains(&&**name));
        }
        values::merge(&mut source, patch);
    }
    // The API server drops these. Further down, a null is a value for Helm.
    if let Some(fields) = source.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
        fields.values_mut().filter_map(Value::as_object_mut).for_each(|it| it.retain(|_, value| !value.is_null()));
    }
    Ok((source, files))
}

/// Of an object that several sources make, the last one's is applied.
fn drop_overridden(earlier: &mut [Part], later: &[Part]) {
    let made: HashSet<_> = later.iter().flat_map(Part::objects).map(|(_, object)| identity(object)).collect();
    for part in earlier.iter_mut().filter(|part| part.manifests.faults().is_empty()) {
        let objects = part.manifests.objects();
        if objects.iter().any(|object| made.contains(&identity(object))) {
            part.manifests = objects.iter().filter(|object| !made.contains(&identity(object))).cloned().collect();
        }
    }
}

impl Destination {
    fn of(applier: &Applier) -> Self {
        Self::deserialize(&applier.spec["destination"]).unwrap_or_default()
    }

    fn is_this_cluster(&self) -> bool {
        let is_own_address = regex!(r"^https://kubernetes\.default\.svc(\.cluster\.local)?(:443)?/?$");
        self.name == "in-cluster" || is_own_address.is_match(&self.server)
    }
}

impl Job<'_> {
    /// `None` if it needs what is not in the repository, or a renderer that only Argo CD has.
    fn render(&self, overrides: Vec<Authored>) -> Result<Option<Vec<Part>>> {
        let one = |part: Option<Part>| part.map(|part| vec![part]);
        match (&self.source.helm, &self.source.kustomize, &self.source.directory) {
            (Some(options), None, None) => chart::render(self, options, overrides).map(one),
            (None, Some(options), None) => overlay::render(self, options, overrides).map(|part| Some(vec![part])),
            (None, None, Some(options)) => directory::read(self, options),
            (None, None, None) if kustomization_in(&self.folder).is_some() => {
                overlay::render(self, &overlay::Options::default(), overrides).map(|part| Some(vec![part]))
            }
            (None, None, None) if self.folder.join(CHART).is_file() => {
                chart::render(self, &chart::Options::default(), overrides).map(one)
            }
            (None, None, None) => directory::read(self, &directory::Options::default()),
            _ => anyhow::bail!("a source has more than one of helm, kustomize and directory"),
        }
    }

    /// Fills in Argo CD's build environment. Any other variable is empty.
    fn expand(&self, text: &str) -> String {
        let value = |found: &Captures| {
            let name = found.iter().skip(1).flatten().next().map_or("", |name| name.as_str());
            match name {
                "$" => "$",
                "ARGOCD_APP_NAME" => self.applier.object.name(),
                "ARGOCD_APP_NAMESPACE" => self.namespace,
                "ARGOCD_APP_PROJECT_NAME" => self.applier.spec["project"].as_str().unwrap_or_default(),
                "ARGOCD_APP_SOURCE_REPO_URL" => self.source.repo_url.as_str(),
                "ARGOCD_APP_SOURCE_PATH" => self.source.path.as_deref().unwrap_or_default(),
                "ARGOCD_APP_SOURCE_TARGET_REVISION" => self.source.target_revision.as_str(),
                _ => "",
            }
            .to_owned()
        };
        regex!(r"\$(?:\{([^}]*)\}|([*#$@!?0-9-]|[[:word:]]+))").replace_all(text, value).into_owned()
    }
}
