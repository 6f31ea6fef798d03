//! What the readers of `dtrun.toml`'s tables have in common.

use std::str::FromStr;

use dtrun_document::text::{did_you_mean, nearest};
use serde::{Deserialize, Deserializer, de};

/// Reads a string, or a number that is written without quotes.
pub(super) fn text_of<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    match toml::Value::deserialize(deserializer)? {
        toml::Value::String(text) => Ok(text),
        other => Ok(other.to_string()),
    }
}

/// Reads an optional key's value as its flag would be read, with the same complaints.
pub(super) fn parsed<'de, D, T>(deserializer: D) -> Result<Option<T>, D::Error>
where
    D: Deserializer<'de>,
    T: FromStr<Err = String>,
{
    let value = text_of(deserializer)?.parse().map_err(de::Error::custom)?;
    Ok(Some(value))
}

/// The complaint about a key that is none of the `known` ones.
pub(super) fn unknown_key<'a>(key: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    format!("unknown key `{key}`{}", did_you_mean(nearest(key, known)))
}
