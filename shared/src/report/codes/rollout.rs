//! Codes about Machines: the reasons for their actions, and warnings about rollouts.

super::codes! {
    EDIT_REACHES_NO_MACHINE = "edit-reaches-no-machine", Warning {
        title: "An edit is stored, but running Machines stay as they are",
        explanation: "Cluster API compares a MachineDeployment's references, never what the templates hold, and it never \
            reads a Secret again. Machines made later get the new content, so the fleet drifts apart without a rollout.",
    }
    REFERENCE_NOT_FOUND = "reference-not-found", Warning {
        title: "An owner refers to a template that is not in the input",
        explanation: "The API server does not check references. If the template does not exist in the cluster either, \
            the rollout never starts. Add it to the manifests or to the state.",
    }
    ROLLOUT_SCHEDULED = "rollout-scheduled", Warning {
        title: "A rollout is set for a time to come",
        explanation: "Nothing is replaced now. At that time every Machine made before it is, and --at shows that \
            rollout. When the change sets the time, the gates count those Machines.",
    }
    CREATION_HELD = "creation-held", Warning {
        title: "More replicas are asked for, but no Machine can be created",
        explanation: "The owner or its Cluster is paused, or a preflight check fails. The message says which.",
    }
    MACHINES_ORPHANED = "machines-orphaned", Warning {
        title: "A selector misses Machines that its owner has made",
        explanation: "A MachineSet gets its new selector before its Machines get their new labels. It makes others in \
            their place, and the old ones run on with nothing to scale or repair them. When the set is deleted after a \
            rollout, they go all at once.",
    }
    HOLD_LIFTED = "hold-lifted", Warning {
        title: "The change lifts a hold, and manifests do not show what was waiting behind it",
        explanation: "A base is taken as fully rolled out. But a pause, the strategy OnDelete or a deferred upgrade may \
            have kept earlier changes from the Machines, and those are rolled out now. So the Machines are unknown. A \
            plan against the cluster or a snapshot shows them.",
    }
    PROVIDER_ROLLOUT = "provider-rollout", Warning {
        title: "A control plane or pool without Machines changes",
        explanation: "Its provider decides whether nodes are replaced, and Cluster API has no Machines that would show \
            it, so no replacement gate passes. Look the changed fields up in the provider's documentation.",
    }

    VERSION_CHANGED = "version-changed", Note {
        title: "The Machine has another Kubernetes version than its owner asks for",
        explanation: "Versions are compared as text, so a patch release or a build suffix replaces Machines too.",
    }
    KUBEADM_CONFIG_CHANGED = "kubeadm-config-changed", Note {
        title: "A control-plane Machine was made from another kubeadm configuration",
        explanation: "Nearly every field of kubeadmConfigSpec counts, byte for byte and in order: a lost final newline \
            or two files that swap places replace the control plane. DNS settings and discovery do not count.",
    }
    CONFIGURATION_CHANGED = "configuration-changed", Note {
        title: "A control-plane Machine was made from another configuration of its distribution",
        explanation: "RKE2, K3s, Canonical Kubernetes, Talos and k0s compare nearly all of it, byte for byte and in \
            order. A node label, or a comment in a Talos patch, replaces the control plane.",
    }
    UPDATED_IN_PLACE = "updated-in-place", Note {
        title: "The Machine stays, and its provider or an extension updates it",
        explanation: "k0s does so for a new version under the strategy InPlace, which is its default. Canonical \
            Kubernetes does when the annotation v1beta2.k8sd.io/in-place-upgrade-to asks for it. The node restarts. \
            A runtime extension does when its answer covers the whole change.",
    }
    INFRASTRUCTURE_TEMPLATE_CHANGED = "infrastructure-template-changed", Note {
        title: "The Machine was made from another infrastructure template",
        explanation: "Only the template's kind and name are compared, so a copy under a new name replaces Machines. A \
            ClusterClass gives the template a new name whenever its content changes.",
    }
    BOOTSTRAP_TEMPLATE_CHANGED = "bootstrap-template-changed", Note {
        title: "The Machine was made from another bootstrap template",
        explanation: "Only the template's kind and name are compared, so a copy under a new name replaces Machines. A \
            ClusterClass gives the template a new name whenever its content changes.",
    }
    FAILURE_DOMAIN_CHANGED = "failure-domain-changed", Note {
        title: "The MachineDeployment moves to another failure domain",
        explanation: "Setting a failure domain for the first time counts too, even the one that the Machines are in.",
    }
    MACHINE_TEMPLATE_CHANGED = "machine-template-changed", Note {
        title: "Another field of the MachineDeployment's template differs",
        explanation: "dataSecretName counts in every release. Up to v1.8 so does every other field but the timeouts.",
    }
    ROLLOUT_AFTER_PASSED = "rollout-after-passed", Note {
        title: "The Machine is older than the time set for a rollout",
        explanation: "Once that time has passed, every Machine or MachineSet made before it is replaced.",
    }
    CERTIFICATES_EXPIRING = "certificates-expiring", Note {
        title: "The Machine's certificates expire soon",
        explanation: "A KubeadmControlPlane renews certificates by replacing the Machine this many days ahead.",
    }
    DUPLICATE_MACHINE_SET = "duplicate-machine-set", Note {
        title: "Two MachineSets match the MachineDeployment",
        explanation: "The controller keeps the largest, then the oldest, and drains the others.",
    }
    MARKED_FOR_DELETION = "marked-for-deletion", Note {
        title: "An up-to-date control-plane Machine is annotated for deletion",
        explanation: "The annotation starts nothing, but a rollout deletes such a Machine before the outdated ones.",
    }
    SCALED_DOWN = "scaled-down", Note {
        title: "The owner has more Machines than replicas",
        explanation: "Annotated, outdated and unhealthy Machines go first. After them a control plane deletes the oldest \
            of its fullest failure domain, and a MachineSet follows its deletion order.",
    }
    OWNER_DELETED = "owner-deleted", Note {
        title: "The Machine's owner or Cluster is deleted",
        explanation: "A topology deletes a pool that is no longer listed, and renaming a pool deletes it and makes a new \
            one at once, with no rolling update. --prune deletes what the new manifests lack.",
    }
    ALREADY_DELETING = "already-deleting", Note {
        title: "The Machine is being deleted already",
        explanation: "It has a deletionTimestamp, so it goes whatever the change is.",
    }
    PAUSED = "paused", Note {
        title: "The Machine is outdated, but its owner or Cluster is paused",
        explanation: "The rollout starts as soon as the pause is lifted. A paused MachineDeployment still scales.",
    }
    OWNER_STUCK = "owner-stuck", Note {
        title: "The Machine is due to go, but its owner's controller fails before it gets there",
        explanation: "The message names the cause: a Machine or MachineSet that cannot be adopted, a strategy under \
            which a control plane cannot roll, or up to v1.7.4 a deleted template of the old MachineSet. \
            The Machine goes as soon as that is mended.",
    }
    ADOPTED = "adopted", Note {
        title: "An owner adopts a Machine or MachineSet that has no controller",
        explanation: "Its labels match the owner's selector. From then on it counts towards the replicas, and is rolled \
            or scaled down like the owner's own.",
    }
    MEMBERSHIP_UNCERTAIN = "membership-uncertain", Note {
        title: "It is open which Machines the owner has after the change",
        explanation: "Several owners select one object, a MachineSet cannot use its selector, or an edit breaks the \
            link between a Machine and its owner. The message says which.",
    }
    MACHINE_SET_RESIZED = "machine-set-resized", Note {
        title: "The replicas of a MachineDeployment's MachineSet are edited",
        explanation: "The set scales at once, even under a pause of the MachineDeployment. That then restores the \
            count with new Machines. Scale the MachineDeployment instead.",
    }
    ON_DELETE = "on-delete", Note {
        title: "The Machine is outdated, and is replaced only when something deletes it",
        explanation: "With the OnDelete strategy you delete the old Machines yourself.",
    }
    PREFLIGHT_CHECK_FAILS = "preflight-check-fails", Note {
        title: "The Machine is outdated, but a preflight check keeps its successor from being made",
        explanation: "A control plane waits for all its Machines to be healthy. A MachineSet waits for a stable control \
            plane of a fitting version, unless it has the annotation machineset.cluster.x-k8s.io/skip-preflight-checks.",
    }
    INPUT_MISSING = "input-missing", Note {
        title: "An object that decides the Machine's fate is not in the input",
        explanation: "The message names it. A live run or a snapshot reads everything that the rules need.",
    }
    MACHINE_AGE_UNKNOWN = "machine-age-unknown", Note {
        title: "The verdict hinges on when the Machine was made",
        explanation: "Manifests do not say how old a Machine or its certificates are.",
    }
    FIRST_MACHINE_UNKNOWN = "first-machine-unknown", Note {
        title: "The verdict hinges on whether the first control-plane Machine still runs",
        explanation: "initConfiguration counts for the Machine that started the cluster, and joinConfiguration for all \
            others. Manifests do not say whether that Machine has been replaced since. From v1.12 it also stays if it \
            matches as a joiner.",
    }
    FAILURE_DOMAIN_TIE = "failure-domain-tie", Note {
        title: "The control plane scales down, and picks among equal failure domains at random",
        explanation: "The number of Machines that go is certain, but not which. Annotate the ones that should.",
    }
    MAY_UPDATE_IN_PLACE = "may-update-in-place", Note {
        title: "The Machine is outdated, and an extension may update it in place",
        explanation: "With the InPlaceUpdates gate the controller asks a runtime extension first, and replaces the \
            Machine unless the extension covers the whole change. Only the extension can say, and \
            --call-extensions asks it.",
    }
    PROVIDER_DECIDES = "provider-decides", Note {
        title: "The owner changes, and its rollout rules are its provider's own",
        explanation: "No table has this field of the pool or control plane, or what it does hinges on the cloud. Look the \
            changed fields up in the provider's documentation, and give what you find as a table under `providers`.",
    }
}
