//! Each host's ways of being silently off. Nothing here touches a file.

use camino::{Utf8Path, Utf8PathBuf};
use jiff::{SignedDuration, Timestamp};

use super::finding::{Finding, Level};
use super::trust::{self, Review};
use crate::engine::hook::PLUGIN;
use crate::hosts::install::entries::{self, Events, Hook, TIMEOUT_SECONDS};
use crate::hosts::install::{Layer, SettingsFile, Survey};
use crate::project::store::Heard;
use crate::report::text::listed;
use crate::rules::workflow::{Agent, Span};

const LATELY: SignedDuration = SignedDuration::from_hours(7 * 24);

/// All that is known about one host.
pub struct Case {
    pub survey: Survey,
    pub is_present: bool,
    /// When its hooks last fired in this checkout.
    pub heard: Option<Heard>,
    pub now: Timestamp,
    pub root: Utf8PathBuf,
    pub home: Option<Utf8PathBuf>,
}

/// One source of agnt's hooks.
struct Registration<'a> {
    file: &'a SettingsFile,
    /// Its name, if the file only enables the plugin.
    plugin: Option<&'a str>,
    hooks: Vec<Hook>,
}

pub fn findings(cases: &[Case]) -> Vec<Finding> {
    let mut findings: Vec<Finding> = cases.iter().flat_map(Case::findings).collect();
    if cases.iter().all(|case| case.registrations().is_empty() && !case.has_fired_lately()) {
        let text = "no agent has them, so only `agnt run` is held to the workflow";
        findings.push(Finding::fault("hooks", text, "`agnt install`, or install the plugin."));
    }
    findings
}

impl Case {
    pub fn host(&self) -> Agent {
        self.survey.host
    }

    /// Whether it has hooks other than Claude Code's plugin, which alone can bring its own binary.
    pub fn needs_agnt_on_path(&self) -> bool {
        self.registrations().iter().any(|one| self.host() != Agent::Claude || one.plugin.is_none())
    }

    fn findings(&self) -> Vec<Finding> {
        let (name, registrations) = (self.host().name(), self.registrations());
        if registrations.is_empty() && !self.is_present && self.heard.is_none() {
            return Vec::new();
        }
        let mut findings: Vec<Finding> = self.unreadable().chain(self.switched_off()).collect();
        if registrations.is_empty() {
            findings.push(
                match self
                    .heard
                    .as_ref()
                    .filter(|heard| heard.via == PLUGIN && self.has_fired_lately())
                {
                    Some(heard) => Finding::ok(
                        name,
                        format!("the plugin, loaded by a flag, last fired here at {}", time(heard)),
                    ),
                    None => Finding::warning(
                        name,
                        "it has none of agnt's hooks, so its sessions are not held to the workflow",
                        format!("`agnt install {name}`."),
                    ),
                },
            );
            return findings;
        }
        let (idle, loaded): (Vec<_>, Vec<_>) =
            registrations.iter().partition(|one| self.why_skipped(one).is_some());
        // Hooks that are never loaded do no harm beside others that are.
        let level = if loaded.is_empty() { Level::Fault } else { Level::Warning };
        findings.extend(
            idle.iter()
                .filter_map(|one| self.why_skipped(one))
                .map(|finding| Finding { level, ..finding }),
        );
        findings.extend(
            registrations.iter().flat_map(|one| self.flaws(one)).chain(self.doubled(&loaded)),
        );
        if findings.iter().all(|finding| finding.level != Level::Fault) {
            findings.push(self.fired(&loaded));
        }
        findings
    }

