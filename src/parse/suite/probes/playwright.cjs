// Playwright loads this as a further reporter when agnt runs a project's tests.
"use strict";

const { expectEnd, record } = require("./preload.cjs");

// The workers, which run the tests, start later.
delete process.env.PW_TEST_REPORTER;

module.exports = class Reporter {
  tests = [];

  printsToStdio() {
    return false;
  }

  onBegin(_config, suite) {
    this.tests = suite.allTests();
  }

  onError(error) {
    this.hasError ||= !/^(Error: )?No tests found/.test(error.message);
  }

  onEnd() {
    // When a file does not load, Playwright prints the error and no summary.
    if (this.hasError && this.tests.length === 0) expectEnd("Playwright");
    for (const test of this.tests.filter((test) => test.results.length > 0)) {
      const [, project, , ...titles] = test.titlePath();
      const outcome = { skipped: "skip", unexpected: "fail" }[test.outcome()] || "pass";
      const names = project ? [`[${project}]`, ...titles] : titles;
      record(test.location.file, names, outcome, test.results.at(-1).error?.message);
    }
  }
};
