//! What travels to the REST API, and its errors. The plugin and the server both use these types.

use jiff::Timestamp;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::load::manifest::Manifests;
use crate::load::request::{Inputs, Options};
use crate::report::wire;

wire! {
    /// The files, state and options of a check.
    #[derive(Default)]
    #[serde(default, deny_unknown_fields)]
    pub struct CheckRequest {
        /// The manifests to apply, as `-f` gives them.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub files: Vec<InputFile>,
        /// The objects that the change deletes, as `--delete` gives them. Only `plan` takes them, and then needs no
        /// `files`.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub delete: Vec<InputFile>,
        /// The current objects and CRDs, as `--state` gives them.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub state: Vec<InputFile>,
        /// The manifests applied last, as `--base` gives them.
        pub base: Option<Vec<InputFile>>,
        /// The manifests applied last, as `--previous` gives them. Only `plan` takes them, and not with `base`.
        pub previous: Option<Vec<InputFile>>,
        /// Take the current objects from the server's cluster. `plan` and `rollout` do so whenever they have neither
        /// `state` nor `base`. Needs a bearer token.
        pub live: bool,
        /// Read every namespace of the server's cluster, not just those that the manifests affect.
        pub all_namespaces: bool,
        /// Vouch that the manifests have the output of each chart, kustomization and object of Flux or Argo CD among them,
        /// or that it makes nothing for Cluster API. The server renders nothing, so an edit to one is otherwise a blind spot.
        pub rendered: bool,
        /// The time of the check. Otherwise now.
        #[serde(skip_serializing_if = "Option::is_none")]
        #[cfg_attr(feature = "openapi", schema(value_type = Option<String>, format = DateTime))]
        pub at: Option<Timestamp>,
        /// How to check.
        pub options: Options,
    }

    /// A file, given by its text.
    #[serde(deny_unknown_fields)]
    pub struct InputFile {
        /// What findings call the file. Only a label: nothing is read from it.
        pub name: String,
        /// YAML or JSON, of any number of objects.
        pub content: String,
    }

    /// Why a request got no report: a problem document of RFC 9457.
    pub struct Problem {
        /// The kind of problem, such as `urn:capi-check:problem:unknown-parameter`. Clients may branch on it.
        pub r#type: String,
        /// The kind of problem, in words.
        pub title: String,
        /// The HTTP status.
        pub status: u16,
        /// What is wrong, and what to do.
        pub detail: String,
    }
}

/// The files, state and options of an `ocm` command.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields, bound(deserialize = "O: Deserialize<'de> + Default"))]
pub struct OcmRequest<O> {
    /// The manifests, as `-f` gives them.
    #[serde(default)]
    pub files: Vec<InputFile>,
    /// The current objects, as `--state` gives them.
    #[serde(default)]
    pub state: Vec<InputFile>,
    /// The manifests applied last, as `--base` gives them. Only `check` takes them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base: Option<Vec<InputFile>>,
    /// Take the current objects from the server's cluster. Only `check` does. Needs a bearer token.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub live: bool,
    /// Vouch that the manifests have the output of each chart, kustomization and object of Flux or Argo CD among them,
    /// or that it makes nothing for Cluster API. The server renders nothing, so an edit to one is otherwise a blind spot.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub rendered: bool,
    /// The time against which credentials expire. Otherwise now.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "openapi", schema(value_type = Option<String>, format = DateTime))]
    pub at: Option<Timestamp>,
    /// How to run the command.
    #[serde(default)]
    pub options: O,
}

impl CheckRequest {
    /// Reads the files. `now` is the time of the check unless the request names one.
    pub fn into_inputs(self, now: Timestamp) -> (Inputs, Options) {
        let mut inputs = Inputs::at(self.at.unwrap_or(now));
        inputs.files = read(self.files);
        inputs.deleted = read(self.delete);
        inputs.state = read(self.state);
        inputs.base = self.base.map(read);
        inputs.previous = self.previous.map(read);
        inputs.rendered = self.rendered;
        (inputs, self.options.without_empty_namespaces())
    }
}

impl<O> OcmRequest<O> {
    /// The files and the time of `request`, with other options.
    pub fn new(request: CheckRequest, options: O) -> Self {
        Self {
            files: request.files,
            state: request.state,
            base: request.base,
            live: request.live,
            rendered: request.rendered,
            at: request.at,
            options,
        }
    }

    /// As [`CheckRequest::into_inputs`].
    pub fn into_inputs(self, now: Timestamp) -> (Inputs, O) {
        let Self { files, state, base, rendered, at, options, .. } = self;
        (CheckRequest { files, state, base, rendered, at, ..CheckRequest::default() }.into_inputs(now).0, options)
    }
}

fn read(files: Vec<InputFile>) -> Manifests {
    let parts: Vec<_> = files.into_par_iter().map(|file| Manifests::read(&file.name, file.content.into())).collect();
    parts.into_iter().collect()
}

impl Problem {
    /// The media type of a problem document.
    pub const MEDIA_TYPE: &str = "application/problem+json";

    /// A problem of the kind that the URI `r#type` names.
    pub fn new(r#type: String, status: u16, title: &str, detail: String) -> Self {
        Self { r#type, title: title.into(), status, detail }
    }
}
