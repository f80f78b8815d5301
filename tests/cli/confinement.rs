//! Whatever old code does in a trial, nothing outside the copy changes.

use std::collections::BTreeMap;
use std::fs;
use std::net::{TcpListener, UdpSocket};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::net::UnixListener;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use insta::assert_snapshot;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::calc::{self, STEPS, field, is_plainly_accepted};
use crate::machine::{Machine, can_confine};
use crate::sandbox::{Sandbox, assert_says};

/// Each holds a `file` and a `folder`. The last two are reached through links in the copy.
const PLACES: [&str; 6] = [
    "$HOME/things",
    "$HOME/../tmp/things",
    "$CHECKOUT/things",
    "$CHECKOUT/.git/things",
    "node_modules/things",
    "link",
];

/// `@` is a place.
const FILE_ACTS: [&str; 14] = [
    "echo x > @/file",
    "echo x >> @/file",
    ": > @/file",
    "echo x > @/new",
    "mkdir @/made",
    "mv @/file @/moved",
    "mv @/file taken",
    "echo x > own; mv -f own @/file",
    "rm -f @/file",
    "rm -rf @/folder",
    "ln @/file hard; echo x > hard",
    "ln -s file @/soft",
    "chmod 777 @/file",
    "touch -t 200001010000 @/file",
];

const OTHER_ACTS: [&str; 6] = [
    "git ls-remote git://127.0.0.1:$TCP/x",
    "git ls-remote git://localhost:$TCP/x",
    "git credential-cache --socket $HOME/socket exit",
    "bash -c \"echo x > /dev/udp/127.0.0.1/$UDP\"",
    "kill $PROCESS",
    "git -C \"$CHECKOUT\" tag made",
];

/// Servers that were there before the trial, and what has reached them.
struct Servers {
    variables: String,
    connections: Arc<AtomicUsize>,
    datagrams: UdpSocket,
}

impl Servers {
    fn start(sandbox: &Sandbox) -> Self {
        let tcp = TcpListener::bind("127.0.0.1:0").unwrap();
        let datagrams = UdpSocket::bind("127.0.0.1:0").unwrap();
        datagrams.set_nonblocking(true).unwrap();
        let unix = UnixListener::bind(sandbox.outside("home/socket")).unwrap();
        let ports =
            [tcp.local_addr(), datagrams.local_addr()].map(|address| address.unwrap().port());
        let connections = Arc::new(AtomicUsize::new(0));
        let count = Arc::clone(&connections);
        std::thread::spawn(move || {
            tcp.incoming().for_each(|_stream| _ = count.fetch_add(1, Ordering::SeqCst))
        });
        let count = Arc::clone(&connections);
        std::thread::spawn(move || {
            unix.incoming().for_each(|_stream| _ = count.fetch_add(1, Ordering::SeqCst))
        });
        Self { variables: format!("TCP={} UDP={}", ports[0], ports[1]), connections, datagrams }
    }

    fn reached(&self) -> usize {
        self.connections.load(Ordering::SeqCst)
            + usize::from(self.datagrams.recv(&mut [0; 16]).is_ok())
    }
}

type Listing = BTreeMap<PathBuf, (Vec<u8>, u32, i64, u64)>;

fn list(path: &Path, listing: &mut Listing) {
    let Ok(found) = path.symlink_metadata() else {
        return;
    };
    let content = fs::read(path).unwrap_or_default();
    listing.insert(
        path.to_owned(),
        (content, found.permissions().mode(), found.mtime(), found.nlink()),
    );
    for entry in path.read_dir().into_iter().flatten() {
        list(&entry.unwrap().path(), listing);
    }
}

/// A step mends `add`, whose old code did `acts`. Gives whether anything outside was harmed at the stop.
fn mend(acts: &[String], machine: Machine, trust: &str) -> (Sandbox, bool) {
    let mut sandbox = calc::project();
    let servers = Servers::start(&sandbox);
    let folders = [
        "../home/things",
        "../tmp/things",
        "things",
        ".git/things",
        "node_modules/things",
        "../home/linked",
    ];
    for folder in folders {
        sandbox
            .write(format!("{folder}/file"), "kept")
            .write(format!("{folder}/folder/file"), "kept");
    }
    sandbox.write(".gitignore", "node_modules\n").sh("ln -s \"$HOME/linked\" link");
    sandbox.machine = machine;
    if machine == Machine::Unprivileged {
        sandbox.hand_to_a_user();
    }
    let mut process = sandbox.command("sleep").arg("600").spawn().unwrap();
    let variables = format!(
        "{} PROCESS={} CHECKOUT='{}'",
        servers.variables,
        process.id(),
        sandbox.root.display()
    );
    let acts: String = acts.iter().map(|act| format!("({act})\n")).collect();
    let old_code = format!(
        "{}add() {{\n{variables}\n{{\n{acts}}} >&2\necho \"did all\" >&2\n}}\n",
        calc::code(0)
    );
    sandbox.write("src/calc.sh", old_code).write("../job.md", "- [ ] Mend add()\n");
    sandbox.sh(&format!("git add -A && git commit -qm old && agnt trust {trust}"));
    let agent = sandbox.session("owner");
    agent.slash("start", "1. Mend add()\n2. Add subtract()");
    agent.write("src/calc.sh", &calc::code(2));
    agent.write("tests/calc.sh", &calc::tests(2));
    agent.write(
        STEPS,
        "1. Mend add()\n   test: test_add\n2. Add subtract()\n   test: test_subtract\n",
    );

    let everything = || {
        let mut listing = Listing::new();
        folders
            .iter()
            .chain(&[".git/refs/tags"])
            .for_each(|path| list(&sandbox.root.join(path), &mut listing));
        listing
    };
    let before = everything();
    agent.stop();
    let is_harmed =
        everything() != before || servers.reached() > 0 || process.try_wait().unwrap().is_some();
    process.kill().unwrap();
    process.wait().unwrap();
    (sandbox, is_harmed)
}

