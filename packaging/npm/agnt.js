#!/usr/bin/env node
// Starts the binary in this platform's package. npm puts only the top package's programs on PATH.
"use strict";

const { spawn } = require("node:child_process");

const name = `agnt-workflow-${process.platform}-${process.arch}`;

function fail(why) {
  const message = `agnt: ${why}. Install agnt-workflow again with its optional dependencies, or install ${name}.`;
  // A hook that fails makes some hosts refuse every tool.
  if (process.argv[2] === "hook") {
    console.log(JSON.stringify({ systemMessage: `${message} Until then NOTHING IS ENFORCED OR VERIFIED.` }));
  } else {
    console.error(message);
    process.exitCode = 1;
  }
}

function main() {
  let program;
  try {
    program = require.resolve(`${name}/bin/agnt${process.platform === "win32" ? ".exe" : ""}`);
  } catch {
    return fail("the binary for this platform is missing");
  }
  const child = spawn(program, process.argv.slice(2), { stdio: "inherit" });
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
    // On Windows the console tells the child itself, and `kill` would end it with no time to clean up.
    process.on(signal, () => process.platform === "win32" || child.kill(signal));
  }
  child.on("error", (error) => fail(error.message));
  child.on("exit", (code, signal) => {
    process.exitCode = code ?? 1;
    if (signal) {
      process.removeAllListeners(signal);
      process.kill(process.pid, signal);
    }
  });
}

main();
