//! A plan's digest: the name under which it is approved.
//!
//! It is made of the masked report alone, so it tells nothing of a secret. It leaves out all that differs between a plan
//! from manifests and a live one: lines, causes, the Machines' names, generated names, and what stays as it is.

mod names;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use data_encoding::BASE32_DNSSEC;
use rayon::prelude::*;
use serde::Serialize;
use sha2::{Digest, Sha256};

use self::names::{Edit, Names};
use super::{
    Action, Change, Command, DeploymentAction, Effect, Hosted, HostedEffect, Machine, MachineTotals, Memo, ObjectRef,
    Owner, Reason, Report, Severity, Tally, Update, UpdateAction,
};
use crate::base::kinds::Kind;

/// An author writes both the plan that is approved and the one that is merged, so it is a collision that must be out of
/// reach. For 160 bits that takes 2^80 plans.
const BYTES: usize = 20;

/// What the report says of one Cluster.
#[derive(Default)]
struct Outcome<'a> {
    is_deleted: bool,
    owners: Vec<&'a Owner>,
    /// Those that do not simply stay, by the kind and name of their owner.
    machines: BTreeMap<(&'a str, &'a str), Vec<&'a Machine>>,
    updates: Vec<&'a Update>,
}

impl Report {
    /// Fills in a plan's digest. The report is masked by now, and no finding is silenced yet.
    pub(crate) fn seal(&mut self) {
        if self.command != Command::Plan {
            return;
        }
        let outcomes = self.outcomes();
        let sums = Memo::default();
        let of_cluster = |(name, outcome): (_, &Outcome)| {
            let facts = outcome.facts(&sums);
            (!facts.is_empty()).then(|| digest_of(facts.into_iter().chain([json(name)]).collect()))
        };
        let mut facts: Vec<_> = outcomes.par_iter().filter_map(of_cluster).collect();
        let written = self.updates.par_iter().filter(|update| update.cluster.is_none());
        facts.par_extend(written.map(|it| json(("object", identity(&it.object), it.action, values(&it.changes)))));
        facts.extend(self.outside.iter().flat_map(outside).chain(self.restarts()).chain(self.grave_findings()));
        facts.extend(self.removals.iter().map(|it| json(("removal", identity(&it.object), it.part, it.undecided))));
        facts.extend(self.evictions_and_hubs());
        facts.extend(self.needs());
        // An approval for staging is none for the same change in production.
        facts.extend(self.target.iter().map(|target| json(("target", target))));
        self.digest = Some(digest_of(facts));
    }

    fn outcomes(&self) -> BTreeMap<(&str, &str), Outcome<'_>> {
        let mut outcomes: BTreeMap<(&str, &str), Outcome> = BTreeMap::new();
        for cluster in self.clusters.iter().filter(|cluster| cluster.deleted) {
            outcomes.entry((&cluster.namespace, &cluster.name)).or_default().is_deleted = true;
        }
        for owner in &self.owners {
            outcomes.entry((&owner.namespace, &owner.cluster)).or_default().owners.push(owner);
        }
        for machine in self.machines.iter().filter(|it| it.action != Action::Keep || it.scheduled_for.is_some()) {
            let machines = &mut outcomes.entry((&machine.namespace, &machine.cluster)).or_default().machines;
            machines.entry((&machine.owner.kind, &machine.owner.name)).or_default().push(machine);
        }
        for update in &self.updates {
            if let Some(cluster) = &update.cluster {
                outcomes.entry((&update.object.namespace, cluster)).or_default().updates.push(update);
            }
        }
        outcomes
    }

    /// A strategy, a concurrency or a class's versions that change after an approval alter no verdict, but the hosts
    /// that are needed and how often Machines are replaced. Times are left out, since only a state gives them.
    fn needs(&self) -> Vec<String> {
        let Some(totals) = &self.totals else { return Vec::new() };
        let needy = totals.clusters.iter().filter(|it| it.provision > 0 || it.spare_hosts > 0);
        let inside = needy.map(|it| json(("needs", &it.namespace, &it.cluster, it.provision, it.spare_hosts)));
        let outside = (totals.spare_hosts_outside > 0).then(|| json(("needs outside", totals.spare_hosts_outside)));
        inside.chain(outside).collect()
    }

    fn restarts(&self) -> impl Iterator<Item = String> {
        let changed = self.deployments.iter();
        changed.filter(|it| it.action != DeploymentAction::Keep || it.previous_replicas.is_some()).map(|it| {
            json(("deployment", &it.namespace, &it.name, it.action, it.previous_replicas, values(&it.changes)))
        })
    }

    /// What is evicted, and which hub a changed bootstrap Secret names. The words on a removal are left out, since only
    /// a live plan counts its managed clusters.
    fn evictions_and_hubs(&self) -> Vec<String> {
        let removed: HashSet<_> = self.removals.iter().map(|it| identity(&it.object)).collect();
        let evictions = self.findings_with(Effect::Eviction);
        let of_others = evictions.filter(|it| it.object.as_ref().is_none_or(|it| !removed.contains(&identity(it))));
        let mut facts: Vec<_> = of_others.map(|it| json(("eviction", &it.message))).collect();

        let changed: HashSet<_> = self.findings_with(Effect::Restart).flat_map(|it| &it.object).map(identity).collect();
        for hub in &self.kubeconfigs {
            let secret = hub.secret.as_ref().map(identity).filter(|it| changed.contains(it));
            facts.extend(secret.map(|secret| json(("hub", secret, &hub.server, &hub.proxy, &hub.authority_digest))));
        }
        facts
    }

    /// Errors, blind spots, effects on OCM, and the warnings on new objects. Those on an edited object follow from
    /// its edits, and from what was read.
    fn grave_findings(&self) -> impl Iterator<Item = String> {
        let created = self.updates.iter().filter(|update| update.action == UpdateAction::Create);
        let created: HashSet<_> = created.map(|update| identity(&update.object)).collect();
        let roles: HashMap<_, _> = (self.owners.iter())
            .filter_map(|it| Some(((&*it.kind, &*it.namespace, &*it.name), (&it.cluster, it.role.as_ref()?))))
            .collect();
        self.findings.iter().filter_map(move |finding| {
            let is_on_created = finding.object.as_ref().is_some_and(|object| created.contains(&identity(object)));
            let is_grave = finding.severity == Severity::Error
                || finding.blind_spot
                || !finding.effects.is_empty()
                || (finding.severity == Severity::Warning && is_on_created);
            let subject = match finding.object.as_ref().map(identity) {
                _ if !is_grave => return None,
                Some(object @ (_, kind, namespace, name)) => {
                    roles.get(&(kind, namespace, name)).map_or_else(|| json(object), |role| json((namespace, role)))
                }
                None => json(&finding.message),
            };
            Some(json(("finding", &finding.code, finding.blind_spot, &finding.effects, subject)))
        })
    }
}

