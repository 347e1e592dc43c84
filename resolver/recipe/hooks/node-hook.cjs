// @ts-check
// Loaded into every Node process of a proof: makes its test runners leave a report.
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
  const at = process.argv.findIndex((option) => /^(-b|--bail(=.*)?|--fail-fast)$/.test(option));
  if (at >= 0) process.argv.splice(at, /^\d+$/.test(process.argv[at + 1] ?? "") ? 2 : 1);
}

/**
 * Ends with status 0 if the report names a failure, so that the rest of the command runs too.
 * @param {string} report
 * @param {RegExp} failure
 * @returns {void}
 */
function goOnAfterFailures(report, failure = /"status": ?"(failed|broken)"/) {
  const { existsSync, readFileSync } = fs;
  const { emit, exit } = process;
  const named = () => existsSync(report) && failure.test(readFileSync(report, "utf8"));
  /** @type {(this: NodeJS.Process, event: string, ...values: unknown[]) => unknown} */
  function emitAndSucceed(event, ...values) {
    if (event !== "exit") return Reflect.apply(emit, this, [event, ...values]);
    // A listener may end the process itself.
    process.exit = (status) => exit.call(process, named() ? 0 : status);
    const heard = Reflect.apply(emit, this, [event, ...values]);
    if (named()) process.exitCode = 0;
    return heard;
  }
  Object.assign(process, { emit: emitAndSucceed });
}

/**
 * Tests may replace the functions of fs, so this takes its own ahead of them.
 * @param {string} report
 * @returns {(file: string | undefined, titles: string[], status: string, error?: any) => void}
 */
function recorder(report) {
  const { appendFileSync } = fs;
  return (file, titles, status, error) => {
    const output = String(error?.stack ?? error ?? "").slice(0, 20000);
    appendFileSync(report, JSON.stringify({ file, titles, status, output }) + "\n");
  };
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
  const record = recorder(report);
  const emit = EventEmitter.prototype.emit;
  EventEmitter.prototype.emit = function (event, ...values) {
    const [test, error] = /** @type {[MochaTest | undefined, Error | undefined]} */ (values);
    if (event === "start" && "grep" in this && "suite" in this) neverBail(/** @type {MochaSuite} */ (this.suite));
    if (statuses.has(event) && "grep" in this && typeof test?.fullTitle === "function") {
      delete process.env.RESOLVER_PROOF;
      record(test.file, titles(test), String(statuses.get(event)), error);
    }
    return emit.call(this, event, ...values);
  };
}

/**
 * AVA's own TAP names a test by which other files run, so this listens to its workers.
 * @param {string} report
 * @returns {void}
 */
function listenToAva(report) {
  const record = recorder(report);
  /** @type {(file: string, event: any) => void} */
  function take(file, { type, title, err, skip, todo, knownFailing }) {
    const details = (err?.formattedDetails ?? err?.values ?? []).map((/** @type {any} */ d) => `${d.label}\n${d.formatted}`);
    const output = [err?.stack ?? err?.message, ...details].join("\n");
    if (type === "test-passed") record(file, [title], knownFailing ? "skipped" : "passed");
    else if (type === "test-failed") record(file, [title], "failed", output);
    else if (type === "selected-test" && (skip || todo)) record(file, [title], "skipped");
    else if (/^(hook-failed|uncaught-exception|unhandled-rejection|internal-error)$/.test(type)) {
      record(file, title ? [title] : [], "broken", output);
    }
  }
  const emit = EventEmitter.prototype.emit;
  EventEmitter.prototype.emit = function (event, ...values) {
    const heard = emit.call(this, event, ...values);
    // AVA's listener has added the file by now.
    const message = event === "message" ? values[0]?.ava : undefined;
    if (message?.testFile) take(message.testFile, message);
    return heard;
  };
}

/**
 * uvu has no reporters, and prints no names of passing tests. It makes a global
 * when it loads, and binds each suite to a function named runner.
 * @param {string} report
 * @returns {void}
 */
function waitForUvu(report) {
  const record = recorder(report);
  const bind = Function.prototype.bind;
  /** @type {(this: Function, ...values: any[]) => Function} */
  function watchAndBind(...values) {
    const [, suite, name] = values;
    if (this.name !== "runner" || !suite?.bEach) return Reflect.apply(bind, this, values);
    const caller = new Error().stack?.split("\n")[3] ?? "";
    const file = /(\/[^/].*?):\d+:\d+/.exec(caller)?.[1];
    /** @type {(run: Function, isTest: boolean) => Function} */
    const watched = (run, isTest) => async (/** @type {any} */ state) => {
      const titles = [name, state.__test__].filter(Boolean);
      try {
        await run(state);
      } catch (error) {
        record(file, titles, "failed", error);
        throw error;
      }
      if (isTest) record(file, titles, "passed");
    };
    for (const test of [...suite.tests, ...suite.only]) test.handler = watched(test.handler, true);
    for (const key of ["bEach", "aEach"]) suite[key] = suite[key].map((/** @type {any} */ run) => watched(run, false));
    return Reflect.apply(bind, this, values);
  }
  Object.defineProperty(globalThis, "UVU_QUEUE", {
    configurable: true,
    set(value) {
      Object.defineProperty(globalThis, "UVU_QUEUE", { value, writable: true, enumerable: true });
      Function.prototype.bind = watchAndBind;
      goOnAfterFailures(report);
      delete process.env.RESOLVER_PROOF;
    },
  });
}

/**
 * Names the program that a script is. Only npm starts one by a link of that name.
 * @param {string} script
 * @returns {string}
 */
function programOf(script) {
  const inPackage = /\/node_modules\/(ava|tap|uvu)\/(entrypoints\/cli|cli|bin\/run|dist\/esm\/run|bin)\.m?js$/.exec(script);
  return inPackage?.[1] ?? path.basename(script).replace(/\.[cm]?js$/, "");
}

// Deno loads this file too, and may refuse it the environment.
const proof = "Deno" in globalThis ? undefined : process.env.RESOLVER_PROOF;
if (proof) {
  const script = process.argv[process.argv[1]?.includes("/.node-spawn-wrap-") ? 2 : 1] ?? ""; // as nyc 14 starts it
  const program = programOf(script);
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
  } else if (program === "ava") {
    dropBail();
    addOptions("--no-fail-fast");
    listenToAva(`${report}.records`);
    goOnAfterFailures(`${report}.records`);
    delete process.env.RESOLVER_PROOF;
  } else if (program === "tap" && !/^(build|plugin|config|report|replay|list)$/.test(process.argv[2] ?? "")) {
    dropBail();
    addOptions("--no-bail", `--output-file=${report}.tap`);
    goOnAfterFailures(`${report}.tap`, /^not ok /m);
    delete process.env.RESOLVER_PROOF;
  } else {
    if (program === "uvu") dropBail();
    waitForUvu(`${report}.records`);
    // A package manager's scripts must meet the stand-ins too.
    if (!process.env.PATH?.startsWith(`${proof}/bin:`)) process.env.PATH = `${proof}/bin:${process.env.PATH}`;
  }
}
