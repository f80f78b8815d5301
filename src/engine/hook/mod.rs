//! The driver inside a session: one event in, one reply or none out, and always exit 0.

mod approval;
mod child;
mod describe;
mod draft;
mod idle;
mod init;
mod off;
mod owned;
mod settings;
mod slash;
mod stop;
mod talk;
mod tool;
mod unchanged;
mod visitor;

use std::io::{Read, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use anyhow::Result;
use camino::Utf8PathBuf;
use log::debug;

use crate::engine::{self, Standing};
use crate::hosts::{self as host, Act, Event, EventKind, Host, MAX_EVENT_BYTES, Reply};
use crate::project::store::{self, Project, Resolver};
use crate::project::system::{environment, fault, secrets};
use crate::report::{TAG, notice};
use crate::rules::policy::{self, Action, Ruling, Seat, ToolCall};
use crate::rules::run::{Owner, Presence};

/// What hooks are installed with.
pub const TIMEOUT: Duration = Duration::from_secs(3600);
/// The registration that names no other.
pub const PLUGIN: &str = "plugin";

pub struct Options {
    pub via: String,
    pub timeout: Duration,
}

/// One event, in the project that it concerns.
struct Call<'a> {
    event: &'a Event,
    project: Project,
    cwd: &'a Utf8PathBuf,
    via: &'a str,
    /// Early enough to record the result and reply before the host gives up.
    deadline: Instant,
}

pub fn run(options: &Options) {
    let began = Instant::now();
    let mut input = Vec::with_capacity(4096);
    if std::io::stdin().lock().take(MAX_EVENT_BYTES + 1).read_to_end(&mut input).is_err() {
        return;
    }
    // If the host has gone, there is nobody to tell.
    let print = |output: Option<String>| {
        output.map(|output| writeln!(std::io::stdout().lock(), "{output}").ok())
    };
    if input.len() as u64 > MAX_EVENT_BYTES {
        print(oversized(&input));
        return;
    }
    let Some(event) = host::parse(&input) else {
        debug!("ignored: the input is no event that agnt acts on");
        return;
    };
    let mut reply = answer(&event, options, began);
    reply.to_user = reply.to_user.as_deref().map(secrets::mask);
    debug!("the reply is {}", describe::act(&reply.act));
    fault::point("reply");
    print(host::render(&event, reply));
    if matches!(event.kind, EventKind::Stop(_)) {
        folder_of(&event).and_then(|cwd| locate(&event, &cwd)).inspect(Project::end_reply);
    }
}

fn folder_of(event: &Event) -> Option<Utf8PathBuf> {
    event.cwd.as_ref().map(Utf8PathBuf::from).or_else(|| environment::current_dir().ok())
}

fn answer(event: &Event, options: &Options, began: Instant) -> Reply {
    let deadline = began + options.timeout - (options.timeout / 10).min(Duration::from_secs(120));
    let error = match catch_unwind(AssertUnwindSafe(|| respond(event, &options.via, deadline))) {
        Ok(Ok(reply)) => return reply,
        Ok(Err(error)) => format!("{error:#}"),
        Err(_) => "it hit a bug of its own, which is worth reporting".to_owned(),
    };
    failure(event, &crate::report::text::plain(&error))
}

/// Fails closed, without trapping anyone: changes are refused, while reading and stopping go on.
fn failure(event: &Event, error: &str) -> Reply {
    let told = format!(
        "agnt could not do its job: {error}\nThe work is NOT verified. Mend that if you can (agnt must be able to write .agnt/ and the git directory). `agnt doctor` may say more, and `agnt state reset` starts afresh."
    );
    let only_reads = |call: &ToolCall| match &call.action {
        Action::Shell { line, dialect } => {
            let reads = |line: crate::parse::shell::Line| {
                line.commands
                    .iter()
                    .all(|command| command.class() == crate::parse::shell::Class::Reads)
            };
            catch_unwind(|| crate::parse::shell::analyse(line, *dialect).is_ok_and(reads))
                .unwrap_or(false)
        }
        action => matches!(
            action,
            Action::Read | Action::Search | Action::List | Action::Web | Action::Plumbing
        ),
    };
    match &event.kind {
        EventKind::Tool(call) if only_reads(call) => Reply::default(),
        EventKind::Tool(_) => {
            Reply::act(Act::Deny(format!("{TAG} Refused, because agnt could not judge this call: {error}\nReading still works. Tell the user, and end your turn."))).and_tell(told)
        }
        EventKind::Slash { .. } => Reply::act(Act::Block(format!("agnt: {error}"))),
        EventKind::Permission(_) | EventKind::SessionEnd { .. } | EventKind::TodosEdited => Reply::default(),
        _ => Reply::tell(told),
    }
}

