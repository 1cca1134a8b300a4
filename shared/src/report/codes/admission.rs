//! Codes about what the API server and the webhooks refuse.

super::codes! {
    WRONG_FIELD_TYPE = "wrong-field-type", Error {
        title: "A field of a Cluster API object has the wrong type",
        explanation: "The webhook cannot decode the object. YAML reads 1.30, true and on as numbers and booleans \
            unless they are quoted. Most wrong types are caught earlier, by the schema, as invalid-value.",
    }
    INVALID_PATCH_OPERATION = "invalid-patch-operation", Error {
        title: "A JSON patch has an unknown operation, or the wrong number of values",
        explanation: "A class may use add, replace and remove. The first two take exactly one of value, \
            valueFrom.variable and valueFrom.template. A value of null counts as none.",
    }
    MISSING_FIELD = "missing-field", Error {
        title: "A field that the webhook needs is absent or empty",
        explanation: "Cluster API's webhooks ask for more than its CRDs do. The message names what to add.",
    }
    IMMUTABLE_FIELD = "immutable-field", Error {
        title: "An update changes or removes a field that is fixed",
        explanation: "The webhook compares the object with the stored one. Put the old value back. A \
            KubeadmControlPlaneTemplate cannot change at all, nor can most providers' machine templates: create one \
            under a new name, and refer to that.",
    }
    CONFLICTING_FIELDS = "conflicting-fields", Error {
        title: "Two fields exclude each other, or must agree and do not",
        explanation: "Each is valid alone, but the webhook refuses them together. The message names both.",
    }
    DUPLICATE_ENTRY = "duplicate-entry", Error {
        title: "Two entries of a list have one name",
        explanation: "Workers, worker classes and patches go by their names, and files by their paths. A patch that \
            appends a file which the template already has ends here too.",
    }
    INVALID_NAME = "invalid-name", Error {
        title: "A name cannot be used in labels or in generated names",
        explanation: "The names of Clusters, MachineDeployments and a topology's workers become label values, so they \
            have at most 63 characters. From v1.11 a worker's name is also lower case, with no underscore.",
    }
    INVALID_TEMPLATE_METADATA = "invalid-template-metadata", Error {
        title: "A label or annotation for generated objects is malformed",
        explanation: "They are copied to Machines and other objects, so Kubernetes' rules for keys and values apply.",
    }
    INVALID_ANNOTATION = "invalid-annotation", Error {
        title: "An annotation that Cluster API reads has a value it cannot use",
        explanation: "This covers the autoscaler's sizes, the upgrade concurrency and the list of preflight checks to \
            skip.",
    }
    FEATURE_GATE_DISABLED = "feature-gate-disabled", Error {
        title: "The field needs a feature gate that the controller has turned off",
        explanation: "The gate comes from the --feature-gates argument of the provider's Deployment in the state. A \
            gate that the state does not show counts as on.",
    }
    CROSS_NAMESPACE_REFERENCE = "cross-namespace-reference", Error {
        title: "A reference points into another namespace",
        explanation: "Templates and the objects of a Cluster live in the namespace of the object that refers to them. \
            Leave the namespace out and the webhook fills it in.",
    }
    INVALID_VERSION = "invalid-version", Error {
        title: "A Kubernetes version is not a semantic version",
        explanation: "Write major, minor and patch. The webhook adds a missing v.",
    }
    VERSION_SKIPS_MINOR = "version-skips-minor", Error {
        title: "An upgrade skips a minor version",
        explanation: "Kubernetes moves one minor version at a time, counted from the stored spec. From v1.12, a class \
            that lists kubernetesVersions takes the steps for you.",
    }
    VERSION_DOWNGRADE = "version-downgrade", Error {
        title: "A managed topology's version goes down",
        explanation: "The topology controller only upgrades. The annotation \
            unsafe.topology.cluster.x-k8s.io/disable-update-version-check lifts the check, at your own risk.",
    }
    BLOCKED_VERSION = "blocked-version", Error {
        title: "Cluster API refuses to upgrade a control plane to this version",
        explanation: "Up to v1.10 that is Kubernetes 1.19.0 and, unless imageRepository is set, the 1.22 to 1.24 \
            patches that pull from the old image registry.",
    }
    VERSION_NOT_IN_CLASS = "version-not-in-class", Error {
        title: "The Cluster's version is not one that its class lists",
        explanation: "A class with kubernetesVersions allows only those, compared as text.",
    }
    INVALID_VERSION_LIST = "invalid-version-list", Error {
        title: "A class's kubernetesVersions are out of order or skip a minor",
        explanation: "Upgrade plans are made from this list, so it ascends and has a version of every minor between \
            its ends.",
    }
    UPGRADE_IN_PROGRESS = "upgrade-in-progress", Error {
        title: "The version changes before the last change has finished",
        explanation: "The control plane and every worker must run the stored version first. A worker whose upgrade is \
            deferred or held never gets there, so remove that annotation and let it finish.",
    }
    VERSION_CHECK_DISABLED = "version-check-disabled", Warning {
        title: "An annotation turns off the checks of a version change",
        explanation: "While it is there, the webhook admits downgrades, skipped minors and overlapping upgrades. \
            Remove it once it has served.",
    }
    INVALID_REPLICAS = "invalid-replicas", Error {
        title: "A control plane cannot have this many replicas",
        explanation: "It needs at least one, and an odd number unless etcd is external, since etcd needs a majority.",
    }
    REPLICAS_WITH_AUTOSCALER = "replicas-with-autoscaler", Error {
        title: "A worker sets replicas and is autoscaled too",
        explanation: "The topology controller would undo what the autoscaler does. The annotations count whether the \
            Cluster or its class has them.",
    }
    INVALID_ROLLOUT_STRATEGY = "invalid-rollout-strategy", Error {
        title: "A rollout or remediation limit cannot work",
        explanation: "A control plane's maxSurge is 1, or 0 with at least three replicas. A worker's limits are whole \
            numbers or percentages, and from v1.11 maxSurge and maxUnavailable are not both 0.",
    }
    INVALID_CERTIFICATE_PERIOD = "invalid-certificate-period", Error {
        title: "The periods of a control plane's certificates do not fit together",
        explanation: "certificatesExpiryDays is at least 7 and below the certificates' validity, which in turn may not \
            outlast the CA's.",
    }
    INVALID_IMAGE_TAG = "invalid-image-tag", Error {
        title: "The tag of the CoreDNS or etcd image is not usable",
        explanation: "A tag has letters, digits and -_. only, and that of CoreDNS is also a version.",
    }
    UNSUPPORTED_COREDNS_STEP = "unsupported-coredns-step", Error {
        title: "The Corefile cannot be migrated between these CoreDNS versions",
        explanation: "The control plane migrates only upwards, between versions that its migration library knows. From \
            v1.8.5 the annotation controlplane.cluster.x-k8s.io/skip-coredns leaves CoreDNS to you.",
    }
    UNSUPPORTED_WITH_IGNITION = "unsupported-with-ignition", Error {
        title: "A setting exists only for cloud-init",
        explanation: "With format: ignition there are no boot commands, gzip encodings, inactive users, or partition \
            tables other than gpt.",
    }
    INVALID_DISK_LAYOUT = "invalid-disk-layout", Error {
        title: "A disk's partitions add up to more than the disk",
        explanation: "The percentages of one diskLayout may total 100 at most.",
    }
    INVALID_NAMING_TEMPLATE = "invalid-naming-template", Error {
        title: "A naming template does not give a valid name",
        explanation: "The webhook renders it with sample names and without Sprig. The result must be a DNS subdomain, \
            and a template for Machines must hold the exact text {{ .random }}.",
    }
    INVALID_LABEL_SELECTOR = "invalid-label-selector", Error {
        title: "A label selector is malformed or empty",
        explanation: "In and NotIn take values, Exists and DoesNotExist take none, and keys and values follow the \
            rules for labels. A MachineHealthCheck must select something.",
    }
    SELECTOR_MISMATCH = "selector-mismatch", Error {
        title: "A Machine template's labels do not match the selector",
        explanation: "The owner would not recognise the Machines that it creates.",
    }
    INVALID_TAINT = "invalid-taint", Error {
        title: "A Machine may not have this taint",
        explanation: "Kubernetes and Cluster API keep some keys for themselves, workers may not have the control \
            plane's taint, and MachinePools take no taints.",
    }
    INVALID_HEALTH_CHECK = "invalid-health-check", Error {
        title: "A health check cannot work as written",
        explanation: "The start-up timeout is 0 or at least 30 seconds. A check that is enabled needs a definition in \
            the Cluster or its class, and one for the control plane needs machineInfrastructure in the class.",
    }
    INVALID_CIDR = "invalid-cidr", Error {
        title: "A network is not in CIDR notation",
        explanation: "Write an address, a slash and the length of the prefix.",
    }
    CLASS_NOT_FOUND = "class-not-found", Warning {
        title: "A Cluster's class is not in the input, so most of the Cluster was not checked",
        explanation: "The webhook admits a new Cluster whose class does not exist, without looking at its variables \
            and workers, and nothing is created until the class is there. Supply the class with -f or --state, or read \
            it with --live.",
    }
    CLASS_UNAVAILABLE = "class-unavailable", Error {
        title: "A Cluster cannot be updated while its class is missing",
        explanation: "An update needs the class to exist. A move to another class needs both, and up to v1.11 both \
            must have reconciled.",
    }
    CLASS_NOT_RECONCILED = "class-not-reconciled", Warning {
        title: "A Cluster's class has not reconciled, so the Cluster's variables were not checked",
        explanation: "The webhook admits the Cluster without defaulting or checking its variables, and the topology \
            controller waits for the class. The class's status says what is wrong.",
    }
    UNKNOWN_WORKER_CLASS = "unknown-worker-class", Error {
        title: "A worker names a class that the ClusterClass does not have",
        explanation: "MachineDeployments and MachinePools each have their own list of classes.",
    }
    INCOMPATIBLE_CLASS = "incompatible-class", Error {
        title: "A class changes the kind of one of its templates",
        explanation: "When a class is edited, or a Cluster moves to another, the group and kind stay the same for the \
            infrastructure, the control plane and each worker class's infrastructure. Names, API versions and \
            bootstrap kinds may change.",
    }
    CLASS_IN_USE = "class-in-use", Error {
        title: "An edit to a class takes away what a Cluster still uses",
        explanation: "That is a worker class, a health check that the Cluster enables or a listed version, or it is \
            the right to set replicas. Change the Clusters first.",
    }
    REFUSED_IN_APPLY_ORDER = "refused-in-apply-order", Error {
        title: "A change is valid as a whole, but the class is refused before its Clusters have changed",
        explanation: "The class is checked against the Clusters as they are stored, so it cannot drop something in the \
            same apply in which they stop using it. Apply the Clusters' change first, and the class's after it.",
    }
    INVALID_TEMPLATE_REFERENCE = "invalid-template-reference", Error {
        title: "A class's reference to a template is incomplete",
        explanation: "It needs a name, an apiVersion, and a kind that ends in Template.",
    }
    INVALID_PATCH = "invalid-patch", Error {
        title: "A patch lacks a usable name, or is not exactly one of inline and external",
        explanation: "The name inline is reserved. A patch has either definitions or external, and an external one \
            names an extension that generates or validates.",
    }
    INVALID_PATCH_PATH = "invalid-patch-path", Error {
        title: "A JSON patch's path leaves the spec or picks a list item",
        explanation: "Paths start with /spec. add may prepend with 0 and append with -, and nothing else may have a \
            number in its path, even as the key of a map. Replace the whole list instead.",
    }
    INVALID_PATCH_SELECTOR = "invalid-patch-selector", Error {
        title: "A patch's selector matches no template of the class",
        explanation: "Every role and worker class name under matchResources must have a template of exactly this \
            apiVersion and kind. After a template moves to a new API version, its selectors must follow.",
    }
    INVALID_PATCH_TEMPLATE = "invalid-patch-template", Error {
        title: "A patch's Go template does not parse",
        explanation: "Templates have Go's functions and Sprig's repeatable ones. Helm's toYaml, include and required \
            do not exist, and text meant for cloud-init's Jinja must be quoted.",
    }
    UNKNOWN_PATCH_VARIABLE = "unknown-patch-variable", Error {
        title: "A patch reads a variable that the class does not define",
        explanation: "valueFrom.variable starts with a name from spec.variables, or is one of a fixed list of \
            builtins. A template can read builtins that the list leaves out.",
    }
}
