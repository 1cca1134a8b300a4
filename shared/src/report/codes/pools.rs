//! Codes for what providers' tables say of pools, hosted control planes and templates.

super::codes! {
    PROVIDER_FAILS = "provider-fails", Error {
        title: "An edit is admitted, and its provider then fails on it",
        explanation: "The provider hands the edit on to another object, whose webhook refuses it. The apply succeeds, \
            and nothing more reaches the control plane until the value is put back.",
    }
    PATCH_PARENT_UNSEEN = "patch-parent-unseen", Warning {
        title: "A patch needs a parent that a provider's template lacks",
        explanation: "The patch fails, and the Cluster stops reconciling, unless the provider's CRD or webhook gives the \
            template that field. Write the field into the template, or add the template's CRD to the state.",
    }
    PROVIDER_REPLACES = "provider-replaces", Note {
        title: "The pool's provider replaces its nodes for this edit",
        explanation: "Cluster API never replaces a node of a MachinePool: its provider or the cloud does, each for \
            fields of its own. On AWS even a tag of the cluster is among them.",
    }
    HOSTED_CONTROL_PLANE_CHANGED = "hosted-control-plane-changed", Note {
        title: "A control plane without Machines is updated, or its Pods restart",
        explanation: "No node is replaced. A restart crosses --fail-on control-plane, as an upgrade does, and an update \
            of its settings does not.",
    }
}
