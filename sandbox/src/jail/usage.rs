//! Measures what the kernel cannot bound for an unprivileged user: shared memory, threads (root
//! ignores `RLIMIT_NPROC`), and the sum over several processes or files.

use std::{collections::HashMap, fs, os::unix::fs::MetadataExt};

use rustix::process::Pid;

use crate::{Limit, Limits, Policy, disk};

pub(super) fn exceeded(leader: Pid, policy: &Policy, limits: &Limits) -> Option<Limit> {
    let (mut memory, mut threads) = (0, 0);
    let (mut unlinked, mut mapped) = (HashMap::new(), Vec::new());
    for pid in members(leader, policy.spawn) {
        let Ok(status) = fs::read(format!("/proc/{pid}/status")) else {
            continue;
        };
        let status = String::from_utf8_lossy(&status);
        let field = |name| -> u64 {
            let value = status.lines().find_map(|line| line.strip_prefix(name));
            value
                .and_then(|value| value.split_whitespace().next()?.parse().ok())
                .unwrap_or(0)
        };
        memory += (field("RssAnon:") + field("RssShmem:") + field("VmSwap:")) * 1024;
        threads += field("Threads:");
        mapped.extend(unlinked_mappings(pid, policy));
        // A file that is open but has no name takes space that no folder shows.
        for entry in fs::read_dir(format!("/proc/{pid}/fd"))
            .into_iter()
            .flatten()
            .flatten()
        {
            if let Ok(file) = fs::metadata(entry.path())
                && file.is_file()
                && file.nlink() == 0
            {
                unlinked.insert(file.ino(), file.len());
            }
        }
    }
    // Only root can ask the size of a file that is held by a mapping alone, so it counts as a large one.
    for inode in mapped {
        unlinked.entry(inode).or_insert(limits.disk / 4);
    }
    let disk_left = limits.disk.saturating_sub(unlinked.values().sum());
    if memory > limits.memory {
        Some(Limit::Memory)
    } else if threads > limits.threads {
        Some(Limit::Threads)
    } else if disk_left == 0
        || policy
            .scratch()
            .is_some_and(|folder| disk::exceeds(folder, disk_left))
    {
        Some(Limit::Disk)
    } else {
        None
    }
}

/// The inodes of removed scratch files that a process still has mapped.
fn unlinked_mappings(pid: i32, policy: &Policy) -> Vec<u64> {
    let maps = fs::read(format!("/proc/{pid}/maps")).unwrap_or_default();
    let scratch = policy.scratch().map(|folder| folder.to_string_lossy());
    let is_lost = |line: &&str| {
        line.ends_with(" (deleted)")
            && scratch
                .as_ref()
                .is_some_and(|folder| line.contains(folder.as_ref()))
    };
    String::from_utf8_lossy(&maps)
        .lines()
        .filter(is_lost)
        .filter_map(|line| line.split_whitespace().nth(4)?.parse().ok())
        .collect()
}

fn members(leader: Pid, may_spawn: bool) -> Vec<i32> {
    let leader = leader.as_raw_nonzero().get();
    if !may_spawn {
        return vec![leader];
    }
    let processes = fs::read_dir("/proc").into_iter().flatten().flatten();
    processes
        .filter_map(|entry| entry.file_name().to_str()?.parse().ok())
        // SAFETY: `getpgid` takes any number, and touches no memory.
        .filter(|&pid| unsafe { libc::getpgid(pid) } == leader)
        .collect()
}
