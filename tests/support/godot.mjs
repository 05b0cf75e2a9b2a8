// Runs the Godot 4 that is on the PATH, or an export from it, without a window or on a display of its own.
import assert from "node:assert/strict";
import { execSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { REPOSITORY, folder, scratch } from "./server.mjs";

/** @typedef {{ draws?: boolean, exported?: boolean }} Options */

/** Debian's release template prints these whenever a control leaves a container, in any project. */
const CONTAINER_ERRORS = /^ERROR: Attempt to disconnect .* Signal: '(size_flags|visibility)_changed'.*\n.*\n/gm;

/**
 * Runs Godot in `project` to its end, with settings and caches of its own. `printed` has both of its streams.
 * If it is `exported`, the folder is one from `exportRelease`.
 * @param {string} project
 * @param {string[]} args
 * @param {Options} [options]
 */
export async function godot(project, args, { draws = false, exported = false } = {}) {
  const home = scratch();
  const env = { ...process.env, XDG_CONFIG_HOME: home, XDG_DATA_HOME: home, XDG_CACHE_HOME: home };
  const bounded = ["timeout", "--signal=KILL", "300", ...(exported ? ["./game"] : ["godot", "--path", project])];
  const [program, ...options] = draws ? ["xvfb-run", "--auto-servernum", ...bounded, "--audio-driver", "Dummy", "--resolution", "640x360"] : [...bounded, "--headless"];
  const child = spawn(program, [...options, ...args], { env, cwd: exported ? project : undefined });
  let printed = "";
  for (const stream of [child.stdout, child.stderr]) stream.setEncoding("utf8").on("data", (text) => (printed += text));
  const [status] = await once(child, "close");
  return { status, printed: exported ? printed.replace(CONTAINER_ERRORS, "") : printed };
}

/**
 * What a run that must succeed printed. An error in a script does not change Godot's status, so it is looked for.
 * @param {string} project
 * @param {string[]} args
 * @param {Options} [options]
 */
export async function succeed(project, args, options) {
  const { status, printed } = await godot(project, args, options);
  assert.equal(status, 0, printed);
  assert.doesNotMatch(printed, /SCRIPT ERROR|SHADER ERROR/);
  return printed;
}

/** Godot's arguments for exporting a scene as a map. @param {string[]} paths */
export const exporting = (...paths) => ["-s", "addons/tickhold/editor/export_map.gd", "--", ...paths];

/**
 * Exports a project with the `godot-template-release` that is on the PATH, and with `script` as its main loop.
 * Gives a folder beside the project, in which the program is `game`.
 * @param {string} project
 * @param {string} script
 */
export async function exportRelease(project, script) {
  const [copy, exported] = [scratch(), fs.mkdtempSync(`${project}-`)];
  const template = execSync("command -v godot-template-release", { encoding: "utf8" }).trim();
  fs.cpSync(project, copy, { recursive: true });
  const added = {
    "export_presets.cfg": `[preset.0]\nname="Linux"\nplatform="Linux"\nrunnable=true\nexport_filter="all_resources"\ninclude_filter=""\nexclude_filter=""
[preset.0.options]\nbinary_format/architecture="${process.arch === "x64" ? "x86_64" : process.arch}"\ncustom_template/release=${JSON.stringify(template)}\n`,
    "exported_main.gd": `class_name ExportedMain\nextends "${script}"\n`,
    "empty.tscn": '[gd_scene format=3]\n[node name="Empty" type="Node"]\n',
  };
  folder(added, copy);
  fs.appendFileSync(path.join(copy, "project.godot"), '\n[application]\nrun/main_loop_type="ExportedMain"\nrun/main_scene="res://empty.tscn"\n');
  await succeed(copy, ["--export-release", "Linux", path.join(exported, "game")]);
  return exported;
}

/**
 * What a script that must succeed printed. If $TICKHOLD_GODOT_EXPORT is set, it runs in a release export.
 * @param {string} project
 * @param {string} script
 * @param {string[]} [args]
 * @param {Options} [options]
 */
export async function runScript(project, script, args = [], { exported = Boolean(process.env.TICKHOLD_GODOT_EXPORT), draws = false } = {}) {
  if (exported) return succeed(await exportRelease(project, script), ["--", ...args], { exported, draws });
  return succeed(project, ["-s", script, "--", ...args], { draws });
}

/**
 * Runs a script that extends `clients/godot/tests/suite.gd`, in which no check may fail and nothing may leak.
 * @param {string} project
 * @param {string} script
 * @param {string[]} [args]
 * @param {Options} [options]
 */
export async function passes(project, script, args, options) {
  const printed = await runScript(project, script, args, options);
  assert.ok(/^ran test_/m.test(printed) && !/ERROR|WARNING/.test(printed), printed.slice(0, 5000));
}

/** The text of a file in `clients/godot`. @param {string} name */
export const addonFile = (name) => fs.readFileSync(path.join(REPOSITORY, "clients/godot", name), "utf8");

/** Has Godot compile every script of a game's imported project, with the addon's settings, which make warnings errors. @param {string} project */
export function checkTypes(project) {
  folder({ "override.cfg": addonFile("project.godot"), "tests/suite.gd": addonFile("tests/suite.gd"), "tests/scripts.gd": addonFile("tests/scripts.gd") }, project);
  return passes(project, "tests/scripts.gd", [], { exported: false });
}
