//! Runtime extensions that are asked.

super::codes! {
    EXTENSION_FAILS = "extension-fails", Error {
        title: "The controller's call to a runtime extension fails",
        explanation: "The handler is not registered, its ExtensionConfig leaves out the namespace, it refuses, or its \
            patch does not apply. The controller tries again without end, and writes nothing in the meantime.",
    }
    EXTENSION_UNANSWERED = "extension-unanswered", Warning {
        title: "A runtime extension was to be asked, and there is no answer",
        explanation: "It cannot be reached or its reply cannot be used, or the request that the controller would send \
            cannot be worked out. The Machines that hinge on it are unknown, even under failurePolicy Ignore: the \
            controller may well get through. A call that fails is an error where no Machine hinges on it: for a new \
            Cluster, for a validator, and in validate and render.",
    }
}
