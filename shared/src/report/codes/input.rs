//! Codes about the input itself.

super::codes! {
    UNREADABLE_DOCUMENT = "unreadable-document", Error {
        title: "A document is not a readable Kubernetes object",
        explanation: "kubectl would stop at this document, or drop a part of it in silence. The other documents are \
            still checked, but the report says nothing about this one. Render Helm and Kustomize sources first, and \
            check their output.",
    }
    LIMIT_EXCEEDED = "limit-exceeded", Error {
        title: "The input is past a limit of size or nesting",
        explanation: "The limits lie far above real use, so this is usually a generator gone wrong or an anchor that \
            multiplies itself. The message names the limit.",
    }
    DUPLICATE_KEY = "duplicate-key", Warning {
        title: "A key is given twice, with different values",
        explanation: "kubectl takes the last and says nothing, so an edit to the first has no effect. The report \
            shows what kubectl would do. A `<<` that comes after a key overrides it in the same way.",
    }
    FILE_PASSED_OVER = "file-passed-over", Warning {
        title: "A file holds manifests, but the search of its folder passed it over",
        explanation: "A folder is searched for names that end in `.yaml`, `.yml` or `.json`, in lower case as by \
            kubectl, and not inside hidden folders. The report says nothing about the objects of this file.",
    }
    UNSUPPORTED_RELEASE = "unsupported-release", Warning {
        title: "The Cluster API release is outside those that have rules",
        explanation: "The rules of the nearest supported release were used. A release may compare Machines \
            differently, so those of an owner whose spec is edited are unknown unless they are replaced anyway. If the \
            release was detected wrongly, name it.",
    }
}
