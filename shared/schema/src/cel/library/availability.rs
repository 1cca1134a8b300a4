//! Which functions exist, by Kubernetes minor.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::cel) enum Since {
    Always,
    /// A library that Kubernetes added. New expressions get it one minor later, so that a downgrade can read them.
    Library(u32),
    /// A function that came with an upgrade of CEL itself, and that new expressions get at once.
    Linked(u32),
}

impl Since {
    pub const NETWORK: Since = Since::Library(30);
    pub const EXTENDED_LISTS: Since = Since::Library(34);
}

#[derive(Clone, Copy, Debug)]
pub(in crate::cel) struct Libraries {
    linked: u32,
    allowed: u32,
}

impl Libraries {
    pub fn for_stored(minor: u32) -> Libraries {
        Libraries { linked: minor, allowed: minor }
    }

    pub fn for_new(minor: u32) -> Libraries {
        Libraries { linked: minor, allowed: minor.saturating_sub(1) }
    }

    pub fn has(self, since: Since) -> bool {
        match since {
            Since::Always => true,
            Since::Library(minor) => self.allowed >= minor,
            Since::Linked(minor) => self.linked >= minor,
        }
    }

    pub fn explain_absence(self, name: &str, since: Since) -> String {
        if Libraries::for_stored(self.linked).has(since) {
            format!("`{name}` may be used in a new expression only from the next minor release on")
        } else {
            format!("`{name}` is newer than the CEL libraries of this release (Kubernetes 1.{})", self.linked)
        }
    }
}
