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
            it, or it would change its kind. The topology controller \
            stops there: the infrastructure cluster comes first, then the control plane, \
            then the workers.",
    }
    UPGRADE_PLAN_INVALID = "upgrade-plan-invalid", Error {
        title: "The topology controller finds no valid way to the new version",
        explanation: "From v1.12 it plans an upgrade before it writes anything. A plan may not go back or skip a minor, \
            whatever the webhook let through. Before v1.12.4 a class's kubernetesVersions give no plan for a new patch \
            version. Every later change to the Cluster is stuck too.",
    }
    NOT_TOPOLOGY_OWNED = "not-topology-owned", Error {
        title: "An object of the Cluster lacks the labels of its topology",
        explanation: "The topology controller writes nothing while the infrastructure cluster, the control plane or an \
            owner's template lacks the label topology.cluster.x-k8s.io/owned, or while a worker with that label has no \
            name of its own in the topology. A Cluster that adopts a class needs these labels first.",
    }
    TOPOLOGY_FAILING = "topology-failing", Warning {
        title: "The Cluster's status says that its reconcile fails",
        explanation: "The cause is one that the input does not show, such as a provider's webhook. The Machines that \
            the topology would replace are held if the change has nothing to do with the Cluster, and unknown if it \
            may end the failure.",
    }
    UPGRADE_MAY_BE_UNFINISHED = "upgrade-may-be-unfinished", Warning {
        title: "The version changes while the base holds back an upgrade",
        explanation: "The webhook refuses a new version until every owner has the last one. Manifests do not show \
            whether a deferred worker, or a control plane behind a before-upgrade annotation, has it.",
    }
    TEMPLATE_NOT_FOUND = "template-not-found", Warning {
        title: "A template of the class is not in the input",
        explanation: "Nothing can be generated without it. If it does not exist in the cluster either, every Cluster \
            of the class stops reconciling. It is an error for render, when the change itself deletes it, and when the \
            cluster or a snapshot shows that it does not exist. A Cluster also stops when a template that was generated \
            for it does not exist.",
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
            replaces them anyway. --call-extensions asks the extension.",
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
        explanation: "The Cluster or its class is paused, or an owner waits for its upgrade. All its other changes \
            wait with it, scaling included, and are made once the hold is lifted.",
    }
    CHAINED_UPGRADE = "chained-upgrade", Note {
        title: "The upgrade passes through several versions",
        explanation: "The control plane is replaced once for each minor release on the way, and the workers at every \
            third. The totals count each Machine once.",
    }

    UPGRADE_HELD = "upgrade-held", Note {
        title: "The Machine's owner waits for its turn to upgrade",
        explanation: "An annotation defers or holds it, or an owner that comes first never finishes its upgrade. \
            A before-upgrade annotation holds only with the gate RuntimeSDK; where that is not seen, the Machine is unknown.",
    }
    TOPOLOGY_BLOCKED = "topology-blocked", Note {
        title: "The topology controller stops before it gets to the Machine's owner",
        explanation: "An object that it writes earlier is refused, or the rest of its upgrade plan is. See the \
            finding generated-object-refused or upgrade-plan-invalid.",
    }
    PROVIDER_MAY_DEFAULT = "provider-may-default", Note {
        title: "The provider's defaulting or conversion decides whether a template changes",
        explanation: "A field is dropped, or the API version changes. If the provider's webhook puts the same value \
            back, the template stays; otherwise it is rotated.",
    }
}
