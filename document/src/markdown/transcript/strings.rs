//! Follows Rust source a line at a time, to know whether a line begins inside a string.

#[derive(Debug, Default)]
pub struct Strings {
    state: State,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
enum State {
    #[default]
    Code,
    Quoted,
    /// With the number of `#`s that close it.
    Raw(usize),
    /// With its depth.
    Comment(usize),
}

impl Strings {
    pub fn is_open(&self) -> bool {
        matches!(self.state, State::Quoted | State::Raw(_))
    }

    pub fn feed(&mut self, line: &str) {
        let mut rest = line.as_bytes();
        while !rest.is_empty() {
            let hashes = || rest[1..].iter().take_while(|&&byte| byte == b'#').count();
            let (state, length) = match (self.state, rest) {
                (State::Code, [b'/', b'/', ..]) => return,
                (State::Code, [b'/', b'*', ..]) => (State::Comment(1), 2),
                (State::Code, [b'\'', b'\\', _, b'\'', ..]) => (State::Code, 4),
                (State::Code, [b'\'', _, b'\'', ..]) => (State::Code, 3),
                (State::Code, [b'r', ..]) if rest.get(1 + hashes()) == Some(&b'"') => {
                    (State::Raw(hashes()), 2 + hashes())
                }
                (State::Code, [b'"', ..]) => (State::Quoted, 1),
                (State::Quoted, [b'\\', _, ..]) => (State::Quoted, 2),
                (State::Quoted, [b'"', ..]) | (State::Comment(1), [b'*', b'/', ..]) => {
                    (State::Code, 1 + usize::from(rest[0] == b'*'))
                }
                (State::Raw(count), [b'"', ..]) if hashes() >= count => (State::Code, 1 + count),
                (State::Comment(depth), [b'*', b'/', ..]) => (State::Comment(depth - 1), 2),
                (State::Comment(depth), [b'/', b'*', ..]) => (State::Comment(depth + 1), 2),
                (state, _) => (state, 1),
            };
            (self.state, rest) = (state, &rest[length..]);
        }
    }
}
