//! What a refused change would do once it is mended.

use super::{OwnerRef, wire};

wire! {
    /// The plan as it would be if the refused objects were stored as written, less the fields that cannot be.
    #[derive(Eq)]
    pub struct OnceMended {
        /// Of the whole plan, with what it does already.
        pub total: Moves,
        /// The owners whose Machines would fare otherwise than they do now.
        #[always]
        pub owners: Vec<MendedOwner>,
    }

    /// An owner that a mended change would reach.
    #[derive(Eq)]
    pub struct MendedOwner {
        /// Its namespace.
        pub namespace: String,
        /// The name of its Cluster.
        pub cluster: String,
        /// Its kind and name.
        pub owner: OwnerRef,
        /// What would become of its Machines.
        pub moves: Moves,
    }

    /// Machines that would come or go.
    #[derive(Copy, Default, Eq)]
    pub struct Moves {
        /// Machines that would be replaced.
        pub replace: usize,
        /// Machines that would go without a successor.
        pub delete: usize,
        /// Machines whose fate hinges on how the change is mended, or on something else that we cannot see.
        pub unknown: usize,
        /// New Machines, not counting replacements.
        pub create: usize,
    }
}
