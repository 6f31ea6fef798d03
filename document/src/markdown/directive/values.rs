//! The types of directives' values, and how each is written.

use std::{fmt, str::FromStr};

use crate::text::{Location, did_you_mean, nearest};

/// What must happen for a block to pass.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Expect {
    /// rustc builds it. It is not linked or run.
    Compiles,
    /// It ends successfully.
    Runs,
    /// It ends unsuccessfully by itself.
    Crashes,
    /// rustc reports an error that it caused.
    FailsCompile,
    /// It compiles with a warning on its own lines.
    Warns,
    /// It is never compiled.
    Skipped,
}

impl Expect {
    const ALL: [Self; 6] = [
        Self::Compiles,
        Self::Runs,
        Self::Crashes,
        Self::FailsCompile,
        Self::Warns,
        Self::Skipped,
    ];

    /// Its word after `expect=`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Compiles => "compiles",
            Self::Runs => "runs",
            Self::Crashes => "crashes",
            Self::FailsCompile => "fails-compile",
            Self::Warns => "warns",
            Self::Skipped => "skipped",
        }
    }
}

impl fmt::Display for Expect {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl FromStr for Expect {
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        for expect in Self::ALL {
            if expect.as_str() == word {
                return Ok(expect);
            }
        }
        let suggestion = did_you_mean(nearest(word, Self::ALL.map(Self::as_str)));
        Err(format!("`{word}` is not an expectation{suggestion}"))
    }
}

/// Which other blocks a block sees.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub enum Scope {
    /// It sees only the document's setup blocks.
    #[default]
    Isolated,
    /// It sees the inherited blocks before it, and later ones see it.
    Inherited,
    /// It sees the inherited blocks before it, but no block sees it.
    Nested,
    /// It forms one program with the other blocks of the environment of this name.
    Env(String),
}

impl FromStr for Scope {
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        if let Some(name) = word.strip_prefix("env:")
            && !name.is_empty()
        {
            return Ok(Self::Env(name.to_owned()));
        }
        match word {
            "isolated" => Ok(Self::Isolated),
            "inherited" => Ok(Self::Inherited),
            "nested" => Ok(Self::Nested),
            _ => {
                let scopes = ["isolated", "inherited", "nested", "env:NAME"];
                let suggestion = did_you_mean(nearest(word, scopes));
                Err(format!("`{word}` is not a scope{suggestion}"))
            }
        }
    }
}

/// An entry of a list, which can only be checked once the project is known.
#[derive(Debug, Clone)]
pub struct Name {
    /// The platform, feature or pattern, as it is written.
    pub text: String,
    /// Where to report it, should it name nothing.
    pub at: Location,
}

/// The place does not count, so that a fence may repeat a list.
impl PartialEq for Name {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}
