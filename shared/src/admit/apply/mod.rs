//! What the API server would store: merging, conversion, pruning and defaults.

pub(crate) mod appliers;
mod attempt;
mod batch;
pub(crate) mod cascade;
mod client_side;
mod current;
pub(crate) mod dry_run;
mod encrypted;
mod endpoint;
mod hints;
mod metadata;
mod mode;
mod order;
pub(crate) mod prune;
mod server;
mod server_side;
mod spelling;
mod stored;
#[cfg(test)]
mod tests;
mod tried_manifest;
mod unowned;

pub(crate) use batch::{Applied, all, all_by, assume};
pub(crate) use current::Current;
pub(crate) use metadata::last_applied;
pub(crate) use mode::Mode;
pub(crate) use order::stop_at_refusals;
pub(crate) use server::{ApiServer, Write};
pub(crate) use server_side::Takeover;
pub(crate) use stored::AppliedObject;
pub(crate) use unowned::if_all_fields_were_owned;
