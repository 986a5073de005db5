// Finds the runs that have a question open.

import { asRefusal, call, listAll } from "./api.js";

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
 * @typedef {object} Found
 * @property {wf.Run[]} runs those to show, oldest first
 * @property {number} moreRuns how many others ask
 * @property {number} questions how many are open in all
 */

/**
 * Returns a function that finds up to so many of the runs that ask: those that it found before, and then the oldest.
 * So no run takes another's place. It inspects a run again only when that has moved.
 * @returns {(limit: number) => Promise<Found>}
 */
export function askingRuns() {
  /** @type {Map<string, {position: string, run?: wf.Run}>} */
  let known = new Map();
  /** @param {wf.ListedRun} listed */
  const inspectIfMoved = async ({ id, status, trace_count: traced, open_interrupts: open }) => {
    const position = `${status} ${traced} ${open}`;
    const earlier = known.get(id);
    if (earlier?.position === position) return { id, ...earlier };
    return { id, position, run: await inspectRun(id).catch(ignoreDeleted) };
  };
  return async (limit) => {
    const oldestFirst = (await listAll("run.list", { asking: true })).reverse();
    const staying = oldestFirst.filter(({ id }) => known.has(id));
    const others = oldestFirst.filter(({ id }) => !known.has(id));
    const chosen = [...staying, ...others].slice(0, limit);
    const inspected = await Promise.all(chosen.map(inspectIfMoved));
    known = new Map(inspected.map(({ id, ...entry }) => [id, entry]));
    return {
      runs: inspected.flatMap(({ run }) => (run && run.interrupts.length > 0 ? [run] : [])),
      moreRuns: oldestFirst.length - chosen.length,
      questions: oldestFirst.reduce((sum, run) => sum + (run.open_interrupts ?? 0), 0),
    };
  };
}

/**
 * @param {unknown} error
 * @returns {undefined} for a run that has been deleted since it was listed
 */
function ignoreDeleted(error) {
  if (!asRefusal(error, "not_found")) throw error;
  return undefined;
}
