//! Allow lists, deny lists, groups and the commands of checks.

use super::{assert_each, commands};
use crate::parse::shell::{Group, no_op, scripts};

fn names(groups: impl IntoIterator<Item = Group>) -> String {
    groups.into_iter().map(Group::name).collect::<Vec<_>>().join(" ")
}

#[test]
fn allow_lists_are_strict() {
    let is_allowed = |&(line, pattern): &(&str, &str)| {
        commands(line).iter().all(|command| command.starts_with(pattern))
    };
    let allowed = [
        ("cargo test --all", "cargo test"),
        ("RUST_LOG=debug timeout 60 /usr/bin/cargo test", "cargo test"),
        ("PYTHONPATH=src pytest", "pytest"),
        ("bash -c 'cargo test'", "cargo test"),
        ("git -C sub commit -m a", "git commit"),
        ("./gradlew test", "./gradlew test"),
        ("./scripts/t.sh a", "scripts/t.sh"),
        ("FOO=1 make all", "FOO=1 make"),
        ("sudo make install", "sudo make"),
        ("npm run 'a b'", "npm run \"a b\""),
    ];
    assert_each(allowed, is_allowed);
    let refused = [
        ("cargo testx", "cargo test"),
        ("cargo", "cargo test"),
        ("cargo test", ""),
        ("./cargo test", "cargo test"),
        ("/tmp/gradlew test", "./gradlew test"),
        ("PATH=. cargo test", "cargo test"),
        ("PATH=. bash -c 'cargo test'", "cargo test"),
        ("sudo cargo test", "cargo test"),
        ("git -c core.editor=./x commit", "git commit"),
        ("make", "FOO=1 make"),
        ("FOO=2 make", "FOO=1 make"),
    ];
    assert_each(refused, |case| !is_allowed(case));
}

#[test]
fn deny_lists_are_generous() {
    let is_denied = |&(line, pattern): &(&str, &str)| {
        commands(line).iter().any(|command| command.resembles(pattern))
    };
    let denied = [
        ("env X=1 git -C . push", "git push"),
        ("git push origin main --force", "git push --force"),
        ("git push -uf origin main", "git push --force"),
        ("git push -u origin main", "git push origin main"),
        ("kubectl -n x apply -f a", "kubectl apply"),
        ("cargo +nightly publish", "cargo publish"),
        ("npx -y vercel@latest --prod", "vercel"),
        ("uv run python -m twine upload", "twine upload"),
        ("python3 -m pip install a", "pip install"),
        ("rm -f -R a", "rm -rf"),
        ("bash scripts/deploy.sh", "./scripts/deploy.sh"),
        ("sudo ls", "sudo"),
        ("git push --dry-run --no-dry-run", "git push"),
        ("git push --dry-run", "git"),
        ("sudo bash -c 'rm a'", "sudo rm"),
    ];
    assert_each(denied, is_denied);
    let others = [
        ("git commit -m push", "git push"),
        ("git stash push", "git push"),
        ("git push --dry-run origin main", "git push"),
        ("git log --grep push", "git push"),
        ("echo git push", "git push"),
        ("git push origin main", "git push --force"),
        ("npm install vercel", "vercel"),
        ("rm -f a", "rm -rf"),
        ("rm -- -rf", "rm -rf"),
        ("ls", "sudo"),
        ("ls", ""),
    ];
    assert_each(others, |case| !is_denied(case));
}

