//! Leads places in a program back to the documents.

use crate::{
    Finding, Location,
    execute::{Message, Spot},
    plan::Unit,
};

pub(super) fn location(unit: &Unit, spot: &Spot) -> Option<Location> {
    match spot {
        Spot::Program(range) => {
            // A panic has only a start, so the word there is marked.
            let rest = unit.program.text.as_str().get(range.start..)?;
            let word = rest
                .find(|c: char| !c.is_alphanumeric() && !"_:!".contains(c))
                .unwrap_or(rest.len());
            unit.program.text.location(
                range.start..if range.is_empty() {
                    range.start + word
                } else {
                    range.end
                },
            )
        }
        Spot::File { path, line, column } => {
            let (checkout, path) = (
                &unit.material.package_context.checkout,
                unit.environment.build.cwd.join(path),
            );
            match checkout.load_visible(&path) {
                Ok(file) => Some(file.at_line(*line, *column)?.location(1)),
                Err(_) => None,
            }
        }
    }
}

pub(super) fn finding(unit: &Unit, message: &Message) -> Finding {
    let labels: Vec<_> = message
        .labels
        .iter()
        .filter_map(|(spot, remark)| Some((spot, location(unit, spot)?, remark)))
        .collect();
    // rustc puts an unclosed bracket at the end of the file, which is dtrun's text.
    let unbalanced = || {
        let mut snippets = unit.parts.iter().flat_map(|part| part.snippets);
        snippets.find_map(|snippet| {
            snippet
                .code
                .location(snippet.shape.unbalanced.map(|at| at..at + 1)?)
        })
    };
    let at = unbalanced()
        .filter(|_| message.text.contains("delimiter"))
        .or_else(|| {
            labels
                .iter()
                .find(|(spot, ..)| matches!(spot, Spot::Program(_)))
                .map(|(_, at, _)| at.clone())
        })
        .or_else(|| labels.first().map(|(_, at, _)| at.clone()))
        .or_else(|| {
            message
                .involves
                .iter()
                .find_map(|&at| location(unit, &Spot::Program(at..at)))
        });
    let code = message
        .code
        .as_ref()
        .map(|code| format!(" [{code}]"))
        .unwrap_or_default();
    Finding {
        labels: labels
            .into_iter()
            .map(|(_, at, remark)| (at, remark.clone()))
            .collect(),
        notes: message.notes.clone(),
        ..Finding::new(format!("{}{code}", message.text), at)
    }
}
