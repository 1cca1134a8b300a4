//! The manifests of one file or one run of a renderer, and where they came from.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use capi_check::{Manifests, Object};
use regex::bytes::regex;

use super::tree::Authored;
use super::variables::Substitutions;

/// A file, or a renderer's output.
pub(super) struct Part {
    /// Its path below the source, by which the other side knows it.
    pub key: PathBuf,
    /// What the core calls it.
    pub name: String,
    /// For a further copy of a template, the name of the template.
    pub copy_of: Option<String>,
    pub maker: Maker,
    /// Kept for a renderer's output, and for a file that may have variables.
    pub text: Option<String>,
    pub manifests: Manifests,
    /// Where objects that name no namespace go.
    pub namespace: Option<String>,
    pub substitutions: Substitutions,
    /// The Flux Kustomization, HelmRelease, Application or ApplicationSet that was followed to it.
    pub applied_by: Option<Arc<Object>>,
    /// How many of its first inputs only hold that object, or its values.
    pub settings: usize,
    /// The encrypted values that its chart was given.
    pub encrypted: Vec<String>,
}

#[derive(Clone)]
pub(super) enum Maker {
    /// A person, who wrote the file at this place.
    Author(PathBuf),
    Kustomize {
        folder: PathBuf,
        inputs: Vec<Authored>,
    },
    /// The values files come first, in the order in which they win.
    Helm {
        inputs: Vec<Authored>,
    },
    /// A command, or whatever wrote to stdin.
    Unknown,
}

impl Part {
    pub fn new(name: String, bytes: Vec<u8>, maker: Maker) -> Self {
        let is_rendered = matches!(maker, Maker::Kustomize { .. } | Maker::Helm { .. });
        let is_kept = is_rendered || regex!(r"\$[${]").is_match(&bytes);
        let text = if is_kept { String::from_utf8(bytes.clone()).ok() } else { None };
        let manifests = Manifests::read(&name, bytes);
        Self {
            key: PathBuf::new(),
            name,
            copy_of: None,
            maker,
            text,
            manifests,
            namespace: None,
            substitutions: Substitutions::default(),
            applied_by: None,
            settings: 0,
            encrypted: Vec::new(),
        }
    }

    /// With the objects that name no namespace in this one.
    pub fn in_namespace(mut self, namespace: Option<&str>) -> Self {
        self.namespace = namespace.map(String::from);
        self.manifests = self.placed(&self.manifests);
        self
    }

    /// A copy without text. Masking knows a line by its file's name, so each needs its own.
    pub fn copy_named(&self, name: String) -> Self {
        let (key, copy_of, namespace) = (self.key.clone(), Some(self.name.clone()), self.namespace.clone());
        Self {
            key,
            copy_of,
            namespace,
            applied_by: self.applied_by.clone(),
            ..Self::new(name, Vec::new(), self.maker.clone())
        }
    }

    pub fn first_name(&self) -> &str {
        self.copy_of.as_ref().unwrap_or(&self.name)
    }

    pub fn objects(&self) -> impl Iterator<Item = (&Self, &Object)> {
        self.manifests.objects().iter().map(move |object| (self, &**object))
    }

    /// Puts other text in place of its own.
    pub fn rewrite(&mut self, text: String, substitutions: Substitutions) {
        self.manifests = self.placed(&Manifests::read(&self.name, text.clone().into_bytes()));
        (self.text, self.substitutions) = (Some(text), substitutions);
    }

    fn placed(&self, manifests: &Manifests) -> Manifests {
        self.namespace.as_ref().map_or_else(|| manifests.clone(), |namespace| manifests.or_in_namespace(namespace))
    }

    /// The files that a renderer made it from.
    pub fn inputs(&self) -> &[Authored] {
        match &self.maker {
            Maker::Kustomize { inputs, .. } | Maker::Helm { inputs } => inputs,
            Maker::Author(_) | Maker::Unknown => &[],
        }
    }

    /// Its inputs, without those that only hold its applier or that one's values.
    pub fn own_inputs(&self) -> &[Authored] {
        &self.inputs()[self.settings..]
    }

    /// The file that it is, or the folder that it was built from.
    pub fn place(&self) -> Option<&Path> {
        match &self.maker {
            Maker::Author(place) | Maker::Kustomize { folder: place, .. } => Some(place),
            Maker::Helm { .. } | Maker::Unknown => None,
        }
    }
}
