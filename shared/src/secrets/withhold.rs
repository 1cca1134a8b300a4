//! Putting tokens in place of secrets and their copies.

use std::borrow::Cow;

use capi_check_schema::withheld::Salt;
use serde_json::Value;

use super::derived::{Stencil, Stencils, stencils};
use super::known::Known;
use super::tokens::Tokeniser;
use crate::base::json::Json;
use crate::base::kinds::{self, Kind};
use crate::load::manifest::Object;
use crate::load::secret::keep_outline;
use crate::report::{ClusterName, Finding};
use crate::sensitive::{Search, Seek, rewrite, status_messages};

pub(crate) struct Withholder<'a> {
    pub(super) tokeniser: Tokeniser<'a>,
    stencils: Stencils,
    pub(super) search: Search,
}

impl<'a> Withholder<'a> {
    /// For objects that are about to leave the process.
    pub fn for_objects(known: &'a Known, salt: Salt) -> Self {
        Self::new(known, stencils(known, |_| true), salt)
    }

    pub(super) fn new(known: &'a Known, stencils: Stencils, salt: Salt) -> Self {
        let search = Search::new(known.credentials.iter().map(String::as_str));
        Self { tokeniser: Tokeniser { known, salt }, stencils, search }
    }

    pub(super) fn stencil(&self, cluster: ClusterName) -> Option<&Stencil> {
        self.stencils.nearest(cluster.namespace, cluster.name)
    }

    /// The JSON of an object from an API server, which is kept as it came unless it holds a secret.
    /// `None` when it is nested too deeply to be searched.
    pub fn stored_json<'o>(&self, object: &'o Object) -> Option<Cow<'o, str>> {
        let original = object.parse();
        let mut withheld = original.clone();
        status_messages::withhold_values(&mut withheld);
        self.withhold_derived(object.cluster(), &mut withheld);
        self.withhold("", &mut withheld);
        let is_clear = withheld == original && object.fault().is_none();
        let is_clear = is_clear && !self.search.occurs_in(&object.managed_fields_in_full().unwrap_or_default());
        if is_clear
            && let as_it_came = object.json()
            && !as_it_came.contains('\n')
        {
            return Some(as_it_came);
        }
        self.json(object).ok().map(Cow::from)
    }

    /// The JSON of any object, written afresh: the text of a file may hold values that later keys override.
    pub(super) fn json(&self, object: &Object) -> Result<String, Box<Finding>> {
        let mut value = capi_check_go::budget::parse_json(&object.json()).map_err(|error| object.refused(&error))?;
        if object.is(kinds::SECRET) {
            keep_outline(&mut value);
        }
        status_messages::withhold_values(&mut value);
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
            if let Some(value) = object.at_mut(part) {
                stencil.apply(&mut trail, value, &self.tokeniser);
            }
        }
    }

    /// `field` is the name under which the value stands, if any.
    pub(super) fn withhold(&self, field: &str, value: &mut Value) {
        let Self { tokeniser, search, .. } = self;
        tokeniser.known.classes.visit_under(field, value, &mut |value, holds| tokeniser.withhold_field(value, holds));
        rewrite(field, value, Seek::All, &|text, seek| search.substitute(text, seek, &|it| tokeniser.token(it)));
    }
}
