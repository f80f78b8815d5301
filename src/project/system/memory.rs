//! Asking for memory before it is used.

/// Maps the stack and the heap that loading a run is about to use. Two requests cost less than a
/// fault for each of those pages.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub fn prepare_for_run() {
    const STACK: usize = 44 << 10;
    const HEAP: usize = 32 << 10;
    const PAGE: usize = 4 << 10;
    // glibc gives this from the unused end of the heap, and takes it back there.
    let heap = Vec::<u8>::with_capacity(HEAP);
    let below_this_frame = (&raw const heap).addr().saturating_sub(STACK);
    for (start, length) in [(below_this_frame, STACK), (heap.as_ptr().addr(), HEAP)] {
        let start = std::ptr::without_provenance_mut(start.next_multiple_of(PAGE));
        // SAFETY: this advice changes no memory's content, and may be refused.
        unsafe { libc::madvise(start, length, libc::MADV_POPULATE_WRITE) };
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn prepare_for_run() {}
