// Applies frames, in order, to a copy of what the player may see. It knows nothing of sockets or time.

import { BitReader } from "./bits.js";
import { missedLoops, readCue } from "./cues.js";
import { inflate } from "./inflate.js";
import { unpackMap } from "./map.js";
import { NavMesh } from "./navmesh.js";
import { Replica } from "./replica.js";
import { Trail } from "./trail.js";

/** @import { Entity, Player, Schema } from "./replica.js" */

/** @typedef {(Replica | undefined)[]} Group the entity in each seat */

const [FOLLOW_STATE, FOLLOW_CHANGES] = [0, 1];
const utf8 = new TextDecoder();

export class Mirror {
  tick = 0;
  /** @type {Schema} */
  schema = { tickRate: 20, view: 0, step: 0, fields: [] };
  /** @type {{ name: string, viewer: Record<string, any>, tables: Record<string, Record<string, Record<string, any>>> }} */
  game = { name: "", viewer: {}, tables: {} };
  /** @type {{ name: string, map: import("./map.js").GameMap | null, mesh: NavMesh | null }} */
  zone = { name: "", map: null, mesh: null };
  /** @type {Map<number, Entity>} */
  entities = new Map();
  /** @type {Map<string, Entity>} */
  followed = new Map();
  /** @type {Map<number, Replica>} */
  replicas = new Map();
  /** @type {Player | undefined} */
  me;
  /** @type {[string, ...any[]][]} */
  events = [];
  /** @type {"zone" | "state" | undefined} whether the last frame began another zone, or gave this one's state anew */
  fresh;
  #myId = -1;
  #gameText = "";
  /** @type {string[]} by number */
  #names = [];
  /** @type {Group[]} */
  #groups = [];
  /** @type {Map<string, Replica>} */
  #shared = new Map();
  /** @type {Set<Replica>} those that entered or lost a seat in this frame */
  #reseated = new Set();

