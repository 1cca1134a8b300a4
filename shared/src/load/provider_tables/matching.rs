//! From the edited fields to their effects: for each, the first rule that fits.

use capi_check_schema::path::FieldPath;
use serde_json::Value;

use super::comparison::{Comparison, Pair, Side, is_among};
use super::fields::depth_in;
use crate::base::json::Json;
use crate::load::diff::{self, Difference};
use crate::load::model::KubernetesVersion;
use crate::load::request::providers::{FieldEdit, FieldEffect, FieldPattern, FieldRule, Holder};

/// One edited value, and what comes of it.
pub(crate) struct Consequence {
    pub holder: Holder,
    pub difference: Difference,
    /// `None` for a field of a spec that no rule fits.
    pub effect: Option<FieldEffect>,
    pub why: Option<String>,
}

impl Comparison<'_> {
    pub fn consequences(&self) -> Vec<Consequence> {
        let mut found = Vec::new();
        for (holder, pair) in &self.objects {
            for difference in diff::leaves(diff::between(&pair.old, &pair.new)) {
                found.extend(self.consequence(*holder, pair, difference));
            }
        }
        found
    }

    fn consequence(&self, holder: Holder, pair: &Pair, difference: Difference) -> Option<Consequence> {
        let path = &difference.path;
        if holder == Holder::Itself && self.is_filled(path, &pair.new, &pair.old) {
            return None;
        }
        let mut rules = self.table.rules.rules.iter();
        let Some(rule) = rules.find(|rule| self.fits(rule, holder, pair, path)) else {
            // The cluster's other fields are judged by its own table.
            let counts = holder != Holder::Cluster && path.starts_with(&FieldPath::of("spec"));
            return counts.then_some(Consequence { holder, difference, effect: None, why: None });
        };
        let is_own = |own: &Pair| path.get(&own.old).is_some() && path.get(&own.new).is_some();
        if rule.unless_overridden && self.objects.get(&Holder::Itself).is_some_and(is_own) {
            return None;
        }
        let replaces = matches!(rule.effect, FieldEffect::Replace | FieldEffect::ReplaceSome);
        let (effect, why) = match self.doubt(rule) {
            Some(doubt) => (FieldEffect::Unknown, Some(doubt)),
            None if replaces && self.holds(Side::New, &self.table.rules.replaces_only_if) == Some(false) => {
                (FieldEffect::FutureNodes, Some("the pool is set up so that its provider replaces no node".into()))
            }
            None => (rule.effect, rule.why.clone()),
        };
        Some(Consequence { holder, difference, effect: Some(effect), why })
    }

    /// Whether `path` is in a field that the provider fills, and that `object` leaves to it, while `other` has what
    /// the provider may have put there.
    fn is_filled(&self, path: &FieldPath, object: &Value, other: &Value) -> bool {
        let value = path.get(other).and_then(Value::as_str);
        let fits = |form: &String| value.is_none_or(|value| may_be_generated(form, &other["metadata"], value));
        let is_left_out = |field: &FieldPattern| {
            depth_in(field, Holder::Itself, path).is_some_and(|depth| cut(path, depth).get(object).is_none())
                && self.table.rules.filled_with.get(field).is_none_or(|forms| forms.iter().any(fits))
        };
        self.table.rules.filled.iter().any(is_left_out)
    }

    /// Whether nothing that is known rules it out.
    fn fits(&self, rule: &FieldRule, holder: Holder, pair: &Pair, path: &FieldPath) -> bool {
        capi_check_go::budget::step();
        let is_edit = |field: &FieldPattern| {
            let Some(depth) = depth_in(field, holder, path) else { return false };
            let [old, new] = [&pair.old, &pair.new].map(|it| cut(path, depth).get(it).unwrap_or(&Value::Null));
            (rule.edits.is_empty() || rule.edits.iter().any(|edit| is_such(*edit, old, new)))
                && (rule.from.is_empty() || is_among(old, &rule.from))
                && (rule.to.is_empty() || is_among(new, &rule.to))
        };
        rule.fields.iter().any(is_edit)
            && self.holds(side_of(rule), &rule.when) != Some(false)
            && self.is_in_release(rule) != Some(false)
            && (rule.effect != FieldEffect::Refused || !self.may_be_stored_already(rule, pair, path))
    }

    /// A webhook compares typed values, in which an absent field is a zero or has been filled.
    fn may_be_stored_already(&self, rule: &FieldRule, pair: &Pair, path: &FieldPath) -> bool {
        let is_zero = |value: Option<&Value>| {
            value.is_none_or(|it| *it == false || *it == 0 || it.as_object().is_some_and(|fields| fields.is_empty()))
        };
        let is_about_presence = rule.edits.contains(&FieldEdit::Added) || rule.edits == [FieldEdit::Removed];
        (is_zero(path.get(&pair.old)) && is_zero(path.get(&pair.new)) && !is_about_presence)
            || self.is_filled(path, &pair.old, &pair.new)
    }

    fn is_in_release(&self, rule: &FieldRule) -> Option<bool> {
        rule.since.as_ref().map_or(Some(true), |since| self.table.has_reached(since))
    }

    /// Why a rule that fits may not hold.
    fn doubt(&self, rule: &FieldRule) -> Option<String> {
        let (table, kind) = (&self.table, &self.table.rules.kind);
        let own = self.objects.get(&Holder::Itself).filter(|own| own.is_seen);
        let versions = own.map(|own| [&own.old, &own.new].map(|it| it.str_at("apiVersion")));
        let replaces = matches!(rule.effect, FieldEffect::Replace | FieldEffect::ReplaceSome);
        let is_open = self.holds(side_of(rule), &rule.when).is_none()
            || (replaces && self.holds(Side::New, &table.rules.replaces_only_if).is_none());
        match versions {
            Some([old, new]) if old != new => {
                Some(format!("only its provider can compare a {kind} across API versions"))
            }
            Some([_, new]) if !table.holds_for(new) => Some(format!("there are no rules for the {kind} of {new}")),
            // A refusal that is lifted costs a failed check, and one that is missed costs a failed apply.
            _ if let Some(doubt) = table.doubt_of_release().filter(|_| rule.effect != FieldEffect::Refused) => {
                Some(doubt)
            }
            _ if self.is_in_release(rule).is_none() => Some(format!(
                "it hinges on the release of {}; add its Provider object to settle this",
                table.provider.name
            )),
            _ if is_open => {
                let unseen = self.objects.values().find(|pair| !pair.is_seen);
                let kind = unseen.map_or("infrastructure cluster", |pair| pair.new.str_at("kind"));
                Some(format!("it hinges on the {kind}, which is not in the input; add it to settle this"))
            }
            _ => None,
        }
    }
}

