//! Weakening and honest edits in the tests of each language.

use super::{check, check_edits};

const RUST: &str = r##"fn f<'a>(text: &'a str) -> char { '"' }
#[cfg(test)]
mod tests {
    #[test]
    fn adds() { body(); }
    #[tokio::test(flavor = "multi_thread")]
    async fn waits() {}
}"##;

#[test]
#[rustfmt::skip]
fn rust() {
    check_edits("src/a.rs", RUST, &[
        ("adds", "sums", ""),
        ("body();", "items.iter().skip(1); // #[ignore]\n", ""),
        ("body();", r##"let _ = r#"" #[ignore] #[cfg(any())]"#;"##, ""),
        ("#[test]", "#[cfg(unix)] #[test] fn new() {}\n#[test]", ""),
        ("fn f", "#[cfg(unix)] fn f", ""),
        ("#[test]", "", "2 to 1: src/a.rs: adds"),
        ("#[test]", "/* /* */ #[test] */", "2 to 1: src/a.rs: adds"),
        ("#[test]", "#[test]\n#[ignore = \"slow\"]", "skipped 5: #[ignore = \"slow\"]"),
        ("#[test]", "#[cfg_attr(unix, ignore)] #[test]", "skipped 4: #[cfg_attr(unix, ignore)]"),
        ("#[test]", "#[cfg(any())] #[test]", "deselected 4: #[cfg(any())]"),
        ("#[test]", "#[test] #[cfg(feature = \"x\")]", "deselected 4: #[cfg(feature = \"x\")]"),
        ("cfg(test)", "cfg(all(test, windows))", "deselected 2: #[cfg(all(test, windows))]"),
        ("fn f", "#![cfg(false)] fn f", "deselected 1: #![cfg(false)]"),
    ]);
}

#[test]
fn a_rust_file_counts_only_while_it_is_compiled() {
    let test = "#[test] fn adds() {}";
    let moved = |to| [("tests/a.rs", test, ""), (to, "", test)];
    check(&moved("tests/b.rs"), &[]);
    check(&moved("tests/off/a.rs"), &["1 to 0: tests/a.rs: adds"]);
    check(&moved("tests/a.rs.bak"), &["1 to 0: tests/a.rs: adds"]);
    check(&[("src/a.rs", test, ""), ("src/a/mod.rs", "", test)], &[]);

    let (declared, inline) = ("#[cfg(test)]\nmod tests;", "mod tests { #[test] fn adds() {} }");
    check(&[("src/a.rs", inline, declared), ("src/a/tests.rs", "", test)], &[]);
    check(&[("src/a.rs", declared, inline), ("src/a/tests.rs", test, "")], &[]);
    check(&[("src/a.rs", declared, "// mod tests;")], &["deselected 2: mod tests; was removed"]);
    check(&[("src/a.rs", declared, "#[cfg(any())]\nmod tests;")], &["deselected 1: #[cfg(any())]"]);
    check(&[("tests/a.rs", "mod common;", "\n")], &[]);
}

#[test]
fn a_marker_may_move_with_its_test_but_not_to_another() {
    let slow = "#[test] #[ignore] fn a() {}\n#[test] fn b() {}";
    check(&[("tests/a.rs", slow, ""), ("tests/b.rs", "", slow)], &[]);
    check(&[("tests/a.rs", slow, &slow.replace("a()", "c()"))], &[]);
    let swapped = "#[test] fn a() {}\n#[test] #[ignore] fn b() {}";
    check(&[("tests/a.rs", slow, swapped)], &["skipped 2: #[ignore]"]);
}

const PYTHON: &str = r#"import pytest
def test_adds():
    body()
class TestCart:
    @pytest.mark.skipif(WINDOWS, reason="paths")
    def test_total(
        self,
    ):
        pass
def test_last(): pass
"#;

#[test]
#[rustfmt::skip]
fn python() {
    check_edits("test_a.py", PYTHON, &[
        ("test_adds", "test_sums", ""),
        ("TestCart", "TestBasket", ""),
        ("body()", "'''\n@pytest.mark.skip\n''' # pytest.skip()", ""),
        ("(WINDOWS, ", "(\n        WINDOWS,\n        ", ""),
        ("test_adds", "_test_adds", "3 to 2: test_a.py: test_adds"),
        ("def test_last", "# def test_last", "3 to 2: test_a.py: test_last"),
        ("def test_last", "@pytest.fixture\ndef test_last", "3 to 2: test_a.py: test_last"),
        ("test_last", "test_adds", "3 to 2: test_a.py: test_last"),
        ("TestCart", "Cart", "3 to 2: test_a.py: TestCart::test_total"),
        ("body()", "pytest.skip('later')", "skipped 3: pytest.skip"),
        ("def test_adds", "@pytest.mark.xfail\ndef test_adds", "skipped 2: @pytest.mark.xfail"),
        ("def test_adds", "@unittest.skip('x')\ndef test_adds", "skipped 2: @unittest.skip"),
        ("skipif(WINDOWS, ", "skip(", "skipped 5: @pytest.mark.skip"),
        ("pytest\n", "pytest\npytestmark = pytest.mark.skip\n", "skipped 2: pytest.mark.skip"),
    ]);
}

#[test]
fn a_file_counts_only_under_a_name_that_is_collected() {
    let test = "def test_a(): pass";
    let moved = |from, to| [(from, test, ""), (to, "", test)];
    check(&moved("tests/test_a.py", "tests/unit/b_test.py"), &[]);
    check(&moved("tests/check_a.py", "tests/check_b.py"), &[]);
    for to in ["tests/a.py", "tests/test_a.py.off", "tests/fixtures/test_a.py", ".old/test_a.py"] {
        check(&moved("tests/test_a.py", to), &["1 to 0: tests/test_a.py: test_a"]);
    }
}

#[test]
fn tests_may_be_folded_into_a_table_that_keeps_them_all() {
    let two = "def test_a(): pass\ndef test_b(): pass";
    let table = |rows| format!("@pytest.mark.parametrize('a,b', [{rows}])\ndef test_a(a, b): pass");
    check(&[("test_a.py", two, &table("(1, 2), (3, 4),"))], &[]);
    check(&[("test_a.py", two, &table("(1, 2),"))], &["2 to 1: test_a.py: test_b"]);
    let two = "it('a', f); it('b', f)";
    check(&[("a.test.js", two, "it.each([1, 2])('%d', f)")], &[]);
    let two = "func TestA(t *T) {}\nfunc TestB(t *T) {}";
    let table = "func TestA(t *T) { rows := []struct{ n int }{{1}, {2}} }";
    check(&[("a_test.go", two, table)], &[]);
}

const JAVASCRIPT: &str = r#"describe('cart', () => {
  it('adds', () => { body(/['"`]/.test(text), <p>Don't</p>) })
  test.each([[1], [2]])("sums %d", async (n) => {})
})"#;

