//! Inputs made fit to send to a server, and the way from the server's report back to the user's files.
//!
//! Objects are sent as JSON, one a line. No comment and no unreadable document leaves, since either may hold anything.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use capi_check_schema::path::{FieldPath, Step};
use capi_check_schema::{Node, Type};
use rayon::prelude::*;
use serde_json::value::RawValue;

use super::clearance::cleared;
use super::derived::Stencils;
use super::mask::mask;
use super::reveal::{reveal, salts};
use super::{Known, Salt, Withholder};
use crate::base::release::Release;
use crate::load::api::go_types::StandIns;
use crate::load::manifest::{Manifests, Object};
use crate::load::request::{Delivery, Inputs};
use crate::load::sops;
use crate::report::codes::input::UNREADABLE_DOCUMENT;
use crate::report::codes::variables::NOT_CHECKED;
use crate::report::{Finding, Part, Report, Source};
use crate::rest::{CheckRequest, InputFile};

/// The name and text of a file that stands for the unreadable documents, so that the server admits and prunes nothing.
const UNREADABLE: (&str, &str) = ("unreadable.yaml", "[");

/// A check's objects with their secrets withheld.
pub struct Upload {
    /// The manifests to apply.
    files: UploadedFile,
    /// The objects to delete.
    deleted: UploadedFile,
    /// The current objects.
    state: UploadedFile,
    /// The manifests applied last.
    base: Option<UploadedFile>,
    previous: Option<UploadedFile>,
    rendered: bool,
    /// What reading the files found, which the server cannot see in their objects.
    warnings: Vec<Finding>,
    known: Known,
    salt: Salt,
}

/// A file to send.
struct UploadedFile {
    /// What the server must call it.
    name: &'static str,
    /// A stream of JSON objects. Empty when there are none.
    text: String,
    /// The object of each line, and where the line starts.
    lines: Vec<(Arc<Object>, usize)>,
    /// What could not be read, and so is not sent.
    faults: Vec<Finding>,
}

impl Upload {
    /// Withholds the secrets of `inputs`.
    pub fn new(inputs: &Inputs, salt: Salt) -> Self {
        Self::without(inputs, salt, BTreeSet::new())
    }

    /// The upload to send instead, when the server's report on this one says that some variables are no passwords.
    pub fn improved(&self, inputs: &Inputs, report: &Report) -> Option<Self> {
        let cleared = cleared(&inputs.files, &self.known, &report.needlessly_withheld);
        (!cleared.is_empty()).then(|| Self::without(inputs, self.salt.clone(), cleared))
    }

    fn without(inputs: &Inputs, salt: Salt, cleared: BTreeSet<String>) -> Self {
        // Once withheld, ciphertext could not be told from any other secret.
        let inputs = &*sops::opened(inputs);
        let known = Known { cleared, ..Known::of(inputs) };
        let warnings = inputs.warnings();
        // A snapshot's tokens have another salt, and would differ from the manifests' for the same secret.
        let inputs = reveal(inputs, &known, &salts(inputs));
        let withholder = Withholder::for_objects(&known, salt.clone());
        let files = UploadedFile::new("files.json", &inputs.files, &withholder);
        let deleted = UploadedFile::new("delete.json", &inputs.deleted, &withholder);
        let state = UploadedFile::new("state.json", &inputs.state, &withholder);
        let base = inputs.base.as_ref().map(|base| UploadedFile::new("base.json", base, &withholder));
        let previous = inputs.previous.as_ref().map(|set| UploadedFile::new("previous.json", set, &withholder));
        Self { files, deleted, state, base, previous, rendered: inputs.rendered, warnings, known, salt }
    }

    /// Puts the objects into `request`. One that is `live` gets no state.
    pub fn fill(&self, request: &mut CheckRequest) {
        request.files = self.files.sent();
        request.rendered = self.rendered;
        let deletes_nothing = self.deleted.lines.is_empty() && self.deleted.faults.is_empty();
        request.delete = if deletes_nothing { Vec::new() } else { self.deleted.sent() };
        request.state = if request.live { Vec::new() } else { self.state.sent() };
        request.base = self.base.as_ref().map(UploadedFile::sent);
        request.previous = self.previous.as_ref().map(UploadedFile::sent);
        self.withhold_names(&mut request.options.deliveries);
    }

    /// A name may have been made from a secret, and must be as in the object that is sent.
    fn withhold_names(&self, deliveries: &mut [Delivery]) {
        let withholder = Withholder::new(&self.known, Stencils::default(), self.salt.clone());
        let objects =
            deliveries.iter_mut().flat_map(|it| it.by.iter_mut().chain(&mut it.objects).chain(&mut it.past_objects));
        for name in objects.flat_map(|object| [&mut object.namespace, &mut object.name]) {
            let mut value = name.as_str().into();
            withholder.withhold("name", &mut value);
            *name = value.as_str().unwrap_or_default().into();
        }
    }