  /** Whether the player has left this zone, and the next has yet to send it. */
  get travelling() {
    const mine = this.replicas.get(this.#myId);
    return mine?.seats === 0 && !mine.loose;
  }

  get gait() {
    return this.replicas.get(this.#myId)?.gait;
  }

  get colliders() {
    return this.replicas.get(this.#myId)?.colliders;
  }

  /**
   * @param {Uint8Array} frame
   * @param {boolean} [first] whether it is the first frame of a link
   * @returns {[string, ...any[]][]} what happened, as event names with their arguments
   */
  apply(frame, first = false) {
    const reader = new BitReader(frame, this.#names);
    this.events = [];
    this.fresh = undefined;
    reader.flag();
    if (reader.flag()) {
      while (reader.flag()) this.#names[reader.uint()] = reader.text();
      reader.align();
      reader.bits(2);
    }
    const reset = reader.flag();
    if (reset) this.#reset(reader, first);
    else this.tick++;
    const news = this.events.splice(0);

    if (reader.flag()) this.#release();
    while (reader.flag()) this.#letGo(this.replicas.get(reader.uint()));
    while (reader.flag()) this.#dropGroup(reader.uint());
    if (reader.flag()) for (const group of this.#groups) this.#readUpdates(reader, group);
    while (reader.flag()) this.#readSeating(reader);
    while (reader.flag()) this.#readBatch(reader);
    const mine = /** @type {Replica} */ (this.replicas.get(this.#myId));
    if (reader.flag()) {
      mine.readFields(reader, true);
      this.me = /** @type {Player} */ (mine.entity);
    }
    if (reader.flag()) mine.readChanges(reader);
    this.#readPets(reader, reset);
    this.#readFollowed(reader, reset);
    const cues = [];
    while (reader.flag()) cues.push(readCue(reader, this.tick));

    const gone = this.#finishFrame(news);
    const heard = new Set(cues.filter((cue) => cue.loop || cue.type.startsWith("sound_")).map((cue) => `${cue.entity}/${cue.name}`));
    for (const event of this.events) {
      // An entity's last step may be the one that took it out of view.
      if (gone.has(event[1])) continue;
      if (event[0] !== "sounds") news.push(event);
      else cues.push(...missedLoops(event[1], event[2], heard, this.tick));
    }
    for (const cue of cues) news.push(["cue", cue]);
    news.push(["tick", this.tick]);
    return news;
  }

  /**
   * Starts again from a full state. Entities that it names again keep their objects.
   * @param {BitReader} reader
   * @param {boolean} first
   */
  #reset(reader, first) {
    const former = this.replicas.get(this.#myId);
    if (former) this.#reseated.add(former);
    [this.tick, this.#myId] = [reader.uint(), reader.uint()];
    const arrived = reader.flag();
    const [game, zone, schema] = [readDocument(reader), readDocument(reader), readDocument(reader)];
    const [before, edited] = [this.zone.name, game !== undefined && game !== this.#gameText];
    this.#gameText = game ?? this.#gameText;
    if (edited) this.game = JSON.parse(this.#gameText);
    if (zone !== undefined) {
      const { name, map } = JSON.parse(zone);
      this.zone = map?.polygons ? { name, map: null, mesh: new NavMesh(map) } : { name, map: map && unpackMap(map), mesh: null };
    }
    if (schema !== undefined) this.schema = JSON.parse(schema);
    this.fresh = this.zone.name !== before || (arrived && !first) ? "zone" : "state";
    if (this.fresh === "zone") this.events.push(["zone", { zone: this.zone.name }]);
    if (this.me && (edited || (schema !== undefined && !arrived))) this.events.push(["reload"]);
    while (this.#groups.length > 0) this.#dropGroup(this.#groups.length - 1);
    for (const replica of this.replicas.values()) {
      this.#letGo(replica);
      // Another zone counts ticks differently.
      replica.trail = new Trail();
    }
  }

  /** Drops every group, and keeps their entities. */
  #release() {
    for (const replica of this.#groups.splice(0).flat()) {
      if (!replica) continue;
      [replica.seats, replica.loose] = [0, true];
      replica.stop();
    }
  }

  /**
   * Makes an entity leave, unless it takes a seat in this frame.
   * @param {Replica | undefined} replica
   */
  #letGo(replica) {
    if (!replica?.loose) return;
    replica.loose = false;
    this.#reseated.add(replica);
  }

  /** @param {number} index */
  #dropGroup(index) {
    const group = this.#groups[index];
    for (let seat = 0; seat < group.length; seat++) this.#seat(group, seat, undefined);
    this.#groups[index] = this.#groups[this.#groups.length - 1];
    this.#groups.pop();
  }

  /**
   * Reads what happened in one group during the tick.
   * @param {BitReader} reader
   * @param {Group} group
   */
  #readUpdates(reader, group) {
    for (let seat = 0; reader.flag(); ) {
      seat += reader.int();
      const replica = /** @type {Replica} */ (group[seat]);
      if (reader.flag()) replica.readTurn(reader);
      else replica.readChanges(reader);
    }
    for (const replica of group) if (replica?.axes) replica.readMove(reader);
  }

  /** @param {BitReader} reader */
  #readSeating(reader) {
    const group = this.#groups[reader.flag() ? reader.uint() : this.#groups.push([]) - 1];
    while (reader.flag()) this.#seat(group, reader.uint(), reader.flag() ? this.#readOccupant(reader) : undefined);
    while (group.length > 0 && !group[group.length - 1]) group.pop();
  }

  /** @param {BitReader} reader */
  #readOccupant(reader) {
    const id = reader.uint();
    let replica = /** @type {Replica} */ (this.replicas.get(id));
    if (reader.flag()) {
      if (!replica) {
        replica = new Replica(this, id);
        this.replicas.set(id, replica);
        this.#reseated.add(replica);
      }
      replica.readState(reader, id === this.#myId || replica.entity.owned === true);
    }
    if (reader.flag()) replica.readTurn(reader);
    replica.loose = false;
    return replica;
  }

  /**
   * Reads the positions and changes of some entities, as a client gets them while it is over its budget.
   * @param {BitReader} reader
   */
  #readBatch(reader) {
    const [period, count] = [reader.uint(), reader.uint()];
    const [id, x, y, z] = [0, 1, 2, 3].map(() => {
      const [least, width] = [reader.int(), reader.bits(6)];
      return () => least + reader.bits(width);
    });
    for (let entry = 0; entry < count; entry++) {
      const replica = /** @type {Replica} */ (this.replicas.get(id()));
      if (reader.flag()) replica.moveTo(x(), y(), z(), period);
      replica.readChanges(reader);
    }
  }

  /**
   * @param {Group} group
   * @param {number} seat
   * @param {Replica | undefined} replica
   */
  #seat(group, seat, replica) {
    const old = group[seat];
    if (old && --old.seats === 0) this.#reseated.add(old);
    if (replica) replica.seats++;
    group[seat] = replica;
  }

  /**
   * @param {BitReader} reader
   * @param {boolean} reset whether those that go unmentioned are no longer followed
   */
  #readFollowed(reader, reset) {
    const gone = new Set(reset ? this.#shared.keys() : []);
    while (reader.flag()) {
      const [kind, key, op] = [reader.name(), reader.text(), reader.bits(2)];
      const address = `${kind}/${key}`;
      if (op === FOLLOW_STATE) {
        const id = reader.uint();
        const replica = this.#shared.get(address) ?? new Replica(this, id);
        Object.assign(replica.entity, { id, kind, key });
        const names = new Set();
        replica.readFields(reader, false, names);
        replica.keepOnly(names);
        replica.entering = false;
        this.#shared.set(address, replica);
        this.followed.set(address, replica.entity);
        gone.delete(address);
      } else if (op === FOLLOW_CHANGES) /** @type {Replica} */ (this.#shared.get(address)).readChanges(reader);
      else gone.add(address);
    }
    for (const address of gone) {
      this.#shared.delete(address);
      this.followed.delete(address);
    }
  }

  /**
   * @param {BitReader} reader
   * @param {boolean} reset whether those that go unmentioned are no longer pets
   */
  #readPets(reader, reset) {
    const disowned = new Set(reset ? [...this.replicas.values()].filter(({ entity }) => entity.owned) : []);
    while (reader.flag()) {
      const pet = /** @type {Replica} */ (this.replicas.get(reader.uint()));
      const whole = reader.flag();
      if (whole) {
        disowned.delete(pet);
        pet.entity.owned = true;
        pet.readFields(reader, true);
      }
      if (reader.flag()) pet.readChanges(reader);
      else if (!whole && pet) disowned.add(pet);
    }
    for (const replica of disowned) replica.disown();
  }

  /**
   * Decides who entered and left, now that moves between groups are complete.
   * @param {[string, ...any[]][]} news
   * @returns {Set<Entity>} those that are no longer held
   */
  #finishFrame(news) {
    const gone = new Set();
    for (const { seats, loose, entity } of this.#reseated) {
      // The player has no seat while it travels, and is still the same object when it arrives.
      if (seats > 0 || loose || entity.id === this.#myId) continue;
      gone.add(entity);
      this.replicas.delete(entity.id);
      if (this.entities.delete(entity.id)) news.push(["leave", entity]);
    }
    for (const replica of this.#reseated) {
      if (replica.seats === 0 || !replica.entering) continue;
      replica.entering = false;
      this.entities.set(replica.entity.id, replica.entity);
      news.push(["enter", replica.entity]);
    }
    this.#reseated.clear();
    return gone;
  }
}

/**
 * @param {BitReader} reader
 * @returns {string | undefined} JSON, or nothing if it has not changed
 */
function readDocument(reader) {
  if (!reader.flag()) return undefined;
  const length = reader.uint();
  reader.align();
  const size = reader.bits(32);
  return utf8.decode(inflate(reader.bytes(length - 4), size));
}
