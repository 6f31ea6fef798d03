//! The program that the tests run in each sandbox. Each line of its input is an action and its
//! argument. It exits with status 1 at the first action that fails.

use std::{
    error::Error,
    fs,
    hint::black_box,
    io::{self, Read, Write},
    net::TcpStream,
    process::{self, Command},
    thread,
    time::Duration,
};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

/// The length of every request to a server. A shorter script is padded with NULs.
#[cfg(target_os = "linux")]
pub(crate) const REQUEST_BYTES: usize = 1024;

pub(crate) fn main() {
    for line in script().lines() {
        let (action, argument) = line.split_once(' ').unwrap_or((line, ""));
        if let Err(error) = act(action, argument) {
            eprintln!("{error}");
            process::exit(1);
        }
    }
}

fn script() -> String {
    #[cfg(target_os = "linux")]
    if let Some(request) = linux::served_request() {
        return request;
    }
    io::read_to_string(io::stdin()).unwrap()
}

fn act(action: &str, argument: &str) -> Result {
    match action {
        "print" => println!("{argument}"),
        "complain" => eprintln!("{argument}"),
        "exit" => process::exit(argument.parse()?),
        "abort" => process::abort(),
        "variable" => println!("{}", std::env::var(argument)?),
        "count-input" => println!("{}", io::stdin().read_to_end(&mut Vec::new())?),
        "read" => print!("{}", fs::read_to_string(argument)?),
        "list" => drop(fs::read_dir(argument)?),
        "write" => fs::write(argument, "written")?,
        "remove" => fs::remove_file(argument)?,
        "spawn" => drop(Command::new(argument).output()?),
        "connect" => drop(TcpStream::connect(argument)?),
        "sleep" => thread::sleep(Duration::from_millis(argument.parse()?)),
        "spin" => {
            for step in 0..argument.parse::<u64>()? {
                black_box(step);
            }
        }
        "allocate" => drop(black_box(vec![1u8; argument.parse()?])),
        "output" => io::stdout().write_all(&vec![b'\n'; argument.parse()?])?,
        "large-file" => fs::write("large", vec![1; argument.parse()?])?,
        "empty-files" => {
            for number in 0..argument.parse::<u32>()? {
                fs::write(number.to_string(), "")?;
            }
        }
        "unlinked-file" => {
            let mut file = fs::File::create("unlinked")?;
            fs::remove_file("unlinked")?;
            file.write_all(&vec![1; argument.parse()?])?;
            std::mem::forget(file);
        }
        "threads" => {
            for _ in 0..argument.parse::<u32>()? {
                thread::spawn(|| thread::sleep(Duration::from_mins(1)));
            }
        }
        #[cfg(target_os = "linux")]
        _ => linux::act(action, argument)?,
        #[cfg(not(target_os = "linux"))]
        _ => panic!("unknown action: {action}"),
    }
    Ok(())
}

#[cfg(target_os = "linux")]
mod linux {
    use std::{
        io,
        os::unix::{
            net::{UnixListener, UnixStream},
            process::parent_id,
        },
        process::{self, Command},
    };

    use super::Result;

    mod fork_loop {
        include!("../../src/landlock/fork_loop.rs");

        pub(super) const SERVE: fn(&mut [u8]) -> bool = _serve;
    }

    unsafe extern "C" {
        safe fn kill(pid: i32, signal: i32) -> i32;
        fn mmap(
            at: *mut u8,
            length: usize,
            access: i32,
            flags: i32,
            fd: i32,
            offset: i64,
        ) -> *mut u8;
    }

    pub(super) fn served_request() -> Option<String> {
        let mut request = [0; super::REQUEST_BYTES];
        if !(fork_loop::SERVE)(&mut request) {
            return None;
        }
        Some(String::from_utf8_lossy(&request).replace('\0', ""))
    }

    pub(super) fn act(action: &str, argument: &str) -> Result {
        const SIGKILL: i32 = 9;
        const READ_WRITE: i32 = 3;
        const SHARED_ANONYMOUS: i32 = 0x21;

        match action {
            "parent" => println!("{}", parent_id()),
            "raise" => signal(process::id(), argument.parse()?)?,
            // Signal 0 only asks whether a signal would be allowed.
            "may-signal" => signal(argument.parse()?, 0)?,
            "kill-server" => {
                // The test names the server, so that no other parent can be hit by mistake.
                assert_eq!(parent_id().to_string(), argument);
                signal(parent_id(), SIGKILL)?;
            }
            "leave-child" => println!("{}", Command::new("/bin/sleep").arg("60").spawn()?.id()),
            "listen-unix" => drop(UnixListener::bind(argument)?),
            "connect-unix" => drop(UnixStream::connect(argument)?),
            "share" => {
                let length = argument.parse()?;
                // SAFETY: the kernel chooses the address.
                let memory = unsafe {
                    mmap(
                        std::ptr::null_mut(),
                        length,
                        READ_WRITE,
                        SHARED_ANONYMOUS,
                        -1,
                        0,
                    )
                };
                assert_ne!(memory.addr(), usize::MAX);
                // SAFETY: the new mapping has this length.
                unsafe { memory.write_bytes(1, length) };
            }
            _ => panic!("unknown action: {action}"),
        }
        Ok(())
    }

    fn signal(pid: u32, signal: i32) -> io::Result<()> {
        if kill(pid.cast_signed(), signal) == -1 {
            return Err(io::Error::last_os_error());
        }
        Ok(())
    }
}
