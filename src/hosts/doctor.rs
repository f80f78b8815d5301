//! Each host's ways of being silently off, for `agnt doctor`.

use camino::Utf8Path;
use jiff::SignedDuration;
use serde::Serialize;

use super::install::{self, Events, Hook, Installation, Layer, SettingsFile, Survey};
use super::{PLUGIN, environment};
use crate::project::store::{Heard, Project};
use crate::project::system;
use crate::report::text::listed;
use crate::rules::workflow::Span;

const LATELY: SignedDuration = SignedDuration::from_hours(7 * 24);

#[derive(Serialize)]
pub struct Finding {
    pub level: Level,
    pub subject: &'static str,
    pub text: String,
    pub cure: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    Ok,
    Warning,
    /// Work can end unverified, or no run can be accepted.
    Fault,
}

/// One source of agnt's hooks.
pub(super) struct Registration<'a> {
    pub survey: &'a Survey,
    pub file: &'a SettingsFile,
    /// Its name, if the file only enables the plugin.
    pub plugin: Option<&'a str>,
    /// As a finding names it.
    pub source: String,
    hooks: &'a [Hook],
}

pub fn findings(project: &Project) -> Vec<Finding> {
    let heard: Vec<_> = project.sessions().into_iter().flat_map(|session| session.heard).collect();
    let mut findings = Vec::new();
    let mut is_hooked = false;
    for host in install::agents() {
        let survey = Survey::of(host, project);
        let registrations = registrations(&survey);
        let last = heard.iter().filter(|heard| heard.host == host).max_by_key(|heard| heard.time);
        is_hooked |= !registrations.is_empty() || last.is_some_and(is_recent);
        if !registrations.is_empty() || last.is_some() || install::is_present(host, project) {
            findings.extend(of_host(&survey, &registrations, last));
        }
    }
    if !is_hooked {
        let text = "no agent has them, so only `agnt run` is held to the workflow";
        findings.push(Finding::fault("hooks", text, "`agnt install`, or install the plugin."));
    }
    findings
}

/// The hosts that have hooks other than a plugin that can bring its own binary.
pub fn needing_agnt_on_path(project: &Project) -> Vec<&'static str> {
    let needing = install::agents().filter(|host| {
        let survey = Survey::of(*host, project);
        registrations(&survey)
            .iter()
            .any(|one| one.plugin.is_none() || !one.host().plugin_brings_binary)
    });
    needing.map(|host| host.name()).collect()
}

fn registrations(survey: &Survey) -> Vec<Registration<'_>> {
    let mut found = Vec::new();
    if let Some((file, name)) = survey.plugin() {
        let source = format!("the plugin {}", listed([name]));
        found.push(Registration { survey, file, plugin: Some(name), source, hooks: &[] });
    }
    for file in survey.files.iter().filter(|file| !file.hooks.is_empty()) {
        if file.layer != Layer::Borrowed || install::is_present(survey.host, &survey.project) {
            let source = shown(survey, &file.path);
            found.push(Registration { survey, file, plugin: None, source, hooks: &file.hooks });
        }
    }
    found
}

/// `heard` is when its hooks last fired in this checkout.
fn of_host(survey: &Survey, registrations: &[Registration], heard: Option<&Heard>) -> Vec<Finding> {
    let name = survey.host.name();
    let mut findings = Vec::new();
    for file in survey.files.iter().filter(|file| file.layer != Layer::Borrowed) {
        if let Some(error) = &file.error {
            let text = format!("{} cannot be read: {error}", shown(survey, &file.path));
            findings.push(Finding::fault(
                name,
                text,
                "mend the file; until then, none of its hooks can be relied on.",
            ));
        }
    }
    if let Some((file, setting)) = survey.switched_off() {
        let text =
            format!("{setting} in {}, which switches agnt's hooks off", shown(survey, &file.path));
        findings.push(Finding::fault(name, text, "remove that setting."));
    }
    if registrations.is_empty() {
        findings.push(match heard {
            Some(heard) if heard.via == PLUGIN && is_recent(heard) => Finding::ok(
                name,
                format!("the plugin, loaded by a flag, last fired here at {}", time(heard)),
            ),
            _ => Finding::warning(
                name,
                "it has none of agnt's hooks, so its sessions are not held to the workflow",
                format!("`agnt install {name}`."),
            ),
        });
        return findings;
    }
    let why_skipped = install::of(survey.host).why_skipped;
    let loaded: Vec<_> = registrations.iter().filter(|one| why_skipped(one).is_none()).collect();
    // Hooks that are never loaded do no harm beside others that are.
    let level = if loaded.is_empty() { Level::Fault } else { Level::Warning };
    findings.extend(
        registrations.iter().filter_map(why_skipped).map(|finding| Finding { level, ..finding }),
    );
    findings.extend(registrations.iter().flat_map(Registration::flaws));
    let sources = loaded.iter().map(|one| &*one.source).collect::<Vec<_>>().join(" and ");
    findings.extend(doubled(name, &loaded, &sources));
    if findings.iter().all(|finding| finding.level != Level::Fault) {
        findings.push(fired(survey, &sources, heard));
    }
    findings
}

fn doubled(name: &'static str, loaded: &[&Registration], sources: &str) -> Option<Finding> {
    let mut vias = Vec::new();
    for one in loaded {
        let stops = one.hooks.iter().filter(|hook| hook.event == one.host().events.stop);
        vias.extend(stops.map(|hook| &*hook.via).chain(one.plugin.and(Some(PLUGIN))));
    }
    vias.sort_unstable();
    if let Some(pair) = vias.windows(2).find(|pair| pair[0] == pair[1]) {
        let text =
            format!("two hooks in {sources} run as `--via {}`, so each stop counts twice", pair[0]);
        return Some(Finding::fault(name, text, "remove one, or give it another `--via NAME`."));
    }
    // The plugin comes first, so the last of several is a file.
    let spare = loaded.iter().filter(|one| one.file.layer != Layer::Borrowed).skip(1).last()?;
    Some(Finding::warning(
        name,
        format!(
            "the hooks are registered in {sources}; a run listens to one, and the other only costs \
             time"
        ),
        format!("`agnt uninstall {}`, unless others rely on that file.", spare.arguments()),
    ))
}

