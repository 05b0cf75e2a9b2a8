// What `tickhold types` and `tickhold new` write for Godot, compiled and played there.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { ability, game } from "../support/games.mjs";
import { addonFile, checkTypes, godot, passes, succeed } from "../support/godot.mjs";
import { folder, output, scratch, start, tickhold } from "../support/server.mjs";
import { awkwardGame, dungeon, matching } from "../support/types.mjs";

/** The addon's own settings make warnings errors. */
const PROJECT = { "project.godot": addonFile("project.godot"), "tests/suite.gd": addonFile("tests/suite.gd") };
const suite = (body) => `@warning_ignore_start("untyped_declaration")\nextends "suite.gd"\nfunc test_it():\n${body.replace(/^/gm, "\t")}\n`;

/** Gives a game a Godot project with the addon, the types and `files`. */
async function typedProject(dir, files) {
  const project = folder({ ...PROJECT, ...files }, path.join(dir, "godot"));
  await output(["types", dir]);
  await succeed(project, ["--import"]);
  return project;
}

const SHOP = game({
  hero: 'extends = "creature"\nvalues = { bag = [], stash = {}, grid = [[1, 2]], aim = [1, 2, 3] }',
  definitions: `[record.stack]\nitem = "string"\ncount = { type = "int", default = 1 }
[property]
hp = { type = "float", default = 7, sync = "all" }
aim = { type = "vec3", sync = "all" }
bag = { type = "list<stack>", sync = "owner" }
stash = { type = "map<int, stack>", sync = "owner" }
grid = { type = "list<list<int>>", sync = "owner" }
secret = { type = "int" }
[table.items]\npublic = ["price", "name"]
[kind.creature]\nproperties = ["hp", "secret"]`,
  abilities: {
    buy: ability("e.bag:push(args.stack); e.stash[args.slot] = args.stack; return #e.bag", 'args = { stack = "stack", slot = { type = "int", default = 4 } },'),
    point: ability("e.aim = args.ways[1] + args.at.pos", 'args = { at = { type = "creature", self = true }, ways = "list<vec3>" },'),
  },
  files: { "tables/items.csv": "id,price,name\nsword,3,Sword\naxe,2.5,Axe" },
});

test("typed views read a game's state, and typed calls change it", async (t) => {
  const server = await start(t, SHOP);
  const project = await typedProject(folder(SHOP), {
    "tests/shop.gd": suite(`var client := TickholdClient.new()
client.url = args[1]
root.add_child(client)
await client.join()
var hero := GameTypes.view(client.me) as GameTypes.HeroEntity
var abilities := GameTypes.Abilities.new(client)
var stack := GameTypes.StackRecord.new()
stack.item = "sword"
same((await abilities.buy(stack)).value, 1)
stack.count = 5
same([(await abilities.buy(stack, 9, "key")).value, (await abilities.buy(stack, 9, "key")).value], [2, 2])
await abilities.point(client.me.id, [Vector3(4, 5, 6)])
same([hero.bag[0].item, hero.bag[0].count, hero.stash[4].count, hero.stash[9].count], ["sword", 1, 1, 5])
same([hero.hp / 2, hero.aim, hero.grid, hero.gold, hero is GameTypes.CreatureEntity], [3.5, [4, 5, 6], [[1, 2]], 1000, true])
hero.bag[0].count = 99
same(hero.bag[0].count, 1)
var tables := GameTypes.Tables.new(client)
same([tables.items("sword").price / 2, tables.items("axe").name, tables.items("pike")], [1.5, "Axe", null])`),
    "tests/wrong.gd": suite(`var hero := GameTypes.HeroEntity.new()
var text: Vector3 = hero.gold
GameTypes.Abilities.new(null).buy("sword")`),
  });
  await passes(project, "tests/shop.gd", ["test_it", server.url]);
  const { printed } = await godot(project, ["--check-only", "-s", "tests/wrong.gd"]);
  assert.match(printed, /type int to variable "text"/);
  assert.match(printed, /argument 1 should be "StackRecord"/);
  assert.doesNotMatch(fs.readFileSync(path.join(project, "types/game.gd"), "utf8"), /secret/);
});

test("the types compile for the dungeon, and for any names", async () => {
  const builtIn = ["name", "position", "free", "get", "Node", "client", "values", "once", "PI", "str", "print", "range", "self", "entity", "abilities", "_x"];
  const each = (line) => builtIn.map(line).join("\n");
  const clashing = game({
    properties: builtIn,
    definitions: each((name) => `[property.${name}]\ntype = "list<int>"\nsync = "all"\n[kind.${name}]`),
    abilities: Object.fromEntries(builtIn.map((name) => [name, ability("", `args = { ${builtIn.map((arg) => `${arg} = "int"`)} },`)])),
  });
  for (const dir of [await dungeon(), folder(awkwardGame()), folder(clashing)]) {
    await passes(await typedProject(dir, { "tests/load.gd": suite("check(GameTypes.Abilities.new(null))") }), "tests/load.gd");
  }
});

test("a project elsewhere is named with --godot, and a file of the user's is left alone", async () => {
  const [dir, project] = [folder(game()), scratch()];
  assert.match((await tickhold(["types", dir, "--godot", project])).stderr, /is not a Godot project/);
  folder({ "project.godot": "", "types/game.gd": "# mine" }, project);
  assert.match((await tickhold(["types", dir, "--godot", project])).stderr, /game\.gd was not written by/);
  assert.deepEqual(matching(project, /\./), ["project.godot", "types/game.gd"]);
  fs.rmSync(path.join(project, "types/game.gd"));
  await output(["types", dir, "--godot", project]);
  assert.deepEqual(matching(project, /\/(client|game)\.gd/), ["addons/tickhold/client.gd", "types/game.gd"]);
});

test("a new Godot game passes its tests, and its keys walk and catch a firefly", async (t) => {
  const dir = path.join(scratch(), "demo");
  await output(["new", dir, "--client", "godot"]);
  assert.match(await output(["test", dir]), /\n3 passed$/);
  const project = path.join(dir, "godot");
  assert.doesNotMatch(await succeed(project, ["--import"]), /ERROR/);
  const untracked = execFileSync("sh", ["-c", "git init -q && git status --short -uall"], { cwd: dir, encoding: "utf8" });
  for (const file of ["main.gd", "types/game.gd", "addons/tickhold/client.gd"]) assert.ok(untracked.includes(`godot/${file}`), file);
  assert.doesNotMatch(untracked, / types\/|\/\.godot/);
  await checkTypes(project);

  const play = suite(`var main = load("res://main.tscn").instantiate()
var client = main.get_node("Client")
client.url = args[1]
root.add_child(main)
await client.joined
var press = func(action):
	var event = InputEventAction.new()
	event.action = action
	event.pressed = true
	Input.parse_input_event(event)
var start = client.me.pos
press.call("ui_right")
await until(func(): return client.me.pos.x > start.x + 1)
press.call("ui_accept")
await until(func(): return main.get_node("Spawner").node_of(client.me.id).get_node("Score").text != "0")
client.leave()`);
  const rule = path.join(dir, "abilities/catch.luau");
  fs.writeFileSync(rule, fs.readFileSync(rule, "utf8").replace("range = 2", "range = 99"));
  folder({ "tests/play.gd": play }, project);
  await passes(project, "tests/play.gd", ["test_it", (await start(t, dir)).url]);
});
