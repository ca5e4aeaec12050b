// Uses the packaged extension as a user would. It needs `faultweave`, `code-server`, `chromium` and `python3` on the PATH.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import * as path from "node:path";
import which from "which";
import { LAMP, usePreview } from "./preview";
import { withWorkbench, type Workbench } from "./workbench";

const MACHINES = `import "safety.weave"

tick 1s

input heat(wanted: bool)
output gas(open: bool)
message supply(open: bool)

machine Controller {
  var tries: 0..3 = 0

  initial state Idle {
    on heat(wanted) if wanted -> Igniting { send supply(true) }
    on heat if tries == 3 -> Locked
  }
  state Igniting { after 3s -> Idle { send supply(false) } }
  final state Locked {}
}

machine Valve {
  initial state Closed { on supply(open) if open -> Open { send gas(true) } }
  state Open { close: on supply(open) if !open -> Closed { send gas(false) } }
}

tree GasCloud "Unburnt gas for 5 s" {
  top = held(5s, flowing)
  event flowing = Valve is Open
}

invariant NoIdleGas = Controller is Idle => Valve is Closed
`;

const SAFETY = `fault valve_stuck permanent { block Valve.clsoe }
fault wire_cut transient { drop supply }
`;

/** An adapter that never answers with an output, and leaves a file to show that it has run. */
const ADAPTER = `import sys
open("adapter-ran", "w").close()
for line in sys.stdin:
    print('{"outputs": []}', flush=True)
`;

async function step(title: string, work: () => Promise<unknown>): Promise<void> {
  await work();
  console.log(`ok: ${title}`);
}

async function tour(editor: Workbench): Promise<void> {
  const { page } = editor;
  const exists = (name: string): boolean => fs.existsSync(path.join(editor.folder, name));

  await step("a missing program is explained, in an untrusted folder too", async () => {
    await page.getByRole("treeitem", { name: "safety.weave" }).click();
    await editor.see(".statusbar-item", "Restricted Mode");
    await editor.see(".notification-list-item", 'Cannot find the program "no-such-faultweave"');
    await editor.screenshot("missing-program");
    editor.set({ "faultweave.path": which.sync("faultweave") });
    await editor.command("Notifications: Clear All Notifications");
  });
  await step("a typo gets a squiggle, and its quick fix removes it", async () => {
    await editor.see(".squiggly-error");
    await editor.goTo(SAFETY, "clsoe");
    await editor.see(".lightBulbWidget, .codicon-gutter-lightbulb, .codicon-gutter-lightbulb-auto-fix");
    await page.keyboard.press("Control+.");
    await editor.see(".action-widget .monaco-list-row.focused", /Change to .?close/);
    await editor.screenshot("quick-fix");
    await page.keyboard.press("Enter");
    await editor.see(".view-line", "Valve.close");
    await page.locator(".squiggly-error").waitFor({ state: "detached" });
  });
  await step("a definition is followed into another file", async () => {
    await editor.goTo(SAFETY, "clsoe");
    await page.keyboard.press("F12");
    await editor.see(".tab.active", "burner.weave");
    await editor.see(".statusbar-item", "Ln 22, Col 16");
  });
  await step("dead text is grey, and a lens opens the runs", async () => {
    await editor.command("View: Toggle Primary Side Bar Visibility");
    await editor.see(".squiggly-inline-unnecessary");
    await (await editor.see(".codelens-decoration a", "2 causes: valve_stuck, wire_cut")).click();
    await editor.see(".view-line", /inject\svalve_stuck/);
    await editor.goTo(MACHINES, "supply(true)");
    await editor.screenshot("findings");
    await editor.command("Show or Focus Hover");
    await editor.see(".monaco-hover", "Received by Valve.Closed, Valve.Open");
    await editor.screenshot("hover");
    await page.keyboard.press("Escape");
  });
  await step("no adapter runs while the folder is untrusted", async () => {
    await page.keyboard.press("F1");
    await page.locator(".quick-input-box input").fill(">Faultweave:");
    await editor.see(".quick-input-list .monaco-list-row", "Faultweave: Verify");
    assert.equal(await page.locator(".quick-input-list .monaco-list-row", { hasText: "Faultweave: Run Tests" }).count(), 0);
    await page.keyboard.press("Escape");
    assert.ok(!exists("adapter-ran"));
  });
  await step("once it is trusted, tests are generated and run", async () => {
    await editor.command("Workspaces: Manage Workspace Trust");
    await page.getByRole("button", { name: /^Trust\b/ }).first().click();
    await page.locator(".statusbar-item", { hasText: "Restricted Mode" }).waitFor({ state: "detached" });
    await page.keyboard.press("Escape");
    await editor.quickly("safety.weave", "safety.weave");
    await editor.see(".tab.active", "safety.weave");
    await editor.command("Faultweave: Run Tests");
    await editor.see(".xterm-rows", /\d+\sfailed/);
    assert.ok(exists("adapter-ran"));
    await editor.screenshot("run-tests");
    await editor.command("Faultweave: Generate Tests");
    await editor.see(".quick-input-title", "Save the suite");
    await page.getByRole("button", { name: "OK", exact: true }).click();
    await editor.see(".tab.active", "burner.suite.json");
    assert.ok(JSON.parse(fs.readFileSync(path.join(editor.folder, "burner.suite.json"), "utf8")).tests.length > 0);
  });
  await step("the preview follows the text and the theme, and leads back to the source", () => usePreview(editor));
  await step("the problem matcher reads a diagnostic", async () => {
    const manifest = JSON.parse(fs.readFileSync("package.json", "utf8"));
    fs.writeFileSync(path.join(editor.folder, "bad.weave"), "hazard H = nothing\n");
    const { stderr } = spawnSync("faultweave", ["check", "--format=short", "bad.weave"], { cwd: editor.folder, encoding: "utf8" });
    const found = new RegExp(manifest.contributes.problemMatchers[0].pattern.regexp, "m").exec(stderr);
    assert.deepEqual(found?.slice(1, 6), ["bad.weave", "1", "12", "error", "unknown-name"]);
  });
}

const files = {
  "burner.weave": MACHINES,
  "safety.weave": SAFETY,
  "lamp.weave": LAMP,
  "adapter.py": ADAPTER,
  ".vscode/settings.json": JSON.stringify({ "faultweave.adapter": ["python3", "adapter.py"] }),
};
const settings = {
  "faultweave.path": "no-such-faultweave",
  "chat.disableAIFeatures": true,
  "editor.minimap.enabled": false,
  "security.workspace.trust.banner": "never",
  "security.workspace.trust.startupPrompt": "never",
  "terminal.integrated.gpuAcceleration": "off",
  "workbench.colorTheme": "Default Dark Modern",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
};
void withWorkbench(files, settings, tour);
