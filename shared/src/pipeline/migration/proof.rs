//! Plans old files against new ones: with their own Clusters, with generated ones, and against what runs.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use rayon::prelude::*;

use super::verdict::{self, not_proved};
use crate::base::error::Error;
use crate::base::kinds::{CLUSTER, CLUSTER_CLASS, SNAPSHOT};
use crate::base::release::Release;
use crate::load::api::convert::{self, ApiVersion};
use crate::load::api::crds::Crds;
use crate::load::api::go_types;
use crate::load::manifest::{Manifests, Object};
use crate::load::request::{Inputs, Options};
use crate::load::state::State;
use crate::migrate::{File, derive_ip_family, is_old, with_stand_ins};
use crate::pipeline::{plan, render, samples};
use crate::report::{Finding, Proof, Report, Severity};
use crate::topology::Samples;

pub(super) struct Prover<'a> {
    pub files: &'a [File<'a>],
    pub substitute: &'a (dyn Fn(&str) -> String + Sync),
    pub inputs: &'a Inputs,
    pub options: &'a Options,
    pub release: Release,
}

pub(super) struct Proved {
    /// The indexes of the files that are proved.
    pub files: HashSet<usize>,
    pub proof: Proof,
    pub is_admitted: bool,
    pub findings: Vec<Finding>,
    pub assumptions: BTreeSet<String>,
}

/// What one attempt has shown.
#[derive(Default)]
struct Attempt {
    proof: Proof,
    is_refused: bool,
    /// Whether a control plane or another owner of Machines was planned.
    has_owners: bool,
    findings: Vec<Finding>,
    assumptions: Vec<String>,
}

