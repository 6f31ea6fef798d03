//! What a jailed program may touch. Start from [`Policy::system`] or [`Policy::build_tools`].

use std::path::{Path, PathBuf};

/// Everything a jailed program may do; the rest is refused. A folder covers all that is below it,
/// and a path that does not exist grants nothing.
#[derive(Debug, Clone, Default)]
pub struct Policy {
    /// Files and folders that it may read.
    pub read: Vec<PathBuf>,
    /// Folders whose names it may list, without reading the files.
    pub list: Vec<PathBuf>,
    /// Files and folders that it may read and execute.
    pub execute: Vec<PathBuf>,
    /// Folders in which it may do anything.
    pub write: Vec<PathBuf>,
    /// Whether it may use the network.
    pub net: bool,
    /// Whether it may start processes, which stay in the same jail.
    pub spawn: bool,
    /// Whether it is an emulator. qemu hangs when the kernel refuses it memory, so the kernel's cap
    /// is then set well above the limit, and measuring stops it first.
    pub is_emulator: bool,
}

/// The folders of shared libraries. `/usr` as a whole would not do: containers keep checkouts in
/// `/usr/src`, and cargo's credentials in `/usr/local/cargo`.
const LIBRARIES: &[&str] = &[
    "/lib",
    "/lib64",
    "/usr/lib",
    "/usr/lib64",
    "/usr/local/lib",
    "/nix/store",
];
/// What the loader and the C library read in an ordinary program.
const DATA: &[&str] = &[
    "/etc/ld.so.cache",
    "/etc/localtime",
    "/usr/share/zoneinfo",
    "/dev/urandom",
];
const PROGRAMS: &[&str] = &["/bin", "/usr/bin", "/usr/local/bin", "/usr/libexec"];
/// What a C compiler and a linker read, beside the libraries.
const HEADERS: &[&str] = &[
    "/usr/include",
    "/usr/local/include",
    "/usr/share/pkgconfig",
    "/etc/ld.so.conf",
    "/etc/ld.so.conf.d",
];
/// What it takes to resolve a name and to check a certificate.
const NETWORK: &[&str] = &[
    "/etc/resolv.conf",
    "/etc/hosts",
    "/etc/nsswitch.conf",
    "/etc/gai.conf",
    "/etc/services",
    "/etc/ssl/certs",
    "/etc/ssl/cert.pem",
    "/etc/pki/tls/certs",
    "/etc/pki/ca-trust/extracted",
    "/usr/share/ca-certificates",
];

fn paths(names: &'static [&str]) -> impl Iterator<Item = PathBuf> {
    names.iter().map(PathBuf::from)
}

impl Policy {
    /// The system's libraries and time zones: what any program needs to start.
    pub fn system() -> Self {
        Self {
            execute: paths(LIBRARIES).collect(),
            read: paths(DATA).collect(),
            ..Self::default()
        }
    }

    /// What a compiler needs of the system: a linker, and the C libraries' headers.
    pub fn build_tools() -> Self {
        let mut policy = Self::system();
        policy.allow_spawn();
        policy.read.extend(paths(HEADERS));
        policy
    }

    /// Lets it execute the system's programs in its own place.
    pub fn allow_programs(&mut self) {
        self.execute.extend(paths(PROGRAMS));
    }

    /// Lets it start the system's programs.
    pub fn allow_spawn(&mut self) {
        self.spawn = true;
        self.allow_programs();
    }

    /// Lets it use the network, resolve names and check certificates.
    pub fn allow_net(&mut self) {
        self.net = true;
        self.read.extend(paths(NETWORK));
    }

    /// The program's own folder, which counts against the disk limit.
    pub(crate) fn scratch(&self) -> Option<&Path> {
        self.write.first().map(PathBuf::as_path)
    }
}
