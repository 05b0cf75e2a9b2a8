// Runs the suites in clients/godot/tests: first those that need no server, then each of `live.gd` against its game.
import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { test } from "node:test";
import { ability, game } from "../support/games.mjs";
import { passes, succeed } from "../support/godot.mjs";
import { level } from "../support/levels.mjs";
import { postgres } from "../support/postgres.mjs";
import { relay } from "../support/relay.mjs";
import { RANGE } from "../support/range.mjs";
import { REPOSITORY, folder, output, scratch, start } from "../support/server.mjs";
import { WALKING } from "../support/walking.mjs";

// A copy, since Godot writes into a project that it imports.
const clients = scratch();
for (const name of ["godot", "conformance"]) fs.cpSync(path.join(REPOSITORY, "clients", name), path.join(clients, name), { recursive: true });
const project = path.join(clients, "godot");
await succeed(project, ["--import"]);

test("the suite of scripts", () => passes(project, "tests/scripts.gd", [], { exported: false }));
for (const suite of ["frames", "walks", "sessions"]) test(`the suite of ${suite}`, () => passes(project, `tests/${suite}.gd`));

/** Noise, so that the map is over 64 KiB when it is compressed. */
function caveMap(side = 400) {
  let seed = 1;
  const noise = (bound) => Array.from({ length: side * side }, () => (seed = (seed * 48271) % 2147483647) % bound);
  const [size, tile] = [{ width: side, height: side }, { tilewidth: 16, tileheight: 16 }];
  const layers = { Collision: Object.assign(noise(2), [0, 1]), Ground: noise(16) };
  return JSON.stringify({
    type: "map", orientation: "orthogonal", ...size, ...tile,
    tilesets: [{ firstgid: 1, name: "tiles", tilecount: 16, columns: 4, ...tile }],
    layers: Object.entries(layers).map(([name, data]) => ({ type: "tilelayer", name, ...size, data })),
  });
}

const TOWN = game({
  settings: 'start = "town"',
  hero: 'values = { bag = ["a", "b", "c", "d"], title = "" }\ncomponents.greeter = {}\ncomponents.purse = {}',
  definitions: `[zone.town]\n[zone.cave]\nmap = "maps/cave.tmj"\nentry = [0.5, 0.5, 0]
[viewer]\nbars = { gold = "gold" }
[property.bag]\ntype = "list<string>"\nsync = "owner"
[property.title]\ntype = "string"\nsync = "all"
[effect.haste]\nduration = 600\nmax_stacks = 2\nsync = "all"
[table.items]\npublic = ["price"]
[kind.guild]\nshared = true\nproperties = ["gold"]\ncomponents.purse = {}
[kind.beast]\n[kind.wolf]\nextends = "beast"\ncomponents.mover = { speed = 2 }
[[spawn]]\nkind = "wolf"\nzone = "town"\nvalues = { pos = [1, 2, 0.5] }`,
  abilities: {
    rename: ability("e.title = args.text; return args.text", 'args = { text = { type = "string", default = "nobody" } },'),
    garble: ability('e.title = "a\\0b"'),
    shuffle: ability('e.bag:remove(4); e.bag:push("e")'),
    rush: ability('e:apply("haste"); e:apply("haste")', "cooldown = 600,"),
    pet: ability("return args.target.id", 'args = { target = "beast", times = { type = "int", default = 1 } },'),
    shoo: ability("args.target:walk(vector.create(0, 1, 0))", 'args = { target = "beast" },'),
    tithe: ability('local owls = { kind = "guild", key = "owls" }; e:operate("purse", "send", 10, owls); e:follow(owls)'),
    delve: ability('e.gold -= 10; e:travel("cave")'),
    quit: ability('e:kick(string.rep("é", 100))'),
  },
  files: {
    "components/greeter.luau": 'return { on_enter = function(self, e, why) e:tell("welcome", why) end }',
    "components/purse.luau": `return { operate = function(self, e, verb, amount, to)
      if verb == "send" then world:post(to, "purse", "take", amount) else e.gold += amount end
    end }`,
    "maps/cave.tmj": caveMap(),
    "tables/items.csv": "id,price\nsword,3",
    // Long enough for the server to compress.
    "assets/a b#.json": '{ "answer": 42 }'.padEnd(4096),
    "assets/dot.svg": '<svg xmlns="http://www.w3.org/2000/svg" width="8" height="8"><circle r="4"/></svg>',
  },
});

/** Runs one test of `live.gd`, which may ask over HTTP for each of `deeds`. */
async function play(t, name, url, deeds = {}) {
  const harness = http.createServer(async (request, response) => response.end(`${await deeds[request.url.slice(1)]?.()}`));
  await once(harness.listen(0, "127.0.0.1"), "listening");
  t.after(() => harness.close());
  await passes(project, "tests/live.gd", [name, url, `http://127.0.0.1:${harness.address().port}`]);
}

/** A link to a new server that takes `ms` each way. */
async function slowLink(t, files, ms) {
  return Object.assign(await relay(t, (await start(t, files)).port), { delay: () => ms });
}

test("calls, collections, cues, tables, maps and followed entities", async (t) => play(t, "test_calls", (await start(t, TOWN)).url));

test("assets", async (t) => play(t, "test_assets", (await start(t, TOWN)).url));

test("the spawner, in 2D and 3D", async (t) => play(t, "test_spawner", (await start(t, TOWN)).url));

test("accounts and characters", async (t) => {
  const server = await start(t, game({ settings: "passwords = true\ncharacters = 3" }), { args: ["--admin", "127.0.0.1:0"] });
  await play(t, "test_accounts", server.url, { reset: async () => (await output(["admin", server.data, "reset", "ann"])).match(/code +(\S+)/)[1] });
});

test("a cut link, a restart, a second login, a kick and a wrong token", async (t) => {
  const server = await start(t, TOWN);
  const link = await relay(t, server.port);
  async function restart() {
    assert.equal(await server.stop(), 0);
    await start(t, server.dir, { data: server.data, port: server.port });
  }
  await play(t, "test_links", link.url, { cut: link.cut, restart });
});

test("redirects between two nodes", async (t) => {
  const [data, dir] = [await (await postgres()).database(), folder(TOWN)];
  const town = await start(t, dir, { data, args: ["--zones", "town"] });
  await start(t, dir, { data, args: ["--zones", "cave"] });
  await play(t, "test_redirects", town.url);
});

test("predicted walking on a grid", async (t) => {
  const link = await slowLink(t, WALKING, 100);
  await play(t, "test_grid_walking", link.url, { cut: link.cut });
});

test("predicted walking on a mesh, up to a door", async (t) => play(t, "test_mesh_walking", (await slowLink(t, level({ entry: [2, 10, 0] }), 100)).url));

test("a shot at a runner's drawn position hits with rewind, and misses without", async (t) => play(t, "test_rewind", (await slowLink(t, RANGE, 50)).url));