impl Prover<'_> {
    /// All sets are tried at once. Those that fail are halved, so that one set's fault holds no other back.
    pub fn prove(&self, sets: &[&[usize]]) -> Result<Proved, Error> {
        let (files, proof, findings, assumptions) = Default::default();
        let mut proved = Proved { files, proof, is_admitted: true, findings, assumptions };
        let mut waiting = Vec::from_iter(Some(sets).filter(|sets| !sets.is_empty()));
        let mut has_owners = false;
        while let Some(sets) = waiting.pop() {
            let files = sets.concat();
            let attempt = match self.attempt(&files) {
                Err(Error::BadInput(cause)) => Attempt { findings: vec![not_proved(cause)], ..Attempt::default() },
                attempt => attempt?,
            };
            let holds = attempt.findings.iter().all(|finding| finding.severity != Severity::Error);
            if !holds && sets.len() > 1 {
                let (first, second) = sets.split_at(sets.len() / 2);
                waiting.extend([second, first]);
                continue;
            }
            proved.is_admitted &= !attempt.is_refused;
            proved.findings.extend(attempt.findings);
            if holds {
                has_owners |= attempt.has_owners;
                proved.files.extend(files);
                proved.assumptions.extend(attempt.assumptions);
                add(&mut proved.proof, attempt.proof);
            }
        }
        let mut objects = proved.files.iter().flat_map(|at| self.files[*at].old.objects());
        if !has_owners && objects.any(|it| go_types::spec_of(it.group_kind()).is_some()) {
            let help = "give the Clusters or classes that use these objects with -f, --state or --live";
            proved.findings.push(not_proved("no Machine was there to check").with_help(help));
            (proved.files, proved.proof, proved.assumptions) = Default::default();
        }
        Ok(proved)
    }

    fn attempt(&self, files: &[usize]) -> Result<Attempt, Error> {
        let mut attempt = Attempt::default();
        self.between_manifests(files, &mut attempt)?;
        if self.inputs.state.objects().iter().any(|object| object.is(CLUSTER)) {
            self.against_state(files, &mut attempt)?;
        }
        if attempt.proof.running_clusters.is_none() {
            let text = "What runs was made from the old files alone. --state or --live also proves the defaults and edits that it has gained.";
            attempt.assumptions.push(text.into());
        }
        Ok(attempt)
    }

    /// The old objects and the new, once `finish` has had their texts.
    fn sides(&self, files: &[usize], finish: &(dyn Fn(&str) -> String + Sync)) -> [Manifests; 2] {
        let read = |name: &str, text: &str| Manifests::read(name, finish(&(self.substitute)(text)).into_bytes());
        let both = |at: &usize| match &self.files[*at] {
            file if file.is_changed() => (read(file.name(), &file.old_text), read(&file.new_name(), &file.new_text)),
            file => (read(file.name(), &file.old_text), read(file.name(), &file.old_text)),
        };
        let (old, new): (Vec<_>, Vec<_>) = files.par_iter().map(both).unzip();
        [old, new].map(Manifests::from_iter)
    }

    fn between_manifests(&self, files: &[usize], attempt: &mut Attempt) -> Result<(), Error> {
        let [old, new] = self.sides(files, &|text| with_stand_ins(text, self.options.manifest_namespace()));
        attempt.proof.objects = old.objects().iter().filter(|it| is_old(it.api_version(), it.kind())).count();
        let old = old.map(as_it_ran);
        let is_shared =
            |object: &&Arc<Object>| !object.is(CLUSTER) && !object.is(SNAPSHOT) && object.cluster().is_empty();
        let state = self.inputs.state.objects().iter().filter(is_shared).cloned().collect();
        let inputs = Inputs { state, ..self.inputs.clone() };
        let options = Options { capi_version: Some(self.release.to_string()), ..self.options.clone() };

        let generated = samples::generate(&old, &inputs, &options)?;
        let clusters = fit_for_proof(&generated, [&old, &new], &inputs, &options, &mut attempt.findings)?;
        let report =
            plan(&Inputs { files: with(&new, &clusters), base: Some(with(&old, &clusters)), ..inputs }, &options)?;

        let describe = |namespace: &str, name: &str| {
            let all = generated.iter().flat_map(|it| it.clusters.iter().map(move |sample| (&it.class, sample)));
            match all.into_iter().find(|(_, it)| it.cluster.namespace() == namespace && it.cluster.name() == name) {
                Some((class, it)) if it.choices.is_empty() => format!("the smallest Cluster of class {}", class.name()),
                Some((class, it)) => format!("a Cluster of class {} in which {}", class.name(), it.choices),
                None => format!("Cluster {namespace}/{name}"),
            }
        };
        attempt.take(verdict::faults(&report, None, &describe), &report);
        attempt.findings.extend(verdict::altered(&report));
        for class in new.objects().iter().filter(|it| it.is(CLUSTER_CLASS)) {
            let class = class.or_in_namespace(options.manifest_namespace());
            let own = generated
                .iter()
                .find(|it| it.class.namespace() == class.namespace() && it.class.name() == class.name());
            let samples = own.iter().flat_map(|it| &it.clusters).map(|it| &*it.cluster);
            attempt.findings.extend(verdict::uncovered(&class, samples, &report));
            let patches = own.iter().flat_map(|it| &it.not_reached).map(|patch| format!("{}/{patch}", class.name()));
            attempt.proof.patches_not_reached.extend(patches);
            if own.is_some_and(|it| it.is_cut_short) {
                attempt
                    .assumptions
                    .push(format!("The choices of class {} that were not tried are like the rest.", class.name()));
            }
        }
        attempt.proof.clusters = old.objects().iter().filter(|it| it.is(CLUSTER)).count();
        attempt.proof.generated_clusters = clusters.len();
        Ok(())
    }

    fn against_state(&self, files: &[usize], attempt: &mut Attempt) -> Result<(), Error> {
        let [old, new] = self.sides(files, &str::to_owned);
        let reached = verdict::reached(&old, &self.inputs.state, self.options);
        if reached.is_empty() {
            return Ok(());
        }
        let run = |files| plan(&Inputs { files, ..self.inputs.clone() }, self.options);
        let (before, after) = (run(old)?, run(new)?);
        let describe = |namespace: &str, name: &str| format!("the running Cluster {namespace}/{name}");
        attempt.take(verdict::faults(&after, Some((&before, &reached)), &describe), &after);
        let is_reached = |namespace: &String, name: &String| reached.contains(&(namespace.clone(), name.clone()));
        let kept = after.machines.iter().filter(|it| verdict::stays(it) && is_reached(&it.namespace, &it.cluster));
        attempt.proof.running_machines = kept.count();
        attempt.proof.running_clusters =
            Some(after.clusters.iter().filter(|it| is_reached(&it.namespace, &it.name)).count());
        Ok(())
    }
}

