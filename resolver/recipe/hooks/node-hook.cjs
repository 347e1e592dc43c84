// @ts-check
// Loaded into every Node process of a proof: makes Jest, Vitest and Mocha leave a report.
"use strict";
const { EventEmitter } = require("node:events");
const fs = require("node:fs");
const path = require("node:path");

/** @typedef {{file?: string, type: string, titlePath(): string[]}} MochaTest */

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
    if (statuses.has(event) && "grep" in this && typeof test?.titlePath === "function") {
      delete process.env.RESOLVER_PROOF;
      const output = String(error?.stack ?? error ?? "").slice(0, 20000);
      const record = { file: test.file, titles: test.titlePath(), status: statuses.get(event), output };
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
    addOptions("--json", `--outputFile=${report}.jest`);
    delete process.env.RESOLVER_PROOF;
  } else if (program === "vitest" && !writesReport) {
    addOptions("--reporter=default", "--reporter=json", `--outputFile.json=${report}.jest`);
    delete process.env.RESOLVER_PROOF;
  } else if (program === "mocha" || program === "_mocha" || script.includes("/mocha/lib/cli/")) {
    listenToMocha(`${report}.records`);
  } else if (!process.env.PATH?.startsWith(`${proof}/bin:`)) {
    // A package manager's scripts must meet the stand-ins too.
    process.env.PATH = `${proof}/bin:${process.env.PATH}`;
  }
}
