// Finds the runs that have a question open.

import { call } from "./api.js";

const runsShown = 20;

/**
 * Nobody should answer what they can't see, so large requests are fetched too.
 * @param {string} id
 * @returns {Promise<any>} the run's summary
 */
export async function inspectRun(id) {
  const run = await call("run.inspect", { id });
  return run.truncated?.some(({ path }) => path.startsWith("/interrupts/")) ? call("run.inspect", { id, full: true }) : run;
}

/**
 * The newest runs that ask are looked into, and again when they have moved.
 * @returns {() => Promise<{runs: any[], more: boolean}>} runs come oldest first; more says that others ask too
 */
export function askingRuns() {
  let known = new Map();
  return async () => {
    const page = await call("run.list", { asking: true, limit: runsShown });
    known = new Map(await Promise.all(page.items.map(async ({ id, status, trace_count: traced }) => {
      const place = `${status} ${traced}`;
      return [id, known.get(id)?.place === place ? known.get(id) : { place, run: await inspectRun(id) }];
    })));
    const runs = [...known.values()].map(({ run }) => run).filter((run) => run.interrupts.length > 0);
    return { runs: runs.reverse(), more: Boolean(page.next_cursor) };
  };
}
