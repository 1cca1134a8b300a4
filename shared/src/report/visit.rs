//! The one walk over all that a report shows of its input.
//!
//! Every struct is taken apart without `..`, so a new field does not compile until it is handed to the visitor, or
//! passed over with `_`. Pass over only what cannot hold a secret or a place: names, codes, counts and times.

use rayon::prelude::*;
use serde_json::Value;

use super::shared::Replacer;
use super::*;

/// A piece of a report that may hold a secret, or that points into a file.
pub(crate) enum Part<'a> {
    /// A finding's words, which may quote any value.
    Message(&'a mut String),
    /// Any other words, or a path.
    Text(&'a mut String),
    /// A value under its name, which may be one of a Cluster's variables.
    Value { name: &'a str, value: &'a mut Value, variable_of: Option<ClusterName<'a>> },
    /// A whole object that is generated for a Cluster.
    Object { cluster: &'a str, object: &'a mut Value },
    /// A field with its old and its new value.
    Change {
        subject: Subject<'a>,
        path: &'a mut String,
        from: &'a mut Option<SharedValue>,
        to: &'a mut Option<SharedValue>,
    },
    /// A place in a file. If the visitor takes it, what then says nothing goes too.
    Source(&'a mut Option<Source>),
}

/// What a change is made to, as far as the report says.
#[derive(Clone, Copy)]
pub(crate) struct Subject<'a> {
    pub object: Option<&'a ObjectRef>,
    /// The Cluster that it belongs to.
    pub cluster: Option<ClusterName<'a>>,
}

#[derive(Clone, Copy)]
pub(crate) struct ClusterName<'a> {
    pub namespace: &'a str,
    pub name: &'a str,
}

/// These are passed over, or handed on whole. A field that is added to one must be as harmless as its neighbours.
#[rustfmt::skip]
const _: fn(Summary, Tally, Pace, Size, ObjectRef, OwnerRef, Source, Snippet) = |
    Summary {
        keep: _, replace: _, delete: _, held: _, unknown: _, scheduled: _, create: _, above_minimum: _,
        update_in_place: _, provision: _, extra_hosts: _, lower_bound: _,
        deleted_clusters: _, errors: _, warnings: _,
    },
    Tally { keep: _, replace: _, delete: _, held: _, unknown: _, scheduled: _, update_in_place: _,
        held_above_minimum: _, first_scheduled_for: _ },
    Pace { at_a_time: _, spare_hosts: _, unavailable: _ },
    Size { min: _, max: _ },
    ObjectRef { api_version: _, kind: _, namespace: _, name: _ },
    OwnerRef { kind: _, name: _ },
    Source { file: _, line: _, column: _, snippet: _ },
    Snippet { text: _, length: _ },
| {};

type Visitor<'a> = &'a (dyn Fn(Part) + Sync);

impl Report {
    /// Calls `visit` on each part, side by side.
    #[rustfmt::skip]
    pub(crate) fn visit(&mut self, visit: Visitor) {
        let Self {
            api_version: _, kind: _, command: _, target: _, capi_version: _, capi_version_source: _, admitted: _, summary: _,
            outside, gates, ignored: _, assumptions, findings, clusters, owners, machines, updates, objects,
            ocm_version: _, operator_resources, deployments, removals, grpc_host_names, imports, kubeconfigs, operations,
            excluded, once_mended, digest: _,
            timeline, totals,
            // These two are made of the masked report.
            groups: _, values: _,
            written: _, inventory, needlessly_withheld: _,
            migration,
        } = self;
        let store = &Store::default();
        migration.iter_mut().for_each(|it| it.visit(visit));
        for MachineTotals { all: _, control_plane: _, hosted: _, reasons: _ } in outside.iter() {}
        for Excluded { clusters: _, machines: _, lost: _ } in excluded.iter() {}
        for OnceMended { total: Moves { replace: _, delete: _, unknown: _, create: _ }, owners } in once_mended.iter() {
            for MendedOwner { namespace: _, cluster: _, owner: _, moves: _ } in owners {}
        }
        for Gate { gate: _, crossed: _, approved: _, unapprovable: _, message } in gates {
            visit(Part::Text(message));
        }
        for Owner { namespace, cluster, kind: _, name: _, role: _, create: _, pace: _, autoscaled: _, hosted, progress } in owners {
            progress.iter_mut().for_each(|it| each_wait(it, visit));
            let Some(Hosted { effect: _, reasons }) = hosted else { continue };
            each_reason(reasons, ClusterName { namespace, name: cluster }, &mut Lists::new(store), visit);
        }
        timeline.par_iter_mut().for_each(|it| step(it, visit));
        totals.iter_mut().for_each(|it| timeline_totals(it, visit));
        for RelatedResource { group: _, version: _, resource: _, namespace: _, name: _ } in inventory.iter().flatten() {}
        texts(assumptions.iter_mut().chain(grpc_host_names), visit);
        findings.par_iter_mut().for_each(|it| finding(it, visit));
        machines.par_chunk_by_mut(Machine::is_beside).for_each(|of_one_cluster| {
            let lists = &mut Lists::new(store);
            of_one_cluster.iter_mut().for_each(|it| machine(it, lists, visit));
        });
        clusters.par_iter_mut().for_each(|Cluster { namespace, name: cluster, deleted: _, variables }| {
            for Variable { name, value } in variables {
                visit(Part::Value { name, value, variable_of: Some(ClusterName { namespace, name: cluster }) });
            }
        });
        updates.par_iter_mut().for_each(|Update { object, action: _, cluster, role: _, changes }| {
            let cluster = cluster.as_deref().map(|name| ClusterName { namespace: &object.namespace, name });
            Lists::new(store).visit(changes, Subject { object: Some(object), cluster }, visit);
        });
        objects.par_iter_mut().for_each(|Generated { cluster, role: _, object }| visit(Part::Object { cluster, object }));
        operator_resources.iter_mut().for_each(|it| operator_resource(it, visit));
        kubeconfigs.iter_mut().for_each(|it| kubeconfig(it, visit));
        for Deployment {
            namespace: _, name: _, owner: _, action: _, replicas: _, previous_replicas: _, feature_gates,
            priority_class_name: _, reason, changes,
        } in deployments {
            texts(feature_gates.iter_mut().chain(reason), visit);
            each_change(changes, Subject { object: None, cluster: None }, visit);
        }
        for Removal { object: _, part: _, undecided: _, takes, managed_clusters: _ } in removals {
            texts(takes, visit);
        }
        for Import { namespace: _, name: _, managed_cluster: _, outcome: _, reason } in imports {
            visit(Part::Text(reason));
        }
        for Operation { object, action: _, changed: _, reason, changes, calls: _ } in operations {
            texts(reason, visit);
            each_change(changes, Subject { object: Some(object), cluster: None }, visit);
        }
    }
}

fn finding(finding: &mut Finding, visit: Visitor) {
    let Finding {
        code: _,
        severity: _,
        message,
        help,
        object: _,
        path,
        source,
        related,
        preexisting: _,
        blind_spot: _,
        effects: _,
    } = finding;
    [message].into_iter().chain(help).for_each(|text| visit(Part::Message(text)));
    texts(path, visit);
    visit(Part::Source(source));
    related.retain_mut(|Related { message, path, source }| {
        texts([message, path], visit);
        let mut visited = Some(source.clone());
        visit(Part::Source(&mut visited));
        visited.map(|visited| *source = visited).is_some()
    });
}

fn machine(machine: &mut Machine, lists: &mut Lists, visit: Visitor) {
    let Machine {
        namespace,
        name: _,
        cluster,
        owner: _,
        action: _,
        reasons,
        scheduled_for: _,
        above_minimum: _,
        update_in_place: _,
    } = machine;
    each_reason(reasons, ClusterName { namespace, name: cluster }, lists, visit);
}

fn each_wait(progress: &mut Progress, visit: Visitor) {
    let Progress { replicas: _, up_to_date: _, starting: _, outdated: _, deleting: _, unknown: _, waits } = progress;
    for Wait { on: _, message, machine: _, reported, since: _, released_by } in waits {
        texts([message, released_by], visit);
        reported.iter_mut().for_each(|text| visit(Part::Message(text)));
    }
}

#[rustfmt::skip]
fn step(step: &mut Step, visit: Visitor) {
    let Step {
        namespace: _, cluster: _, stage: _, owner: _, version, create: _, delete: _, update_in_place: _, unknown: _,
        held: _, hold, scheduled: _, scheduled_for: _, hosted: _, may_be_cut_short: _, extra_hosts: _, rounds: _,
        duration: _,
    } = step;
    texts(hold.iter_mut().map(|StepHold { code: _, message }| message).chain(version), visit);
}

#[rustfmt::skip]
fn timeline_totals(totals: &mut Totals, visit: Visitor) {
    let Totals { spare_hosts: _, spare_hosts_outside: _, lower_bound, rounds: _, duration: _, templates, clusters } = totals;
    texts(lower_bound, visit);
    // The name may come from an annotation.
    texts(templates.iter_mut().map(|TemplateHosts { namespace: _, kind: _, name, spare_hosts: _ }| name), visit);
    for ClusterTotals {
        namespace: _, cluster: _, stages: _, provision: _, extra_hosts: _, spare_hosts: _, rounds: _, duration: _, pools,
    } in clusters {
        for Capacity { owner: _, machines: _, lowest_available: _ } in pools {}
    }
}

fn each_reason(reasons: &mut [Reason], cluster: ClusterName, lists: &mut Lists, visit: Visitor) {
    for Reason { code: _, message, help, preexisting: _, changes } in reasons {
        texts([message].into_iter().chain(help), visit);
        lists.visit(changes, Subject { object: None, cluster: Some(cluster) }, visit);
    }
}

/// Visits the lists of one subject: each once, however many hold it. Those that come out the same are shared again.
struct Lists<'a> {
    store: &'a Store,
    replacer: Replacer,
}

