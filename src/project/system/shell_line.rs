//! Starts a command line in a shell.

use std::collections::BTreeMap;
use std::process::Command;

use camino::{Utf8Path, Utf8PathBuf};

use super::environment;
use crate::parse::shell::quote;

/// A command that runs `line` so that a failure anywhere in a pipe fails it.
pub fn shell(line: &str) -> Command {
    shell_with(line, [])
}

/// The same, with further variables.
pub fn shell_with<'a>(
    line: &str,
    variables: impl IntoIterator<Item = (&'a String, &'a String)>,
) -> Command {
    let variables: BTreeMap<&String, &String> = variables.into_iter().collect();
    let has_pipe = line.replace("||", "").contains('|');
    let line = loader_exports(&variables) + line;
    let (program, script) = match find_bash() {
        Some(bash) => (bash.into_string(), format!("set -o pipefail; {line}")),
        None if !has_pipe => ("sh".into(), line),
        None => {
            let refusal =
                "echo 'a pipe in a check needs bash, or a sh with pipefail' >&2; exit 127";
            (
                "sh".into(),
                format!(
                    "(set -o pipefail) 2>/dev/null || {{ {refusal}; }}; set -o pipefail; {line}"
                ),
            )
        }
    };
    let mut command = Command::new(program);
    command.arg("-c").arg(script).env_remove("BASH_ENV").envs(variables);
    command
}

/// macOS drops the `DYLD_` variables as it starts one of its own shells, so the line sets them
/// again.
fn loader_exports(given: &BTreeMap<&String, &String>) -> String {
    let inherited = std::env::vars_os()
        .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    let given = given.iter().map(|(name, value)| ((*name).clone(), (*value).clone()));
    let of_loader = inherited.chain(given).filter(|(name, _)| name.starts_with("DYLD_"));
    of_loader
        .map(|(name, value)| format!("export {}; ", quote(&format!("{name}={value}"))))
        .collect()
}

fn find_bash() -> Option<Utf8PathBuf> {
    // There the first bash on PATH is WSL's, which sees other files and programs. Git's own is
    // seldom on PATH.
    if cfg!(windows) {
        return bash_of_git_for_windows(&environment::find_program("git")?);
    }
    environment::find_program("bash")
}

/// `git.exe` is in `cmd`, `bin` or `mingw64/bin` of the installation. Scoop has only a shim of it
/// on PATH.
fn bash_of_git_for_windows(git: &Utf8Path) -> Option<Utf8PathBuf> {
    let places = ["bin/bash.exe", "apps/git/current/bin/bash.exe", "usr/bin/bash.exe"];
    let folders = git.ancestors().skip(2).take(2);
    folders.flat_map(|folder| places.map(|place| folder.join(place))).find(|bash| bash.is_file())
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn gits_own_bash_is_found_from_each_place_of_git() {
        let folder = tempfile::tempdir().unwrap();
        let root = Utf8Path::from_path(folder.path()).unwrap();
        for bash in
            ["Git/bin/bash.exe", "scoop/apps/git/current/bin/bash.exe", "Windows/System32/bash.exe"]
        {
            fs::create_dir_all(root.join(bash).parent().unwrap()).unwrap();
            fs::write(root.join(bash), "").unwrap();
        }
        for (git, bash) in [
            ("Git/cmd/git.exe", Some("Git/bin/bash.exe")),
            ("Git/bin/git.exe", Some("Git/bin/bash.exe")),
            ("Git/mingw64/bin/git.exe", Some("Git/bin/bash.exe")),
            ("scoop/shims/git.exe", Some("scoop/apps/git/current/bin/bash.exe")),
            ("Windows/System32/git.exe", None),
        ] {
            assert_eq!(
                bash_of_git_for_windows(&root.join(git)),
                bash.map(|bash| root.join(bash)),
                "{git}"
            );
        }
    }

    #[test]
    fn a_line_gets_the_loaders_variables_although_its_shell_did_not() {
        let variables = BTreeMap::from([("DYLD_LIBRARY_PATH".to_owned(), "/it's here".to_owned())]);
        let mut command = shell_with("printenv DYLD_LIBRARY_PATH", &variables);
        assert_eq!(
            command.env_remove("DYLD_LIBRARY_PATH").output().unwrap().stdout,
            b"/it's here\n"
        );
    }
}
