//! Codes about Open Cluster Management.

super::codes! {
    UNKNOWN_FEATURE_GATE = "unknown-feature-gate", Warning {
        title: "This OCM release has no such feature gate in this component",
        explanation: "The operator skips the entry, sets ValidFeatureGates=False and installs the rest. Names are \
            case-sensitive, and each belongs to one component.",
        wrong: "featureGates:\n- {feature: clusterClaim, mode: Disable}",
        corrected: "featureGates:\n- {feature: ClusterClaim, mode: Disable}",
    }
    CONFLICTING_FEATURE_GATE = "conflicting-feature-gate", Warning {
        title: "A feature gate is listed as both on and off",
        explanation: "The operator goes by the first entry, while the component gets an argument for every entry that \
            differs from the default, so the two can disagree. An entry without a mode means Disable.",
        wrong: "- {feature: ClusterClaim, mode: Enable}\n- {feature: ClusterClaim}",
        corrected: "- {feature: ClusterClaim, mode: Enable}",
    }
    IGNORED_SETTING = "ignored-setting", Warning {
        title: "The OCM operator accepts a setting and does not act on it",
        explanation: "Examples are a misspelt mode, which acts as Default, a cluster annotation outside the prefix \
            agent.open-cluster-management.io, and a field that the operator's updates never send.",
        wrong: "deployOption: {mode: singleton}",
        corrected: "deployOption: {mode: Singleton}",
    }
    INSECURE_SERVER_URL = "insecure-server-url", Error {
        title: "A server's URL is not https",
        explanation: "The agent exits at start when an external server URL is not https. In a kubeconfig, credentials \
            are not sent to such a server.",
        wrong: "externalServerURLs:\n- url: http://shop.example:6443",
        corrected: "externalServerURLs:\n- url: https://shop.example:6443",
    }
    MISSING_SECRET = "missing-secret", Error {
        title: "A Secret is not where the operator or the agent looks for it",
        explanation: "Agents look in spec.namespace, but in the hosted modes in the namespace that has the \
            Klusterlet's name. No Secret is carried over to a new namespace. Secrets among the manifests count.",
        wrong: "# Klusterlet edge, mode Hosted\nmetadata: {name: bootstrap-hub-kubeconfig, namespace: open-cluster-management-agent}",
        corrected: "# Klusterlet edge, mode Hosted\nmetadata: {name: bootstrap-hub-kubeconfig, namespace: edge}",
    }
    UNUSABLE_SECRET = "unusable-secret", Error {
        title: "A Secret lacks a key, or its content cannot be loaded",
        explanation: "A kubeconfig must be under the key kubeconfig, and have a current context with a server. The \
            keys tls.crt and tls.key stand in for a client certificate and key that are not embedded.",
        wrong: "kubectl create secret generic bootstrap-hub-kubeconfig --from-file=hub.yaml",
        corrected: "kubectl create secret generic bootstrap-hub-kubeconfig --from-file=kubeconfig=hub.yaml",
    }
    EXPIRED_CREDENTIAL = "expired-credential", Warning {
        title: "A kubeconfig's certificate or token has expired",
        explanation: "A registered agent needs its bootstrap kubeconfig only to register again, which then fails. Any \
            other expired kubeconfig stops working at once.",
        wrong: "# The token was made last year.\nkubectl apply -f bootstrap-hub-kubeconfig.yaml",
        corrected: "clusteradm get token  # and put the new token in the Secret",
    }
    KUBECONFIG_NEEDS_FILE = "kubeconfig-needs-file", Warning {
        title: "A kubeconfig in a Secret refers to a file or a program",
        explanation: "It is loaded inside the operator's or the agent's container, where your files and exec plugins \
            are not.",
        wrong: "kubectl config view --minify --raw",
        corrected: "kubectl config view --minify --flatten",
    }
    PULL_SECRET_DELETED = "pull-secret-deleted", Warning {
        title: "The operator deletes a pull secret that has no source",
        explanation: "open-cluster-management-image-pull-credentials is copied from the operator's namespace. While \
            it is missing there, copies elsewhere are deleted.",
        wrong: "metadata: {namespace: open-cluster-management-agent}",
        corrected: "metadata: {namespace: open-cluster-management}",
    }
    NAMESPACE_DELETED = "namespace-deleted", Warning {
        title: "A namespace is deleted with everything in it",
        explanation: "Once a Klusterlet runs in a new spec.namespace, the operator deletes the old one. Cleaning up a \
            Namespace manifest does the same. Move out what you want to keep.",
        wrong: "# It ran in open-cluster-management-agent.\nnamespace: open-cluster-management-edge",
        corrected: "namespace: open-cluster-management-agent",
    }
    DEPLOYMENT_LEFT_BEHIND = "deployment-left-behind", Warning {
        title: "An old Deployment keeps running beside the new ones",
        explanation: "A switch to or from a hosted mode moves the pods to another namespace and deletes nothing.",
        wrong: "deployOption: {mode: Hosted}  # it was Default",
        corrected: "kubectl delete deployment -n open-cluster-management-agent klusterlet-work-agent",
    }
    REREGISTRATION = "re-registration", Warning {
        title: "The agent has to register with the hub again",
        explanation: "A new cluster name, agent name, agent namespace or hub makes the stored identity useless. The \
            agent then needs a working bootstrap kubeconfig, and the hub must approve it. Until then it does no work.",
        wrong: "clusterName: shop-eu  # it was shop",
        corrected: "clusterName: shop",
    }
    BOOTSTRAP_SECRET_CHANGED = "bootstrap-secret-changed", Note {
        title: "The agent exits when its bootstrap Secret changes",
        explanation: "Its container starts again, although the Deployment stays as it is.",
        wrong: "stringData: {kubeconfig: NEW}",
        corrected: "stringData: {kubeconfig: OLD}",
    }
    SINGLE_REPLICA = "single-replica", Warning {
        title: "Several control-plane nodes give one replica",
        explanation: "The operator counts nodes with an empty node-role.kubernetes.io/master label, which kubeadm no \
            longer sets. Start the operator with another selector, or with --deployment-replicas.",
        wrong: "args: [/registration-operator, klusterlet]",
        corrected: "args: [/registration-operator, klusterlet, --control-plane-node-label-selector=node-role.kubernetes.io/control-plane]",
    }
    MISSING_IMAGE = "missing-image", Error {
        title: "The image that this mode uses is not set",
        explanation: "The API server refuses the Deployment, and no condition reports it. The singleton modes use \
            imagePullSpec. The others use registrationImagePullSpec and workImagePullSpec.",
        wrong: "deployOption: {mode: Singleton}\nworkImagePullSpec: registry.example/work:v1.3.1",
        corrected: "deployOption: {mode: Singleton}\nimagePullSpec: registry.example/registration-operator:v1.3.1",
    }
    MISSING_CLUSTER_NAME = "missing-cluster-name", Warning {
        title: "A Klusterlet has no cluster name",
        explanation: "The agent registers under a random UUID. No work agent is made until it has stored that name.",
        wrong: "spec: {}",
        corrected: "spec: {clusterName: shop}",
    }
    INCOMPLETE_CONFIGURATION = "incomplete-configuration", Error {
        title: "A setting needs another that is missing, and the operator stops",
        explanation: "The CRD accepts it. MultipleHubs without localSecretsConfig, and awsirsa without awsIrsa, crash \
            the operator. A hosted ClusterManager without webhook addresses gets no Deployment.",
        wrong: "registrationDriver: {authType: awsirsa}",
        corrected: "registrationDriver:\n  authType: awsirsa\n  awsIrsa: {hubClusterArn: ARN, managedClusterArn: ARN}",
    }
    AGENT_CANNOT_START = "agent-cannot-start", Error {
        title: "The agent exits at start, or its pods cannot be made",
        explanation: "MultipleHubs needs two bootstrap Secrets, a certificate must last at least 3600 seconds, and a \
            priority class must exist.",
        wrong: "clientCertExpirationSeconds: 600",
        corrected: "clientCertExpirationSeconds: 3600",
    }
    UNSCHEDULABLE_PLACEMENT = "unschedulable-placement", Warning {
        title: "No node suits spec.nodePlacement",
        explanation: "Every node lacks a selected label, is cordoned, or has a taint that is not tolerated. The pods \
            stay pending until a suitable node joins.",
        wrong: "nodePlacement: {nodeSelector: {pool: infar}}",
        corrected: "nodePlacement: {nodeSelector: {pool: infra}}",
    }
    ENDLESS_ROLLOUT = "endless-rollout", Warning {
        title: "Several cluster annotations keep restarting the agent",
        explanation: "Up to v1.3 the operator joins them into one argument in random order, so the pod template can \
            change at any reconcile.",
        wrong: "clusterAnnotations:\n  agent.open-cluster-management.io/a: x\n  agent.open-cluster-management.io/b: y",
        corrected: "clusterAnnotations:\n  agent.open-cluster-management.io/a: x",
    }
    GRPC_ADDRESS_PENDING = "grpc-address-pending", Warning {
        title: "The gRPC server's load balancer has no address",
        explanation: "The serving certificate is issued once it has one. Until then the server's pod cannot start, and \
            the hub's webhooks are not configured. On a first install this passes by itself if the cluster has load \
            balancers.",
        wrong: "grpc: {type: loadBalancer}",
        corrected: "grpc: {type: hostname, hostname: {host: grpc.hub.example}}",
    }
    IMPORT_BLOCKED = "import-blocked", Warning {
        title: "The hub's importer cannot import a Cluster",
        explanation: "It reads Clusters as v1beta1, the key value of the Secret NAME-kubeconfig, and by default the \
            key values.yaml of the Secret cluster-import-config in the ManagedCluster's namespace.",
        wrong: "# No cluster-import-config exists.\nimporterConfiguration: {}",
        corrected: "importerConfiguration: {renderers: [render-auto]}",
    }
    UNREADABLE_OBJECT = "unreadable-object", Error {
        title: "An object could not be read from the cluster",
        explanation: "The request was refused or timed out. Such an object is never taken as absent, so nothing that \
            depends on it is decided or written.",
        wrong: "rules:\n- {apiGroups: [\"\"], resources: [secrets], verbs: [create]}",
        corrected: "rules:\n- {apiGroups: [\"\"], resources: [secrets], verbs: [get, create]}",
    }
    UNHANDLED_KIND = "unhandled-kind", Error {
        title: "The OCM operator's rules do not cover this kind",
        explanation: "They cover a fixed list of built-in kinds and no custom resource. With --no-crds they do not \
            cover CRDs either. With --write, no object of the run is written.",
        wrong: "kubectl capi-check ocm apply -f klusterlet.yaml",
        corrected: "kubectl apply -f klusterlet.yaml",
    }
    WRITE_FAILED = "write-failed", Error {
        title: "An object cannot be written",
        explanation: "The API server refuses the write or did not answer. A refusal in the dry run keeps every \
            object from being written. After a later one the rest go on, and the command can be run again. A binding's roleRef and a Deployment's selector never change: clean the \
            object up first.",
        wrong: "roleRef: {kind: ClusterRole, name: edit}  # it was view",
        corrected: "roleRef: {kind: ClusterRole, name: view}",
    }
    NOT_IN_INVENTORY = "not-in-inventory", Warning {
        title: "An object is applied but not recorded",
        explanation: "The operator has no related-resource entry for this kind, and cannot clean it up either. Delete \
            it with kubectl when it is no longer needed.",
        wrong: "kubectl capi-check ocm cleanup -f disruption-budget.yaml",
        corrected: "kubectl delete -f disruption-budget.yaml",
    }
    DELETED_UNRECORDED = "deleted-unrecorded", Warning {
        title: "An object is deleted that the inventory does not list",
        explanation: "No apply with this inventory wrote it, so it may belong to someone else, or the inventory to \
            another cluster. --fail-on deleted-unrecorded keeps such a run from deleting anything.",
        wrong: "kubectl capi-check ocm cleanup -f agent/ --inventory hub.inventory",
        corrected: "kubectl capi-check ocm cleanup -f agent/ --inventory agent.inventory",
    }
    CUSTOM_OBJECTS_DELETED = "custom-objects-deleted", Warning {
        title: "A CRD is deleted with all objects of its kind",
        explanation: "Kubernetes deletes them in every namespace, and their controllers then tear down what they \
            stand for. Leave the CRD out of the manifests, or refuse CRDs with --no-crds.",
        wrong: "kubectl capi-check ocm cleanup -f crds/ -f agent/",
        corrected: "kubectl capi-check ocm cleanup -f agent/",
    }
    NAMESPACE_MISMATCH = "namespace-mismatch", Error {
        title: "A manifest to clean up is of another namespace than -n",
        explanation: "kubectl delete refuses it too. So is the manifest of another Namespace, which would take all its \
            content with it. Without -n, each manifest's own namespace counts.",
        wrong: "# ocm cleanup -n staging\nmetadata: {name: settings, namespace: prod}",
        corrected: "# ocm cleanup -n staging\nmetadata: {name: settings, namespace: staging}",
    }
    OUTSIDE_NAMESPACE = "outside-namespace", Warning {
        title: "A manifest is applied to another namespace than -n",
        explanation: "For ocm apply, -n only places the manifests that name no namespace. --fail-on \
            outside-namespace keeps such a run from writing anything.",
        wrong: "# ocm apply -n staging\nmetadata: {name: settings, namespace: prod}",
        corrected: "# ocm apply -n staging\nmetadata: {name: settings}",
    }
    NOT_A_COPY = "not-a-copy", Error {
        title: "sync-secret would destroy a Secret that is no copy of this source",
        explanation: "A copy has the annotation capi-check/copy-of, and capi-check/copied-from if its source is in \
            another cluster. Any other Secret is never deleted or recreated, and loses no key.",
        wrong: "kubectl capi-check ocm sync-secret regsitry/pull agents/pull",
        corrected: "kubectl capi-check ocm sync-secret registry/pull agents/pull",
    }
    SECRET_TAKEN_OVER = "secret-taken-over", Warning {
        title: "sync-secret replaces the values of a Secret that is not marked as the copy",
        explanation: "It has the source's type and no other keys, so it is taken for a copy that something else \
            made, updated and marked. --fail-on secret-taken-over keeps it as it is.",
        wrong: "kubectl capi-check ocm sync-secret registry/pull agents/mirror-pull",
        corrected: "kubectl capi-check ocm sync-secret registry/pull agents/pull",
    }
    INVALID_ON_A_CLUSTER = "invalid-on-a-cluster", Warning {
        title: "A real API server would refuse what was evaluated from files",
        explanation: "The operator's rules have an answer for an object without a name or an endpoint of an unknown \
            protocol, and a run on files gives it. Against a cluster it is an error.",
        wrong: "endpointsExposure:\n- protocol: http",
        corrected: "endpointsExposure:\n- protocol: https",
    }
}
