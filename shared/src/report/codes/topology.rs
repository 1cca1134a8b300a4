//! Codes about what a ClusterClass generates.

super::codes! {
    PATCH_FAILED = "patch-failed", Error {
        title: "A patch of the class fails for this Cluster",
        explanation: "The webhook parses a patch but never runs it. When it fails, the topology controller writes \
            nothing for that Cluster, so every later change to it is stuck too. It is a warning when the Cluster was \
            failing before the change and the change does not touch it.",
        wrong: "- op: add\n  path: /spec/template/spec/files/-  # the template has no files",
        corrected: "- op: add\n  path: /spec/template/spec/files\n  value: []\n- op: add\n  path: /spec/template/spec/files/-",
    }
    RECONCILE_FAILS = "reconcile-fails", Error {
        title: "The Cluster no longer fits its class",
        explanation: "The class's webhook does not check the variables of the Clusters that use it. The topology \
            controller does, and writes nothing for a Cluster that fails.",
        wrong: "variables:\n- name: region\n  required: true  # new, and no Cluster sets it",
        corrected: "variables:\n- name: region\n  required: true\n  schema:\n    openAPIV3Schema: {type: string, default: eu-1}",
    }
    GENERATED_OBJECT_REFUSED = "generated-object-refused", Error {
        title: "An object that the class generates would be refused",
        explanation: "The Cluster and the class are admitted, but the CRD or webhook of the generated object refuses \
            it. The topology controller stops there: the infrastructure cluster comes first, then the control plane, \
            then the workers.",
        wrong: "- op: add\n  path: /spec/template/spec/preKubeadmCommands\n  value: echo ready",
        corrected: "- op: add\n  path: /spec/template/spec/preKubeadmCommands\n  value: [echo ready]",
    }
    TEMPLATE_NOT_FOUND = "template-not-found", Warning {
        title: "A template of the class is not in the input",
        explanation: "Nothing can be generated without it. If it does not exist in the cluster either, every Cluster \
            that needs it stops reconciling. It is an error for render, and when the change itself deletes it.",
        wrong: "templateRef:\n  name: workers-2  # only workers-1 is given",
        corrected: "templateRef:\n  name: workers-2\n---\nkind: KubeadmConfigTemplate\nmetadata:\n  name: workers-2",
    }
    PATCH_PATH_UNKNOWN = "patch-path-unknown", Warning {
        title: "A patch names a field that the template's API version lacks",
        explanation: "Fields moved between v1beta1 and v1beta2, and the class's webhook does not check paths against \
            a schema. The first Cluster for which the patch is enabled stops reconciling.",
        wrong: "path: /spec/template/spec/rolloutBefore  # in a v1beta2 template",
        corrected: "path: /spec/template/spec/rollout/before",
    }
    PATCH_OVERWRITES_LIST = "patch-overwrites-list", Warning {
        title: "A patch replaces a list, and drops entries of the template",
        explanation: "add on a field that exists overwrites it. To keep the entries, append with /- instead.",
        wrong: "- op: add\n  path: /spec/template/spec/files\n  value: [{path: /etc/motd, content: hello}]",
        corrected: "- op: add\n  path: /spec/template/spec/files/-\n  value: {path: /etc/motd, content: hello}",
    }
    PATCH_ERASES_PATCH = "patch-erases-patch", Warning {
        title: "A patch erases what an earlier patch wrote",
        explanation: "Patches run in order, and one that writes a whole list or map drops what earlier ones put there.",
        wrong: "- op: add\n  path: /spec/template/metadata/labels\n  value: {team: shop}  # another patch added a label",
        corrected: "- op: add\n  path: /spec/template/metadata/labels/team\n  value: shop",
    }
    PATCH_HAS_NO_EFFECT = "patch-has-no-effect", Warning {
        title: "What a patch writes never reaches the generated object",
        explanation: "Only spec.template.spec is carried over, and from v1.14 labels and annotations. The version, \
            replicas and other fields that the topology sets on a control plane are put back after patching.",
        wrong: "- op: add\n  path: /spec/template/spec/replicas  # the topology sets them too\n  value: 5",
        corrected: "topology:\n  controlPlane:\n    replicas: 5",
    }
    ENDLESS_ROTATION = "endless-rotation", Warning {
        title: "A patch gives a new result on every reconcile",
        explanation: "A template that holds its own name changes whenever it is rotated, so it is rotated again and \
            its Machines are replaced without end.",
        wrong: "valueFrom:\n  variable: builtin.machineDeployment.infrastructureRef.name  # in that very template",
        corrected: "valueFrom:\n  variable: builtin.machineDeployment.topologyName",
    }
    PATCH_UNPREDICTABLE = "patch-unpredictable", Warning {
        title: "A patch's output cannot be predicted",
        explanation: "It uses a function that is random or reads the clock, or it needs a secret that was withheld. \
            The Machines that depend on it are unknown. If the output differs between reconciles, they are replaced \
            without end.",
        wrong: "template: '{{ keys .labels | toJson }}'",
        corrected: "template: '{{ keys .labels | sortAlpha | toJson }}'",
    }
    EXTERNAL_PATCH = "external-patch", Warning {
        title: "An external patch is not run",
        explanation: "A runtime extension computes it. Where its template, variables and settings stay the same, its \
            answer is taken to stay the same. Where they change, the Machines are unknown unless something else \
            replaces them anyway.",
        wrong: "patches:\n- name: proxy\n  external:\n    generatePatchesExtension: proxy.acme",
        corrected: "patches:\n- name: proxy\n  definitions: []  # written inline",
    }
    DOUBLE_ROLLOUT = "double-rollout", Warning {
        title: "One commit starts two rollouts of the same Machines",
        explanation: "The class and its templates are stored before the Cluster, and the controller acts on them at \
            once. The Cluster's edit then starts a second rollout, even one that undoes the first.",
        wrong: "# one commit: the class's template gets a new image, and the Cluster a new version",
        corrected: "# a copy of the class has the new image, and the Cluster's one edit moves to it and to the new version",
    }
    GENERATED_OBJECT_EDITED = "generated-object-edited", Warning {
        title: "A manifest edits an object that a topology generates",
        explanation: "The topology controller puts back every field that it sets. Until it does, other controllers \
            see the edit and may begin to act on it, so the Machines that it would take are unknown.",
        wrong: "kind: MachineDeployment  # generated from the topology\nspec:\n  replicas: 5",
        corrected: "topology:\n  workers:\n    machineDeployments:\n    - {name: web, class: default, replicas: 5}",
    }
    REPLICAS_CONTESTED = "replicas-contested", Warning {
        title: "Both the manifests and the autoscaler set the replicas",
        explanation: "Every apply or reconcile resets the count that the autoscaler chose, which creates or deletes \
            Machines.",
        wrong: "annotations:\n  cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: \"1\"\n  \
            cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: \"9\"\nreplicas: 3",
        corrected: "annotations:\n  cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: \"1\"\n  \
            cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: \"9\"",
    }
    CHANGE_WAITS = "change-waits", Warning {
        title: "The topology controller holds back a part of the change",
        explanation: "The Cluster is paused, or a control plane or worker waits for its upgrade. All its other changes \
            wait with it, scaling included, and are made once the hold is lifted.",
        wrong: "metadata:\n  annotations:\n    topology.cluster.x-k8s.io/defer-upgrade: \"\"\nreplicas: 9  # was 3",
        corrected: "replicas: 9",
    }
    CHAINED_UPGRADE = "chained-upgrade", Note {
        title: "The upgrade passes through several versions",
        explanation: "The control plane is replaced once for each minor release on the way, and the workers at every \
            third. The totals count each Machine once.",
        wrong: "version: v1.34.1  # was v1.31.4",
        corrected: "version: v1.32.3",
    }

    UPGRADE_HELD = "upgrade-held", Note {
        title: "The Machine's owner waits for its turn to upgrade",
        explanation: "An annotation defers or holds it, or an earlier worker with the strategy OnDelete never finishes. \
            A before-upgrade annotation holds only with the gate RuntimeSDK; where that is not seen, the Machine is unknown.",
        wrong: "annotations:\n  topology.cluster.x-k8s.io/hold-upgrade-sequence: \"\"",
        corrected: "annotations: {}",
    }
    TOPOLOGY_BLOCKED = "topology-blocked", Note {
        title: "The topology controller stops before it gets to the Machine's owner",
        explanation: "An object that it writes earlier is refused. See the finding generated-object-refused.",
        wrong: "# the control plane's patch changes an immutable field",
        corrected: "# the patch leaves that field alone",
    }
    PROVIDER_MAY_DEFAULT = "provider-may-default", Note {
        title: "The provider's defaulting or conversion decides whether a template changes",
        explanation: "A field is dropped, or the API version changes. If the provider's webhook puts the same value \
            back, the template stays; otherwise it is rotated.",
        wrong: "spec:\n  instanceType: m6i.large  # rootVolume is dropped",
        corrected: "spec:\n  instanceType: m6i.large\n  rootVolume: {size: 40}  # the value that you want",
    }
}
