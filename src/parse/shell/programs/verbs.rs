//! Programs with verbs: package managers, `gh`, containers, clouds, and `agnt` itself.

use super::Call;
use crate::parse::shell::command::Effect;
use crate::parse::shell::options::Options;
use crate::parse::shell::runners;
use crate::parse::shell::table::{leads, lists, rows};
use crate::parse::shell::value::Value;

/// program | options with a value | other options that may stand before the verb
///
/// After any other option, what looks like the verb may be that option's value.
const OPTIONS: &str = "
npm | -w --workspace --prefix --registry --loglevel --depth | -g -s --global --silent --json --workspaces
pnpm | -F -C --filter --dir --depth | -r -g -w -s --recursive --global --silent
yarn bun | --cwd --filter | -s --silent
cargo | -p -Z -e -i --package --manifest-path --color --format-version | -q -v --quiet --locked --offline --frozen
pip pip3 | -r --log --report --python | -q -v --quiet --disable-pip-version-check --no-cache-dir
uv poetry | -C --directory --project | -q --quiet
go make gmake | -C -f -j=
just | -f -d --justfile
jj | -R -r -m -b -c -f -t -T -n --repository --at-op --at-operation --color --config --config-file --revision --revisions --message --bookmark --branch --change --named --remote --from --to --template --limit
gh glab | -R --repo -b -t -m --body --title --json -q --jq
docker podman docker-compose | -H -f -p --context --host --file --project-name --profile --env-file --output
kubectl oc helm | -n -l -o -f -c --namespace --context --kube-context --kubeconfig --selector | -A --all-namespaces
terraform tofu terragrunt | -c=
aws | --profile --region --output --query --endpoint-url | --no-cli-pager
gcloud az | --project --format --subscription
systemctl | -t -p -H --type --state | -q -a -l --user --no-pager --failed --all
vercel | -t -S --token --scope
redis-cli | -h -p -n -a -u | --raw
agnt | -o --output --workflow --state
";

/// program | effect | verbs | options that make the verb something else, and so opaque
///
/// The first row that fits counts. A verb is a path of operands, `*` is any text, and `.` is the
/// end. Verbs without a row are opaque.
const VERBS: &str = "
agnt | opaque | state/reset
agnt | reads | . state check claim explain validate doctor graph report runs restore verify start statusline help
npm pnpm | project | audit/fix pkg/set pkg/delete pkg/fix
npm pnpm | reads | ls list ll la view info show outdated why explain search root prefix bin whoami ping help audit licenses query config/get config/list config/ls get pkg/get run/. run-script/. version/. dist-tag/ls | --fix
yarn | reads | list info why outdated audit licenses/list workspaces/list workspaces/info config/get config/list bin versions npm/info
bun | reads | pm/ls outdated why
npm pnpm yarn bun | remote | publish unpublish deprecate npm/publish
npm pnpm yarn bun | project | install i ci add remove rm uninstall un update up upgrade dedupe prune link unlink init version pack rebuild
yarn | project | .
cargo | reads | tree metadata version search info pkgid locate-project verify-project read-manifest help | --config -Z
cargo | project | add remove rm update new init clean vendor generate-lockfile fix install uninstall fetch
cargo | remote | publish yank
rustup | reads | show which toolchain/list target/list component/list override/list
pip pip3 | reads | list show freeze check help inspect debug index/versions config/list config/get cache/dir cache/info cache/list | --log --log-file --local-log --python
pip pip3 pipx | project | install uninstall download wheel upgrade
pipx | reads | list
uv | reads | pip/list pip/show pip/freeze pip/check pip/tree tree python/list python/find tool/list cache/dir help version/. | --bump --python
uv | project | add remove sync lock venv init pip/install pip/uninstall pip/sync pip/compile
poetry pdm | reads | show list check search env/info env/list about version/.
poetry pdm pipenv | project | add remove install uninstall update lock sync init new
uv poetry pdm twine gem | remote | publish upload push
pipenv | reads | graph
conda mamba micromamba | reads | list info search env/list
conda mamba micromamba | project | install create remove update
pyenv rbenv nvm asdf fnm | reads | version versions which ls list current
go | reads | version env list doc help mod/graph mod/why mod/verify
go | project | get mod/tidy mod/init mod/edit mod/vendor mod/download work/init work/use work/sync
gem | reads | list info search which contents environment env outdated
bundle composer | reads | list show info outdated why licenses validate
gem bundle composer | project | install uninstall update add require remove lock
dotnet | reads | list/package list/reference sln/list
dotnet | project | add remove new restore format
brew | reads | list ls info search outdated deps leaves config services/list
apt | reads | list show search policy depends rdepends
brew apt apt-get dnf yum apk | project | install add remove uninstall purge upgrade update autoremove
ruff | reads | rule config linter version
gh glab | reads | status version help search */list */ls */view */status pr/diff pr/checks mr/diff run/watch config/get variable/get ruleset/check repo/*/list project/item-list project/field-list
gh glab | project | pr/checkout mr/checkout co repo/clone run/download release/download gist/clone
gh glab | remote | pr issue mr release repo run workflow gist label secret variable cache project ssh-key gpg-key
docker podman | reads | ps images inspect logs version info top port stats history diff events search */ls */list */inspect container/logs image/history system/df system/info context/show compose/ps compose/logs compose/config compose/images compose/top compose/version buildx/version | -o --output --bootstrap
docker-compose | reads | ps logs config images top version | -o --output
docker podman | remote | push image/push compose/push
kubectl oc | reads | get describe logs top explain version api-resources api-versions events diff cluster-info/. config/view config/current-context config/get-* auth/can-i auth/whoami rollout/status rollout/history | --kubeconfig --profile-output --cache-dir
kubectl oc | remote | apply create delete replace patch edit set scale label annotate expose run rollout drain cordon uncordon taint
helm | reads | list ls status get history show search version env lint template repo/list | --output-dir --post-renderer --dependency-update --kubeconfig
helm | remote | install upgrade uninstall delete rollback push
terraform tofu | reads | version show output providers/. graph state/list state/show workspace/list workspace/show
terraform tofu | remote | apply destroy import
aws | opaque | s3api/get-object*
aws | reads | s3/ls */describe-* */list-* sts/get-caller-identity logs/tail configure/list
aws | remote | s3/rm s3/rb s3/mb */put-* */create-* */delete-* */update-* */send-* */publish */terminate-*
gcloud az | reads | version */list */describe */show */*/list */*/describe */*/show
systemctl | reads | . status show cat is-* list-*
service | reads | */status
pm2 supervisorctl launchctl | reads | list ls status show describe logs
vercel fly flyctl netlify | reads | ls list logs inspect status whoami
redis-cli | reads | ping PING info INFO get GET keys KEYS ttl TTL type TYPE dbsize DBSIZE hgetall HGETALL | --eval --rdb
bd br | reads | ready list show blocked stats status search count stale info version prime dep/tree dep/list label/list
openspec | reads | list show validate status instructions spec/list spec/show spec/validate change/list change/show change/validate
task-master | reads | list show next validate-dependencies
backlog | reads | task/list task/view search overview
mise | reads | ls list current which where version tasks/. tasks/ls tasks/info
openssl | reads | version
ip | reads | a/. addr/. r/. route/. link/. addr/show route/show link/show
";