/// The event cannot be read, so this is a guess at its kind, in a shape that the hosts share.
fn oversized(input: &[u8]) -> Option<String> {
    std::io::copy(&mut std::io::stdin().lock(), &mut std::io::sink()).ok();
    let head = String::from_utf8_lossy(&input[..16 << 10]);
    let named = head.split_once("\"cwd\"").and_then(|(_, rest)| {
        serde_json::Deserializer::from_str(rest.trim_start_matches([':', ' ']))
            .into_iter::<String>()
            .next()?
            .ok()
    });
    store::projects(&named.map(Into::into).or(environment::current_dir().ok())?).0?;
    let reason = format!(
        "{TAG} This event is larger than 64 MB, so agnt cannot judge it, and nothing was verified. Work in smaller pieces."
    );
    Some(host::refuse_unread(&head, &reason))
}

fn respond(event: &Event, via: &str, deadline: Instant) -> Result<Reply> {
    if matches!(event.kind, EventKind::SessionStart { .. } | EventKind::Stop(_))
        && let Some(root) = store::unusable_root()
    {
        return Ok(Reply::tell(notice::path_is_not_utf8(&root)));
    }
    let Some(cwd) = folder_of(event) else {
        return Ok(Reply::default());
    };
    let call = |project| Call { event, project, cwd: &cwd, via, deadline };
    let project = locate(event, &cwd);
    if log::log_enabled!(log::Level::Debug) {
        // Otherwise a tool call does not pay for reading these.
        project.as_ref().inspect(|project| project.recall_secrets());
        let (host, session) = (event.host.agent().name(), &event.session);
        debug!("{host} session {session} sent, via {via}, {}", describe::event(&event.kind));
    }
    if let EventKind::Slash { verb, arguments } = &event.kind {
        return slash::respond(
            &call(project.unwrap_or_else(|| Project::at(&cwd))),
            verb,
            arguments,
        );
    }
    let Some(call) = project.map(call) else {
        debug!("ignored: there is no workflow in {cwd} or above it");
        if matches!(
            event.kind,
            EventKind::Prompt(_) | EventKind::PlanApproved(_) | EventKind::Stop(_)
        ) {
            talk::keep_for_packages(&call(Project::at(&cwd)))?;
        }
        if !event.todo_edits.is_empty() {
            talk::keep_todos_for_packages(&call(Project::at(&cwd)));
        }
        return Ok(Reply::default());
    };
    fault::point("hook");
    if environment::is_started_by_agnt() {
        return child::respond(&call);
    }
    talk::keep_todos(&call);
    if event.kind == EventKind::TodosEdited {
        return Ok(Reply::default());
    }
    if let Some(event) = draft::reinterpret(&call) {
        return call.with_event(&event).dispatch();
    }
    let reply = approval::dispatch_with_plan(&call);
    talk::keep_questions(&call);
    reply
}

