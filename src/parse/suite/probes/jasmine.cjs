// Jasmine loads this as a helper when agnt runs a project's tests.
"use strict";

const { copy, expectEnd, record, stopsEarly } = require("./preload.cjs");

const groups = [];
const environment = globalThis.jasmine.getEnv();
if (copy) environment.configure({ stopOnSpecFailure: false });
environment.addReporter({
  jasmineStarted: () => void (environment.configuration().stopOnSpecFailure && stopsEarly()),
  suiteStarted: (suite) => void groups.push(suite.description),
  suiteDone: () => void groups.pop(),
  specDone(spec) {
    if (spec.status === "excluded") return;
    const outcome = { passed: "pass", failed: "fail" }[spec.status] || "skip";
    record(spec.filename, [...groups, spec.description], outcome, spec.failedExpectations[0]?.message);
  },
  jasmineDone: expectEnd("Jasmine"),
});
