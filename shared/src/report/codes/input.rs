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
    ENCRYPTED_VALUE = "encrypted-value", Note {
        title: "A value is encrypted with SOPS, and the answer hinges on it",
        explanation: "No key is used. Ciphertext that stays is a value that stays, but new ciphertext may be the old \
            value encrypted anew, and none can be compared with a cluster's. Decrypt both sides with --render, or \
            narrow `encrypted_regex` to what is secret.",
    }
    ENCRYPTED_OBJECT = "encrypted-object", Error {
        title: "An object to write is encrypted with SOPS",
        explanation: "Its ciphertext would be stored in place of its values. Decrypt it first, as with \
            `sops --decrypt FILE | kubectl capi-check ocm apply -f -`.",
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
    RELEASE_UNKNOWN = "release-unknown", Note {
        title: "The verdict hinges on a release of Cluster API that the input does not show",
        explanation: "Either nothing says which release runs, and one that fits the input would not keep the Machine: \
            name the release, or add the controller's Deployment or its Provider object. Or the manifests move a \
            provider to a version that cannot be read, such as `latest` or a vendor's own: name the release that it \
            is built from, and plan against the cluster.",
    }
    PROVIDER_UPGRADED = "provider-upgraded", Note {
        title: "The check is of an upgrade of Cluster API itself",
        explanation: "The manifests change the version of one of its own providers, or the chosen release is later than \
            the one that the input shows. What runs is taken to come from the first release, and is judged by the second.",
    }
    RELEASE_UPGRADED = "release-upgraded", Note {
        title: "The upgrade of Cluster API itself moves the Machine",
        explanation: "The release that runs would keep it. The next gives a class's patches other builtins, carries \
            over more of what they write, or compares Machines in another way. The reasons that follow show what differs.",
    }
    UNSUPPORTED_RELEASE = "unsupported-release", Warning {
        title: "The Cluster API release is outside those that have rules",
        explanation: "The rules of the nearest supported release were used. A release may compare Machines \
            differently, so those of an owner whose spec is edited are unknown unless they are replaced anyway. If the \
            release was detected wrongly, name it.",
    }
}
