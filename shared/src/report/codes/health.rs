//! Codes about health checks and the remediation that they ask for.

super::codes! {
    HEALTH_CHECK_NEVER_ENDS = "health-check-never-ends", Warning {
        title: "Healthy Machines fail a health check, and so do their successors",
        explanation: "The check lists a condition that a healthy Node has, or a Machine template has the annotation \
            cluster.x-k8s.io/remediate-machine. Machines are replaced over and over, as far as the check's limit allows.",
    }
    HEALTH_CHECK_CANNOT_ACT = "health-check-cannot-act", Warning {
        title: "A health check can never get a Machine replaced",
        explanation: "It selects nothing, its limit allows no unhealthy Machine, or the owner does not remediate. A \
            percentage is rounded down, so 10% of fewer than ten Machines is none.",
    }

    UNHEALTHY = "unhealthy", Note {
        title: "The Machine fails a health check",
        explanation: "Its owner deletes it and then makes another, with no surge. A check looks at the Machines that \
            are there as soon as it is applied, and its timeouts count from when each symptom began.",
    }
    HEALTH_UNKNOWN = "health-unknown", Note {
        title: "The verdict hinges on the health of Nodes that we cannot see",
        explanation: "The change lets a health check act on something that none acted on before. Manifests say nothing \
            of Nodes, and a Machine reports only Ready and the three pressure conditions of its Node.",
    }
    REMEDIATION_HELD = "remediation-held", Note {
        title: "The Machine is unhealthy, but is not remediated",
        explanation: "Too many or too few of the check's Machines are unhealthy, or the owner has a guard of its own. \
            The message says which. It is replaced as soon as that ends.",
    }
    EXTERNAL_REMEDIATION = "external-remediation", Note {
        title: "The health check leaves an unhealthy Machine to another controller",
        explanation: "With a remediation template the owner does nothing. The template's controller may reboot the \
            host, reinstall it or delete the Machine.",
    }
}
