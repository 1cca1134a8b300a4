//! One write, in the order of kubectl and the API server: merge, defaults, mutating webhook, schema, validating webhook.

use std::borrow::Cow;
use std::collections::HashSet;

use capi_check_schema::Node;
use capi_check_schema::path::Lookup;
use serde_json::Value;

use super::current::Current;
use super::endpoint::{CRD_RULE, Endpoint};
use super::hints::Refusal;
use super::mode::Mode;
use super::server_side::{Apply, Manager, Takeover};
use super::{client_side, encrypted, metadata};
use crate::admit::webhooks;
use crate::base::json::Json;
use crate::load::api::convert::{self, ApiVersion};
use crate::load::api::crds::Crds;
use crate::load::field_error::FieldError;
use crate::load::installation::Installation;
use crate::load::manifest::Object;
use crate::report::Finding;

pub(crate) struct ApiServer<'a> {
    pub installation: &'a Installation,
    pub crds: &'a Crds,
    pub admission: webhooks::Context<'a>,
}

#[derive(Debug)]
pub(crate) struct Write {
    /// In the controller's API version, without `status` or `managedFields`. Nothing is stored if the write is refused.
    pub stored: Value,
    /// Their paths are in the manifest's API version.
    pub issues: Vec<FieldError>,
    /// Whether `stored` is the current object over again, but for kubectl's record of the manifest.
    pub changes_nothing: bool,
}

impl Write {
    fn new(stored: Value, issues: Vec<FieldError>, old: Option<&Value>) -> Self {
        Self { changes_nothing: old.is_some_and(|old| metadata::is_same_but_for_record(old, &stored)), stored, issues }
    }

    pub fn is_refused(&self) -> bool {
        self.issues.iter().any(FieldError::is_error)
    }
}

/// A manifest on its way in.
struct Request<'a> {
    endpoint: Endpoint<'a>,
    mode: Mode<'a>,
    /// Without its status, and without the fields that the schema does not declare.
    manifest: Value,
    unknown_fields: Vec<FieldError>,
    /// The current object in the controller's API version.
    old: Option<Cow<'a, Value>>,
    managers: &'a [Manager<'a>],
}