    /// Makes the server's report point into the user's own files, and adds the documents that could not be sent.
    pub fn restore(&self, mut report: Report) -> Report {
        let is_stand_in = |finding: &Finding| finding.source.as_ref().is_some_and(|it| it.file == UNREADABLE.0);
        let past_is_a_commit = report.findings.iter().any(|finding| is_stand_in(finding) && finding.preexisting);
        report.findings.retain(|finding| !is_stand_in(finding));
        if let Some(release) = report.capi_version.as_ref().and_then(|release| release.parse().ok()) {
            let tables = StandIns::default();
            report.findings.retain(|finding| !self.is_settled_here(finding, &tables, release));
        }
        report.visit(&|part| {
            if let Part::Source(source) = part {
                *source = source.take().and_then(|source| self.locate(source));
            }
        });
        let unreadable = report.findings.iter_mut().filter(|finding| finding.code == UNREADABLE_DOCUMENT.name);
        unreadable.flat_map(|finding| &mut finding.source).for_each(|source| source.snippet = None);
        for part in self.parts() {
            let is_past = self.base.iter().chain(&self.previous).any(|past| std::ptr::eq(past, part));
            let is_past_commit = past_is_a_commit && is_past;
            let faults = part.faults.iter().cloned();
            report.findings.extend(faults.map(|fault| if is_past_commit { fault.in_past_commit() } else { fault }));
        }
        report.findings.extend(self.warnings.clone());
        report.needlessly_withheld.clear();
        // The server has followed the secrets through the patches, of which it may have had more.
        mask(&mut report, &self.known, Stencils::default(), self.salt.clone());
        report.tally();
        report.group();
        report
    }

    fn parts(&self) -> impl Iterator<Item = &UploadedFile> {
        [&self.files, &self.deleted, &self.state].into_iter().chain(&self.base).chain(&self.previous)
    }

    /// The server cannot hold a digest against the bounds of Cluster API's own fields. We have the secret, and can.
    fn is_settled_here(&self, finding: &Finding, tables: &StandIns, release: Release) -> bool {
        if finding.code != NOT_CHECKED.name {
            return false;
        }
        let Some((object, path)) = finding.source.as_ref().and_then(|source| self.field_at(source)) else {
            return false;
        };
        let version = object.api_version().rsplit('/').next().unwrap_or_default();
        let Some(schema) = tables.get(object.group_kind(), version, release) else { return false };
        node_at(schema.root(), &path).is_some_and(|field| field.kind == Some(Type::String))
            && schema.validate(&object.parse(), None).iter().all(|violation| violation.path != path)
    }

    fn locate(&self, source: Source) -> Option<Source> {
        let (object, path) = self.field_at(&source)?;
        object.locate(&path)
    }

    fn field_at(&self, source: &Source) -> Option<(&Object, FieldPath)> {
        let file = self.parts().find(|file| file.name == source.file)?;
        let (object, start) = file.lines.get(source.line.checked_sub(1)?)?;
        let json = file.text[*start..].lines().next()?;
        let (offset, _) = json.char_indices().nth(source.column.checked_sub(1)?)?;
        Some((object, path_to(FieldPath::root(), json, offset)))
    }
}

impl UploadedFile {
    fn new(name: &'static str, set: &Manifests, withholder: &Withholder) -> Self {
        let mut file = Self { name, text: String::new(), lines: Vec::new(), faults: set.faults().to_vec() };
        let lines: Vec<_> = set.objects().par_iter().map(|object| withholder.json(object)).collect();
        for (object, json) in set.objects().iter().zip(lines) {
            match json {
                Ok(json) => {
                    file.lines.push((object.clone(), file.text.len()));
                    file.text.extend([&json, "\n"]);
                }
                Err(fault) => file.faults.push(*fault),
            }
        }
        file
    }

    fn sent(&self) -> Vec<InputFile> {
        let files = [(self.name, &*self.text)].into_iter().chain((!self.faults.is_empty()).then_some(UNREADABLE));
        files.map(|(name, content)| InputFile { name: name.into(), content: content.into() }).collect()
    }
}

fn node_at<'a>(root: &'a Node, path: &FieldPath) -> Option<&'a Node> {
    path.steps().iter().try_fold(root, |node, step| match step {
        Step::Field(name) | Step::Key(name) => node.child(name),
        Step::Index(_) => node.items.as_deref(),
    })
}

/// The path of the key or the list item that starts at `offset`.
fn path_to(path: FieldPath, json: &str, offset: usize) -> FieldPath {
    let children: Vec<(FieldPath, &RawValue)> = match json.as_bytes().first() {
        _ if offset == 0 => return path,
        Some(b'{') => {
            let fields: BTreeMap<String, _> = serde_json::from_str(json).unwrap_or_default();
            fields.into_iter().map(|(name, value)| (path.field(&name), value)).collect()
        }
        _ => {
            let items: Vec<_> = serde_json::from_str(json).unwrap_or_default();
            items.into_iter().enumerate().map(|(index, item)| (path.index(index), item)).collect()
        }
    };
    let start = |child: &RawValue| child.get().as_ptr().addr() - json.as_ptr().addr();
    let reaching = children.into_iter().filter(|(_, child)| start(child) + child.get().len() > offset);
    match reaching.min_by_key(|(_, child)| start(child)) {
        Some((path, child)) => path_to(path, child.get(), offset.saturating_sub(start(child))),
        None => path,
    }
}
