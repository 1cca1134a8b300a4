//! Files that came as bytes, in a form or as the whole body.

use std::collections::{BTreeMap, HashSet};

use capi_check::{Inputs, Manifests};
use rayon::prelude::*;

use super::form::Part;
use crate::problem::Kind;
use crate::refusal::Refusal;

/// A set of files that a check may take.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Input {
    Files,
    Base,
    State,
    Delete,
    Previous,
}

impl Input {
    /// Of its part in a form, and of its field in a JSON request.
    pub fn name(self) -> &'static str {
        match self {
            Self::Files => "files",
            Self::Base => "base",
            Self::State => "state",
            Self::Delete => "delete",
            Self::Previous => "previous",
        }
    }
}

#[derive(Default)]
pub(crate) struct Uploads {
    sets: BTreeMap<Input, Vec<Manifests>>,
    /// Whether the body was one file, with no place for another.
    pub is_plain: bool,
}

impl Uploads {
    pub(super) fn of_plain(input: Input, filename: Option<String>, bytes: Vec<u8>) -> Result<Self, Refusal> {
        if is_blank(&bytes) {
            return Err(
                Kind::EmptyFile.because("the body is empty: send the manifests, as curl --data-binary @FILE does")
            );
        }
        let name = filename.as_deref().filter(|name| !name.is_empty()).unwrap_or("<body>");
        Ok(Self { sets: [(input, vec![Manifests::read(name, bytes)])].into(), is_plain: true })
    }

    pub(super) fn of_form(mut parts: Vec<Part>) -> Result<Self, Refusal> {
        parts.retain(|part| !is_unused_picker(part));
        let mut by_input: BTreeMap<Input, Vec<Part>> = BTreeMap::new();
        parts.into_iter().for_each(|part| by_input.entry(part.input).or_default().push(part));

        let (mut uploads, mut taken) = (Self::default(), HashSet::new());
        for (input, parts) in by_input {
            let labelled: Vec<_> = (1..).zip(parts).map(|(nth, part)| (label(&part, nth, &mut taken), part)).collect();
            let read: Vec<_> = labelled.into_par_iter().map(|(label, part)| read(&label, part)).collect();
            uploads.sets.insert(input, read.into_iter().collect::<Result<_, _>>()?);
        }
        Ok(uploads)
    }

    pub fn has(&self, input: Input) -> bool {
        self.sets.contains_key(&input)
    }

    /// Moves the files into `inputs`.
    pub fn fill(self, inputs: &mut Inputs) {
        for (input, files) in self.sets {
            let files = files.into_iter().collect();
            match input {
                Input::Files => inputs.files = files,
                Input::Base => inputs.base = Some(files),
                Input::State => inputs.state = files,
                Input::Delete => inputs.deleted = files,
                Input::Previous => inputs.previous = Some(files),
            }
        }
    }
}

/// A browser sends it as a file with no name. Swagger UI sends its sample of a string, or what a cancelled dialog left.
fn is_unused_picker(part: &Part) -> bool {
    matches!((part.filename.as_deref(), &*part.bytes), (Some(""), b"") | (None, b"string" | b"undefined"))
}

/// Clients send no folders, so old/shop.yaml and new/shop.yaml arrive under one name. Findings must tell them apart.
fn label(part: &Part, nth: usize, taken: &mut HashSet<String>) -> String {
    let input = part.input.name();
    match part.filename.as_deref() {
        None | Some("") => format!("<{input} {nth}>"),
        Some(name) if taken.insert(name.into()) => name.into(),
        Some(name) => format!("{name} ({input} {nth})"),
    }
}

/// A file that holds nothing is the work of a failed command, and would make all look new, or nothing change.
fn read(label: &str, part: Part) -> Result<Manifests, Refusal> {
    let Part { input, filename, bytes } = part;
    let (is_blank, name) = (is_blank(&bytes), input.name());
    let manifests = Manifests::read(label, bytes);
    // Among the files to apply, one that is broken or holds something else is a finding.
    let is_for_the_check = input == Input::Files && filename.is_some() && !is_blank;
    if is_for_the_check || !manifests.objects().is_empty() {
        return Ok(manifests);
    }
    let fault = manifests.faults().first().and_then(|fault| Some((fault.source.as_ref()?.line, &fault.message)));
    let cause = fault.map(|(line, message)| format!(" (line {line}: {message})")).unwrap_or_default();
    let kind = if fault.is_some() { Kind::UnusableInput } else { Kind::EmptyFile };
    Err(kind.because(match filename {
        Some(_) => format!(
            "{label} in {name} holds no Kubernetes object{cause}: check that the command which wrote it worked, or \
             leave it out"
        ),
        // Swagger UI sends this for a picker that was removed, but a failed command looks the same.
        None if is_blank => format!(
            "the part {name} is empty: check that the command which wrote it worked, or leave it out. In Swagger UI, \
             untick Send empty value under {name}"
        ),
        None => format!(
            "a part named {name} is a text that holds no Kubernetes object: pick a file for it, as curl -F \
             {name}=@FILE does, or leave it out"
        ),
    }))
}

/// Nothing but white space and a byte-order mark, in UTF-8 or UTF-16.
fn is_blank(bytes: &[u8]) -> bool {
    bytes.iter().all(|byte| byte.is_ascii_whitespace() || b"\0\xef\xbb\xbf\xfe\xff".contains(byte))
}
