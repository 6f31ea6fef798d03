//! Says what to do about a failure: the grant, flag or word that mends it.

use dtrun_document::markdown::{Block, Dialect};

use super::{Judgement, evidence::Evidence, refusal};
use crate::{Failure, Status, job::Message};

/// Names that rustc could not resolve, as in a fragment that leans on the text around it.
const UNRESOLVED: [&str; 8] = [
    "E0405", "E0411", "E0412", "E0422", "E0424", "E0425", "E0433", "E0531",
];

// The jail refuses a call with EPERM, a file with EACCES, and what nothing grants with ENOSYS. Each list has
// the `Debug` and the `Display` form of an `io::Error`.
const REFUSED_CALL: [&str; 3] = ["code: 1,", "(os error 1)", "failed to lookup address"];
const REFUSED_FILE: [&str; 2] = ["code: 13,", "(os error 13)"];
const REFUSED_ALWAYS: [&str; 2] = ["code: 38,", "(os error 38)"];
const MISSING_FILE: [&str; 2] = ["kind: NotFound", "No such file or directory"];

/// Says what would mend these errors of the compiler's, or notes that they look like a fragment's.
pub(super) fn for_errors(evidence: Evidence, errors: &[&Message], judgement: &mut Judgement) {
    let texts: Vec<_> = errors.iter().map(|error| error.full_text()).collect();
    let text = texts.join("\n");
    let target = evidence.target();

    if let Some(feature) = missing_feature(evidence, &text) {
        judgement.help.push(format!(
            "it needs a feature that is off: pass `-F {feature}`, or add `doctest:features={feature}` to skip it without"
        ));
    } else if text.contains("couldn't read") && refusal::is_in(&text) {
        judgement.help.push(
            "a block can include only the project's files that are not hidden or ignored by git; \
             `--allow-read PATH` grants another"
                .into(),
        );
        judgement.missing_grant = Some("--allow-read PATH".into());
    } else if let Some(name) = missing_variable(&text) {
        lacks_variable(name, judgement);
    } else if !target.has_std && has_any(&text, &["`std`", "cannot find"]) {
        judgement.help.push(format!(
            "{} has no `std`, so blocks are `#![no_std]` there",
            target.platform
        ));
    } else {
        let has_syntax_error = errors.iter().any(|error| error.code.is_none());
        judgement.is_fragment = (has_syntax_error && points_at_ellipsis(judgement))
            || errors.iter().all(|error| is_unresolved(error));
    }
}

/// The package's feature that errors with this text ask for, if it is off.
fn missing_feature<'a>(evidence: Evidence<'a>, text: &'a str) -> Option<&'a str> {
    let features = &evidence.planned.document.settings.features;
    let mut feature = quoted_after(text, "gated behind the ");
    for (name, brought_in_by) in features.optional_crates {
        if feature.is_none() && text.contains(&format!("crate `{name}`")) {
            feature = Some(brought_in_by);
        }
    }
    let feature = feature?;
    let is_declared = features.declared.iter().any(|own| own == feature);
    let is_on = evidence
        .job()
        .env
        .libraries()
        .features
        .iter()
        .any(|own| own == feature);
    if is_declared && !is_on {
        Some(feature)
    } else {
        None
    }
}

/// The variable that an `env!` misses, unless it is one that cargo would set.
fn missing_variable(text: &str) -> Option<&str> {
    let name = quoted_after(text, "environment variable ")?;
    if name.starts_with("CARGO") || name == "OUT_DIR" {
        None
    } else {
        Some(name)
    }
}

fn is_unresolved(error: &Message) -> bool {
    error.has_code(&UNRESOLVED) || (error.code.is_none() && error.text.starts_with("cannot find "))
}

/// Whether a finding marks a line in which the author has left something out.
fn points_at_ellipsis(judgement: &Judgement) -> bool {
    for finding in &judgement.findings {
        for (at, _) in &finding.labels {
            if let Some(line) = &at.excerpt
                && has_any(&line.text, &["...", "…"])
            {
                return true;
            }
        }
    }
    false
}

