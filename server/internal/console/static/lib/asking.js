// Finds the runs that have a question open.

import { call } from "./api.js";

const runsShown = 20;

/**
 * Returns a run's summary. Nobody should answer what they can't see, so large requests are fetched too.
 * @param {string} id
 * @returns {Promise<wf.Run>}
 */
export async function inspectRun(id) {
  const run = await call("run.inspect", { id });
  const lacksRequest = run.truncated?.some(({ path }) => path.startsWith("/interrupts/"));
  return lacksRequest ? call("run.inspect", { id, full: true }) : run;
}

/**
 * Returns a function that finds the newest runs that ask. It inspects a run again only when that has moved.
 * @returns {() => Promise<{runs: wf.Run[], more: boolean}>} runs come oldest first; more says that others ask too
 */
export function askingRuns() {
  /** @type {Map<string, {position: string, run: wf.Run}>} */
  let known = new Map();
  /** @param {wf.ListedRun} listed */
  const inspectIfMoved = async ({ id, status, trace_count: traced }) => {
    const position = `${status} ${traced}`;
    const earlier = known.get(id);
    return earlier?.position === position ? earlier : { position, run: await inspectRun(id) };
  };
  return async () => {
    const page = await call("run.list", { asking: true, limit: runsShown });
    const inspected = await Promise.all(page.items.map(inspectIfMoved));
    known = new Map(inspected.map((entry) => [entry.run.id, entry]));
    const runs = inspected.map(({ run }) => run).filter((run) => run.interrupts.length > 0);
    return { runs: runs.reverse(), more: Boolean(page.next_cursor) };
  };
}
