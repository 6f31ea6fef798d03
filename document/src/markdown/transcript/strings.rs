//! Follows Rust source a line at a time, to know whether a line begins inside a string.

/// Where the lines that it was fed so far have left off.
#[derive(Debug, Default)]
pub struct Strings {
    state: State,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
enum State {
    #[default]
    Code,
    String,
    RawString {
        /// How many `#`s close it.
        hashes: usize,
    },
    BlockComment {
        depth: usize,
    },
}

impl Strings {
    /// Whether the next line begins inside a string.
    pub fn is_open(&self) -> bool {
        matches!(self.state, State::String | State::RawString { .. })
    }

    /// Reads one more line.
    pub fn feed(&mut self, line: &str) {
        let mut rest = line.as_bytes();
        while !rest.is_empty() {
            if self.state == State::Code && rest.starts_with(b"//") {
                return;
            }
            let (state, length) = self.state.step(rest);
            self.state = state;
            rest = &rest[length..];
        }
    }
}

impl State {
    /// The state after the first mark or byte of `rest`, and the length of that.
    fn step(self, rest: &[u8]) -> (Self, usize) {
        match (self, rest) {
            // A character may be a quote, so it is passed over whole.
            (Self::Code, [b'\'', b'\\', _, b'\'', ..]) => (Self::Code, 4),
            (Self::Code, [b'\'', _, b'\'', ..]) => (Self::Code, 3),

            (Self::Code, [b'"', ..]) => (Self::String, 1),
            (Self::String, [b'\\', _, ..]) => (Self::String, 2),
            (Self::String, [b'"', ..]) => (Self::Code, 1),

            (Self::Code, [b'r', after @ ..]) if after.get(count_hashes(after)) == Some(&b'"') => {
                let hashes = count_hashes(after);
                (Self::RawString { hashes }, 2 + hashes)
            }
            (Self::RawString { hashes }, [b'"', after @ ..]) if count_hashes(after) >= hashes => {
                (Self::Code, 1 + hashes)
            }

            (Self::Code, [b'/', b'*', ..]) => (Self::BlockComment { depth: 1 }, 2),
            (Self::BlockComment { depth }, [b'/', b'*', ..]) => {
                (Self::BlockComment { depth: depth + 1 }, 2)
            }
            (Self::BlockComment { depth: 1 }, [b'*', b'/', ..]) => (Self::Code, 2),
            (Self::BlockComment { depth }, [b'*', b'/', ..]) => {
                (Self::BlockComment { depth: depth - 1 }, 2)
            }

            _ => (self, 1),
        }
    }
}

fn count_hashes(bytes: &[u8]) -> usize {
    bytes.iter().take_while(|&&byte| byte == b'#').count()
}
