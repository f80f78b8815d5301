"""Sets a project up for a real test runner, with no network."""

import hashlib
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

from rig.project import SOURCE, Project, given, installed


def provide_python(project: Project) -> None:
    project.environment["PATH"] = f"{Path(sys.executable).parent}:{project.environment['PATH']}"


def provide_uv(project: Project) -> None:
    project.provide("uv", Path(sys.executable).with_name("uv"))
    project.environment |= {
        "UV_OFFLINE": "1",
        "UV_NO_INDEX": "1",
        "UV_FIND_LINKS": str(given("WHEELS")),
        "UV_PYTHON": str(Path(sys.executable).resolve()),
    }


def install_editable(project: Project, environment: str | Path = ".venv") -> None:
    provide_uv(project)
    project.succeed("uv", "venv", environment)
    project.succeed("uv", "pip", "install", "--python", environment, "--editable", ".", "pytest")


def activate_outside(project: Project) -> None:
    environment = project.scratch / "environment"
    install_editable(project, environment)
    project.environment |= {"VIRTUAL_ENV": str(environment), "PATH": f"{environment}/bin:{project.environment['PATH']}"}


def sync_with_uv(project: Project) -> None:
    provide_uv(project)
    project.succeed("uv", "sync")


def provide_npm(project: Project) -> None:
    project.provide("npm", installed("npm"))
    project.environment["npm_config_update_notifier"] = "false"


def install_node_packages(project: Project) -> None:
    """Copies them, so that a write through a link would show in the project. Workspaces are linked as npm does it."""
    provide_npm(project)
    modules = project.root / "node_modules"
    project.succeed("sh", "-c", 'tar -C "$0" --exclude=bun --exclude=@oven -c node_modules | tar -x', given("RUNNERS"))
    for package in project.root.glob("packages/*"):
        (modules / "@shop").mkdir(exist_ok=True)
        (modules / "@shop" / package.name).symlink_to(f"../../packages/{package.name}")


def install_with_poetry(project: Project) -> None:
    """Poetry names the environment after the project's path. uv fills it, since Poetry would need an index."""
    project.provide("poetry", given("POETRY_BIN", "poetry"))
    provide_uv(project)
    project.succeed("poetry", "env", "use", Path(sys.executable).resolve())
    environment = project.succeed("poetry", "env", "info", "--path")
    project.succeed("uv", "pip", "install", "--python", environment, "--editable", ".", "pytest")


def take_locked_packages(project: Project, manager: str) -> None:
    project.provide(manager, given("NODE_MANAGERS_BIN", manager))
    prepared = given("NODE_STORES", manager)
    packages = json.loads((prepared / "package.json").read_text())["devDependencies"]
    project.write(
        {"package.json": json.dumps(json.loads(project.read("package.json")) | {"devDependencies": packages})}
    )
    project.write({lock.name: lock.read_text() for lock in prepared.glob("*lock*")})


def install_with_pnpm(project: Project) -> None:
    take_locked_packages(project, "pnpm")
    store = given("NODE_STORES", "pnpm-store")
    project.succeed("pnpm", "install", "--offline", "--store-dir", store, "--package-import-method", "copy")


def install_with_yarn(project: Project) -> None:
    """With its defaults: Plug'n'Play, and packages that stay in a cache outside the project."""
    take_locked_packages(project, "yarn")
    shutil.copytree(given("NODE_STORES", "yarn-store"), project.scratch / "home/.yarn/berry")
    project.write({".gitignore": ".yarn\n.pnp.*\nnode_modules\n"})
    project.environment |= {"YARN_ENABLE_NETWORK": "0", "YARN_ENABLE_TELEMETRY": "0"}
    project.succeed("yarn", "install")
    # Vite keeps its cache there, and uses it differently once it exists.
    (project.root / "node_modules").mkdir()


def provide_go(project: Project) -> None:
    project.provide("go", given("TOOLS_BIN", "go"))
    # The tests share a cache, since building the standard library takes longer than all the rest.
    project.environment |= {"CGO_ENABLED": "0", "GOCACHE": str(project.scratch.parent / "go-cache")}


def provide_cargo(project: Project) -> None:
    # The toolchain itself, since rustup's proxies would look for one in the scratch home.
    toolchain = subprocess.check_output(["rustc", "--print", "sysroot"], cwd=SOURCE, text=True).strip()
    project.environment["PATH"] = f"{toolchain}/bin:{project.environment['PATH']}"
    project.succeed("cargo", "generate-lockfile", "--offline")


def digests(project: Project) -> dict[str, str]:
    """Every file, link and folder of the project, ignored ones included."""
    found = {}
    for path in project.root.rglob("*"):
        name = path.relative_to(project.root)
        if name.parts[0] not in (".agnt", ".git"):
            found[str(name)] = digest(path)
    return found


def digest(path: Path) -> str:
    if path.is_symlink():
        return f"link to {path.readlink()}"
    if path.is_dir():
        return "folder"
    content = path.read_bytes()
    if path.name == "results.json":
        # Vitest notes how long its last run took, and the gate runs it in the project too.
        content = re.sub(rb'"duration":[\d.]+', b"", content)
    return hashlib.sha256(content).hexdigest()
