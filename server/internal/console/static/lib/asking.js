// Finds the runs that have a question open.

import { call } from "./api.js";

const runsPerStatus = 20;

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
 * One branch of a run may ask while another works or sleeps, and only its summary shows that.
 * The newest runs of each status are looked into, and again when they have moved.
 * @returns {(statuses: string[]) => Promise<{runs: any[], more: boolean}>} runs come oldest first;
 *   more says that the first status has others
 */
export function askingRuns() {
  let known = new Map();
  return async (statuses) => {
    const pages = await Promise.all(statuses.map((status) => call("run.list", { status, limit: runsPerStatus })));
    known = new Map(await Promise.all(pages.flatMap((page) => page.items).map(async ({ id, status, trace_count: traced }) => {
      const place = `${status} ${traced}`;
      return [id, known.get(id)?.place === place ? known.get(id) : { place, run: await inspectRun(id) }];
    })));
    const runs = [...known.values()].map(({ run }) => run).filter((run) => run.interrupts.length > 0);
    return { runs: runs.sort((a, b) => (a.id < b.id ? -1 : 1)), more: Boolean(pages[0]?.next_cursor) };
  };
}