impl ApiServer<'_> {
    /// Applies a manifest, and reports every reason to refuse it.
    pub fn write(&self, manifest: &Value, current: Option<&Object>, mode: &Mode) -> Write {
        self.write_over(manifest, current.map(|it| Current::new(it, mode)).as_ref(), mode)
    }

    /// As [`Self::write`], for an object that has been read.
    pub fn write_over(&self, manifest: &Value, current: Option<&Current>, mode: &Mode) -> Write {
        let request = self.receive(manifest, current, mode);
        if let Some(refusal) = request.endpoint.refusal() {
            return Write::new(request.manifest, vec![refusal], None);
        }
        if request.endpoint.is_unrelated() {
            return Write::new(self.store(&request), Vec::new(), request.old.as_deref());
        }
        let mut write = self.submit(&request, !mode.takes_over_afterwards());
        // kubectl then takes over the fields of a plain `kubectl apply` and applies again. It only warns if that fails.
        if !write.is_refused() && mode.takes_over_afterwards() && request.managers.iter().any(Manager::is_client_side) {
            write = Some(self.submit(&request, true)).filter(|again| !again.is_refused()).unwrap_or(write);
        }
        let mut seen = HashSet::new();
        write.issues.retain(|issue| seen.insert((issue.path.clone(), issue.message.clone(), issue.related.clone())));
        if write.is_refused() {
            request.explain(manifest, &mut write);
        }
        write
    }

    /// What [`Self::write`] would store if nothing were refused: the merge, pruning, and CRD and webhook defaults.
    ///
    /// A server-side apply removes the fields that its manager owned and no longer sets. When `current` has no
    /// `managedFields`, the manager is taken to own exactly `previous`, or else the last-applied annotation, and nobody
    /// else anything. With neither, nothing is removed.
    pub fn dry_merge(&self, manifest: &Value, current: Option<&Object>, mode: &Mode) -> Value {
        self.dry_merge_over(manifest, current.map(|it| Current::new(it, mode)).as_ref(), mode)
    }

    /// As [`Self::dry_merge`], for an object that has been read.
    pub fn dry_merge_over(&self, manifest: &Value, current: Option<&Current>, mode: &Mode) -> Value {
        self.store(&self.receive(manifest, current, mode))
    }

    /// `current` in the manifest's API version, and what the merge alone makes of it. `None` when nothing is sent.
    pub(super) fn before_and_merged(&self, manifest: &Value, current: &Object, mode: &Mode) -> Option<(Value, Value)> {
        let current = Current::new(current, mode);
        let request = self.receive(manifest, Some(&current), mode);
        let before = request.live()?.into_owned();
        let mut merged = request.merge(Some(&before), true)?;
        metadata::settle(&mut merged, Some(&before));
        Some((before, merged))
    }

    /// Looks at the schema of a kind in one API version, if we have one.
    pub fn with_schema<T>(&self, api_version: &str, kind: &str, look: impl FnOnce(&Node) -> Option<T>) -> Option<T> {
        look(Endpoint::new(api_version, kind, self.installation, self.crds).schema()?.root())
    }

    /// Places an issue of a write in the text of `manifest`, beside the rule in the CRD or the class that it breaks.
    pub fn finding(&self, issue: FieldError, manifest: &Object, stored: &Value) -> Finding {
        let other = match issue.related.as_deref() {
            Some((_, CRD_RULE)) => self.crds.get(manifest.group_kind()).map(|crd| crd.object.clone()),
            Some(_) => self.admission.class_of(stored),
            None => None,
        };
        issue.between(manifest, other.as_deref())
    }

    fn receive<'r>(&'r self, manifest: &'r Value, current: Option<&'r Current<'r>>, mode: &Mode<'r>) -> Request<'r> {
        let endpoint =
            Endpoint::new(manifest.str_at("apiVersion"), manifest.str_at("kind"), self.installation, self.crds);
        let is_client_side = !matches!(mode, Mode::ServerSide { .. });
        let mut known = manifest.clone();
        known.take_at("status");
        let mut unknown = endpoint.schema().map(|schema| schema.prune(&mut known)).unwrap_or_default();
        // In a merge patch null deletes, so such a field never reaches the schema.
        let written = Lookup::new(manifest);
        unknown.retain(|field| !is_client_side || written.get(&field.path).is_some_and(|value| !value.is_null()));
        let unknown_fields: Vec<_> = unknown.into_iter().map(|violation| endpoint.issue(violation)).collect();
        if unknown_fields.iter().any(|issue| !issue.is_error()) {
            known = manifest.clone();
            known.take_at("status");
        }
        Request {
            mode: *mode,
            manifest: known,
            unknown_fields,
            old: current.map(|current| endpoint.as_stored(&current.intent)),
            managers: current.map_or(&[], |current| &current.managers),
            endpoint,
        }
    }

    fn store(&self, request: &Request) -> Value {
        match request.merge(request.live().as_deref(), !request.mode.takes_over_afterwards()) {
            Some(merged) => self.mutate(request, request.with_defaults(merged)).0,
            None => request.old.as_deref().cloned().unwrap_or_default(),
        }
    }

    /// The issues are the mutating webhook's, in the controller's API version.
    fn mutate(&self, request: &Request, defaulted: Value) -> (Value, Vec<FieldError>) {
        let mut stored = request.endpoint.to_stored(defaulted);
        let issues = self.admission.mutate(&mut stored, request.old.as_deref());
        (stored, issues)
    }

    fn submit(&self, request: &Request, has_migrated: bool) -> Write {
        let Request { endpoint, manifest, old, .. } = request;
        let live = request.live();
        let mut issues = request.unknown_fields.clone();
        let Some(merged) = request.merge(live.as_deref(), has_migrated) else {
            return Write { stored: old.as_deref().cloned().unwrap_or_default(), issues, changes_nothing: true };
        };
        issues.extend(metadata::faults(manifest));
        issues.extend(metadata::merged_faults(&merged, old.as_deref()));
        issues.extend(endpoint.bad_durations(manifest));
        if let (Mode::ServerSide { force: false, .. }, Some(live)) = (request.mode, &live) {
            issues.extend(request.server_side(live, has_migrated).iter().flat_map(Apply::conflicts));
        }

        let defaulted = request.with_defaults(merged);
        // Only on its way to a mutating webhook and back is an object converted before the schema sees it.
        let is_mutated = self.admission.mutates(endpoint.kind);
        if !is_mutated {
            issues.extend(endpoint.validate(&defaulted, live.as_deref()));
        } else if endpoint.converts() {
            // Our conversion would mend a value of the wrong type, where the real one fails.
            issues.extend(endpoint.type_faults(&defaulted));
        }
        let (stored, mut of_webhooks) = self.mutate(request, defaulted);
        if is_mutated {
            issues.extend(endpoint.validate(&request.view_of(&stored), live.as_deref()));
        }
        request.drop_those_of_pruning(&mut issues);
        of_webhooks.extend(self.admission.validate(&stored, old.as_deref()));

        let refused: HashSet<_> =
            issues.iter().filter(|issue| issue.is_error()).map(|issue| issue.path.clone()).collect();
        let of_webhooks = of_webhooks.into_iter().map(|issue| request.in_manifest_version(issue));
        issues.extend(of_webhooks.filter(|issue| !refused.contains(&issue.path)));
        let mut write = Write::new(stored, Vec::new(), old.as_deref());
        let (manifest, stored, old) =
            (Lookup::new(manifest), Lookup::new(&write.stored), old.as_deref().map(Lookup::new));
        let excused = |issue| encrypted::excused(issue, &manifest, &stored, old.as_ref(), !write.changes_nothing);
        write.issues = issues.into_iter().map(excused).collect();
        write
    }
}

