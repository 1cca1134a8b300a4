//! What one template may cost. `docs/templates.md` states these numbers.

use std::cell::Cell;

use super::error::{Fault, Outcome};

const MIB: usize = 1 << 20;

pub(super) const TEMPLATE_BYTES: usize = 256 << 10;
/// Blocks and parentheses inside one another, in the source.
pub(super) const NESTING: usize = 100;
/// Distinct variable names in scope at once.
pub(super) const VARIABLES: usize = 1000;
/// Blocks, parentheses and `template` calls in progress at once.
pub(super) const CALL_DEPTH: usize = 150;
/// The width or precision of a `printf` verb.
pub(super) const FIELD_WIDTH: usize = 10_000;
const VALUE_DEPTH: usize = 100;
const TEXT_BYTES: usize = 4 * MIB;
const LIST_ITEMS: usize = 100_000;
const STEPS: usize = 1_000_000;
const HANDLED_BYTES: usize = 64 * MIB;

/// The work that one execution has done.
#[derive(Default)]
pub(super) struct Budget {
    steps: Cell<usize>,
    bytes: Cell<usize>,
}

impl Budget {
    /// Counts actions, operands, loop turns and values visited.
    pub(super) fn steps(&self, count: usize) -> Outcome<()> {
        crate::budget::step();
        self.steps.set(self.steps.get().saturating_add(count));
        within(self.steps.get(), STEPS, || format!("the template takes more than {STEPS} steps"))
    }

    /// Counts text that is scanned or built, and memory that is copied.
    pub(super) fn bytes(&self, count: usize) -> Outcome<()> {
        self.bytes.set(self.bytes.get().saturating_add(count));
        within(self.bytes.get(), HANDLED_BYTES, || {
            format!("the template handles more than {} MiB of values", HANDLED_BYTES / MIB)
        })
    }

    /// All the work so far, in steps.
    pub(super) fn spent(&self) -> usize {
        self.steps.get().saturating_add(self.bytes.get() / (HANDLED_BYTES / STEPS))
    }

    /// Counts the copying of list items.
    pub(super) fn items(&self, count: usize) -> Outcome<()> {
        self.bytes(count.saturating_mul(16))
    }

    /// Counts one value in a recursive walk, which a dict that contains itself would never end.
    pub(super) fn visit(&self, depth: usize) -> Outcome<()> {
        self.steps(1)?;
        within(depth, VALUE_DEPTH, || format!("a value contains itself, or is nested more than {VALUE_DEPTH} deep"))
    }
}

pub(super) fn check_text(bytes: usize) -> Outcome<()> {
    within(bytes, TEXT_BYTES, || format!("the output or a string is longer than {} MiB", TEXT_BYTES / MIB))
}

pub(super) fn check_list(items: usize) -> Outcome<()> {
    within(items, LIST_ITEMS, || format!("a list has more than {LIST_ITEMS} items"))
}

pub(super) fn within(amount: usize, limit: usize, message: impl FnOnce() -> String) -> Outcome<()> {
    if amount > limit { Err(Fault::limit(message())) } else { Ok(()) }
}
