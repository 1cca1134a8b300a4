//! Codes about variables and schemas.

super::codes! {
    UNKNOWN_VARIABLE = "unknown-variable", Error {
        title: "A Cluster sets a variable that its class does not define",
        explanation: "Names are case-sensitive, and overrides need a definition too. Removing a definition from a \
            class is admitted, but stops every Cluster that still sets it, so remove the values first.",
    }
    MISSING_VARIABLE = "missing-variable", Error {
        title: "A required variable has no value",
        explanation: "A required variable needs a value in spec.topology.variables, or a default at the root of its \
            schema. An override does not count, and neither do the defaults of its properties.",
    }
    DUPLICATE_VARIABLE = "duplicate-variable", Error {
        title: "One list has the same variable twice",
        explanation: "A later entry does not replace an earlier one: the object is refused. To give one \
            MachineDeployment a different value, use its overrides. In a v1beta2 Cluster the schema refuses it first, \
            as invalid-value.",
    }
    INVALID_DEFINITION_FROM = "invalid-definition-from", Error {
        title: "definitionFrom is not allowed, or names no definition",
        explanation: "In v1.7 it must be \"inline\" or the name of an external patch that defines the variable. \
            Releases v1.8 to v1.10 refuse the field, and later ones drop it.",
    }
    CONFLICTING_DEFINITIONS = "conflicting-definitions", Error {
        title: "The class and its external patches define one variable differently",
        explanation: "Any difference counts, even in a description. In v1.7 each value must then name its definition \
            with definitionFrom. From v1.8 the class does not reconcile, which stops all its Clusters as \
            reconcile-fails.",
    }
    INVALID_VALUE = "invalid-value", Error {
        title: "A value breaks its schema",
        explanation: "The schema is the variable's definition in the class, or the object's CRD. Strings are never \
            read as numbers or booleans. Defaults, examples and enum members must fit their own schema, and a default \
            is checked before the defaults of its properties are filled in.",
    }
    UNKNOWN_FIELD = "unknown-field", Error {
        title: "A field is not in the schema",
        explanation: "kubectl has the API server refuse an object with undeclared fields, and the webhook does the \
            same for variables. Check the spelling, the indentation and the apiVersion. A schema that should take \
            any field needs x-kubernetes-preserve-unknown-fields.",
    }
    FAILED_RULE = "failed-rule", Error {
        title: "A value breaks a CEL rule",
        explanation: "A rule in x-kubernetes-validations is false, fails or costs too much. Reading an absent field is \
            a failure unless the rule guards it with has(). Rules that use oldSelf run only against a stored value.",
    }
    OLD_VALUE_UNSEEN = "old-value-unseen", Note {
        title: "A rule that compares a variable with its old value did not run",
        explanation: "A CEL rule with oldSelf, such as one that makes a variable immutable, runs only when a stored \
            Cluster is updated. The input has no stored Cluster, so this one was checked as new.",
    }
    INVALID_SCHEMA = "invalid-schema", Error {
        title: "A schema cannot be used",
        explanation: "Every level needs a type, a list needs items, and a pattern must be in Go's syntax. A CEL rule \
            must type-check, and its estimated cost must be bounded, which usually takes maxItems and maxLength.",
    }
    IGNORED_KEYWORD = "ignored-keyword", Warning {
        title: "A variable's schema has a keyword that Cluster API does not know",
        explanation: "Cluster API knows only part of OpenAPI, and older releases know less. Below the root of a \
            schema another keyword is dropped silently, so it protects nothing. At the root the API server refuses it.",
    }
    INVALID_VARIABLE_NAME = "invalid-variable-name", Error {
        title: "A variable's name is empty, reserved or has a dot",
        explanation: "Patches use dots to reach into a value, and \"builtin\" holds Cluster API's own variables.",
    }
    INVALID_VARIABLE_METADATA = "invalid-variable-metadata", Error {
        title: "A variable's label or annotation is malformed",
        explanation: "The labels and annotations in a definition's metadata and x-metadata follow the rules for those \
            of any Kubernetes object. Free text belongs in an annotation.",
    }
    NOT_CHECKED = "not-checked", Warning {
        title: "Something could not be checked offline",
        explanation: "This is neither a pass nor a refusal. The value may be a withheld secret, its definition may \
            come from an external patch, or the answer may depend on the server's version. The message says which. \
            --dry-run=server has the cluster judge it.",
    }
}
