//! Rows are made on one thread and freed on another, which the system's allocator does slowly.

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// `mi_option_purge_delay` of mimalloc.h, which the bindings do not name.
const PURGE_DELAY: libmimalloc_sys::mi_option_t = 15;
/// Its usual second adds over a tenth to the peak of memory, and no delay at all slows a broadcast.
const PURGE_AFTER_MS: std::ffi::c_long = 25;

/// Call it before any other thread starts.
#[expect(unsafe_code, reason = "mimalloc has no safe way to set an option")]
pub fn give_memory_back_soon() {
    // SAFETY: it stores one number in mimalloc's table of options, which no other thread is there to read.
    unsafe { libmimalloc_sys::mi_option_set_default(PURGE_DELAY, PURGE_AFTER_MS) }
}
