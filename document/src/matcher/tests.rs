use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;

use super::*;

fn shown(printed: &str, value: &str) -> PromptOutput {
    PromptOutput {
        printed: printed.into(),
        value: Some(value.into()),
    }
}

#[test]
fn values_match_by_token() {
    for (expected, actual, same) in [
        ("[\n 1\n ,\n // c\n 2,\n]", "[1, 2]", true),
        ("\"a b\"", "\"a  b\"", false),
        ("\"a\n// b\"", "\"a\\n// b\"", true),
        ("\"...\"", "\"abc\"", false),
        ("[',', '\\'', '\"']", "[',', '\\'', '\"']", true),
        ("[2, 1]", "[1, 2]", false),
        ("{3: 4, 1: 2}", "{1: 2, 3: 4}", true),
        (
            "Object {\"b\": 1, \"a\": 2}",
            "Object {\"a\": 2, \"b\": 1}",
            true,
        ),
        ("P { y: 2, x: 1 }", "P { x: 1, y: 2 }", false),
        ("{1: 2}", "{1: 2, 3: 4}", false),
        ("{(..., 1), (2, ...)}", "{(2, 1), (3, 1)}", true),
        ("{(2, ...), (2, ...)}", "{(2, 1), (3, 1)}", false),
        ("[..., 3]", "[1, 2, 3]", false),
        ("[..., 3]", "[Some(-1.5), 3]", true),
        ("[1, ...]", "[1]", true),
        ("P { x: ..., ... }", "P { x: [1, 2], y: 2 }", true),
        ("1", "-1", false),
        ("1 2", "12", false),
        ("()", "()", true),
        ("1", "()", false),
    ] {
        assert_eq!(
            prompt_matches(expected, &shown("", actual)),
            same,
            "{expected} against {actual}"
        );
    }
}

#[test]
fn printed_text_comes_before_the_value() {
    assert!(prompt_matches("a\n// note\n[1]", &shown("a\n", "[1]")));
    assert!(prompt_matches(
        "a\n...\nz [..]\n[\n  1,\n]",
        &shown("a\nb\nc\nz 9", "[1]")
    ));
    assert!(prompt_matches("// printed\n1", &shown("// printed\n", "1")));
    assert!(!prompt_matches("1", &shown("a\n", "1")));
    assert!(!prompt_matches("a", &shown("a\n", "1")));
    assert!(!prompt_matches("a  b", &shown("a b\n", "()")));
}

#[test]
fn mending_keeps_wildcards_that_still_match() {
    for (expected, actual, mended) in [
        (
            "P { id: ..., n: 1 }",
            "P { id: 77, n: 2 }",
            "P { id: ..., n: 2 }",
        ),
        ("[0, ...]", "[1, 2, 3]", "[1, ...]"),
        ("{\"b\": 0, ...}", "{\"a\": 1, \"b\": 2}", "{\"b\": 2, ...}"),
        (
            "P {\n    id: ...,\n    n: 1,\n}",
            "P { id: 7, n: 2 }",
            "P {\n    id: ...,\n    n: 2,\n}",
        ),
        ("Some(...)", "None", "None"),
    ] {
        assert_eq!(mend_prompt(expected, &shown("", actual)), mended);
    }
    assert_eq!(
        mend_output("took [..]\n...\nold", "took 3ms\na\nb\nnew"),
        "took [..]\n...\nnew"
    );
}

#[test]
fn output_that_looks_like_a_wildcard_is_noticed_unless_one_covers_it() {
    for (expected, printed, value, adds) in [
        ("?", "a\n...\nb", "()", true),
        ("?", "&all[..]", "()", true),
        ("...\nold", "a\nb [..]", "()", true),
        ("?", "", "List [1, ...]", true),
        ("?", "wait...", "\"... [..]\"", false),
        ("a\n...\nold", "a\n...\nnew", "()", false),
        ("&[..]\n1", "&all[..]", "2", false),
        ("(..., 1)", "", "([0, ...], 2)", false),
    ] {
        assert_eq!(
            mending_prompt_adds_wildcard(expected, &shown(printed, value)),
            adds,
            "{printed} {value}"
        );
    }
}

