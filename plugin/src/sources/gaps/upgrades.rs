//! What the upgrade of a release does, and `helm template` does not show.

use std::collections::HashMap;

use capi_check::gitops::ApplierKind;
use capi_check::report::NotRendered;
use regex::regex;
use serde_json::Value;

use super::texts;
use crate::files::folder::CHART;
use crate::sources::part::{Maker, Part};
use crate::sources::side::Side;
use crate::sources::tree::Authored;

const GROUP: &str = "cluster.x-k8s.io";

pub(super) fn changes(new: &Side, base: &Side) -> Vec<NotRendered> {
    let mut gaps = Vec::new();
    for (now, then) in new.sources.iter().zip(&base.sources) {
        let old: HashMap<_, _> = then.parts.iter().filter(|it| is_release(it)).map(|it| (&it.key, it)).collect();
        for part in now.parts.iter().filter(|it| is_release(it)) {
            let is_vouched_for = part.applied_by.as_deref().is_some_and(|it| new.recipe.exclusions.has_object(it));
            let is_upgraded = |old: &&&Part| old.text != part.text || texts(old.inputs()) != texts(part.inputs());
            if let Some(old) = old.get(&part.key).filter(is_upgraded).filter(|_| !is_vouched_for) {
                gaps.extend([renamed_chart(part, old), revision(part), new_lookup(part, old), hook(part)]);
            }
        }
    }
    gaps.into_iter().flatten().collect()
}

fn applier(part: &Part) -> Option<ApplierKind> {
    part.applied_by.as_deref().and_then(ApplierKind::of)
}

fn is_release(part: &Part) -> bool {
    matches!(part.maker, Maker::Helm { .. }) || applier(part) == Some(ApplierKind::HelmRelease)
}

/// Argo CD runs `helm template` too.
fn is_only_templated(part: &Part) -> bool {
    applier(part) == Some(ApplierKind::Application)
}

fn makes_clusters(part: &Part) -> bool {
    part.objects().any(|(_, object)| object.api_version().contains(GROUP))
}

/// The lines of the templates of Cluster API's objects, and of the helpers that those may call.
fn template_lines(part: &Part) -> impl Iterator<Item = (&Authored, usize, &str)> {
    let is_helper = |file: &Authored| file.place.extension().is_some_and(|it| it == "tpl");
    let is_live = makes_clusters(part) && !is_only_templated(part);
    let files = templates(part).filter(move |file| is_live && (file.text.contains(GROUP) || is_helper(file)));
    files.flat_map(|file| file.text.lines().enumerate().map(move |(at, line)| (file, at + 1, line.trim())))
}

fn templates(part: &Part) -> impl Iterator<Item = &Authored> {
    part.own_inputs().iter().filter(|file| file.place.iter().any(|name| name == "templates"))
}

fn gap(file: &Authored, line: usize, what: &str, help: &str) -> NotRendered {
    NotRendered { file: file.name.clone(), line, message: format!("{} {what}", file.name), help: help.into() }
}

fn renamed_chart(part: &Part, old: &Part) -> Option<NotRendered> {
    let release = part.applied_by.as_deref().filter(|_| applier(part) == Some(ApplierKind::HelmRelease))?;
    let [now, then] = [part, old].map(|it| it.own_inputs().iter().find(|file| file.place.ends_with(CHART)));
    let name = |file: &Authored| serde_saphyr::from_str::<Value>(&file.text).ok().map(|it| it["name"].clone());
    let (now, then) = (now?, then?);
    let stays = release.parse()["spec"]["upgrade"]["chartNameChangeStrategy"] == "InPlaceUpdate";
    if stays || name(now) == name(then) || !makes_clusters(old) {
        return None;
    }
    let line = now.text.lines().position(|line| line.starts_with("name:")).map_or(1, |at| at + 1);
    let what = format!("has another name, so Flux first uninstalls HelmRelease {}", release.name());
    Some(gap(now, line, &what, "keep the chart's name, or set upgrade.chartNameChangeStrategy to InPlaceUpdate"))
}

/// It is 1 on both sides here, and goes up with each upgrade.
fn revision(part: &Part) -> Option<NotRendered> {
    let is_label = |line: &str| regex!(r"(?i)^[\w./-]*revision: ").is_match(line);
    let (file, line, _) = template_lines(part).find(|(.., it)| it.contains(".Release.Revision") && !is_label(it))?;
    let help = "name what must change after a hash of its content";
    Some(gap(file, line, "uses .Release.Revision, which this upgrade changes", help))
}

/// It finds nothing here.
fn new_lookup(part: &Part, old: &Part) -> Option<NotRendered> {
    let calls = |line: &str| regex!(r#"\blookup +["$.(]"#).is_match(line);
    let known: Vec<_> = template_lines(old).map(|(.., line)| line).filter(|line| calls(line)).collect();
    let (file, line, _) = template_lines(part).find(|(.., it)| calls(it) && !known.contains(it))?;
    let help = "plan the output of helm template --dry-run=server against the cluster";
    Some(gap(file, line, "has a new lookup, whose answer is in the cluster", help))
}

/// Hooks are left out of the output. Before one runs, the object of its name is deleted.
fn hook(part: &Part) -> Option<NotRendered> {
    let runs = match is_only_templated(part) {
        true => regex!(r#"helm\.sh/hook"?:.*(upgrade|install)"#),
        false => regex!(r#"helm\.sh/hook"?:.*upgrade"#),
    };
    let has_machines = regex!(r#"(?m)^kind: "?(Cluster|\w+ControlPlane|Machine(Deployment|Pool|Set)?)\b"#);
    templates(part).find_map(|file| {
        let mut documents = file.text.split("\n---").filter(|it| it.contains(GROUP) && has_machines.is_match(it));
        let annotation = documents.find_map(|document| runs.find(document))?.as_str().trim_end();
        let line = file.text.lines().position(|line| line.contains(annotation)).map_or(1, |at| at + 1);
        let what = "makes an owner of Machines as a hook, which this upgrade deletes and makes anew";
        Some(gap(file, line, what, "take its helm.sh/hook annotation away"))
    })
}
