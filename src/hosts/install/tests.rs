//! Installing changes nothing that uninstalling does not give back.

use proptest::prelude::*;

use super::*;

const OTHER: &str = r#"{"hooks": [{"type": "command", "command": "make lint // fast"}]}"#;

#[track_caller]
fn check_round_trip(original: &str) {
    for host in agents() {
        let with = installed(original, host, "mine").unwrap();
        let hooks = entries::found(&splice::value(&with).unwrap());
        assert_eq!(hooks.len(), entries::all(host, "mine").len(), "{with}");
        assert_eq!(installed(&with, host, "mine").unwrap(), with);
        assert_eq!(uninstalled(&with, "mine").unwrap().as_deref(), Some(original), "{with}");
    }
}

#[test]
fn settings_come_back_byte_for_byte() {
    for original in [
        "{}",
        "{\n}\n",
        "{ /* nothing yet */ }",
        "{\"hooks\": {\"Stop\": [] // one\n /* two */ }}",
        r#"{"version":1}"#,
        r#"{"hooks":{}}"#,
        "{\n  \"hooks\": {\n    \"Stop\": [],\n    \"stop\": [\n    ]\n  }\n}\n",
        "\u{feff}// é\r\n{\r\n\t\"a\": 1 // one\r\n}\r\n",
        "{\n    \"a\": [1,],\n    // last\n}",
        &format!(
            "{{\n  \"hooks\": {{\"Stop\": [{OTHER}], \"BeforeTool\": [{OTHER} /* , */ ,]}},\n  \"z\": null\n}}"
        ),
    ] {
        check_round_trip(original);
    }
}

#[test]
fn a_file_that_agnt_made_is_removed_whole() {
    for host in agents() {
        assert_eq!(uninstalled(&installed("", host, "mine").unwrap(), "mine").unwrap(), None);
    }
}

#[test]
fn what_was_added_beside_agnts_hook_stays() {
    let own = r#"{"command": "agnt hook --via mine"}"#;
    let others = r#"{"command": "agnt hook --via mine-user"}"#;
    let text = format!(
        "{{ \"hooks\": {{ \"Stop\": [ {{ \"hooks\": [ // why\n{own}, {others} ] }} ] }} }}"
    );
    let rest = uninstalled(&text, "mine").unwrap().unwrap();
    assert_eq!(rest, text.replace(&format!("{own},"), ""));
}

#[test]
fn claude_gets_the_plugins_events_but_for_slash_commands() {
    let shape = |settings: &Value| {
        let hooks =
            entries::found(settings).into_iter().filter(|hook| hook.event != "UserPromptExpansion");
        hooks
            .map(|hook| {
                (
                    hook.seconds(of(Agent::Claude)) == entries::TIMEOUT_SECONDS,
                    hook.event,
                    hook.matcher,
                )
            })
            .collect::<std::collections::BTreeSet<_>>()
    };
    let plugin = splice::value(include_str!("../../../hooks/hooks.json")).unwrap();
    assert_eq!(
        shape(&splice::value(&installed("", Agent::Claude, "claude").unwrap()).unwrap()),
        shape(&plugin)
    );
}

#[test]
fn the_plugin_asks_for_no_more_time_than_codex_allows() {
    let plugin = splice::value(include_str!("../../../hooks/hooks.json")).unwrap();
    for event in ["Interrupt", "SessionEnd"] {
        assert_eq!(plugin["hooks"][event][0]["hooks"][0]["timeout"], 3);
    }
}

#[test]
fn lines_that_earlier_versions_wrote_are_replaced_and_removed() {
    for line in [
        "agnt hook --via mine",
        "command -v agnt >/dev/null || exit 0; exec agnt hook --via mine",
        r#"command -v agnt >/dev/null && exec agnt hook --via mine; [ ! -d .agnt ] || echo '{"systemMessage":"…"}'"#,
    ] {
        let earlier = format!(
            "{:#}\n",
            json!({ "hooks": { "Stop": [of(Agent::Claude).entry("Stop", line, 3600)] } })
        );
        assert_eq!(
            installed(&earlier, Agent::Claude, "mine").unwrap(),
            installed("", Agent::Claude, "mine").unwrap()
        );
        assert_eq!(uninstalled(&earlier, "mine").unwrap(), None);
    }
}

fn container(brackets: [char; 2], members: Vec<BoxedStrategy<String>>) -> BoxedStrategy<String> {
    let gap = || prop::sample::select(&["", " ", "\n", "\r\n\t", " /* , } */ ", " // ], \n  "][..]);
    let spaced = |member| {
        (gap(), member, gap())
            .prop_map(|(before, member, after)| format!("{before}{member}{after}"))
    };
    let members: Vec<_> =
        members.into_iter().map(|member| prop::option::of(spaced(member))).collect();
    let join = move |(members, has_comma, last): (Vec<Option<String>>, bool, &str)| {
        let members: Vec<_> = members.into_iter().flatten().collect();
        let comma = if has_comma && !members.is_empty() { "," } else { "" };
        format!("{}{}{comma}{last}{}", brackets[0], members.join(","), brackets[1])
    };
    (members, any::<bool>(), gap()).prop_map(join).boxed()
}

fn settings() -> BoxedStrategy<String> {
    let fixed = |text: &str| Just(text.to_owned()).boxed();
    let keyed = |key: &'static str, value: BoxedStrategy<String>| {
        value.prop_map(move |value| format!("\"{key}\": {value}")).boxed()
    };
    let list = |event| keyed(event, container(['[', ']'], vec![fixed(OTHER), fixed(OTHER)]));
    let hooks =
        container(['{', '}'], vec![list("Stop"), list("Notification"), list("SessionStart")]);
    container(['{', '}'], vec![fixed("\"é\": 1"), keyed("hooks", hooks), fixed("\"z\": {}")])
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(64))]

    #[test]
    fn any_layout_comes_back(original in settings()) {
        check_round_trip(&original);
    }
}