    fn registrations(&self) -> Vec<Registration<'_>> {
        let plugin = self.survey.plugin().map(|(file, name)| Registration {
            file,
            plugin: Some(name),
            hooks: Vec::new(),
        });
        let counts = |file: &&SettingsFile| file.layer != Layer::Borrowed || self.is_present;
        let in_file =
            |file| Registration { file, plugin: None, hooks: entries::found(&file.settings) };
        let written = self
            .survey
            .files
            .iter()
            .filter(counts)
            .map(in_file)
            .filter(|one| !one.hooks.is_empty());
        plugin.into_iter().chain(written).collect()
    }

    fn unreadable(&self) -> impl Iterator<Item = Finding> {
        self.survey.files.iter().filter(|file| file.layer != Layer::Borrowed).filter_map(|file| {
            let text =
                format!("{} cannot be read: {}", self.shown(&file.path), file.error.as_ref()?);
            Some(Finding::fault(
                self.host().name(),
                text,
                "mend the file; until then, none of its hooks can be relied on.",
            ))
        })
    }

    fn switched_off(&self) -> Option<Finding> {
        let (file, setting) = self.survey.switched_off()?;
        let text =
            format!("{setting} in {}, which switches agnt's hooks off", self.shown(&file.path));
        Some(Finding::fault(self.host().name(), text, "remove that setting."))
    }

    /// Why the host does not load these hooks at all.
    fn why_skipped(&self, one: &Registration) -> Option<Finding> {
        let (name, source) = (self.host().name(), self.source(one));
        let fault = |text: String, cure: String| Some(Finding::fault(name, text, cure));
        if self.host() == Agent::Codex && one.plugin.is_none() {
            if one.file.settings.get("version").is_some() {
                return fault(
                    format!("{source} has a `version` key, so Codex drops the file"),
                    "remove that key.".into(),
                );
            } else if !one.file.is_plain {
                let text = format!(
                    "{source} has a comment, a trailing comma or a byte order mark, so Codex drops the file"
                );
                return fault(text, "make it plain JSON.".into());
            }
        }
        if !trust::trusts_folder(&self.survey, one.file.layer) {
            let then = if self.host() == Agent::Codex {
                ", then approve the hooks under /hooks"
            } else {
                ""
            };
            let text = format!("this folder is not trusted, so the hooks in {source} are skipped");
            return fault(
                text,
                format!("start `{name}` here and trust the folder for good{then}."),
            );
        }
        let why = match self.review(one) {
            Review::Approved => return None,
            Review::Changed => "have changed since you approved them",
            Review::Missing => "are not approved",
            Review::Disabled => "are disabled",
        };
        let cure = match self.host() {
            Agent::Gemini => "take them out of `hooksConfig.disabled`.".into(),
            _ => format!("start `{name}` here, type /hooks, and approve and enable agnt's."),
        };
        fault(format!("the hooks in {source} {why}, so they are skipped"), cure)
    }

    /// The worst standing of the two hooks that enforce.
    fn review(&self, one: &Registration) -> Review {
        let (survey, Events { tool, stop, .. }) = (&self.survey, entries::events(self.host()));
        let mut hooks = one.hooks.iter().filter(|hook| hook.event == tool || hook.event == stop);
        let is_disabled = |hook: &Hook| {
            let lists = survey
                .files
                .iter()
                .filter_map(|file| file.settings["hooksConfig"]["disabled"].as_array());
            lists.flatten().any(|name| *name == hook.command || *name == hook.handler["name"])
        };
        let worst = match (self.host(), one.plugin) {
            (Agent::Codex, Some(plugin)) => [tool, stop]
                .map(|event| trust::codex_plugin_review(survey, plugin, event))
                .into_iter()
                .max(),
            (Agent::Codex, None) => {
                hooks.map(|hook| trust::codex_review(survey, one.file, hook)).max()
            }
            (Agent::Gemini, _) => hooks.any(is_disabled).then_some(Review::Disabled),
            _ => None,
        };
        worst.unwrap_or(Review::Approved)
    }

    /// What lets work through although the hooks are loaded.
    fn flaws(&self, one: &Registration) -> Vec<Finding> {
        if one.plugin.is_some() || one.file.layer == Layer::Borrowed {
            return Vec::new();
        }
        let (host, source, Events { tool, stop, .. }) =
            (self.host(), self.source(one), entries::events(self.host()));
        let of = |event: &'static str| {
            let is_event = move |name: &str| {
                name == event
                    || (host == Agent::Copilot
                        && name == if event == stop { "agentStop" } else { "preToolUse" })
            };
            one.hooks.iter().filter(move |hook| is_event(&hook.event))
        };
        let mut texts = Vec::new();
        for (event, loss) in [(tool, "no tool call is refused"), (stop, "no gate runs")] {
            texts.extend(
                of(event)
                    .next()
                    .is_none()
                    .then(|| format!("{source} has no `{event}` hook of agnt's, so {loss}")),
            );
        }
        if let Some(matcher) = of(tool).find_map(|hook| {
            hook.matcher.as_ref().filter(|matcher| !["", "*", ".*"].contains(&matcher.as_str()))
        }) {
            texts.push(format!(
                "the `{tool}` hook in {source} sees only `{matcher}`, so other tools go unjudged"
            ));
        }
        for hook in of(stop) {
            if hook.seconds(host) < gate_seconds(hook) {
                let limit = Span::millis(hook.seconds(host).saturating_mul(1000));
                texts.push(format!("the `{stop}` hook in {source} times out after {limit}, and a gate that takes longer lets the stop through"));
            }
            if host == Agent::Cursor
                && !hook.handler.get("loop_limit").is_some_and(serde_json::Value::is_null)
            {
                let limit = hook.handler["loop_limit"].as_u64().unwrap_or(5);
                texts.push(format!("the `stop` hook in {source} has a loop limit of {limit}, after which a stop goes through unverified"));
            }
        }
        let install = format!("`agnt install {}{}`", host.name(), self.flag(one));
        let cure = match one.hooks.iter().all(|hook| hook.via().starts_with(host.name())) {
            true => format!("{install} writes the hooks afresh."),
            false => format!("take these hooks out of the file, and run {install}."),
        };
        texts.into_iter().map(|text| Finding::fault(host.name(), text, &cure)).collect()
    }

    fn doubled(&self, loaded: &[&Registration]) -> Option<Finding> {
        let (name, stop) = (self.host().name(), entries::events(self.host()).stop);
        let stops = loaded
            .iter()
            .flat_map(|one| &one.hooks)
            .filter(|hook| hook.event == stop)
            .map(Hook::via);
        let mut vias: Vec<&str> =
            stops.chain(loaded.iter().filter_map(|one| one.plugin.and(Some(PLUGIN)))).collect();
        vias.sort_unstable();
        let own: Vec<_> = loaded.iter().filter(|one| one.file.layer != Layer::Borrowed).collect();
        if let Some(pair) = vias.windows(2).find(|pair| pair[0] == pair[1]) {
            let text = format!(
                "two hooks in {} run as `--via {}`, so each stop counts twice",
                self.sources(loaded),
                pair[0]
            );
            return Some(Finding::fault(
                name,
                text,
                "remove one, or give it another `--via NAME`.",
            ));
        }
        let spare = own.iter().rfind(|one| one.plugin.is_none()).filter(|_| own.len() > 1)?;
        let text = format!(
            "the hooks are registered in {}; a run listens to one, and the other only costs time",
            self.sources(loaded)
        );
        Some(Finding::warning(
            name,
            text,
            format!(
                "`agnt uninstall {name}{}`, unless others rely on that file.",
                self.flag(spare)
            ),
        ))
    }

    fn fired(&self, loaded: &[&Registration]) -> Finding {
        let (name, sources) = (self.host().name(), self.sources(loaded));
        let cure = match self.host() {
            Agent::Claude | Agent::Gemini => {
                format!(
                    "start a new session of {name} in this very folder, then run `agnt doctor` again."
                )
            }
            _ => format!("start a new session of {name} here, then run `agnt doctor` again."),
        };
        match &self.heard {
            Some(heard) if self.has_fired_lately() => Finding::ok(
                name,
                format!("the hooks in {sources} last fired here at {}", time(heard)),
            ),
            Some(heard) => Finding::warning(
                name,
                format!("the hooks in {sources} have not fired here since {}", time(heard)),
                cure,
            ),
            None => Finding::warning(
                name,
                format!("the hooks in {sources} have not fired here yet"),
                cure,
            ),
        }
    }

    fn has_fired_lately(&self) -> bool {
        self.heard.as_ref().is_some_and(|heard| self.now.duration_since(heard.time) < LATELY)
    }

    fn flag(&self, one: &Registration) -> &'static str {
        if one.file.layer == Layer::User { " --user" } else { "" }
    }

    fn source(&self, one: &Registration) -> String {
        one.plugin.map_or_else(
            || self.shown(&one.file.path),
            |plugin| format!("the plugin {}", listed([plugin])),
        )
    }

    fn sources(&self, registrations: &[&Registration]) -> String {
        registrations.iter().map(|one| self.source(one)).collect::<Vec<_>>().join(" and ")
    }

    fn shown(&self, path: &Utf8Path) -> String {
        let in_home = || Some(format!("~/{}", path.strip_prefix(self.home.as_ref()?).ok()?));
        path.strip_prefix(&self.root)
            .ok()
            .map(Utf8Path::to_string)
            .or_else(in_home)
            .unwrap_or(path.to_string())
    }
}

/// How long the hook believes that it has.
fn gate_seconds(hook: &Hook) -> u64 {
    let given = hook.command.split([' ', '=', ';']).skip_while(|word| *word != "--timeout").nth(1);
    let span =
        given.and_then(|text| text.parse::<Span>().or_else(|_| format!("{text}s").parse()).ok());
    span.map_or(TIMEOUT_SECONDS, |span| span.0.as_secs())
}

fn time(heard: &Heard) -> String {
    heard.time.strftime("%Y-%m-%d %H:%M:%S UTC").to_string()
}
