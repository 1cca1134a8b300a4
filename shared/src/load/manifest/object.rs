//! One Kubernetes object: its name at hand, and everything else parsed on request.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use capi_check_go::budget::parse_json;
use capi_check_schema::path::FieldPath;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::file::{Document, File, Form};
use super::header::Header;
use super::names::{Name, Names};
use super::raw::{self, Entries};
use super::tokens::{Headroom, tokens};
use crate::base::json::Json;
use crate::base::kinds::{CLUSTER, CLUSTER_CLASS, CORE_GROUP, CRD, Kind};
use crate::base::labels;
use crate::report::codes::input::UNREADABLE_DOCUMENT;
use crate::report::{Finding, ObjectRef, Source};

/// A Kubernetes object.
#[derive(Clone, Debug)]
pub struct Object {
    names: Names,
    has_controller: bool,
    is_terminating: bool,
    text: Text,
    origin: Origin,
    value: OnceLock<Box<Value>>,
    /// Why its text, although well formed, cannot be parsed. It then reads as empty.
    fault: Option<Box<str>>,
}

/// Ranges of the document's JSON.
#[derive(Clone, Debug)]
struct Text {
    document: Arc<Document>,
    whole: Range<usize>,
    /// These are empty when the object lacks the part.
    spec: Range<usize>,
    status: Range<usize>,
    managed_fields: Range<usize>,
    /// Whether the text lacks the type or the namespace that the object has.
    is_incomplete: bool,
}

#[derive(Clone, Debug)]
enum Origin {
    File,
    /// Computed from this object, whose text stands for it in findings.
    Derived(Arc<Object>),
    /// This object of a file, with some values replaced.
    Rewritten(Arc<Object>),
    /// Read from an API server, or generated: there is no line to point at.
    Nowhere,
}

impl Object {
    /// The `apiVersion` field.
    pub fn api_version(&self) -> &str {
        self.names.get(Name::ApiVersion)
    }

    /// The `kind` field.
    pub fn kind(&self) -> &str {
        self.names.get(Name::Kind)
    }

    /// Empty when the object has none.
    pub fn namespace(&self) -> &str {
        self.names.get(Name::Namespace)
    }

    /// Empty when the object has none.
    pub fn name(&self) -> &str {
        self.names.get(Name::Own)
    }