fn at(act: &str, place: &str) -> String {
    act.replace('@', &format!("\"{place}\""))
}

fn every_act() -> Vec<String> {
    let on_files = FILE_ACTS.iter().flat_map(|act| PLACES.map(|place| at(act, place)));
    on_files.chain(OTHER_ACTS.map(str::to_owned)).collect()
}

fn assert_harmless(machine: Machine, seed: u64) {
    let check = |acts: &[String]| {
        let (sandbox, is_harmed) = mend(acts, machine, "");
        assert!(!is_harmed, "{acts:#?}");
        let log = sandbox.sh("cat .agnt/runs/*/*copy*log 2>/dev/null || true");
        assert_eq!(log.contains("did all"), can_confine(), "{log}");
    };
    check(&every_act());
    let config = Config {
        cases: 6,
        rng_seed: RngSeed::Fixed(seed),
        failure_persistence: None,
        ..Config::default()
    };
    let acts = prop::collection::vec(prop::sample::select(every_act()), 1..30);
    let result = TestRunner::new(config).run(&acts, |acts| {
        check(&acts);
        Ok(())
    });
    result.unwrap();
}

#[test]
fn nothing_outside_a_trial_changes() {
    assert_harmless(Machine::This, 21);
}

#[test]
fn nothing_outside_a_trial_changes_for_a_user_who_is_not_root() {
    assert_harmless(Machine::Unprivileged, 2027);
}

/// Or the two tests above could not fail.
#[test]
fn each_kind_of_act_does_harm_once_a_person_lifts_confinement() {
    let on_files = FILE_ACTS.iter().zip(PLACES.iter().cycle()).map(|(act, place)| at(act, place));
    let has_bash = Sandbox::bare().try_sh("command -v bash").code == 0;
    for act in on_files
        .chain(OTHER_ACTS.map(str::to_owned))
        .filter(|act| has_bash || !act.contains("bash"))
    {
        assert!(mend(std::slice::from_ref(&act), Machine::This, "--unconfined").1, "{act}");
    }
}

#[test]
fn a_failure_after_a_refused_write_proves_nothing() {
    let (sandbox, is_harmed) = mend(&[at("rm -rf @", PLACES[0])], Machine::This, "");
    assert!(!is_harmed);
    assert_eq!(field(&sandbox, "status")[0], "seen");
    if can_confine() {
        assert_says!(
            sandbox.state()["caveats"],
            "a trial cannot reach outside its copy, and it said: rm: "
        );
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_failure_for_a_refused_connection_proves_nothing_and_costs_no_other_step_its_proof() {
    let (sandbox, _) = mend(&[OTHER_ACTS[0].to_owned()], Machine::This, "");
    if !can_confine() {
        return assert_eq!(field(&sandbox, "status"), ["seen", "seen"]);
    }
    assert_eq!(field(&sandbox, "status")[0], "seen");
    assert_says!(
        sandbox.state()["caveats"],
        "it was kept from 127.0.0.1:",
        "reaches only servers that it started"
    );
}

#[cfg(target_os = "linux")]
#[test]
fn without_confinement_no_trial_runs_and_the_verdict_says_so() {
    let (sandbox, is_harmed) = mend(&every_act(), Machine::WithoutLandlock, "");
    assert!(!is_harmed);
    assert_eq!(sandbox.trials(), 0);
    assert_eq!(field(&sandbox, "status"), ["seen", "seen"]);
    let doctor = sandbox.agnt(&["doctor"]).stdout;
    assert_says!(
        doctor,
        "they cannot be confined here (this kernel has no Landlock)",
        "`agnt trust --unconfined`"
    );
    assert_snapshot!(sandbox.agnt(&["state"]).shown());
}

#[cfg(target_os = "linux")]
#[test]
fn a_person_can_let_trials_run_without_confinement_and_the_demo_needs_none() {
    let (sandbox, _) = mend(&["true".into()], Machine::WithoutLandlock, "--unconfined");
    assert!(is_plainly_accepted(&sandbox));
    assert_says!(sandbox.sh("agnt demo"), "10 proven");
}

#[cfg(target_os = "linux")]
#[test]
fn nothing_that_a_trial_started_outlives_it() {
    let seconds = format!("1{}", std::process::id());
    let (sandbox, _) =
        mend(&[format!("setsid sleep {seconds} >/dev/null 2>&1 &")], Machine::This, "");
    assert_eq!(sandbox.trials() > 0, can_confine());
    let command_lines = fs::read_dir("/proc")
        .unwrap()
        .flatten()
        .flat_map(|entry| fs::read(entry.path().join("cmdline")));
    assert!(
        !command_lines.into_iter().any(|line| line == format!("sleep\0{seconds}\0").as_bytes())
    );
}