impl<'a> Lists<'a> {
    fn new(store: &'a Store) -> Self {
        Self { store, replacer: Replacer::default() }
    }

    fn visit(&mut self, list: &mut Changes, subject: Subject, visit: Visitor) {
        let edit = |changes: &mut [Change]| each_change(changes, subject, visit);
        self.replacer.replace(list, |list| Some(self.store.list(&list.edited(edit)?)));
    }
}

fn each_change(changes: &mut [Change], subject: Subject, visit: Visitor) {
    for Change { path, from, to, from_index: _, to_index: _, cause } in changes {
        visit(Part::Change { subject, path, from, to });
        if let Some(Cause { template: _, patch: _, extension: _, variables: _, source: source @ Some(_) }) = cause {
            visit(Part::Source(source));
            *cause = cause.take().and_then(Cause::if_known);
        }
    }
}

fn operator_resource(OperatorResource { object: _, values, feature_gates }: &mut OperatorResource, visit: Visitor) {
    for Derived { name, value, origin } in values {
        visit(Part::Value { name, value, variable_of: None });
        visit(Part::Text(origin));
    }
    for FeatureGate { component: _, name: _, enabled: _, listed: _, flags } in feature_gates {
        texts(flags, visit);
    }
}

fn kubeconfig(shown: &mut Kubeconfig, visit: Visitor) {
    let Kubeconfig {
        secret: _,
        cluster,
        server,
        tls_server_name,
        proxy,
        authority_digest: _,
        insecure: _,
        credentials,
        files,
    } = shown;
    texts([cluster, server, tls_server_name, proxy].into_iter().flatten().chain(files), visit);
    for Credential { kind: _, origin, subject, expires: _ } in credentials {
        texts([origin].into_iter().chain(subject), visit);
    }
}

fn texts<'a>(texts: impl IntoIterator<Item = &'a mut String>, visit: Visitor) {
    texts.into_iter().for_each(|text| visit(Part::Text(text)));
}
