//! Codes about what a check covers, and what it could not see.

super::codes! {
    NOTHING_CHECKED = "nothing-checked", Warning {
        title: "There is no Cluster to check",
        explanation: "Neither the files nor the current objects hold a Cluster, so the report says nothing about any \
            Machine and no replacement gate passes. A class replaces Machines only through the Clusters that use it.",
    }
    NOTHING_SELECTED = "nothing-selected", Warning {
        title: "No Cluster has the chosen labels",
        explanation: "The selector matches no Cluster, before or after the change, so no gate passes. A plan against a \
            cluster reads only the namespaces that the manifests reach, unless it is asked for all.",
    }
    BASE_INVALID = "base-invalid", Warning {
        title: "The base has a fault that the change repairs",
        explanation: "The base cannot have been rolled out as it is written. A repair that only spells a field \
            correctly is no rollout. Where it gives another value, or the base cannot be read or generate its objects, \
            the Machines that hinge on it are unknown. Edits that waited behind the fault roll out with the repair, \
            and only a plan against the cluster, a snapshot or the last good commit shows them.",
    }
    NOT_RENDERED = "not-rendered", Warning {
        title: "Something makes manifests, and was not rendered",
        explanation: "The input has a kustomization, a chart, values, variables, or an object of Flux or Argo CD that \
            decides what is applied. The report says nothing about its output, so no gate passes. Have it rendered \
            with -k, --chart, --flux, --argocd, --render or --vars-from. If it makes nothing for Cluster API or OCM, \
            name it with --exclude. Over REST, send its output, or set rendered.",
    }
    BRANCH_BEHIND = "branch-behind", Warning {
        title: "The base has commits that the branch lacks",
        explanation: "The plan compares the work tree with the tip of --base-ref, so what others have changed there \
            since reads as undone by this branch. Three dots after the ref compare with the commit where the two part.",
    }
    CONFIG_CHANGED = "config-changed", Warning {
        title: "The change adds, edits or deletes capi-check.yaml",
        explanation: "The base's copy of the file decides, so that a change cannot loosen its own gates or run a \
            command. Sources that only the work tree's copy has are planned too, under the base's gates. Where the \
            base has no copy, the work tree's is used, without its commands. --trust-config goes by that in full.",
    }
    NO_TARGET = "no-target", Error {
        title: "A file of Cluster API changes, and no target reads it",
        explanation: "No report says what this file does to any Machine. Add it to the sources of a target in \
            capi-check.yaml, or of a new one, which the same change may do. If nothing applies it, list it under \
            notApplied; if a command reads it, under that target's covers. Those two count once they are merged.",
    }
    LEFT_THE_FILES = "left-the-files", Warning {
        title: "Objects of the base are no longer in the files",
        explanation: "The files look like the whole set, and lack objects that the base has. kubectl apply leaves \
            those alone, while Flux, Argo CD and Helm may delete them. Machines that would go with them are unknown \
            until --prune or --prune=false says which it is.",
    }
    AMBIGUOUS_BASE = "ambiguous-base", Warning {
        title: "The base gives one object twice, with different content",
        explanation: "Nothing says which of the two was applied last, so the Machines may have been made from either. \
            No replacement gate passes. A plan against the cluster or a snapshot shows what runs.",
    }
    NAMESPACE_DEFAULTED = "namespace-defaulted", Warning {
        title: "A manifest goes to another namespace than its namesake",
        explanation: "The manifest names no namespace, so it goes to the default one and creates an object there. An \
            object of the same kind and name exists elsewhere, and may be the one you meant. No replacement gate \
            passes unless -n chose the namespace. With no context to take one from either, a plan is refused.",
    }
    OUTSIDE_SCOPE = "outside-scope", Warning {
        title: "The change affects Clusters that the report leaves out",
        explanation: "The report was narrowed to a namespace or a Cluster, but the files reach further, as an edit to \
            a shared class does. With -n the gates still count those Clusters, and their findings are shown. With \
            --cluster the gates count that Cluster alone. Those that -l leaves out are only counted.",
    }
    NOT_READ = "not-read", Warning {
        title: "Objects that bear on the check were not read from the cluster",
        explanation: "The API server refused them, or they lie outside what was asked for. They are not taken to be \
            absent: the message says what went unchecked without them. If they may be Clusters of an edited class, no \
            replacement gate passes, unless --local-classes says that no other namespace uses it.",
    }
    CHANGE_NOT_UNDERSTOOD = "change-not-understood", Warning {
        title: "A change can reach Machines, and no rule says what it does",
        explanation: "A Machine is kept only when every change that can reach it was understood. This one is to a \
            provider's object or controller, to a Secret or a setting that a Cluster depends on, or to a field or an \
            annotation that capi-check does not know. Try it on a test Cluster, and apply it apart from other changes. \
            If the object only seems new, add it to the state.",
    }
    HARMLESS_CHANGE = "harmless-change", Note {
        title: "A change is stored, and removes no Machine",
        explanation: "No running Cluster depends on the object, or the controllers do not decide over Machines by the \
            fields that change. There is one note for each reason, however many objects share it.",
    }
    EDIT_NOT_STORED = "edit-not-stored", Note {
        title: "A manifest is edited, and the stored object stays as it is",
        explanation: "The manifest differs here from the one that was applied last, but the field ends up with the value \
            that it had. A default comes back, a webhook rewrites the value, or another manager keeps the field.",
    }
    OUTSIDE_SNAPSHOT = "outside-snapshot", Error {
        title: "The check reaches into a namespace that the snapshot does not hold",
        explanation: "Objects there would look new, and their Machines would be missing from the report. Take the \
            snapshot of all namespaces, or give one --state for each.",
    }
}