impl Request<'_> {
    /// The current object in the manifest's API version.
    fn live(&self) -> Option<Cow<'_, Value>> {
        Some(self.view_of(self.old.as_deref()?))
    }

    /// `written` is the manifest with the fields that the schema does not declare.
    fn explain(&self, written: &Value, write: &mut Write) {
        let (live, merged) = (self.live(), self.view_of(&write.stored));
        let is_applier = |it: &Manager| matches!(self.mode, Mode::ServerSide { manager, .. } if it.name() == manager);
        let others = self.managers.iter().filter(|it| !is_applier(it));
        let shares: Vec<_> = others.filter_map(|it| Some((it.name(), it.share_of(live.as_deref()?)?))).collect();
        let refusal = Refusal {
            endpoint: &self.endpoint,
            manifest: Lookup::new(written),
            live: live.as_deref().map(Lookup::new),
            merged: Lookup::new(&merged),
            shares: shares.iter().map(|(manager, share)| (*manager, Lookup::new(share))).collect(),
        };
        write.issues = std::mem::take(&mut write.issues).into_iter().map(|issue| refusal.explain(issue)).collect();
    }

    fn view_of<'v>(&self, stored: &'v Value) -> Cow<'v, Value> {
        let is_same_version = stored["apiVersion"] == self.manifest["apiVersion"];
        if is_same_version { Cow::Borrowed(stored) } else { Cow::Owned(self.endpoint.to_requested(stored.clone())) }
    }

    /// A place that has only unknown fields is empty through a fault that is already reported.
    fn drop_those_of_pruning(&self, issues: &mut Vec<FieldError>) {
        let pruned: HashSet<_> = self.unknown_fields.iter().map(|unknown| unknown.path.parent()).collect();
        let manifest = Lookup::new(&self.manifest);
        let is_empty = |value: &Value| value.as_object().is_some_and(|fields| fields.is_empty());
        issues.retain(|issue| !(pruned.contains(&issue.path) && manifest.get(&issue.path).is_some_and(is_empty)));
    }

    fn with_defaults(&self, mut merged: Value) -> Value {
        metadata::settle(&mut merged, self.old.as_deref());
        if let Some(schema) = self.endpoint.schema() {
            schema.apply_defaults(&mut merged);
            merged.take_at("status");
        }
        merged
    }

    /// `None` when the applier sends nothing.
    fn merge(&self, live: Option<&Value>, has_migrated: bool) -> Option<Value> {
        match (self.mode, live) {
            (Mode::ClientSide, _) => client_side::apply(self.manifest.clone(), live),
            (Mode::ServerSide { .. }, None) => Some(self.manifest.clone()),
            (Mode::ServerSide { .. }, Some(live)) => self.server_side(live, has_migrated).map(|apply| apply.merged()),
            (Mode::TwoWay { previous }, Some(live)) => client_side::two_way(&self.manifest, previous, live),
            (Mode::TwoWay { .. } | Mode::Replace, _) => {
                let mut whole = self.manifest.clone();
                whole.drop_nulls();
                Some(whole)
            }
        }
    }

    fn server_side<'a>(&'a self, live: &'a Value, has_migrated: bool) -> Option<Apply<'a>> {
        let Mode::ServerSide { manager, previous, takeover, .. } = self.mode else { return None };
        let Self { endpoint, manifest, managers, .. } = self;
        Some(Apply {
            endpoint,
            manifest,
            live,
            managers,
            manager,
            previous,
            takeover: if has_migrated { takeover } else { Takeover::Nothing },
        })
    }

    fn in_manifest_version(&self, issue: FieldError) -> FieldError {
        if self.endpoint.converts() && self.endpoint.versions.is_some_and(|it| it.requested == ApiVersion::V1Beta1) {
            return FieldError { path: convert::path_in_v1beta1(self.endpoint.kind, &issue.path), ..issue };
        }
        issue
    }
}
