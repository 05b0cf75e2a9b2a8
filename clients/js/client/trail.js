// Where an entity is drawn: along its latest moves, each spread over the ticks until the next is due.

/** @import { Vec3 } from "./replica.js" */

/** Moves kept for drawing, which runs under two ticks behind. */
const LEGS_MAX = 4;
/** Where a leg's numbers are, and how many it has. It begins at the tick `START`. */
const [START, TICKS, FROM, TO, LEG_SIZE] = [0, 1, 2, 5, 8];
/** A thinned entity's move is drawn over this many periods, so that it does not halt if the next comes late. */
const STRETCH = 1.5;
/** A thinned entity's move is a jump if it is over a leap for each time that this many ticks go into its leg. */
const TICKS_PER_LEAP = 8;

export class Trail {
  /** @type {number[]} a ring of legs. It holds no objects, since those that outlive a tick keep the garbage collector busy. */
  #legs = [];
  #added = 0;

  /**
   * @param {number} tick in which the entity was said to be at `to`
   * @param {Vec3} old where it was said to be before
   * @param {Vec3} to
   * @param {number} period that of the batch that had the move, or 0 if none did
   * @param {number} leap a move longer than this is shown at once
   */
  add(tick, old, to, period, leap) {
    const start = tick - 1;
    const isFirst = this.#added === 0;
    if (isFirst) this.#push(start - 1, 1, old, old);
    const last = offsetOf(this.#added - 1);
    const elapsed = start - this.#legs[last + START];
    const isUnfinished = elapsed < this.#legs[last + TICKS];
    // An entity that is no longer thinned catches up over some ticks.
    let ticks = Math.max(period > 1 ? period * STRETCH : 1, isUnfinished ? this.#legs[last + TICKS] - elapsed / 2 : 1);
    const distance = Math.sqrt((to[0] - old[0]) ** 2 + (to[1] - old[1]) ** 2);
    const isJump = distance > leap * Math.max(1, ticks / TICKS_PER_LEAP);
    // A thinned entity does not dash to make up for a silence.
    if (period > 0 && distance > 0) ticks = Math.max(ticks, Math.min(isFirst ? Infinity : elapsed, (TICKS_PER_LEAP * distance) / leap));
    if (isJump) this.#push(start, 1, to, to);
    else this.#push(start, ticks, isUnfinished ? this.#along(last, start) : old, to);
  }

  /**
   * @param {number} time a tick, with its fraction
   * @returns {Vec3 | undefined} nothing if the entity has not moved
   */
  at(time) {
    let index = this.#added - 1;
    while (index > Math.max(0, this.#added - LEGS_MAX) && this.#legs[offsetOf(index) + START] > time) index--;
    return index < 0 ? undefined : this.#along(offsetOf(index), time);
  }

  /**
   * @param {number} start
   * @param {number} ticks
   * @param {Vec3} from
   * @param {Vec3} to
   */
  #push(start, ticks, from, to) {
    if (this.#added === 0) this.#legs = new Array(LEGS_MAX * LEG_SIZE).fill(NaN);
    const legs = this.#legs;
    const leg = offsetOf(this.#added++);
    legs[leg + START] = start;
    legs[leg + TICKS] = ticks;
    for (let axis = 0; axis < 3; axis++) {
      legs[leg + FROM + axis] = from[axis];
      legs[leg + TO + axis] = to[axis];
    }
  }

  /**
   * @param {number} leg its offset
   * @param {number} time
   * @returns {Vec3}
   */
  #along(leg, time) {
    const legs = this.#legs;
    const share = Math.max(0, (time - legs[leg + START]) / legs[leg + TICKS]);
    /** @param {number} at */
    const on = (at) => (share >= 1 ? legs[at + TO] : legs[at + FROM] + (legs[at + TO] - legs[at + FROM]) * share);
    return [on(leg), on(leg + 1), on(leg + 2)];
  }
}

/** @param {number} index how many legs were added before it */
const offsetOf = (index) => (index % LEGS_MAX) * LEG_SIZE;
