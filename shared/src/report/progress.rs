//! How far a rollout that is under way has come, and what it waits for.

use jiff::Timestamp;

use super::wire;

wire! {
    /// An owner that is part way through a rollout, a scaling or a deletion. Each Machine is counted once.
    pub struct Progress {
        /// The Machines that it is to have.
        pub replicas: usize,
        /// Those that are as it wants them, and up.
        pub up_to_date: usize,
        /// Those that are as it wants them, and not up yet.
        pub starting: usize,
        /// Those that are still to be replaced or deleted, held ones included.
        pub outdated: usize,
        /// Those that are being deleted.
        pub deleting: usize,
        /// Those of which the input cannot tell whether they are up to date.
        pub unknown: usize,
        /// What it waits for: first what the rules find, then what its Machines report, the oldest first.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub waits: Vec<Wait>,
    }

    /// One thing that an owner waits for.
    pub struct Wait {
        /// The kind of thing.
        pub on: Awaited,
        /// The thing in words, which follow "waits for".
        pub message: String,
        /// The Machine that it is about.
        pub machine: Option<String>,
        /// What a controller says of it in a condition, up to the first value that it quotes.
        pub reported: Option<String>,
        /// When the wait began, where a condition or a timestamp shows that.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        #[cfg_attr(feature = "openapi", schema(value_type = Option<String>, format = DateTime))]
        pub since: Option<Timestamp>,
        /// What would end it.
        pub released_by: String,
    }

    /// The kinds of thing that an owner waits for.
    #[derive(Copy, Eq, Hash)]
    pub enum Awaited {
        /// The end of a pause, a deferral or another hold. It does not end by itself.
        Hold,
        /// The repair of what keeps any new Machine from being made or from coming up.
        Repair,
        /// The controller, to make the next Machine.
        Creation,
        /// A new Machine's bootstrap data.
        BootstrapData,
        /// A new Machine's host.
        Infrastructure,
        /// A new Machine's Node, to join.
        Node,
        /// A Machine's Node or control-plane components, to be healthy.
        Health,
        /// An extension, to update a Machine in place.
        InPlaceUpdate,
        /// The owner of a pre-drain or pre-terminate hook.
        DeletionHook,
        /// The Pods of an old Machine, to leave.
        Drain,
        /// The volumes of an old Machine, to be detached.
        VolumeDetach,
        /// The providers, to remove an old Machine's host, bootstrap data and Node.
        Deletion,
    }
}
