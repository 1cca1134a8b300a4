//! Putting values for `${NAME}`, and remembering where each came from.

mod expand;
pub(super) mod read;

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Result, bail};
use capi_check::sops;
use regex::regex;

use super::tree::Tree;
use expand::{Fault, Lookup};

/// Where the values of variables come from. Later ones win.
#[derive(Clone, Debug, Default)]
pub(crate) struct Variables {
    pub files: Vec<PathBuf>,
    pub given: Vec<(String, String)>,
}

pub(super) type Values = BTreeMap<String, Variable>;

#[derive(Clone)]
pub(super) struct Variable {
    pub value: String,
    /// The file and line that set it.
    pub origin: Option<(String, usize)>,
    pub is_secret: bool,
}

/// What becomes of a variable that has no value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Missing {
    /// It takes its default, or else is an error.
    Fails,
    /// It takes its default, or else stays.
    Defaults,
    /// It stays, since some values are out of sight.
    Stays,
}

/// How a text with values came from one with variables.
#[derive(Default)]
pub(super) struct Substitutions {
    /// For each line, the number of the line that it was made from.
    pub lines: Vec<usize>,
    pub uses: Vec<Use>,
}

pub(super) struct Use {
    /// In the text with variables.
    pub line: usize,
    pub name: String,
    pub variable: Variable,
}

/// Values for texts whose other placeholders stay.
pub(crate) struct KnownValues(Option<Values>);

impl KnownValues {
    pub fn put_in(&self, text: &str) -> String {
        let substituted = self.0.as_ref().and_then(|values| substitute("", text, values, Missing::Defaults).ok());
        substituted.map_or_else(|| text.into(), |(text, _)| text)
    }

    pub fn secrets(&self) -> Vec<String> {
        self.0.iter().flat_map(Values::values).filter(|it| it.is_secret).map(|it| it.value.clone()).collect()
    }
}

impl Variables {
    pub fn known(&self) -> Result<KnownValues> {
        self.read(Tree::Given).map(KnownValues)
    }

    /// `None` when no variable is asked for, and `${NAME}` is text like any other.
    pub(super) fn read(&self, tree: Tree) -> Result<Option<Values>> {
        if self.files.is_empty() && self.given.is_empty() {
            return Ok(None);
        }
        let mut values = Values::new();
        for place in self.files.iter().map(|path| tree.locate(path)) {
            if place.exists() || !matches!(tree, Tree::Commit(_)) {
                values.extend(read::file(&place, &tree.name_of(&place))?);
            }
        }
        values.extend(self.given.iter().map(|(name, value)| (name.clone(), Variable::new(name, value.clone()))));
        Ok(Some(values))
    }
}

impl Variable {
    pub fn new(name: &str, value: String) -> Self {
        // Ciphertext has commas and brackets, which would break the YAML around it.
        if sops::is_one_value(&value) {
            return Self { value: sops::stand_in(&value), origin: None, is_secret: false };
        }
        let is_secret = regex!(r"(?i)(password|passwd|secret|token|credentials?|secret_\w*key)(_b64)?$").is_match(name);
        Self { value, origin: None, is_secret }
    }

    pub fn written(self, file: &str, line: Option<usize>) -> Self {
        Self { origin: line.map(|line| (file.into(), line)), ..self }
    }
}

/// `name` is what errors call the text.
pub(super) fn substitute(name: &str, text: &str, values: &Values, missing: Missing) -> Result<(String, Substitutions)> {
    let (mut result, mut made, mut number) = (String::new(), Substitutions::default(), 0);
    for document in documents(text) {
        let is_exempt = regex!(r#"kustomize\.toolkit\.fluxcd\.io/substitute"?: *["']?disabled"#).is_match(document);
        for line in document.split_inclusive('\n') {
            number += 1;
            let mut look_up = |name: &str| match values.get(name) {
                Some(variable) => {
                    made.uses.push(Use { line: number, name: name.into(), variable: variable.clone() });
                    Lookup::Value(&variable.value)
                }
                None if missing == Missing::Stays => Lookup::Unknown,
                None => Lookup::Unset,
            };
            let (expanded, fault) = if is_exempt { (line.into(), None) } else { expand::line(line, &mut look_up) };
            match fault {
                _ if line.trim_start().starts_with('#') => {}
                // Left as it is, a variable that has a value would hide a change to that.
                Some(_) if missing != Missing::Fails && !mentions(&expanded, values) => {}
                Some(Fault::Unset(_)) if missing != Missing::Fails => {}
                Some(Fault::Unset(variable)) => {
                    bail!(
                        "{name}:{number}: {variable} is not set\nGive it with --var or --vars-from, or write $${{{variable}}} for a shell."
                    )
                }
                Some(Fault::Unsupported) => {
                    bail!(
                        "{name}:{number}: this form of ${{…}} is not supported\nWrite $${{…}} for a shell, or use --flux, or run clusterctl with --render."
                    )
                }
                None => {}
            }
            made.lines.extend(expanded.split_inclusive('\n').map(|_| number));
            result += &expanded;
        }
    }
    Ok((result, made))
}

fn mentions(text: &str, values: &Values) -> bool {
    regex!(r"\$\{#?([[:word:]]+)").captures_iter(text).any(|found| values.contains_key(&found[1]))
}

fn documents(text: &str) -> impl Iterator<Item = &str> {
    let starts: Vec<_> = regex!(r"(?m)^---").find_iter(text).map(|marker| marker.start()).collect();
    let ends = starts.clone().into_iter().chain([text.len()]);
    [0].into_iter().chain(starts).zip(ends).map(|(start, end)| &text[start..end])
}
