"""Real runners in confined trials: what they may reach, and what they are kept from."""

import sqlite3
import subprocess
import sys
from contextlib import closing

from rig import calculators, toolchains
from rig.project import Project, installed, wait_until
from rig.steps import ALSO_BEFORE, begin, begin_steps, findings, proven

PYTHON = calculators.python("calc")
MUL_AND_ZERO = {"Add multiplication": "test_mul", "Add powers": "test_zero"}
SERVER = """\
from http.server import BaseHTTPRequestHandler, HTTPServer


class Price(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"10")
"""
OWN_SERVER = """\
from threading import Thread
from urllib.request import urlopen

from shop import HTTPServer, Price


def test_price():
    server = HTTPServer(("127.0.0.1", 0), Price)
    Thread(target=server.serve_forever, daemon=True).start()
    assert urlopen(f"http://localhost:{server.server_port}").read() == b"12"
"""
DEV_SERVER = """\
from urllib.request import urlopen


def test_price():
    assert urlopen("http://127.0.0.1:8000/price.html").read() == b"12"
"""
WIPING = """\
import sqlite3


def test_starts_empty():
    with sqlite3.connect(DATABASE) as database:
        database.execute("create table if not exists orders (id)")
        database.execute("delete from orders")
        assert database.execute("select * from orders").fetchall() == []
"""


def test_trials_are_confined_on_this_machine(project: Project) -> None:
    """`cargo test` passes without confinement too, and then shows little of it."""
    project.gate({"tests": "node --test"})
    assert "cannot be confined" not in project.run("agnt", "doctor").stdout


def test_a_test_that_starts_its_own_server_proves_its_step(project: Project) -> None:
    start = {"shop.py": SERVER, ".gitignore": "__pycache__\n"}
    begin_steps(project, start, toolchains.provide_python, "python -m pytest", {"Raise the price": "test_price"})
    project.write({"shop.py": SERVER.replace("10", "12"), "test_shop.py": OWN_SERVER})
    assert findings(project, "python -m pytest") == [proven("test_price")]


def test_a_test_that_calls_the_dev_server_is_not_tried(project: Project) -> None:
    start = {"price.html": "10", ".gitignore": "__pycache__\n"}
    begin_steps(project, start, toolchains.provide_python, "python -m pytest", {"Raise the price": "test_price"})
    project.write({"price.html": "12", "test_shop.py": DEV_SERVER})
    server = subprocess.Popen([sys.executable, "-m", "http.server", "--bind", "127.0.0.1"], cwd=project.root, env={})
    try:
        wait_until(lambda: project.run("python", "-m", "pytest").returncode == 0)
        [(status, caveat)] = findings(project, "python -m pytest")
    finally:
        server.kill()
        server.wait()
    assert status == "seen"
    assert "could not be tried on the starting code" in caveat
    assert "kept from 127.0.0.1:8000" in caveat


def test_old_tests_leave_the_development_database_its_rows(project: Project) -> None:
    path = project.scratch / "home/development.db"
    with closing(sqlite3.connect(path)) as database:
        database.executescript("create table orders (id); insert into orders values (1)")
    start = {"test_orders.py": WIPING.replace("DATABASE", repr(str(path))), ".gitignore": "__pycache__\n"}
    begin(project, start, toolchains.provide_python, [{"tests": "python -m pytest"}], "Spare the database")
    project.write({"test_orders.py": WIPING.replace("DATABASE", '":memory:"')})
    project.stop()
    assert "readonly database" in "".join(log.read_text() for log in project.root.glob(".agnt/**/*.copy.log"))
    with closing(sqlite3.connect(path)) as database:
        assert database.execute("select * from orders").fetchall() == [(1,)]


def with_one_large_file_not_downloaded(project: Project) -> None:
    toolchains.provide_python(project)
    project.provide("git-lfs", installed("git-lfs"))
    project.git("lfs", "install")
    project.git("lfs", "track", "*.bin")
    project.git("remote", "add", "origin", "http://127.0.0.1:9/shop")
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'a' * 64}\nsize 9\n"
    project.write({"far.bin": pointer, "near.bin": "weights"})


def test_a_large_file_that_was_never_downloaded_costs_no_proof(project: Project) -> None:
    begin_steps(project, PYTHON.start, with_one_large_file_not_downloaded, "python -m pytest", MUL_AND_ZERO)
    project.write(PYTHON.end | {"tests/conftest.py": 'assert open("near.bin").read() == "weights"\n'})
    assert findings(project, "python -m pytest") == [proven("test_mul"), ALSO_BEFORE]
