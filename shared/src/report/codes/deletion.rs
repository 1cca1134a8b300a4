//! Codes about deletions, and what they take with them.

super::codes! {
    NOTHING_TO_DELETE = "nothing-to-delete", Warning {
        title: "An object to delete was not found",
        explanation: "Its name or namespace may be wrong, and kubectl delete fails on an object that does not exist. If \
            the input cannot show that it is absent, and Machines could go with it, no replacement gate passes.",
    }
    DELETED_IN_USE = "deleted-in-use", Warning {
        title: "An object is deleted while a Cluster or an owner refers to it",
        explanation: "No webhook prevents this. Without its template an owner makes no Machine, so it can neither \
            scale up, roll out nor repair. The deletion of a control plane, its last Machine, an infrastructure \
            object or a CRD cannot be undone and takes more than Machines, so no replacement gate passes it.",
    }
    DELETION_WAITS = "deletion-waits", Note {
        title: "The Machine is due to be deleted, but something else comes first",
        explanation: "A deleted KubeadmControlPlane keeps its Machines while the Cluster has any other Machine or a \
            MachinePool, so they are held. A delete hook only delays: its owner is expected to let the Machine go.",
    }
    INFRASTRUCTURE_DELETED = "infrastructure-deleted", Note {
        title: "The infrastructure under the Machine is deleted",
        explanation: "Cluster API leaves the Machine object as it is, while the provider tears down the host, the pool \
            or the network. Delete the Machine, the MachinePool or the Cluster instead.",
    }
}
