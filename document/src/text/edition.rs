//! Rust's editions.

use std::{fmt, str::FromStr};

use super::{did_you_mean, nearest};

/// An edition of Rust. A later one is greater.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Edition {
    /// Rust 2015.
    E2015,
    /// Rust 2018.
    E2018,
    /// Rust 2021.
    E2021,
    /// Rust 2024.
    #[default]
    E2024,
}

impl Edition {
    /// Every edition, the oldest first.
    pub const ALL: [Self; 4] = [Self::E2015, Self::E2018, Self::E2021, Self::E2024];

    /// Its year, as `--edition` takes it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::E2015 => "2015",
            Self::E2018 => "2018",
            Self::E2021 => "2021",
            Self::E2024 => "2024",
        }
    }
}

impl fmt::Display for Edition {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl FromStr for Edition {
    type Err = String;

    fn from_str(year: &str) -> Result<Self, String> {
        for edition in Self::ALL {
            if edition.as_str() == year {
                return Ok(edition);
            }
        }
        let suggestion = did_you_mean(nearest(year, Self::ALL.map(Self::as_str)));
        Err(format!("`{year}` is not an edition{suggestion}"))
    }
}
