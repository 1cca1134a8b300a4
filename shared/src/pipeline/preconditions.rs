//! Refuses a request whose answer would rest on nothing.

use capi_check_schema::syntax::is_dns_label;

use super::question::Question;
use super::selection;
use crate::base::error::Error;
use crate::base::kinds::{CRD, SNAPSHOT};
use crate::load::manifest::{Manifests, Object};
use crate::load::request::{Inputs, Options};
use crate::ocm;
use crate::report::Advice;

pub(super) fn check(question: &Question, inputs: &Inputs, options: &Options) -> Result<(), Error> {
    let prunes = options.prune == Some(true);
    let is_empty = |set: &Manifests| set.objects().is_empty() && set.faults().is_empty();
    if let Some(namespace) = options.namespace.as_ref().filter(|namespace| !is_dns_label(namespace)) {
        return Err(Error::BadOption(format!("{namespace:?} cannot be the name of a namespace")));
    }
    if options.cluster.as_ref().is_some_and(String::is_empty) {
        return Err(Error::BadOption("the name of the Cluster is empty: give one, or leave it out".into()));
    }
    selection::selector_of(options)?;
    if prunes && inputs.base.is_none() && inputs.previous.is_none() {
        return Err(Error::BadOption("pruning needs a base: the manifests that were applied last".into()));
    }
    if inputs.previous.is_some() && (inputs.base.is_some() || !question.plans_a_change()) {
        return Err(Error::BadOption("only a plan without a base takes previous manifests".into()));
    }
    if inputs.previous.as_ref().is_some_and(is_empty) && !options.whole_set {
        return Err(Error::BadInput(
            "the previous manifests hold no Kubernetes object, so nothing would be pruned".into(),
        ));
    }
    if !is_empty(&inputs.deleted) && !question.plans_a_change() {
        return Err(Error::BadOption("only a plan takes objects to delete".into()));
    }
    if is_empty(&inputs.files) && is_empty(&inputs.deleted) && question.applies_files() && !prunes {
        return Err(Error::BadInput("the files hold no Kubernetes object".into()));
    }
    if inputs.base.as_ref().is_some_and(is_empty) && !options.whole_set {
        return Err(Error::BadInput("the base holds no Kubernetes object, so everything would look new".into()));
    }
    let needs_state = question.judges_machines() && inputs.base.is_none();
    if needs_state && inputs.state.faults().is_empty() && !shows_a_management_cluster(inputs) {
        let message = "the state holds no object of Cluster API, so everything would look new";
        return Err(Error::BadInput(format!("{message}{}", Advice::SaveState)));
    }
    Ok(())
}

fn shows_a_management_cluster(inputs: &Inputs) -> bool {
    let tells = |object: &Object| object.group_kind().is_cluster_api() || object.is(CRD) || object.is(SNAPSHOT);
    let is_for_ocm = || {
        let manifests = || inputs.files.objects().iter().chain(inputs.deleted.objects());
        manifests().any(|it| ocm::is_part(it)) && !manifests().any(|it| it.group_kind().is_cluster_api())
    };
    inputs.state.objects().iter().any(|object| tells(object)) || is_for_ocm()
}
