// Node loads this at its start when agnt runs a project's tests. It has the runners write their
// results beside this file and run only the test files that agnt asks for. In a copy they go on after a failure.
"use strict";

const fs = require("fs");
const path = require("path");
const threads = require("worker_threads");

const { files, checkout, copy, variables } = JSON.parse(fs.readFileSync(path.join(__dirname, "settings.json"), "utf8"));
const filePatterns = files.map((file) => file.replace(/[^\w-]/g, "."));
const script = process.argv[1] || "";
const given = process.argv.slice(2);
const results = path.join(__dirname, `${process.pid}-${threads.threadId}`);
// Tests may replace these.
const { closeSync, openSync, writeSync } = fs;
const { stringify } = JSON;

function record(file, names, outcome, message) {
  const line = { file, name: names.join(" > "), outcome, message: message ? String(message) : null };
  append(`${results}.jsonl`, `${stringify(line)}\n`);
}

function append(file, text) {
  try {
    const descriptor = openSync(file, "a");
    writeSync(descriptor, text);
    closeSync(descriptor);
  } catch {
    // A test without a name is better than one that fails for the probe's sake.
  }
}

function stopsEarly() {
  append(`${__dirname}/stops-early`, "");
}

/** Takes the probes out of the environment. A script may have changed a variable since, so only agnt's part goes. */
function engage() {
  append(`${__dirname}/engaged`, "");
  for (const { name, separator, added } of variables) {
    const value = process.env[name];
    const padded = separator + value + separator;
    if (value === added) delete process.env[name];
    else if (value) process.env[name] = padded.replace(separator + added + separator, separator).slice(1, -1);
  }
}

/** Returns the function to call once the runner is through. */
function expectEnd(runner) {
  const complain = () => writeSync(2, `\nagnt: ${runner} did not run to its end\n`);
  process.on("exit", complain);
  return () => process.off("exit", complain);
}

function has(...options) {
  return given.some((word) => options.some((option) => word.startsWith(option)));
}

/** In a copy, takes options off the command line, with the number or truth value that may follow one. */
function lift(...options) {
  if (!copy) return;
  for (let index = process.argv.length - 1; index >= 2; index--) {
    if (!options.includes(process.argv[index].split("=")[0])) continue;
    process.argv.splice(index, /^(\d+|true|false)$/.test(process.argv[index + 1]) ? 2 : 1);
  }
}

/** Whatever follows `--` is no option. */
function add(...words) {
  const dashes = process.argv.indexOf("--");
  process.argv.splice(dashes < 0 ? process.argv.length : dashes, 0, ...words);
}

function isWanted(file) {
  return files.length === 0 || files.includes(path.basename(file || ""));
}

function jest() {
  lift("--bail", "-b");
  const selection = files.length > 0 && !has("--runTestsByPath") ? [...filePatterns, "--passWithNoTests"] : [];
  const report = has("--json", "--outputFile") ? [] : ["--json", `--outputFile=${results}.report.json`];
  // First, since an option that takes a list would swallow what follows it.
  process.argv.splice(2, 0, ...selection, ...report, ...(copy ? ["--bail=0"] : []));
}

function configuresJunit() {
  const configs = fs.readdirSync(".").filter((name) => /^vite(st)?\..*\.[cm]?[jt]s$/.test(name));
  return configs.some((name) => fs.readFileSync(name, "utf8").includes("junit"));
}

/** A copy's packages are links into the checkout, and Vite serves no setup file from outside the project. */
function resolvePackagesInCopy() {
  const { realpathSync } = fs;
  function inCopy(file, options) {
    const real = realpathSync(file, options);
    // Node's own loader gives options, and would load a module twice if it had two paths.
    const isPackage = !options && real.startsWith(checkout + path.sep) && real.includes("node_modules");
    return isPackage ? copy + real.slice(checkout.length) : real;
  }
  fs.realpathSync = Object.assign(inCopy, realpathSync);
  require("module").syncBuiltinESMExports();
}

function vitest() {
  if (["list", "bench", "init"].includes(given[0])) return;
  if (copy) resolvePackagesInCopy();
  lift("--bail");
  add(...(copy ? ["--bail=0"] : []), ...files);
  if (files.length > 0 && !has("--passWithNoTests")) add("--passWithNoTests");
  if (has("--outputFile", "--reporter=json") || given.includes("json")) return;
  // Reporters on the command line replace the configured ones, whose report the check may be reading.
  if (!has("--reporter") && configuresJunit()) return;
  if (!has("--reporter")) add("--reporter=default");
  add("--reporter=json", `--outputFile.json=${results}.report.json`);
}

function mocha() {
  process.argv.splice(2, 0, `--require=${__filename}`);
}

function suitesOf(suite) {
  return [suite, ...suite.suites.flatMap(suitesOf)];
}

