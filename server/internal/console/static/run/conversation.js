// An agent's conversation, read from the trace: how it began, its latest turns, and more of them on request.

import { h } from "../lib/dom.js";
import { stringify } from "../lib/json.js";
import { keyedList } from "../lib/list.js";
import { must } from "../lib/must.js";
import { partOfAgent } from "../lib/place.js";
import { action } from "../parts/widgets.js";
import { readAttempts } from "./attempt.js";
import { blocksOf } from "./turns.js";

/** @import { Attempt } from "./attempt.js" */
/** @import { Passage } from "./turns.js" */

/** How many items of the trace one page has. */
const pageSize = 40;

/** It holds the conversation's first item, and all its items in one range of the trace, which grows at both ends. */
export class Conversation {
  #id;
  /** @type {wf.Run | undefined} */
  #run;
  /** @type {Attempt | undefined} */
  #first;
  /** @type {Attempt[]} */
  #items = [];
  #from;
  #to;
  #hasLater = false;
  #queue = Promise.resolve();
  #errors = h("div");
  #earlier = action("Show earlier turns", this.#errors, () => this.#read(() => this.#readEarlier()), "small");
  #later = action("Show later turns", this.#errors, () => this.#read(() => this.#readLater(pageSize)), "small");
  element = h("div.conversation");
  #updatePassages = keyedList(this.element, {
    /** @param {Passage} passage */
    key: ({ data }) => stringify(data),
    draw: ({ draw }) => ({ element: draw() }),
  });

  /**
   * @param {string} id the run's
   * @param {string} address the agent's, such as each[3].help
   * @param {number} seq of an item, around which it shows the turns at first
   */
  constructor(id, address, seq) {
    this.#id = id;
    this.address = address;
    this.#from = Math.max(seq - pageSize, 0);
    this.#to = this.#from;
  }

  /**
   * Reads what is new, and draws it.
   * @param {wf.Run} run as it now stands
   * @returns {Promise<void>}
   */
  update(run) {
    return this.#read(async () => {
      this.#run = run;
      this.#first ??= (await this.#attempts(0, 1))[0];
      if (!this.#hasLater && !this.#hasEnd()) await this.#readLater(2 * pageSize);
      if (this.#items.length === 0) await this.#readEarlier();
    });
  }

  /**
   * Reads one at a time, and draws after each.
   * @param {() => Promise<void>} read
   * @returns {Promise<void>}
   */
  #read(read) {
    const done = this.#queue.then(read).then(() => this.#draw());
    this.#queue = done.catch(() => {}); // The caller shows the failure.
    return done;
  }

  /**
   * @param {number} from
   * @param {number} limit
   * @returns {Promise<Attempt[]>}
   */
  #attempts(from, limit) {
    return readAttempts(this.#id, { within: this.address, from, limit });
  }

  /** @returns {boolean} */
  #hasEnd() {
    return this.#items.at(-1)?.step === this.address;
  }

  /** @returns {boolean} */
  #hasEarlier() {
    return this.#first !== undefined && this.#first.seq < this.#from;
  }

  /** @param {number} limit */
  async #readLater(limit) {
    const searched = must(this.#run).trace_count;
    const found = await this.#attempts(this.#to, limit + 1);
    this.#hasLater = found.length > limit;
    this.#items.push(...found.slice(0, limit));
    this.#to = this.#hasLater ? found[limit].seq : Math.max(this.#to, searched, (found.at(-1)?.seq ?? -1) + 1);
  }

  /** Other steps' items may lie between the agent's, so it looks ever further back until it finds a turn. */
  async #readEarlier() {
    for (let span = pageSize; this.#hasEarlier(); span *= 2) {
      const from = Math.max(this.#from - span, must(this.#first).seq);
      const found = await this.#attempts(from, this.#from - from);
      const earlier = found.filter((item) => item.seq < this.#from);
      this.#items.unshift(...earlier);
      this.#from = from;
      if (earlier.some((item) => partOfAgent(item.step)?.isTurn)) return;
    }
  }

  #draw() {
    const { opening, rest } = blocksOf({
      id: this.#id,
      run: must(this.#run),
      address: this.address,
      first: this.#first,
      items: this.#items,
      reachesEnd: !this.#hasLater,
    });
    const earlier = this.#hasEarlier() ? [{ data: "earlier", draw: () => this.#earlier }] : [];
    const later = this.#hasLater ? [this.#later] : [];
    this.#updatePassages([...opening, ...earlier, ...rest], ...later, this.#errors);
  }
}
