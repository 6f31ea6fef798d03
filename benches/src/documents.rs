//! The generated READMEs. Each function makes one with `count` pieces, no two of them alike.

fn repeated(count: usize, piece: impl Fn(usize) -> String) -> String {
    (0..count).map(piece).collect()
}

/// Examples of four everyday shapes, which all pass.
pub(crate) fn examples(count: usize) -> String {
    examples_with_broken(count, 0)
}

/// The same, but every 25th does not compile, until there are `broken` such.
pub(crate) fn examples_with_broken(count: usize, broken: usize) -> String {
    repeated(count, |n| {
        let code = if n % 25 == 0 && n / 25 < broken {
            format!("let text: String = {n};")
        } else {
            example_code(n)
        };
        format!("## Example {n}\n\n```rust\n{code}\n```\n\n")
    })
}

fn example_code(n: usize) -> String {
    match n % 4 {
        0 => format!(
            "let total: usize = (0..={n}).map(|n| n * 2).sum();\n\
             assert_eq!(total, {});",
            n * (n + 1)
        ),
        1 => format!(
            "let mut list = vec![{n}, 1];\n\
             list.push(0);\n\
             assert_eq!(list.last(), Some(&0));"
        ),
        2 => format!(
            "#[derive(Debug, PartialEq)]\n\
             struct Id(usize);\n\
             assert_eq!(Id({n}), Id({n}));"
        ),
        _ => format!(
            "let text = format!(\"{{}}\", {n});\n\
             assert_eq!(text.parse::<usize>(), Ok({n}));"
        ),
    }
}

/// Examples that `dtrun fmt` would change.
pub(crate) fn unformatted_examples(count: usize) -> String {
    examples(count).replace(" = ", "=")
}

/// Blocks that the borrow checker rejects, as they say it should.
pub(crate) fn compile_fail_blocks(count: usize) -> String {
    repeated(count, |n| {
        format!("```compile_fail\nlet a = vec![{n}];\ndrop(a);\ndrop(a);\n```\n")
    })
}

/// Blocks in one scope, each of which uses a variable of an earlier one.
pub(crate) fn chain(count: usize) -> String {
    repeated(count, |n| {
        let earlier = n / 2;
        format!("```rust scope=inherited\nlet v{n} = {n};\nassert!(v{n} >= v{earlier});\n```\n")
    })
}

pub(crate) fn transcripts(count: usize) -> String {
    repeated(count, |n| {
        format!("```\n1> let a = vec![{n}];\n2> a\n[{n}]\n```\n")
    })
}

/// Headings, each with a link to an earlier one.
pub(crate) fn links(count: usize) -> String {
    repeated(count, |n| {
        format!("# H{n}\n\n[a](README.md#h{})\n\n", n / 2)
    })
}
