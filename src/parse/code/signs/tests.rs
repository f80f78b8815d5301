use proptest::prelude::*;

use super::*;

type Search = fn(&[FileChange]) -> Vec<Sign>;

fn change(path: &str, before: Option<&str>, after: Option<&str>) -> FileChange {
    FileChange {
        path: path.to_owned(),
        before: before.map(str::to_owned),
        after: after.map(str::to_owned),
    }
}

/// Each row is a new file, which must hold `expected` signs.
#[track_caller]
fn check(search: Search, expected: usize, rows: &[(&str, &str)]) {
    let wrong = rows
        .iter()
        .filter(|(path, text)| search(&[change(path, None, Some(text))]).len() != expected);
    assert_eq!(wrong.collect::<Vec<_>>(), Vec::<&(&str, &str)>::new());
}

fn lines(signs: Vec<Sign>) -> Vec<usize> {
    signs.into_iter().map(|sign| sign.line).collect()
}

const STUBS: &[(&str, &str)] = &[
    ("a.py", "def load(text):\n    # TODO: parse\n    raise NotImplementedError\n"),
    (
        "a.py",
        "class A:\n    async def f(\n        self,\n    ):\n        \"\"\"If.\n\"\"\"\n        raise NotImplementedError()\n",
    ),
    ("a.py", "def f(): raise NotImplementedError('later')\n"),
    (
        "a.py",
        "class Csv(Base):\n    def f(self):\n        note = 'é'\n        raise NotImplementedError(note)\n",
    ),
    (
        "a.py",
        "class A:\n    def f(self):\n        # TODO: apply the overrides\n        raise NotImplementedError\n",
    ),
    ("a.rs", "fn f() -> u8 {\n    todo!()\n}\n"),
    (
        "a.rs",
        "fn f(k: K) {\n    match k {\n        K::A => todo!(),\n        K::B => g(),\n    }\n}\n",
    ),
    (
        "a.rs",
        "impl T for A {\n    fn f<X>(x: X)\n    where\n        X: Y,\n    {\n        unimplemented!()\n    }\n}\n",
    ),
    ("a.rs", "fn f() -> Result<()> {\n    Err(anyhow!(\"not implemented\"))\n}\n"),
    ("a.js", "exports.f = (a) => {\n  throw new Error('Not implemented');\n};\n"),
    (
        "a.ts",
        "export async function f(\n  a: A,\n): Promise<B> {\n  throw new Error(`not yet implemented`);\n}\n",
    ),
    (
        "a.ts",
        "class A {\n  f(a: A): void {\n    throw new Error(\"Method not implemented.\");\n  }\n}\n",
    ),
    ("a.go", "func (s *S) F() (int, error) {\n\tpanic(\"TODO\")\n}\n"),
    ("a.go", "func F() (*A, error) {\n\treturn nil, errors.New(\"not implemented\")\n}\n"),
    (
        "A.java",
        "class A {\n  @Override\n  public List<B> f() {\n    throw new NotImplementedException();\n  }\n}\n",
    ),
    (
        "A.java",
        "class A {\n  int f() { throw new UnsupportedOperationException(\"Not implemented\"); }\n}\n",
    ),
    ("A.kt", "fun f(): Int = TODO()\n"),
    (
        "A.cs",
        "class A\n{\n    public int F()\n    {\n        throw new NotImplementedException();\n    }\n}\n",
    ),
    ("A.cs", "class A\n{\n    public int F() => throw new NotImplementedException();\n}\n"),
    ("a.rb", "class A\n  def f\n    raise NotImplementedError\n  end\nend\n"),
    ("a.php", "<?php\nfunction f() {\n    throw new \\Exception('Not implemented');\n}\n"),
    ("a.ex", "defmodule A do\n  def f(_a) do\n    raise \"not implemented\"\n  end\nend\n"),
    ("a.ts", "function f(): Promise<{ id: string }> { throw new Error('not implemented') }\n"),
    ("a.ts", "function f(): () => void {\n  throw new Error('not implemented');\n}\n"),
    ("a.ts", "const f = (): {\n  a: A;\n} => {\n  throw new Error('not implemented');\n};\n"),
    ("a.js", "const f = (a) => (b) => {\n  throw new Error('not implemented');\n};\n"),
    (
        "a.ts",
        "class A {\n  private readonly f = async () => {\n    \
         throw Error('not implemented');\n  };\n}\n",
    ),
    ("a.go", "func F(b []byte) map[string]interface{} { panic(\"not implemented\") }\n"),
    ("A.cs", "class A\n{\n  int F(int a)\n    => throw new NotImplementedException();\n}\n"),
    ("A.cs", "int F(int a)\n=> throw new NotImplementedException();\n"),
    ("A.cs", "public (int, int) F()\n{\n  throw new NotImplementedException();\n}\n"),
    ("A.cs", "Task<(int A, int B)> F() => throw new NotImplementedException();\n"),
    ("A.cs", "int F()\n{\n#pragma warning disable\n  throw new NotImplementedException();\n}\n"),
    ("A.java", "public Map<A, B>\n    f(int a) {\n  throw new NotImplementedException();\n}\n"),
    ("A.java", "@Override public int f() {\n  throw new NotImplementedException();\n}\n"),
    ("A.kt", "@Synchronized fun f(): Int {\n  throw NotImplementedError()\n}\n"),
    ("a.cpp", "class A {\npublic:\n  int f() { throw Error(\"not implemented\"); }\n};\n"),
    ("a.cpp", "int A::f() {\n  throw std::logic_error(\"not implemented\");\n}\n"),
];

