//! The specs of the two resources. Each field is declared once, for the rules and for the schema.

mod cluster_manager;
mod field;
mod klusterlet;
mod schema;
mod unread;

use capi_check_schema::path::FieldPath;
pub(super) use cluster_manager::*;
pub(super) use field::{List, Located, Shape, Word};
use field::{Map, shapes, words};
pub(super) use klusterlet::*;
use schema::Property;
pub(super) use schema::stand_in;
use serde_json::{Value, json};
pub(super) use unread::{Unread, take_unread};

use super::release::OcmRelease::{self, V1_0, V1_1, V1_2, V1_3};
use super::types::OcmRole;
use crate::base::json::Json;

const HOST: &str = r"^([a-zA-Z0-9]([a-zA-Z0-9-]*[a-zA-Z0-9])?\.)*[a-zA-Z0-9]([a-zA-Z0-9-]*[a-zA-Z0-9])?$";
const CLUSTER_ARN: &str = r"^arn:aws:eks:[a-zA-Z0-9-]+:\d{12}:cluster/[a-zA-Z0-9-]+$";

/// What the rules ask of either spec.
pub(super) trait OcmSpec: Shape + Sized {
    const ROLE: OcmRole;

    fn mode(&self) -> &Located<Option<Mode>>;
    fn placement(&self) -> &Located<Placement>;
    fn resources(&self) -> &Resources;
    /// Where the pods run unless they are hosted.
    fn home_namespace(&self) -> &str;

    fn priority_class(&self) -> &str {
        ""
    }

    fn of(spec: &Value) -> Located<Self> {
        Located::read(spec, FieldPath::of("spec"))
    }

    fn is_hosted(&self) -> bool {
        matches!(**self.mode(), Some(Mode::Hosted | Mode::SingletonHosted))
    }

    /// Where the pods of the resource called `name` run, and their Secrets are looked for.
    fn pod_namespace<'a>(&'a self, name: &'a str) -> &'a str {
        if self.is_hosted() { name } else { self.home_namespace() }
    }
}

words! {
    enum Mode { Default = "Default", Singleton = "Singleton", Hosted = "Hosted", SingletonHosted = "SingletonHosted" }
    enum Driver { Csr = "csr", AwsIrsa = "awsirsa", Grpc = "grpc" }
    enum GateMode { Disable = "Disable", Enable = "Enable" }
    enum ResourceClass { Default = "Default", BestEffort = "BestEffort", Custom = "ResourceRequirement" }
    enum TolerationOperator { Equal = "Equal", Exists = "Exists" }
}

shapes! {
    struct Gate {
        feature: String = "feature".required(),
        mode: Option<GateMode> = "mode".one_of(GateMode::ALL),
    }

    struct Placement {
        node_selector: Map = "nodeSelector",
        tolerations: List<Toleration> = "tolerations",
    }

    struct Toleration {
        key: String = "key",
        operator: Option<TolerationOperator> = "operator",
        taint_value: String = "value",
        effect: String = "effect",
        seconds: Option<i64> = "tolerationSeconds",
    }

    struct Resources {
        class: Option<ResourceClass> = "type".one_of(ResourceClass::ALL),
        amounts: Amounts = "resourceRequirements",
    }

    struct Amounts {
        limits: Value = "limits",
        requests: Value = "requests",
        claims: List<Value> = "claims",
    }
}
