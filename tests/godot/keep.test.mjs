// The 3D sample: its own tests, its map, and its Godot client against a real server.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { PNG } from "pngjs";
import { login } from "../../clients/js/node.js";
import { checkTypes, exporting, runScript, succeed } from "../support/godot.mjs";
import { output, scratch, start } from "../support/server.mjs";
import { keepCopy } from "../support/types.mjs";

const keep = await keepCopy();
const project = path.join(keep, "godot");
await succeed(project, ["--import"]);

test("its tests pass", async () => {
  assert.match(await output(["test", keep, "--timeout", 600]), /^\d+ passed$/m);
});

test("its GDScript passes Godot's type check", () => checkTypes(project));

/** A map's objects, and its corners in order, since each version of Godot may cut a face into triangles its own way. */
function content(map) {
  const { nodes, buffers } = JSON.parse(fs.readFileSync(path.join(keep, map), "utf8"));
  const numbers = new Float32Array(new Uint8Array(Buffer.from(buffers[0].uri.split(",")[1], "base64")).buffer);
  const corners = Array.from({ length: numbers.length / 3 }, (_, index) => numbers.subarray(3 * index, 3 * index + 3).join());
  return { nodes, triangles: corners.length / 3, corners: [...new Set(corners)].sort() };
}

test("its map is what its scene exports", async () => {
  await succeed(project, exporting("level.tscn", "../maps/fresh.gltf"));
  assert.deepEqual(content("maps/level.gltf"), content("maps/fresh.gltf"));
});

test("a player signs up, crosses the bridge, opens the door, shoots the golem, and has its gems after a restart", async (t) => {
  // However slowly this machine aims, the hero survives.
  const settings = path.join(keep, "game.toml");
  fs.writeFileSync(settings, fs.readFileSync(settings, "utf8").replace("default = 100,", "default = 100000,"));
  const play = (server) => runScript(project, "test/play.gd", [server.url, "Ann", "red"]);

  const server = await start(t, keep);
  const bob = await login(server.url, { name: "bob", password: "battery staple", register: true });
  await bob.create({ name: "Bob", cloak: "blue" });
  await server.connect({ token: bob.token });
  const raid = await play(server);
  for (const line of ["button: Play Ann (gems: 0)", "sees: Ann", "sees: Bob", "height: 3"]) assert.ok(raid.includes(line), raid);
  const gems = Number(raid.match(/hud: Gems: (\d+)/)[1]);
  assert.doesNotMatch(raid + server.log, /ERROR/);
  await server.stop();

  const saved = (await play(await start(t, keep, { data: server.data }))).match(/button: Play Ann \(gems: (\d+)\)/);
  assert.ok(gems > 0 && Number(saved[1]) >= gems, saved[0]);
});

test("two players in windows each see both cloaks", async (t) => {
  const [server, pictures] = [await start(t, keep), scratch()];
  const meet = (...hero) => runScript(project, "test/meet.gd", [server.url, ...hero, pictures], { draws: true });
  await Promise.all([meet("Ann", "red"), meet("Bob", "blue")]);
  for (const name of ["Ann", "Bob"]) {
    const { data, width, height } = PNG.sync.read(fs.readFileSync(path.join(pictures, `${name}.png`)));
    const counts = { red: 0, blue: 0 };
    for (let y = height / 3; y < (2 * height) / 3; y++) {
      for (let x = (3 * width) / 8; x < (5 * width) / 8; x++) {
        const [red, green, blue] = data.subarray(4 * (y * width + x));
        if (red > 2 * Math.max(green, blue)) counts.red++;
        if (blue > 2 * red && blue > green) counts.blue++;
      }
    }
    assert.ok(counts.red > 50 && counts.blue > 50, `${name} sees ${JSON.stringify(counts)}`);
  }
});
