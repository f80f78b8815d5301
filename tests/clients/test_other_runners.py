"""The `tests` check on the live runners of Ruby, PHP, Elixir, C++, Java and Go, and on AVA, Jasmine and Playwright."""

from collections.abc import Callable
from dataclasses import dataclass, field

import pytest
from rig import toolchains
from rig.project import Project, given
from rig.steps import begin, begin_steps

Files = dict[str, str]


def nothing(_project: Project) -> None:
    """The runner is one of the system's programs."""


@dataclass
class Runner:
    command: str
    # The same command, asked to stop at the first failure.
    hasty_command: str
    # In the text of the code, PRICE stands for what it returns. In that of the tests, TESTS stands for them.
    code: tuple[str, str]
    suite: tuple[str, str]
    # NAME asserts that the price is EXPECTED.
    test: str
    skipped_test: str
    prefix: str = ""
    files: Files = field(default_factory=dict)
    set_up: Callable[[Project], None] = nothing

    def code_with(self, price: int) -> Files:
        return {self.code[0]: self.code[1].replace("PRICE", str(price))}

    def suite_with(self, **prices: int) -> Files:
        tests = [self.test.replace("NAME", name).replace("EXPECTED", str(price)) for name, price in prices.items()]
        return {self.suite[0]: self.suite[1].replace("TESTS", "\n".join([*tests, self.skipped_test]))}


def install_node_runners(project: Project) -> None:
    toolchains.provide_npm(project)
    project.succeed("cp", "-a", given("MORE_RUNNERS", "node_modules"), ".")


RUBY = ("lib/price.rb", "def price\n  PRICE\nend\n")
SCRIPT = ("price.js", "exports.price = () => PRICE;\n")
PACKAGE = {"package.json": "{}\n", ".gitignore": "node_modules/\ntest-results/\n"}
C_CODE = ("price.h", "inline int price() { return PRICE; }\n")
RAKEFILE = 'require "rake/testtask"\nRake::TestTask.new { |task| task.pattern = "test/*_test.rb" }\n'
MIX_PROJECT = 'defmodule Shop.Mix do\n  use Mix.Project\n  def project, do: [app: :shop, version: "0.1.0"]\nend\n'
CMAKE = "cmake_minimum_required(VERSION 3.20)\nproject(shop NONE)\nenable_testing()\ninclude(tests/price.cmake)\n"
GTEST = "g++ tests/price_test.cc -lgtest -lgtest_main -o price_test && ./price_test"

