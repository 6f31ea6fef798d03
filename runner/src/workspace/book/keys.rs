//! What to make of a key in `book.toml` that mdBook 0.5 does not know. See [`UnknownKey`].

use std::ops::Range;

use dtrun_document::text::{did_you_mean, near_miss};
use toml::de::{DeTable, DeValue};

/// The keys that mdBook 0.4 has and 0.5 has dropped. A book with them still builds with 0.4.
const KEYS_OF_0_4: [&str; 7] = [
    "book.multilingual",
    "output.html.copy-fonts",
    "output.html.curly-quotes",
    "output.html.google-analytics",
    "output.html.livereload-url",
    "output.html.playground.editor",
    "output.html.playpen.editor",
];

/// The tables in which a key that stands in the wrong one is looked for.
pub(super) const MAIN_TABLES: [&str; 4] = ["book", "rust", "build", "output.html"];

/// A key or table that mdBook 0.5 does not know.
pub(super) struct UnknownKey {
    pub(super) name: String,
    /// The tables around it, from the outermost.
    tables: Vec<String>,
}

impl UnknownKey {
    /// Takes the key that is written at `span` out of `table`, however deep it lies.
    pub(super) fn remove(table: &mut DeTable, span: &Range<usize>) -> Option<Self> {
        if let Some(key) = table.keys().find(|key| key.span() == *span).cloned() {
            table.remove(&key);
            return Some(Self {
                name: key.get_ref().to_string(),
                tables: Vec::new(),
            });
        }
        for (name, value) in table.iter_mut() {
            if let DeValue::Table(inner) = value.get_mut()
                && let Some(mut key) = Self::remove(inner, span)
            {
                key.tables.insert(0, name.get_ref().to_string());
                return Some(key);
            }
        }
        None
    }

    pub(super) fn is_from_0_4(&self) -> bool {
        let path = format!("{}.{}", self.tables.join("."), self.name);
        KEYS_OF_0_4.contains(&path.as_str())
    }

    /// The message for it. `known` are the keys of its table, and `home` is another that has it.
    pub(super) fn complaint(&self, known: &[&str], home: Option<&str>) -> String {
        let place = if self.tables.is_empty() {
            String::new()
        } else {
            format!(" under `[{}]`", self.tables.join("."))
        };
        let advice = if let Some(table) = home {
            format!("; it belongs under `[{table}]`")
        } else if let Some(similar) = near_miss(&self.name, known.iter().copied()) {
            did_you_mean(Some(similar))
        } else {
            format!("; remove it, or use one of `{}`", known.join("`, `"))
        };
        format!("mdBook has no setting `{}`{place}{advice}", self.name)
    }
}

/// If an error is about an unknown key, the keys that would have been right. serde has no kinds of
/// errors, so only its wording tells: "unknown field `a`, expected `b` or `c`".
pub(super) fn expected_by(error: &toml::de::Error) -> Option<Vec<&str>> {
    let rest = error.message().strip_prefix("unknown field")?;
    let (_, list) = rest.rsplit_once(", expected ")?;
    Some(list.split('`').skip(1).step_by(2).collect())
}

/// Whether a renderer's name is `html` with its letters mixed up. One that is merely close, such as
/// `htmx` or `xml`, may be a real renderer's.
pub(super) fn is_misspelt_html(name: &str) -> bool {
    let mut letters = name.to_ascii_lowercase().into_bytes();
    letters.sort_unstable();
    name != "html" && letters == b"hlmt"
}
