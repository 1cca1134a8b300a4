//! Codes about what kubectl and the API server do with a manifest before any webhook sees it.

super::codes! {
    INVALID_METADATA = "invalid-metadata", Error {
        title: "An object's name, namespace, labels or annotations are refused",
        explanation: "A name is a lower-case DNS subdomain and a namespace a DNS label. Labels and annotations hold \
            strings, so numbers and booleans need quotes. kubectl apply cannot use generateName.",
    }
    KIND_NOT_SERVED = "kind-not-served", Error {
        title: "The API server does not serve this kind in this version",
        explanation: "Cluster API serves v1beta2 from v1.11 on, and none of its alpha versions. For other kinds the \
            CRD decides. Case matters in a group, a version and a kind. If the release was detected wrongly, set \
            --capi-version.",
    }
    DUPLICATE_OBJECT = "duplicate-object", Error {
        title: "The input gives one object twice, with different content",
        explanation: "kubectl would apply both, and the one that it happens to read last would win. Neither is applied \
            here, so the report says nothing about this object's change.",
    }
    FIELD_CONFLICT = "field-conflict", Error {
        title: "Server-side apply would change a field that another manager owns",
        explanation: "A controller, kubectl edit or kubectl scale set this field last. Leave the field out, give it \
            its current value, or take it over with --force-conflicts.",
    }
    STALE_MANIFEST = "stale-manifest", Error {
        title: "A manifest is tied to another revision of the object",
        explanation: "A manifest saved with kubectl get holds resourceVersion, uid and perhaps managedFields, and the \
            API server takes the first two as preconditions. If the last applied manifest had a resourceVersion, drop \
            it there too, with kubectl apply set-last-applied.",
    }
    FIELD_NOT_REMOVED = "field-not-removed", Warning {
        title: "A field that the manifest leaves out may stay on the object",
        explanation: "An apply removes only what an earlier apply is known to have set, and the state has no record of \
            one. Where the record may merely be hidden, or another tool applies the object, the Machines that hinge on \
            the field are unknown. kubectl get hides it: use --show-managed-fields, or the snapshot command. To be sure \
            that the field goes, set it to null in a plain kubectl apply.",
    }
    CRD_MISSING = "crd-missing", Note {
        title: "Objects were checked without their CRD",
        explanation: "A provider's kinds are taken as written, without their defaults. Cluster API's own kinds need no \
            CRD, unless the release is one that capi-check does not know.",
    }
}