fn fired(survey: &Survey, sources: &str, heard: Option<&Heard>) -> Finding {
    let name = survey.host.name();
    let when = match heard {
        Some(heard) if is_recent(heard) => {
            return Finding::ok(
                name,
                format!("the hooks in {sources} last fired here at {}", time(heard)),
            );
        }
        Some(heard) => format!("since {}", time(heard)),
        None => "yet".into(),
    };
    let place = if install::of(survey.host).reads_only_where_started {
        "in this very folder"
    } else {
        "here"
    };
    Finding::warning(
        name,
        format!("the hooks in {sources} have not fired here {when}"),
        format!("start a new session of {name} {place}, then run `agnt doctor` again."),
    )
}

impl Registration<'_> {
    pub fn fault(&self, text: String, cure: &str) -> Finding {
        Finding::fault(self.survey.host.name(), text, cure)
    }

    /// `then` goes at the end of the cure.
    pub fn untrusted(&self, then: &str) -> Finding {
        self.fault(
            format!("this folder is not trusted, so the hooks in {} are skipped", self.source),
            &format!(
                "start `{}` here and trust the folder for good{then}.",
                self.survey.host.name()
            ),
        )
    }

    pub fn skipped(&self, why: &str, cure: &str) -> Finding {
        self.fault(format!("the hooks in {} {why}, so they are skipped", self.source), cure)
    }

    /// The hooks for a tool call and for a stop.
    pub fn enforcing(&self) -> impl Iterator<Item = &Hook> {
        self.of(self.host().events.tool).chain(self.of(self.host().events.stop))
    }

    fn of(&self, event: &'static str) -> impl Iterator<Item = &Hook> {
        let aliases = self.host().aliases;
        self.hooks
            .iter()
            .filter(move |hook| hook.event == event || aliases.contains(&(event, &hook.event)))
    }

    fn host(&self) -> &'static Installation {
        install::of(self.survey.host)
    }

    /// For `agnt install` and `agnt uninstall`.
    fn arguments(&self) -> String {
        let flag = if self.file.layer == Layer::User { " --user" } else { "" };
        format!("{}{flag}", self.survey.host.name())
    }

    /// What lets work through although the hooks are loaded.
    fn flaws(&self) -> Vec<Finding> {
        if self.plugin.is_some() || self.file.layer == Layer::Borrowed {
            return Vec::new();
        }
        let source = &self.source;
        let Events { tool, stop, .. } = self.host().events;
        let mut texts = Vec::new();
        for (event, loss) in [(tool, "no tool call is refused"), (stop, "no gate runs")] {
            if self.of(event).next().is_none() {
                texts.push(format!("{source} has no `{event}` hook of agnt's, so {loss}"));
            }
        }
        let mut matchers = self.of(tool).filter_map(|hook| hook.matcher.as_deref());
        if let Some(matcher) = matchers.find(|matcher| !["", "*", ".*"].contains(matcher)) {
            texts.push(format!(
                "the `{tool}` hook in {source} sees only `{matcher}`, so other tools go unjudged"
            ));
        }
        for hook in self.of(stop) {
            let seconds = hook.seconds(self.host());
            if seconds < hook.gate_seconds() {
                let limit = Span::millis(seconds.saturating_mul(1000));
                texts.push(format!(
                    "the `{stop}` hook in {source} times out after {limit}, and a gate that takes \
                     longer lets the stop through"
                ));
            }
            texts.extend(
                (self.host().stop_flaw)(hook)
                    .map(|flaw| format!("the `{stop}` hook in {source} {flaw}")),
            );
        }
        let install = format!("`agnt install {}`", self.arguments());
        let cure = match self.hooks.iter().all(|hook| hook.via.starts_with(self.survey.host.name()))
        {
            true => format!("{install} writes the hooks afresh."),
            false => format!("take these hooks out of the file, and run {install}."),
        };
        texts.into_iter().map(|text| self.fault(text, &cure)).collect()
    }
}

impl Finding {
    pub fn ok(subject: &'static str, text: impl Into<String>) -> Self {
        Self { level: Level::Ok, subject, text: text.into(), cure: None }
    }

    pub fn warning(
        subject: &'static str,
        text: impl Into<String>,
        cure: impl Into<String>,
    ) -> Self {
        Self { level: Level::Warning, subject, text: text.into(), cure: Some(cure.into()) }
    }

    pub fn fault(subject: &'static str, text: impl Into<String>, cure: impl Into<String>) -> Self {
        Self { level: Level::Fault, ..Self::warning(subject, text, cure) }
    }
}

fn shown(survey: &Survey, path: &Utf8Path) -> String {
    if let Ok(inside) = path.strip_prefix(&survey.project.root) {
        return inside.to_string();
    }
    let in_home = environment::home().and_then(|home| path.strip_prefix(home).ok());
    in_home.map_or(path.to_string(), |rest| format!("~/{rest}"))
}

fn is_recent(heard: &Heard) -> bool {
    system::now().duration_since(heard.time) < LATELY
}

fn time(heard: &Heard) -> impl std::fmt::Display {
    heard.time.strftime("%Y-%m-%d %H:%M:%S UTC")
}