RUNNERS = {
    "rspec": Runner(
        "rspec",
        "rspec --fail-fast",
        RUBY,
        ("spec/price_spec.rb", 'require "price"\nRSpec.describe "price" do\nTESTS\nend\n'),
        'it "NAME" do\n  expect(price).to eq EXPECTED\nend',
        'xit "is slow" do\nend',
    ),
    "minitest": Runner(
        "rake test",
        "rake test",
        RUBY,
        (
            "test/price_test.rb",
            'require "minitest/autorun"\nrequire "price"\nclass PriceTest < Minitest::Test\nTESTS\nend\n',
        ),
        "def test_NAME\n  assert_equal EXPECTED, price\nend",
        "def test_slow\n  skip\nend",
        prefix="test_",
        files={"Rakefile": RAKEFILE},
    ),
    "phpunit": Runner(
        "phpunit tests",
        "phpunit --stop-on-failure tests",
        ("price.php", "<?php\nfunction price() { return PRICE; }\n"),
        (
            "tests/PriceTest.php",
            "<?php\nrequire 'price.php';\nclass PriceTest extends PHPUnit\\Framework\\TestCase {\nTESTS\n}\n",
        ),
        "function test_NAME() { $this->assertSame(EXPECTED, price()); }",
        "function test_slow() { $this->markTestSkipped(); }",
        prefix="test_",
        files={".gitignore": ".phpunit.result.cache\n"},
    ),
    "exunit": Runner(
        "mix test",
        "mix test --max-failures 1",
        ("lib/price.ex", "defmodule Price do\n  def price, do: PRICE\nend\n"),
        ("test/price_test.exs", "defmodule PriceTest do\nuse ExUnit.Case\nTESTS\nend\n"),
        'test "NAME", do: assert(Price.price() == EXPECTED)',
        '@tag :skip\ntest "is slow", do: :ok',
        files={"mix.exs": MIX_PROJECT, "test/test_helper.exs": "ExUnit.start()\n", ".gitignore": "_build/\n"},
    ),
    "gtest": Runner(
        GTEST,
        f"{GTEST} --gtest_fail_fast",
        C_CODE,
        ("tests/price_test.cc", '#include <gtest/gtest.h>\n#include "../price.h"\nTESTS\n'),
        "TEST(Price, NAME) { EXPECT_EQ(price(), EXPECTED); }",
        "TEST(Price, slow) { GTEST_SKIP(); }",
        files={".gitignore": "/price_test\n"},
    ),
    "ctest": Runner(
        "cmake -B build && ctest --test-dir build",
        "cmake -B build && ctest --test-dir build --stop-on-failure",
        ("price.txt", "PRICE\n"),
        ("tests/price.cmake", "TESTS\n"),
        "add_test(NAME grep EXPECTED ${CMAKE_SOURCE_DIR}/price.txt)",
        "add_test(slow false)\nset_tests_properties(slow PROPERTIES DISABLED ON)",
        files={"CMakeLists.txt": CMAKE, ".gitignore": "/build\n"},
    ),
    "gotestsum": Runner(
        "gotestsum",
        "gotestsum -- -failfast",
        ("price.go", "package shop\n\nfunc Price() int { return PRICE }\n"),
        ("price_test.go", 'package shop\n\nimport "testing"\n\nTESTS\n'),
        'func Test_NAME(t *testing.T) {\n\tif Price() != EXPECTED {\n\t\tt.Error("wrong")\n\t}\n}',
        "func Test_slow(t *testing.T) { t.Skip() }",
        prefix="Test_",
        files={"go.mod": "module example.com/shop\n\ngo 1.22\n"},
        set_up=toolchains.provide_go,
    ),
    "ava": Runner(
        "npm exec ava",
        "npm exec ava -- --fail-fast --serial",
        SCRIPT,
        ("test/price.js", 'const test = require("ava");\nconst { price } = require("../price.js");\nTESTS\n'),
        'test("NAME", (t) => t.is(price(), EXPECTED));',
        'test.skip("is slow", () => {});',
        files=PACKAGE,
        set_up=install_node_runners,
    ),
    "jasmine": Runner(
        "npm exec jasmine spec/price.spec.js",
        "npm exec jasmine -- --fail-fast spec/price.spec.js",
        SCRIPT,
        ("spec/price.spec.js", 'const { price } = require("../price.js");\ndescribe("price", () => {\nTESTS\n});\n'),
        'it("NAME", () => expect(price()).toBe(EXPECTED));',
        'xit("is slow", () => {});',
        files=PACKAGE,
        set_up=install_node_runners,
    ),
    "playwright": Runner(
        "npm exec playwright test",
        "npm exec playwright -- test -x",
        SCRIPT,
        (
            "tests/price.spec.js",
            'const { test, expect } = require("@playwright/test");\nconst { price } = require("../price.js");\nTESTS\n',
        ),
        'test("NAME", () => expect(price()).toBe(EXPECTED));',
        'test.skip("is slow", () => {});',
        files=PACKAGE,
        set_up=install_node_runners,
    ),
}

GRADLE = {
    ".gitignore": "/build\n/.gradle\n",
    "settings.gradle": "",
    "build.gradle": 'apply plugin: "java"\n'
    'dependencies { testImplementation files("/usr/share/java/junit4.jar", "/usr/share/java/hamcrest.jar") }\n',
    "src/test/java/PriceTest.java": "public class PriceTest { @org.junit.Test public void adds() {} }\n",
}


