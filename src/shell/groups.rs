//! The groups `@delete`, `@send`, `@deploy` and `@restart`, for commands and for MCP tools.

use super::command::Effect;
use super::options::Options;
use super::programs::{self, Verdict};
use super::table::{covers, leads, lists, rows};
use super::value::Value;
use super::{checks, runners};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Group {
    Delete,
    Send,
    Deploy,
    Restart,
}

/// program | group | verbs, or none for all | options of which one must be given
///
/// Whatever has [`Effect::WritesRemote`] is in `@send` without a row.
const MEMBERS: &str = "
rm rmdir unlink shred srm trash trash-put rimraf dropdb | @delete
git | @delete | clean rm prune stash/drop stash/clear worktree/remove worktree/prune reflog/expire reflog/delete remote/remove remote/rm
git | @delete | branch tag update-ref push | -d -D --delete --prune --mirror
git | @delete | reset | --hard
gh glab | @delete | */delete */delete-asset
gh glab | @deploy | release/create release/upload
rsync | @delete | | --delete --delete-after --delete-before --delete-during --delete-excluded --remove-source-files
kubectl oc | @delete | delete
kubectl oc | @deploy | apply create replace patch edit set scale expose run rollout/undo
kubectl oc | @restart | rollout/restart drain
helm | @delete | uninstall delete
helm | @deploy | install upgrade rollback push
docker podman | @delete | rm rmi */rm */remove */prune
docker podman | @deploy | push image/push stack/deploy service/create service/update compose/push
docker podman | @deploy | build buildx/build | --push
docker podman | @restart | restart stop kill */restart */stop */kill compose/down
docker podman | @delete | compose/down | -v --volumes --rmi
docker-compose | @restart | restart stop kill down
docker-compose | @delete | rm
docker-compose | @delete | down | -v --volumes --rmi
terraform tofu terragrunt pulumi cdk | @delete | destroy state/rm
terraform tofu terragrunt | @delete | apply | --destroy
terraform tofu terragrunt | @deploy | apply
pulumi railway | @deploy | up
npm pnpm yarn bun cargo poetry uv flit hatch pdm deno vsce lerna changeset | @deploy | publish npm/publish
npm cargo gem | @delete | unpublish yank
twine | @deploy | upload
gem | @deploy | push
dotnet | @deploy | nuget/push
vercel | @deploy | . deploy redeploy promote rollback
vercel | @delete | rm remove
fly flyctl netlify firebase wrangler serverless sls cdk sam eb kamal cap | @deploy | deploy publish launch */deploy
fly flyctl heroku | @restart | restart */restart ps:restart
fly flyctl heroku | @delete | destroy */destroy apps:destroy
aws gcloud az gsutil | @delete | rm rb */rm */rb */delete* */terminate* */*/delete
aws gcloud az | @deploy | deploy/create* */deploy */*/deploy */update-function-code */update-service */create-stack */update-stack
aws gcloud az | @restart | */reboot* */restart* */stop* */*/restart */*/stop
ansible-playbook goreleaser semantic-release | @deploy
systemctl supervisorctl pm2 launchctl | @restart | restart stop reload kill try-restart reload-or-restart reboot poweroff halt kickstart unload bootout delete
service rc-service | @restart | */restart */stop */reload */force-reload
brew | @restart | services/restart services/stop
nginx | @restart | | -s
reboot shutdown poweroff halt kill pkill killall | @restart
ssh nc ncat netcat socat telnet ftp | @send
";

/// Programs whose operands name tasks, so that `make deploy` is judged by the task's name.
const TASK_RUNNERS: &str =
    "make gmake just task rake mage invoke gradle gradlew mvn mvnw mix npm pnpm yarn bun turbo nx";
const DRY_RUNS: &str = "--dry-run --dryrun --just-print --help";

const READ_VERBS: &str =
    "get list read search find fetch query describe view show check count lookup preview validate download watch";
/// Verbs after which a noun such as `post` or `deploy` is only the object.
const OTHER_VERBS: &str = "create add update edit set write cancel";

impl Group {
    pub const ALL: [Self; 4] = [Self::Delete, Self::Send, Self::Deploy, Self::Restart];

