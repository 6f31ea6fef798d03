use proptest::prelude::*;

use super::*;
use crate::text::{MappedText, Severity, SourceFile};

fn read(info: &str) -> Parsed {
    let file = SourceFile::for_test(info);
    parse(&MappedText::of_file(&file), &file.at(0).location(0))
}

fn problems(info: &str) -> Vec<(Severity, String)> {
    read(info)
        .complaints
        .into_iter()
        .map(|Complaint { problem, .. }| (problem.severity, problem.message))
        .collect()
}

#[test]
fn spellings_of_one_directive_agree() {
    for info in [
        "rust doctest:expect=runs scope=inherited",
        "rust,expect=runs,doctest:scope=inherited",
        "ignore (doctest:expect=runs scope=inherited)",
        "rust title=\"a, b\" expect=\"runs\" mdoc:reset {.wide} scope=inherited",
    ] {
        let parsed = read(info);
        assert_eq!(
            (parsed.directives.expect, parsed.directives.scope),
            (Some(Expect::Runs), Some(Scope::Inherited)),
            "{info}"
        );
        assert_eq!(problems(info), [], "{info}");
    }
}

#[test]
fn a_list_ends_at_a_known_word() {
    let directives =
        read("rust platform=native,wasm32-wasip1,no_run,features=a, b,editable timeout=2s")
            .directives;
    let texts = |names: Option<Vec<Name>>| {
        names
            .unwrap()
            .into_iter()
            .map(|name| name.text)
            .collect::<Vec<_>>()
    };
    assert_eq!(
        (directives.expect, directives.timeout),
        (Some(Expect::Compiles), Some(Duration::from_secs(2)))
    );
    assert_eq!(texts(directives.platforms), ["native", "wasm32-wasip1"]);
    assert_eq!(texts(directives.features), ["a", "b"]);
}

#[test]
fn a_message_keeps_its_punctuation() {
    assert_eq!(
        read(r#"rust message="a, (b) \"c\"""#)
            .directives
            .message
            .unwrap(),
        r#"a, (b) "c""#
    );
}

#[test]
fn a_near_miss_is_a_mistake_only_beside_the_prefix() {
    let message = "unknown word `expcet`; did you mean `expect`?".to_owned();
    assert_eq!(
        problems("rust expcet=runs"),
        [(Severity::Warning, message.clone())]
    );
    assert_eq!(
        problems("rust doctest:setup expcet=runs"),
        [(Severity::Error, message)]
    );
    assert_eq!(problems("rust file=main.rs ignore (needs no run time)"), []);
}

#[test]
fn bad_values_and_contradictions_are_mistakes() {
    for info in [
        "expect=run",
        "expect=runs expect=crashes",
        "scope=env:",
        "timeout=soon",
        "fuel=-1",
        "edition2019",
        "message=\"a",
        "doctest:expect",
    ] {
        assert_eq!(
            problems(&format!("rust {info}"))
                .iter()
                .map(|p| p.0)
                .collect::<Vec<_>>(),
            [Severity::Error],
            "{info}"
        );
    }
}

#[test]
fn a_complaint_has_its_cause() {
    for (info, cause) in [
        ("text timeout=soon", Cause::BadDirective),
        ("text doctest:nothing", Cause::BadDirective),
        ("text doctests:setup", Cause::MisspeltPrefix),
        ("no_rum", Cause::MisspeltFirstWord),
        ("text no_rum", Cause::MisspeltLaterWord),
        ("text expect:runs", Cause::MisspeltLaterWord),
    ] {
        let complaints = read(info).complaints;
        assert_eq!(complaints.len(), 1, "{info}");
        assert_eq!(complaints[0].cause, cause, "{info}");
    }
}

#[test]
fn every_directive_of_the_table_is_suggested_for_its_misspelling() {
    for table::Definition { word, form } in table::TABLE {
        let value = match form {
            table::Form::Flag(..) => "",
            _ => "=x",
        };
        let message = format!("unknown directive `doctest:{word}x`; did you mean `{word}`?");
        assert_eq!(
            problems(&format!("rust doctest:{word}x{value}")),
            [(Severity::Error, message)]
        );
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn any_words_are_read_with_true_places(info in "(doctest:|expect|platform|rust|runs|[=,(){}\"'\\\\ é]){0,12}") {
        for Complaint { problem, .. } in read(&info).complaints {
            prop_assert!(problem.location.column <= info.chars().count());
        }
    }
}
