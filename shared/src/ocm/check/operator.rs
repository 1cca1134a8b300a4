//! The operator's own release and flags, from the options and from its Deployment.

use std::sync::Arc;

use serde_json::Value;

use super::tls::{TLS_PROFILE, TlsProfile};
use crate::base::error::Error;
use crate::base::json::Json;
use crate::load::manifest::Object;
use crate::load::model::LabelSelector;
use crate::load::request::CheckOptions;
use crate::ocm::release::{Behaviour, Version};
use crate::ocm::types::{Address, CONFIG_MAP, DEPLOYMENT, OcmRole};
use crate::ocm::view::{Seen, View};
use crate::report::Report;

pub(super) const PULL_SECRET: &str = "open-cluster-management-image-pull-credentials";
pub(super) const DEFAULT_NAMESPACE: &str = "open-cluster-management";
const DEFAULT_SELECTOR: &str = "node-role.kubernetes.io/master=";

/// The operator before and after the change. They differ when the options or the files override its Deployment.
pub(super) struct Operators {
    pub old: Operator,
    pub new: Operator,
    pub doubt: Option<Doubt>,
}

/// Why the two may write other pod templates in a way that no rule knows.
#[derive(Clone, Copy)]
pub(super) struct Doubt {
    pub cause: &'static str,
    pub remedy: &'static str,
}

const UNSEEN_OPERATOR: Doubt = Doubt {
    cause: "the input does not show which operator runs now",
    remedy: "add the operator's Deployment to the state or the base",
};
const UNTAGGED_IMAGE: Doubt = Doubt {
    cause: "the operator's image changes, its release cannot be read, and its templates may differ",
    remedy: "put the release in the image's tag, as in registration-operator:v1.3.1@sha256:...",
};
const UNCOVERED_RELEASE: Doubt = Doubt {
    cause: "the operator changes to or from a release that the rules do not cover",
    remedy: "try the upgrade on a test cluster",
};
const UNREAD_PROFILE: Doubt = Doubt {
    cause: "the TLS profile that applies now could not be read",
    remedy: "grant get on the ConfigMap ocm-tls-profile",
};

#[derive(Clone)]
pub(super) struct Operator {
    pub version: Version,
    pub namespace: String,
    pub selector: LabelSelector,
    /// Zero leaves the count to the nodes.
    pub replicas: u32,
    pub syncs_labels: bool,
    pub skips_addon_namespace: bool,
    /// The image that the importer installs.
    pub agent_image: String,
    /// Whether nothing shows the release.
    pub is_release_assumed: bool,
    /// The name of the Secret that it copies for the pods.
    pub pull_secret: String,
    /// The Secrets with which its own image is pulled.
    pub own_pull_secrets: Vec<String>,
    pub tls: TlsProfile,
}

/// Where the charts put the operator when they are installed in this namespace.
pub(super) fn usual_operator(role: OcmRole, namespace: &str) -> Address {
    DEPLOYMENT.at(namespace, if role == OcmRole::Agent { "klusterlet" } else { "cluster-manager" })
}

impl Operators {
    pub fn find(role: OcmRole, options: &CheckOptions, view: &View, report: &mut Report) -> Result<Self, Error> {
        let namespace = options.operator_namespace.as_deref();
        let usual = usual_operator(role, namespace.unwrap_or(DEFAULT_NAMESPACE));
        if let Seen::Unreadable(cause) = view.stored(&usual) {
            report.assumptions.push(format!("{usual} has no flags but those given. It could not be read: {cause}."));
        }
        let among = |deployments: &[Arc<Object>]| {
            let mut near = deployments.iter().filter(|it| namespace.is_none_or(|wanted| it.namespace() == wanted));
            near.find_map(|deployment| Container::of_operator(deployment, role))
        };
        let coming = among(view.manifests(DEPLOYMENT));
        // It may have a name of its own, under which a live run has to fetch it.
        let replaced = coming.as_ref().and_then(|it| view.stored(&it.address()).found());
        let running = replaced.and_then(|it| Container::of_operator(it, role));
        let running = running.or_else(|| among(view.at_hand(DEPLOYMENT)));
        let next = coming.as_ref().or(running.as_ref());

        let chosen = Version::chosen(options.ocm_version.as_deref())?;
        let shown = chosen.or_else(|| next?.version());
        if shown.is_none() {
            report.assumptions.push("Nothing shows the OCM release, so it is the newest.".into());
        }
        let mut new = Operator::new(role, options, next.unwrap_or(&Container::default()), shown.clone())?;
        let mut old = match &running {
            Some(running) => Operator::new(role, &CheckOptions::default(), running, running.version().or(shown))?,
            None => new.clone(),
        };
        let mut doubt = match (&running, &coming) {
            (None, Some(_)) => Some(UNSEEN_OPERATOR),
            (Some(was), Some(is))
                if was.image() != is.image() && (was.version().is_none() || new.is_release_assumed) =>
            {
                Some(UNTAGGED_IMAGE)
            }
            _ if old.version.name == new.version.name || (old.version.is_covered && new.version.is_covered) => None,
            _ => Some(UNCOVERED_RELEASE),
        };
        if [&old, &new].iter().any(|it| TlsProfile::is_read(role, it.version.rules)) {
            let [from, to] = [&old, &new].map(|it| CONFIG_MAP.at(&it.namespace, TLS_PROFILE));
            old.tls = TlsProfile::read(view.stored(&from).found().map(|it| &**it), role, old.version.rules);
            new.tls = TlsProfile::read(view.after(&to).found().map(|it| &**it), role, new.version.rules);
            if matches!(view.stored(&from), Seen::Unreadable(_))
                && (view.manifest(&to).is_some() || view.is_deleted(&to))
            {
                doubt = doubt.or(Some(UNREAD_PROFILE));
            }
        }
        Ok(Self { old, new, doubt })
    }
}