    pub fn name(self) -> &'static str {
        match self {
            Self::Delete => "@delete",
            Self::Send => "@send",
            Self::Deploy => "@deploy",
            Self::Restart => "@restart",
        }
    }

    /// The groups of an MCP tool, by the verb in its name.
    pub fn of_tool(mcp_tool_name: &str) -> Vec<Self> {
        let words = name_words(mcp_tool_name.rsplit("__").next().unwrap_or(""));
        let is_verb = |word: &String| {
            lists(READ_VERBS, word)
                || lists(OTHER_VERBS, word)
                || Self::ALL.iter().any(|group| lists(group.verbs(), word))
        };
        let mut groups = Vec::new();
        for clause in words.split(|word| matches!(word.as_str(), "and" | "or")) {
            let Some(at) = clause.iter().position(is_verb) else {
                continue;
            };
            let (verb, objects) = (&clause[at], &clause[at + 1..]);
            // In `deploy_status` and `post_list` the first word is a noun.
            if objects.last().is_some_and(|last| lists("status logs list get", last))
                && objects.len() == 1
                && lists("deploy post release", verb)
            {
                continue;
            }
            groups.extend(Self::ALL.into_iter().filter(|group| {
                lists(group.verbs(), verb)
                    || (lists("create add", verb) && objects.iter().any(|object| lists(group.objects(), object)))
            }));
        }
        Self::ALL.into_iter().filter(|group| groups.contains(group)).collect()
    }

    fn verbs(self) -> &'static str {
        match self {
            Self::Delete => "delete remove destroy drop purge erase trash truncate wipe rm",
            Self::Send => "send post reply forward push upload notify submit tweet",
            Self::Deploy => "deploy redeploy publish release promote rollback",
            Self::Restart => "restart reboot stop kill shutdown terminate",
        }
    }

    /// Things that put a tool in this group when it creates them.
    fn objects(self) -> &'static str {
        match self {
            Self::Send => "comment message post reply issue pull pr",
            Self::Deploy => "deployment deploy release",
            Self::Delete | Self::Restart => "",
        }
    }
}

pub(super) fn of_command(name: &str, arguments: &[Value], verdict: &Verdict) -> Vec<Group> {
    if verdict.effect == Effect::Reads {
        return Vec::new();
    }
    let mut found = Vec::new();
    if verdict.effect == Effect::WritesRemote {
        found.push(Group::Send);
    }
    let command = [&[Value::literal(name)], arguments].concat();
    let script = checks::script_and_arguments(runners::innermost(&command));
    for layer in runners::layers(&command).chain(script) {
        let (name, arguments) = (runners::tool_name(&layer[0].text), &layer[1..]);
        let options = Options::parse(arguments, programs::valued_options(name));
        let has_short_dry_run = lists("make gmake just rsync", name)
            || (name == "git" && leads("clean push rm prune", &options.operand_texts()));
        if options.has(DRY_RUNS) || (has_short_dry_run && options.has("-n")) {
            return Vec::new();
        }
        found.extend(members(name, arguments, &options));
    }
    Group::ALL.into_iter().filter(|group| found.contains(group)).collect()
}

fn members(name: &str, arguments: &[Value], options: &Options) -> Vec<Group> {
    let operands = options.operand_texts();
    let operands = &operands[usize::from(operands.first().is_some_and(|word| word.starts_with('+')))..];
    let mut groups: Vec<Group> = rows(MEMBERS, name)
        .filter(|[_, verbs, needed]| {
            (verbs.is_empty() || leads(verbs, operands)) && (needed.is_empty() || options.has(needed))
        })
        .filter_map(|[group, ..]| Group::ALL.into_iter().find(|known| known.name() == group))
        .collect();
    let has_word = |list: &str| arguments.iter().any(|word| lists(list, &word.text));
    let deletes = match name {
        "find" | "gfind" => has_word("-delete"),
        "git" => operands.first() == Some(&"push") && operands.iter().any(|word| word.starts_with(':')),
        "curl" | "gh" | "wget" | "http" | "xh" => has_word("DELETE -XDELETE --request=DELETE --method=DELETE"),
        _ => false,
    };
    groups.extend(deletes.then_some(Group::Delete));
    let tasks = match operands {
        _ if !lists(TASK_RUNNERS, name) => &[],
        ["run" | "run-script", task, ..] => std::slice::from_ref(task),
        _ if lists("npm pnpm yarn bun", name) => operands.get(..1).unwrap_or(&[]),
        _ => operands,
    };
    let is_script = covers("*.sh *.bash *.py *.js *.mjs *.ts *.rb *.ps1 deploy publish release restart", name);
    for task in tasks.iter().filter(|task| !task.contains('=')).chain(is_script.then_some(&name)) {
        let words = name_words(task);
        let is_named = |verbs: &str| words.iter().any(|word| lists(verbs, word));
        if !is_named("test tests check lint dry status build notes logs") {
            // `make release` is an optimised build, and `publishToMavenLocal` stays on this machine.
            let releases = task.split('.').next() == Some("release") && !lists("make gmake", name);
            let publishes = is_named("publish") && !is_named("local");
            groups.extend((is_named("deploy redeploy") || publishes || releases).then_some(Group::Deploy));
            groups.extend(is_named("restart").then_some(Group::Restart));
        }
    }
    groups
}

/// The lower-case words of a name in snake, kebab or camel case.
fn name_words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut was_lower = false;
    for c in name.chars().take(256) {
        if c.is_uppercase() && was_lower {
            spaced.push(' ');
        }
        spaced.push(if c.is_alphanumeric() { c.to_ascii_lowercase() } else { ' ' });
        was_lower = c.is_lowercase();
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}