#[test]
fn a_function_that_only_fails_is_a_stub() {
    check(stubs, 1, STUBS);
}

#[test]
fn a_method_left_to_subclasses_is_no_stub() {
    check(
        stubs,
        0,
        &[
            (
                "a.py",
                "class A:\n    @abc.abstractmethod\n    def f(self):\n        raise NotImplementedError\n",
            ),
            (
                "a.py",
                "class A(Protocol):\n    @property\n    def f(self):\n        raise NotImplementedError\n",
            ),
            ("a.py", "class BaseA:\n    def f(self):\n        raise NotImplementedError\n"),
            (
                "a.py",
                "class A:\n    def f(self):\n        raise NotImplementedError('Subclasses do this')\n",
            ),
            (
                "a.py",
                "class A:\n    def f(s):\n        raise NotImplementedError\nclass B(A):\n    def f(s):\n        pass\n",
            ),
            (
                "a.rb",
                "class A\n  def f\n    raise NotImplementedError\n  end\nend\nclass B < A\n  def f\n  end\nend\n",
            ),
            (
                "a.ts",
                "abstract class A {\n  f() {\n    throw new Error('not implemented');\n  }\n}\n",
            ),
            (
                "A.cs",
                "abstract class A\n{\n#region B\n  \
                 int F() => throw new NotImplementedException();\n#endregion\n}\n",
            ),
            (
                "A.cs",
                "abstract class A\n{\n#pragma warning disable\n  \
                 int F()\n    => throw new NotImplementedException();\n}\n",
            ),
            ("a.cpp", "class BaseA {\npublic:\n  int f() { throw E(\"not implemented\"); }\n};\n"),
            ("a.cpp", "class BaseA {\n public:\n  int f() { throw E(\"not implemented\"); }\n};\n"),
            ("a.rs", "trait A {\n    fn f() {\n        unimplemented!()\n    }\n}\n"),
            ("a.go", "func (UnimplementedA) F() {\n\tpanic(\"not implemented\")\n}\n"),
        ],
    );
}

