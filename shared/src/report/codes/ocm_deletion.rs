//! Codes about what a change takes away from Open Cluster Management.

super::codes! {
    HUB_DELETED = "hub-deleted", Warning {
        title: "A ClusterManager is deleted, and with it the hub",
        explanation: "The operator deletes the CRDs of add-ons, ManifestWorks and ManagedClusters, and so all their \
            objects. The agents then delete what those delivered. A new name deletes the old hub too. Only an \
            operator that runs with --skip-remove-crds leaves the CRDs.",
        effects: [Restart],
    }
    AGENT_DELETED = "agent-deleted", Warning {
        title: "A Klusterlet is deleted, and its cluster leaves the hub",
        explanation: "The operator deletes the agents and their namespace, which holds the registration and the \
            bootstrap Secret. With the last Klusterlet the add-ons' namespace goes too. What ManifestWorks delivered \
            elsewhere stays, and nothing manages it. A new name deletes the old Klusterlet too.",
        effects: [Restart, Reregistration, Eviction],
    }
    OPERATOR_DELETED = "operator-deleted", Warning {
        title: "The OCM operator is deleted",
        explanation: "What it deployed keeps running, but no change to its resource is applied, and a deletion of that \
            resource waits for its finalizer. A hub's webhook certificates last 30 days, and are no longer renewed.",
    }
    DELIVERY_WITHDRAWN = "delivery-withdrawn", Warning {
        title: "What a hub delivered is deleted from managed clusters",
        explanation: "An agent deletes the objects that a ManifestWork no longer holds, unless its deleteOption is \
            Orphan. ManifestWorks go with their ManagedCluster, add-on or ManifestWorkReplicaSet, and with the \
            Placement or cluster set that chose their cluster.",
        effects: [Eviction],
    }
    EFFECT_UNKNOWN = "effect-unknown", Note {
        title: "The input does not show what a change does to a hub or an agent",
        explanation: "It hinges on an object that was not read, or on which clusters a Placement chooses. The \
            finding's effects cross --fail-on restart, re-registration or eviction, and an eviction also crosses the \
            replacement gates. Supply the object, or apply this apart from the gated change.",
    }
}
