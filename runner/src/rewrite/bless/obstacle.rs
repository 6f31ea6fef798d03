//! [`Obstacle`]: why `--bless` leaves wrong expected text as it is.

use crate::{Location, Problem};

/// What keeps a block's output from becoming its expected text.
#[derive(Clone, Copy)]
pub(super) enum Obstacle {
    /// No one text is right for every platform, or a platform stopped before showing any.
    PlatformsDiffer,
    /// The output would be read as more of the prompt's code.
    Indented,
    /// The output would match more than itself.
    LooksLikeWildcard,
    /// The output would not be read back as it was written.
    Unwritable,
    /// The old text holds something else that the author wrote.
    HoldsOtherText,
}

impl Obstacle {
    /// Tells the user why the text at this place is left.
    pub(super) fn warning(self, at: Location) -> Problem {
        let why = match self {
            Self::PlatformsDiffer => {
                "the platforms do not all show the same; write a wildcard for what differs"
            }
            Self::Indented => {
                "the output starts with an indented line, which would continue the prompt; \
                 print a line before it, or use a plain block with a `doctest:output` fence"
            }
            Self::LooksLikeWildcard => {
                "the output holds `...` or `[..]`, which would be a wildcard here; if that will do, write it yourself"
            }
            Self::Unwritable => {
                "the output holds a control character, or a line that would be read as a fence, prompt or failure"
            }
            Self::HoldsOtherText => {
                "it holds a hidden line, a remark or a mistyped prompt, which would be lost"
            }
        };
        Problem::warning(at, format!("`--bless` leaves this text, because {why}"))
    }
}

/// Whether a fence can hold this text: it has no control character, and no line that would end it.
pub(super) fn can_be_written(text: &str) -> bool {
    for line in text.lines() {
        let has_control =
            line.contains(|character: char| character.is_control() && character != '\t');
        if has_control || line.trim_start().starts_with("```") {
            return false;
        }
    }
    true
}
