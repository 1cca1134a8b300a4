//! Codes about whether a rollout can finish.

super::codes! {
    REMOVED_FLAG = "removed-flag", Error {
        title: "A flag or feature gate is not accepted by this version of Kubernetes",
        explanation: "The component exits at once, so the first new Machine never comes up and the old ones are held. \
            Drop the setting in the same change as the version. It is only a warning where a patch, a command or a \
            distribution's own build may let it pass, or where no Machine is sure to be made.",
    }
    BOOTSTRAP_SECRET_MISSING = "bootstrap-secret-missing", Error {
        title: "A Secret or key that new Machines are made from is absent",
        explanation: "Without it a new Machine gets no bootstrap data, so no host starts and the old Machines are \
            held. A Secret that the input does not show is never taken to be absent. It is only a warning where \
            something may still supply it, or where no Machine is sure to be made.",
    }
    CLONE_REFUSED = "clone-refused", Error {
        title: "The API server would refuse what is cloned from a template",
        explanation: "Each Machine gets its own copy of its templates. A stored template may hold what a newer CRD \
            forbids, and the copy's kind may have stricter rules. No Machine can then be made. It is only a warning \
            where a provider's webhook may mend the copy, or where no Machine is sure to be made.",
    }
    UNSUPPORTED_KUBERNETES = "unsupported-kubernetes", Warning {
        title: "This release of Cluster API does not support the Kubernetes version",
        explanation: "No webhook refuses it, but the controllers may write what that version's kubeadm does not take. \
            Upgrade Cluster API before Kubernetes, and Kubernetes before it falls out of the range.",
    }
    VERSION_SKEW = "version-skew", Warning {
        title: "Workers and their control plane are too far apart",
        explanation: "A kubelet may be up to three minors older than the API server, and never newer. kubeadm joins \
            only a control plane of its own minor. Where no preflight check holds them, Machines are made all the same \
            and may never join. Upgrade the control plane first, and the workers right after it.",
    }
    CANNOT_SCALE_OR_HEAL = "cannot-scale-or-heal", Warning {
        title: "After the change a pool can neither scale up nor replace a failed Machine",
        explanation: "Its Machines go on running, but a preflight check stops its MachineSet from making or \
            remediating any until it has the control plane's version. Keep that time short.",
    }
    NO_WORKERS_LEFT = "no-workers-left", Warning {
        title: "The Cluster is left without a worker, for a time or for good",
        explanation: "A deleted pool goes at once, whatever its strategy, while a new one takes minutes and waits for \
            an upgrade of the control plane. Add the new pool in one change, and remove the old one in the next.",
    }
}
