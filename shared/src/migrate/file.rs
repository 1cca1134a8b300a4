//! One file, before and after.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use regex::regex;

use super::obstacle::Obstacle;
use super::{diff, placeholders};
use crate::base::kinds::Kind;
use crate::base::release::Release;
use crate::load::api::convert::ApiVersion;
use crate::load::api::go_types;
use crate::load::manifest::Manifests;
use crate::report::codes::migration::MIGRATION_NEEDS_PERSON;
use crate::report::{DiffLine, Finding, Severity, Source};

/// A file to migrate.
#[derive(Clone, Debug)]
pub struct SourceFile {
    /// What findings call it.
    pub name: String,
    /// Its content.
    pub bytes: Vec<u8>,
    /// Whether it lies among the templates of a Helm chart.
    pub is_chart_template: bool,
}

pub(crate) struct File<'a> {
    source: &'a SourceFile,
    pub old_text: String,
    pub new_text: String,
    /// Its objects, with their placeholders hidden.
    pub old: Manifests,
    pub new: Manifests,
    pub findings: Vec<Finding>,
}

impl<'a> File<'a> {
    pub(super) fn read(source: &'a SourceFile) -> Self {
        let (text, _, is_malformed) = UTF_8.decode(&source.bytes);
        let bytes = if is_malformed { source.bytes.clone() } else { placeholders::hide(&text).into_bytes() };
        let old = if source.is_chart_template { Manifests::default() } else { Manifests::read(&source.name, bytes) };
        let mut findings: Vec<_> = old.all_faults().collect();
        let is_at_action = |fault: &Finding| {
            let line = fault.source.as_ref().and_then(|source| text.lines().nth(source.line - 1));
            line.is_some_and(|line| line.contains("{{"))
        };
        if source.is_chart_template || findings.iter().any(is_at_action) {
            findings.extend(of_helm_template(&source.name, &text));
        }
        Self { source, old_text: text.into_owned(), new_text: String::new(), new: old.clone(), old, findings }
    }

    pub fn name(&self) -> &str {
        &self.source.name
    }

    /// What findings call the text that is yet to be written.
    pub fn new_name(&self) -> String {
        format!("{} (migrated)", self.name())
    }

    /// Takes the edited text, in which placeholders are hidden.
    pub(super) fn finish(&mut self, hidden: String, findings: Vec<Finding>) {
        self.findings.extend(findings);
        // The characters that stand for placeholders and actions must be none of the file's own.
        let can_show = !self.old_text.contains(|it| ('\u{E000}'..='\u{E004}').contains(&it));
        self.new_text = if can_show { placeholders::show(&hidden) } else { self.old_text.clone() };
        if self.is_changed() {
            self.new = Manifests::read(&self.new_name(), hidden.into_bytes());
            self.findings.extend(self.new.all_faults());
        }
        if !self.has_errors() {
            let left = self.new.objects().iter().filter(|object| is_old(object.api_version(), object.kind()));
            self.findings.extend(left.map(|object| Obstacle::Layout.at(Default::default()).on(object)));
        }
        for finding in &mut self.findings {
            let snippets =
                finding.source.iter_mut().filter_map(|source| source.snippet.as_mut().map(|it| &mut it.text));
            let names = finding.object.iter_mut().flat_map(|object| [&mut object.name, &mut object.namespace]);
            for text in snippets.chain(names).chain(&mut finding.path).chain([&mut finding.message]) {
                *text = placeholders::show(text);
            }
        }
    }

    pub fn is_changed(&self) -> bool {
        self.old_text != self.new_text
    }

    pub fn has_errors(&self) -> bool {
        self.findings.iter().any(|finding| finding.severity == Severity::Error)
    }

    pub fn is_unreadable(&self) -> bool {
        self.old.all_faults().chain(self.new.all_faults()).next().is_some()
    }

    pub fn diff(&self) -> Vec<DiffLine> {
        diff::lines([self.name(), &self.new_name()], [&self.old_text, &self.new_text])
    }

    /// The new text in the encoding of the old, with its byte-order mark.
    pub fn new_bytes(&self) -> Vec<u8> {
        let (encoding, mark) = Encoding::for_bom(&self.source.bytes).unwrap_or((UTF_8, 0));
        let mut bytes = self.source.bytes[..mark].to_vec();
        match self.new_text.encode_utf16() {
            units if encoding == UTF_16LE => bytes.extend(units.flat_map(u16::to_le_bytes)),
            units if encoding == UTF_16BE => bytes.extend(units.flat_map(u16::to_be_bytes)),
            _ => bytes.extend(self.new_text.bytes()),
        }
        bytes
    }
}

/// Whether it is a kind of Cluster API's own, in a version that v1beta2 succeeds.
pub(crate) fn is_old(api_version: &str, kind: &str) -> bool {
    let version = api_version.rsplit('/').next().unwrap_or_default();
    let served = || go_types::served_versions(Kind::of(api_version, kind), Release::NEWEST);
    version != ApiVersion::V1Beta2.as_str() && served().is_some_and(|served| served.contains(&version))
}

/// At the first line that names v1beta1 of a group of Cluster API's own.
fn of_helm_template(name: &str, text: &str) -> Option<Finding> {
    let own = regex!(r#"(?:^|[\s"'])(?:(?:bootstrap|controlplane|addons|ipam)\.)?cluster\.x-k8s\.io/v1beta1"#);
    let line = 1 + text.lines().position(|line| own.is_match(line))?;
    let help = "run `helm template RELEASE CHART | kubectl capi-check migrate -f -`, make the edits of its diff here, \
        and prove them with `plan --chart CHART --base-ref HEAD`";
    let finding = Finding::new(&MIGRATION_NEEDS_PERSON, "this is a Helm template, which only Helm can read");
    Some(Finding {
        source: Some(Source { file: name.into(), line, column: 1, snippet: None }),
        ..finding.with_help(help)
    })
}
