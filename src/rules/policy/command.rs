//! The rules for a shell line: every simple command in it must pass.

use super::{
    CommandRuling, Decision, Ground, Objection, Place, Resolve, Rule, Ruling, Scope, Seat, Spot,
    ToolCall, Trace, guard, names_kind, note_write, tool_rule,
};
use crate::parse::code::paths::language;
use crate::parse::shell::{
    self, Class, Command, Dialect, Effect, GitAction, GitStep, Group, Target, Unreadable,
};
use crate::rules::workflow::{CheckKind, CommandPattern, CommandRules, State, ToolKind};

const MOST_INLINE_FILES: usize = 20;
const AGENTS_VERBS: [&str; 5] = ["claim", "restore", "state", "check", "explain"];

pub fn decide_line(
    seat: Seat,
    call: &ToolCall,
    line: &str,
    dialect: Dialect,
    resolve: &dyn Resolve,
) -> Ruling {
    let commands = match shell::analyse(line, dialect) {
        Ok(line) => line.commands,
        Err(why) => return unreadable(seat, call, why),
    };
    let mut ruling = Ruling::default();
    let mut earlier = Earlier::default();
    for command in &commands {
        let removes = command.groups.contains(&Group::Delete)
            || command.starts_with("mv")
            || command.starts_with("git mv");
        let spots: Vec<Spot> =
            command.writes.iter().flat_map(|target| resolve.spots(target, !removes)).collect();
        let mut guarded = spots
            .iter()
            .map(|spot| guard::write(seat, spot, removes))
            .fold(guard::command(seat, command, resolve.is_attended()), Decision::and);
        let case = Case { call, command, spots: &spots, removes };
        let ground = match seat {
            Seat::Owner(scope) => {
                guarded = guarded.and(case.wait_for_checks(scope.state, &mut earlier, &mut ruling));
                case.under(scope)
            }
            Seat::Reviewer if case.runs_something() => {
                Err(Decision::deny(&command.text, Rule::ReviewersRead))
            }
            Seat::InvalidWorkflow
                if case.runs_something() && guard::agnt_verb(command).is_none() =>
            {
                Err(Decision::deny(&command.text, Rule::InvalidWorkflow))
            }
            _ => Ok(Ground::NoRule),
        };
        let ground = stricter(guarded, ground);
        case.note(&ground, &mut ruling);
        if !case.runs_something() {
            ruling.authored.extend(spots.iter().filter_map(Spot::project_file).cloned());
        }
        ruling.commands.push(CommandRuling {
            text: command.text.clone(),
            class: command.class(),
            ground,
        });
    }
    if commands.iter().any(|command| command.effect == Effect::Opaque) {
        ruling.authored.extend(written_by_inline_code(line, resolve));
    }
    ruling.asks_for_check = ruling.is_harmless() && asks_for_check(&commands, resolve);
    let grounds = || ruling.commands.iter().map(|command| &command.ground);
    let is_always_possible = grounds().any(|ground| *ground == Ok(Ground::AlwaysPossible))
        && grounds().all(|ground| matches!(ground, Ok(Ground::AlwaysPossible | Ground::Reads)));
    ruling.is_free = is_always_possible
        || matches!(&ruling.decision, Decision::Ask(objection) if objection.rule == Rule::Restore);
    ruling
}

fn asks_for_check(commands: &[Command], resolve: &dyn Resolve) -> bool {
    let is_check = |command: &Command| {
        command.words.iter().filter(|word| *word != "--json").eq(["agnt", "check"])
    };
    let is_in_project = |folder: &String| {
        let spots = resolve.spots(&Target::File(format!("{folder}/file")), true);
        spots.iter().filter_map(Spot::project_file).any(|path| !path.starts_with("../"))
    };
    let mut moves = commands.iter().filter(|command| command.starts_with("cd"));
    commands.iter().any(is_check) && moves.all(|cd| cd.words.get(1).is_some_and(is_in_project))
}

fn stricter(decision: Decision, ground: Result<Ground, Decision>) -> Result<Ground, Decision> {
    match decision {
        Decision::Pass => ground,
        decision => Err(decision.and(ground.err().unwrap_or_default())),
    }
}

/// The source files that code given in the line itself, as to `python -c`, names in quotes and may
/// write.
fn written_by_inline_code(line: &str, resolve: &dyn Resolve) -> Vec<String> {
    if !line.contains(".write") && !line.contains("writeFile") {
        return Vec::new();
    }
    let is_source = |text: &&str| !text.contains(char::is_whitespace) && language(text).is_some();
    let names = line.split(['\'', '"']).filter(is_source).take(MOST_INLINE_FILES);
    let spots: Vec<Spot> =
        names.flat_map(|name| resolve.spots(&Target::File(name.to_owned()), true)).collect();
    spots.iter().filter_map(Spot::project_file).cloned().collect()
}

