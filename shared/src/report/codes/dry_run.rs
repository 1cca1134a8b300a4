//! Codes about what the API server says to `--dry-run=server`.

super::codes! {
    DRY_RUN_REFUSED = "dry-run-refused", Error {
        title: "The API server refuses a manifest in the dry run",
        explanation: "Its validation, a webhook or an admission policy refuses the object, and would refuse the apply \
            too. The message is the server's own. An object that a class generates gets generated-object-refused.",
    }
    DRY_RUN_FAILED = "dry-run-failed", Error {
        title: "A dry run could not be made",
        explanation: "Nothing is known of what webhooks and policies would say. A dry run takes the rights of the write \
            itself: patch on the kind, and create for a new object. That holds for the kinds that a class generates \
            too. It also fails when the API server, or a webhook that it must call, does not answer.",
    }
    DRY_RUN_INCONCLUSIVE = "dry-run-inconclusive", Warning {
        title: "The dry run proves nothing about an object",
        explanation: "A dry run stores nothing, so each object is judged without the rest of the change: its new \
            Namespace, CRD, class or provider. A refusal for that reason is no error, and may hide one. Nor is an \
            object sent whose content is not known. capi-check's own rules still hold. To have the server's word, \
            apply what the object depends on in a change of its own.",
    }
    DRY_RUN_WARNING = "dry-run-warning", Note {
        title: "The API server warns about an object in the dry run",
        explanation: "The object is admitted. The warning is that of a deprecated API, a webhook, or an admission \
            policy whose action is Warn.",
    }
}
