// One entity as the client holds it: the object that a game reads, and what decoding needs beside it.

import { NO_COLLIDERS } from "./motion.js";
import { f32FromBits } from "./bits.js";
import { Trail } from "./trail.js";
import { equal, get, put, readChange, readValue, scale } from "./values.js";

/** @import { BitReader } from "./bits.js" */
/** @import { Edit, Shape } from "./values.js" */

/** @typedef {[number, number, number]} Vec3 */
/** @typedef {{ readonly remaining: number | null, stacks: number }} Effect */
/** @typedef {{ readonly remaining: number }} Cooldown */
/** @typedef {{ type: string, min?: number, max?: number, default?: any, self?: boolean, class?: number }} Argument */
/**
 * @typedef {object} Ability
 * @property {Record<string, Argument>} args
 * @property {Record<string, number>} cost
 * @property {number | null} range
 * @property {number} cooldown seconds, 0 for none
 * @property {boolean} latest
 * @property {boolean} [rewind] whether the server judges it by where others were drawn
 */
/**
 * @typedef {object} Entity
 * @property {number} id
 * @property {string} kind
 * @property {Record<string, any>} properties
 * @property {Record<string, Effect>} effects those now running
 * @property {Record<string, number>} sounds the volume of each loop now playing
 * @property {string} [key] a shared entity's
 * @property {boolean} [owned] true while it is one of the player's pets
 */
/** @typedef {Entity & { abilities: Record<string, Ability>, cooldowns: Record<string, Cooldown> }} Player */

/**
 * Something that an entity may have. A `role` other than `property` is kept by the runtime.
 * @typedef {object} Field
 * @property {string} name
 * @property {"property" | "effects" | "sounds" | "cooldowns" | "abilities" | "gait" | "radius" | "obstacles"} role
 * @property {boolean} owner whether only the entity's player gets it
 * @property {Shape} shape
 */
/** @typedef {{ speed: number, dx: number, dy: number, x: number, y: number }} Gait the player's mover, and where it was when that changed */
/** @typedef {{ tickRate: number, view: number, step: number, fields: Field[] }} Schema */

/**
 * What a replica needs of its mirror.
 * @typedef {object} Context
 * @property {Schema} schema
 * @property {number} tick
 * @property {[string, ...any[]][]} events announced once the whole frame is applied
 */

/** A move of more than this share of the view radius in one tick is a teleport, and is not drawn as motion. */
export const LEAP = 1 / 4;
const [STOP, JUMP, CLIMB] = [0, 1, 3];

/** @param {number} steps @param {number} step */
const coordinate = (steps, step) => (step === 0 ? f32FromBits(steps) : scale(steps, step));

export class Replica {
  /** How many groups seat it. It leaves when a frame ends with none, unless it is loose. */
  seats = 0;
  loose = false;
  /** How many axes it moves along in each tick: 0, 2 or 3. */
  axes = 0;
  /** True during the frame in which it enters, when its values are not changes. */
  entering = true;
  /** @type {number[]} the kinds, among those that ability arguments name, that it belongs to */
  classes = [];
  trail = new Trail();
  /** @type {Gait | undefined} */
  gait;
  colliders = NO_COLLIDERS;
  #context;
  // In steps. A crowd is decoded faster if these are not arrays of their own.
  #x = 0;
  #y = 0;
  #z = 0;
  #strideX = 0;
  #strideY = 0;
  #strideZ = 0;
  /** @type {Map<string, Record<string, any>> | undefined} the runtime's fields as sent, by name; most entities have none */
  #runtime;

  /**
   * @param {Context} context
   * @param {number} id
   */
  constructor(context, id) {
    this.#context = context;
    /** @type {Entity} */
    this.entity = { id, kind: "", properties: {}, effects: {}, sounds: {} };
  }

