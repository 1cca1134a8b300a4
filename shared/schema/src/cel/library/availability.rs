//! Which functions and fixes exist, by Kubernetes minor.

use crate::cel::Options;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::cel) enum Since {
    Always,
    /// A library that Kubernetes added. New expressions get it one minor later, so that a downgrade can read them.
    Library(u32),
    /// A fix, or a function that came with an upgrade of CEL itself. New expressions get it at once.
    Linked(u32),
    /// No Kubernetes up to 1.36 has this, but a webhook may link it.
    CelGo29,
}

impl Since {
    pub const NETWORK: Since = Since::Library(30);
    pub const EXTENDED_LISTS: Since = Since::Library(34);
}

#[derive(Clone, Copy, Debug)]
pub(in crate::cel) struct Libraries {
    linked: u32,
    allowed: u32,
    cel_go_29: bool,
}

impl Libraries {
    pub fn for_stored(options: Options) -> Libraries {
        Libraries { linked: options.libraries, allowed: options.libraries, cel_go_29: options.cel_go_29 }
    }

    pub fn for_new(options: Options) -> Libraries {
        Libraries { allowed: options.libraries.saturating_sub(1), ..Libraries::for_stored(options) }
    }

    pub fn has(self, since: Since) -> bool {
        match since {
            Since::Always => true,
            Since::Library(minor) => self.allowed >= minor,
            Since::Linked(minor) => self.linked >= minor,
            Since::CelGo29 => self.cel_go_29,
        }
    }

    pub fn explain_absence(self, name: &str, since: Since) -> String {
        if (Libraries { allowed: self.linked, ..self }).has(since) {
            format!("`{name}` may be used in a new expression only from the next minor release on")
        } else {
            format!("`{name}` is newer than the CEL libraries of this release (Kubernetes 1.{})", self.linked)
        }
    }
}
