//! Tests of planning, and a [`Fixture`] for other stages' tests. Nothing here is compiled.

use std::{collections::BTreeSet, fmt::Write, path::Path, sync::Arc};

use dtrun_document::{
    markdown::{self, Context, Dialect, Document},
    text::{MappedText, SourceFile},
};
use dtrun_sandbox::{Jail, Limits};
use dtrun_targets::{Build, BuildSpec, CfgSet, Platform, Rustc, Target, Tool, Toolchain};
use expect_test::{ExpectFile, expect, expect_file};

use super::*;
use crate::{
    Grant,
    files::{Checkout, Digest},
    job::Batching,
};

/// A document, with all that planning it on native takes.
pub(crate) struct Fixture {
    document: Document,
    env: Arc<BuildEnv>,
}

impl Fixture {
    /// Plain Markdown that has each of these blocks, given as the fence's words and the code.
    pub(crate) fn new(blocks: &[(&str, &str)]) -> Self {
        Self::in_dialect(Dialect::Plain, blocks)
    }

    fn in_dialect(dialect: Dialect, blocks: &[(&str, &str)]) -> Self {
        let mut text = String::new();
        for (words, code) in blocks {
            writeln!(text, "```rust {words}\n{code}\n```\n").unwrap();
        }
        let file = SourceFile::for_test(&text);
        let context = Context {
            dialect,
            ..Context::default()
        };
        let (document, problems) =
            markdown::read(file.clone(), &MappedText::of_file(&file), context);
        assert_eq!(problems, []);

        let folder = Path::new(env!("CARGO_MANIFEST_DIR"));
        let toolchain = Arc::new(Toolchain::find(folder).unwrap());
        let spec = BuildSpec {
            target: Arc::new(Target::resolve(&toolchain, &Platform::Native, folder).unwrap()),
            toolchain,
            tool: Tool::Rustc,
            libraries: Build::default(),
            jail: Jail::Off,
            limits: Rustc::LIMITS,
        };
        let checkout = Arc::new(Checkout::open(folder, false, folder).unwrap());
        Self {
            document,
            env: Arc::new(BuildEnv::new(spec, checkout, false)),
        }
    }

    /// Calls `test` with a plan in which all the blocks are one group, and all are asked for.
    pub(crate) fn with_plan<T>(&self, test: impl FnOnce(&PlatformPlan) -> T) -> T {
        self.with_plan_for(0..self.document.blocks.len(), test)
    }

    fn with_plan_for<T>(
        &self,
        wanted: impl IntoIterator<Item = usize>,
        test: impl FnOnce(&PlatformPlan) -> T,
    ) -> T {
        let settings = DocumentSettings {
            predef: None,
            bindings: Vec::new(),
            grant: Grant::default(),
            run_limits: Limits {
                fuel: 1000,
                ..Rustc::LIMITS
            },
            isolate: false,
            files: &[],
            config_folder: Path::new("/"),
            package_folder: Path::new("/"),
            features: PackageFeatures::default(),
        };
        let document = AnalyzedDocument::new(0, &self.document, settings);
        let blocks: Vec<_> = (0..self.document.blocks.len()).map(BlockNumber).collect();
        let wanted: BTreeSet<_> = wanted.into_iter().map(BlockNumber).collect();
        let libraries = Libraries::Built {
            env: &self.env,
            cfg: Some(&CfgSet::parse("unix")),
        };
        test(&PlatformPlan::new(
            &document,
            &blocks,
            wanted,
            self.env.target(),
            libraries,
        ))
    }
}

/// A line for each job, with the number of each block in it. Subjects are in brackets, and a block of which
/// only the items are seen is in parentheses.
fn outline(plan: &PlatformPlan) -> String {
    let mut text = String::new();
    for planned in &plan.jobs {
        for part in &planned.parts {
            let number = part.number().unwrap().0;
            match part.role {
                Role::Subject => write!(text, "[{number}] "),
                Role::Items => write!(text, "({number}) "),
                Role::Prelude | Role::Scope => write!(text, "{number} "),
            }
            .unwrap();
        }
        match planned.probe {
            Some(prompt) => writeln!(text, "up to prompt {prompt}"),
            None => writeln!(text, "runs: {}", planned.job.runs.len()),
        }
        .unwrap();
    }
    text
}