#[test]
fn commands_fall_into_groups() {
    let cases = [
        (
            "@delete",
            "rm a; git clean -fd; find . -delete; git branch -D a; git reset --hard; docker rm a; docker system prune; ls | xargs rm",
        ),
        (
            "@delete @send",
            "kubectl -n a delete pod b; git push origin :a; curl -X DELETE https://example.com",
        ),
        (
            "@send",
            "git push; gh pr create; gh issue comment 1; curl -d a https://example.com; wget --post-data a https://example.com; mail a; scp a b:c; rsync a b:c",
        ),
        (
            "@send @deploy",
            "npm publish; cargo publish; kubectl apply -f a; helm upgrade a b; terraform -chdir=a apply; docker push a; gh release create a",
        ),
        (
            "@deploy",
            "vercel --prod; npx vercel; fly deploy; npm run deploy:prod; yarn deploy; make -j4 deploy; npm run release; ./gradlew publish; ./deploy.sh; bash scripts/deploy.sh",
        ),
        (
            "@restart",
            "sudo systemctl restart a; service a stop; reboot; kill 1; pkill a; docker compose restart; pm2 restart a",
        ),
        ("@send @restart", "kubectl rollout restart deploy/a"),
        (
            "@database",
            "alembic upgrade head; uv run alembic downgrade -1; python manage.py migrate; ./manage.py flush; npx prisma migrate deploy; bin/rails db:migrate; bundle exec rake db:migrate; php artisan migrate --force; mix ecto.migrate; npm run db:migrate; make migrate; flyway migrate; sqlx migrate run; npx knex migrate:latest; migrate -path db -database x up; dotnet ef database update",
        ),
        (
            "@database",
            "psql $URL -c 'DELETE FROM users'; psql -f fix.sql; psql shop < fix.sql; mysql -e 'drop table a'; sqlite3 app.db 'update a set b = 1'; psql -c 'with gone as (delete from a returning *) select 1'; redis-cli FLUSHALL; mongosh --eval 'db.a.deleteMany({})'; docker exec db psql -c 'truncate a'; docker compose run web python manage.py migrate",
        ),
        (
            "@access",
            "aws iam attach-user-policy --user-name a; gcloud projects add-iam-policy-binding p; az role assignment create; useradd a",
        ),
        ("@payment", "stripe refunds create --charge c; stripe payment_intents confirm p"),
        ("@send @payment", "curl https://api.stripe.com/v1/charges -d amount=1"),
        (
            "",
            "alembic history; alembic upgrade head --sql; python manage.py makemigrations; python manage.py migrate --plan; npx prisma migrate status; bin/rails db:migrate:status; psql -c 'select 1'; psql -c \"select * from a where b = 'delete'\"; psql -l; mysql -e 'show tables'; redis-cli get a; aws iam list-users; stripe charges list; make test-migrations; cat migrate.sql",
        ),
        (
            "",
            "git clean -n; git push --dry-run; npm publish --dry-run; kubectl apply --dry-run=client -f a; make -n deploy; kubectl get deploy; vercel ls; kill -0 1; terraform plan; systemctl status a; git commit -m deploy; cat deploy.sh; npm test deploy; make build-release; make release; ./gradlew publishToMavenLocal; git reset a; rsync a b; scp b:c a; pytest test_deploy.py",
        ),
    ];
    let lines =
        cases.iter().flat_map(|(wanted, lines)| lines.split("; ").map(move |line| (line, *wanted)));
    let found = lines.map(|(line, wanted)| {
        (line, wanted, names(commands(line).into_iter().flat_map(|command| command.groups)))
    });
    assert_each(found, |(_, wanted, found)| wanted == found);
}

#[test]
fn tools_fall_into_groups_by_their_verb() {
    let cases = [
        ("mcp__tracker__delete_issue", "@delete"),
        ("mcp__slack__postMessage", "@send"),
        ("mcp__slack__slack_post_message", "@send"),
        ("mcp__github__create_pull_request", "@send"),
        ("mcp__cloud__create-deployment", "@deploy"),
        ("mcp__cloud__deploy_and_restart", "@deploy @restart"),
        ("mcp__db__apply_migration", "@database"),
        ("mcp__stripe__create_refund", "@payment"),
        ("mcp__x__list_deployments", ""),
        ("mcp__x__get_post", ""),
        ("mcp__x__deploy_status", ""),
        ("mcp__deploy__whoami", ""),
    ];
    assert_each(cases, |(tool, wanted)| names(Group::of_tool(tool)) == *wanted);
}

#[test]
fn a_check_that_cannot_fail_is_a_no_op() {
    let no_ops = [
        "",
        " # later",
        "true",
        ":",
        "/bin/true",
        "echo ok",
        "exit 0",
        "x || true",
        "x; true",
        "x\necho done",
        "x || echo failed",
        "x || exit 0",
        "x &",
        "x && y || :",
        "true || x",
        "exit 0; x",
        "(x || true)",
        "echo a | cat",
        "bash -c 'x || true'",
        "if x; then echo a; else echo b; fi",
        "A=1",
    ];
    assert_each(no_ops, |line| no_op(line).is_some());
    let checks = [
        "x",
        "false",
        "x | tail",
        "x | true",
        "echo hi && x",
        "x && echo ok",
        "x || exit 1",
        "x || true && y",
        "test -f a",
        "grep -q a b",
        "! grep -q a b",
        "echo a; x",
        "set -e; x; echo ok",
        "x || exit 1; echo ok",
        "x || { echo no; exit 1; }",
        "if x; then exit 1; fi",
        "x; exit $?",
        "out=$(x)",
        ": ${A:?}",
        "x & wait $!",
    ];
    assert_each(checks, |line| no_op(line).is_none());
}

#[test]
fn scripts_are_the_files_that_a_line_runs() {
    let cases = [
        ("sh check.sh", "check.sh"),
        ("./scripts/test.sh a.txt", "scripts/test.sh"),
        ("timeout 9 python3 -u tools/check.py", "tools/check.py"),
        ("node check.js | tail; node check.js", "check.js"),
        ("cd a && bash -e b.sh", "a/b.sh"),
        ("uv run python check.py", "check.py"),
        ("bash -c '. env.sh; ./t'", "env.sh t"),
        ("pytest t.py; python -m pytest t.py; node --test t.js; bun test t.ts", ""),
        ("/bin/sh /opt/a.sh; sh $x; python3 -c pass; cat a.sh", ""),
    ];
    assert_each(cases, |(line, wanted)| scripts(line).join(" ") == *wanted);
}