impl Operator {
    fn new(
        role: OcmRole,
        options: &CheckOptions,
        container: &Container,
        shown: Option<Version>,
    ) -> Result<Self, Error> {
        let selector = options.control_plane_node_label_selector.as_deref();
        let selector = selector.or(container.value("--control-plane-node-label-selector")).unwrap_or(DEFAULT_SELECTOR);
        let bad_selector = || Error::BadOption(format!("{selector:?} is not a label selector such as a=b,c!=d"));
        let namespace = options.operator_namespace.as_deref().or(container.namespace.as_deref());
        let replicas = options.deployment_replicas.or_else(|| container.value("--deployment-replicas")?.parse().ok());
        let agent_image = container.fields.items_at("env").iter().find(|variable| variable["name"] == "AGENT_IMAGE");
        let is_release_assumed = shown.is_none();
        let version = shown.unwrap_or_else(Version::newest);
        let may_rename = role == OcmRole::Hub && version.rules.has(Behaviour::NamesPullSecret);
        let renamed = container.value("--image-pull-secret-name").filter(|name| may_rename && !name.is_empty());
        Ok(Self {
            version,
            is_release_assumed,
            pull_secret: renamed.unwrap_or(PULL_SECRET).into(),
            own_pull_secrets: container.pull_secrets.clone(),
            tls: TlsProfile::default(),
            namespace: namespace.unwrap_or(DEFAULT_NAMESPACE).into(),
            selector: LabelSelector::parse(selector).ok_or_else(bad_selector)?,
            replicas: replicas.unwrap_or(0),
            syncs_labels: options.enable_sync_labels.unwrap_or(container.is_on("--enable-sync-labels")),
            skips_addon_namespace: (options.disable_default_addon_namespace)
                .unwrap_or(container.is_on("--disable-default-addon-namespace")),
            agent_image: agent_image.map_or("", |variable| variable.str_at("value")).into(),
        })
    }
}

/// The first container of a Deployment.
#[derive(Default)]
pub(super) struct Container {
    namespace: Option<String>,
    name: String,
    pull_secrets: Vec<String>,
    fields: Value,
}

impl Container {
    pub fn of(deployment: &Value) -> Self {
        let namespace = deployment.at("metadata.namespace").as_str().map(String::from);
        let pod = deployment.at("spec.template.spec");
        let pull_secrets = pod.items_at("imagePullSecrets").iter().map(|it| it.str_at("name").into()).collect();
        let name = deployment.str_at("metadata.name").into();
        Self { namespace, name, pull_secrets, fields: pod["containers"][0].clone() }
    }

    /// `None` unless the Deployment runs the operator of this role.
    pub fn of_operator(deployment: &Object, role: OcmRole) -> Option<Self> {
        const PROGRAM: &str = "/registration-operator";
        let verb = if role == OcmRole::Agent { "klusterlet" } else { "hub" };
        if !deployment.spec_json()?.contains(&PROGRAM[1..]) {
            return None;
        }
        let container = Self { namespace: Some(deployment.namespace().into()), ..Self::of(&deployment.parse()) };
        Some(container).filter(|container| container.words().take(2).eq([PROGRAM, verb]))
    }

    pub fn address(&self) -> Address {
        DEPLOYMENT.at(self.namespace.as_deref().unwrap_or_default(), &self.name)
    }

    /// Whether the two have one image and the same arguments.
    pub fn runs_as(&self, other: &Self) -> bool {
        self.image() == other.image() && self.words().eq(other.words())
    }

    pub fn image(&self) -> &str {
        self.fields.str_at("image")
    }

    /// The values of a flag, written as `--flag=value` or as two words.
    pub fn values(&self, flag: &str) -> Vec<&str> {
        let next_words = self.words().skip(1).map(Some).chain([None]);
        let pairs = self.words().zip(next_words);
        pairs
            .filter_map(|(word, next)| if word == flag { next } else { word.strip_prefix(flag)?.strip_prefix('=') })
            .collect()
    }

    pub fn value(&self, flag: &str) -> Option<&str> {
        self.values(flag).pop()
    }

    pub fn is_on(&self, flag: &str) -> bool {
        let last = self.words().filter_map(|word| word.strip_prefix(flag)).last();
        last.is_some_and(|rest| ["", "=1", "=t", "=true"].contains(&rest.to_ascii_lowercase().as_str()))
    }

    fn words(&self) -> impl Iterator<Item = &str> {
        self.fields.items_at("command").iter().chain(self.fields.items_at("args")).filter_map(Value::as_str)
    }

    fn version(&self) -> Option<Version> {
        Version::of_image(self.image())
    }
}
