// Times the JavaScript, C# and GDScript clients on the same frames. It needs dotnet, mono, godot and
// godot-template-release on the PATH.
//
// Each client's program is given FILE and TICKS. The file has one link's frames, each after its length as a little-endian
// u32. The program plays them to a client that has listeners, once or several times, and for each time prints a line of JSON:
// the milliseconds of the `first` frame and of the mean `tick` among the next TICKS, and at the end the scene's `tally`.
// Godot's also has the mean frame of a `spawner`.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { exportRelease } from "../../tests/support/godot.mjs";
import { record } from "../decode/record.mjs";
import { SCENES } from "../decode/scenes.mjs";
import { ROOT, run, scratch } from "../runner/programs.mjs";

const TICKS = 60;
/** @type {Record<string, string>} */
const LABELS = { tick: "clients", first: "clients login", spawner: "clients spawner" };
const [CSHARP, GODOT] = [path.join(ROOT, "clients/csharp"), path.join(scratch, "godot")];
const CSHARP_BENCH = path.join(CSHARP, "target/bin/Tickhold.Bench/release/Tickhold.Bench.dll");

const CLIENTS = {
  JavaScript: [process.execPath, path.join(ROOT, "bench/clients/javascript.mjs")],
  "C# on .NET": ["dotnet", CSHARP_BENCH],
  "C# on Mono": ["mono", CSHARP_BENCH],
  "GDScript in the editor": ["godot", "--headless", "--path", GODOT, "-s", "bench/decode.gd", "--"],
  "GDScript exported": ["./game", "--headless", "--"],
};

/** @param {Buffer} frame */
function withLength(frame) {
  const length = Buffer.alloc(4);
  length.writeUInt32LE(frame.length);
  return [length, frame];
}

run(["dotnet", "build", path.join(CSHARP, "bench"), "--configuration", "Release", "--disable-build-servers"]);
fs.cpSync(path.join(ROOT, "clients/godot"), GODOT, { recursive: true });
run(["godot", "--headless", "--path", GODOT, "--import"]);
const exported = await exportRelease(GODOT, "bench/decode.gd");
const file = path.join(scratch, "frames");
for (const scale of [1, 10]) {
  const { frames, tally } = await record(SCENES.decode(scale, 1).files);
  fs.writeFileSync(file, Buffer.concat(frames.flatMap(withLength)));
  for (const [peer, command] of Object.entries(CLIENTS)) {
    /** @type {Record<string, number>[]} */
    const rounds = run([...command, file, String(TICKS)], exported).split("\n").filter((line) => line.startsWith("{")).map((line) => JSON.parse(line));
    assert.deepEqual(new Set(rounds.map((round) => round.tally)), new Set([tally]), `the state in ${peer} is not the server's`);
    for (const part of Object.keys(LABELS).filter((part) => part in rounds[0])) {
      const value = rounds.map((round) => round[part]).sort((a, b) => a - b)[rounds.length >> 1];
      const label = [LABELS[part], scale > 1 && `${scale}x`].filter(Boolean).join(" ");
      console.log(JSON.stringify({ case: label, peer, unit: "ms", value }));
    }
  }
}
