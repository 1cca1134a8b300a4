//! Codes about what a ClusterClass generates.

super::codes! {
    PATCH_FAILED = "patch-failed", Error {
        title: "A patch of the class fails for this Cluster",
        explanation: "The webhook parses a patch but never runs it. When it fails, the topology controller writes \
            nothing for that Cluster, so every later change to it is stuck too. It is a warning when the Cluster was \
            failing before the change and the change does not touch it.",
    }
    RECONCILE_FAILS = "reconcile-fails", Error {
        title: "The Cluster no longer fits its class",
        explanation: "The class's webhook does not check the variables of the Clusters that use it. The topology \
            controller does, and writes nothing for a Cluster that fails.",
    }
    GENERATED_OBJECT_REFUSED = "generated-object-refused", Error {
        title: "An object that the class generates would be refused",
        explanation: "The Cluster and the class are admitted, but the CRD or webhook of the generated object refuses \
            it. The topology controller stops there: the infrastructure cluster comes first, then the control plane, \
            then the workers.",
    }
    TEMPLATE_NOT_FOUND = "template-not-found", Warning {
        title: "A template of the class is not in the input",
        explanation: "Nothing can be generated without it. If it does not exist in the cluster either, every Cluster \
            that needs it stops reconciling. It is an error for render, and when the change itself deletes it.",
    }
    PATCH_PATH_UNKNOWN = "patch-path-unknown", Warning {
        title: "A patch names a field that the template's API version lacks",
        explanation: "Fields moved between v1beta1 and v1beta2, and the class's webhook does not check paths against \
            a schema. The first Cluster for which the patch is enabled stops reconciling.",
    }
    PATCH_OVERWRITES_LIST = "patch-overwrites-list", Warning {
        title: "A patch replaces a list, and drops entries of the template",
        explanation: "add on a field that exists overwrites it. To keep the entries, append with /- instead.",
    }
    PATCH_ERASES_PATCH = "patch-erases-patch", Warning {
        title: "A patch erases what an earlier patch wrote",
        explanation: "Patches run in order, and one that writes a whole list or map drops what earlier ones put there.",
    }
    PATCH_HAS_NO_EFFECT = "patch-has-no-effect", Warning {
        title: "What a patch writes never reaches the generated object",
        explanation: "Only spec.template.spec is carried over, and from v1.14 labels and annotations. The version, \
            replicas and other fields that the topology sets on a control plane are put back after patching.",
    }
    ENDLESS_ROTATION = "endless-rotation", Warning {
        title: "A patch gives a new result on every reconcile",
        explanation: "A template that holds its own name changes whenever it is rotated, so it is rotated again and \
            its Machines are replaced without end.",
    }
    PATCH_UNPREDICTABLE = "patch-unpredictable", Warning {
        title: "A patch's output cannot be predicted",
        explanation: "It uses a function that is random or reads the clock, or it needs a secret that was withheld. \
            The Machines that depend on it are unknown. If the output differs between reconciles, they are replaced \
            without end.",
    }
    EXTERNAL_PATCH = "external-patch", Warning {
        title: "An external patch is not run",
        explanation: "A runtime extension computes it. Where its template, variables and settings stay the same, its \
            answer is taken to stay the same. Where they change, the Machines are unknown unless something else \
            replaces them anyway.",
    }
    DOUBLE_ROLLOUT = "double-rollout", Warning {
        title: "One commit starts two rollouts of the same Machines",
        explanation: "The class and its templates are stored before the Cluster, and the controller acts on them at \
            once. The Cluster's edit then starts a second rollout, even one that undoes the first.",
    }
    GENERATED_OBJECT_EDITED = "generated-object-edited", Warning {
        title: "A manifest edits an object that a topology generates",
        explanation: "The topology controller puts back every field that it sets. Until it does, other controllers \
            see the edit and may begin to act on it, so the Machines that it would take are unknown.",
    }
    REPLICAS_CONTESTED = "replicas-contested", Warning {
        title: "Both the manifests and the autoscaler set the replicas",
        explanation: "Every apply or reconcile resets the count that the autoscaler chose, which creates or deletes \
            Machines.",
    }
    CHANGE_WAITS = "change-waits", Warning {
        title: "The topology controller holds back a part of the change",
        explanation: "The Cluster is paused, or a control plane or worker waits for its upgrade. All its other changes \
            wait with it, scaling included, and are made once the hold is lifted.",
    }
    CHAINED_UPGRADE = "chained-upgrade", Note {
        title: "The upgrade passes through several versions",
        explanation: "The control plane is replaced once for each minor release on the way, and the workers at every \
            third. The totals count each Machine once.",
    }

    UPGRADE_HELD = "upgrade-held", Note {
        title: "The Machine's owner waits for its turn to upgrade",
        explanation: "An annotation defers or holds it, or an earlier worker with the strategy OnDelete never finishes. \
            A before-upgrade annotation holds only with the gate RuntimeSDK; where that is not seen, the Machine is unknown.",
    }
    TOPOLOGY_BLOCKED = "topology-blocked", Note {
        title: "The topology controller stops before it gets to the Machine's owner",
        explanation: "An object that it writes earlier is refused. See the finding generated-object-refused.",
    }
    PROVIDER_MAY_DEFAULT = "provider-may-default", Note {
        title: "The provider's defaulting or conversion decides whether a template changes",
        explanation: "A field is dropped, or the API version changes. If the provider's webhook puts the same value \
            back, the template stays; otherwise it is rotated.",
    }
}
