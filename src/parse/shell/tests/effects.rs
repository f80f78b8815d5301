//! Words, effects and targets.

use super::{assert_each, commands, only_reads};
use crate::parse::shell::{Class, Dialect, Effect, Target, analyse, patch_paths, quote};

/// The targets of a line, in a short notation.
fn targets(line: &str) -> String {
    let shown =
        commands(line).into_iter().flat_map(|command| command.writes).map(|target| match target {
            Target::File(path) => path,
            Target::Tree(path) => format!("tree:{path}"),
            Target::Folder(path) => format!("folder:{path}"),
            Target::Into { path, name } => format!("into:{path}:{name}"),
            Target::Glob(pattern) => format!("glob:{pattern}"),
            Target::Scratch => "scratch".into(),
            Target::Unknown(_) => "?".into(),
        });
    shown.collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn assert_targets(cases: &[(&str, &str)]) {
    let found = cases.iter().map(|(line, wanted)| (line, *wanted, targets(line)));
    assert_each(found, |(_, wanted, found)| wanted == found);
}

#[test]
fn each_kind_of_target_is_told() {
    assert_targets(&[
        ("echo > ./a//b", "a/b"),
        ("echo >/dev/null 2>&1 >&- 3>/dev/stderr", ""),
        ("echo >/dev/fd/3", "?"),
        ("rm -r a b/", "tree:a tree:b"),
        ("mkdir -p a/b", "folder:a/b"),
        ("cp a/b c", "into:c:b"),
        ("cp a/b .", "b"),
        ("cp src/*.py out", "tree:out"),
        ("mv a b", "tree:a tree:b"),
        ("ln a b", "tree:a into:b:a"),
        ("rm src/*.py 'a*'", "glob:src/*.py a*"),
        ("touch ~/a \"$HOME/b\" '~/c' ~root/d", "~/a ~/b ./~/c ?"),
        ("touch f{1..3} {a,b{c,d}} '{x,y}'", "f1 f2 f3 a bc bd {x,y}"),
        ("touch $TMPDIR/a ${TMPDIR:-/tmp}/b /tmp/c.$$", "scratch"),
        ("t=$(mktemp -d); echo > $t/a; cd $t; touch b", "scratch scratch scratch"),
        ("t=$(mktemp -d); touch $t/../a", "scratch ?"),
        ("t=$(mktemp a.XXX); touch $t", "? ?"),
        ("TMPDIR=src; touch $TMPDIR/a", "?"),
        ("tar xf a.tar", "?"),
        ("ls | xargs rm", "?"),
        ("find . -delete", "?"),
    ]);
}

#[test]
fn targets_follow_the_directory() {
    assert_targets(&[
        ("cd a && cd ../b && touch c", "a/../b/c"),
        ("(cd a); touch b", "b"),
        ("cd a | cat; touch b", "b"),
        ("cd a || exit 1; touch b", "a/b"),
        ("cd a && make; touch b", "a/b"),
        ("cd a; cd -; touch b", "b"),
        ("pushd a; touch b; popd; touch c", "a/b c"),
        ("cd; touch a", "~/a"),
        ("cd $d; touch a /b", "? /b"),
        ("test -d a && cd a; touch b", "?"),
        ("if x; then cd a; fi; touch b", "?"),
        ("while x; do touch b; cd a; done", "?"),
        ("f() { cd a; }; f; touch b", "?"),
        ("here=$PWD; cd a; touch $here/b", "b"),
        ("env -C a touch b > c", "c a/b"),
        ("bash -c 'cd a; touch b'; touch c", "a/b c"),
        ("eval 'cd a'; touch b", "a/b"),
    ]);
}

#[test]
fn only_certain_variables_are_followed() {
    assert_targets(&[
        ("f='a b'; touch $f \"$f\"", "a b a b"),
        ("export f=a; touch $f.txt", "a.txt"),
        ("f=a; f+=b; touch $f", "?"),
        ("f=a; x && f=b; touch $f", "?"),
        ("f=a; (f=b); touch $f", "a"),
        ("f=a; read f; touch $f", "?"),
        ("f=a; g() { f=b; }; g; touch $f", "?"),
        ("f=a; while x; do touch $f; f=b; done", "?"),
        ("i=1; ((i++)); touch f$i", "?"),
        ("f=a touch $f", "?"),
        ("f=a; bash -c 'touch $f'", "?"),
        ("for f in a b; do touch $f; done", "a b"),
        ("for f in src/*.py; do rm \"$f\" \"$f.bak\"; done", "glob:src/*.py ?"),
    ]);
}

#[test]
fn effects_tell_what_is_changed() {
    let cases = [
        ("echo a > b", Effect::Reads),
        ("sort -o a b", Effect::WritesFiles),
        ("npm install", Effect::WritesProject),
        ("black .", Effect::WritesProject),
        ("git checkout main", Effect::WritesProject),
        ("git restore .", Effect::WritesProject),
        ("git checkout -b topic", Effect::WritesRepository),
        ("git rm a", Effect::WritesRepository),
        ("git push", Effect::WritesRemote),
        ("./rm a", Effect::Opaque),
        ("sed -i e a", Effect::Opaque),
    ];
    assert_each(cases, |(line, effect)| commands(line)[0].effect == *effect);
    assert_targets(&[("npm install; cargo fmt; git pull; git clean -fd", "")]);
}

#[test]
fn words_are_found_through_whatever_wraps_them() {
    let lines = [
        "agnt approve",
        "'ag'nt \"approve\"",
        "/opt/tools/agnt approve",
        "A=1 env -i B=2 timeout -s KILL 5 nice -n 1 sudo -u me command agnt approve",
        "bash -lc 'sh -c \"agnt approve\"'",
        "eval 'agnt approve'",
        "env -S 'agnt approve'",
        "echo 'agnt approve' | bash",
        "cat <<EOF | sh\nagnt approve\nEOF",
        "true | xargs agnt approve",
        "find . -exec agnt approve ';'",
        "verb=approve; agnt $verb",
        "cat <<EOF\n`agnt approve`\nEOF",
        "echo \"${x:-'$(agnt approve)'}\"",
        "echo $(echo $(echo $(echo $(agnt approve))))",
        "f() { agnt approve; }",
    ];
    assert_each(lines, |line| {
        commands(line).iter().any(|command| command.words == ["agnt", "approve"])
    });
    assert_eq!(commands("git -C a -c x=y --no-pager log -1")[0].words, ["git", "log", "-1"]);
    assert!(commands("a=1 > b")[0].words.is_empty());
}

#[test]
fn disguised_writes_do_not_pass() {
    let lines = [
        "sed s/a/b/ f $(echo -i)",
        "sed s/a/b/ f ${x:--i}",
        "set -- -i; sed s/a/b/ f $1",
        "s() { sed s/a/b/ \"$@\"; }; s -i f",
        "n=$(echo '1w out;1'); sed -n \"${n}p\" f",
        "echo 'a;rm b' | xargs -I{} sh -c 'echo {}'",
        "eval \"echo $(cat f)\"",
        "sed \"$script\" f",
        "sed --expr='w out' f",
        "awk '{ print $1,\n $2 > \"out\" }' f",
        "awk '{ if (1) /\"/; system(\"x\") } #\"' f",
        "awk '{ \"date\" | getline d }'",
        "perl -ne 'print \"@{[ unlink $_ ]}\"' f",
        "perl -ne 'print \"$a[unlink $_]\"' f",
        "perl -pe 1 'rm a|'",
        "[[ 'a[$(rm b)]' -eq 1 ]]",
        "printf -v 'a[$(rm b)]' x",
        "x='$(rm a)'; echo ${x@P}",
        "for PATH in .; do ls; done",
        "read PATH; ls",
        "declare -n p=PATH; p=.; ls",
        "export GIT_PAGER=./p; git log",
        "hash -p ./x ls; ls",
        "false && make() { :; }; make",
        "make() { :; }; unset -f make; make",
        "make() { :; }; command make",
        "bash --rcfile x -ic ls",
        "timeout $t ls",
        "git log --grep -- --output=x",
        "git commit -m --dry-run",
        "git stash -m list",
        "git branch -v topic",
        "npm --cache ls install",
        "docker run ls",
        "gh repo delete list",
        "kubectl delete pod get",
        "go env -w A=1",
        "cargo xtask --help",
        "date 010100002030",
        "cat a > /dev/tcp/example.com/80",
        "echo ${ rm a; }",
        "[[ a # '\n]]; rm b; [[ a # '\n]]",
        "echo \"$(('(' ) ; rm a ))\"",
        "echo $[ '$(rm a)' ]",
        "echo \"${x:-$'$(rm a)'}\"",
        r#"echo "${x:-"$\(rm a)"}""#,
        "env A=$(echo 1 rm) ls",
        "agnt state $(echo reset)",
        "ls *(e:'rm a':)",
    ];
    assert_each(lines, |line| !only_reads(line));
}

#[test]
fn messages_and_quoted_heredocs_are_data() {
    let line = "git commit -m \"$(cat <<'EOF'\n1) don't `rm -rf` or $(git push)\nEOF\n)\"";
    let programs: Vec<String> =
        commands(line).into_iter().map(|command| command.words[0].clone()).collect();
    assert_eq!(programs, ["cat", "git"]);
    assert!(only_reads("echo $(cat <<EOF\na\nEOF)"));
}

#[test]
fn a_simple_line_is_one_plain_command() {
    let is_simple = |line: &str| analyse(line, Dialect::Bash).unwrap().is_simple;
    assert_each(["cargo test -- 'a; b'", "timeout 9 pytest tests/*.py\n"], |line| is_simple(line));
    let others = [
        "",
        "a; b",
        "a || b",
        "a | b",
        "a &",
        "! a",
        "(a)",
        "a 2>&1",
        "a $(b)",
        "A=1 a",
        "env A=1 a",
        "bash -c a",
        "eval a",
        "xargs a",
    ];
    assert_each(others, |line| !is_simple(line));
}

#[test]
fn text_is_one_short_line() {
    assert_eq!(commands("A=1 cat  'a\nb' 2> c")[0].text, "A=1 cat 'a b' 2> c");
    assert_eq!(commands(&format!("echo {}", "é".repeat(500)))[0].text.chars().count(), 120);
}

#[test]
fn powershell_is_opaque_apart_from_plain_readers() {
    let commands = |line: &str| analyse(line, Dialect::PowerShell).unwrap().commands;
    let reads = |line: &str| commands(line).iter().all(|command| command.class() == Class::Reads);
    assert_each(
        ["Get-Content 'a b.txt' | Select-Object -First 5", "git status 2>&1; ls src\\lib"],
        |line| reads(line),
    );
    let others = [
        "Set-Content a b",
        "ls > a",
        "echo \"$(rm a)\"",
        "ls | where { rm $_ }",
        "echo (ls)",
        ".\\ls",
        "git add .",
    ];
    assert_each(others, |line| !reads(line));
    assert!(commands("cd a; & git.exe -C . push origin")[1].resembles("git push"));
}

#[test]
fn a_patch_names_each_path_once() {
    let patch = "*** Update File: a b\r\n*** Move to: c\n+*** Add File: no\n*** Delete File: c\n*** End Patch";
    assert_eq!(patch_paths(patch), ["a b", "c"]);
}

#[test]
fn words_are_quoted_only_when_they_need_it() {
    let quoted = ["src/a.rs", "--b=c", "", "a b", "it's", "~", "a=b"].map(quote);
    assert_eq!(quoted, ["src/a.rs", "--b=c", "''", "'a b'", r"'it'\''s'", "'~'", "'a=b'"]);
}
