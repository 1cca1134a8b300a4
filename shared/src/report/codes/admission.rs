//! Codes about what the API server and the webhooks refuse.

super::codes! {
    WRONG_FIELD_TYPE = "wrong-field-type", Error {
        title: "A field of a Cluster API object has the wrong type",
        explanation: "The webhook cannot decode the object. YAML reads 1.30, true and on as numbers and booleans \
            unless they are quoted.",
        wrong: "metadata:\n  labels:\n    tier: 1",
        corrected: "metadata:\n  labels:\n    tier: \"1\"",
    }
    INVALID_PATCH_OPERATION = "invalid-patch-operation", Error {
        title: "A JSON patch has an unknown operation, or the wrong number of values",
        explanation: "A class may use add, replace and remove. The first two take exactly one of value, \
            valueFrom.variable and valueFrom.template. A value of null counts as none.",
        wrong: "- op: add\n  path: /spec/template/spec/region\n  value: eu\n  valueFrom: {variable: region}",
        corrected: "- op: add\n  path: /spec/template/spec/region\n  valueFrom: {variable: region}",
    }
}
