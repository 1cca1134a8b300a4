//! Encrypted values that change, and that a chart does more with than copy.

use std::collections::HashSet;

use capi_check::report::NotRendered;
use data_encoding::BASE64;

use super::bears_on_clusters;
use crate::sources::side::Side;

/// A copy is judged where it lands. Of any other use, such as a condition, the output shows nothing.
pub(super) fn changes(new: &Side, base: &Side) -> Vec<NotRendered> {
    let old: HashSet<_> = base.parts().flat_map(|part| &part.encrypted).collect();
    let mut gaps = Vec::new();
    for part in new.parts().filter(|part| !part.encrypted.is_empty()) {
        let output = part.text.as_deref().unwrap_or_default();
        let is_copied = |value: &str| {
            !value.ends_with("type:bool]")
                && (output.contains(value) || output.contains(&BASE64.encode(value.as_bytes())))
        };
        let hidden = part.encrypted.iter().find(|value| !old.contains(value) && !is_copied(value));
        let Some(value) = hidden.filter(|_| part.inputs().iter().any(|file| bears_on_clusters(&file.text))) else {
            continue;
        };
        let written = part.inputs().iter().find_map(|file| {
            Some((file.name.clone(), 1 + file.text.lines().position(|line| line.contains(&**value))?))
        });
        let (file, line) = written.unwrap_or_else(|| (part.name.clone(), 1));
        gaps.push(NotRendered {
            message: format!("an encrypted value changes in {file}, and nothing shows what its chart makes of it"),
            help: "decrypt the values on both sides with --render, or review the change by hand".into(),
            file,
            line,
        });
    }
    gaps
}