/// A form is matched up to its `*`, or up to a part of the object's identity that is not known.
fn may_be_generated(form: &str, metadata: &Value, value: &str) -> bool {
    let known = |field: &str| metadata[field].as_str().filter(|it| !it.is_empty()).unwrap_or("*");
    let wanted = form.replace("NAMESPACE", known("namespace")).replace("NAME", known("name"));
    wanted.split_once('*').map_or(value == wanted, |(start, _)| value.starts_with(start))
}

fn side_of(rule: &FieldRule) -> Side {
    if rule.effect == FieldEffect::Refused { Side::Old } else { Side::New }
}

fn cut(path: &FieldPath, depth: usize) -> FieldPath {
    path.steps().iter().take(depth).cloned().collect()
}

fn is_such(edit: FieldEdit, old: &Value, new: &Value) -> bool {
    let numbers = |value: &Value| Some(KubernetesVersion::parse_tolerant(value.as_str()?)?.numbers());
    let minor = |(major, minor, _): (u64, u64, u64)| (major, minor);
    match (edit, numbers(old).zip(numbers(new))) {
        (FieldEdit::Added, _) => old.is_null(),
        (FieldEdit::Removed, _) => new.is_null(),
        (FieldEdit::Changed, _) => !old.is_null() && !new.is_null(),
        (FieldEdit::Recased, _) => {
            old.as_str().zip(new.as_str()).is_some_and(|(old, new)| old.eq_ignore_ascii_case(new))
        }
        (_, None) => false,
        (FieldEdit::Higher, Some((old, new))) => new > old,
        (FieldEdit::Lower, Some((old, new))) => new < old,
        (FieldEdit::SameMinor, Some((old, new))) => minor(new) == minor(old),
        (FieldEdit::HigherMinor, Some((old, new))) => minor(new) > minor(old),
        (FieldEdit::LowerMinor, Some((old, new))) => minor(new) < minor(old),
        (FieldEdit::SkipsMinor, Some((old, new))) => minor(new) > (old.0, old.1.saturating_add(1)),
    }
}
