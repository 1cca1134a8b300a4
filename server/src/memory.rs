//! The memory that requests hold together: their bodies, all that their checks allocate, and their replies.

use std::sync::Arc;
use std::sync::atomic::{AtomicIsize, Ordering};

use crate::refusal::Refusal;

#[derive(Clone)]
pub(crate) struct Memory {
    limit: isize,
    used: Arc<AtomicIsize>,
}

/// What one request holds. Dropping it gives that back.
pub(crate) struct Share {
    memory: Memory,
    bytes: isize,
}

impl Memory {
    pub fn new(limit: usize) -> Self {
        Self { limit: limit.cast_signed(), used: Arc::default() }
    }

    pub fn share(&self) -> Share {
        Share { memory: self.clone(), bytes: 0 }
    }

    pub fn limit(&self) -> usize {
        self.limit.cast_unsigned()
    }

    pub fn used(&self) -> isize {
        self.used.load(Ordering::Relaxed)
    }

    /// Less than all, so that a request that can never fit learns so although others are running.
    fn largest_share(&self) -> isize {
        self.limit / 4 * 3
    }

    /// The last of the memory is kept for small requests, so that a large one is refused in their place.
    fn ceiling_for(&self, share: isize) -> isize {
        if share > self.limit / 32 { self.limit - self.limit / 16 } else { self.limit }
    }
}

impl Share {
    /// Takes more or, with a negative number, gives back. A refusal gives back everything, since the request is about
    /// to free it, and so spares the others that are growing at that moment.
    pub fn grow(&mut self, bytes: isize) -> Result<(), Refusal> {
        let (memory, held) = (&self.memory, self.bytes);
        let (wanted, limit_mib) = (held + bytes, memory.limit >> 20);
        let fits =
            |used| bytes <= 0 || (wanted <= memory.largest_share() && used + bytes <= memory.ceiling_for(wanted));
        let settled = |used| if fits(used) { used + bytes } else { used - held };
        if fits(memory.used.update(Ordering::Relaxed, Ordering::Relaxed, settled)) {
            self.bytes = wanted;
            return Ok(());
        }
        self.bytes = 0;
        if wanted > memory.largest_share() {
            return Err(Refusal::NeverFits { share_mib: memory.largest_share() >> 20, limit_mib });
        }
        Err(Refusal::MemoryInUse(limit_mib))
    }

    pub fn release(&mut self) {
        self.memory.used.fetch_sub(std::mem::take(&mut self.bytes), Ordering::Relaxed);
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.release();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_that_has_to_wait_is_told_from_one_that_never_fits() {
        let memory = Memory::new(1024);
        let [mut first, mut second, mut small] = [(); 3].map(|()| memory.share());
        first.grow(700).unwrap();
        second.grow(260).unwrap();
        small.grow(32).unwrap();
        assert!(matches!(second.grow(1), Err(Refusal::MemoryInUse(_))));
        first.grow(68).unwrap();
        assert_eq!(memory.used(), 800);
        assert!(matches!(first.grow(1), Err(Refusal::NeverFits { .. })));
        drop([first, second, small]);
        assert_eq!(memory.used(), 0);
    }
}
