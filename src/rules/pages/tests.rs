use std::time::Duration;

use super::choice::{Search, credit_links};
use super::comparison::{Cause, compare, in_question};
use super::routes;
use super::script::{Action, Key, Script};
use crate::rules::run::{Address, Fault, FaultKind, Lacks, Lead, Load, Page, Start, Tour};

#[test]
fn a_line_is_read_as_models_and_people_write_it() {
    let expected = vec![
        Action::Open("/settings".into()),
        Action::Click("Dark, please".into()),
        Action::Fill { text: "Ann".into(), field: "Name".into() },
        Action::Press(Key::Enter),
        Action::Shows("Saved".into()),
    ];
    for line in [
        r#"/settings, click "Dark, please", type "Ann" in "Name", press "Enter", shows "Saved""#,
        r#"`/settings, click "Dark, please", type "Ann" in "Name", press Enter, shows "Saved"`"#,
        "`/settings`; Click on “Dark, please” then type “Ann” into “Name”, press enter and it shows “Saved”.",
        "http://localhost:3000/settings → press 'Dark, please' → select `Ann` from `Name` → press `Enter` → see 'Saved'",
    ] {
        assert_eq!(
            Script::parse(line).map(|script| script.actions),
            Ok(expected.clone()),
            "{line}"
        );
    }
    let keys = Script::parse(r#"/, press "ArrowDown", press "Delete", shows "a""#).unwrap().actions;
    assert_eq!(keys[1..3], [Action::Press(Key::ArrowDown), Action::Click("Delete".into())]);
    assert_eq!(Script::parse("/about").unwrap().actions, [Action::Open("/about".into())]);
}

#[test]
fn a_line_that_could_show_nothing_or_leave_the_app_is_refused() {
    for line in [
        r#"/, click "Save""#,
        r#"/, shows """#,
        r#"https://example.com/, shows "a""#,
        r#"/, open @example.com, shows "a""#,
        r#"/, hover "Save", shows "a""#,
        "settings",
    ] {
        assert!(Script::parse(line).is_err(), "{line}");
    }
}

#[test]
fn routes_are_found_by_a_files_place_and_in_its_text() {
    let files = [
        ("app/page.tsx", Some("/")),
        ("src/app/(shop)/cart/page.jsx", Some("/cart")),
        ("src/routes/about/+page.svelte", Some("/about")),
        ("pages/blog/index.vue", Some("/blog")),
        ("app/blog/[slug]/page.tsx", None),
        ("pages/_app.tsx", None),
        ("app/logout/page.tsx", None),
    ];
    for (file, path) in files {
        assert_eq!(routes::of_file(file).as_deref(), path, "{file}");
    }
    let text = r#"<Route path="/a" /> { path: '/b/:id' } app.get('/c', f) app.post('/d') @bp.route("/e") path("f/", v) map.get('g')"#;
    assert_eq!(Vec::from_iter(routes::declared_in(text)), ["/a", "/c", "/e", "/f/"]);
}

fn page(path: &str, load: Load, faults: &[(FaultKind, &str)]) -> Page {
    Page {
        address: Address { path: path.into(), lead: Lead::Guess },
        load,
        links: Default::default(),
        faults: faults
            .iter()
            .map(|(kind, text)| Fault { kind: *kind, text: (*text).into(), detail: None })
            .collect(),
        fleeting: Vec::new(),
        lacks: Lacks::default(),
        log: String::new(),
    }
}

fn throwing(path: &str, text: &str) -> Page {
    page(path, Load::Shown, &[(FaultKind::Exception, text)])
}

fn linking(path: &str, links: &[&str]) -> Page {
    Page {
        links: links.iter().map(|link| (*link).into()).collect(),
        ..page(path, Load::Shown, &[])
    }
}

fn tour(pages: &[Page]) -> Tour {
    let mut pages = pages.to_vec();
    credit_links(&mut pages);
    Tour { start: Start::Served, pages, ..Tour::default() }
}

/// The broken paths, and each unchecked one's cause with whether it is a caveat.
fn verdict(today: &[Page], start: &[Page]) -> (Vec<String>, Vec<(Cause, bool)>) {
    let today = tour(today);
    let comparison = compare(&today, &tour(start), true);
    (
        comparison.broken.iter().map(|broken| broken.page.address.path.clone()).collect(),
        comparison.unchecked.iter().map(|page| (page.cause.clone(), page.is_caveat)).collect(),
    )
}

#[test]
fn only_a_fault_that_no_old_page_has_is_the_changes() {
    let start = [
        throwing("/", "uncaught Error: chunk 12 at 8f3a9c1d2e"),
        page("/new", Load::NotFound, &[]),
    ];
    let old = "uncaught Error: chunk 7 at 00aa11bb22";
    assert_eq!(verdict(&[throwing("/", old), throwing("/new", old)], &start), (vec![], vec![]));
    assert_eq!(
        verdict(&[throwing("/", old), throwing("/new", "uncaught TypeError: x")], &start).0,
        ["/new"]
    );
    let blank = |path| page(path, Load::Shown, &[(FaultKind::Blank, "the page is blank")]);
    let found = verdict(&[blank("/"), blank("/a")], &[blank("/"), linking("/a", &[])]);
    assert_eq!(found, (vec!["/a".into()], vec![(Cause::FailsAsBefore, false)]));
}

#[test]
fn a_page_that_is_not_found_is_a_fault_if_a_link_newly_leads_nowhere() {
    let lost = page("/a", Load::NotFound, &[]);
    let today = [linking("/", &["/a"]), lost.clone()];
    assert_eq!(verdict(&today, &[linking("/", &["/a"]), linking("/a", &[])]).0, ["/a"]);
    assert_eq!(verdict(&today, &[linking("/", &[]), lost.clone()]).0, ["/a"]);
    assert_eq!(verdict(&today, &today), (vec![], vec![]));
    assert_eq!(in_question(&tour(&[linking("/", &[]), lost])), [""; 0]);
}

#[test]
fn what_a_trial_is_kept_from_is_no_fault() {
    let refused = "Error: connect ECONNREFUSED 127.0.0.1:5432";
    let failing = Page {
        log: refused.into(),
        ..page("/", Load::Failed, &[(FaultKind::ServerError, "/ answers 500")])
    };
    assert_eq!(
        verdict(&[failing], &[linking("/", &[])]),
        (vec![], vec![(Cause::Hindered(refused.into()), true)])
    );

    let with_script = |page: Page| Page {
        lacks: Lacks { scripts: ["https://cdn/chart.js".into()].into(), ..page.lacks },
        ..page
    };
    let hindered = (vec![], vec![(Cause::Hindered("https://cdn/chart.js".into()), true)]);
    let start = [with_script(linking("/", &[]))];
    assert_eq!(
        verdict(&[with_script(throwing("/", "uncaught TypeError: x"))], &[linking("/", &[])]),
        hindered
    );
    assert_eq!(
        verdict(
            &[with_script(throwing("/", "uncaught ReferenceError: Chart is not defined"))],
            &start
        ),
        hindered
    );
    assert_eq!(
        verdict(
            &[with_script(throwing("/", "uncaught ReferenceError: total is not defined"))],
            &start
        )
        .0,
        ["/"]
    );
}

#[test]
fn a_time_out_or_a_login_is_a_caveat_only_where_the_starting_code_loaded() {
    for (load, cause) in
        [(Load::TimedOut, Cause::TimedOut), (Load::BehindLogin, Cause::BehindLogin)]
    {
        let today = [page("/", load, &[])];
        assert_eq!(verdict(&today, &today).1, [(cause.clone(), false)]);
        assert_eq!(verdict(&today, &[linking("/", &[])]).1, [(cause, true)]);
    }
}

#[test]
fn pages_near_the_change_come_first_and_get_more_time() {
    let search =
        Search { guesses: vec!["/shop/invoices".into()], words: [("invoice".into(), 8)].into() };
    let next = |loaded: &[Page], seconds| {
        search.next(loaded, Duration::from_secs(seconds)).map(|address| address.path)
    };
    let mut loaded = vec![linking("/", &["/a/1", "/a/2", "/logout"])];
    assert_eq!(next(&loaded, 30).as_deref(), Some("/shop/invoices"));
    loaded.push(linking("/shop/invoices", &[]));
    assert_eq!(next(&loaded, 30), None);
    assert_eq!(next(&loaded, 1).as_deref(), Some("/a/1"));
    loaded.push(linking("/a/1", &[]));
    assert_eq!(next(&loaded, 1), None);
}

#[test]
fn a_failure_that_the_starting_code_shares_is_a_caveat_once_the_packages_have_changed() {
    let both = tour(&[page("/", Load::Failed, &[(FaultKind::ServerError, "/ answers 500")])]);
    assert!(!compare(&both, &both, true).unchecked[0].is_caveat);
    assert!(compare(&both, &both, false).unchecked[0].is_caveat);
}

#[test]
fn a_page_that_newly_refuses_is_broken() {
    let today = [linking("/", &["/a"]), page("/a", Load::Refused, &[])];
    assert_eq!(verdict(&today, &[linking("/", &["/a"]), linking("/a", &[])]).0, ["/a"]);
    assert_eq!(
        verdict(&today, &[linking("/", &[]), page("/a", Load::NotFound, &[])]),
        (vec![], vec![])
    );
}
