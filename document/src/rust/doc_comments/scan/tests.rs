use super::*;

/// Each documented item, as `path=docs`.
fn found(source: &str, form: Form) -> Vec<String> {
    let outline = scan(source, form).unwrap();
    let mut found = Vec::new();
    for (id, item) in outline.items() {
        let texts: Vec<_> = item
            .attributes
            .fragments
            .iter()
            .map(|fragment| fragment.text.trim())
            .collect();
        if !texts.is_empty() {
            found.push(format!(
                "{}={}",
                outline.path(id).join("::"),
                texts.join("+")
            ));
        }
    }
    found
}

#[test]
fn docs_are_found_on_every_kind_of_item_and_nowhere_else() {
    let source = r#"
        //! root
        /// m
        pub mod m {
            //! more
            /** e */ enum E<A, B> { /** v */ V(/** t */ u8), W { /** f */ pub f: Map<A, B> } }
            impl<F: Fn() -> u8> Trait<F> for a::S<F> where F: Copy {
                #[doc = "g"] pub const unsafe extern "C" fn g() { /** no */ let x = 1; /** h */ struct H; }
            }
            /** r */ macro_rules! r { () => { /** no */ fn n() {} } }
            /** d */ macro d() { /** no */ fn n() {} }
            unsafe extern "C" { /** x */ safe fn x(); }
        }"#;
    assert_eq!(
        found(source, Form::Expanded),
        [
            "=root",
            "m=m+more",
            "m::E=e",
            "m::E::V=v",
            "m::E::V::u8=t",
            "m::E::W::f=f",
            "m::S::g=g",
            "m::S::g::H=h",
            "m::r=r",
            "m::d=d",
            "m::x=x"
        ]
    );
}

#[test]
fn braces_in_a_header_are_not_its_body() {
    for (source, expected) in [
        (
            "struct B<const N: usize = { 4 * 1024 }> { /** x */ f: u8 }",
            "B::f=x",
        ),
        (
            "struct B<T> where T: Tr<{ 1 }, { 2 }>, { /** x */ f: T }",
            "B::f=x",
        ),
        (
            "struct B<T> where T: Tr<name! { 1 }> { /** x */ f: T }",
            "B::f=x",
        ),
        ("impl Tr<{ 1 }> for S { /** x */ fn f() {} }", "S::f=x"),
        ("impl Tr for ! { /** x */ fn f() {} }", "f=x"),
        ("fn f<'a>() -> &'a ! { /*! x */ }", "f=x"),
        (
            "enum E { A(u8) = { /** no */ let a = 1; a }, /** x */ B }",
            "E::B=x",
        ),
        ("#!/bin/run \"it\nstruct S { /** x */ f: u8 }", "S::f=x"),
    ] {
        for form in [Form::Expanded, Form::Written] {
            assert_eq!(found(source, form), [expected], "{source}");
        }
    }
}

#[test]
fn docs_on_unknown_syntax_are_kept() {
    let source = "/** a */ reuse m::f; /** b */ record R { /** c */ x: u8, /** d */ y: u8 } /** e */ novel {}
        fn f() { /** g */ gen fn g() {} /** h */ pub thing; }";
    assert_eq!(
        found(source, Form::Expanded),
        ["=a", "=b", "=c", "=d", "=e", "f=g", "f=h"]
    );
}

#[test]
fn docs_in_a_written_macro_are_kept() {
    let source =
        "/** no */ a::b! { /** a */ Variant, /** b */ } fn f() { quote! { /** no */ fn g() {} } }";
    assert_eq!(found(source, Form::Written), ["=a", "=b"]);
}