/// program | options that, with nothing else, make it only report
const INQUIRIES: &str = "
cargo just | -l --list --summary
dotnet | --info --list-sdks --list-runtimes
brew | --prefix
dpkg | -l -L -s -S --list --listfiles --status --search --print-architecture
rustc | --print
crontab | -l
node | -c --check
";

pub fn valued_options(name: &str) -> &'static str {
    rows(OPTIONS, name).next().map_or("", |[valued]| valued)
}

/// A program's operands, without the values of its options.
pub fn operands<'a>(name: &str, arguments: &'a [Value]) -> Vec<&'a str> {
    Options::parse(runners::without_toolchain(arguments), valued_options(name)).operand_texts()
}

pub fn effect(call: &mut Call) -> Option<Effect> {
    let has_toolchain = call.name == "cargo"
        && call.arguments.first().is_some_and(|word| word.text.starts_with('+'));
    let arguments = &call.arguments[usize::from(has_toolchain)..];
    let [valued, plain] = rows(OPTIONS, call.name).next().unwrap_or(["", ""]);
    let options = Options::parse(arguments, valued);
    let operands = options.operand_texts();
    if rows(INQUIRIES, call.name)
        .any(|[inquiries]| options.has(inquiries) && options.has_only(inquiries))
        && (operands.is_empty()
            || lists("dpkg node brew", call.name)
            || (call.name == "rustc" && operands.len() == 1))
    {
        return Some(Effect::Reads);
    }
    let [effect, _, dangers] =
        rows(VERBS, call.name).find(|[_, verbs, _]| leads(verbs, &operands))?;
    if call.name == "agnt" {
        call.outputs(&options.values("-o --output"));
    }
    let is_verb_certain = operands.is_empty()
        || Options::leading(arguments, valued).0.has_only(&format!("{valued} {plain}"));
    Some(match effect {
        "reads"
            if is_verb_certain && !options.may_have(dangers) && !is_disguised(call, &operands) =>
        {
            Effect::Reads
        }
        "project" => Effect::WritesProject,
        "remote" if !options.has("--dry-run") => Effect::WritesRemote,
        _ => Effect::Opaque,
    })
}

/// Exceptions that the tables cannot state.
fn is_disguised(call: &Call, operands: &[&str]) -> bool {
    let has = |names: &str| {
        call.arguments.iter().any(|word| lists(names, word.text.split('=').next().unwrap_or("")))
    };
    match (call.name, operands) {
        ("agnt", ["state", ..]) => call.arguments.iter().any(|word| word.is_unknown()),
        ("go", ["env", ..]) => has("-w -u --w --u"),
        ("go", _) => has("-toolexec -export -mod -modfile -http"),
        // What follows these is the name of an image or an alias, and no verb.
        ("docker" | "podman", [verb, "ls" | "list" | "inspect", ..]) => !lists(
            "container image volume network context compose buildx service stack node manifest \
             plugin secret config logs inspect",
            verb,
        ),
        ("gh" | "glab", [noun, _, ..]) => {
            !lists(
                "pr mr issue repo run workflow release gist label secret variable cache project \
                 auth alias config extension ruleset search org ssh-key gpg-key help ci",
                noun,
            ) || (*noun == "repo"
                && lists("create delete fork clone rename edit archive sync", operands[1]))
        }
        ("gcloud" | "az", _) => {
            operands.iter().any(|word| lists("create delete deploy update set ssh cp rm", word))
        }
        _ => false,
    }
}