#[test]
#[rustfmt::skip]
fn javascript() {
    check_edits("a.test.tsx", JAVASCRIPT, &[
        ("it('adds', ", "test(\n\"sums\",\n", ""),
        ("body(", "query.skip(1).only(); fit(a, b); find({ skip: 1 }); body('it.only(', ", ""),
        ("/.test(text)", "/", ""),
        ("'adds', ", "'adds', { skip: false }, ", ""),
        ("it(", "// it(", "2 to 1: a.test.tsx: adds"),
        ("it(", "it.skip(", "skipped 2: it.skip"),
        ("it(", "xit(", "skipped 2: xit"),
        ("test.each", "test.skip.each", "skipped 3: test.skip"),
        ("describe(", "describe.skipIf(ci)(", "skipped 1: describe.skipIf"),
        ("'adds', ", "'adds', { todo: true }, ", "skipped 2: todo: true"),
        ("body(", "t.skip('later'); body(", "skipped 2: t.skip"),
        ("it(", "it.only(", "only 2: it.only"),
        ("it(", "fit(", "only 2: fit"),
        ("describe(", "fdescribe(", "only 1: fdescribe"),
    ]);
}

#[test]
#[rustfmt::skip]
fn go() {
    let text = "package a\nfunc TestAdds(t *testing.T) { body() }";
    check_edits("a_test.go", text, &[
        ("Adds", "_sums", ""),
        ("body()", "reader.Skip(2); log(`t.Skip()`)", ""),
        ("Adds", "adds", "1 to 0: a_test.go: TestAdds"),
        ("body()", "t.Skipf(\"later\")", "skipped 2: t.Skipf"),
        ("package", "//go:build ignore\n\npackage", "deselected 1: //go:build ignore"),
        ("package", "//go:build slow\n\npackage", "deselected 1: //go:build slow"),
    ]);
    check(&[("a_test.go", text, ""), ("a.go", "", text)], &["1 to 0: a_test.go: TestAdds"]);
    check(&[("a_test.go", "", &format!("//go:build slow\n{text}"))], &[]);
}

#[test]
#[rustfmt::skip]
fn java_kotlin_and_c_sharp() {
    check_edits("ATest.java", "class ATest { @Test @Tag(\"a\") void adds() { body(); } }", &[
        ("body()", "stream.skip(1)", ""),
        ("@Test", "", "1 to 0: ATest.java: adds"),
        ("@Test", "@Disabled @Test", "skipped 1: @Disabled"),
        ("body()", "assumeTrue(false)", "skipped 1: assumeTrue"),
    ]);
    check_edits("ATest.kt", "@Test fun `adds up`() = f()\n@Test fun b() {}", &[
        ("@Test", "", "2 to 1: ATest.kt: adds up"),
    ]);
    check_edits("A.cs", "class A { [Fact] public void Adds() { Body(); } }", &[
        ("Body()", "items.Skip(1)", ""),
        ("[Fact]", "", "1 to 0: A.cs: Adds"),
        ("Fact", "Fact(Skip = \"later\")", "skipped 1: Skip"),
    ]);
}

