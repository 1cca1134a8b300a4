//! Advice that names one of our flags. A rule writes it into its texts, and a front without flags words it anew.

use std::fmt;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::{Part, Report};
use crate::base::error::Error;

macro_rules! advice {
    ($($name:ident = $text:literal,)*) => {
        /// A clause that tells the user to set something. It displays as the plugin words it.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Advice {
            $(#[doc = $text] $name,)*
        }

        const ALL: &[(Advice, &str)] = &[$((Advice::$name, $text),)*];
    };
}

// A clause is found again by its text, so each has words enough to be nobody else's.
advice! {
    AddClass = "add it with -f or --state, or read it from the cluster with --live",
    SupplyClass = "supply it with -f or --state, or read it from the cluster with --live",
    SupplyCrds = "add the output of `kubectl get crds -o json` with --state",
    OutputAsState = "-o json` with --state",
    SupplyState = "plan against the cluster, a snapshot or the last good commit",
    SupplyPast = "plan against the cluster, a snapshot or --base",
    ReadAllNamespaces = "read those namespaces too, as -A does",
    LocalClasses = "pass --local-classes if there are none",
    CapiVersion = "pass --capi-version",
    KubeVersion = "pass --kube-version",
    PlanLater = "plan with --at to see that rollout",
    ChoosePrune = "pass --prune if your tool deletes such objects, and --prune=false if they stay",
    PruneSettles = "--prune or --prune=false settles this",
    ForceConflicts = "apply with --force-conflicts",
    NameApplier = "name the tool with --applier",
    GivePrevious = "give the manifests that were applied last with --previous",
    NameNamespace = "metadata.namespace, or pass -n",
    DefaultNamespace = "or -n default if they are different objects",
    NoNamespace = "leave out -n to go by the namespaces of the manifests",
    CallExtensions = "ask it with --call-extensions",
    RenderSample = "to see such a Cluster, render with --cluster",
    SaveState = "\nCheck that the command which saved it worked, or save it with `snapshot`.",
    SplitTargets = "make each a target in capi-check.yaml, as `kubectl capi-check init` does",
    NoCrds = "because of --no-crds",
}

static CLAUSES: LazyLock<AhoCorasick> =
    LazyLock::new(|| AhoCorasick::new(ALL.iter().map(|(_, text)| text)).expect("they are few"));

/// How a front words each piece of advice.
type Wording = fn(Advice) -> &'static str;

impl fmt::Display for Advice {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(ALL[*self as usize].1)
    }
}

impl From<Advice> for String {
    fn from(advice: Advice) -> Self {
        advice.to_string()
    }
}

impl Report {
    /// Puts `wording` in place of the plugin's flags.
    pub fn reword(&mut self, wording: Wording) {
        self.visit(&|part| {
            if let Part::Message(text) | Part::Text(text) = part {
                reword(text, wording);
            }
        });
    }
}

impl Error {
    /// As [`Report::reword`].
    pub fn reword(&mut self, wording: Wording) {
        if let Self::BadOption(text) | Self::BadInput(text) | Self::NotFound(text) = self {
            reword(text, wording);
        }
    }
}

fn reword(text: &mut String, wording: Wording) {
    if CLAUSES.is_match(text.as_str()) {
        *text = CLAUSES.replace_all(text, &Vec::from_iter(ALL.iter().map(|(advice, _)| wording(*advice))));
    }
}
