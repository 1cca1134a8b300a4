//! One file for each output format. Each returns text, and none prints.

pub(super) mod data;
pub(super) mod html;
pub(super) mod junit;
pub(super) mod markdown;
pub(super) mod sarif;
pub(super) mod text;