fn unreadable(seat: Seat, call: &ToolCall, why: Unreadable) -> Ruling {
    let is_refused = match (seat, &why) {
        (Seat::Owner(scope), Unreadable::Syntax(_)) => {
            scope.has_limits() || tool_rule(&scope.state.tools, call) != Decision::Pass
        }
        (Seat::Owner(_) | Seat::Reviewer | Seat::InvalidWorkflow, _) => true,
        (Seat::Unlimited | Seat::Bystander | Seat::Idle, _) => false,
    };
    Ruling {
        decision: match is_refused {
            true => Decision::deny(&call.name, Rule::Unreadable(why)),
            false => Decision::Pass,
        },
        trace: Trace::Opaque,
        may_change_project: true,
        ..Ruling::default()
    }
}

/// What `commands.deny` and `commands.ask` say about something that `matches` recognises.
pub fn listed(
    rules: &CommandRules,
    part: &str,
    matches: impl Fn(&CommandPattern) -> bool,
) -> Decision {
    let first = |patterns: &[CommandPattern]| {
        patterns.iter().find(|pattern| matches(pattern)).map(ToString::to_string)
    };
    match (first(&rules.deny), first(&rules.ask)) {
        (Some(pattern), _) => Decision::deny(part, Rule::CommandDenied(pattern)),
        (None, Some(pattern)) => Decision::ask(part, Rule::CommandAsks(pattern)),
        (None, None) => Decision::Pass,
    }
}

/// What `commands.after_checks` says about something that `matches` recognises.
pub fn waiting(
    rules: &CommandRules,
    part: &str,
    matches: impl Fn(&CommandPattern) -> bool,
) -> Option<Objection> {
    let pattern = rules.after_checks.iter().find(|pattern| matches(pattern))?;
    Some(Objection { part: part.to_owned(), rule: Rule::CommandWaits(pattern.to_string()) })
}

/// The commands of a line before one that waits for the checks.
#[derive(Default)]
struct Earlier<'a> {
    /// Those that may change the files.
    changes: Vec<&'a Command>,
    /// Those that decide what the next push sends.
    staging: Vec<&'a Command>,
}

/// One simple command, with its writes resolved.
struct Case<'a, 'spots> {
    call: &'a ToolCall,
    command: &'a Command,
    spots: &'spots [Spot],
    removes: bool,
}

