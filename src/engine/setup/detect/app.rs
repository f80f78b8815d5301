//! The commands that may start a package's app on `$PORT`. Only trying one shows whether it does.

use super::ecosystem::Ecosystem;
use super::packages::{Package, lies_in};
use super::{Finder, python, usual};
use crate::parse::code::paths::is_test_path;
use crate::parse::patterns::pattern;

const MOST_FILES_READ: usize = 200;

#[derive(Default)]
pub struct App {
    /// The best first.
    pub commands: Vec<String>,
    /// A framework's own server for pages.
    pub is_front_end: bool,
}

pub fn find(finder: &Finder, package: &Package) -> App {
    match package.ecosystem {
        Ecosystem::JavaScript => of_scripts(finder, package),
        Ecosystem::Python => App { commands: of_python(finder, package), is_front_end: false },
        _ => App::default(),
    }
}

fn of_scripts(finder: &Finder, package: &Package) -> App {
    let manager = usual::manager(package);
    let manifest = package.package_json();
    let dependencies = &manifest["dependencies"];
    // There Vite only serves the scripts of another server's pages.
    if pattern!(r"laravel-vite-plugin|vite-plugin-r(?:uby|ails)").is_match(&manifest.to_string()) {
        return App::default();
    }
    let has_server = ["express", "fastify", "koa", "hono", "@nestjs/core"]
        .iter()
        .any(|name| dependencies[name].is_string());
    let takes_port = pattern!(
        r"(?:^|&& |\S+=\S+ )(?:vite(?: dev| serve)?(?:$| -)|(?:next|nux[ti]|astro|react-router) dev\b|next$|(?:ng|vue-cli-service|webpack) serve\b",
        r"|remix vite:dev\b)[^&|;]*$",
    );
    let mut of_frameworks = Vec::new();
    let mut others = Vec::new();
    for name in ["dev", "start:dev", "develop", "start", "serve"] {
        let Some(script) = package.script(name) else {
            continue;
        };
        let call = format!("{manager} run {name}");
        let reach = finder.reach(&call, &package.dir);
        if !reach.stays_local()
            || reach.running().any(|line| pattern!(r"\b(?:electron|tauri|expo)\b").is_match(line))
        {
            continue;
        }
        let serves = |line: &str| takes_port.is_match(line) || line.contains("react-scripts start");
        if takes_port.is_match(&script) {
            of_frameworks
                .push(format!("{call}{} --port $PORT", if manager == "npm" { " --" } else { "" }));
        } else if has_server || (!package.is_workspace() && reach.running().any(serves)) {
            others.push(call);
        }
    }
    // A watcher or a bundler beside the server only costs time.
    others.sort_by_key(|call| {
        !(has_server && call.ends_with(" start") && runs_the_source(finder, package, call))
    });
    App { is_front_end: !of_frameworks.is_empty(), commands: [of_frameworks, others].concat() }
}

fn runs_the_source(finder: &Finder, package: &Package, call: &str) -> bool {
    let reach = finder.reach(call, &package.dir);
    let has_a_build = package.script("build").is_some();
    !has_a_build
        && !reach.running().any(|line| pattern!(r"\b(?:dist|build)/|production").is_match(line))
}

fn of_python(finder: &Finder, package: &Package) -> Vec<String> {
    let spelled = |line: &str| python::launched(package, line);
    if package.read("manage.py").is_some_and(|text| text.contains("django")) {
        // The copy's database may lack the migrations that the run has written.
        let with_migrations = |manage: &String| {
            format!("{manage} migrate --noinput && {manage} runserver --noreload $PORT")
        };
        return spelled("python manage.py").iter().map(with_migrations).collect();
    }
    let is_entry =
        pattern!(r"(?:^|/)(?:app|main|server|run|api|web|wsgi|asgi|application|__init__)\.py$");
    let is_own = |path: &str| {
        !is_test_path(path)
            && !pattern!(r"(?:^|/)(?:examples?|docs?|docs_src)/").is_match(path)
            && !finder.all.iter().any(|inner| package.holds(inner) && lies_in(path, &inner.dir))
    };
    let mut entries: Vec<&String> =
        package.files().filter(|path| is_entry.is_match(path) && is_own(path)).collect();
    entries.sort_by_key(|path| {
        (path.matches('/').count(), !path.ends_with("sgi.py"), path.ends_with("__init__.py"))
    });
    let lines = entries.into_iter().take(MOST_FILES_READ).filter_map(|path| {
        server_line(package.relative(path), &finder.project.read(path)?, package)
    });
    let can_start = |command: &String| {
        finder.reach(command, &package.dir).choice(None).missing_program.is_none()
    };
    lines.take(2).filter_map(|line| spelled(&line).into_iter().find(can_start)).collect()
}

fn server_line(file: &str, text: &str, package: &Package) -> Option<String> {
    let module = file
        .trim_start_matches("src/")
        .trim_end_matches(".py")
        .trim_end_matches("/__init__")
        .replace('/', ".");
    let made =
        pattern!(r"(?m)^(\w+)(?:: \w+)? = (?:\w+\.)?(Flask|FastAPI|create_app|get_application)\(")
            .captures(text);
    let has_factory = text.contains("def create_app(") && text.contains("Flask(");
    let uses_fastapi = python::settings(package).to_lowercase().contains("fastapi");
    let folder = if file.starts_with("src/") { "src" } else { "." };
    match made {
        Some(made) if &made[2] == "FastAPI" || (&made[2] != "Flask" && uses_fastapi) => Some(
            format!("python -m uvicorn {module}:{} --app-dir {folder} --port $PORT", &made[1])
                .replace(" --app-dir .", ""),
        ),
        _ if made.is_some() || has_factory => {
            Some(format!("python -m flask --app {module} run --port $PORT"))
        }
        _ => None,
    }
}
