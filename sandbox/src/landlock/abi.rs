//! The version of Landlock in use, and what it can enforce. Only this file compares ABI numbers.
//! [`Abi::detect`] asks the kernel.

use std::io;

use crate::Error;

/// The first ABI with `Refer`, without which rustc cannot move files inside its own folder.
const OLDEST: u8 = 2;
/// The newest ABI that the jail's rules were written for.
const NEWEST: u8 = 9;

/// A Landlock ABI that both the kernel and the jail support.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Abi(u8);

impl Abi {
    /// The newest one that is not above `cap`.
    pub(super) fn detect(cap: Option<u8>) -> Result<Self, Error> {
        let number = offered()?.min(NEWEST).min(cap.unwrap_or(u8::MAX));
        if number < OLDEST {
            return Err(Error::Unavailable(format!(
                "Landlock ABI {number} is too old; the jail needs ABI {OLDEST} (Linux 5.19) or later"
            )));
        }
        Ok(Self(number))
    }

    pub(super) fn number(self) -> u8 {
        self.0
    }

    /// Whether Landlock keeps signals inside the jail.
    pub(super) fn confines_signals(self) -> bool {
        self.0 >= 6
    }

    /// Whether Landlock decides which named Unix sockets can be reached.
    pub(super) fn confines_unix_sockets(self) -> bool {
        self.0 >= 9
    }
}

/// The newest ABI that the kernel has.
fn offered() -> Result<u8, Error> {
    const ASK_VERSION: libc::c_ulong = 1;
    // SAFETY: with this flag the kernel reads no memory and only returns a number.
    let answer = unsafe {
        libc::syscall(
            libc::SYS_landlock_create_ruleset,
            0usize,
            0usize,
            ASK_VERSION,
        )
    };
    match u8::try_from(answer) {
        Ok(number) => Ok(number),
        Err(_) => Err(Error::Unavailable(format!(
            "this kernel does not offer Landlock ({}); it needs Linux 5.19 or later, with \
             `landlock` in the `lsm=` boot option",
            io::Error::last_os_error()
        ))),
    }
}
