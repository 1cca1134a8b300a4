//! What "the same result" means: a sum of all that counts in an outcome.
//!
//! Structs are taken apart without `..`, so a new field does not compile until it is counted or passed over.

use std::collections::BTreeMap;

use serde_json::Value;
use sha2::{Digest, Sha256};
use similar::{Algorithm, ChangeTag, capture_diff_slices};

use super::Names;
use crate::report::{Cause, Change, Hosted, Machine, Memo, Outcome, Owner, Pool, Progress, Reason, Update, Wait};

/// A group is shown by its first Cluster, so no author may be able to give another result the same sum.
pub(super) type Sum = [u8; 32];

/// A list of at most this much JSON is read whole, and not by the items that differ.
const SHORT_LIST: usize = 60;

struct Summer<'a> {
    cluster: &'a str,
    names: &'a Names<'a>,
    /// The sums of long edits that do not name their Cluster.
    memo: &'a Memo<Sum>,
    hasher: Sha256,
}

pub(super) fn of(outcome: &Outcome, memo: &Memo<Sum>) -> Sum {
    let names = Names::of([(outcome.namespace, outcome.name)]);
    Summer { cluster: outcome.name, names: &names, memo, hasher: Sha256::new() }.apart(|sum| {
        sum.fact(outcome.is_deleted);
        let is_due = |pool: &Pool| pool.machines.iter().any(|machine| machine.scheduled_for.is_some());
        sum.each(outcome.pools.iter().filter(|pool| pool.is_affected() || is_due(pool)), Summer::pool);
        sum.each(outcome.other_updates(), Summer::update);
    })
}

