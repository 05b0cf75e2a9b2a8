// Follows the tutorial of docs/godot.md, with its table of nodes in place of the editor, and runs its other examples.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { runScript, succeed } from "../support/godot.mjs";
import { blocks, page, perform, steps } from "../support/manual.mjs";
import { REPOSITORY, folder, output, scratch, start } from "../support/server.mjs";

/** The scenes that the page's table describes, by path. */
function scenes() {
  const files = {};
  for (const [, scene, name, type, properties] of page("godot.md").matchAll(/^\| `(\w+\.tscn)` \| (\w+) \| (\w+) \| (.*) \|$/gm)) {
    const file = `tower/godot/${scene}`;
    const lines = [...properties.matchAll(/`(\S+)` (\(.*?\)|[^,]+)/g)].map(([, key, value]) => `${key} = ${value.replace("(", "Vector3(")}\n`);
    const heading = `[node name="${name}" type="${type}"${files[file] ? ' parent="."' : ""}]\n`;
    files[file] = (files[file] ?? "[gd_scene format=3]\n") + heading + lines.join("");
  }
  return files;
}

/** Attaches the script, runs the scene, and holds the right arrow until the hero is on the deck and the coin has gone. */
const READER = `extends SceneTree
func _initialize():
	Engine.max_fps = 60
	var level = load("level.tscn").instantiate()
	level.set_script(load("level.gd"))
	level.client.url = OS.get_cmdline_user_args()[0]
	root.add_child(level)
	await level.client.joined
	print("nodes: ", level.spawner.get_child_count())
	Input.action_press("ui_right")
	while level.spawner.get_child_count() > 1 or level.client.me.properties.gold == 0:
		await process_frame
	print("height: ", roundi(level.spawner.get_child(0).position.y))
	quit()
`;

test("the tutorial's hero climbs the ramp and takes the coin", async (t) => {
  const dir = scratch();
  const [game, project] = [path.join(dir, "tower"), path.join(dir, "tower/godot")];
  const [settings, walk, coin, zone, check, script] = steps("godot.md");
  for (const step of [settings, walk, coin]) perform(dir, step);
  folder({ "tower/godot/project.godot": "config_version=5\n", "tower/godot/reader.gd": READER, ...scenes() }, dir);
  await output(["types", game]);
  await succeed(project, ["--import"]);
  const exporting = blocks("godot.md", "sh").find(({ text }) => text.includes("export_map.gd"));
  await succeed(project, exporting.text.trim().split(" tower/godot ")[1].split(" "));
  for (const step of [{ ...zone, content: settings.content + zone.content }, { ...check, printed: check.printed.replace("\n  ", "\n…") }, script]) perform(dir, step);

  const server = await start(t, game);
  assert.match(await runScript(project, "reader.gd", [server.url]), /nodes: 2\ngold: 5\nheight: 2\n/);
});

test("the excerpts are the keep's", () => {
  const unindented = (text) => text.replace(/^\t+/gm, "");
  const excerpts = blocks("godot.md").filter(({ file }) => file?.startsWith("games/keep/"));
  assert.ok(excerpts.length > 0);
  for (const { file, text } of excerpts) {
    const source = unindented(fs.readFileSync(path.join(REPOSITORY, file), "utf8"));
    for (const piece of unindented(text).replace(/.*\n/, "").split("…\n")) assert.ok(source.includes(piece), `${file} lacks ${piece}`);
  }
});

const CALLER = `extends SceneTree
func _initialize():
	var client = TickholdClient.new()
	client.url = OS.get_cmdline_user_args()[0]
	root.add_child(client)
	await play(client)
	quit()
`;

const TWO_LAUNCHES = `func play(client):
	var ids = []
	for launch in 2:
		client.token = ""
		await log_in(client)
		ids.append(client.me.id)
		client.leave()
	print("ids: %d %d" % ids)
`;

test("the reference's examples play a new game", async (t) => {
  const cwd = scratch();
  await output(blocks("godot.md", "sh")[0].text.split("\n")[0].split(" ").slice(1), { prefix: ["env", `--chdir=${cwd}`] });
  const [project, rule] = [path.join(cwd, "demo/godot"), path.join(cwd, "demo/abilities/catch.luau")];
  fs.writeFileSync(rule, fs.readFileSync(rule, "utf8").replace("range = 2", "range = 99"));
  await succeed(project, ["--import"]);
  const server = await start(t, path.dirname(project));
  const examples = blocks("godot.md", "gdscript").filter(({ file }) => !file);
  const login = examples.find(({ text }) => text.includes("func log_in("));
  assert.ok(login && examples.length > 1);
  for (const example of examples) {
    const [caller, printed] = example === login ? [CALLER + TWO_LAUNCHES, /^ids: (\d+) \1$/m] : [CALLER, /^caught: 1$/m];
    folder({ "example.gd": caller + example.text }, project);
    assert.match(await runScript(project, "example.gd", [server.url]), printed);
  }
});
