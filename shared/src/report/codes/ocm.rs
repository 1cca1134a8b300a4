//! Codes about Open Cluster Management.

super::codes! {
    UNKNOWN_FEATURE_GATE = "unknown-feature-gate", Warning {
        title: "This OCM release has no such feature gate in this component",
        explanation: "The operator skips the entry, sets ValidFeatureGates=False and installs the rest. Names are \
            case-sensitive, and each belongs to one component.",
    }
    CONFLICTING_FEATURE_GATE = "conflicting-feature-gate", Warning {
        title: "A feature gate is listed as both on and off",
        explanation: "The operator goes by the first entry, while the component gets an argument for every entry that \
            differs from the default, so the two can disagree. An entry without a mode means Disable.",
    }
    IGNORED_SETTING = "ignored-setting", Warning {
        title: "The OCM operator accepts a setting and does not act on it",
        explanation: "Examples are a setting whose gate is off, one that nothing reads or that acts only at the \
            first registration, a misspelt mode, and a field that the operator's updates never send.",
    }
    INSECURE_SERVER_URL = "insecure-server-url", Error {
        title: "A server's URL is not https",
        explanation: "The agent exits at start when an external server URL is not https. In a kubeconfig, credentials \
            are not sent to such a server.",
    }
    MISSING_SECRET = "missing-secret", Error {
        title: "A Secret is not where the operator or the agent looks for it",
        explanation: "Agents look in spec.namespace, but in the hosted modes in the namespace that has the \
            Klusterlet's name. No Secret is carried over to a new namespace. Secrets among the manifests count.",
    }
    UNUSABLE_SECRET = "unusable-secret", Error {
        title: "A Secret lacks a key, or its content cannot be loaded",
        explanation: "A kubeconfig must be under the key kubeconfig, and have a current context with a server. The \
            keys tls.crt and tls.key stand in for a client certificate and key that are not embedded.",
    }
    EXPIRED_CREDENTIAL = "expired-credential", Warning {
        title: "A kubeconfig's certificate or token has expired",
        explanation: "A registered agent needs its bootstrap kubeconfig only to register again, which then fails. Any \
            other expired kubeconfig stops working at once.",
    }
    KUBECONFIG_NEEDS_FILE = "kubeconfig-needs-file", Warning {
        title: "A kubeconfig in a Secret refers to a file or a program",
        explanation: "It is loaded inside the operator's or the agent's container, where your files and exec plugins \
            are not.",
    }
    PULL_SECRET_DELETED = "pull-secret-deleted", Warning {
        title: "The operator deletes a pull secret that has no source",
        explanation: "open-cluster-management-image-pull-credentials is copied from the operator's namespace. While \
            it is missing there, copies elsewhere are deleted.",
    }
    NAMESPACE_DELETED = "namespace-deleted", Warning {
        title: "A namespace is deleted with everything in it",
        explanation: "Once a Klusterlet runs in a new spec.namespace, the operator deletes the old one. Cleaning up a \
            Namespace manifest does the same. Move out what you want to keep.",
        effects: [Eviction],
    }
    DEPLOYMENT_LEFT_BEHIND = "deployment-left-behind", Warning {
        title: "An old Deployment keeps running beside the new ones",
        explanation: "A switch to or from a hosted mode moves the pods to another namespace and deletes nothing.",
    }
    REREGISTRATION = "re-registration", Warning {
        title: "The agent has to register with the hub again",
        explanation: "A new cluster name, agent name, agent namespace or hub makes the stored identity useless. The \
            agent then needs a working bootstrap kubeconfig, and the hub must approve it. Until then it does no work.",
        effects: [Reregistration],
    }
    BOOTSTRAP_SECRET_CHANGED = "bootstrap-secret-changed", Note {
        title: "The agent exits when its bootstrap Secret changes",
        explanation: "Its container starts again, although the Deployment stays as it is. So do hosted agents when \
            external-managed-kubeconfig gets another server or authority.",
        effects: [Restart],
    }
    SINGLE_REPLICA = "single-replica", Warning {
        title: "Several control-plane nodes give one replica",
        explanation: "The operator counts nodes with an empty node-role.kubernetes.io/master label, which kubeadm no \
            longer sets. Start the operator with another selector, or with --deployment-replicas.",
    }
    MISSING_IMAGE = "missing-image", Error {
        title: "The image that this mode uses is not set",
        explanation: "The API server refuses the Deployment, and no condition reports it. The singleton modes use \
            imagePullSpec. The others use registrationImagePullSpec and workImagePullSpec.",
    }
    MISSING_CLUSTER_NAME = "missing-cluster-name", Warning {
        title: "A Klusterlet has no cluster name",
        explanation: "The agent registers under a random UUID. No work agent is made until it has stored that name.",
    }
    INCOMPLETE_CONFIGURATION = "incomplete-configuration", Error {
        title: "A setting needs another that is missing, and the operator stops",
        explanation: "The CRD accepts it. MultipleHubs without localSecretsConfig, and awsirsa without awsIrsa, crash \
            the operator. A hosted ClusterManager without webhook addresses gets no Deployment.",
    }
    AGENT_CANNOT_START = "agent-cannot-start", Error {
        title: "The agent exits at start, or its pods cannot be made",
        explanation: "MultipleHubs needs two bootstrap Secrets, a certificate must last at least 3600 seconds, and a \
            priority class must exist.",
    }
    UNSCHEDULABLE_PLACEMENT = "unschedulable-placement", Warning {
        title: "No node suits spec.nodePlacement",
        explanation: "Every node lacks a selected label, is cordoned, or has a taint that is not tolerated. The pods \
            stay pending until a suitable node joins.",
    }
    ENDLESS_ROLLOUT = "endless-rollout", Warning {
        title: "Several cluster annotations keep restarting the agent",
        explanation: "Up to v1.3 the operator joins them into one argument in random order, so the pod template can \
            change at any reconcile.",
        effects: [Restart],
    }
    GRPC_ADDRESS_PENDING = "grpc-address-pending", Warning {
        title: "The gRPC server's load balancer has no address",
        explanation: "The serving certificate is issued once it has one. Until then the server's pod cannot start, and \
            the hub's webhooks are not configured. On a first install this passes by itself if the cluster has load \
            balancers.",
    }
    IMPORT_BLOCKED = "import-blocked", Warning {
        title: "The hub's importer cannot import a Cluster",
        explanation: "It pairs a ManagedCluster with the Cluster that its annotation cluster.x-k8s.io/cluster names \
            as NAMESPACE/NAME, and reads that as v1beta1. It needs the right to get the Secret NAME-kubeconfig, a \
            kubeconfig under its key value, and by default the key values.yaml of the Secret cluster-import-config in \
            the ManagedCluster's namespace.",
    }
    UNREADABLE_OBJECT = "unreadable-object", Error {
        title: "An object could not be read from the cluster",
        explanation: "The request was refused or timed out. Such an object is never taken as absent, so nothing that \
            depends on it is decided or written.",
        effects: [Restart, Reregistration, Eviction],
    }
    UNHANDLED_KIND = "unhandled-kind", Error {
        title: "The OCM operator's rules do not cover this kind",
        explanation: "They cover a fixed list of built-in kinds and no custom resource. With --no-crds they do not \
            cover CRDs either. With --write, no object of the run is written.",
    }
    WRITE_FAILED = "write-failed", Error {
        title: "An object cannot be written",
        explanation: "The API server refuses the write or did not answer. A refusal in the dry run keeps every \
            object from being written. After a later one the rest go on, and the command can be run again. A binding's roleRef and a Deployment's selector never change: clean the \
            object up first.",
    }
    NOT_IN_INVENTORY = "not-in-inventory", Warning {
        title: "An object is applied but not recorded",
        explanation: "The operator has no related-resource entry for this kind, and cannot clean it up either. Delete \
            it with kubectl when it is no longer needed.",
    }
    DELETED_UNRECORDED = "deleted-unrecorded", Warning {
        title: "An object is deleted that the inventory does not list",
        explanation: "No apply with this inventory wrote it, so it may belong to someone else, or the inventory to \
            another cluster. --fail-on deleted-unrecorded keeps such a run from deleting anything.",
    }
    CUSTOM_OBJECTS_DELETED = "custom-objects-deleted", Warning {
        title: "A CRD is deleted with all objects of its kind",
        explanation: "Kubernetes deletes them in every namespace, and their controllers then tear down what they \
            stand for. Leave the CRD out of the manifests, or refuse CRDs with --no-crds.",
    }
    NAMESPACE_MISMATCH = "namespace-mismatch", Error {
        title: "A manifest to clean up is of another namespace than -n",
        explanation: "kubectl delete refuses it too. So is the manifest of another Namespace, which would take all its \
            content with it. Without -n, each manifest's own namespace counts.",
    }
    OUTSIDE_NAMESPACE = "outside-namespace", Warning {
        title: "A manifest is applied to another namespace than -n",
        explanation: "For ocm apply, -n only places the manifests that name no namespace. --fail-on \
            outside-namespace keeps such a run from writing anything.",
    }
    NOT_A_COPY = "not-a-copy", Error {
        title: "sync-secret would destroy a Secret that is no copy of this source",
        explanation: "A copy has the annotation capi-check/copy-of, and capi-check/copied-from if its source is in \
            another cluster. Any other Secret is never deleted or recreated, and keeps its data. Nor is a copy \
            synced back to its source.",
    }
    INVALID_ON_A_CLUSTER = "invalid-on-a-cluster", Warning {
        title: "A real API server would refuse what was evaluated from files",
        explanation: "The operator's rules have an answer for an object without a name or an endpoint of an unknown \
            protocol, and a run on files gives it. Against a cluster it is an error.",
    }
}
