use super::{Known, in_settings, is_in_file};
use crate::report::text::clip;

fn mask(text: &str) -> String {
    Known::default().mask(text)
}

#[test]
fn a_secret_is_masked_and_its_surroundings_stay() {
    let github = format!("ghp_{}", "a1".repeat(18));
    let cases = [
        ("curl -H 'Authorization: Bearer §' https://a.test", "opensesame"),
        (r#"{"Authorization": "Basic §"}"#, "dXNlcjpwYXNz"),
        ("psql postgres://app:§@db.test/shop", "p@ss"),
        ("deploy --token § --yes", "abc"),
        ("deploy --api-key=§", "letmein"),
        ("login --password '§' now", "two words"),
        ("DEPLOY_TOKEN=§ make deploy", "swordfish"),
        ("GET https://a.test/v?x=1&access_token=§&y=2", "zzz"),
        ("curl -s -u admin:§ https://a.test", "hunter"),
        ("mysql -u root -p§ shop", "hunter"),
        ("Use the key §.", "9f8e7d6c5b4a3210"),
        ("The API key is `§`, for staging", "k7Qx92LmZp41"),
        ("the password is §", "hunter2"),
        ("password = \"§\"", "correct-horse"),
        ("X-Api-Key: §", "opensesame"),
        ("S3_SECRET=§", "swordfish"),
        ("SECRET_KEY = '§'", "django-insecure-x!z#q@abc"),
        ("use § for it", &github),
        ("with §", "sk-ant-api03-madeUpForATest"),
        ("id §", "AKIAIOSFODNN7EXAMPLE"),
        (
            "-----BEGIN RSA PRIVATE KEY-----\n§\n-----END RSA PRIVATE KEY-----",
            "MIIEowIBAAKCAQEAmadeUp\nabcd",
        ),
    ];
    for (text, secret) in cases {
        assert_eq!(mask(&text.replace('§', secret)), text.replace('§', "[masked]"));
    }
}

#[test]
fn ordinary_text_and_code_stay_as_they_are() {
    for text in [
        "Add a --token flag, and read --password-stdin",
        "curl -H \"Authorization: Bearer $TOKEN\" https://user@a.test:8080/x",
        "token = read_token_v2(path); key = hashlib.sha256(x)",
        "the cache key is computed once; password: required",
        "test_key_rotation fails: KeyError: 'user_id'",
        "API_KEY=os.getenv('API_KEY')",
        "task-management-overview and risk-assessment-2024",
        "http://localhost:3000/users/@me",
        "deploy --token [masked]",
        "password=args.password2, API_KEY=settings.api_key; cache_key = user_2024_total",
        "if line.startswith(\"-----BEGIN RSA PRIVATE KEY-----\"):\n    return read(line)",
    ] {
        assert_eq!(mask(text), text);
    }
}

#[test]
fn a_key_from_the_request_is_masked_where_it_is_repeated() {
    let mut known = Known::default();
    known.learn("The key is k7Qx92LmZp41");
    assert_eq!(known.mask("I put k7Qx92LmZp41 in place"), "I put [masked] in place");
}

#[test]
fn the_longest_of_secrets_that_begin_alike_is_masked() {
    let mut known = Known::default();
    ["pässword-1", "pässword-1-é", "pässword-1-long"]
        .into_iter()
        .for_each(|secret| known.add(secret));
    assert_eq!(
        known.mask("pässword-1-long pässword-1-ü pässword-2"),
        "[masked] [masked]-ü pässword-2"
    );
}

#[test]
fn a_secret_that_is_cut_short_is_masked_wherever_the_cut_falls() {
    let lines = [
        "psql postgres://app:zqzq-plain-words@db.test/shop",
        "deploy --password zqzq-plain-words --yes",
        "deploy zqzq-known-value now",
    ];
    for line in lines {
        for length in 0..line.len() {
            let mut known = Known::default();
            known.add("zqzq-known-value");
            let masked = known.mask(&clip(line, length));
            assert!(!masked.contains("zqzq"), "{masked}");
        }
    }
}

#[test]
fn a_settings_file_gives_its_secrets_and_not_its_settings() {
    let text = "PORT=3000\nSORT_KEY=status\nNODE_ENV=development\nAPI_URL=https://api.example.com/v2\nPOSTGRES_PASSWORD=postgres\n\
        DATA=/var/lib/application-data\nAPP_NAME=\"My Little Shop Front\"\nKEY_FILE=./keys/a.pem\nTOKEN=${OTHER_TOKEN}\n\
        export DB_PASS='two words' # ours\nSTRIPE=k7Qx92LmZp41 # live\r\nDATABASE_URL=\"postgres://app:sw@rdfish@db/shop\"\n\
        MAIL=correct-horse-battery\n  \"client_secret\": \"opensesame\",\nHOOK=https://a.test/in/9f8e7d6c5b4a3210";
    let secrets = [
        "two words",
        "k7Qx92LmZp41",
        "sw@rdfish",
        "correct-horse-battery",
        "opensesame",
        "https://a.test/in/9f8e7d6c5b4a3210",
    ];
    assert_eq!(in_settings(text), secrets);
}

#[test]
fn files_for_secrets_are_known_by_name() {
    for path in [
        ".env",
        "deploy/prod.env",
        ".envrc",
        ".env.local",
        ".dev.vars",
        "a/secrets.yml",
        "x.tfvars",
        "id_rsa",
    ] {
        assert!(is_in_file(path), "{path}");
    }
    for path in [
        ".env.example",
        "sample.env",
        "src/env.rs",
        "vite.env.d.ts",
        "src/secrets.py",
        "id_rsa.pub",
    ] {
        assert!(!is_in_file(path), "{path}");
    }
}