impl<'a> Case<'a, '_> {
    fn is_plain_read(&self) -> bool {
        self.command.class() == Class::Reads
    }

    fn runs_something(&self) -> bool {
        !matches!(self.command.effect, Effect::Reads | Effect::WritesFiles)
    }

    fn is_in(&self, pattern: &CommandPattern, by_words: fn(&Command, &str) -> bool) -> bool {
        match pattern {
            CommandPattern::Words(words) => by_words(self.command, words),
            CommandPattern::Group(group) => self.command.groups.contains(group),
        }
    }

    /// The checks run before the line does, so nothing in it may change the files first.
    fn wait_for_checks(
        &self,
        state: &State,
        earlier: &mut Earlier<'a>,
        ruling: &mut Ruling,
    ) -> Decision {
        let command = self.command;
        let matches = |pattern: &CommandPattern| self.is_in(pattern, Command::resembles);
        let Some(objection) = waiting(&state.commands, &command.text, matches) else {
            let writes = self
                .spots
                .iter()
                .any(|spot| matches!(spot.place, Place::Project(_) | Place::Untold(_)));
            let is_unseen = matches!(command.effect, Effect::Opaque | Effect::WritesProject);
            if writes || is_unseen {
                earlier.changes.push(command);
            }
            if command.git.is_some() {
                earlier.staging.push(command);
            }
            return Decision::Pass;
        };
        ruling.waiting.get_or_insert(objection);
        let mut untold = None;
        if command.resembles("git push") {
            let is_untold = |command: &&Command| {
                command.git.as_ref().is_some_and(|git| git.action == GitAction::Untold)
            };
            untold = earlier.staging.iter().copied().find(is_untold);
            ruling
                .shipping
                .extend(earlier.staging.drain(..).filter_map(|command| command.git.clone()));
            // Behind a launcher, its arguments are not known.
            let usual = GitStep { folder: None, action: GitAction::Push(shell::Push::usual()) };
            ruling.shipping.push(command.git.clone().unwrap_or(usual));
        }
        // What a pull brings is no work of the agent's.
        let only_checks = |command: &Command| {
            is_own_check(state, command)
                || command.starts_with("git pull")
                || (command.writes.is_empty() && command.only_checks())
        };
        match earlier.changes.iter().copied().find(|command| !only_checks(command)).or(untold) {
            Some(change) => Decision::deny(&command.text, Rule::WaitsBehind(change.text.clone())),
            None => Decision::Pass,
        }
    }

    fn under(&self, scope: &Scope) -> Result<Ground, Decision> {
        let state = scope.state;
        let command = self.command;
        if !self.is_plain_read() && is_own_check(state, command) {
            return Ok(Ground::OwnCheck);
        }
        let listed = listed(&state.commands, &command.text, |pattern| {
            self.is_in(pattern, Command::resembles)
        });
        let is_agents_verb = guard::agnt_verb(command).is_some_and(|it| AGENTS_VERBS.contains(&it));
        if !self.runs_something()
            && self.spots.iter().all(|spot| spot.place.is_always_writable())
            && (is_agents_verb || (listed == Decision::Pass && !self.spots.is_empty()))
        {
            return Ok(Ground::AlwaysPossible);
        }
        let searches_by_shell = state.tools.allow.as_ref().is_some_and(|allow| {
            names_kind(allow, ToolKind::Search) || names_kind(allow, ToolKind::List)
        });
        let by_tools =
            match self.is_plain_read() && (searches_by_shell || command.starts_with("cd")) {
                true => Decision::Pass,
                false => tool_rule(&state.tools, self.call),
            };
        let is_asked = matches!(listed, Decision::Ask(_));
        let by_scope = self.spots.iter().map(|spot| scope.write(spot, self.removes, &command.text));
        stricter(
            by_scope.fold(listed.and(by_tools), Decision::and),
            self.by_effect(scope, is_asked),
        )
    }

    fn by_effect(&self, scope: &Scope, is_asked: bool) -> Result<Ground, Decision> {
        let state = scope.state;
        let command = self.command;
        if !self.runs_something() {
            return Ok(if self.is_plain_read() { Ground::Reads } else { Ground::InsideScope });
        }
        if scope.granted.is_some()
            && let Some(words) = state.check_beginnings().find(|words| command.starts_with(words))
        {
            return Ok(Ground::Allowed(words));
        }
        let allow = state.commands.allow.as_ref();
        match allow
            .map(|allow| allow.iter().find(|pattern| self.is_in(pattern, Command::starts_with)))
        {
            Some(Some(pattern)) => Ok(Ground::Allowed(pattern.to_string())),
            Some(None) if !is_asked => Err(Decision::deny(&command.text, Rule::CommandNotAllowed)),
            _ if state.write.is_read_only() => {
                let class =
                    if command.effect == Effect::Opaque { Class::Opaque } else { Class::Writes };
                Err(Decision::deny(&command.text, Rule::ReadOnly(class)))
            }
            _ if scope
                .granted
                .is_some_and(|granted| !granted.iter().any(|words| command.starts_with(words))) =>
            {
                Err(Decision::deny(&command.text, Rule::NotGranted))
            }
            _ => Ok(Ground::NoRule),
        }
    }

    fn note(&self, ground: &Result<Ground, Decision>, ruling: &mut Ruling) {
        let command = self.command;
        self.spots.iter().for_each(|spot| note_write(spot, ruling));

        // A new link or a glob may lead somewhere else by the time the command runs.
        let is_unsure = command.starts_with("ln")
            || (command.starts_with("cp")
                && command
                    .words
                    .iter()
                    .any(|word| word.starts_with('-') && word.contains(['l', 's'])))
            || command.writes.iter().any(|target| matches!(target, Target::Glob(_)));
        ruling.trace = ruling.trace.max(match ground {
            Ok(Ground::OwnCheck) => Trace::Check,
            _ if self.runs_something() || is_unsure => Trace::Opaque,
            _ => Trace::Read,
        });
        ruling.may_change_project |=
            matches!(command.effect, Effect::Opaque | Effect::WritesProject)
                && guard::agnt_verb(command).is_none();
        if command.effect == Effect::WritesRemote
            || command.groups.iter().any(|group| *group != Group::Delete)
        {
            ruling.side_effects.push(command.text.clone());
        }
        if let Err(decision) = ground {
            ruling.object(decision.clone());
        }
    }
}

/// The same words, and no write beyond the check's own.
fn is_own_check(state: &State, command: &Command) -> bool {
    let program = command.words.first().map_or("", String::as_str);
    let lines = state.checks.iter().flat_map(|check| check.kind.lines());
    // Parsing the other lines would be wasted.
    let mut own = lines
        .filter(|(line, _)| line.contains(program))
        .filter_map(|(line, _)| shell::analyse(line, Dialect::Bash).ok())
        .flat_map(|line| line.commands);
    own.any(|own| {
        own.words == command.words && command.writes.iter().all(|it| own.writes.contains(it))
    }) || state.checks.iter().any(|check| {
        matches!(&check.kind, CheckKind::DeclaredTests { runners, .. }
            if command.writes.is_empty() && runners.iter().any(|it| command.starts_with(it)))
    })
}
