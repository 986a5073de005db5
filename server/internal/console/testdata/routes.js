// Runs in a page of the console. It puts a step on each line of random blocks, deletes it, and returns what went wrong.
async (rounds) => {
  const { insert, remove } = await import(new URL("editor/structure.js", document.querySelector("script").src));
  let seed = 25;
  const random = (n) => ((seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) >>> 8) % n;
  const describe = (step) => ({ first: "ok", goesOn: true, branches: Boolean(step?.interrupt), blocks: [] });

  // Where each line leads, as a run would find it. The key of a skip has no outcome.
  const linesOf = ({ steps }) => {
    const isJump = (step) => /^begin|_skipped/.test(step.id);
    const past = (id) => steps.find((step) => step.id === id && isJump(step))?.next ?? id ?? "$end";
    const lines = { start: past(steps[0]?.id) };
    for (const [i, step] of steps.entries()) {
      if (isJump(step)) continue;
      const following = steps[i + 1]?.id;
      const routes = { ok: following, ...(typeof step.next === "string" ? { ok: step.next } : step.next) };
      for (const [outcome, target] of Object.entries(routes)) lines[`${step.id} ${outcome}`] = past(target);
      if (step.if) lines[step.id] = past(following);
    }
    return lines;
  };
  const problems = [];
  const want = (document, lines, what) => {
    const [got, wanted] = [linesOf(document), lines].map((each) => JSON.stringify(Object.entries(each).sort()));
    if (got !== wanted) problems.push(`${what} gives ${JSON.stringify(document)}, want ${wanted}`);
  };

  for (let round = 0; round < rounds; round++) {
    const ids = ["a", "b", "c", "d"];
    const steps = ids.map((id, i) => {
      const later = () => [...ids.slice(i + 1), "$end"][random(ids.length - i)];
      const step = { id, ...(random(2) && { if: "${x}" }), ...(random(2) && { interrupt: {} }) };
      const next = { ...(random(2) && { ok: later() }), ...((step.interrupt || random(2)) && { other: later() }) };
      return Object.keys(next).length > 0 ? { ...step, next } : step;
    });
    const lines = linesOf({ steps });
    for (const [line, target] of Object.entries(lines)) {
      const [id, outcome] = line.split(" ");
      const spot = id === "start" ? { list: "/steps", end: "first" } : { after: `/steps/@${id}`, outcome };
      const grown = insert({ steps }, spot, { id: "new" }, describe);
      const isShared = outcome === "ok" && !steps[ids.indexOf(id)].interrupt && lines[id] === target;
      const what = `in ${JSON.stringify(steps)}, a step on "${line}"`;
      want(grown, { ...lines, [line]: "new", "new ok": target, ...(isShared && { [id]: "new" }) }, what);
      want(remove(grown, "/steps/@new", describe), lines, `${what} and its deletion`);
    }
  }
  return problems.slice(0, 3);
};