#[test]
fn each_block_sees_its_scope() {
    let fixture = Fixture::new(&[
        ("scope=inherited", "let a = 1;"),
        ("scope=nested", "a;"),
        ("scope=inherited expect=runs", "a;"),
        ("scope=env:e compile_fail", "later();"),
        ("scope=env:e", "fn later() {}"),
        ("doctest:setup", "let everywhere = 1;"),
        ("", "everywhere;"),
    ]);
    expect![[r"
        [5] runs: 0
        5 [0] [2] runs: 1
        5 [4] runs: 0
        5 0 [1] runs: 0
        5 (4) [3] runs: 0
        5 [6] runs: 0
    "]]
    .assert_eq(&fixture.with_plan(outline));
    expect![[r"
        [5] runs: 0
        5 [0] [2] runs: 1
        5 0 [1] runs: 0
    "]]
    .assert_eq(&fixture.with_plan_for([1], outline));
}

#[test]
fn a_chain_is_split_only_before_an_impl_for_an_earlier_type() {
    let fixture = Fixture::new(&[
        ("scope=inherited", "struct A;"),
        ("scope=inherited", "struct B; impl B {}"),
        ("scope=inherited", "impl A {}"),
        ("scope=inherited", "A;"),
    ]);
    expect![[r"
        [0] [1] runs: 0
        0 1 [2] [3] runs: 0
    "]]
    .assert_eq(&fixture.with_plan(outline));
}

#[test]
fn failing_prompts_get_programs_and_runs_of_their_own() {
    let fixture = Fixture::new(&[(
        "",
        "1> let a = 1;\n2> b\n** error\n3> panic!()\n** panic\n4> a\n1",
    )]);
    expect![[r"
        [0] up to prompt 1
        [0] runs: 2
    "]]
    .assert_eq(&fixture.with_plan(outline));
}

#[test]
fn blocks_are_admitted_by_their_words_and_code() {
    let fixture = Fixture::new(&[
        ("ignore", ""),
        ("platform=wasm32-wasip1", ""),
        ("features=off", ""),
        ("", "#![cfg(windows)]"),
        ("", "#[cfg(windows)] { run() }"),
        ("", "#[cfg(unix)] { run() }"),
        ("scope=inherited", "fn main() {}\nlet stray = 1;"),
        ("scope=inherited", ""),
    ]);
    let mut names = Vec::new();
    fixture.with_plan(|plan| {
        for admission in plan.admissions.values() {
            names.push(match admission {
                Admission::Invalid(_) => "Invalid".to_owned(),
                other => format!("{other:?}"),
            });
        }
    });
    expect![
        "Skip(Ignored) Skip(Platform) Skip(Feature) Skip(Cfg) Emptied Check Invalid Skip(Blocked)"
    ]
    .assert_eq(&names.join(" "));
}

#[test]
fn only_code_that_means_the_same_in_a_module_is_batched() {
    let cases = [
        ("", "let a = 1;", true),
        ("compile_fail", "let a: u8 = ();", true),
        ("standalone_crate", "", false),
        ("expect=warns", "let a = 1;", false),
        ("", "crate::f();", false),
        ("", "let a = 1 +;", false),
        ("", "impl std::fmt::Debug for u8 {}", false),
        ("compile_fail", "struct A; impl A {} let a: u8 = ();", false),
    ];
    for (words, code, is_batched) in cases {
        let batching =
            Fixture::new(&[(words, code)]).with_plan(|plan| plan.jobs[0].job.batching.clone());
        assert_eq!(
            !matches!(batching, Batching::Never(_)),
            is_batched,
            "{words} {code}: {batching:?}"
        );
    }
}

#[test]
fn a_job_changes_with_what_is_asked_but_not_with_where_its_block_is() {
    fn last_job(blocks: &[(&str, &str)]) -> Digest {
        Fixture::new(blocks).with_plan(|plan| Digest::of_value(&plan.jobs.last().unwrap().job))
    }

    let original = last_job(&[("expect=runs", "f();")]);
    assert_eq!(
        last_job(&[("", "earlier();"), ("expect=runs", "f();")]),
        original
    );
    assert_ne!(last_job(&[("expect=runs", "g();")]), original);
    for word in [
        "edition2018",
        "timeout=1s",
        "fuel=1",
        "files=a",
        "standalone_crate",
        "test_harness",
    ] {
        assert_ne!(
            last_job(&[(&format!("expect=runs {word}"), "f();")]),
            original,
            "{word}"
        );
    }
    assert_ne!(last_job(&[("expect=crashes", "f();")]), original);
    assert_ne!(last_job(&[("", "1> 1\n1")]), last_job(&[("", "1> 1\n2")]));
}

/// Compares a document's programs with a snapshot. `UPDATE_EXPECT=1` writes the snapshot anew.
fn assert_programs(fixture: &Fixture, snapshot: &ExpectFile) {
    let mut text = String::new();
    fixture.with_plan(|plan| {
        for planned in &plan.jobs {
            let mut program = planned.job.source.text.clone();
            planned.job.source.room.first_attempt(0).fill(&mut program);
            writeln!(text, "// ---- {:?}", planned.job.source.entry_point).unwrap();
            // Blank room and empty lines would only hide the rest.
            for line in program.lines().filter(|line| !line.trim().is_empty()) {
                writeln!(
                    text,
                    "{}",
                    line.split_whitespace().collect::<Vec<_>>().join(" ")
                )
                .unwrap();
            }
        }
    });
    snapshot.assert_eq(&text);
}

#[test]
fn programs_of_plain_blocks() {
    let fixture = Fixture::new(&[
        ("", "let a = 1;\na"),
        (
            "expect=runs",
            "#![deny(unused)]\nextern crate alloc;\nlet a: u8 = \"1\".parse()?;",
        ),
        ("expect=runs", "use std::fmt;\nfn main() {\n    work();\n}"),
        ("expect=runs", "make_main!();"),
        (
            "",
            "use std::fmt;\n#[cfg(windows)]\nfn main() {\n    work();\n}",
        ),
    ]);
    assert_programs(&fixture, &expect_file!["snapshots/plain_blocks.txt"]);
}

#[test]
fn programs_of_doc_comments() {
    let blocks = [
        ("", "assert!(true)"),
        ("", "f()?;\n# Ok::<(), E>(())"),
        ("test_harness", "#[test]\nfn t() {}"),
    ];
    assert_programs(
        &Fixture::in_dialect(Dialect::Rustdoc, &blocks),
        &expect_file!["snapshots/doc_comments.txt"],
    );
}

#[test]
fn programs_of_scopes() {
    let fixture = Fixture::new(&[
        ("doctest:setup", "let client: Client = todo!();"),
        ("scope=inherited expect=runs", "let a = f()?;"),
        ("scope=inherited expect=runs", "fn main() {\n    g(a);\n}"),
        ("scope=env:e", "use std::{fmt, io};\nloop {}"),
        ("scope=env:e", "use std::{fmt, mem};"),
    ]);
    assert_programs(&fixture, &expect_file!["snapshots/scopes.txt"]);
}

#[test]
fn programs_of_a_transcript() {
    let fixture = Fixture::new(&[(
        "",
        "1> let a = [1];\n2> a\n[1]\n3> a[1]\n** panic\n4> b\n** error\n5> struct S;",
    )]);
    assert_programs(&fixture, &expect_file!["snapshots/transcript.txt"]);
}
