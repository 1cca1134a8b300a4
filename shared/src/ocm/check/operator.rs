//! The operator's own release and flags, from the options and from its Deployment.

use std::sync::Arc;

use serde_json::Value;

use crate::base::error::Error;
use crate::base::json::Json;
use crate::load::manifest::Object;
use crate::load::request::CheckOptions;
use crate::ocm::release::Version;
use crate::ocm::selector::Selector;
use crate::ocm::types::{DEPLOYMENT, OcmRole};
use crate::ocm::view::{Seen, View};
use crate::report::Report;

const DEFAULT_NAMESPACE: &str = "open-cluster-management";
const DEFAULT_SELECTOR: &str = "node-role.kubernetes.io/master=";

/// The operator before and after the change. They differ when the options or the files override its Deployment.
pub(super) struct Operators {
    pub old: Operator,
    pub new: Operator,
}

#[derive(Clone)]
pub(super) struct Operator {
    pub version: Version,
    pub namespace: String,
    pub selector: Selector,
    /// Zero leaves the count to the nodes.
    pub replicas: u32,
    pub syncs_labels: bool,
    pub skips_addon_namespace: bool,
    /// The image that the importer installs.
    pub agent_image: String,
    /// Its own image, when no tag tells the release.
    pub untagged_image: Option<String>,
}

impl Operators {
    pub fn find(role: OcmRole, options: &CheckOptions, view: &View, report: &mut Report) -> Result<Self, Error> {
        let (usual_name, verb) =
            if role == OcmRole::Agent { ("klusterlet", "klusterlet") } else { ("cluster-manager", "hub") };
        let namespace = options.operator_namespace.as_deref();
        let usual = DEPLOYMENT.at(namespace.unwrap_or(DEFAULT_NAMESPACE), usual_name);
        if let Seen::Unreadable(cause) = view.stored(&usual) {
            report.assumptions.push(format!("{usual} has no flags but those given. It could not be read: {cause}."));
        }
        let among = |deployments: &[Arc<Object>]| {
            let mut near = deployments.iter().filter(|it| namespace.is_none_or(|wanted| it.namespace() == wanted));
            near.find_map(|deployment| Container::of_operator(deployment, verb))
        };
        let running = among(view.at_hand(DEPLOYMENT));
        let coming = among(view.manifests(DEPLOYMENT));
        let next = coming.as_ref().or(running.as_ref());

        let version = Version::chosen(options.ocm_version.as_deref())?.or_else(|| next?.version());
        let version = version.unwrap_or_else(|| {
            report.assumptions.push("Nothing shows the OCM release, so it is the newest.".into());
            Version::newest()
        });
        let new = Operator::new(options, next.unwrap_or(&Container::default()), version.clone())?;
        let old = match &running {
            Some(running) => Operator::new(&CheckOptions::default(), running, running.version().unwrap_or(version))?,
            None => new.clone(),
        };
        Ok(Self { old, new })
    }
}

impl Operator {
    fn new(options: &CheckOptions, container: &Container, version: Version) -> Result<Self, Error> {
        let selector = options.control_plane_node_label_selector.as_deref();
        let selector = selector.or(container.value("--control-plane-node-label-selector")).unwrap_or(DEFAULT_SELECTOR);
        let bad_selector = || Error::BadOption(format!("{selector:?} is not a label selector such as a=b,c!=d"));
        let namespace = options.operator_namespace.as_deref().or(container.namespace.as_deref());
        let replicas = options.deployment_replicas.or_else(|| container.value("--deployment-replicas")?.parse().ok());
        let agent_image = container.fields.items_at("env").iter().find(|variable| variable["name"] == "AGENT_IMAGE");
        Ok(Self {
            version,
            namespace: namespace.unwrap_or(DEFAULT_NAMESPACE).into(),
            selector: Selector::parse(selector).ok_or_else(bad_selector)?,
            replicas: replicas.unwrap_or(0),
            syncs_labels: options.enable_sync_labels.unwrap_or(container.is_on("--enable-sync-labels")),
            skips_addon_namespace: (options.disable_default_addon_namespace)
                .unwrap_or(container.is_on("--disable-default-addon-namespace")),
            untagged_image: container.version().is_none().then(|| container.image().into()),
            agent_image: agent_image.map_or("", |variable| variable.str_at("value")).into(),
        })
    }
}

/// The first container of a Deployment.
#[derive(Default)]
pub(super) struct Container {
    namespace: Option<String>,
    fields: Value,
}

impl Container {
    pub fn of(deployment: &Value) -> Self {
        let namespace = deployment.at("metadata.namespace").as_str().map(String::from);
        Self { namespace, fields: deployment.at("spec.template.spec.containers")[0].clone() }
    }

    fn of_operator(deployment: &Object, verb: &str) -> Option<Self> {
        const PROGRAM: &str = "/registration-operator";
        if !deployment.spec_json()?.contains(&PROGRAM[1..]) {
            return None;
        }
        Some(Self::of(&deployment.parse())).filter(|container| container.words().take(2).eq([PROGRAM, verb]))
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

    fn is_on(&self, flag: &str) -> bool {
        let last = self.words().filter_map(|word| word.strip_prefix(flag)).last();
        last.is_some_and(|rest| ["", "=1", "=t", "=true"].contains(&rest.to_ascii_lowercase().as_str()))
    }

    fn words(&self) -> impl Iterator<Item = &str> {
        self.fields.items_at("command").iter().chain(self.fields.items_at("args")).filter_map(Value::as_str)
    }

    fn version(&self) -> Option<Version> {
        let (_, tag) = self.image().split('@').next()?.rsplit_once(':')?;
        if tag.starts_with('v') { Version::parse(tag) } else { None }
    }
}
