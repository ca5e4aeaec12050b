//! How much memory there is to work with.

use sysinfo::{MemoryRefreshKind, RefreshKind, System};

/// The memory that this process can still get: the least of what the machine, its container and `ulimit` leave.
pub fn free_bytes() -> u64 {
    let system = System::new_with_specifics(
        RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram()),
    )
    .ok();
    let container = system
        .as_ref()
        .and_then(System::cgroup_limits)
        .map(|limits| limits.total_memory.saturating_sub(limits.rss));
    // Stacks and the allocator's arenas take address space that they never fill.
    #[cfg(unix)]
    let addresses =
        rlimit::Resource::AS.get_soft().ok().map(|limit| limit.saturating_sub(900 << 20).max(limit / 8));
    #[cfg(not(unix))]
    let addresses = None;
    let known = [system.map(|system| system.available_memory()), container, addresses]
        .into_iter()
        .flatten()
        .filter(|&bytes| bytes > 0);
    known.min().unwrap_or(4 << 30)
}