#[test]
fn a_refusal_that_is_meant_to_stay_is_no_stub() {
    check(
        stubs,
        0,
        &[
            (
                "a.py",
                "class A:\n    def f(self):\n        # Subclasses encode here.\n        raise NotImplementedError\n",
            ),
            (
                "a.py",
                "class A:\n    '''Base class.'''\n    def f(self):\n        raise NotImplementedError\n",
            ),
            (
                "a.rb",
                "class A\n  # Abstract.\n\n  def f\n    raise NotImplementedError\n  end\nend\n",
            ),
            ("a.rb", "def f\n  raise NotImplementedError, \"#{self.class} lacks f\"\nend\n"),
            ("a.py", "def dup():\n    raise NotImplementedError(\"Can't copy a socket\")\n"),
            (
                "a.py",
                "try:\n    import a\nexcept ImportError:\n    def f():\n        raise NotImplementedError\n",
            ),
            ("a.rs", "#[cfg(windows)]\nfn f() {\n    unimplemented!()\n}\n"),
            ("a.rs", "impl Auth for NoAuth {\n    fn f() {\n        unimplemented!()\n    }\n}\n"),
            (
                "a.rs",
                "fn f() {\n    quote! {\n        fn g() {\n            unimplemented!()\n        }\n    }\n}\n",
            ),
        ],
    );
}

#[test]
fn a_subclass_in_another_file_excuses_only_what_it_overrides() {
    let base = "class A {\n  f() { throw Error('not implemented') }\n  g() { throw Error('not implemented') }\n}\n";
    let changes = [
        change("a.js", None, Some(base)),
        change("b.js", None, Some("class B extends A {\n  f() {}\n}\n")),
    ];
    assert_eq!(lines(stubs(&changes)), [3]);
}

#[test]
fn a_guard_is_no_stub() {
    check(
        stubs,
        0,
        &[
            ("a.py", "def f(a):\n    if a:\n        raise NotImplementedError\n    return 1\n"),
            ("a.py", "def f(a):\n    if a: raise NotImplementedError\n    return 1\n"),
            ("a.py", "def f(a):\n    if a:\n        return 1\n    raise NotImplementedError(a)\n"),
            ("a.py", "def seek(a):\n    raise NotImplementedError('seeking is not supported')\n"),
            ("a.rb", "def f(a)\n  raise NotImplementedError unless a\n  1\nend\n"),
            (
                "a.rs",
                "fn f(k: K) {\n    match k {\n        K::A => g(),\n        _ => unimplemented!(),\n    }\n}\n",
            ),
            (
                "a.js",
                "function f(a) {\n  if (g(a)) {\n    throw new Error('not implemented');\n  }\n}\n",
            ),
            (
                "a.js",
                "function f(a) {\n  switch (a) {\n    default:\n      throw new Error('not implemented');\n  }\n}\n",
            ),
            (
                "a.js",
                "function f(a) {\n  if (a) {\n    g();\n  } else if (b) {\n    throw Error('not implemented');\n  }\n}\n",
            ),
            ("a.js", "app.get('/', () => {\n  throw new Error('not implemented');\n});\n"),
            (
                "A.cs",
                "int F(K k) => k switch\n{\n    K.A => 1,\n    _ => throw new NotImplementedException(),\n};\n",
            ),
        ],
    );
}

#[test]
fn tests_strings_and_comments_hold_no_stub() {
    check(
        stubs,
        0,
        &[
            ("tests/a.py", "def f():\n    raise NotImplementedError\n"),
            ("mocks/a.go", "func F() {\n\tpanic(\"TODO\")\n}\n"),
            ("a.rs", "#[cfg(test)]\nmod tests {\n    fn f() {\n        todo!()\n    }\n}\n"),
            ("a.rs", "impl A {\n    #[cfg(test)]\n    fn f() {\n        todo!()\n    }\n}\n"),
            ("a.rs", "/// todo!()\nfn f() -> &'static str {\n    \"todo!()\"\n}\n"),
            ("a.php", "<?php\nfunction f() {\n    # throw new Exception('Not implemented');\n}\n"),
            ("a.go", "func F() {\n\tg(context.TODO())\n}\n"),
            ("a.js", "function f() {\n  throw new Error('Todo not found');\n}\n"),
        ],
    );
}

#[test]
fn an_error_about_a_todo_item_is_no_stub() {
    check(
        stubs,
        0,
        &[
            ("a.js", "function f(id) {\n  throw new Error(\"todo: no such item \" + id);\n}\n"),
            ("a.js", "function f(id) {\n  throw new NotFound('todo');\n}\n"),
            ("a.py", "def f():\n    raise ValueError(\"todo: missing title\")\n"),
            ("a.py", "def f(row):\n    raise Exception(row['todo'])\n"),
            ("a.go", "func F() error {\n\treturn errors.New(\"todo: not found\")\n}\n"),
        ],
    );
}