impl Outcome<'_> {
    fn facts(&self, sums: &Memo<String>) -> Vec<String> {
        let mut facts = Vec::from_iter(self.is_deleted.then(|| json("deleted")));
        let owners: HashMap<_, _> = self.owners.iter().map(|it| ((&*it.kind, &*it.name), *it)).collect();
        let title = |kind: &str, name: &str| {
            json((kind, owners.get(&(kind, name)).and_then(|owner| owner.role.as_deref()).unwrap_or(name)))
        };
        let names = Names::new(self.generated_names());
        for owner in self.owners.iter().filter(|owner| owner.create > 0) {
            facts.push(json(("create", title(&owner.kind, &owner.name), owner.create)));
        }
        for owner in &self.owners {
            if let Some(Hosted { effect, reasons }) =
                owner.hosted.as_ref().filter(|it| it.effect != HostedEffect::Nothing)
            {
                let reasons: Vec<_> = reasons.iter().map(|it| (&it.code, names.abridge(&it.changes, sums))).collect();
                facts.push(json((
                    "hosted",
                    title(&owner.kind, &owner.name),
                    effect,
                    names.taken_out_of(json(reasons)),
                )));
            }
        }
        for ((kind, name), machines) in &self.machines {
            let mut tally = Tally::default();
            machines.iter().for_each(|machine| tally.add(machine));
            let mut reasons = BTreeSet::new();
            for run in machines.chunk_by(|a, b| a.action == b.action && a.reasons == b.reasons) {
                let fact = |reason: &Reason| why(run[0], reason, &names.abridge(&reason.changes, sums));
                reasons.extend(run[0].reasons.iter().map(|reason| names.taken_out_of(fact(reason))));
            }
            facts.push(json(("machines", title(kind, name), tally, reasons)));
        }
        for Update { object, action, role, changes, .. } in &self.updates {
            facts.push(json((
                "generated",
                &object.kind,
                role,
                action,
                names.taken_out_of(json(names.abridge(changes, sums))),
            )));
        }
        facts
    }

    /// The names that the topology controller has drawn or will draw, the longest first. Patches write them into values.
    fn generated_names(&self) -> Vec<&str> {
        let owners = self.owners.iter().filter(|owner| owner.role.is_some()).map(|owner| &*owner.name);
        let objects = self.updates.iter().map(|update| &*update.object.name);
        let mut names: BTreeSet<_> = owners.chain(objects).collect();
        // A rotated template's former name is only in the reference to it.
        let changes = self.updates.iter().flat_map(|update| &update.changes);
        let rotated =
            changes.filter(|it| it.to.as_ref().and_then(|to| to.as_str()).is_some_and(|to| names.contains(to)));
        let former: Vec<_> = rotated.filter_map(|change| change.from.as_ref()?.as_str()).collect();
        names.extend(former);
        let mut names: Vec<_> = names.into_iter().filter(|name| !name.is_empty()).collect();
        names.sort_by_key(|name| std::cmp::Reverse(name.len()));
        names
    }
}

/// Only its words say what an unknown hinges on.
fn why(machine: &Machine, reason: &Reason, edits: &[Edit]) -> String {
    let words = (machine.action == Action::Unknown).then(|| reason.message.replace(&machine.name, ""));
    json((machine.action, &reason.code, reason.preexisting, words, edits))
}

fn outside(totals: &MachineTotals) -> Option<String> {
    let moved = [totals.all, totals.control_plane].map(|tally| Tally { keep: 0, ..tally });
    (moved[0] != Tally::default() || totals.hosted > 0)
        .then(|| json(("outside", moved, totals.hosted, &totals.reasons)))
}

fn identity(object: &ObjectRef) -> (&str, &str, &str, &str) {
    (Kind::of(&object.api_version, &object.kind).group, &object.kind, &object.namespace, &object.name)
}

fn values(changes: &[Change]) -> Vec<impl Serialize> {
    changes.iter().map(|change| (&change.path, &change.from, &change.to)).collect()
}

fn json(fact: impl Serialize) -> String {
    serde_json::to_string(&fact).expect("a report's parts are JSON")
}

/// The order of the facts does not count. None holds a line break.
fn digest_of(mut facts: Vec<String>) -> String {
    facts.sort_unstable();
    BASE32_DNSSEC.encode(&Sha256::digest(facts.join("\n"))[..BYTES])
}
