//! Generated lines under real bash: whatever is classed as a read must change nothing.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::only_reads;
use crate::parse::shell::quote;

const LINES: usize = 500;

const READERS: &[&str] = &[
    "cat a.txt",
    "ls sub 2>/dev/null",
    "grep -c 'rm a.txt' a.txt",
    "echo 'x > made'",
    "echo \"\\$(touch made)\"",
    "echo a \\> made",
    "echo a # ; touch made",
    "sed -n 's/a/w made/p' a.txt",
    "sort -r a.txt >&2",
    "uniq a.txt",
    "awk '$1 > 2 { print $1 }' a.txt",
    "find . -name '-delete'",
    "[[ a > made ]]",
    "echo $((3 > 2))",
    "cat <<'END'\n$(touch made)\nEND",
    "cat <<END\nEND \ntouch made\nEND",
    "tee /dev/null < a.txt",
    "tar -cf - a.txt",
];

const WRITERS: &[&str] = &[
    "touch made",
    "t'ou'\"ch\" made",
    "$'\\x74ouch' made",
    "tou\\\nch made",
    "{touch,made}",
    "c=touch; $c made",
    "echo x>made",
    "echo x 2>>made",
    "echo x >&made",
    ": 3<>made",
    "rm a.txt",
    "mv a.txt sub",
    "cp a.txt made",
    "mkdir made",
    "sed -i.bak s/a/b/ a.txt",
    "sed -n 'w made' a.txt",
    "sed -n -e p -e 's/[/]/x/w made' a.txt",
    "o=-o; sort $o made a.txt",
    "sort $(echo -o) made a.txt",
    "echo -o made | xargs sort a.txt",
    "sort {-o,made} a.txt",
    "uniq a.txt made",
    "uniq *.txt",
    "awk '{ print $1 > \"made\" }' a.txt",
    "awk 'BEGIN { system(\"touch made\") }'",
    "find . -name a.txt -delete",
    "find . -name a.txt -exec rm {} +",
    "tee made < a.txt",
    "tar cf made a.txt",
    "cat() { touch made; }; cat",
    "n='a[$(touch made)]'; echo $((n))",
];

/// `@` stands for the script inside, and `%` for that script quoted as one word.
const CONSTRUCTS: &[&str] = &[
    "( @\n)",
    "{ @\n}",
    "true && { @\n}",
    "false || ( @\n)",
    "echo a; @",
    "{ @\n} | cat",
    "{ @\n} & wait",
    "! { @\n}",
    "time { @\n}",
    "if true; then @\nfi",
    "if false; then :; elif @\nthen :; fi",
    "for i in 1; do @\ndone",
    "for ((k = 0; k < 1; k++)); do @\ndone",
    "while :; do @\nbreak; done",
    "case x in y) ;; x|z) @\n;; esac",
    "echo $( @\n)",
    "echo \"a $( @\n) b\"",
    "echo $(case x in x) @\n;; esac)",
    "v=$( @\n)",
    "v=(a $( @\n))",
    "echo ${unset:-$( @\n)}",
    "echo \"${unset:-\"$( @\n)\"}\"",
    "echo $(( $( { @\n} >/dev/null; echo 1) + 1 ))",
    "[[ -n $( @\n) ]]",
    "cat <( @\n)",
    "cat <<< \"$( @\n)\"",
    "cat <<H#\n  $( @\n)\nH#",
    "f#() { @\n}; f#",
    "bash -c %",
    "env A=1 bash -ec %",
    "eval %",
    "command eval %",
    "bash <<'H#'\n@\nH#",
    "echo 1 | xargs bash -c %",
    "(trap % EXIT)",
    // These only mention the script.
    "echo %",
    "cat <<'H#'\n@\nH#",
];

/// SplitMix64, so that every run sees the same lines.
struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ (mixed >> 31)) % bound as u64) as usize
    }

    fn line(&mut self, cores: &[&str]) -> String {
        let mut line = cores[self.below(cores.len())].to_owned();
        for level in 0..self.below(5) {
            let construct =
                CONSTRUCTS[self.below(CONSTRUCTS.len())].replace('#', &level.to_string());
            line = if construct.contains('%') {
                construct.replace('%', &quote(&line))
            } else {
                construct.replace('@', &line)
            };
        }
        line
    }
}

#[test]
fn nothing_classed_as_a_read_changes_anything() {
    let has_bash = cfg!(unix)
        && Command::new("bash").args(["-c", ":"]).status().is_ok_and(|status| status.success());
    if !has_bash {
        eprintln!("skipped: there is no bash to compare with");
        return;
    }
    let mut random = Random(1);
    let (mut passed, mut refused, mut wrote) = (0, 0, 0);
    for index in 0..LINES {
        let line = random.line(if index % 2 == 0 { READERS } else { WRITERS });
        let has_written = writes(&line);
        if only_reads(&line) {
            assert!(!has_written, "classed as a read, but it wrote:\n{line}");
            passed += 1;
        } else {
            refused += 1;
            wrote += usize::from(has_written);
        }
    }
    let counts = format!("{passed} passed, {refused} were refused, and {wrote} of those wrote");
    eprintln!("{counts}");
    assert!(
        passed > LINES * 2 / 5 && refused > LINES * 2 / 5 && wrote > refused * 4 / 5,
        "{counts}"
    );
}

fn writes(line: &str) -> bool {
    let scratch = tempfile::tempdir().unwrap();
    let (home, project) = (scratch.path().join("home"), scratch.path().join("project"));
    fs::create_dir(&home).unwrap();
    fs::create_dir_all(project.join("sub")).unwrap();
    fs::write(project.join("a.txt"), "a\n3\n").unwrap();
    fs::write(project.join("b.txt"), "b\n").unwrap();
    let before = contents(scratch.path());
    // Collecting the output also waits for whatever the line left running.
    Command::new("bash")
        .args(["--norc", "-c", line])
        .current_dir(&project)
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap_or_default())
        .env("HOME", &home)
        .stdin(Stdio::null())
        .output()
        .unwrap();
    contents(scratch.path()) != before
}

fn contents(folder: &Path) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let mut found = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            found.extend(contents(&path));
        }
        found.insert(path.clone(), fs::read(path).ok());
    }
    found
}