let endMocha;
const mochaHooks = {
  beforeAll() {
    endMocha = expectEnd("Mocha");
    const suites = suitesOf(this.test.parent);
    if (copy) suites.forEach((suite) => suite.bail(false));
    else if (suites.some((suite) => suite.bail())) stopsEarly();
  },
  beforeEach() {
    if (!isWanted(this.currentTest.file)) this.skip();
  },
  afterEach() {
    const test = this.currentTest;
    record(test.file, test.titlePath(), { passed: "pass", failed: "fail" }[test.state] || "skip", test.err?.message);
  },
  afterAll() {
    endMocha?.();
    for (const test of suitesOf(this.test.parent).flatMap((suite) => suite.tests)) {
      if (test.isPending()) record(test.file, test.titlePath(), "skip");
    }
  },
};

/** `node --test` gives each file a process, which serializes its events for the reporters. Those leave out the file. */
function nodeTestFile() {
  if (!isWanted(script)) process.exit(0);
  const serializer = require("v8").DefaultSerializer.prototype;
  const { writeValue } = serializer;
  const open = [];
  serializer.writeValue = function (event) {
    if (event?.type === "test:start") open[event.data.nesting] = { name: event.data.name, members: [] };
    if (event?.type === "test:pass" || event?.type === "test:fail") nodeResult(open, event);
    return writeValue.call(this, event);
  };
}

function nodeResult(open, { type, data }) {
  const isSkipped = Boolean(data.skip || data.todo);
  const outcome = isSkipped ? "skip" : type.slice("test:".length);
  const members = open[data.nesting]?.members ?? [];
  open[data.nesting - 1]?.members.push(outcome);
  const isTest = members.length === 0 && (isSkipped || data.details?.type !== "suite");
  if (!isTest && (outcome !== "fail" || members.includes("fail"))) return;
  record(script, [...open.slice(0, data.nesting).map((group) => group.name), data.name], outcome);
}

/** Each file has a worker thread, which sends its results to this one. */
function ava() {
  lift("--fail-fast");
  if (copy) add("--no-fail-fast");
  threads.Worker = class Worker extends threads.Worker {
    constructor(program, options) {
      super(program, options);
      const file = options?.workerData?.options?.file;
      if (file) this.on("message", (message) => avaResult(file, message?.ava ?? {}));
    }
  };
  require("module").syncBuiltinESMExports();
}

function avaResult(file, event) {
  if (event.type === "test-failed") record(file, [event.title], "fail", avaMessage(event.err ?? {}));
  if (event.type === "test-passed") record(file, [event.title], event.knownFailing ? "skip" : "pass");
  if (event.type === "selected-test" && (event.skip || event.todo)) record(file, [event.title], "skip");
}

function avaMessage({ message, formattedDetails = [] }) {
  const details = formattedDetails.flatMap(({ label, formatted }) => [label, formatted]);
  return (details.length > 0 ? details.join(" ") : String(message)).replace(/\s+/g, " ");
}

function jasmine() {
  // In parallel, a helper may add no reporter.
  if (has("--parallel") || ["init", "examples", "enumerate", "help", "version"].includes(given[0])) return;
  lift("--fail-fast");
  add(`--helper=${path.join(__dirname, "jasmine.cjs").replaceAll("\\", "/")}`);
}

function playwright() {
  lift("-x", "--max-failures");
  const selection = files.length > 0 ? [...filePatterns, "--pass-with-no-tests"] : [];
  process.argv.splice(3, 0, ...selection, ...(copy ? ["--max-failures=0"] : []));
  process.env.PW_TEST_REPORTER ??= path.join(__dirname, "playwright.cjs");
}

/** Its output names the tests. */
function readFromOutput() {}

function runner() {
  if (process.env.NODE_TEST_CONTEXT) return nodeTestFile;
  if (process.execArgv.some((word) => word.endsWith("test-isolation=none"))) return readFromOutput;
  if (/(playwright|@playwright.test.cli\.js)$/.test(script)) return given[0] === "test" && playwright;
  if (/\bava.entrypoints.cli\.m?js$/.test(script)) return ava;
  const runners = new Map(Object.entries({ ava, jasmine, jest, vitest, mocha, _mocha: mocha, tape: readFromOutput }));
  return runners.get(path.basename(script).replace(/\.[cm]?js$/, ""));
}

module.exports = { copy, expectEnd, mochaHooks, record, stopsEarly };

// Runners would otherwise watch for changes, or write the snapshots that they are to compare.
process.env.CI ??= "true";

// A launcher left them off PATH, where a version manager's shim would have taken them for the real programs.
if (process.env.AGNT_LAUNCHERS) {
  process.env.PATH = process.env.AGNT_LAUNCHERS + path.delimiter + process.env.PATH;
  delete process.env.AGNT_LAUNCHERS;
}

// A runner may load this file again in a process of its own, once the probes have left the environment.
if (threads.isMainThread && process.env.NODE_OPTIONS?.includes(path.basename(__dirname)) && runner()) {
  engage();
  runner()();
}