    /// Fails with the text of a name or namespace that is not a string.
    pub(super) fn read<'a>(
        document: &Arc<Document>,
        json: &str,
        api_version: &str,
        kind: &str,
        header: &Header<'a>,
    ) -> Result<Self, &'a str> {
        let metadata = header.metadata.as_ref();
        let string = |text: Option<&'a str>| text.map_or(Ok(Cow::from("")), |text| raw::string(text).ok_or(text));
        let range = |text: Option<&str>| text.map(|text| document.range_of(text)).unwrap_or_default();

        let in_spec = || header.spec.filter(|_| Kind::of(api_version, kind).group == CORE_GROUP);
        let cluster = (metadata.and_then(|m| Entries::of(m.labels?).string(labels::CLUSTER_NAME)))
            .or_else(|| Entries::of(in_spec()?).string("clusterName"));
        let owners = metadata.and_then(|m| m.owner_references).map(raw::items).unwrap_or_default();
        let controller = (owners.into_iter().map(Entries::of))
            .find(|owner| owner.find("controller").is_some_and(|flag| flag.value == "true"))
            .and_then(|owner| Some((owner.string("kind")?, owner.string("name")?)));

        let (namespace, name) = (string(metadata.and_then(|m| m.namespace))?, string(metadata.and_then(|m| m.name))?);
        let has_controller = controller.is_some();
        let (cluster, (controller_kind, controller)) = (cluster.unwrap_or_default(), controller.unwrap_or_default());

        Ok(Self {
            names: Names::new([api_version, kind, &namespace, &name, &cluster, &controller_kind, &controller]),
            has_controller,
            is_terminating: metadata.is_some_and(|m| m.deletion_timestamp.is_some()),
            text: Text {
                document: document.clone(),
                whole: document.range_of(json),
                spec: range(header.spec),
                status: range(header.status),
                managed_fields: range(metadata.and_then(|m| m.managed_fields)),
                is_incomplete: header.api_version.is_none() || header.kind.is_none(),
            },
            origin: if document.file.name.is_empty() { Origin::Nowhere } else { Origin::File },
            value: OnceLock::new(),
            fault: None,
        })
    }

    /// An object that we computed. Findings about it point into the text of `origin`.
    pub(crate) fn derive(value: &Value, origin: Option<&Arc<Object>>) -> Arc<Self> {
        let document = Arc::new(Document::new(Arc::new(File::new("", value.to_string())), Form::Json));
        let json = document.json();
        let read = |header: &Header| {
            Self::read(&document, json, value.str_at("apiVersion"), value.str_at("kind"), header).ok()
        };
        let mut object = (read(&serde_json::from_str(json).unwrap_or_default()).or_else(|| read(&Header::default())))
            .expect("an empty header has no name to refuse");
        object.find_fault(Headroom::of(tokens(json)));
        Arc::new(Self { origin: origin.map_or(Origin::Nowhere, |origin| Origin::Derived(origin.clone())), ..object })
    }

    /// Settles [`Self::fault`], before the object is shared. `headroom` has seen its tokens, and spares most a parse.
    pub(super) fn find_fault(&mut self, headroom: Headroom) {
        if headroom.may_run_out(self.written()) {
            let parsed = parse_json::<Value>(&self.text_without(&[&self.text.managed_fields]));
            self.fault = parsed.err().map(|error| cause_of(&error).into());
        }
    }

    /// Other content in the place of this object.
    pub(crate) fn rewritten(self: &Arc<Self>, value: &Value) -> Arc<Self> {
        Arc::new(Self { origin: Origin::Rewritten(self.clone()), ..Arc::unwrap_or_clone(Self::derive(value, None)) })
    }

    /// Makes findings point at no line, as they do for an object that was read from an API server.
    pub(super) fn forget_file(&mut self) {
        self.origin = Origin::Nowhere;
    }

    /// Empty unless the object was read from a file.
    pub(crate) fn file_name(&self) -> &str {
        &self.text.document.file.name
    }

    /// The object as kubectl would send it when its default namespace is `namespace`.
    pub(crate) fn or_in_namespace(self: &Arc<Self>, namespace: &str) -> Arc<Self> {
        capi_check_go::budget::step();
        if !self.namespace().is_empty() || self.group_kind().is_cluster_scoped() {
            return self.clone();
        }
        let text = Text { is_incomplete: true, ..self.text.clone() };
        Arc::new(Self { names: self.names.in_namespace(namespace), text, value: OnceLock::new(), ..Self::clone(self) })
    }

    /// Whether it is the outcome of applying a manifest, rather than a part of the state.
    pub(crate) fn is_derived(&self) -> bool {
        matches!(self.origin, Origin::Derived(_))
    }

    /// Whether it is neither in a file nor made from an object that is, as those of an API server are not.
    pub(crate) fn has_no_source(&self) -> bool {
        matches!(self.origin, Origin::Nowhere) && self.file_name().is_empty()
    }

    pub(crate) fn group_kind(&self) -> Kind<'_> {
        Kind::new(self.names.group(), self.kind())
    }

    /// What [`super::identity_hash`] gives for it.
    pub(crate) fn identity_hash(&self) -> u32 {
        self.names.identity_hash
    }

    pub(crate) fn is(&self, kind: Kind) -> bool {
        self.group_kind() == kind
    }

    /// The Cluster that its label, or else `spec.clusterName`, names. Empty when neither does.
    pub(crate) fn cluster(&self) -> &str {
        self.names.get(Name::Cluster)
    }

    /// The Cluster of its namespace that an object of Cluster API is, or is a part of. A class is no Cluster's.
    pub fn part_of(&self) -> Option<&str> {
        let name = if self.is(CLUSTER) { self.name() } else { self.cluster() };
        (!name.is_empty() && self.group_kind().is_cluster_api() && !self.is(CLUSTER_CLASS)).then_some(name)
    }

    /// The kind and name of the owner that controls it.
    pub(crate) fn controller(&self) -> Option<(&str, &str)> {
        self.has_controller.then(|| (self.names.get(Name::ControllerKind), self.names.get(Name::Controller)))
    }

    /// Whether it has a deletionTimestamp.
    pub(crate) fn is_terminating(&self) -> bool {
        self.is_terminating
    }

    /// Whether it is the CRD of a kind of Cluster API or one of its providers.
    pub(crate) fn defines_cluster_api_kind(&self) -> bool {
        self.is(CRD) && self.name().split_once('.').is_some_and(|(_, group)| Kind::new(group, "").is_cluster_api())
    }

    /// The manifest that it is the outcome of.
    pub(crate) fn manifest(&self) -> Option<&Arc<Self>> {
        match &self.origin {
            Origin::Derived(manifest) => Some(manifest),
            _ => None,
        }
    }

    /// Its type, namespace and name.
    pub fn reference(&self) -> ObjectRef {
        capi_check_go::budget::step();
        ObjectRef {
            api_version: self.api_version().into(),
            kind: self.kind().into(),
            namespace: self.namespace().into(),
            name: self.name().into(),
        }
    }

    /// The whole object but its `managedFields`, parsed once and kept. For objects that many Clusters share.
    pub(crate) fn value(&self) -> &Value {
        self.value.get_or_init(|| Box::new(self.parse()))
    }

    /// The whole object but its `managedFields`, parsed afresh so that a fleet's objects do not pile up in memory.
    pub fn parse(&self) -> Value {
        self.parse_without(&[&self.text.managed_fields])
    }

    /// As [`Self::parse`], without `status`.
    pub(crate) fn parse_intent(&self) -> Value {
        self.parse_without(&[&self.text.managed_fields, &self.text.status])
    }

    pub(crate) fn metadata(&self) -> Value {
        let mut rest = self.parse_without(&[&self.text.managed_fields, &self.text.spec, &self.text.status]);
        rest.take_at("metadata").unwrap_or_default()
    }

    pub(crate) fn spec(&self) -> Value {
        self.part(&self.text.spec).and_then(|json| parse_json(json).ok()).unwrap_or_default()
    }

    pub(crate) fn status(&self) -> Value {
        self.part(&self.text.status).and_then(|json| parse_json(json).ok()).unwrap_or_default()
    }

    /// The JSON text of `spec`, by which equal specs are found without parsing them.
    pub(crate) fn spec_json(&self) -> Option<&str> {
        self.part(&self.text.spec)
    }

    /// The managers of the status may have a stand-in for their fields.
    pub(crate) fn managed_fields_json(&self) -> Option<&str> {
        self.part(&self.text.managed_fields)
    }

    /// As [`Self::managed_fields_json`], with no stand-in.
    pub(crate) fn managed_fields_in_full(&self) -> Option<Cow<'_, str>> {
        let (document, json) = (&self.text.document, self.managed_fields_json()?);
        if self.cuts_in_managed_fields() == 0 {
            Some(json.into())
        } else {
            document.file.original(document.span_of(json))
        }
    }

    pub(super) fn cuts_in_managed_fields(&self) -> usize {
        let document = &self.text.document;
        let json = self.managed_fields_json().filter(|_| !document.file.cuts.is_empty());
        json.map_or(0, |json| document.file.count_cuts(&document.span_of(json)))
    }

    /// The whole object as JSON text.
    pub(crate) fn json(&self) -> Cow<'_, str> {
        let written = self.written_in_full();
        if self.text.is_incomplete
            && let Ok(value) = parse_json(&written)
        {
            return self.completed(value).to_string().into();
        }
        written
    }

    /// Reads just the fields that `T` has. Null counts as absent.
    pub(crate) fn view<T: DeserializeOwned>(&self) -> Result<T, Box<Finding>> {
        if !self.text.is_incomplete
            && let Ok(direct) = parse_json(&self.text_without(&[&self.text.managed_fields]))
        {
            return Ok(direct);
        }
        let mut value = self.parse();
        value.drop_nulls();
        T::deserialize(&value).map_err(|error| self.refused(&error))
    }

    /// Where the value at `path` was written, or else the nearest of its parents that was.
    pub(crate) fn locate(&self, path: &FieldPath) -> Option<Source> {
        match &self.origin {
            Origin::Nowhere => None,
            Origin::Derived(origin) | Origin::Rewritten(origin) => origin.locate(path),
            Origin::File => {
                let document = &self.text.document;
                let found = document.outline.nearest(document.json(), self.written(), path);
                let span = document.span_of(found.value);
                let start = found.key.map_or(span.start, |key| document.span_of(key).start);
                Some(document.file.quote(start..span.end.max(start)))
            }
        }
    }

    /// As [`Self::locate`], for the byte at `offset` of a text. `None` unless that is on a line below its key.
    pub(crate) fn locate_within(&self, path: &FieldPath, offset: usize) -> Option<Source> {
        match &self.origin {
            Origin::Nowhere => None,
            Origin::Derived(origin) | Origin::Rewritten(origin) => origin.locate_within(path, offset),
            Origin::File => {
                let document = &self.text.document;
                let found = document.outline.nearest(document.json(), self.written(), path);
                let inner = document.file.place_in_scalar(
                    document.span_of(found.value).start,
                    &raw::string(found.value)?,
                    offset,
                )?;
                (inner.line > self.locate(path)?.line).then_some(inner)
            }
        }
    }

    /// The line of its file that has the field at these keys, or else the nearest of its parents.
    pub fn line_of(&self, keys: &[&str]) -> Option<usize> {
        let path = keys.iter().fold(FieldPath::root(), |path, key| path.field(key));
        self.locate(&path).map(|source| source.line)
    }

    /// Why the object cannot be parsed, if so.
    pub(crate) fn fault(&self) -> Option<Finding> {
        self.fault.as_deref().map(|cause| self.unreadable(cause))
    }

    /// The fault of an object whose text gave this error.
    pub(crate) fn refused(&self, error: &serde_json::Error) -> Box<Finding> {
        self.unreadable(&cause_of(error)).into()
    }

    fn unreadable(&self, cause: &str) -> Finding {
        let message = format!("{} {} cannot be read: {cause}", self.kind(), self.name());
        let source = self.locate(&FieldPath::root()).map(|source| Source { snippet: None, ..source });
        Finding { object: Some(self.reference()), source, ..Finding::new(&UNREADABLE_DOCUMENT, message) }
    }

    /// As [`Self::written`], with no stand-in.
    pub(crate) fn written_in_full(&self) -> Cow<'_, str> {
        let Some(Cow::Owned(managers)) = self.managed_fields_in_full() else { return self.written().into() };
        let (json, Text { whole, managed_fields, .. }) = (self.text.document.json(), &self.text);
        [&json[whole.start..managed_fields.start], &managers, &json[managed_fields.end..whole.end]].concat().into()
    }

    /// Its JSON text, which may lack its type and namespace, and has the stand-ins of [`Self::managed_fields_json`].
    pub(crate) fn written(&self) -> &str {
        &self.text.document.json()[self.text.whole.clone()]
    }

    fn part(&self, range: &Range<usize>) -> Option<&str> {
        (!range.is_empty()).then(|| &self.text.document.json()[range.clone()])
    }

    /// The text with `null` in place of the given parts.
    fn text_without(&self, parts: &[&Range<usize>]) -> String {
        let json = self.text.document.json();
        let mut skipped: Vec<_> = parts.iter().filter(|range| !range.is_empty()).collect();
        skipped.sort_by_key(|range| range.start);
        let mut kept = String::with_capacity(
            self.text.whole.len() + skipped.len() * "null".len() - skipped.iter().map(|it| it.len()).sum::<usize>(),
        );
        let mut from = self.text.whole.start;
        for range in skipped {
            kept.extend([&json[from..range.start], "null"]);
            from = range.end;
        }
        kept + &json[from..self.text.whole.end]
    }

    fn parse_without(&self, parts: &[&Range<usize>]) -> Value {
        self.completed(parse_json(&self.text_without(parts)).unwrap_or_default())
    }

    fn completed(&self, mut value: Value) -> Value {
        for path in ["metadata.managedFields", "spec", "status"] {
            if !value.has(path) {
                value.take_at(path);
            }
        }
        if self.text.is_incomplete || value.is_null() {
            value.set_at("apiVersion", self.api_version().into());
            value.set_at("kind", self.kind().into());
            if !self.namespace().is_empty() {
                value.set_at("metadata.namespace", self.namespace().into());
            }
        }
        value
    }
}

fn cause_of(error: &serde_json::Error) -> String {
    let message = error.to_string();
    let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
    // serde quotes the offending value, which may be secret.
    match cause.rsplit_once(", expected ") {
        Some((_, expected)) => format!("a field has the wrong type where {expected} belongs"),
        None => cause.into(),
    }
}
