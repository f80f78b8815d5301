//! Turns the decoded file into a [`Workflow`] whose transitions cannot dangle.

use indexmap::IndexMap;

use super::check_file::CheckFile;
use super::diagnostic::{At, Problem, Valid, closest, suggest};
use super::file::{CommandsFile, StateFile, ToolsFile, WorkflowFile, written};
use super::{
    Budget, Check, CheckId, CheckKind, CommandPattern, CommandRules, Globs, ONLY_STATE, StartMode,
    State, StateId, StateKind, ToolKind, ToolPattern, ToolRules, Workflow, WriteScope,
};
use crate::parse::shell::Group;

const DEFAULT_RETRIES: u32 = 5;
const DEFAULT_REVIEW_PASSES: u32 = 3;
const MOST_STATES: usize = 500;

/// What every state takes from the top of the file.
struct Shared<'a> {
    names: &'a [&'a str],
    tools: ToolRules,
    commands: CommandRules,
}

pub fn workflow(file: WorkflowFile) -> Result<Workflow, Vec<Problem>> {
    let top = At::Top;
    let at_states = top.key("states");
    let states = written_states(file.states, file.checks, &top)?;
    let (names, files): (Vec<String>, Vec<StateFile>) = states.into_iter().unzip();
    let names: Vec<&str> = names.iter().map(String::as_str).collect();
    if names.is_empty() || names.len() > MOST_STATES {
        return Err(vec![
            at_states.problem(format!("a workflow has from 1 to {MOST_STATES} states")),
        ]);
    }
    let shared = Shared {
        names: &names,
        tools: tools(file.tools, &ToolRules::default(), &top)?,
        commands: commands(file.commands, &CommandRules::default(), &top)?,
    };
    let mut states = Vec::with_capacity(names.len());
    let mut problems = Vec::new();
    for (index, state_file) in files.into_iter().enumerate() {
        match state(StateId(index), state_file, &shared, &at_states.key(names[index])) {
            Ok(state) => states.push(state),
            Err(problem) => problems.push(problem),
        }
    }
    if !problems.is_empty() {
        return Err(problems);
    }
    let initial = match &file.initial {
        Some(name) => target(name, "`initial` names", &names, &top.key("initial"))?,
        None => StateId(names.iter().position(|name| *name == "init").unwrap_or(0)),
    };
    let budget = file.budget.unwrap_or_default();
    let mut workflow = Workflow {
        name: file.name.unwrap_or_else(|| "workflow".into()),
        version: file.version.unwrap_or(1),
        initial,
        start: file.start.unwrap_or(StartMode::OnChange),
        // An exclusion alone has a use here: it frees a script that a check runs.
        protect: compile(&file.protect.unwrap_or_default(), &top.key("protect"), |_| false)?,
        budget: Budget {
            stops: budget.stops.unwrap_or(100),
            tool_calls: budget.tool_calls.unwrap_or(2000),
            time: budget.time,
            cost_usd: budget.cost_usd,
        },
        approvers: file.approvers.unwrap_or_default(),
        unproven: file.unproven,
        setup: command(file.setup, "setup", &top)?,
        notify: command(file.notify, "notify", &top)?,
        states,
    };
    link_steps(&mut workflow, &at_states)?;
    add_verification(&mut workflow);
    Ok(workflow)
}

fn command(line: Option<String>, key: &str, top: &At) -> Valid<Option<String>> {
    match line.as_deref().map(str::trim) {
        Some("") => Err(top
            .key(key)
            .problem(format!("`{key}` is empty"))
            .hint("give a command, or remove the key")),
        line => Ok(line.map(str::to_owned)),
    }
}

