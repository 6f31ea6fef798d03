//! Shares the machine with a parent `make` or `cargo` through its jobserver.
//!
//! A parent usually passes its jobserver as the numbers of two descriptors, in a variable. The
//! variable can outlive the descriptors, and the numbers then come to mean files of this process.
//! So the `jobserver` crate advises connecting before any file is opened, which a binary does with
//! [`JobSlots::connect`]. In a program that calls dtrun as a library, the first [`JobSlots::take`]
//! connects instead. That may be late, so the descriptors are first checked to be inherited ones.

#![allow(unsafe_code)]

use std::sync::LazyLock;

use jobserver::{Acquired, Client};

/// The one connection of this process, however many runs it makes.
static JOBSERVER: LazyLock<Option<Client>> = LazyLock::new(parents_jobserver);

fn parents_jobserver() -> Option<Client> {
    #[cfg(unix)]
    if names_own_descriptor(&make_flags()?) {
        return None;
    }
    let check_pipe = true;
    // SAFETY: the descriptors must be the parent's, and not belong to other code in this process.
    // In a binary nothing has been opened yet, and the check above excludes whatever Rust code
    // opens. The client is made once and never dropped, so it closes nothing.
    let found = unsafe { Client::from_env_ext(check_pipe) };
    found.client.ok()
}

/// The variable that the `jobserver` crate reads, which is the first of these that is set.
#[cfg(unix)]
fn make_flags() -> Option<String> {
    let flags = ["CARGO_MAKEFLAGS", "MAKEFLAGS", "MFLAGS"]
        .into_iter()
        .find_map(std::env::var_os)?;
    flags.into_string().ok()
}

/// Whether the jobserver in `flags` has a descriptor that this process cannot have inherited.
#[cfg(unix)]
fn names_own_descriptor(flags: &str) -> bool {
    // The newer option wins over the older, and of several the last counts.
    let option = ["--jobserver-auth=", "--jobserver-fds="]
        .into_iter()
        .find_map(|name| flags.rsplit_once(name));
    let Some((_, rest)) = option else {
        return false;
    };
    let value = rest.split(' ').next().unwrap_or_default();
    if value.starts_with("fifo:") {
        return false;
    }
    for number in value.split(',') {
        if let Ok(descriptor) = number.parse()
            && !survives_exec(descriptor)
        {
            return true;
        }
    }
    false
}

/// An inherited descriptor has survived an `exec`. Rust opens every descriptor so that it does not.
#[cfg(unix)]
fn survives_exec(descriptor: libc::c_int) -> bool {
    // SAFETY: this command takes any number, and only reads the descriptor's flags.
    let flags = unsafe { libc::fcntl(descriptor, libc::F_GETFD) };
    flags != -1 && (flags & libc::FD_CLOEXEC) == 0
}

/// The right to run some number of jobs at once. Dropping it gives the tokens back.
#[derive(Debug)]
pub struct JobSlots {
    count: usize,
    _tokens: Vec<Acquired>,
}

impl JobSlots {
    /// Connects to the parent's jobserver, if there is one. A binary calls this first in `main`,
    /// before it opens a file or starts a thread. Later calls do nothing.
    pub fn connect() {
        LazyLock::force(&JOBSERVER);
    }

    /// Takes up to `wanted` slots: all of them without a jobserver, else one and what it can spare.
    pub fn take(wanted: usize) -> Self {
        match &*JOBSERVER {
            Some(client) => Self::take_from(client, wanted),
            None => Self {
                count: wanted.max(1),
                _tokens: Vec::new(),
            },
        }
    }

    fn take_from(client: &Client, wanted: usize) -> Self {
        // The first slot needs no token, because the parent holds one for this process.
        let mut count = 1;
        let mut tokens = Vec::new();
        while count < wanted
            && let Some(token) = spare_token(client)
        {
            tokens.push(token);
            count += 1;
        }
        Self {
            count,
            _tokens: tokens,
        }
    }

    /// How many jobs may run at once.
    pub fn count(&self) -> usize {
        self.count
    }
}

/// A token, if there is one to be had without waiting.
fn spare_token(client: &Client) -> Option<Acquired> {
    if let Ok(token) = client.try_acquire() {
        return token;
    }
    // Some systems cannot try an inherited pipe without blocking, but can count its tokens.
    if client.available().ok()? == 0 {
        return None;
    }
    client.acquire().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slots_are_one_more_than_the_spare_tokens_and_no_more_than_wanted() {
        let client = Client::new(3).unwrap();
        let first = JobSlots::take_from(&client, 2);
        let second = JobSlots::take_from(&client, 8);
        let third = JobSlots::take_from(&client, 8);
        assert_eq!([first.count(), second.count(), third.count()], [2, 3, 1]);
        drop([first, second, third]);
        assert_eq!(client.available().unwrap(), 3);
    }

    #[test]
    fn a_panic_gives_the_tokens_back() {
        let client = Client::new(2).unwrap();
        let result = std::panic::catch_unwind(|| {
            let slots = JobSlots::take_from(&client, 3);
            panic!("with {} slots", slots.count());
        });
        assert!(result.is_err());
        assert_eq!(client.available().unwrap(), 2);
    }

    #[cfg(unix)]
    #[test]
    fn a_pipe_of_this_process_is_not_taken_for_the_parents() {
        use std::os::fd::AsRawFd;

        use rustix::io::{FdFlags, fcntl_setfd};

        let (reader, writer) = std::io::pipe().unwrap();
        let numbers = format!("{},{}", reader.as_raw_fd(), writer.as_raw_fd());
        let flags = format!("-j2 --jobserver-auth={numbers} -k");
        assert!(names_own_descriptor(&flags));
        assert!(names_own_descriptor(&format!("--jobserver-fds={numbers}")));
        assert!(!names_own_descriptor(&format!(
            "{flags} --jobserver-auth=fifo:/tmp/a,{numbers}"
        )));
        assert!(!names_own_descriptor("-k"));

        // This is how a parent leaves the descriptors that it passes down.
        fcntl_setfd(&reader, FdFlags::empty()).unwrap();
        assert!(names_own_descriptor(&flags));
        fcntl_setfd(&writer, FdFlags::empty()).unwrap();
        assert!(!names_own_descriptor(&flags));
    }
}
