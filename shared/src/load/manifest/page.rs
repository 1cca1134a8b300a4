//! One page of a list, as an API server sends it.

use std::sync::Arc;

use super::file::{Document, File, Form};
use super::header::Header;
use super::{Object, contents, raw};

/// A list of one kind, or a part of one.
pub struct Page {
    /// As they are stored.
    pub objects: Vec<Arc<Object>>,
    /// Empty on the last page.
    pub continue_token: String,
    /// Where a watch goes on from.
    pub resource_version: String,
    /// The objects on later pages, when the server says.
    pub remaining: u64,
}

impl Page {
    /// `None` unless the bytes are a list whose every item can be read.
    pub fn read(bytes: Vec<u8>) -> Option<Self> {
        let file = Arc::new(File::new("", String::from_utf8(bytes).ok()?));
        let document = Arc::new(Document::new(file, Form::Json));
        let header: Header = serde_json::from_str(document.json()).ok()?;
        let metadata = header.metadata.as_ref()?;
        let text = |json: Option<&str>| json.and_then(raw::string).unwrap_or_default().into_owned();
        let (continue_token, resource_version) = (text(metadata.continue_token), text(metadata.resource_version));
        let remaining = metadata.remaining.and_then(|count| count.parse().ok()).unwrap_or_default();

        let (is_list, count) = (text(header.kind).ends_with("List"), header.items.len());
        let objects = contents::of(&document, document.json(), header).manifests.objects;
        (is_list && objects.len() == count).then_some(Self { objects, continue_token, resource_version, remaining })
    }
}