/// An approved receipt says how the work will be verified, and the last gate after it holds the
/// work to that.
fn add_verification(workflow: &mut Workflow) {
    let is_receipt = |check: &Check| matches!(check.kind, CheckKind::Receipt(_));
    if !workflow.checks().any(|check| matches!(check.kind, CheckKind::Approval(_))) {
        return;
    }
    let path = workflow.main_path();
    let Some(planning) = path.iter().position(|id| workflow[*id].checks.iter().any(is_receipt))
    else {
        return;
    };
    let later = || path[planning + 1..].iter().map(|id| &workflow[*id]);
    // A first check would change how any other kind of state is left.
    let takes_a_check = |state: &&State| {
        !state.checks.is_empty()
            || (state.kind == StateKind::Work
                && state.prompt.is_some()
                && state.skip_if.is_empty()
                && state.skip_under.is_none()
                && state.on_fail.is_none())
    };
    if later().all(|state| state.kind.is_end() || state.write.is_read_only()) {
        return;
    }
    let Some(StateId(last)) = later().rfind(takes_a_check).map(|state| state.id) else {
        return;
    };
    let state = &mut workflow.states[last];
    log::debug!("the gate of `{}` also runs the approved receipt's commands", state.name);
    let id = CheckId { state: state.name.clone(), index: state.checks.len() };
    let name = Some("the receipt's verification".into());
    state.checks.push(Check { name, ..Check::new(id, CheckKind::Verification) });
}

fn written_states(
    states: Option<IndexMap<String, StateFile>>,
    checks: Option<Vec<CheckFile>>,
    top: &At,
) -> Valid<IndexMap<String, StateFile>> {
    match (states, checks) {
        (Some(states), None) => Ok(states),
        (Some(_), Some(_)) => Err(top
            .key("checks")
            .problem("`checks` at the top stands in place of `states`, which is given too")
            .hint("move the checks into a state")),
        (None, Some(checks)) if !checks.is_empty() => {
            let work = StateFile {
                checks: Some(checks),
                on_complete: Some("done".into()),
                ..StateFile::default()
            };
            let done = StateFile { kind: Some(StateKind::Final), ..StateFile::default() };
            Ok([(ONLY_STATE.into(), work), ("done".into(), done)].into())
        }
        (None, _) => Err(top
            .key("checks")
            .problem("a workflow needs `states`, or `checks` with at least one check")
            .hint("the shortest is `{ \"checks\": [{ \"tests\": \"npm test\" }] }`")),
    }
}

/// A run has one list of steps, which a read-only state may begin and a later one must prove.
fn link_steps(workflow: &mut Workflow, at_states: &At) -> Valid<()> {
    let Some(file) = workflow.steps_file().map(str::to_owned) else {
        return Ok(());
    };
    for index in 0..workflow.states.len() {
        if !has_steps(&workflow.states[index]) {
            continue;
        }
        let later = workflow.reachable_from(StateId(index));
        let is_proven_later =
            later.iter().any(|id| has_steps(&workflow[*id]) && !workflow[*id].write.is_read_only());
        let is_first = workflow.initial == StateId(index);
        let state = &mut workflow.states[index];
        let is_read_only = state.write.is_read_only();
        let at_state = at_states.key(&state.name);
        for check in &mut state.checks {
            let CheckKind::Steps(options) = &mut check.kind else {
                continue;
            };
            let problem = |text: String| {
                at_state.key("checks").index(check.id.index).key("steps").problem(text)
            };
            if options.file != file {
                return Err(problem(format!(
                    "a run has one list of steps, and another check keeps it in {file}"
                )));
            }
            if is_first && is_read_only && !is_proven_later {
                return Err(problem("no step can be done in this read-only state".into()).hint(
                    "give the same check to the state that does the work; this one then only lists \
                     the steps",
                ));
            }
            options.only_lists = is_read_only && is_proven_later;
            // What a reader found missing could not be done here.
            if is_read_only && options.reader.take().is_some() {
                log::debug!("state `{}` is read-only, so it gets no reader", state.name);
            }
        }
    }
    Ok(())
}

fn has_steps(state: &State) -> bool {
    state.checks.iter().any(|check| check.kind.steps().is_some())
}