@pytest.mark.parametrize("runner", RUNNERS.values(), ids=RUNNERS)
def test_known_failures_are_excused_only_if_the_command_goes_on_after_them(project: Project, runner: Runner) -> None:
    project.git("rm", "-r", "--quiet", "src", "test")
    project.write(runner.files | runner.code_with(2) | runner.suite_with(alpha=3, beta=3, gamma=2, omega=2))
    runner.set_up(project)
    known = [f"{runner.prefix}alpha", f"{runner.prefix}beta"]
    if runner.hasty_command != runner.command:
        project.gate({"tests": runner.hasty_command, "known_failures": known})
        assert project.check()["outcome"] == "failed"
    project.gate({"tests": runner.command, "known_failures": known})
    evidence = project.check()
    assert (evidence["outcome"], evidence["summary"]) == ("passed", "2 tests passed, 1 skipped")


@pytest.mark.parametrize("runner", RUNNERS.values(), ids=RUNNERS)
def test_a_test_is_found_by_its_name_in_the_project_and_in_a_copy(project: Project, runner: Runner) -> None:
    files = runner.files | runner.code_with(1) | runner.suite_with(alpha=1)
    begin_steps(project, files, runner.set_up, runner.command, {"Raise the price": f"{runner.prefix}alpha"})
    project.write(runner.code_with(2) | runner.suite_with(alpha=2))
    answer = project.run("agnt", "check", "--json").stdout
    assert "alpha passes now, and failed on the starting code" in answer
    assert project.git("ls-files", "--others", "--exclude-standard", "--", ":!.agnt") == ""


@pytest.mark.parametrize("runner", RUNNERS.values(), ids=RUNNERS)
def test_a_rewritten_test_and_a_deleted_one_are_found_by_running_the_old_ones(project: Project, runner: Runner) -> None:
    files = runner.files | runner.code_with(1) | runner.suite_with(alpha=2, beta=1, gamma=3)
    begin(project, files, runner.set_up, [{"tests": runner.command}], "Tidy the shop")
    project.write(runner.suite_with(alpha=1, beta=1))
    deleted, rewritten = project.check()["missing"]
    assert "gamma` no longer runs; it failed before this run" in deleted
    assert "alpha` is green only because the tests changed" in rewritten


def test_composers_loader_leads_to_the_copy_however_large_its_packages_are(project: Project) -> None:
    runner = RUNNERS["phpunit"]
    loader = {
        "composer.json": "{}",
        ".gitignore": "/vendor\n.phpunit.result.cache\n",
        "vendor/autoload.php": "<?php require __DIR__ . '/composer/files.php';",
        "vendor/composer/files.php": "<?php require dirname(__DIR__, 2) . '/price.php';",
    } | {f"vendor/acme/large/{number}.php": "" for number in range(5001)}

    def suite(price: int) -> Files:
        return {
            path: text.replace("price.php", "vendor/autoload.php")
            for path, text in runner.suite_with(alpha=price).items()
        }

    begin(project, loader | runner.code_with(1) | suite(1), nothing, [{"tests": runner.command}], "Raise the price")
    project.write(runner.code_with(2) | suite(2))
    assert project.check()["missing"][0].startswith("behaviour changed: `PriceTest.test_alpha`")


def test_gradle_passes_again_when_its_task_is_up_to_date(project: Project) -> None:
    project.provide("gradle", given("GRADLE_BIN", "gradle"))
    # Java finds the home folder without the environment.
    project.environment["GRADLE_USER_HOME"] = str(project.scratch / "gradle")
    project.write(GRADLE)
    project.gate({"tests": "gradle --no-daemon test"})
    assert project.check()["summary"] == "1 test passed"
    project.write({"README.md": "A change that no task reads.\n"})
    assert project.check()["summary"] == "1 test passed"
    assert any(":test UP-TO-DATE" in log.read_text() for log in project.root.glob(".agnt/**/*.log"))