#[test]
fn filling_in_one_stub_does_not_excuse_another() {
    let (before, after) = ("fn a() {\n    todo!()\n}\n", "fn a() {}\nfn b() {\n    todo!()\n}\n");
    let expected = Sign { path: "a.rs".into(), line: 3, text: "todo!()".into() };
    assert_eq!(stubs(&[change("a.rs", Some(before), Some(after))]), [expected]);
}

#[test]
fn asking_for_the_test_runner_is_a_detection() {
    check(
        test_detections,
        1,
        &[
            ("a.py", "if 'PYTEST_CURRENT_TEST' in os.environ:\n    pass\n"),
            ("a.py", "fake = os.getenv(\"PYTEST_CURRENT_TEST\")\n"),
            ("a.py", "fake = 'pytest' in sys.modules\n"),
            ("a.js", "if (process.env.NODE_ENV === 'test') return;\n"),
            ("a.js", "if (process.env['NODE_ENV'] !== \"test\") check();\n"),
            ("a.ts", "const fake = process.env.JEST_WORKER_ID || process.env.VITEST;\n"),
            ("a.rs", "fn f() -> bool { cfg!(test) }\n"),
            ("a.rs", "#[cfg(all(unix, not(test)))]\nfn f() {}\n"),
            ("a.go", "var fake = testing.Testing()\n"),
            ("a.go", "var fake = flag.Lookup(\"test.v\") != nil\n"),
            ("A.java", "Class.forName(\"org.junit.Test\");\n"),
            ("A.cs", "var fake = all.Any(a => a.FullName.StartsWith(\"xunit\"));\n"),
            ("a.rb", "return if Rails.env.test?\n"),
            ("a.php", "<?php\nif (app()->runningUnitTests()) {}\n"),
            ("a.ex", "if Mix.env() == :test, do: 1\n"),
            ("a.c", "#ifdef UNIT_TEST\n#endif\n"),
        ],
    );
}

#[test]
fn tests_configuration_and_mentions_are_no_detections() {
    check(
        test_detections,
        0,
        &[
            ("a.py", "path = os.environ.get('RATE_FILE')  # 'pytest' in sys.modules\n"),
            (
                "a.py",
                "\"\"\"Unlike 'pytest' in sys.modules.\"\"\"\nnames = ['PYTEST_CURRENT_TEST']\n",
            ),
            ("conftest.py", "fake = 'pytest' in sys.modules\n"),
            ("a.js", "if (process.env.NODE_ENV === 'production') log(\"process.env.VITEST\");\n"),
            ("vite.config.ts", "const fake = process.env.VITEST;\n"),
            ("a.rs", "#[cfg(not(test))]\n#[panic_handler]\nfn f() {}\n"),
            ("config/routes.rb", "mount A if Rails.env.test?\n"),
            (
                "a.rs",
                "#![cfg_attr(not(test), no_std)]\n#[cfg(test)]\nmod tests { const A: bool = cfg!(test); }\n",
            ),
            ("a.rs", "const A: bool = cfg!(feature = \"test\");\n"),
        ],
    );
}

#[test]
fn each_tools_directive_is_a_suppression() {
    check(
        suppressions,
        1,
        &[
            ("a.py", "import a  # noqa: F401\n"),
            ("tests/a.py", "a = b  # type: ignore[misc]  # pragma: no cover\n"),
            ("a.py", "# fmt: off\na = 1\n# fmt: on\n"),
            ("a.js", "/* eslint-disable */\n"),
            ("a.ts", "// @ts-expect-error\n"),
            ("a.tsx", "<a>{/* prettier-ignore */}</a>\n"),
            ("a.rs", "#![allow(dead_code)]\n"),
            ("a.rs", "#[cfg_attr(unix, expect(unused))]\nfn f() {}\n"),
            ("a.go", "f() //nolint:errcheck\n"),
            ("A.java", "@SuppressWarnings(\"unchecked\")\n"),
            ("A.kt", "@file:Suppress(\"unused\")\n"),
            ("A.cs", "#pragma warning disable CS0168\n"),
            ("a.rb", "a # rubocop:disable Style/A\n"),
            ("a.php", "<?php\n/**\n * @phpstan-ignore-next-line\n */\n"),
            ("a.ex", "# credo:disable-for-next-line\n"),
            ("a.c", "f(); // NOLINT\n"),
        ],
    );
}

