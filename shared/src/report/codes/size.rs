//! Codes about pools whose size an autoscaler decides.

super::codes! {
    MAXIMUM_LOWERED = "maximum-lowered", Note {
        title: "An autoscaled pool may have more Machines than its new maximum",
        explanation: "Manifests do not show how far the pool has grown. The autoscaler removes only nodes that it finds \
            unneeded, but a write that leaves the replicas unset has them cut to the maximum at once.",
    }
    SIZE_UNKNOWN = "size-unknown", Warning {
        title: "A pool may lose Machines, and manifests do not bound their number",
        explanation: "Something outside Cluster API sets its replicas, the change sets replicas that the base leaves \
            unset, or its maximum is too large to plan for. The count may be too low, so no replacement gate passes. A \
            plan against the cluster or a snapshot has the Machines.",
    }
}