#[test]
fn a_long_value_is_mended_over_few_lines() {
    let value = format!("Grid {{ name: \"a\", cells: {:?} }}", [1000; 14]);
    let cells = format!("{}1000,\n        1000, 1000,", "1000, ".repeat(11));
    assert_eq!(
        mend_prompt("?", &shown("", &value)),
        format!("Grid {{\n    name: \"a\",\n    cells: [\n        {cells}\n    ],\n}}")
    );
}

/// At quadratic cost, these sizes would not finish.
#[test]
fn many_wildcards_are_matched() {
    let list = |entry: fn(usize) -> String| {
        format!(
            "{{{}}}",
            (0..30_000).map(entry).collect::<Vec<_>>().join(", ")
        )
    };
    let actual = shown("", &list(|n| format!("{n}: Some({})", n % 7)));
    assert!(prompt_matches(
        &list(|n| format!("{}: ...", 29_999 - n)),
        &actual
    ));
    assert!(prompt_matches(&list(|_| "...: Some(...)".into()), &actual));
    assert!(!output_matches(
        &format!("{}b", "a[..]\n...\n".repeat(30_000)),
        &"a\n".repeat(60_000)
    ));
    assert!(prompt_matches(
        &"[".repeat(100_000),
        &shown("", &"[".repeat(100_000))
    ));
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Value {
    Number(i16),
    Text(String),
    Letter(char),
    List(Vec<Value>),
    Set(BTreeSet<Value>),
    Map(BTreeMap<u8, Value>),
    Record {
        first: Box<Value>,
        second: Option<Box<Value>>,
    },
}

fn values() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        any::<i16>().prop_map(Value::Number),
        "[a-c ,./\"'\\\\\n{(\\]é]{0,6}".prop_map(Value::Text),
        prop::sample::select(&[',', '\'', '"', '(', '\\', '\u{7f}', '😀'][..])
            .prop_map(Value::Letter),
    ];
    leaf.prop_recursive(3, 20, 4, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::List),
            prop::collection::btree_set(inner.clone(), 0..4).prop_map(Value::Set),
            prop::collection::btree_map(any::<u8>(), inner.clone(), 0..4).prop_map(Value::Map),
            (inner.clone(), prop::option::of(inner)).prop_map(|(a, b)| Value::Record {
                first: a.into(),
                second: b.map(Box::new)
            }),
        ]
    })
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn a_value_matches_itself_plain_or_pretty(value in values()) {
        let actual = shown("", &format!("{value:?}"));
        let forms = [format!("{value:?}"), format!("{value:#?}")];
        prop_assert!(forms.iter().all(|form| prompt_matches(form, &actual)));
    }

    #[test]
    fn one_changed_token_does_not_match(value in values(), which: prop::sample::Index) {
        let text = format!("{value:?}");
        let places: Vec<_> = text.match_indices(char::is_alphanumeric).map(|(at, _)| at).collect();
        let mut changed = text.clone();
        changed.insert(*which.get(&places), 'Z');
        prop_assert!(!prompt_matches(&changed, &shown("", &text)));
    }

    #[test]
    fn mended_text_matches_and_stays_put(old in values(), new in values(), printed in "([ab]{0,2}\n){0,3}") {
        let actual = shown(&printed, &format!("{new:?}"));
        let mended = mend_prompt(&format!("{old:?}").replacen("Number(", "Number(..., ", 1), &actual);
        prop_assert!(prompt_matches(&mended, &actual));
        prop_assert_eq!(&mend_prompt(&mended, &actual), &mended);
    }

    #[test]
    fn any_text_can_be_mended(expected in "(\\.\\.\\.|\\[\\.\\.\\]|[ab(){}\\[\\],:\"'\\\\\né ]){0,16}", actual in "[ab(){}\\[\\],:\"'\\\\é ]{0,12}x") {
        prop_assert!(output_matches(&mend_output(&expected, &actual), &actual));
        let actual = shown("", &actual);
        prop_assert!(prompt_matches(&mend_prompt(&expected, &actual), &actual));
    }
}
