//! Codes about the input itself.

super::codes! {
    UNREADABLE_DOCUMENT = "unreadable-document", Error {
        title: "A document is not a readable Kubernetes object",
        explanation: "kubectl would stop at this document. The other documents are still checked, but the report says \
            nothing about this one. Render Helm and Kustomize sources first, and check their output.",
        wrong: "metadata:\n  name: shop\n namespace: retail",
        corrected: "metadata:\n  name: shop\n  namespace: retail",
    }
    LIMIT_EXCEEDED = "limit-exceeded", Error {
        title: "The input is past a limit of size or nesting",
        explanation: "The limits lie far above real use, so this is usually a generator gone wrong or an anchor that \
            multiplies itself. The message names the limit.",
        wrong: "a: &a [x, x, x]\nb: &b [*a, *a, *a]\nc: &c [*b, *b, *b]  # and so on",
        corrected: "a: &a [x, x, x]\nb: *a",
    }
    NAMESPACE_DEFAULTED = "namespace-defaulted", Warning {
        title: "A manifest goes to another namespace than its namesake",
        explanation: "The manifest names no namespace, so it goes to the default one and creates an object there. An \
            object of the same kind and name exists elsewhere. If that is the one you meant, this report does not \
            show what the edit does to it.",
        wrong: "metadata:\n  name: shop",
        corrected: "metadata:\n  name: shop\n  namespace: retail",
    }
    OUTSIDE_SCOPE = "outside-scope", Warning {
        title: "The change affects Clusters that the report leaves out",
        explanation: "The report was narrowed to a namespace or a Cluster, but the files reach further, as an edit to \
            a shared class does. The totals and the gates count only what is in the report.",
        wrong: "kubectl capi-check plan -f class.yaml -n retail",
        corrected: "kubectl capi-check plan -f class.yaml -A",
    }
    UNSUPPORTED_RELEASE = "unsupported-release", Warning {
        title: "The Cluster API release is outside those that have rules",
        explanation: "The rules of the nearest supported release were used. A release may compare Machines \
            differently, so a \"keep\" is less sure than usual. If the release was detected wrongly, name it.",
        wrong: "kubectl capi-check plan -f . --capi-version v1.3",
        corrected: "kubectl capi-check plan -f . --capi-version v1.13",
    }
    NOT_READ = "not-read", Warning {
        title: "Objects that bear on the check were not read from the cluster",
        explanation: "The API server refused them, or they lie outside what was asked for. They are not taken to be \
            absent: the message says what went unchecked without them.",
        wrong: "rules:\n- apiGroups: [cluster.x-k8s.io]\n  resources: [\"*\"]\n  verbs: [get, list]",
        corrected: "rules:\n- apiGroups: [cluster.x-k8s.io]\n  resources: [\"*\"]\n  verbs: [get, list]\n\
            - apiGroups: [apiextensions.k8s.io]\n  resources: [customresourcedefinitions]\n  verbs: [get]",
    }
    OUTSIDE_SNAPSHOT = "outside-snapshot", Error {
        title: "The check reaches into a namespace that the snapshot does not hold",
        explanation: "Objects there would look new, and their Machines would be missing from the report. Take the \
            snapshot of all namespaces, or give one --state for each.",
        wrong: "kubectl capi-check snapshot -n retail state.json  # the manifests are in logistics",
        corrected: "kubectl capi-check snapshot -A state.json",
    }
}
