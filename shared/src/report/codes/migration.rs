//! Codes about the move from v1beta1 to v1beta2.

super::codes! {
    OLD_API_VERSION = "old-api-version", Note {
        title: "The manifests use v1beta1, which Cluster API plans to stop serving in v1.16",
        explanation: "`migrate -f PATH` shows their v1beta2 form and proves that it replaces no Machine, and --write \
            edits the files. The management cluster must run v1.11 or later before they are applied.",
    }
    MIGRATION_NEEDS_PERSON = "migration-needs-person", Error {
        title: "A part of the files cannot be rewritten by rule",
        explanation: "Its v1beta2 form depends on what a template, a variable, an extension or a renderer makes of it. \
            The file and those that it belongs with are not written. Change the part and migrate again, or write \
            the rest with --force and edit the part afterwards.",
    }
    MIGRATION_NOT_PROVED = "migration-not-proved", Error {
        title: "The migrated files are not shown to keep every Machine",
        explanation: "The plan of the old files against the new refuses an object, changes a generated one, moves a \
            Machine, ends in `unknown`, or has no Cluster of a class to go by. The files are not written without \
            --force.",
    }
    MIGRATION_REVIEW = "migration-review", Warning {
        title: "The migration keeps what runs, and leaves something to know",
        explanation: "A patch now holds a copy of a template's arguments, a template reads a builtin that is gone, or \
            the cluster is behind the old files. The message says which.",
    }
    MIGRATION_OWNERSHIP = "migration-ownership", Warning {
        title: "The API server remembers who owns a field by its v1beta1 path",
        explanation: "`kubectl apply` compares with a copy in the old form, and a manager keeps the version of its last \
            write until v1.16 drops it. An argument was owned by its name, and is now owned by its name and value. \
            Migrate in a commit that changes nothing else.",
    }
    MIGRATION_LEFT_ALONE = "migration-left-alone", Note {
        title: "A provider's kinds keep their API version",
        explanation: "Only the provider's webhook knows how they convert, and the name of a version says nothing of \
            its contract. References and patch selectors for them stay too.",
    }
}
