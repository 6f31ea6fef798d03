//! Measures what the kernel cannot bound for an unprivileged user: shared memory, threads (root
//! ignores `RLIMIT_NPROC`), and the sum over several processes or files.
//!
//! [`exceeded_limit`] is the entry point. It reads `/proc`, where a process can vanish at any
//! moment, so what cannot be read is passed over.

use std::{
    collections::{HashMap, HashSet},
    fs,
    os::unix::fs::MetadataExt,
    path::Path,
};

use libc::pid_t;
use rustix::process::Pid;

use crate::{Limit, Limits, Policy, disk};

type Inode = u64;

/// The limit, if any, that the process group of `leader` is over at this moment.
pub(super) fn exceeded_limit(leader: Pid, policy: &Policy, limits: &Limits) -> Option<Limit> {
    let leader = leader.as_raw_pid();
    let processes = if policy.spawn {
        group_members(leader)
    } else {
        vec![leader]
    };
    let mut usage = Usage::default();
    for pid in processes {
        usage.add_process(pid, policy.scratch());
    }

    if usage.memory > limits.memory {
        return Some(Limit::Memory);
    }
    if usage.threads > limits.threads {
        return Some(Limit::Threads);
    }
    let disk_left = limits.disk.saturating_sub(usage.unlinked_bytes(limits));
    if disk_left == 0 || disk::is_full(policy.scratch(), disk_left) {
        return Some(Limit::Disk);
    }
    None
}

/// What some processes use together. A file that they hold but that has no name any more takes
/// space that no folder shows, so it is counted here.
#[derive(Default)]
struct Usage {
    /// Bytes of memory that no file backs, whether resident or swapped out.
    memory: u64,
    threads: u64,
    /// The size of each removed file that is still open.
    unlinked_open: HashMap<Inode, u64>,
    /// The removed scratch files that are still mapped.
    unlinked_mapped: HashSet<Inode>,
}

impl Usage {
    fn add_process(&mut self, pid: pid_t, scratch: Option<&Path>) {
        let Ok(status) = fs::read(format!("/proc/{pid}/status")) else {
            return;
        };
        // The status holds the program's own name for itself, which need not be UTF-8.
        let status = String::from_utf8_lossy(&status);
        for name in ["RssAnon:", "RssShmem:", "VmSwap:"] {
            self.memory += status_field(&status, name).unwrap_or(0) * 1024;
        }
        self.threads += status_field(&status, "Threads:").unwrap_or(0);
        if let Some(scratch) = scratch {
            self.add_mapped_files(pid, scratch);
        }
        self.add_open_files(pid);
    }

    fn add_mapped_files(&mut self, pid: pid_t, scratch: &Path) {
        const INODE_COLUMN: usize = 4;

        let maps = fs::read(format!("/proc/{pid}/maps")).unwrap_or_default();
        let scratch = scratch.to_string_lossy();
        for line in String::from_utf8_lossy(&maps).lines() {
            if line.ends_with(" (deleted)")
                && line.contains(scratch.as_ref())
                && let Some(column) = line.split_whitespace().nth(INODE_COLUMN)
                && let Ok(inode) = column.parse()
            {
                self.unlinked_mapped.insert(inode);
            }
        }
    }

    fn add_open_files(&mut self, pid: pid_t) {
        let Ok(descriptors) = fs::read_dir(format!("/proc/{pid}/fd")) else {
            return;
        };
        for descriptor in descriptors.flatten() {
            if let Ok(file) = fs::metadata(descriptor.path())
                && file.is_file()
                && file.nlink() == 0
            {
                self.unlinked_open.insert(file.ino(), file.len());
            }
        }
    }

    fn unlinked_bytes(&self, limits: &Limits) -> u64 {
        let mut bytes = self.unlinked_open.values().sum();
        for inode in &self.unlinked_mapped {
            // Only root can ask the size of a file that is held by a mapping alone, so it counts as
            // a large one.
            if !self.unlinked_open.contains_key(inode) {
                bytes += limits.disk / 4;
            }
        }
        bytes
    }
}

/// The number after `name` in the text of `/proc/PID/status`.
fn status_field(status: &str, name: &str) -> Option<u64> {
    let value = status.lines().find_map(|line| line.strip_prefix(name))?;
    value.split_whitespace().next()?.parse().ok()
}

/// The processes in the group of `leader`. The kernel has no list of them, so each process is asked.
fn group_members(leader: pid_t) -> Vec<pid_t> {
    let mut members = Vec::new();
    let Ok(entries) = fs::read_dir("/proc") else {
        return members;
    };
    for entry in entries.flatten() {
        let Ok(pid) = entry.file_name().to_string_lossy().parse() else {
            continue;
        };
        // SAFETY: `getpgid` takes any number, and touches no memory.
        if unsafe { libc::getpgid(pid) } == leader {
            members.push(pid);
        }
    }
    members
}
