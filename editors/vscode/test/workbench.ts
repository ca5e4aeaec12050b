// A real VS Code with the packaged extension: code-server, seen through Chromium.

import { execFileSync, spawn } from "node:child_process";
import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";
import { chromium, type Locator, type Page } from "playwright-core";
import which from "which";

/** An editor starts slowly on a busy machine. */
const PATIENCE_MS = 120_000;
const SCREENSHOTS = path.resolve("../../target/screenshots");

export class Workbench {
  private readonly settings: Record<string, unknown> = {};

  constructor(
    readonly page: Page,
    readonly folder: string,
    private readonly data: string,
  ) {}

  /** Changes the user's settings. */
  set(settings: Record<string, unknown>): void {
    // The page reads the one file, and the extension host takes a program's path from the other.
    Object.assign(this.settings, settings);
    for (const scope of ["User", "Machine"]) {
      fs.mkdirSync(path.join(this.data, scope), { recursive: true });
      fs.writeFileSync(path.join(this.data, scope, "settings.json"), JSON.stringify(this.settings));
    }
  }

  /** Types into the quick input, and takes the entry with this label if there is one to wait for. */
  async quickly(text: string, label?: string): Promise<void> {
    await this.page.keyboard.press("F1");
    await this.page.locator(".quick-input-box input").fill(text);
    if (label !== undefined) {
      await this.see(".quick-input-list .monaco-list-row.focused", label);
    }
    await this.page.keyboard.press("Enter");
  }

  command(title: string): Promise<void> {
    return this.quickly(`>${title}`, title);
  }

  /** Puts the cursor at the start of the first `needle` in a text that the editor shows. */
  async goTo(text: string, needle: string): Promise<void> {
    const lines = text.slice(0, text.indexOf(needle)).split("\n");
    await this.quickly(`:${lines.length}:${(lines.at(-1)?.length ?? 0) + 1}`, `line ${lines.length}`);
  }

  /** Waits for an element, with this text if one is given. */
  async see(selector: string, text?: string | RegExp): Promise<Locator> {
    const found = this.page.locator(selector, { hasText: text }).first();
    await found.waitFor({ state: "attached" });
    return found;
  }

  async screenshot(name: string): Promise<void> {
    await this.page.screenshot({ path: path.join(SCREENSHOTS, `${name}.png`) });
  }
}

/** Opens a folder with these files, which is not trusted, and does `work` there. */
export async function withWorkbench(
  files: Record<string, string>,
  settings: Record<string, unknown>,
  work: (workbench: Workbench) => Promise<void>,
): Promise<void> {
  const root = fs.mkdtempSync(path.join(os.tmpdir(), "faultweave-"));
  const folder = path.join(root, "burner");
  for (const [name, text] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    fs.writeFileSync(path.join(folder, name), text);
  }
  const env = { ...process.env, EXTENSIONS_GALLERY: "{}", XDG_CONFIG_HOME: root, XDG_DATA_HOME: root };
  const places = ["--user-data-dir", path.join(root, "data"), "--extensions-dir", path.join(root, "extensions")];
  execFileSync("code-server", [...places, "--install-extension", "faultweave.vsix"], { env });

  const flags = ["--auth=none", "--bind-addr=127.0.0.1:0", "--disable-telemetry", "--disable-update-check"];
  const server = spawn("code-server", [...places, ...flags], { env, detached: true, stdio: ["ignore", "pipe", "inherit"] });
  try {
    const address = new Promise<string>((resolve, reject) => {
      server.on("exit", () => reject(new Error("code-server has ended")));
      server.stdout.on("data", (data: Buffer) => /listening on (http:\S+)/.exec(String(data))?.slice(1).forEach(resolve));
    });
    const browser = await chromium.launch({
      executablePath: which.sync("chromium"),
      // The page needs nothing but the server.
      args: ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
    });
    const page = await browser.newPage({ viewport: { width: 1760, height: 760 } });
    page.setDefaultTimeout(PATIENCE_MS);
    const workbench = new Workbench(page, folder, path.join(root, "data"));
    try {
      workbench.set(settings);
      await page.goto(`${await address}?folder=${encodeURIComponent(folder)}`);
      await work(workbench);
    } catch (error) {
      await workbench.screenshot("failure");
      throw error;
    } finally {
      await browser.close();
    }
  } finally {
    if (server.pid !== undefined && server.exitCode === null) {
      process.kill(-server.pid, "SIGKILL");
    }
    fs.rmSync(root, { recursive: true, force: true, maxRetries: 5 });
  }
}
