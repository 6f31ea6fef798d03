//! Reads the `[limits]` table of `dtrun.toml`, whose keys and units are those of [`DEFINITIONS`].
//!
//! Each key and each value is checked while serde is reading it, since only then does a mistake get
//! its own place in the file.

use std::fmt;

use serde::{
    Deserialize, Deserializer,
    de::{self, DeserializeSeed, MapAccess, Visitor},
};

use super::values::{text_of, unknown_key};
use crate::config::limits::{Amount, ConfiguredLimits, DEFINITIONS, Definition};

pub(super) fn deserialize<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<ConfiguredLimits, D::Error> {
    deserializer.deserialize_map(Table)
}

struct Table;

/// A key that names a limit.
struct Key(&'static Definition);

/// Reads a value in the unit of this limit.
struct ValueOf(&'static Definition);

impl<'de> Visitor<'de> for Table {
    type Value = ConfiguredLimits;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("struct Limits")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut table: A) -> Result<ConfiguredLimits, A::Error> {
        let mut limits = ConfiguredLimits::default();
        while let Some(Key(definition)) = table.next_key()? {
            limits.set(definition, table.next_value_seed(ValueOf(definition))?);
        }
        Ok(limits)
    }
}

impl<'de> Deserialize<'de> for Key {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let key = String::deserialize(deserializer)?;
        let mut known = Vec::new();
        for definition in DEFINITIONS {
            if definition.key == key {
                return Ok(Self(definition));
            }
            known.push(definition.key);
        }
        Err(de::Error::custom(unknown_key(&key, known)))
    }
}

impl<'de> DeserializeSeed<'de> for ValueOf {
    type Value = Amount;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Amount, D::Error> {
        let text = text_of(deserializer)?;
        self.0.parse(&text).map_err(de::Error::custom)
    }
}