/// A run follows its owner, so one that this session owns comes before the project that it stands in.
fn locate(event: &Event, cwd: &Utf8PathBuf) -> Option<Project> {
    let (own, mut others) = store::projects(cwd);
    let home = environment::var("CLAUDE_PROJECT_DIR")
        .map(Utf8PathBuf::from)
        .filter(|home| !cwd.starts_with(home));
    others.extend(home.and_then(|home| store::projects(&home).0));
    let is_owned = |project: &&Project| match project.load_without_job() {
        Ok(store::Found::Run(held)) => {
            !held.run.status.is_ended() && held.run.session.as_ref() == Some(&event.session)
        }
        _ => false,
    };
    others.iter().find(is_owned).cloned().or(own).or_else(|| {
        let EventKind::Tool(ToolCall { action: Action::Edit(paths), .. }) = &event.kind else {
            return None;
        };
        let path = cwd.join(paths.first()?);
        // From a submodule, an edit of the outer project's own files concerns that project.
        let outer = others.first().and_then(|_| store::projects(path.parent()?).0);
        outer
            .filter(|project| others.iter().any(|other| other.root == project.root))
            .or_else(|| package_edited(&path, cwd))
    })
}

/// From the top of a monorepo, an edit concerns the workflow of the package that it falls in.
fn package_edited(path: &camino::Utf8Path, cwd: &Utf8PathBuf) -> Option<Project> {
    let folder = path.parent().filter(|folder| folder.starts_with(cwd))?;
    let has_package = folder
        .ancestors()
        .take_while(|above| above != cwd)
        .any(|above| above.join(".agnt").exists());
    let project = has_package.then(|| store::projects(folder).0)??;
    // A stop in `cwd` has to find the run again, which it does through the checkout.
    project
        .checkout
        .as_ref()
        .is_some_and(|checkout| cwd.starts_with(&checkout.top))
        .then_some(project)
}

impl Call<'_> {
    fn dispatch(&self) -> Result<Reply> {
        let standing = match self.event.kind {
            EventKind::Stop(_) | EventKind::SessionStart { .. } => {
                engine::open_warily(&self.project)?
            }
            EventKind::Tool(_) | EventKind::Permission(_) => {
                engine::open_without_job(&self.project)?
            }
            _ => engine::open(&self.project)?,
        };
        if let Some(reply) = off::respond(self, &standing)? {
            return Ok(reply);
        }
        let was_restored = matches!(&standing, Standing::Active(held) | Standing::Idle(Some(held)) if held.was_restored);
        let reply = match standing {
            Standing::Idle(_) => idle::respond(self)?,
            Standing::Lost(loss) => idle::lost(self, &loss),
            Standing::Active(held) if held.run.session.as_ref() == Some(&self.event.session) => {
                owned::respond(self, *held)?
            }
            Standing::Active(held) => {
                debug!("this session does not own run {}", held.run.id);
                visitor::respond(self, *held)?
            }
        };
        if let EventKind::Tool(ToolCall { action: Action::Shell { line, .. }, .. }) =
            &self.event.kind
            && (line.contains("git merge") || line.contains("git pull"))
        {
            self.project.trees().inspect(|trees| trees.note_merge(line.contains("--squash")));
        }
        Ok(if was_restored { reply.and_tell(notice::STATE_FILE_RESTORED.into()) } else { reply })
    }

    fn with_event<'a>(&'a self, event: &'a Event) -> Call<'a> {
        Call { event, project: self.project.clone(), ..*self }
    }

    fn decide(&self, seat: Seat, tool: &ToolCall) -> Ruling {
        let ruling = self.would_decide(seat, tool);
        debug!("{}", describe::ruling(seat, &ruling));
        ruling
    }

    fn would_decide(&self, seat: Seat, tool: &ToolCall) -> Ruling {
        policy::decide(seat, tool, &Resolver { project: &self.project, cwd: self.cwd })
    }

    fn has_slash(&self) -> bool {
        self.via == PLUGIN && self.event.host == Host::Claude
    }

    fn as_owner(&self) -> Owner {
        let host = self.event.host.agent();
        Owner {
            host: Some(host),
            via: self.via.to_owned(),
            pid: environment::host_process(host),
            presence: Presence::Here,
        }
    }

    /// Leaves a sign for `agnt doctor` that this registration fires. Nothing else rests on it.
    fn sign_in(&self) {
        self.project
            .update_session(&self.event.session, |session| {
                session.hear(self.event.host.agent(), self.via)
            })
            .ok();
    }
}
