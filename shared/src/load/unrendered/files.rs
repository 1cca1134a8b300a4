//! Kustomizations, and files without objects. Their names are only labels, so the two sides are paired in order.

use serde_json::Value;

use super::change::HELP;
use crate::base::json::Json;
use crate::load::manifest::{Manifests, Object, Objectless};
use crate::load::request::Inputs;
use crate::report::NotRendered;

const KUSTOMIZE_GROUP: &str = "kustomize.config.k8s.io";
const LISTING_FIELDS: [&str; 4] = ["apiVersion", "kind", "metadata", "resources"];

/// Values, a kustomization with no `kind` and the output of a failed command look alike.
pub(super) fn without_objects(inputs: &Inputs) -> Vec<NotRendered> {
    let nothing = &Manifests::default();
    let (new, old) = (&inputs.files, inputs.past().unwrap_or(nothing));
    let pairs = [(new, old), (old, new), (&inputs.state, nothing), (&inputs.deleted, nothing)];
    let gap = |file: &Objectless| NotRendered {
        file: file.name.clone(),
        line: 1,
        message: format!("{} holds no Kubernetes object, and nothing was rendered with it", file.name),
        help: format!("check that the command which wrote it worked. For values or a kustomization, {HELP}"),
    };
    pairs.into_iter().flat_map(|(side, other)| unexplained(side, other)).map(gap).collect()
}

fn unexplained<'a>(side: &'a Manifests, other: &'a Manifests) -> impl Iterator<Item = &'a Objectless> {
    let counts = move |(at, file): &(usize, &Objectless)| {
        // One empty file is how a request says that there is none.
        if file.digest.is_none() {
            return !side.objects().is_empty();
        }
        let is_unchanged = other.objectless().get(*at).is_some_and(|twin| twin.digest == file.digest);
        !is_unchanged || file.name.to_lowercase().contains("kustomization")
    };
    side.objectless().iter().enumerate().filter(counts).map(|(_, file)| file)
}

/// Reading the files is building a kustomization only if that lists them, and does so as before.
pub(super) fn kustomizations(inputs: &Inputs, prunes: bool) -> Vec<NotRendered> {
    let (new, old) = (parsed(&inputs.files), inputs.past().map(parsed).unwrap_or_default());
    let edited = new.iter().zip(&old).filter(|((_, now), (_, then))| now != then).map(|(now, _)| now);
    let removed = old.iter().skip(new.len()).filter(|_| prunes);
    // A build drops the files that it does not list.
    let added = new.iter().skip(old.len()).filter(|_| prunes && inputs.past().is_some());
    let transforming = new.iter().chain(&old).filter(|(_, content)| !only_lists(content));
    let gap = |(kustomization, _): &(&Object, Value)| NotRendered {
        file: kustomization.file_name().into(),
        line: 1,
        message: format!("{} was not built, and its files were read as they are", kustomization.file_name()),
        help: HELP.into(),
    };
    edited.chain(removed).chain(added).chain(transforming).map(gap).collect()
}

fn parsed(side: &Manifests) -> Vec<(&Object, Value)> {
    let found = side.objects().iter().filter(|object| object.group_kind().group == KUSTOMIZE_GROUP);
    found.map(|object| (&**object, object.parse())).collect()
}

fn only_lists(kustomization: &Value) -> bool {
    let is_remote = |resource: &str| resource.contains(':') || resource.starts_with("github.com/");
    let mut fields = kustomization.as_object().into_iter().flatten();
    fields.all(|(name, _)| LISTING_FIELDS.contains(&name.as_str()))
        && !kustomization.items_at("resources").iter().filter_map(Value::as_str).any(is_remote)
}