impl Summer<'_> {
    fn pool(&mut self, pool: &Pool) {
        self.words([pool.kind, pool.role().unwrap_or(pool.name)]);
        self.each(pool.owner, Self::owner);
        let fate = |machine: &Machine| {
            let Machine {
                namespace: _,
                name: _,
                cluster: _,
                owner: _,
                action,
                reasons: _,
                scheduled_for,
                above_minimum,
                update_in_place,
            } = machine;
            (*action, scheduled_for.is_some(), *above_minimum, *update_in_place)
        };
        // Machines come in the order of their names, which are drawn by lot.
        let mut counts: BTreeMap<_, usize> = BTreeMap::new();
        for run in pool.machines.chunk_by(|a, b| fate(a) == fate(b) && a.reasons == b.reasons) {
            let why = run[0].is_touched().then(|| self.apart(|sum| sum.each(&run[0].reasons, Self::reason)));
            *counts.entry((fate(run[0]), why)).or_default() += run.len();
        }
        self.each(counts, |sum, ((fate, why), count)| {
            sum.fact((fate, count));
            sum.each(why, |sum, why| sum.hasher.update(why));
        });
    }

    fn owner(&mut self, owner: &Owner) {
        let Owner { namespace: _, cluster: _, kind: _, name: _, role: _, create, pace, autoscaled, hosted, progress } =
            owner;
        self.fact((create, pace, autoscaled));
        self.each(hosted, |sum, Hosted { effect, reasons }| {
            sum.fact(effect);
            sum.each(reasons, Self::reason);
        });
        self.each(progress, |sum, Progress { replicas, up_to_date, starting, outdated, deleting, unknown, waits }| {
            sum.fact((replicas, up_to_date, starting, outdated, deleting, unknown));
            sum.each(waits, |sum, Wait { on, message, machine, reported, since, released_by }| {
                sum.fact((on, since));
                sum.words([message, released_by]);
                sum.words(machine);
                sum.words(reported);
            });
        });
    }

    fn reason(&mut self, Reason { code, message, help, preexisting, changes }: &Reason) {
        self.fact((code, preexisting));
        self.words([message].into_iter().chain(help));
        self.each(changes, Self::change);
    }

    fn update(&mut self, Update { object, action, cluster: _, role: _, changes }: &Update) {
        self.fact((&object.kind, action));
        self.words([&object.name]);
        self.each(changes, Self::change);
    }

    fn change(&mut self, change: &Change) {
        let Change { path, from, to, from_index: _, to_index: _, cause } = change;
        let of_values = || self.apart(|sum| sum.values(change));
        let has_name = |text: &str| text.contains(self.cluster);
        let may_name_it = from.iter().chain(to).any(|it| it.has_text(has_name)) || change.decoded().is_some();
        let values = if may_name_it { of_values() } else { self.memo.of(path, from, to, of_values) };
        self.hasher.update(values);
        self.words([path]);
        let unknown = Cause::default();
        let Cause { template, patch, extension, variables, source: _ } = cause.as_ref().unwrap_or(&unknown);
        self.words(patch);
        self.words(extension);
        self.words(variables);
        // A patch writes the same over any template.
        self.words(template.iter().filter(|_| patch.is_none()));
    }

    /// Of a text of several lines or a long list, only what differs counts.
    fn values(&mut self, change: &Change) {
        let has_lines = |text: &str| text.trim_end_matches('\n').contains('\n');
        let is_long = |list: &Value| list.to_string().len() > SHORT_LIST;
        if let Some([old, new]) = change.decoded() {
            self.fact("decoded");
            return self.differing(&lines(&old), &lines(&new));
        }
        match (change.from.as_deref(), change.to.as_deref()) {
            (Some(Value::String(old)), Some(Value::String(new))) if has_lines(old) || has_lines(new) => {
                self.fact("lines");
                self.differing(&lines(old), &lines(new));
            }
            (Some(from @ Value::Array(old)), Some(to @ Value::Array(new)))
                if !change.is_reordering() && (is_long(from) || is_long(to)) =>
            {
                self.fact("items");
                let [old, new] = [old, new].map(|items| items.iter().map(Value::to_string).collect::<Vec<_>>());
                self.differing(&old, &new);
            }
            (from, to) => {
                self.fact("whole");
                self.each(from, Self::value);
                self.each(to, Self::value);
            }
        }
    }

    fn value(&mut self, value: &Value) {
        match value {
            Value::String(text) => {
                self.fact("text");
                self.words([text]);
            }
            Value::Array(items) => {
                self.fact("list");
                self.each(items, Self::value);
            }
            Value::Object(fields) => {
                self.fact("map");
                self.words(fields.keys());
                self.each(fields.values(), Self::value);
            }
            Value::Null | Value::Bool(_) | Value::Number(_) => self.fact(value),
        }
    }

    fn differing<T: AsRef<str>>(&mut self, old: &[T], new: &[T]) {
        let [old, new] = [old, new].map(|parts| parts.iter().map(AsRef::as_ref).collect::<Vec<&str>>());
        let runs = capture_diff_slices(Algorithm::Myers, &old, &new);
        let parts = runs.iter().flat_map(|run| run.iter_changes(&old, &new));
        self.each(parts.filter(|part| part.tag() != ChangeTag::Equal), |sum, part| {
            sum.fact(part.tag() == ChangeTag::Insert);
            sum.words([part.value()]);
        });
    }

    /// Texts in which the Cluster's own name does not count.
    fn words<T: AsRef<str>>(&mut self, texts: impl IntoIterator<Item = T>) {
        self.each(texts, |sum, text| {
            let text = text.as_ref();
            // With a NUL of its own, a text could pass for one from which a name was taken.
            let masked = (text.contains(sum.cluster) && !text.contains('\0')).then(|| sum.names.mask(text));
            let masked = masked.as_deref().filter(|masked| *masked != text);
            sum.hasher.update([u8::from(masked.is_some())]);
            sum.bytes(masked.unwrap_or(text).as_bytes());
        });
    }

    fn fact(&mut self, fact: impl serde::Serialize) {
        self.bytes(&serde_json::to_vec(&fact).expect("a report's parts are JSON"));
    }

    fn bytes(&mut self, bytes: &[u8]) {
        self.hasher.update(bytes.len().to_le_bytes());
        self.hasher.update(bytes);
    }

    /// Marks each item and the end, so that no two lists run together.
    fn each<T>(&mut self, items: impl IntoIterator<Item = T>, add: impl Fn(&mut Self, T)) {
        for item in items {
            self.hasher.update([1]);
            add(self, item);
        }
        self.hasher.update([0]);
    }

    /// The sum of only what `add` adds.
    fn apart(&self, add: impl FnOnce(&mut Self)) -> Sum {
        let mut part = Self { hasher: Sha256::new(), ..*self };
        add(&mut part);
        part.hasher.finalize().into()
    }
}

fn lines(text: &str) -> Vec<&str> {
    text.split_inclusive('\n').collect()
}
