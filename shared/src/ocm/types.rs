//! The types of object that OCM's rules read or write, and where an API server keeps them.

use std::fmt;

use crate::base::kinds::Kind;
use crate::load::live::Resource;
use crate::load::manifest::Object;
use crate::report::{ObjectRef, RelatedResource};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Type {
    pub api_version: &'static str,
    pub kind: &'static str,
    plural: &'static str,
    pub is_namespaced: bool,
}

pub(super) const OPERATOR_API: &str = "operator.open-cluster-management.io/v1";

pub(super) const KLUSTERLET: Type = Type::global(OPERATOR_API, "Klusterlet", "klusterlets");
pub(super) const CLUSTER_MANAGER: Type = Type::global(OPERATOR_API, "ClusterManager", "clustermanagers");
pub(super) const MANAGED_CLUSTER: Type =
    Type::global("cluster.open-cluster-management.io/v1", "ManagedCluster", "managedclusters");
pub(super) const CLUSTER: Type = Type::namespaced("cluster.x-k8s.io/v1beta1", "Cluster", "clusters");
pub(super) const CRD: Type =
    Type::global("apiextensions.k8s.io/v1", "CustomResourceDefinition", "customresourcedefinitions");
pub(super) const DEPLOYMENT: Type = Type::namespaced("apps/v1", "Deployment", "deployments");
pub(super) const NAMESPACE: Type = Type::global("v1", "Namespace", "namespaces");
pub(super) const NODE: Type = Type::global("v1", "Node", "nodes");
pub(super) const PRIORITY_CLASS: Type = Type::global("scheduling.k8s.io/v1", "PriorityClass", "priorityclasses");
pub(super) const SECRET: Type = Type::namespaced("v1", "Secret", "secrets");
pub(super) const SERVICE: Type = Type::namespaced("v1", "Service", "services");
pub(super) const SERVICE_ACCOUNT: Type = Type::namespaced("v1", "ServiceAccount", "serviceaccounts");
pub(super) const CONFIG_MAP: Type = Type::namespaced("v1", "ConfigMap", "configmaps");

const RBAC: &str = "rbac.authorization.k8s.io/v1";
pub(super) const ROLE: Type = Type::namespaced(RBAC, "Role", "roles");
pub(super) const CLUSTER_ROLE: Type = Type::global(RBAC, "ClusterRole", "clusterroles");
pub(super) const ROLE_BINDING: Type = Type::namespaced(RBAC, "RoleBinding", "rolebindings");
pub(super) const CLUSTER_ROLE_BINDING: Type = Type::global(RBAC, "ClusterRoleBinding", "clusterrolebindings");

/// Which of the two resources it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum OcmRole {
    Agent,
    Hub,
}

/// One object's place.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Address {
    pub of: Type,
    pub namespace: String,
    pub name: String,
}

impl Type {
    pub const fn global(api_version: &'static str, kind: &'static str, plural: &'static str) -> Self {
        Self { api_version, kind, plural, is_namespaced: false }
    }

    pub const fn namespaced(api_version: &'static str, kind: &'static str, plural: &'static str) -> Self {
        Self { api_version, kind, plural, is_namespaced: true }
    }

    pub const fn in_version(self, api_version: &'static str) -> Self {
        Self { api_version, ..self }
    }

    pub fn group_kind(self) -> Kind<'static> {
        Kind::of(self.api_version, self.kind)
    }

    /// The namespace is dropped for a type that has none.
    pub fn at(self, namespace: &str, name: &str) -> Address {
        Address { of: self, namespace: if self.is_namespaced { namespace } else { "" }.into(), name: name.into() }
    }

    pub fn crd(self) -> Address {
        CRD.at("", &format!("{}.{}", self.plural, self.group_kind().group))
    }

    pub fn resource(self) -> Resource {
        let Self { api_version, kind, plural, is_namespaced: namespaced } = self;
        Resource { api_version: api_version.into(), kind: kind.into(), plural: plural.into(), namespaced }
    }

    /// The path of the objects in one namespace, or in all when it is empty.
    pub fn collection(self, namespace: &str) -> String {
        self.resource().path(Some(namespace).filter(|it| !it.is_empty()))
    }
}

impl OcmRole {
    pub const ALL: [Self; 2] = [Self::Agent, Self::Hub];

    pub fn of(object: &Object) -> Option<Self> {
        Self::ALL.into_iter().find(|role| object.is(role.of_type().group_kind()))
    }

    pub fn of_type(self) -> Type {
        match self {
            Self::Agent => KLUSTERLET,
            Self::Hub => CLUSTER_MANAGER,
        }
    }
}

impl Address {
    pub fn path(&self) -> String {
        self.of.resource().object_path(Some(&*self.namespace).filter(|it| !it.is_empty()), &self.name)
    }

    /// Whether [`Self::path`] leads to one object. With an empty name, a DELETE there would take the whole collection.
    pub fn is_one_object(&self) -> bool {
        let is_segment = |text: &str| !["", ".", ".."].contains(&text) && !text.contains(['/', '%']);
        is_segment(&self.name) && (!self.of.is_namespaced || is_segment(&self.namespace))
    }

    pub fn names(&self, object: &Object) -> bool {
        object.is(self.of.group_kind()) && object.namespace() == self.namespace && object.name() == self.name
    }

    pub fn reference(&self) -> ObjectRef {
        let (api_version, kind) = (self.of.api_version.into(), self.of.kind.into());
        ObjectRef { api_version, kind, namespace: self.namespace.clone(), name: self.name.clone() }
    }

    pub fn related(&self) -> RelatedResource {
        let (group, version) = self.of.api_version.split_once('/').unwrap_or(("", self.of.api_version));
        RelatedResource {
            group: group.into(),
            version: version.into(),
            resource: self.of.plural.into(),
            namespace: self.namespace.clone(),
            name: self.name.clone(),
        }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let slash = if self.namespace.is_empty() { "" } else { "/" };
        write!(f, "{} {}{slash}{}", self.of.kind, self.namespace, self.name)
    }
}