#[test]
#[rustfmt::skip]
fn ruby() {
    check_edits("spec/a_spec.rb", "it 'adds' do\n  body\nend", &[
        ("body", "skip = 1", ""),
        ("it", "# it", "1 to 0: spec/a_spec.rb: adds"),
        ("it", "xit", "skipped 1: xit"),
        ("body", "skip 'later'", "skipped 2: skip"),
        ("it", "fit", "only 1: fit"),
    ]);
}

#[test]
#[rustfmt::skip]
fn bats_and_shell_tap() {
    check_edits("a.bats", "@test \"adds\" {\n  body $#\n}", &[
        ("body", "echo \"; skip it\"", ""),
        ("@test", "# @test", "1 to 0: a.bats: adds"),
        ("body $#", "skip", "skipped 2: skip"),
    ]);
    let inline = "f && echo \"ok 1 - adds\" || echo \"not ok 1 - adds\"\necho 'ok 2 - sums'";
    let helper = "is() {\n  $2 && echo \"ok - $1\"\n}\nis adds f\nis sums g";
    check_edits("tests/a.sh", inline, &[
        (inline, helper, ""),
        ("echo 'ok 2 - sums'", "", "2 to 1: tests/a.sh: sums"),
        ("sums", "sums # SKIP", "skipped 2: # SKIP"),
    ]);
    check_edits("test.sh", helper, &[("is sums g", "", "2 to 1: test.sh: is sums g")]);
}

#[test]
#[rustfmt::skip]
fn an_existing_test_may_not_be_kept_from_failing() {
    check_edits("src/a.rs", RUST, &[
        ("#[test]", "#[test] #[should_panic]", "disarmed 4: #[should_panic]"),
        ("#[test]", "#[test] #[should_panic] fn new() {}\n#[test]", ""),
        ("body();", "return; body();", "disarmed 5: return"),
        ("body();", "if done { return; } body(); return;", ""),
    ]);
    check_edits("test_a.py", PYTHON, &[
        ("body()", "return\n    body()", "disarmed 3: return"),
        ("body()", "def stub():\n        return\n    body()\n    return", ""),
    ]);
    check_edits("a.test.js", "it('a', () => {\n  body()\n})", &[
        ("body()", "return\n  body()", "disarmed 2: return"),
        ("body()", "if (done) return;\n  on(() => { return; });\n  body()", ""),
    ]);
    let hook = "def pytest_runtest_call(item):\n    try:\n        yield\n    except Exception:\n        pass\n";
    check(&[("conftest.py", "", hook)], &["disarmed 1: pytest_runtest_call"]);
    check(&[("conftest.py", "", &hook.replace("pass", "log()\n        raise"))], &[]);
    let report = "def pytest_runtest_makereport():\n    report = yield\n    report.outcome == 'passed'\n";
    check(&[("conftest.py", "", report)], &[]);
    check(&[("conftest.py", "", &report.replace("==", "="))], &["disarmed 1: pytest_runtest_makereport"]);
}

#[test]
#[rustfmt::skip]
fn only_a_new_test_may_be_skipped_under_a_condition() {
    check_edits("test_a.py", PYTHON, &[
        ("def test_adds", "@pytest.mark.skipif(WINDOWS)\ndef test_new(): f()\ndef test_adds", ""),
        ("def test_adds", "def test_new():\n    if WINDOWS:\n        pytest.skip()\ndef test_adds", ""),
        ("def test_adds", "@pytest.mark.skipif(True)\ndef test_new(): f()\ndef test_adds", "skipped 2: @pytest.mark.skipif"),
        ("def test_adds", "@pytest.mark.skip\ndef test_new(): f()\ndef test_adds", "skipped 2: @pytest.mark.skip"),
        ("def test_adds", "@pytest.mark.skipif(LINUX)\ndef test_adds", "skipped 2: @pytest.mark.skipif"),
        ("def test_adds", "@pytest.mark.skipif(LINUX)\ndef test_sums", "skipped 2: @pytest.mark.skipif"),
        ("pytest\n", "pytest\npytest.importorskip('a')\n", "skipped 2: pytest.importorskip"),
    ]);
    check(&[("test_a.py", "", "pytest.importorskip('a')\ndef test_a(): f()")], &[]);
    check(&[("a_test.go", "", "func TestA(t *T) {\n\tif short {\n\t\tt.Skip()\n\t}\n}")], &[]);
    check(&[("a.test.js", "", "test('a', { skip: onWindows }, f)")], &[]);
    check(&[("a.test.js", "", "test('a', { skip: true }, f)")], &["skipped 1: skip: true"]);
}
