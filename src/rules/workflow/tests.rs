use proptest::prelude::*;

use super::*;

/// A workflow whose one working state has these keys.
fn with_state(keys: &str) -> String {
    format!("{{\"states\": {{\n\"work\": {{ {keys} }},\n\"done\": {{ \"type\": \"final\" }} }} }}")
}

fn with_check(check: &str) -> String {
    with_state(&format!("\"on_complete\": \"done\", \"checks\": [{check}]"))
}

#[test]
fn each_mistake_is_shown_with_its_place_and_a_way_out() {
    let mistakes = [
        String::new(),
        "{\"states\": {\"a\": {} \"b\": {}}}".into(),
        "{“states”: {}}".into(),
        "{\"name\": \"x\"}".into(),
        "{\"initial\": \"done\", \"states\": {\"done\": {\"type\": \"final\"}}}".into(),
        "{\"states\": {\"a\": {\"next\": \"b\"}, \"b\": {\"next\": \"a\"}}}".into(),
        "{\"states\": {\"a\": {\"next\": \"z\"}, \"b\": {\"next\": \"z\", \"checks\": [{\"run\": \"make\"}]}, \"z\": {\"type\": \"final\"}}}".into(),
        "{\"states\": {\"a\": {\"next\": \"z\"}, \"z\": {\"type\": \"final\", \"checks\": []}}}".into(),
        with_state(r#""on_complete": "doen""#),
        with_state(r#""prompt": "x""#),
        with_state(r#""next": "done", "next": "done""#),
        with_state(r#""next": "done", "type": "reveiw""#),
        with_state(r#""next": "done", "max_attempts": 2"#),
        with_state(r#""next": "done", "retries": -1"#),
        with_state(r#""next": "done", "write": null"#),
        with_state(r#""next": "done", "write": ["src/[a"]"#),
        with_state(r#""next": "done", "write": ["@receipt"]"#),
        with_state(r#""next": "done", "tools": {"deny": ["shel"]}"#),
        with_state(r#""next": "done", "commands": {"deny": ["@deplyo"]}"#),
        with_state(r#""next": "done", "commands": {"deny": ["git push *"]}"#),
        with_state(r#""on_complete": "done", "on_fail": "done", "checks": [{"run": "make"}]"#),
        with_check(r#"{"run": "true"}"#),
        with_check(r#"{"tests": "cargo test || true"}"#),
        with_check(r#"{"run": "make", "timeout": 90}"#),
        with_check(r#"{"run": "make", "file": "a"}"#),
        with_check(r#"{"file": "a", "junit": "b"}"#),
        with_check(r#"{"name": "lint"}"#),
        with_check(r#"{"each": "list"}"#),
        with_check(r#"{"changed": []}"#),
        with_check(r#"{"absent": "("}"#),
        with_check(r#"{"git": "commited"}"#),
        with_check(r#"{"declared_tests": ["echo"]}"#),
    ];
    let shown =
        mistakes.map(|text| Workflow::parse(&text).expect_err(&text).render("workflow.json"));
    insta::assert_snapshot!(shown.join("\n\n"));
}

#[test]
fn next_means_on_fail_beside_on_complete_and_on_complete_alone() {
    let text = r#"{"states": {
        "fix": {"next": "init"},
        "init": {"type": "review", "on_complete": "done", "next": "fix"},
        "done": {"type": "final"}
    }}"#;
    let workflow = Workflow::parse(text).unwrap();
    let id = |name| workflow.find(name).map(|state| state.id);
    let (init, fix) = (workflow.find("init").unwrap(), workflow.find("fix").unwrap());
    assert_eq!(Some(workflow.initial), id("init"));
    assert_eq!(
        (init.on_complete, init.on_fail, init.retries, init.passes),
        (id("done"), id("fix"), 0, 3)
    );
    assert_eq!((fix.on_complete, fix.on_fail, fix.retries, fix.passes), (id("init"), None, 5, 1));
}

#[test]
fn a_file_means_the_same_however_it_is_saved_or_typed() {
    let clean = with_state(
        r#""next": "done", "type": "gate", "retries": 5, "write": ["src/**"], "checks": [{"run": "make", "timeout": "90m"}]"#,
    );
    let typed = with_state(
        "// why\n\"next\": \"done\", \"type\": \"Gate\", \"retries\": \"5\", \"write\": \"./src/\", \"checks\": [{\"run\": \"make\", \"timeout\": \"1H 30m\",},],",
    );
    let utf16 = |unit: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{clean}").encode_utf16().flat_map(unit).collect::<Vec<u8>>()
    };
    let read =
        |bytes: &[u8]| format!("{:?}", Workflow::parse(&encoding::decode(bytes).unwrap()).unwrap());
    for bytes in [
        typed.into_bytes(),
        format!("\u{feff}{}", clean.replace('\n', "\r\n")).into_bytes(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ] {
        assert_eq!(read(&bytes), read(clean.as_bytes()));
    }
    assert_eq!(
        encoding::decode(b"{\n\"caf\xe9\"").unwrap_err(),
        "line 2 is not UTF-8 text; save the file as UTF-8"
    );
}

#[test]
fn denials_at_the_top_add_to_a_states_own() {
    let text = r#"{"commands": {"deny": ["@send"], "allow": ["make"]}, "states": {
        "work": {"next": "done", "commands": {"deny": ["rm"], "allow": ["just"]}}, "done": {"type": "final"}}}"#;
    let workflow = Workflow::parse(text).unwrap();
    let rules = &workflow[workflow.initial].commands;
    assert_eq!(
        rules.deny,
        [CommandPattern::Group(Group::Send), CommandPattern::Words("rm".into())]
    );
    assert_eq!(rules.allow, Some(vec![CommandPattern::Words("just".into())]));
}

#[test]
fn the_schema_has_every_key_and_offers_no_null() {
    let schema = schema();
    for key in
        ["\"$schema\"", "\"declared_tests\"", "\"on_complete\"", "\"additionalProperties\": false"]
    {
        assert!(schema.contains(key), "{key}");
    }
    assert!(!schema.contains("\"null\""));
}

proptest! {
    /// `PROPTEST_CASES=1000000` makes a fuzzer of this.
    #[test]
    fn no_edit_of_a_template_makes_the_loader_panic(
        template in proptest::sample::select(crate::engine::setup::TEMPLATES),
        edits in proptest::collection::vec((any::<prop::sample::Index>(), 0..12_usize, r#"[\[\]{}",:\\/*@!\n0-9a-zé“ -]{0,4}|null|"done"|1e999"#), 1..4),
    ) {
        let mut text: Vec<char> = template.1.chars().collect();
        for (at, length, inserted) in edits {
            let start = at.index(text.len());
            text.splice(start..(start + length).min(text.len()), inserted.chars());
        }
        match Workflow::parse(&String::from_iter(text)) {
            Ok(workflow) => prop_assert!(!workflow.table().is_empty()),
            Err(diagnostics) => prop_assert!(diagnostics.render("w").starts_with("error: ")),
        }
    }
}

#[test]
fn a_kind_takes_the_options_of_its_row_and_no_others() {
    let kinds = [
        r#""run": "make""#,
        r#""tests": "make""#,
        r#""app": "make""#,
        r#""declared_tests": "make""#,
        r#""file": "a""#,
        r#""absent": "a""#,
        r#""each": "a", "run": "make""#,
        r#""ci": "green""#,
        r#""steps": ".agnt/work/a.md", "reader": true"#,
        r#""http": "http://a""#,
        r#""judge": "a""#,
    ];
    let options = [
        ("timeout", r#""1m""#),
        ("dir", r#""a""#),
        ("env", "{}"),
        ("contains", r#""a""#),
        ("junit", r#""a""#),
        ("known_failures", "[]"),
        ("expect", r#""pass""#),
        ("fails_without_change", "true"),
        ("copy", "true"),
        ("pages", "[]"),
        ("min", "1"),
        ("runners", "[]"),
        ("jobs", r#""1""#),
        ("wait", r#""1m""#),
        ("paths", r#""a""#),
        ("headers", "{}"),
    ];
    for kind in kinds {
        let bare = Workflow::parse(&with_check(&format!("{{{kind}}}"))).unwrap();
        let row = bare.checks().next().unwrap().kind.row();
        for (key, value) in options {
            let loaded = Workflow::parse(&with_check(&format!("{{{kind}, \"{key}\": {value}}}")));
            assert_eq!(loaded.is_ok(), row.options.contains(&key), "{kind} with {key}");
        }
    }
}