fn state(id: StateId, file: StateFile, shared: &Shared, at: &At) -> Valid<State> {
    let name = shared.names[id.0];
    if name.trim().is_empty() || name.contains(char::is_control) {
        return Err(at.problem("a state's name cannot be blank, or hold control characters"));
    }
    let kind = file.kind.unwrap_or(StateKind::Work);
    refuse_idle_keys(kind, &file, at)?;
    let (on_complete, on_fail) = transitions(name, kind, &file, shared.names, at)?;
    let passes = match kind {
        StateKind::Review => file.max_attempts.unwrap_or(DEFAULT_REVIEW_PASSES),
        _ => 1,
    };
    if passes == 0 {
        return Err(at.key("max_attempts").problem("a review takes at least 1 pass"));
    }
    let checks = file.checks.unwrap_or_default().into_iter().enumerate();
    let checks = checks.map(|(index, check)| {
        let id = CheckId { state: name.to_owned(), index };
        check.validate(id, &at.key("checks").index(index))
    });
    Ok(State {
        id,
        name: name.to_owned(),
        kind,
        prompt: file.prompt.filter(|prompt| !prompt.trim().is_empty()),
        checks: checks.collect::<Result<_, _>>()?,
        on_complete,
        on_fail,
        retries: file.retries.unwrap_or(on_fail.map_or(DEFAULT_RETRIES, |_| 0)),
        passes,
        review_prompt: file.review_prompt,
        skip_if: file.skip_if.unwrap_or_default(),
        skip_under: file.skip_under,
        write: write_scope(file.write, &at.key("write"))?,
        tools: tools(file.tools, &shared.tools, at)?,
        commands: commands(file.commands, &shared.commands, at)?,
        limits: file.limits.unwrap_or_default(),
        agent: file.agent,
        model: file.model,
    })
}

/// A key that would do nothing must not look as though it were enforced.
fn refuse_idle_keys(kind: StateKind, file: &StateFile, at: &At) -> Valid<()> {
    if kind != StateKind::Review
        && let Some(key) = written!(file, max_attempts review_prompt).next()
    {
        return Err(at
            .key(key)
            .problem(format!("`{key}` belongs to a `review` state"))
            .hint("add `\"type\": \"review\"`, or use `retries` to limit failed claims"));
    }
    if file.skip_under.is_some_and(|small| small.files.is_none() && small.lines.is_none()) {
        return Err(at.key("skip_under").problem("`skip_under` needs `files`, `lines` or both"));
    }
    if let Some(key) = written!(file, skip_if skip_under).next()
        && file.checks.as_ref().is_some_and(|checks| !checks.is_empty())
    {
        return Err(at
            .key(key)
            .problem("a state with checks cannot be skipped")
            .hint("move its checks to the state before, or give them a `when`"));
    }
    let mut of_work = written!(file, skip_if skip_under checks on_complete on_fail next retries
        write tools commands limits agent model);
    if kind.is_end()
        && let Some(key) = of_work.next()
    {
        return Err(at
            .key(key)
            .problem(format!("the run ends in this state, so `{key}` would do nothing"))
            .hint("move it to the state before, or remove it"));
    }
    Ok(())
}

fn transitions(
    name: &str,
    kind: StateKind,
    file: &StateFile,
    names: &[&str],
    at: &At,
) -> Valid<(Option<StateId>, Option<StateId>)> {
    let follow = |key: &str, written: &Option<String>| {
        written
            .as_deref()
            .map(|to| target(to, format_args!("state `{name}` leads to"), names, &at.key(key)))
            .transpose()
    };
    let on_complete = follow("on_complete", &file.on_complete)?;
    let on_fail = follow("on_fail", &file.on_fail)?;
    match (on_complete, on_fail, follow("next", &file.next)?) {
        (Some(_), Some(_), Some(_)) => Err(at
            .key("next")
            .problem("beside `on_complete`, `next` means `on_fail`, which is given too")
            .hint("remove one of the two")),
        (Some(_), _, next) => Ok((on_complete, on_fail.or(next))),
        (None, _, Some(next)) => Ok((Some(next), on_fail)),
        (None, _, None) if kind.is_end() => Ok((None, None)),
        (None, _, None) => Err(at
            .problem(format!("state `{name}` leads nowhere"))
            .hint("add `on_complete`, or `\"type\": \"final\"` if the run ends here")),
    }
}

fn target(name: &str, who: impl std::fmt::Display, names: &[&str], at: &At) -> Valid<StateId> {
    names.iter().position(|known| *known == name).map(StateId).ok_or_else(|| {
        at.problem(format!("{who} unknown state `{name}`")).hint(suggest(name, names))
    })
}

fn compile(patterns: &[String], at: &At, skip: impl Fn(&str) -> bool) -> Valid<Globs> {
    let mut globs = Globs::default();
    for (index, pattern) in patterns.iter().enumerate().filter(|entry| !skip(entry.1)) {
        globs.push(pattern).map_err(|why| at.index(index).problem(why))?;
    }
    Ok(globs)
}