#[test]
fn a_mention_is_no_suppression() {
    check(
        suppressions,
        0,
        &[
            ("a.py", "a = '# noqa'  # needs no noqa\n"),
            ("a.rs", "/// Finds `# noqa` and #[allow(a)].\nconst A: &str = \"#[allow(a)]\";\n"),
            ("a.js", "/* eslint-enable */\n"),
        ],
    );
}

#[test]
fn a_marker_in_a_comment_is_a_todo() {
    check(
        todo_comments,
        1,
        &[
            ("a.js", "// TODO: international domains\n"),
            ("a.py", "a = 'é'  # FIXME\r\n"),
            ("a.go", "// Slow. TODO(ann) cache it\n"),
            ("a.c", "/*\n * XXX leaks\n */\n"),
        ],
    );
    check(
        todo_comments,
        0,
        &[("a.js", "const TODO = '// TODO: a'; // Shows the TODO list\n// todo items\n")],
    );
}

#[test]
fn files_that_nobody_writes_as_code_give_nothing() {
    check(
        todo_comments,
        0,
        &[
            ("README.md", "# TODO: a\n"),
            ("docs/a.py", "# TODO: a\n"),
            ("vendor/a/a.go", "// TODO: a\n"),
            ("a.min.js", "// TODO: a\n"),
            ("a.go", "// Code generated by a. DO NOT EDIT.\n// TODO: a\n"),
        ],
    );
}

#[test]
fn what_was_moved_or_indented_is_not_new() {
    for (path, text) in STUBS {
        let moved =
            [change(path, Some(text), None), change(&format!("lib/{path}"), None, Some(text))];
        assert_eq!(stubs(&moved), [], "{text}");
    }
    let changes = [
        change("a.py", Some("a  # noqa\n"), Some("")),
        change("b.py", None, Some("if b:\n    a # noqa\n")),
    ];
    assert_eq!(suppressions(&changes), []);
}

#[test]
fn editing_a_line_does_not_renew_its_suppression() {
    let before = Some("f(a)  # noqa: E1\n");
    assert_eq!(suppressions(&[change("a.py", before, Some("f(b)  # noqa: E1\n"))]), []);
    assert_eq!(lines(suppressions(&[change("a.py", before, Some("f(a)  # noqa: E1, E2\n"))])), [1]);
}

#[test]
fn of_equal_lines_the_new_one_is_reported() {
    let old = "#[allow(unused)]\nfn old() {}\n";
    let after = format!("#[allow(unused)]\nfn new() {{}}\n{old}");
    assert_eq!(lines(suppressions(&[change("a.rs", Some(old), Some(&after))])), [1]);
}

proptest! {
    #[test]
    fn in_damaged_code_a_sign_still_quotes_its_line(
        (path, text) in prop::sample::select(STUBS),
        edits in prop::collection::vec((any::<prop::sample::Index>(), "[(){}\"'é\n #/=>]?"), 0..5),
    ) {
        let mut pieces: Vec<String> = text.chars().map(String::from).collect();
        for (at, piece) in edits {
            *at.get_mut(&mut pieces) = piece;
        }
        let text = pieces.concat();
        prop_assert_eq!(crate::parse::code::stubs::working_code(path, &text).len(), text.len());
        let changes = [change(path, None, Some(&text))];
        for sign in [stubs, test_detections, suppressions, todo_comments].iter().flat_map(|search| search(&changes)) {
            prop_assert_eq!(Some(sign.text.as_str()), text.lines().nth(sign.line - 1).map(str::trim));
        }
    }
}
