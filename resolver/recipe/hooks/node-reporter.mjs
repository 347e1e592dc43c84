// @ts-check
// A reporter for Node's own test runner that writes one record a test.

/**
 * @typedef {object} Data
 * @property {string} name
 * @property {number} nesting
 * @property {string} [file]
 * @property {string} [message]
 * @property {unknown} [skip]
 * @property {unknown} [todo]
 * @property {{type?: string, error?: Error & {failureType?: string, cause?: Error}}} [details]
 */

/**
 * @param {AsyncIterable<{type: string, data: Data}>} events
 * @returns {AsyncGenerator<string>}
 */
export default async function* report(events) {
  /** @type {string[]} */
  const titles = [];
  let printed = "";
  for await (const { type, data } of events) {
    if (type === "test:stderr") printed = (printed + data.message).slice(-20000);
    if (type === "test:start") titles.splice(data.nesting, Infinity, data.name);
    if (type !== "test:pass" && type !== "test:fail") continue;

    const error = data.details?.error;
    const output = String(error?.cause?.stack ?? error?.cause ?? error?.message ?? "").slice(0, 20000);
    // A file with no test in it, or one that cannot load, is shown as a test.
    const isFile = data.nesting === 0 && /\.[cm]?[jt]s$/.test(data.name) && (data.file ?? data.name).endsWith(data.name);
    const isSuite = data.details?.type === "suite";
    const record = { file: data.file, titles: [...titles.slice(0, data.nesting), data.name], status: "passed", output };
    if (data.skip || data.todo) record.status = "skipped";
    else if (error && isFile) Object.assign(record, { titles: [], status: "broken", output: printed || output });
    else if (error && isSuite && error.failureType === "subtestsFailed") continue;
    else if (error) record.status = isSuite ? "broken" : "failed";
    else if (isFile || isSuite) continue;
    yield JSON.stringify(record) + "\n";
  }
}
