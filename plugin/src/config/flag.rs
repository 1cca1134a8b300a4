//! The flags that decide how targets are run.

use std::fmt;

use clap::ValueEnum;

/// Each has its long name, in kebab case.
#[derive(Clone, Copy, ValueEnum)]
pub(super) enum Flag {
    Filename,
    Kustomize,
    Chart,
    Flux,
    Argocd,
    Render,
    Exclude,
    Var,
    VarsFrom,
    Delete,
    Base,
    BaseRef,
    Previous,
    PreviousRef,
    Prune,
    State,
    Live,
    DryRun,
    Context,
    Kubeconfig,
    CallExtensions,
    Config,
}

impl Flag {
    pub fn is(self, name: &str) -> bool {
        self.to_string() == name
    }
}

impl fmt::Display for Flag {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.to_possible_value().map_or(Ok(()), |value| f.write_str(value.get_name()))
    }
}
