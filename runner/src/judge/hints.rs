//! Says what to do about a failure: the grant, flag or word that mends it.

use dtrun_document::markdown::{Block, Dialect};
use dtrun_targets::Execution;

use super::{Judgement, crash};
use crate::{Failure, Status, execute::Message, plan::Unit};

/// Names that rustc could not resolve, as in a fragment that leans on the text around it.
const UNRESOLVED: [&str; 8] = [
    "E0405", "E0411", "E0412", "E0422", "E0424", "E0425", "E0433", "E0531",
];

fn mentions(unit: &Unit, words: &[&str]) -> bool {
    words
        .iter()
        .any(|word| unit.program.text.as_str().contains(word))
}

/// The text in the first backquotes after `before`.
fn quoted_after<'t>(text: &'t str, before: &str) -> Option<&'t str> {
    text.split_once(before)?
        .1
        .strip_prefix('`')?
        .split('`')
        .next()
}

pub(super) fn for_errors(unit: &Unit, errors: &[&Message], judgement: &mut Judgement) {
    let (package, environment) = (
        unit.material.package_context.package.as_ref(),
        unit.environment,
    );
    let text = errors
        .iter()
        .map(|error| error.full_text())
        .collect::<Vec<_>>()
        .join("\n");
    let labels = || {
        judgement
            .findings
            .iter()
            .flat_map(|finding| &finding.labels)
    };
    let is_elided = labels().any(|(at, _)| {
        at.excerpt
            .as_ref()
            .is_some_and(|line| line.text.contains("...") || line.text.contains('…'))
    });

    let optional = package
        .into_iter()
        .flat_map(|package| &package.optional_crates);
    let mut brought_in = optional
        .filter(|(name, _)| text.contains(&format!("crate `{name}`")))
        .map(|(_, feature)| feature.as_str());
    let feature = quoted_after(&text, "gated behind the ").or_else(|| brought_in.next());
    let is_off = |feature: &&str| {
        package.is_some_and(|p| p.features.iter().any(|own| own == feature))
            && !environment.build.features.iter().any(|on| on == feature)
    };
    if let Some(feature) = feature.filter(is_off) {
        judgement.help.push(format!("it needs a feature that is off: pass `-F {feature}`, or add `doctest:features={feature}` to skip it without"));
    } else if text.contains("couldn't read") && crash::is_refusal(&text) {
        judgement.help.push("a block can include only the project's files that are not hidden or ignored by git; `--allow-read PATH` grants another".into());
        judgement.missing_grant = Some("--allow-read PATH".into());
    } else if let Some(name) = quoted_after(&text, "environment variable ")
        .filter(|name| !name.starts_with("CARGO") && *name != "OUT_DIR")
    {
        judgement.help.push(format!(
            "blocks do not see dtrun's environment; `--allow-env {name}` passes this variable on"
        ));
        judgement.missing_grant = Some(format!("--allow-env {name}"));
    } else if !environment.target.has_std
        && (text.contains("`std`") || text.contains("cannot find"))
    {
        judgement.help.push(format!(
            "{} has no `std`, so blocks are `#![no_std]` there",
            environment.target.platform
        ));
    } else {
        let is_unresolved = |error: &&Message| {
            error.has_code(&UNRESOLVED)
                || error.code.is_none() && error.text.starts_with("cannot find ")
        };
        judgement.is_fragment = is_elided && errors.iter().any(|error| error.code.is_none())
            || errors.iter().all(is_unresolved);
    }
}

