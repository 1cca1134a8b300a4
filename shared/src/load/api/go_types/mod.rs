//! The specs of Cluster API's own kinds: which fields exist, which are pointers in Go, and what values they may have.
//!
//! JSON can say "nothing" in several ways that Go cannot tell apart, and a CRD does not record which those are.

#[cfg(test)]
mod against_crds;
mod auxiliary;
mod bounds;
mod encoding;
mod kubeadm;
mod machines;
#[cfg(test)]
pub(crate) mod samples;
mod stand_in;
#[cfg(test)]
mod tests;
mod topology;

pub(crate) use kubeadm::KUBEADM_CONFIG;
pub(crate) use stand_in::{StandIns, served_versions};

use serde_json::Value;

use super::version::ApiVersion;
use crate::base::kinds::{self, Kind};
use crate::base::release::{Behaviour, Release};
use bounds::Bound;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Shape {
    Text,
    Flag,
    Integer,
    IntOrText,
    Duration,
    Time,
    /// JSON that Go keeps as it is.
    Any,
    Map(&'static Shape),
    List(&'static Shape),
    /// A list that server-side apply merges by these fields.
    Keyed(&'static Shape, &'static [&'static str]),
    Struct(&'static [Field]),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Field {
    /// Empty for a struct whose fields stand in its parent.
    pub name: &'static str,
    pub shape: Shape,
    exists: Versions,
    pointer: Versions,
    /// v1beta1 writes it even when it is zero.
    always: bool,
    /// Server-side apply replaces it whole: always, or until a release has this behaviour.
    atomic: bool,
    atomic_until: Option<Behaviour>,
    since: Option<Behaviour>,
    /// It was added to v1beta2 first, and v1beta1 lacks it until [`Behaviour::V1Beta1CatchesUp`].
    backported: bool,
    bounds: &'static [Bound],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Versions {
    Neither,
    Only(ApiVersion),
    Both,
}

/// Declares structs. `name: Shape => modifier modifier(argument) [bound, bound]` calls those methods of [`Field`],
/// and gives it those of [`bounds`].
macro_rules! structs {
    ($($visibility:vis $id:ident $(includes $($inlined:ident)+)? {
        $($name:tt: $shape:expr $(=> $($modifier:ident $(($argument:ident))?)* $([$($bound:expr),+ $(,)?])?)?),* $(,)?
    })*) => {
        $($visibility const $id: Shape = Struct(&[
            $($(super::Field::new("", $inlined),)+)?
            $(super::Field::new(super::field_name!($name), $shape)
                $($(.$modifier($($argument)?))* $(.bounded(const { &[$($bound),+] }))?)?,)*
        ]);)*
    };
}
use structs;

macro_rules! field_name {
    ($name:ident) => {
        stringify!($name)
    };
    ($name:literal) => {
        $name
    };
}
use field_name;

pub(crate) const SPECS: [(Kind, Shape); 11] = [
    (kinds::CLUSTER, topology::CLUSTER),
    (kinds::CLUSTER_CLASS, topology::CLUSTER_CLASS),
    (kinds::MACHINE, machines::MACHINE),
    (kinds::MACHINE_DEPLOYMENT, machines::MACHINE_DEPLOYMENT),
    (kinds::MACHINE_HEALTH_CHECK, machines::MACHINE_HEALTH_CHECK),
    (kinds::MACHINE_POOL, machines::MACHINE_POOL),
    (kinds::MACHINE_SET, machines::MACHINE_SET),
    (kinds::KUBEADM_CONFIG, kubeadm::KUBEADM_CONFIG),
    (kinds::KUBEADM_CONFIG_TEMPLATE, kubeadm::KUBEADM_CONFIG_TEMPLATE),
    (kinds::KUBEADM_CONTROL_PLANE, kubeadm::CONTROL_PLANE),
    (kinds::KUBEADM_CONTROL_PLANE_TEMPLATE, kubeadm::CONTROL_PLANE_TEMPLATE),
];

/// The shape of this kind's `spec`, when the kind is one of Cluster API's own.
pub(crate) fn spec_of(kind: Kind) -> Option<Shape> {
    SPECS.iter().find(|(known, _)| *known == kind).map(|(_, shape)| *shape)
}

/// Whether we know the defaults and the conversion of the object's kind, as we do for Cluster API's own.
pub(crate) fn is_own_kind(object: &Value) -> bool {
    spec_of(Kind::of_object(object)).is_some()
}

/// Whether Cluster API itself defines the kind, whether or not we convert it.
pub(crate) fn is_cluster_apis_own(kind: Kind) -> bool {
    served_versions(kind, Release::NEWEST).is_some()
}

/// Go writes no empty spec of the kinds that need none, and v1beta2 refuses one.
pub(crate) fn without_empty_spec(mut object: Value) -> Value {
    let is_optional = stand_in::SPEC_IS_OPTIONAL.contains(&Kind::of_object(&object));
    if let Value::Object(fields) = &mut object
        && is_optional
        && fields.get("spec").and_then(Value::as_object).is_some_and(|spec| spec.is_empty())
    {
        fields.remove("spec");
    }
    object
}

/// The object without what its Go type cannot tell from an absent field.
pub(crate) fn decoded(object: &Value, version: ApiVersion) -> Value {
    let mut object = object.clone();
    if let Some(shape) = spec_of(Kind::of_object(&object)) {
        shape.canonicalise(&mut object["spec"], version);
    }
    object
}

/// Makes the object what Go writes after reading it as v1beta1.
pub(crate) fn round_trip_v1beta1(object: &mut Value) {
    if let Some(shape) = spec_of(Kind::of_object(object)) {
        shape.canonicalise(&mut object["spec"], ApiVersion::V1Beta1);
        shape.spell_out_v1beta1(&mut object["spec"]);
    }
}

impl Shape {
    pub fn field(self, name: &str, version: ApiVersion) -> Option<&'static Field> {
        let Self::Struct(fields) = self else { return None };
        fields.iter().find_map(|field| match field.name {
            "" => field.shape.field(name, version),
            _ => (field.name == name && field.exists.include(version)).then_some(field),
        })
    }

    fn for_each_field(self, version: ApiVersion, visit: &mut impl FnMut(&'static Field)) {
        let Self::Struct(fields) = self else { return };
        for field in fields.iter().filter(|field| field.exists.include(version)) {
            if field.name.is_empty() { field.shape.for_each_field(version, visit) } else { visit(field) }
        }
    }

    /// Whether a field at any depth is gone from v1beta2, or has another type there.
    pub fn changes_form(self) -> bool {
        let mut changes = self.element().is_some_and(Self::changes_form);
        self.for_each_field(ApiVersion::V1Beta1, &mut |field| {
            changes |= field.exists != Versions::Both || field.shape.changes_form();
        });
        changes
    }

    /// The shape of a list's items or a map's values.
    pub fn element(self) -> Option<Shape> {
        match self {
            Self::Map(element) | Self::List(element) | Self::Keyed(element, _) => Some(*element),
            _ => None,
        }
    }
}

impl Field {
    const fn new(name: &'static str, shape: Shape) -> Self {
        Self {
            name,
            shape,
            exists: Versions::Both,
            pointer: Versions::Neither,
            always: false,
            atomic: false,
            atomic_until: None,
            since: None,
            backported: false,
            bounds: &[],
        }
    }

    const fn only(self, version: ApiVersion) -> Self {
        Self { exists: Versions::Only(version), ..self }
    }

    const fn pointer(self) -> Self {
        Self { pointer: Versions::Both, ..self }
    }

    const fn pointer_in(self, version: ApiVersion) -> Self {
        Self { pointer: Versions::Only(version), ..self }
    }

    const fn always(self) -> Self {
        Self { always: true, ..self }
    }

    const fn atomic(self) -> Self {
        Self { atomic: true, ..self }
    }

    const fn atomic_until(self, behaviour: Behaviour) -> Self {
        Self { atomic_until: Some(behaviour), ..self }
    }

    const fn since(self, behaviour: Behaviour) -> Self {
        Self { since: Some(behaviour), ..self }
    }

    const fn backported(self) -> Self {
        Self { backported: true, ..self }
    }

    const fn bounded(self, bounds: &'static [Bound]) -> Self {
        Self { bounds, ..self }
    }

    fn is_served(&self, version: ApiVersion, release: Release) -> bool {
        let is_behind = self.backported && version == ApiVersion::V1Beta1 && !release.has(Behaviour::V1Beta1CatchesUp);
        !is_behind && self.since.is_none_or(|behaviour| release.has(behaviour))
    }

    /// Whether v1beta2 can tell a zero from "not set" here, while v1beta1 cannot.
    pub fn became_pointer(&self) -> bool {
        self.pointer == Versions::Only(ApiVersion::V1Beta2)
    }
}

impl Versions {
    fn include(self, version: ApiVersion) -> bool {
        self == Self::Both || self == Self::Only(version)
    }
}