pub fn globs(patterns: &[String], at: &At, skip: impl Fn(&str) -> bool) -> Valid<Globs> {
    let globs = compile(patterns, at, skip)?;
    if globs.only_excludes() {
        return Err(at
            .problem("these globs only exclude, so they match nothing")
            .hint("add `\"**\"` to start from every file"));
    }
    Ok(globs)
}

fn write_scope(write: Option<Vec<String>>, at: &At) -> Valid<WriteScope> {
    let Some(patterns) = write else {
        return Ok(WriteScope::Anywhere);
    };
    let is_receipt = |pattern: &str| pattern.eq_ignore_ascii_case("@receipt");
    let slip = patterns.iter().position(|pattern| {
        pattern.starts_with('@') && !is_receipt(pattern) && closest(pattern, ["@receipt"]).is_some()
    });
    if let Some(index) = slip {
        return Err(at
            .index(index)
            .problem(format!("unknown scope `{}`", patterns[index]))
            .hint("did you mean `@receipt`?"));
    }
    Ok(WriteScope::Only {
        globs: globs(&patterns, at, is_receipt)?,
        receipt: patterns.iter().any(|pattern| is_receipt(pattern)),
    })
}

/// Denials add up; a state's own `allow` replaces the one at the top.
fn tools(file: Option<ToolsFile>, top: &ToolRules, at: &At) -> Valid<ToolRules> {
    let mut rules = top.clone();
    if let Some(file) = file {
        let at = at.key("tools");
        if file.allow.is_some() {
            rules.allow = Some(list(file.allow, &at.key("allow"), tool_pattern)?);
        }
        rules.deny.extend(list(file.deny, &at.key("deny"), tool_pattern)?);
    }
    Ok(rules)
}

fn commands(file: Option<CommandsFile>, top: &CommandRules, at: &At) -> Valid<CommandRules> {
    let mut rules = top.clone();
    if let Some(file) = file {
        let at = at.key("commands");
        let read = |entries, key| list(entries, &at.key(key), command_pattern);
        if file.allow.is_some() {
            rules.allow = Some(read(file.allow, "allow")?);
        }
        rules.deny.extend(read(file.deny, "deny")?);
        rules.ask.extend(read(file.ask, "ask")?);
        rules.after_checks.extend(read(file.after_checks, "after_checks")?);
    }
    Ok(rules)
}

fn list<T>(
    entries: Option<Vec<String>>,
    at: &At,
    read: fn(&str, &At) -> Valid<T>,
) -> Valid<Vec<T>> {
    let numbered = entries.iter().flatten().enumerate();
    numbered.map(|(index, entry)| read(entry.trim(), &at.index(index))).collect()
}

fn tool_pattern(entry: &str, at: &At) -> Valid<ToolPattern> {
    if let Some(kind) = ToolKind::ALL.iter().find(|kind| kind.name().eq_ignore_ascii_case(entry)) {
        return Ok(ToolPattern::Kind(*kind));
    }
    // Any word could be a tool's name, so only a near miss of a kind is taken for a slip.
    let slip = ToolKind::ALL.map(ToolKind::name).into_iter().find(|kind| {
        entry.chars().all(|c| c.is_ascii_lowercase())
            && strsim::damerau_levenshtein(entry, kind) == 1
    });
    match slip {
        Some(kind) => Err(at
            .problem(format!("unknown kind of tool `{entry}`"))
            .hint(format!("did you mean `{kind}`?"))),
        None => Globs::one(entry).map(ToolPattern::Name).map_err(|why| at.problem(why)),
    }
}

fn command_pattern(entry: &str, at: &At) -> Valid<CommandPattern> {
    if entry.starts_with('@') {
        let group = Group::ALL.into_iter().find(|group| group.name().eq_ignore_ascii_case(entry));
        return group.map(CommandPattern::Group).ok_or_else(|| {
            at.problem(format!("unknown group `{entry}`"))
                .hint(suggest(entry, &Group::ALL.map(Group::name)))
        });
    }
    if entry.is_empty() || entry.contains(['|', ';', '&']) || entry.ends_with('*') {
        return Err(at.problem(format!("`{entry}` would match no command")).hint(
            "give the leading words of one command, such as `git push`; any arguments may follow \
             them",
        ));
    }
    Ok(CommandPattern::Words(entry.to_owned()))
}
