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
            the field are unknown. kubectl get hides it: use --show-managed-fields, or the snapshot command. Helm keeps it \
            in its release: use --previous. To be sure that the field goes, set it to null in a plain kubectl apply.",
    }
    APPLY_SKIPPED = "apply-skipped", Warning {
        title: "The applier leaves an edited object alone",
        explanation: "A label or annotation, or a suspended Kustomization or HelmRelease, keeps the manifest from being \
            applied. Its Machines stay for now, and the edit reaches them with the change that ends this. Flux also \
            obeys an annotation on the stored object, until someone removes it there.",
    }
    OBJECT_RECREATED = "object-recreated", Warning {
        title: "The applier deletes an object and makes it anew",
        explanation: "Flux does so when an edit is refused and it is told to force. Argo CD does so at every sync with \
            Force=true and Replace=true, and it and Helm with a hook. Flux also uninstalls a HelmRelease's release \
            when its name or a namespace changes. A Cluster or another owner loses all its Machines. \
            A template of a class hands its new content on, as if it had been edited.",
    }
    PRUNE_GUARDED = "prune-guarded", Note {
        title: "An object that left the files is not pruned",
        explanation: "Its applier reads a guard on the stored object, for which the base's copy stands in between \
            manifests. The object and its Machines run on, and no tool manages them any more.",
    }
    APPLY_STOPPED = "apply-stopped", Note {
        title: "A refusal keeps the applier from other objects",
        explanation: "Flux writes nothing of a stage in which an object is refused, nor of later stages. Argo CD starts \
            no later wave. Neither they nor Helm go on to prune. All of that happens once the refusal is mended.",
    }
    APPLIER_UNKNOWN = "applier-unknown", Note {
        title: "Several tools may apply an object, and they would not do the same",
        explanation: "The object's managers or annotations are those of more than one tool, or do not show how that tool \
            merges. Machines that go under one of them are unknown. --applier settles the first, and a state with \
            managedFields the second.",
    }
    CRD_MISSING = "crd-missing", Note {
        title: "Objects were checked without their CRD",
        explanation: "A provider's kinds are taken as written, without their defaults. Cluster API's own kinds need no \
            CRD, unless the release is one that capi-check does not know.",
    }
}