  /**
   * Reads all that is public, after the id.
   * @param {BitReader} reader
   * @param {boolean} mine whether it is the player or its pet, whose owner fields come separately
   */
  readState(reader, mine) {
    this.entity.kind = reader.name();
    this.classes = [];
    while (reader.flag()) this.classes.push(reader.uint());
    this.stop();
    this.moveTo(reader.int(), reader.int(), reader.int(), 0);
    // A new entity has nothing to remove.
    if (this.entering && !mine) return this.readFields(reader, false);
    const kept = new Set(["pos"]);
    this.readFields(reader, false, kept);
    if (mine) for (const field of this.#context.schema.fields) if (field.owner && field.role === "property") kept.add(field.name);
    this.keepOnly(kept);
  }

  /**
   * Removes all other properties, such as those that a reload took out of the schema.
   * @param {Set<string>} names
   */
  keepOnly(names) {
    for (const name of Object.keys(this.entity.properties)) if (!names.has(name)) this.#setProperty(name, undefined);
  }

  /** Drops what only a pet's owner gets. */
  disown() {
    const { fields } = this.#context.schema;
    delete this.entity.owned;
    for (const field of fields) if (field.owner) this.#set(field, undefined);
  }

  /**
   * Reads every field of one scope, and removes those of that scope that are left out.
   * @param {BitReader} reader
   * @param {boolean} owner
   * @param {Set<string>} [names] receives those of the properties read
   */
  readFields(reader, owner, names) {
    const { fields } = this.#context.schema;
    let next = 0;
    /** @param {number} end */
    const skipTo = (end) => {
      for (; next < end; next++) if (fields[next].owner === owner) this.#set(fields[next], undefined);
    };
    while (reader.flag()) {
      skipTo(next + reader.uint());
      const field = fields[next++];
      this.#set(field, readValue(reader, field.shape));
      if (field.role === "property") names?.add(field.name);
    }
    skipTo(fields.length);
  }

  /** @param {BitReader} reader */
  readChanges(reader) {
    const { schema, events } = this.#context;
    while (reader.flag()) {
      const field = schema.fields[reader.uint()];
      const old = field.role === "property" ? get(this.entity.properties, field.name) : this.#runtime?.get(field.name);
      /** @type {Edit[]} */
      const edits = [];
      const value = readChange(reader, field.shape, old, edits);
      if (field.role !== "property") this.#set(field, value);
      else {
        for (const edit of edits) events.push(["edit", this.entity, field.name, edit]);
        if (value !== old) this.#replace(field.name, old, value);
      }
    }
  }

  stop() {
    this.axes = this.#strideX = this.#strideY = this.#strideZ = 0;
  }

  /** @param {BitReader} reader */
  readTurn(reader) {
    const form = reader.bits(2);
    if (form === STOP) return this.stop();
    const code = reader.bits(3);
    const width = code === 7 ? 32 : 2 * code + 2;
    const x = reader.signed(width);
    const y = reader.signed(width);
    const z = form === CLIMB || (form === JUMP && reader.flag()) ? reader.signed(width) : 0;
    if (form === JUMP) {
      this.stop();
      return this.moveTo(this.#x + x, this.#y + y, this.#z + z, 0);
    }
    this.#strideX = (this.#strideX + x) | 0;
    this.#strideY = (this.#strideY + y) | 0;
    this.#strideZ = form === CLIMB ? (this.#strideZ + z) | 0 : 0;
    this.axes = form;
  }

  /**
   * A tick's move: on each axis, the stride or one step more.
   * @param {BitReader} reader
   */
  readMove(reader) {
    const more = reader.bits(this.axes);
    this.moveTo(this.#x + this.#strideX + (more & 1), this.#y + this.#strideY + ((more >> 1) & 1), this.#z + this.#strideZ + (more >> 2), 0);
  }

  /**
   * Takes a position in steps, which wrap at 32 bits.
   * @param {number} x
   * @param {number} y
   * @param {number} z
   * @param {number} period that of the batch that has the position, or 0 if none does
   */
  moveTo(x, y, z, period) {
    const { schema, tick } = this.#context;
    this.#x = x | 0;
    this.#y = y | 0;
    this.#z = z | 0;
    /** @type {Vec3} */
    const pos = [coordinate(this.#x, schema.step), coordinate(this.#y, schema.step), coordinate(this.#z, schema.step)];
    const old = this.entity.properties.pos;
    if (old && old[0] === pos[0] && old[1] === pos[1] && old[2] === pos[2]) return;
    this.entity.properties.pos = pos;
    if (!this.entering) this.#context.events.push(["change", this.entity, "pos", old, pos]);
    if (old) this.trail.add(tick, old, pos, period, schema.view * LEAP);
  }

  /**
   * @param {Field} field
   * @param {any} value undefined if the entity does not have it
   */
  #set(field, value) {
    if (field.role === "property") return this.#setProperty(field.name, value);
    if (field.role === "gait") return void (this.gait = value);
    if (field.role === "radius") return void (this.colliders = { ...this.colliders, radius: value ?? 0 });
    const old = this.#runtime?.get(field.name);
    if (value === undefined && old === undefined && !field.owner) return;
    this.#runtime ??= new Map();
    this.#runtime.set(field.name, value ?? {});
    const player = /** @type {Player} */ (this.entity);
    const { tickRate } = this.#context.schema;
    const context = this.#context;
    /** @param {number} ends */
    const left = (ends) => Math.max(0, ends - context.tick) / tickRate;
    switch (field.role) {
      case "effects":
        player.effects = mapValues({ ...this.#runtime.get("effects"), ...this.#runtime.get("own effects") }, ({ stacks, ends }) => ({
          stacks,
          get remaining() {
            return ends === 0 ? null : left(ends);
          },
        }));
        break;
      case "obstacles":
        this.colliders = { ...this.colliders, obstacles: Object.values(value ?? {}) };
        break;
      case "cooldowns":
        player.cooldowns = mapValues(value ?? {}, ({ ends }) => ({
          get remaining() {
            return left(ends);
          },
        }));
        break;
      case "abilities":
        player.abilities = mapValues(value ?? {}, (text) => JSON.parse(text));
        break;
      case "sounds":
        player.sounds = value ?? {};
        context.events.push(["sounds", player, old ?? {}]);
    }
  }

  /**
   * @param {string} name
   * @param {any} value undefined to remove it
   */
  #setProperty(name, value) {
    const old = get(this.entity.properties, name);
    if (!equal(old, value)) this.#replace(name, old, value);
  }

  /**
   * @param {string} name
   * @param {any} old
   * @param {any} value undefined to remove it
   */
  #replace(name, old, value) {
    const { properties } = this.entity;
    if (value === undefined) delete properties[name];
    else put(properties, name, value);
    if (!this.entering) this.#context.events.push(["change", this.entity, name, old, value]);
  }
}

/**
 * @template T
 * @param {Record<string, any>} object
 * @param {(value: any) => T} convert
 * @returns {Record<string, T>}
 */
function mapValues(object, convert) {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, convert(value)]));
}
