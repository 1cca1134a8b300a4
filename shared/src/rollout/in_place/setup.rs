//! Whether the controllers are set up to update in place. A registered handler does not show that.

use crate::base::json::Json;
use crate::load::controller_flags::Setting;
use crate::load::extensions::{Handler, config_in, updaters};
use crate::load::installation::{Installation, Provider};
use crate::rollout::cluster_view::ClusterView;

/// Whether the provider's gate is on, or `None` if that is hidden. It is off unless a flag turns it on.
///
/// Where the input has no trace of the controller, a handler is taken for a sign of it, and the report says so.
pub(super) fn gate(installation: &Installation, provider: Provider) -> Option<bool> {
    let Some(flags) = installation.flags(provider) else { return (!installation.hides_gates).then_some(true) };
    match flags.gate("InPlaceUpdates", installation.core) {
        Setting::Is(is_on) => Some(is_on),
        Setting::Unset if !flags.is_partial => Some(false),
        Setting::Unset | Setting::Unreadable => None,
    }
}

/// Why a Machine may be replaced, or never updated, whatever the handler answers. `provider` has its owner's controller.
pub(super) fn fault(view: &ClusterView, provider: Provider, handler: &Handler) -> Option<&'static str> {
    let (installation, state) = (view.states.installation, view.states.after);
    let has_authority =
        config_in(state, handler.extension()).is_some_and(|it| it.value().has("spec.clientConfig.caBundle"));
    match [provider, Provider::Core].map(|it| gate(installation, it)) {
        [None, _] | [_, None] => Some("the controllers' gate InPlaceUpdates cannot be read, and is off by default"),
        [_, Some(false)] => {
            Some("the core controller, which would carry the update out, has the gate InPlaceUpdates off")
        }
        _ if updaters(state, &view.key.namespace) != 1 => Some("an update needs exactly one UpdateMachine handler"),
        _ if provider == Provider::KubeadmControlPlane && !has_authority => {
            Some("the control plane's controller takes no ExtensionConfig without a caBundle")
        }
        _ => None,
    }
}
