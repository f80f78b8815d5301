//! agnt as it stands on `PATH` for another program, while a test command runs.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};

use crate::parse::suite::launch::{self, Launch, Role};
use crate::parse::suite::probes::{self, Settings, Surroundings};
use crate::project::system::{platform, process, scratch};

/// Tells an interpreter's probe which folder to put back on `PATH`.
const LAUNCHERS: &str = "AGNT_LAUNCHERS";
const NOT_FOUND: u8 = 127;
const ENVIRONMENT_PROGRAMS: &str = if cfg!(windows) { "Scripts" } else { "bin" };

/// If agnt was started under the name of another program, runs that, and gives its exit code.
pub fn stand_in() -> Option<u8> {
    let called = PathBuf::from(env::args_os().next()?);
    let name = called.file_stem()?;
    let name = launch::programs().find(|known| *known == name)?;
    Some(run(name, &called).unwrap_or_else(|error| {
        eprintln!("{name}: {error:#}");
        NOT_FOUND
    }))
}

fn run(name: &'static str, called: &Path) -> Result<u8> {
    let path: Vec<PathBuf> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
    let own_folder = called
        .parent()
        .into_iter()
        .chain(path.iter().map(PathBuf::as_path))
        .find(|it| has_launchers(it));
    // A version manager's shim looks along PATH for the system's program, and must not find this
    // one again.
    let rest: Vec<&PathBuf> = path.iter().filter(|folder| !has_launchers(folder)).collect();
    let program =
        rest.iter().find_map(|folder| program_in(folder, name)).context("command not found")?;
    let mut command = Command::new(&program);
    // The shell put the launcher's path there.
    if env::var_os("_")
        .is_some_and(|started| Path::new(&started).parent().is_some_and(has_launchers))
    {
        command.env("_", &program);
    }
    command.env("PATH", env::join_paths(&rest)?);

    let given: Vec<OsString> = env::args_os().skip(1).collect();
    let words: Option<Vec<String>> =
        given.iter().map(|word| word.to_str().map(str::to_owned)).collect();
    let (Some(probe), Some(words)) = (own_folder.and_then(Path::parent), words) else {
        return Ok(platform::become_program(command.args(given))?);
    };
    let settings: Settings = serde_json::from_slice(&fs::read(probe.join(probes::SETTINGS))?)?;
    let around = Surroundings {
        settings: &settings,
        probe_folder: &probe.to_string_lossy(),
        process: &command,
    };
    let is_copy = around.is_copy();
    let launch = Launch::plan(name, words, &around);
    if is_copy
        && launch.installs()
        && env::current_dir().is_ok_and(|it| it.starts_with(&settings.copy))
    {
        return Ok(0);
    }
    if let Some(environment) = checkouts_environment(name, &command, &settings) {
        let folders =
            [environment.join(ENVIRONMENT_PROGRAMS)].into_iter().chain(rest.into_iter().cloned());
        command.env("PATH", env::join_paths(folders)?).env("VIRTUAL_ENV", environment);
    }
    mark(probe, probes::ENGAGED);
    if launch.stops_early {
        mark(probe, probes::STOPS_EARLY);
    }
    set_variables(&mut command, &launch, probe, &settings)?;
    Ok(platform::become_program(command.args(launch.arguments))?)
}

fn has_launchers(folder: &Path) -> bool {
    let probe = folder.parent().and_then(Path::file_name).and_then(|name| name.to_str());
    folder.ends_with(probes::LAUNCHERS_FOLDER)
        && probe.is_some_and(|name| name.starts_with(scratch::PREFIX))
}

pub fn program_in(folder: &Path, name: &str) -> Option<PathBuf> {
    // An empty entry stands for the working folder.
    let folder = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
    let mut files =
        platform::PROGRAM_ENDINGS.iter().map(|ending| folder.join(format!("{name}{ending}")));
    files.find(|file| platform::is_program(file))
}

/// The Python environment that `manager` keeps outside the checkout, for the folder that this one
/// is a copy of.
fn checkouts_environment(name: &str, manager: &Command, settings: &Settings) -> Option<PathBuf> {
    let query = launch::environment_query(name)?;
    let folder = Path::new(&settings.checkout)
        .join(env::current_dir().ok()?.strip_prefix(&settings.copy).ok()?);
    let mut asking = Command::new(manager.get_program());
    asking
        .args(query)
        .current_dir(folder)
        .env("PATH", process::variable(manager, "PATH")?)
        .env_remove("PYTHONPATH");
    // Without an answer, the manager itself will say what is wrong.
    let answer = asking.output().ok()?;
    let environment = PathBuf::from(String::from_utf8_lossy(&answer.stdout).trim());
    (environment.is_absolute() && !environment.starts_with(&settings.checkout))
        .then_some(environment)
}

/// A run without the mark is better than one that fails for the launcher's sake.
fn mark(probe: &Path, name: &str) {
    fs::write(probe.join(name), "").ok();
}

fn set_variables(
    command: &mut Command,
    launch: &Launch,
    probe: &Path,
    settings: &Settings,
) -> Result<()> {
    if launch.role == Role::Runner {
        for addition in &settings.variables {
            let value = process::variable(command, &addition.name);
            match value.and_then(|value| addition.taken_from(&value)) {
                Some(rest) => command.env(&addition.name, rest),
                None => command.env_remove(&addition.name),
            };
        }
        command.env_remove(LAUNCHERS).envs(launch.variables.clone());
        return Ok(());
    }
    command.env(LAUNCHERS, probe.join(probes::LAUNCHERS_FOLDER));
    let Role::Interpreter(variable) = launch.role else {
        return Ok(());
    };
    let Some(addition) = settings.variables.iter().find(|addition| addition.name == variable)
    else {
        return Ok(());
    };
    let value = process::variable(command, variable);
    if value.as_ref().is_some_and(|value| addition.is_in(value)) {
        return Ok(());
    }
    let mut parts = vec![addition.added.clone()];
    if variable == "PYTHONPATH" && !settings.copy.is_empty() {
        parts.push(probe.join(probes::REDIRECT_FOLDER).display().to_string());
    }
    parts.extend(value);
    command.env(variable, parts.join(&addition.separator.to_string()));
    Ok(())
}
