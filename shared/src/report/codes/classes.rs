//! Codes about a ClusterClass that is tried on generated Clusters.

super::codes! {
    CLASS_ALWAYS_FAILS = "class-always-fails", Error {
        title: "No Cluster of the class can reconcile",
        explanation: "The class is admitted, but a patch fails, or a generated object is refused, whatever the \
            variables are. It does so for the infrastructure cluster, the control plane or every worker class, so no \
            Cluster of the class gets all its objects.",
    }
    CLASS_MAY_FAIL = "class-may-fail", Warning {
        title: "A valid Cluster of the class cannot reconcile",
        explanation: "The class's schemas admit a Cluster for which a patch fails, or a generated object is refused. \
            Guard the patch with enabledIf, or make the schemas refuse such a Cluster, so that its author hears of it \
            when it is applied.",
    }
    UNDECLARED_FIELD_READ = "undeclared-field-read", Warning {
        title: "A patch reads a variable, field or builtin that does not exist",
        explanation: "The class's webhook does not check what a template reads. A missing key is false in a condition, \
            and is printed as <no value>.",
    }
    NO_VALUE_PRINTED = "no-value-printed", Warning {
        title: "A template writes <no value> into a generated object",
        explanation: "Go prints that text for a key that is absent, such as an optional variable without a default. \
            The Cluster reconciles, and its Machines get the text.",
    }
    VARIABLE_UNREAD = "variable-unread", Warning {
        title: "No patch reads a variable of the class",
        explanation: "Clusters can set it, and nothing that the class generates changes. Ignore this if another \
            controller reads it from the Cluster.",
    }
    PATCH_NEVER_ENABLED = "patch-never-enabled", Warning {
        title: "No valid Cluster turns a patch on",
        explanation: "Its enabledIf gives something other than true for every value that the schemas of its variables \
            allow.",
    }
    CLASS_PARTLY_TRIED = "class-partly-tried", Note {
        title: "A part of the class ran on no generated Cluster",
        explanation: "A patch is external, comes after a fault, or needs a value that could not be generated. It says \
            nothing against the class. An example in a variable's schema is used before any value that is made up.",
    }
    GENERATED_ROLLOUT = "generated-rollout", Note {
        title: "What the edit of a class would do to its Clusters, if it had any",
        explanation: "No Cluster in the input uses the class, so the edit was planned on Clusters that were generated \
            from it. Their Machines are not counted, and no gate passes because of them.",
    }
}
