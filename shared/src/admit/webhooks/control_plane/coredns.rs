//! The steps between CoreDNS versions that a control plane can take.

use serde_json::Value;

use super::CLUSTER_CONFIGURATION;
use crate::admit::webhooks::rules::loose_version;
use crate::admit::webhooks::validation::{Checked, Validation};
use crate::base::json::Json;
use crate::base::release::Behaviour;
use crate::load::model::{Cursor, KubernetesVersion};
use crate::report::codes::admission::UNSUPPORTED_COREDNS_STEP;
use crate::report::codes::variables::NOT_CHECKED;

type Numbers = (u64, u64, u64);

const SKIP_COREDNS: &str = "controlplane.cluster.x-k8s.io/skip-coredns";

/// The versions that the Corefile migration library knows: the patches of each minor of CoreDNS 1.
const KNOWN: [(u64, &[u64]); 14] = [
    (1, &[3, 4]),
    (2, &[0, 1, 2, 3, 4, 5, 6]),
    (3, &[0, 1]),
    (4, &[0]),
    (5, &[0, 1, 2]),
    (6, &[0, 1, 2, 3, 4, 5, 6, 7, 9]),
    (7, &[0, 1]),
    (8, &[0, 3, 4, 5, 6, 7]),
    (9, &[0, 1, 2, 3, 4]),
    (10, &[0, 1]),
    (11, &[0, 1, 3, 4]),
    (12, &[0, 1, 2, 3, 4]),
    (13, &[0, 1, 2]),
    (14, &[0, 1, 2]),
];

/// Where that list ends for a release, newest first.
const NEWEST: [(Behaviour, Numbers); 8] = [
    (Behaviour::MigratesCoreDns1_14_2, (1, 14, 2)),
    (Behaviour::MigratesCoreDns1_14_1, (1, 14, 1)),
    (Behaviour::MigratesCoreDns1_13_1, (1, 13, 1)),
    (Behaviour::MigratesCoreDns1_12_4, (1, 12, 4)),
    (Behaviour::MigratesCoreDns1_12_3, (1, 12, 3)),
    (Behaviour::MigratesCoreDns1_12_1, (1, 12, 1)),
    (Behaviour::MigratesCoreDns1_12_0, (1, 12, 0)),
    (Behaviour::MigratesCoreDns1_11_3, (1, 11, 3)),
];
const NEWEST_IN_EVERY_RELEASE: Numbers = (1, 11, 1);

pub(super) fn version_of(validation: &Validation, tag: &str) -> Option<KubernetesVersion> {
    if validation.is_v1beta2() { KubernetesVersion::parse_tolerant(&tag.replace('_', "+")) } else { loose_version(tag) }
}

pub(super) fn check_step(validation: &mut Validation, spec: &Cursor, old: &Value) -> Checked {
    let field = format!("{CLUSTER_CONFIGURATION}.dns.imageTag");
    let (Some(from), Some(to)) =
        (version_of(validation, old.str_at(&field)), version_of(validation, spec.text(&field)?))
    else {
        return Ok(());
    };
    let is_skipped =
        validation.has(Behaviour::SkipCoreDnsLiftsStepCheck) && validation.annotation(SKIP_COREDNS).is_some();
    if from.numbers() == to.numbers() || is_skipped {
        return Ok(());
    }
    let newest =
        NEWEST.iter().find(|(behaviour, _)| validation.has(*behaviour)).map_or(NEWEST_IN_EVERY_RELEASE, |it| it.1);
    let may_know = |version: Numbers| version > newest && validation.has(Behaviour::MigratesUnlistedCoreDns);
    let knows = |version: Numbers| {
        let (major, minor, patch) = version;
        version <= newest && major == 1 && KNOWN.iter().any(|known| known.0 == minor && known.1.contains(&patch))
    };
    let refusal = |message: String| spec.issue(&UNSUPPORTED_COREDNS_STEP, &field, message);
    if to.numbers() < from.numbers() {
        validation.push(refusal(format!("CoreDNS cannot go down from {from} to {to}")).help(format!("keep {from}")));
    } else if let Some(unknown) = [&from, &to].into_iter().find(|it| !knows(it.numbers()) && !may_know(it.numbers())) {
        let (major, minor, patch) = newest;
        let issue =
            refusal(format!("Cluster API {} cannot migrate a Corefile of CoreDNS {unknown}", validation.release));
        validation.push(issue.help(format!("use a released version up to v{major}.{minor}.{patch}")));
    } else if may_know(to.numbers()) {
        let message = format!("whether Cluster API {} can migrate to CoreDNS {to} was not checked", validation.release);
        validation.push(spec.issue(&NOT_CHECKED, &field, message).help("try it with kubectl apply --dry-run=server"));
    }
    Ok(())
}
