// The live diagram beside the text.

import { randomUUID } from "node:crypto";
import * as fs from "node:fs";
import * as vscode from "vscode";
import type { Diagram, Server } from "../server";
import type { FromPage, ToPage } from "./messages";

/** How long typing must pause before the diagram is drawn again. */
const PAUSE_MS = 150;

const isSpec = (document: vscode.TextDocument): boolean => document.languageId === "faultweave";

export class Preview {
  private static current: Preview | undefined;

  private diagram: Diagram | undefined;
  private wanted: string | undefined;
  private follows = true;
  private timer: NodeJS.Timeout | undefined;
  /** Counts the changes, so that an answer to an older text is not shown. */
  private version = 0;
  private readonly subscriptions: vscode.Disposable[];

  /** Shows the preview of the active spec. There is one panel, which follows the active editor. */
  static async open(context: vscode.ExtensionContext, server: Server): Promise<void> {
    const editor = vscode.window.activeTextEditor;
    if (Preview.current !== undefined) {
      Preview.current.panel.reveal(undefined, true);
    } else if (editor !== undefined && isSpec(editor.document)) {
      const place = { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true };
      const options = { enableScripts: true, localResourceRoots: [], retainContextWhenHidden: true };
      const panel = vscode.window.createWebviewPanel("faultweave.preview", "Diagrams", place, options);
      Preview.current = new Preview(panel, server, editor);
      panel.webview.html = page(context);
    }
  }

  private constructor(
    private readonly panel: vscode.WebviewPanel,
    private readonly server: Server,
    private editor: vscode.TextEditor,
  ) {
    const onDisk = vscode.workspace.createFileSystemWatcher("**/{*.weave,faultweave.toml}");
    this.subscriptions = [
      onDisk,
      ...[onDisk.onDidChange, onDisk.onDidCreate, onDisk.onDidDelete].map((event) => event(() => this.refresh())),
      panel.webview.onDidReceiveMessage((message: FromPage) => this.receive(message)),
      panel.onDidChangeViewState(() => this.refresh()),
      vscode.workspace.onDidChangeTextDocument(({ document }) => isSpec(document) && this.refresh()),
      // The server has restarted, or has read a file that is not open.
      vscode.languages.onDidChangeDiagnostics(() => this.refresh()),
      vscode.window.onDidChangeActiveTextEditor((active) => {
        if (active !== undefined && isSpec(active.document)) {
          this.editor = active;
          this.refresh();
        }
      }),
      vscode.window.onDidChangeTextEditorSelection(({ textEditor }) => textEditor === this.editor && this.refresh()),
    ];
    panel.onDidDispose(() => {
      Preview.current = undefined;
      this.version += 1;
      clearTimeout(this.timer);
      this.subscriptions.forEach((it) => it.dispose());
    });
  }

  private async receive(message: FromPage): Promise<void> {
    switch (message.kind) {
      case "reveal":
        return this.reveal(message.link);
      case "choose":
        [this.wanted, this.follows] = [message.id, false];
        break;
      case "follow":
        this.follows = message.follows;
        break;
      case "ready":
        this.follows = true;
    }
    this.refresh();
  }

  private refresh(): void {
    const version = ++this.version;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.panel.visible && void this.draw(version), PAUSE_MS);
  }

  private async draw(version: number): Promise<void> {
    const cursor = this.follows ? this.editor.selection.active : undefined;
    let reason = "The spec has errors.";
    const diagram = await this.server.diagram(this.editor.document.uri, this.wanted, cursor).catch((error: unknown) => {
      reason = error instanceof Error ? error.message : String(error);
    });
    if (version !== this.version) {
      return;
    }
    // The links of an outdated diagram would lead to the wrong places.
    this.diagram = diagram ?? undefined;
    if (diagram) {
      const { choices, shown, svg } = diagram;
      this.wanted = choices[shown]?.id;
      this.tell({ kind: "drawing", drawing: { choices, shown, svg } });
    } else {
      this.tell({ kind: "outdated", reason });
    }
  }

  private tell(message: ToPage): void {
    void this.panel.webview.postMessage(message);
  }

  private async reveal(link: number): Promise<void> {
    const place = this.diagram?.links[link];
    if (place) {
      const { start, end } = place.range;
      const selection = new vscode.Range(start.line, start.character, end.line, end.character);
      await vscode.window.showTextDocument(vscode.Uri.parse(place.uri), { viewColumn: this.editor.viewColumn, selection });
    }
  }
}

/** The page holds its own script and style, and may load nothing. */
function page(context: vscode.ExtensionContext): string {
  const read = (name: string): string => fs.readFileSync(context.asAbsolutePath(name), "utf8");
  const nonce = randomUUID();
  return `<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'nonce-${nonce}'">
<style>${read("preview.css")}</style>
</head>
<body>
<header>
<select id="choices" aria-label="Diagram"></select>
<label><input id="follows" type="checkbox" checked> Follow the cursor</label>
<button id="smaller" title="Zoom out">−</button><button id="fit">Fit</button><button id="larger" title="Zoom in">+</button>
</header>
<p id="notice" role="status"></p>
<main id="picture"></main>
<script nonce="${nonce}">${read("dist/page.js")}</script>
</body>
</html>`;
}
