// The preview, as a user would use it.

import assert from "node:assert/strict";
import type { ConsoleMessage, Locator, Request } from "playwright-core";
import type { Workbench } from "./workbench";

const TITLE = "</script><img src=x> | `'";

export const LAMP = `input press

machine Lamp "${TITLE}" {
  initial state Off { on press -> On }
  state On { on press -> Off }
}

tree Dark {
  top = or(off, cut)
  event off = Lamp is Off
  event cut external
}
`;

/** Opens the preview of `lamp.weave`, and expects no error in its page and no request that leaves the machine. */
export async function usePreview(editor: Workbench): Promise<void> {
  const { page } = editor;
  await editor.command("View: Close All Editor Groups");
  await editor.quickly("lamp.weave", "lamp.weave");
  await editor.see(".view-line", /machine\sLamp/);

  // The workbench logs errors of its own for a while after it starts, a few seconds apart, with no preview open.
  const next = (): Promise<unknown> =>
    page.waitForEvent("console", { predicate: (message) => message.type() === "error", timeout: 6000 }).catch(() => null);
  for (let errors = 0; (await next()) !== null; errors += 1) {
    assert.ok(errors < 20, "the workbench's console does not fall quiet");
  }

  const troubles: string[] = [];
  const onConsole = (message: ConsoleMessage): unknown =>
    message.type() === "error" && troubles.push(`${message.location().url}: ${message.text()}`);
  const onError = (error: Error): unknown => troubles.push(String(error));
  const onRequest = (request: Request): unknown =>
    new URL(request.url()).origin !== new URL(page.url()).origin && troubles.push(`request for ${request.url()}`);
  page.on("console", onConsole).on("pageerror", onError).on("request", onRequest);

  await editor.command("Faultweave: Open Preview to the Side");
  const preview = page.frameLocator("iframe.webview").frameLocator("#active-frame");
  const label = (text: string): Locator => preview.locator("svg text").getByText(text, { exact: true });
  await label("Machines and messages").waitFor();

  await editor.goTo(LAMP, "state On");
  await label(`Machine Lamp: ${TITLE}`).waitFor();
  await label("Off").click();
  await editor.see(".statusbar-item", "Ln 4, Col 20 (3 selected)");

  await editor.goTo(LAMP, "state On");
  await page.keyboard.type("final ");
  await preview.locator("svg rect[rx='7']").waitFor();
  await page.keyboard.type("@");
  await preview.getByText("The spec has errors. This diagram is out of date.").waitFor();
  await page.keyboard.press("Backspace");
  await preview.locator("#picture:not(.outdated)").waitFor();
  await editor.screenshot("preview-dark");

  await preview.getByLabel("Diagram", { exact: true }).selectOption({ label: "Fault tree Dark" });
  await label("= Lamp is Off").waitFor();
  editor.set({ "workbench.colorTheme": "Default Light Modern" });
  await preview.locator("body.vscode-light").waitFor();
  const paper = await preview.locator(".fw-paper").first().evaluate((it: Element) => getComputedStyle(it).fill);
  assert.equal(paper, "rgb(255, 255, 255)");
  await editor.screenshot("preview-light");

  page.off("console", onConsole).off("pageerror", onError).off("request", onRequest);
  assert.deepEqual(troubles, []);
}