/// Says what would mend a run that failed. `text` is all that the block said.
pub(super) fn for_run(unit: &Unit, text: &str, judgement: &mut Judgement) {
    let grant = &unit.material.grant;
    let is_wasm = matches!(unit.environment.target.execution, Execution::Wasm(_));
    let has = |words: &[&str]| words.iter().any(|word| text.contains(word));
    // The jail refuses a call with EPERM, and a file with EACCES.
    let is_call = !is_wasm && has(&["code: 1,", "(os error 1)", "failed to lookup address"]);
    let is_not_found = has(&["kind: NotFound", "No such file or directory"]);
    let may_spawn = !grant.spawn && mentions(unit, &["Command", "process::", "spawn", "fork"]);
    let may_connect = !grant.net && mentions(unit, &["Tcp", "Udp", "net::"]);
    let runs_command = !is_wasm && !grant.spawn && mentions(unit, &["Command"]);

    if is_call && may_spawn && !may_connect {
        refused("to start a process", "--allow spawn", judgement);
    } else if is_call && !grant.net && runs_command {
        refused("a socket", "--allow net,spawn", judgement);
    } else if is_call && !grant.net {
        refused("a socket", "--allow net", judgement);
    } else if is_call && !grant.spawn {
        refused("to start a process", "--allow spawn", judgement);
    } else if !is_wasm && has(&["code: 13,", "(os error 13)"]) {
        refused(
            "a file outside the scratch folder",
            "--allow-read PATH",
            judgement,
        );
        judgement
            .help
            .push("nothing grants writing outside the scratch folder".into());
    } else if !is_wasm && has(&["code: 38,", "(os error 38)"]) {
        judgement.help.push("the sandbox refuses this operation, such as changing a file's mode or times, and nothing grants it; write `no_run`".into());
    } else if has(&["NotPresent", "environment variable not found"]) {
        judgement.help.push(
            "blocks do not see dtrun's environment; `--allow-env NAME` passes a variable on".into(),
        );
        judgement.missing_grant = Some("--allow-env NAME".into());
    } else if is_not_found && runs_command {
        refused("to start a process", "--allow spawn", judgement);
    } else if is_not_found {
        judgement.help.push("a block runs in a scratch folder, with copies of the files that it names; `doctest:files=PATH` copies more".into());
    }
}

fn refused(what: &str, flag: &str, judgement: &mut Judgement) {
    judgement.help.push(format!(
        "the sandbox refused {what}; `{flag}` grants it, as does a `[[grant]]` in dtrun.toml"
    ));
    judgement.missing_grant = Some(flag.to_owned());
}

/// A directive as it must be written on this fence. rustdoc drops a fence that has a bare `=`.
fn written(directive: &str, dialect: Dialect) -> String {
    if dialect == Dialect::Rustdoc {
        format!("`(doctest:{directive})`")
    } else {
        format!("`doctest:{directive}`")
    }
}

/// Adds what only shows once every platform has been judged. `passes_on` names those where it passed.
pub(crate) fn across_platforms(
    block: &Block,
    dialect: Dialect,
    triple: &str,
    passes_on: &[&str],
    judgement: &mut Judgement,
) {
    if !passes_on.is_empty() {
        judgement.is_fragment = false;
        let only = written(&format!("platform={}", passes_on.join(",")), dialect);
        let advice = match (dialect, &block.directives.platforms) {
            (_, Some(_)) => format!("change its list to {only}"),
            (Dialect::Plain, None) => format!("add {only}"),
            (Dialect::Rustdoc, None) => format!("add `ignore-{triple}` or {only}"),
        };
        judgement.help.push(format!(
            "it passes on {}; to keep it there, {advice}",
            passes_on.join(", ")
        ));
    } else if judgement.is_fragment {
        judgement.help.push("if it is a fragment, add `ignore` to its fence (`dtrun adopt` does that for all); hidden `# ` lines can supply what it lacks".into());
    } else if judgement.status == Status::Failed(Failure::CompileError)
        && block
            .fence
            .info
            .as_ref()
            .is_none_or(|info| info.as_str().is_empty())
        && block.transcript.is_none()
    {
        judgement
            .help
            .push("if this is not Rust, fence it as `text`".into());
    }
    if judgement.seen.iter().any(|seen| !seen.is_right) && passes_on.is_empty() {
        judgement
            .help
            .push("if the new text is right, `dtrun --bless` writes it".into());
    }
    judgement.help.dedup();
}
