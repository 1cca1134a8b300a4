//! A hub whose controllers turn to another API server, while its agents stay with the old one.

use super::context::HubContext;
use crate::load::field_error::FieldError;
use crate::load::secret::{Outline, same_data};
use crate::ocm::kubeconfig::EXTERNAL_HUB_SECRET;
use crate::ocm::spec::OcmSpec;
use crate::ocm::types::SECRET;
use crate::report::codes::ocm_deletion::EFFECT_UNKNOWN;
use crate::report::codes::ocm_rules::AGENTS_CUT_OFF;
use crate::report::{Effect, Report};

pub(super) fn check(context: &HubContext, report: &mut Report) {
    let Some(old) = &context.old else { return };
    let (new, view) = (&context.new, context.view);
    let mode = &new.spec.mode().path;
    let cause = if old.spec.is_hosted() != new.spec.is_hosted() {
        "the new mode moves the hub to another API server".into()
    } else {
        let address = SECRET.at(new.name(), EXTERNAL_HUB_SECRET);
        let Some(coming) = view.manifest(&address).filter(|_| new.spec.is_hosted()).map(|it| it.parse()) else {
            return;
        };
        let stored = view.stored(&address).found().map(|it| it.parse());
        if stored.as_ref().is_some_and(|stored| same_data(stored, &coming)) {
            return;
        }
        let [was, is] = [stored, Some(coming)].map(|secret| Outline::of(&secret?)?.kubeconfig.ok());
        let Some((was, is)) = was.zip(is) else {
            let message = format!("the input does not show whether {address} names the API server that it names now");
            let issue = FieldError::new(&EFFECT_UNKNOWN, mode.clone(), message).causing(&[Effect::Reregistration]);
            return context.raise(report, issue.help("add the Secret as it is now to the state or the base"));
        };
        if was.server == is.server && was.authority_digest == is.authority_digest {
            return;
        }
        format!("{address} has another server or authority, and so may move the hub to another API server")
    };
    let message = format!("{cause}. No ManagedCluster or ManifestWork moves with it, and no agent follows");
    let help = "set the new hub up beside the old one, and move each agent with a new bootstrap Secret";
    context.raise(report, FieldError::new(&AGENTS_CUT_OFF, mode.clone(), message).help(help));
}
