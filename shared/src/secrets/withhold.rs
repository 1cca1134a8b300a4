//! Putting tokens in place of secrets and their copies.

use std::borrow::Cow;

use capi_check_schema::withheld::{MASK_START, Salt, is_withheld, tokens_in};
use data_encoding::BASE64;
use serde_json::Value;

use super::derived::{Stencil, Stencils, stencils};
use super::known::{Known, text_of};
use crate::base::json::Json;
use crate::base::kinds::{self, Kind};
use crate::load::manifest::Object;
use crate::load::secret::keep_outline;
use crate::report::{ClusterName, Finding};
use crate::sensitive::{Holds, Search, Seek, decoded, rewrite};

pub(crate) struct Withholder<'a> {
    pub(super) known: &'a Known,
    stencils: Stencils,
    pub(super) search: Search,
    salt: Salt,
}

impl<'a> Withholder<'a> {
    /// For objects that are about to leave the process.
    pub fn for_objects(known: &'a Known, salt: Salt) -> Self {
        Self::new(known, stencils(known, |_| true), salt)
    }

    pub(super) fn new(known: &'a Known, stencils: Stencils, salt: Salt) -> Self {
        Self { known, stencils, search: Search::new(known.credentials.iter().map(String::as_str)), salt }
    }

    pub(super) fn stencil(&self, cluster: ClusterName) -> Option<&Stencil> {
        self.stencils.nearest(cluster.namespace, cluster.name)
    }

    /// The JSON of an object from an API server, which is kept as it came unless it holds a secret.
    /// `None` when it is nested too deeply to be searched.
    pub fn stored_json<'o>(&self, object: &'o Object) -> Option<Cow<'o, str>> {
        let original = object.parse();
        let mut withheld = original.clone();
        self.withhold_derived(object.cluster(), &mut withheld);
        self.withhold("", &mut withheld);
        let is_clear = withheld == original && object.fault().is_none();
        let is_clear = is_clear && !self.search.occurs_in(object.managed_fields_json().unwrap_or_default());
        let as_it_came = is_clear.then(|| object.json()).filter(|json| !json.contains('\n'));
        as_it_came.or_else(|| self.json(object).ok().map(Cow::from))
    }

    /// The JSON of any object, written afresh: the text of a file may hold values that later keys override.
    pub(super) fn json(&self, object: &Object) -> Result<String, Box<Finding>> {
        let mut value = capi_check_go::budget::parse_json(&object.json()).map_err(|error| object.refused(&error))?;
        if object.is(kinds::SECRET) {
            keep_outline(&mut value);
        }
        self.withhold_derived(object.cluster(), &mut value);
        self.withhold("", &mut value);
        Ok(value.to_string())
    }

    /// Withholds what patches have made of secrets in a whole object of this Cluster.
    pub(super) fn withhold_derived(&self, cluster: &str, object: &mut Value) {
        let Some(stencil) = self.stencil(ClusterName { namespace: object.str_at("metadata.namespace"), name: cluster })
        else {
            return;
        };
        let parts: &[_] = match Kind::of_object(object) {
            kinds::CLUSTER | kinds::CLUSTER_CLASS => &[],
            // No patch reaches their specs, but a Machine records its control plane's settings.
            kind if kind.group == kinds::CORE_GROUP => &["metadata.annotations"],
            _ => &["metadata.labels", "metadata.annotations", "metadata.managedFields", "spec", "status"],
        };
        for part in parts {
            let mut trail = part.split('.').map(String::from).collect();
            object.at_mut(part).into_iter().for_each(|value| stencil.apply(&mut trail, value, self));
        }
    }

    /// `field` is the name under which the value stands, if any.
    pub(super) fn withhold(&self, field: &str, value: &mut Value) {
        self.known.classes.visit_under(field, value, &mut |value, holds| self.withhold_field(value, holds));
        rewrite(field, value, Seek::All, &|text, seek| self.search.substitute(text, seek, &|it| self.token(it)));
    }

    pub(super) fn withhold_field(&self, value: &mut Value, holds: Holds) {
        let plain = text_of(value, holds);
        let is_encoded = holds == Holds::EncodedData && value.as_str().and_then(decoded).is_some();
        *value = match value {
            _ if plain.is_empty() || is_withheld(&plain) || plain.starts_with(MASK_START) => return,
            _ if !self.known.hides(value, holds) => return,
            Value::Number(_) => self.salt.number(&plain).into(),
            _ if is_encoded => BASE64.encode(self.salt.token(&plain).as_bytes()).into(),
            _ => self.salt.token(&plain).into(),
        };
    }

    /// The token of a text. Tokens that it has already stay as they are.
    pub(super) fn token(&self, text: &str) -> String {
        let of_plain = |plain: &str| if plain.is_empty() { String::new() } else { self.salt.token(plain) };
        let (mut withheld, mut done) = (String::new(), 0);
        for token in tokens_in(text) {
            withheld.extend([&of_plain(&text[done..token.start]), &text[token.clone()]]);
            done = token.end;
        }
        withheld + &of_plain(&text[done..])
    }
}