/// Says what would mend a run that failed. `text` is all that the block said.
pub(super) fn for_run(evidence: Evidence, text: &str, judgement: &mut Judgement) {
    let grant = &evidence.job().grant;
    let code = &evidence.job().source.text;
    let is_jailed = !evidence.is_wasm();
    let runs_command = is_jailed && !grant.spawn && code.contains("Command");

    if is_jailed && has_any(text, &REFUSED_CALL) && !(grant.net && grant.spawn) {
        // The error does not say which call it was, so the code has to.
        let may_spawn = !grant.spawn && has_any(code, &["Command", "process::", "spawn", "fork"]);
        let may_connect = has_any(code, &["Tcp", "Udp", "net::"]);
        if grant.net || (may_spawn && !may_connect) {
            refused("to start a process", "--allow spawn", judgement);
        } else if runs_command {
            refused("a socket", "--allow net,spawn", judgement);
        } else {
            refused("a socket", "--allow net", judgement);
        }
    } else if is_jailed && has_any(text, &REFUSED_FILE) {
        refused(
            "a file outside the scratch folder",
            "--allow-read PATH",
            judgement,
        );
        judgement
            .help
            .push("nothing grants writing outside the scratch folder".into());
    } else if is_jailed && has_any(text, &REFUSED_ALWAYS) {
        judgement.help.push(
            "the sandbox refuses this operation, such as changing a file's mode or times, and nothing grants it; \
             write `no_run`"
                .into(),
        );
    } else if let Some(name) = refusal::missed_variable(evidence, text) {
        lacks_variable(name, judgement);
    } else if refusal::says_variable_is_missing(text) {
        judgement.help.push(
            "blocks do not see dtrun's environment; `--allow-env NAME` passes a variable on".into(),
        );
        judgement.missing_grant = Some("--allow-env NAME".into());
    } else if has_any(text, &MISSING_FILE) && runs_command {
        // Without the grant there is no `PATH` to find a program in.
        refused("to start a process", "--allow spawn", judgement);
    } else if has_any(text, &MISSING_FILE) {
        judgement.help.push(
            "a block runs in a scratch folder, with copies of the files that it names; `doctest:files=PATH` copies more"
                .into(),
        );
    } else if is_jailed {
        for_swallowed_refusal(evidence, judgement);
    }
}

/// A block may keep an error to itself, as `assert!(result.is_ok())` does. Its code then shows what it needs.
fn for_swallowed_refusal(evidence: Evidence, judgement: &mut Judgement) {
    let grant = &evidence.job().grant;
    let code = &evidence.job().source.text;
    let starts_process = code.contains("process::") && code.contains("Command::new");
    let opens_socket = has_any(
        code,
        &["TcpStream::connect", "TcpListener::bind", "UdpSocket::bind"],
    );
    let flag = match (starts_process && !grant.spawn, opens_socket && !grant.net) {
        (true, true) => "--allow net,spawn",
        (true, false) => "--allow spawn",
        (false, true) => "--allow net",
        (false, false) => return,
    };
    judgement.help.push(format!("its code does what the sandbox refuses; `{flag}` grants that, as does a `[[grant]]` in dtrun.toml"));
    judgement.missing_grant = Some(flag.to_owned());
}

fn lacks_variable(name: &str, judgement: &mut Judgement) {
    judgement.help.push(format!(
        "blocks do not see dtrun's environment; `--allow-env {name}` passes this variable on"
    ));
    judgement.missing_grant = Some(format!("--allow-env {name}"));
}

fn refused(what: &str, flag: &str, judgement: &mut Judgement) {
    judgement.help.push(format!(
        "the sandbox refused {what}; `{flag}` grants it, as does a `[[grant]]` in dtrun.toml"
    ));
    judgement.missing_grant = Some(flag.to_owned());
}

/// Adds to a failure on the target `triple` what only shows once every platform has been judged. `passes_on`
/// names those where the block passed.
pub(crate) fn across_platforms(
    block: &Block,
    dialect: Dialect,
    triple: &str,
    passes_on: &[&str],
    judgement: &mut Judgement,
) {
    if passes_on.is_empty() {
        when_it_fails_everywhere(block, judgement);
    } else {
        judgement.is_fragment = false;
        let only = as_written(&format!("platform={}", passes_on.join(",")), dialect);
        let advice = match dialect {
            _ if block.directives.platforms.is_some() => format!("change its list to {only}"),
            Dialect::Plain => format!("add {only}"),
            Dialect::Rustdoc => format!("add `ignore-{triple}` or {only}"),
        };
        judgement.help.push(format!(
            "it passes on {}; to keep it there, {advice}",
            passes_on.join(", ")
        ));
    }
    judgement.help.dedup();
}

fn when_it_fails_everywhere(block: &Block, judgement: &mut Judgement) {
    let names_no_language = block
        .fence
        .info
        .as_ref()
        .is_none_or(|info| info.as_str().is_empty());
    if judgement.is_fragment {
        judgement.help.push(
            "if it is a fragment, add `ignore` to its fence (`dtrun adopt` does that for all); \
             hidden `# ` lines can supply what it lacks"
                .into(),
        );
    } else if judgement.status == Status::Failed(Failure::CompileError)
        && names_no_language
        && block.transcript.is_none()
    {
        judgement
            .help
            .push("if this is not Rust, fence it as `text`".into());
    }
    if judgement.seen.iter().any(|seen| !seen.is_right) {
        judgement
            .help
            .push("if the new text is right, `dtrun --bless` writes it".into());
    }
}

/// A directive as it must be written on a fence. rustdoc drops a fence that has a bare `=`.
fn as_written(directive: &str, dialect: Dialect) -> String {
    match dialect {
        Dialect::Rustdoc => format!("`(doctest:{directive})`"),
        Dialect::Plain => format!("`doctest:{directive}`"),
    }
}

fn has_any(text: &str, signs: &[&str]) -> bool {
    signs.iter().any(|sign| text.contains(sign))
}

/// The text in the backquotes that follow `before`.
fn quoted_after<'t>(text: &'t str, before: &str) -> Option<&'t str> {
    let (_, rest) = text.split_once(before)?;
    rest.strip_prefix('`')?.split('`').next()
}
