//! The tools that apply manifests, and what a repository shows of them.

use std::fmt;
use std::str::FromStr;

use crate::report::{ObjectRef, wire};

wire! {
    /// A tool that applies manifests.
    #[derive(Copy, Eq, PartialOrd, Ord, Hash)]
    pub enum Applier {
        /// `kubectl apply`.
        Kubectl,
        /// Flux's kustomize-controller.
        Flux,
        /// Argo CD.
        Argocd,
        /// `helm upgrade`, or Flux's helm-controller.
        Helm,
    }

    /// Manifests that one tool applies together.
    #[serde(deny_unknown_fields)]
    pub struct Delivery {
        /// The tool.
        pub applier: Applier,
        /// The Flux Kustomization, HelmRelease or Argo CD Application that has its settings.
        pub by: Option<ObjectRef>,
        /// Its objects among the files.
        #[serde(default)]
        pub objects: Vec<ObjectRef>,
        /// Its objects among the manifests that were applied last.
        #[serde(default)]
        pub past_objects: Vec<ObjectRef>,
    }
}

impl Delivery {
    /// With no objects.
    pub fn new(applier: Applier, by: Option<ObjectRef>) -> Self {
        Self { applier, by, objects: Vec::new(), past_objects: Vec::new() }
    }
}

impl FromStr for Applier {
    type Err = serde::de::value::Error;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        serde::Deserialize::deserialize(serde::de::value::StrDeserializer::new(name))
    }
}

/// As its makers spell it.
impl fmt::Display for Applier {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Kubectl => "kubectl",
            Self::Flux => "Flux",
            Self::Argocd => "Argo CD",
            Self::Helm => "Helm",
        })
    }
}
