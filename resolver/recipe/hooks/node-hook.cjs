// @ts-check
// Loaded into every Node process of a proof: makes Jest, Vitest and Mocha leave a report.
"use strict";
const { EventEmitter } = require("node:events");
const fs = require("node:fs");
const path = require("node:path");

/** @typedef {{file?: string, type: string, title: string, parent?: MochaTest, fullTitle(): string}} MochaTest */
/** @typedef {{suites: MochaSuite[], bail(on: boolean): unknown}} MochaSuite */

/**
 * Adds options ahead of any "--".
 * @param {string[]} options
 * @returns {void}
 */
function addOptions(...options) {
  const end = process.argv.indexOf("--");
  process.argv.splice(end < 0 ? process.argv.length : end, 0, ...options);
}

/**
 * Jest reads its options at once, and may run the tests in this process. They must not see ours.
 * @param {string[]} options
 * @returns {void}
 */
function lendOptions(...options) {
  const own = [...process.argv];
  addOptions(...options);
  process.nextTick(() => process.argv.splice(0, Infinity, ...own));
}

/**
 * Takes away the option that stops at the first failure.
 * @returns {void}
 */
function dropBail() {
  const at = process.argv.findIndex((option) => /^(-b|--bail(=.*)?)$/.test(option));
  if (at >= 0) process.argv.splice(at, /^\d+$/.test(process.argv[at + 1] ?? "") ? 2 : 1);
}

/**
 * Ends with status 0 if the report names a failure, so that the rest of the command runs too.
 * @param {string} report
 * @returns {void}
 */
function goOnAfterFailures(report) {
  const { existsSync, readFileSync } = fs;
  const emit = process.emit;
  /** @type {(this: NodeJS.Process, event: string, ...values: unknown[]) => unknown} */
  function emitAndSucceed(event, ...values) {
    const heard = Reflect.apply(emit, this, [event, ...values]);
    if (event === "exit" && existsSync(report) && readFileSync(report, "utf8").includes('"status":"failed"')) {
      process.exitCode = 0;
    }
    return heard;
  }
  Object.assign(process, { emit: emitAndSucceed });
}

/**
 * @param {MochaSuite} suite
 * @returns {void}
 */
function neverBail(suite) {
  suite.bail(false);
  suite.suites.forEach(neverBail);
}

/**
 * Before its fourth release, Mocha has no titlePath.
 * @param {MochaTest} test
 * @returns {string[]}
 */
function titles(test) {
  return test.parent ? [...titles(test.parent), test.title] : [];
}

/**
 * Mocha takes one reporter only, so this listens beside the repository's.
 * @param {string} report
 * @returns {void}
 */
function listenToMocha(report) {
  /** @type {Map<string | symbol, string>} */
  const statuses = new Map([["pass", "passed"], ["fail", "failed"], ["pending", "skipped"]]);
  const { appendFileSync } = fs;
  const emit = EventEmitter.prototype.emit;
  EventEmitter.prototype.emit = function (event, ...values) {
    const [test, error] = /** @type {[MochaTest | undefined, Error | undefined]} */ (values);
    if (event === "start" && "grep" in this && "suite" in this) neverBail(/** @type {MochaSuite} */ (this.suite));
    if (statuses.has(event) && "grep" in this && typeof test?.fullTitle === "function") {
      delete process.env.RESOLVER_PROOF;
      const output = String(error?.stack ?? error ?? "").slice(0, 20000);
      const record = { file: test.file, titles: titles(test), status: statuses.get(event), output };
      appendFileSync(report, JSON.stringify(record) + "\n");
    }
    return emit.call(this, event, ...values);
  };
}

const proof = process.env.RESOLVER_PROOF;
if (proof) {
  const script = process.argv[1] ?? "";
  const program = path.basename(script).replace(/\.[cm]?js$/, "");
  const report = `${proof}/reports/${process.pid}-${Date.now()}`;
  const writesReport = process.argv.some((option) => option.startsWith("--outputFile"));
  if (process.execArgv.includes("--test")) {
    // Yarn and tsx go around the stand-in, and reporters cannot be added this late.
    const options = [...process.execArgv, ...process.argv.slice(1)];
    delete process.env.RESOLVER_PROOF;
    process.exit(require("node:child_process").spawnSync(`${proof}/bin/node`, options, { stdio: "inherit" }).status ?? 1);
  } else if ((program === "jest" || script.endsWith("react-scripts/scripts/test.js")) && !writesReport) {
    dropBail();
    lendOptions("--bail=0", "--json", `--outputFile=${report}.jest`);
    goOnAfterFailures(`${report}.jest`);
    delete process.env.RESOLVER_PROOF;
  } else if (program === "vitest" && !writesReport) {
    dropBail();
    addOptions("--bail=0", "--reporter=default", "--reporter=json", `--outputFile.json=${report}.jest`);
    goOnAfterFailures(`${report}.jest`);
    delete process.env.RESOLVER_PROOF;
  } else if (program === "mocha" || program === "_mocha" || script.includes("/mocha/lib/cli/")) {
    listenToMocha(`${report}.records`);
    goOnAfterFailures(`${report}.records`);
  } else if (!process.env.PATH?.startsWith(`${proof}/bin:`)) {
    // A package manager's scripts must meet the stand-ins too.
    process.env.PATH = `${proof}/bin:${process.env.PATH}`;
  }
}
