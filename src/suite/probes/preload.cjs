// Node loads this at its start when agnt runs a project's tests. It has Jest, Vitest and Mocha write
// their results beside this file, and runs only the test files that agnt asks for.
"use strict";

const fs = require("fs");
const path = require("path");

const { files } = JSON.parse(fs.readFileSync(path.join(__dirname, "settings.json"), "utf8"));
const script = path.basename(process.argv[1] || "");
const given = process.argv.slice(2);
const report = path.join(__dirname, `${process.pid}.report.json`);

function has(...options) {
  return given.some((word) => options.some((option) => word.startsWith(option)));
}

function isWanted(file) {
  return files.length === 0 || files.includes(path.basename(file || ""));
}

function jest() {
  if (has("--json", "--outputFile")) return;
  const patterns = files.map((file) => file.replace(/[^\w-]/g, "."));
  const selection = files.length > 0 ? [...patterns, "--passWithNoTests"] : [];
  // First, since an option that takes a list would swallow what follows it.
  process.argv.splice(2, 0, ...selection, "--json", `--outputFile=${report}`);
}

function vitest() {
  if (has("--outputFile", "--reporter=json") || given.includes("json")) return;
  if (!has("--reporter")) process.argv.push("--reporter=default");
  process.argv.push("--reporter=json", `--outputFile.json=${report}`, ...files);
  if (files.length > 0 && !has("--passWithNoTests")) process.argv.push("--passWithNoTests");
}

exports.mochaHooks = {
  beforeEach() {
    if (!isWanted(this.currentTest.file)) this.skip();
  },
  afterEach() {
    const test = this.currentTest;
    const outcome = { passed: "pass", failed: "fail" }[test.state] || "skip";
    const line = { file: test.file, name: test.titlePath().join(" > "), outcome, message: test.err && test.err.message };
    fs.appendFileSync(path.join(__dirname, `${process.pid}.jsonl`), `${JSON.stringify(line)}\n`);
  },
};

if (require("worker_threads").isMainThread) {
  const program = script.replace(/\.[cm]?js$/, "");
  if (program === "jest") jest();
  if (program === "vitest") vitest();
  if (program === "mocha" || program === "_mocha") process.argv.splice(2, 0, `--require=${__filename}`);
  // `node --test` gives each file a process. What a test itself starts has the mark already.
  if (process.env.NODE_TEST_CONTEXT && !process.env.AGNT_IN_TEST && files.length > 0) {
    if (!isWanted(script)) process.exit(0);
    process.env.AGNT_IN_TEST = "1";
  }
}
