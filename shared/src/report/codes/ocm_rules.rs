//! Codes about changes to an Open Cluster Management that runs: upgrades, registration, and values that break it.

super::codes! {
    UNKNOWN_OPERATOR_CHANGE = "unknown-operator-change", Warning {
        title: "The OCM operator may change in a way that cannot be read",
        explanation: "Its release is read from its image's tag, on both sides of the change. Without one, with a \
            release that the rules do not cover, or with a TLS profile that cannot be read, no Deployment is known to \
            stay. An image can have a tag and a digest at once.",
        effects: [Restart],
    }
    IMMUTABLE_SELECTOR = "immutable-selector", Error {
        title: "The operator wants another selector for a Deployment, which the API server refuses",
        explanation: "OCM v1.0 puts the ClusterManager's synced labels into the hub's selectors, and no other release \
            does. So an upgrade to or from it, or a new label under it, leaves each Deployment as it is until it is \
            deleted.",
        effects: [Restart],
    }
    IMAGE_TOO_OLD = "image-too-old", Warning {
        title: "The operator passes a flag that a component's image does not know",
        explanation: "The new pods exit at start, and the rollout hangs with the old ones running. From v1.3 every \
            Deployment of the hub gets --tls-min-version. An image's release is read from its tag.",
    }
    INVALID_TLS_PROFILE = "invalid-tls-profile", Error {
        title: "The OCM operator cannot load the ConfigMap ocm-tls-profile",
        explanation: "With an unknown minTLSVersion, or cipherSuites of which it knows none, the hub's operator exits \
            at every start. What runs stays, and no change or certificate renewal reaches it.",
    }
    WORK_EVICTED = "work-evicted", Warning {
        title: "What the hub delivered to a cluster is deleted after a grace period",
        explanation: "Under another hub address or cluster name, the work agent takes all that it has applied as \
            orphaned. After 60 minutes, or appliedManifestWorkEvictionGracePeriod, it deletes whatever no ManifestWork \
            has delivered again. One hub under a new address delivers it again by itself.",
        effects: [Eviction],
    }
    STALE_REGISTRATION = "stale-registration", Warning {
        title: "The agent keeps a registration that no longer fits its settings",
        explanation: "It registers again only when hub-kubeconfig-secret is missing, expired, or of another hub or \
            name. A new driver, ARN or gRPC address is none of these, so that Secret has to be deleted.",
        effects: [Reregistration],
    }
    REGISTRATION_UNKNOWN = "registration-unknown", Warning {
        title: "It is not known whether the agent stays with its hub",
        explanation: "The change brings a bootstrap Secret, or turns to other ones, and the input does not show the \
            hub that the agent has now. With another hub it registers again, and what was delivered is evicted.",
        effects: [Reregistration, Eviction],
    }
    AGENTS_CUT_OFF = "agents-cut-off", Warning {
        title: "The hub stops serving agents that have registered",
        explanation: "A hub that lists no registration driver runs csr, so listing only another one turns csr off. \
            Agents also lose a gRPC address that leaves the server's certificate, and do not follow a hub to another \
            API server. Serve the old and the new way side by side until every agent has moved.",
        effects: [Reregistration],
    }
    DRIVER_MISCONFIGURED = "driver-misconfigured", Error {
        title: "A registration driver cannot work with these settings",
        explanation: "On the hub, awsirsa needs hubClusterArn, tags as KEY=VALUE, and identities that are regular \
            expressions. On the agent, a token for add-ons must last at least 600 seconds.",
    }
    SHARED_AGENT_NAMESPACE = "shared-agent-namespace", Warning {
        title: "The agents of two Klusterlets run in one namespace",
        explanation: "They read one bootstrap Secret, and keep their identities in one hub-kubeconfig-secret. Each \
            finds the other's there and registers again, so both clusters keep dropping off.",
        effects: [Reregistration],
    }
    KUBECONFIG_SETTING_DROPPED = "kubeconfig-setting-dropped", Warning {
        title: "OCM copies a kubeconfig without a setting that the connection may need",
        explanation: "An agent's own kubeconfig never has tls-server-name or insecure-skip-tls-verify. Those for \
            hosted pods never have proxy-url, and only a hosted agent's has tls-server-name, from v1.3.",
    }
    UNESCAPED_VALUE = "unescaped-value", Error {
        title: "A value breaks the YAML that the OCM operator pastes it into",
        explanation: "The operator's templates escape nothing. A double quote or a stray backslash in an argument, \
            such as JSON in a cluster annotation or \\d in a pattern, leaves a Deployment that does not parse.",
    }
    GARBLED_VALUE = "garbled-value", Warning {
        title: "Another value reaches an OCM component than the one that was written",
        explanation: "The operator's templates escape nothing, and it joins lists with commas. So a line break \
            becomes a space, an item is split at its comma, and several external server URLs arrive as one.",
    }
    DEPLOYMENT_REFUSED = "deployment-refused", Error {
        title: "The API server refuses a Deployment that the OCM operator makes",
        explanation: "The CRD checks less than Kubernetes does of a pod: tolerations, node selectors, resources, host \
            aliases, and the names of bootstrap Secrets, which become those of volumes.",
    }
}
