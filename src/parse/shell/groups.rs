//! The groups, such as `@delete` and `@deploy`, and the commands in each.

use super::command::Effect;
use super::options::Options;
use super::programs::{self, Verdict};
use super::table::{covers, leads, lists, rows};
use super::value::Value;
use super::{databases, runners};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Group {
    Delete,
    Send,
    Deploy,
    Restart,
    /// Migrations, and SQL that is not known to only read.
    Database,
    /// Users, roles, keys and permissions.
    Access,
    Payment,
}

/// program | group | verbs, or none for all | options of which one must be given
///
/// Whatever has [`Effect::WritesRemote`] is in `@send` without a row.
const MEMBERS: &str = "
rm rmdir unlink shred srm trash trash-put rimraf dropdb | @delete
git | @delete | clean rm prune stash/drop stash/clear worktree/remove worktree/prune reflog/expire reflog/delete remote/remove remote/rm
git | @delete | branch tag update-ref push | -d -D --delete --prune --mirror
git | @delete | reset | --hard
jj | @delete | abandon bookmark/delete b/delete tag/delete op/abandon operation/abandon git/remote/remove
jj | @delete | git/push | --deleted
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
createdb dropdb pg_restore mongorestore mongoimport mysqlimport | @database
alembic | @database | upgrade downgrade stamp
flask | @database | db/upgrade db/downgrade db/stamp
manage.py django-admin django | @database | migrate flush loaddata dbshell
prisma | @database | migrate/dev migrate/deploy migrate/reset migrate/resolve db/push db/seed db/execute
drizzle-kit | @database | push* migrate drop
knex sequelize sequelize-cli typeorm artisan console | @database | migrate migrate:latest migrate:up migrate:down migrate:rollback migrate:fresh migrate:refresh migrate:reset migration:run migration:revert schema:sync schema:drop seed:run db:* doctrine:migrations:migrate
rails | @database | db:migrate db:migrate:up db:migrate:down db:migrate:redo db:migrate:reset db:rollback db:drop* db:reset db:seed* db:setup db:prepare db:schema:load
flyway liquibase | @database | migrate clean undo repair update* rollback* drop-all dropAll
dbmate goose | @database | up* down* drop redo reset rollback force goto migrate */*/up */*/down
sqlx diesel | @database | migrate/run migrate/revert migration/run migration/revert migration/redo database/*
atlas supabase | @database | migrate/apply schema/apply db/push db/reset migration/up
dotnet | @database | ef/database
createuser dropuser useradd userdel usermod adduser deluser passwd chpasswd visudo | @access
aws | @access | iam sso-admin identitystore organizations */put-bucket-policy */put-bucket-acl */add-permission kms/create-grant */authorize-security-group*
gcloud gsutil | @access | iam acl */*-iam-policy-binding */*/*-iam-policy-binding */set-iam-policy */*/set-iam-policy
az | @access | role ad
kubectl oc | @access | create/role* create/clusterrole* create/serviceaccount create/token adm/policy
gh glab | @access | secret/set secret/delete ssh-key/add ssh-key/delete repo/deploy-key/add
vault | @access | policy/write policy/delete token/create token/revoke auth/enable
stripe paypal braintree | @payment
";

/// Programs whose operands name tasks, so that `make deploy` is judged by the task's name.
pub(super) const TASK_RUNNERS: &str =
    "make gmake just task rake mage invoke gradle gradlew mvn mvnw mix npm pnpm yarn bun turbo nx";
const DRY_RUNS: &str = "--dry-run --dryrun --just-print --help";

/// Verbs of the programs above that only show something.
const SHOWING: &str =
    "get* list* describe* show* retrieve search simulate* help version logs listen";
const PAYMENT_HOSTS: [&str; 6] = [
    "api.stripe.com",
    "paypal.com",
    "braintreegateway.com",
    "adyen.com",
    "connect.squareup.com",
    "api.paddle.com",
];

impl Group {
    pub const ALL: [Self; 7] = [
        Self::Delete,
        Self::Send,
        Self::Deploy,
        Self::Restart,
        Self::Database,
        Self::Access,
        Self::Payment,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Delete => "@delete",
            Self::Send => "@send",
            Self::Deploy => "@deploy",
            Self::Restart => "@restart",
            Self::Database => "@database",
            Self::Access => "@access",
            Self::Payment => "@payment",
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
    let innermost = runners::innermost(&command);
    for layer in runners::layers(&command).chain(runners::script_and_arguments(innermost)) {
        let name = runners::tool_name(&layer[0].text);
        let arguments = &layer[1..];
        let options = Options::parse(arguments, programs::valued_options(name));
        let has_short_dry_run = lists("make gmake just rsync", name)
            || (name == "git" && leads("clean push rm prune", &options.operand_texts()));
        if options.has(DRY_RUNS) || (has_short_dry_run && options.has("-n")) {
            return Vec::new();
        }
        found.extend(members(name, arguments, &options));
    }
    let touches_data =
        databases::may_write(innermost) || runners::in_container(innermost).any(changes_database);
    found.extend(touches_data.then_some(Group::Database));
    let names_payments = |word: &Value| PAYMENT_HOSTS.iter().any(|host| word.text.contains(host));
    found.extend(
        (verdict.effect == Effect::WritesRemote && arguments.iter().any(names_payments))
            .then_some(Group::Payment),
    );
    Group::ALL.into_iter().filter(|group| found.contains(group)).collect()
}

fn changes_database(command: &[Value]) -> bool {
    let command = runners::script_and_arguments(command).unwrap_or(command);
    let name = runners::tool_name(&command[0].text);
    let arguments = &command[1..];
    // Alone, such a word is more likely the name of an image.
    !arguments.is_empty()
        && (databases::may_write(command)
            || members(name, arguments, &Options::parse(arguments, "")).contains(&Group::Database))
}

fn members(name: &str, arguments: &[Value], options: &Options) -> Vec<Group> {
    let operands = options.operand_texts();
    let operands =
        &operands[usize::from(operands.first().is_some_and(|word| word.starts_with('+')))..];
    let mut groups: Vec<Group> = rows(MEMBERS, name)
        .filter(|[_, verbs, needed]| {
            (verbs.is_empty() || leads(verbs, operands))
                && (needed.is_empty() || options.has(needed))
        })
        .filter_map(|[group, ..]| Group::ALL.into_iter().find(|known| known.name() == group))
        .collect();
    let only_shows = operands.iter().take(4).any(|word| covers(SHOWING, word));
    groups.retain(|group| match group {
        Group::Database => !options.has("--plan --check --sql --pretend --create-only"),
        Group::Access | Group::Payment => !only_shows,
        _ => true,
    });
    let has_word = |list: &str| arguments.iter().any(|word| lists(list, &word.text));
    let deletes = match name {
        "find" | "gfind" => has_word("-delete"),
        "git" => {
            operands.first() == Some(&"push") && operands.iter().any(|word| word.starts_with(':'))
        }
        "curl" | "gh" | "wget" | "http" | "xh" => {
            has_word("DELETE -XDELETE --request=DELETE --method=DELETE")
        }
        _ => false,
    };
    groups.extend(deletes.then_some(Group::Delete));
    groups.extend(
        (name == "migrate" && has_word("up down drop force goto")).then_some(Group::Database),
    );
    let tasks = match operands {
        _ if !lists(TASK_RUNNERS, name) => &[],
        ["run" | "run-script", task, ..] => std::slice::from_ref(task),
        _ if lists("npm pnpm yarn bun", name) => operands.get(..1).unwrap_or(&[]),
        _ => operands,
    };
    let is_script =
        covers("*.sh *.bash *.py *.js *.mjs *.ts *.rb *.ps1 deploy publish release restart", name);
    let tasks = tasks.iter().filter(|task| !task.contains('=')).chain(is_script.then_some(&name));
    groups.extend(tasks.flat_map(|task| of_task(task, name)));
    groups
}

/// The groups of a task or a script, by its name.
fn of_task(task: &str, runner: &str) -> Vec<Group> {
    let words = name_words(task);
    let is_named = |verbs: &str| words.iter().any(|word| lists(verbs, word));
    if is_named("test tests check lint dry status build notes logs") {
        return Vec::new();
    }
    // `make release` is an optimised build, and `publishToMavenLocal` stays on this machine.
    let deploys = is_named("deploy redeploy")
        || is_named("publish") && !is_named("local")
        || task.split('.').next() == Some("release") && !lists("make gmake", runner);
    let changes_data = is_named("migrate")
        || is_named("migration migrations") && is_named("run up down revert")
        || is_named("db ecto database") && is_named("push seed reset drop rollback setup up down");
    let groups = [
        deploys.then_some(Group::Deploy),
        is_named("restart").then_some(Group::Restart),
        (changes_data && !is_named("make generate new")).then_some(Group::Database),
    ];
    groups.into_iter().flatten().collect()
}

/// The lower-case words of a name in snake, kebab or camel case.
pub(super) fn name_words(name: &str) -> Vec<String> {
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