impl Attempt {
    fn take(&mut self, faults: Vec<Finding>, plan: &Report) {
        self.is_refused |= !plan.admitted && faults.iter().any(|fault| fault.severity == Severity::Error);
        self.has_owners |= !plan.owners.is_empty();
        self.findings.extend(faults);
    }
}

/// The generated Clusters that the plan is made on. `findings` gets those that the new class stops for an empty value.
fn fit_for_proof(
    generated: &[Samples],
    [old, new]: [&Manifests; 2],
    inputs: &Inputs,
    options: &Options,
    findings: &mut Vec<Finding>,
) -> Result<Vec<Arc<Object>>, Error> {
    let mut clusters: Vec<_> = generated.iter().flat_map(|it| &it.clusters).map(|it| it.cluster.clone()).collect();
    let errors_on = |side: &Manifests, clusters: &[Arc<Object>]| -> Result<Vec<Finding>, Error> {
        if clusters.is_empty() {
            return Ok(Vec::new());
        }
        let rendered = render(&Inputs { files: with(side, clusters), ..inputs.clone() }, options)?;
        Ok(rendered.findings.into_iter().filter(|it| it.severity == Severity::Error).collect())
    };
    let is_about = |error: &Finding, cluster: &Object| {
        error.object.as_ref().is_some_and(|it| it.namespace == cluster.namespace() && it.name == cluster.name())
    };
    // A Cluster that the old class cannot make has no Machines to keep.
    let errors = errors_on(old, &clusters)?;
    clusters.retain(|cluster| !errors.iter().any(|error| is_about(error, cluster)));
    // Hardly a schema forbids an empty text, and hardly a Cluster has one. It must still replace no Machine.
    let zeros = generated.iter().flat_map(|it| &it.clusters).filter(|it| it.is_zero);
    let zeros: Vec<_> = zeros.filter(|it| clusters.iter().any(|kept| Arc::ptr_eq(kept, &it.cluster))).collect();
    let errors = errors_on(new, &Vec::from_iter(zeros.iter().map(|it| it.cluster.clone())))?;
    let mut told = HashSet::new();
    for sample in zeros {
        let Some(error) = errors.iter().find(|error| is_about(error, &sample.cluster)) else { continue };
        clusters.retain(|it| !Arc::ptr_eq(it, &sample.cluster));
        findings.extend(told.insert(&error.message).then(|| verdict::stops_when(&sample.choices, error)));
    }
    Ok(clusters)
}

fn with(side: &Manifests, clusters: &[Arc<Object>]) -> Manifests {
    [side.clone(), clusters.iter().cloned().collect()].into_iter().collect()
}

/// A class that older releases admitted may be refused by that of the proof, and so is given as it is stored and meant.
fn as_it_ran(object: &Arc<Object>) -> Arc<Object> {
    if !object.is(CLUSTER_CLASS) {
        return object.clone();
    }
    let mut class = convert::to(object.parse(), ApiVersion::V1Beta2, &Crds::new(&State::new([])));
    derive_ip_family(&mut class);
    object.rewritten(&class)
}

fn add(total: &mut Proof, part: Proof) {
    total.objects += part.objects;
    total.clusters += part.clusters;
    total.generated_clusters += part.generated_clusters;
    total.running_clusters = [total.running_clusters, part.running_clusters].into_iter().flatten().reduce(|a, b| a + b);
    total.running_machines += part.running_machines;
    total.patches_not_reached.extend(part.patches_not_reached);
}
