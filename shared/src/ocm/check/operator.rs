//! The operator's own release and flags, from the options and from its Deployment.

use std::sync::Arc;

use serde_json::Value;

use super::container::Container;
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
const MOVING_TAG: Doubt = Doubt {
    cause: "the operator's pods are replaced, and its image's tag may have moved to another release",
    remedy: "pin the operator's image to a release or a digest",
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
    /// Its own. Null when the input does not show it.
    pub image: Value,
    pub is_scaled_to_zero: bool,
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
            None => Operator { image: Value::Null, ..new.clone() },
        };
        let mut doubt = match (&running, &coming) {
            (None, Some(_)) => Some(UNSEEN_OPERATOR),
            (Some(was), Some(is))
                if was.image() != is.image() && (was.version().is_none() || new.is_release_assumed) =>
            {
                Some(UNTAGGED_IMAGE)
            }
            (Some(was), Some(is)) if is.has_moving_tag() && was.rolls_to(is) => Some(MOVING_TAG),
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
            image: container.fields["image"].clone(),
            is_scaled_to_zero: container.is_scaled_to_zero,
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
