// The connection to `faultweave lsp`.

import * as vscode from "vscode";
import { LanguageClient, type Location } from "vscode-languageclient/node";
import type { Drawing } from "./preview/messages";
import { findProgram } from "./program";
import type { Reports } from "./reports";

/** A drawing, with the place that each `data-link` in it stands for. */
export interface Diagram extends Drawing {
  links: (Location | null)[];
}

export class Server {
  private client: LanguageClient | undefined;
  /** Starts and stops happen one after the other. */
  private latest: Promise<void> = Promise.resolve();
  private readonly log = vscode.window.createOutputChannel("Faultweave", { log: true });

  constructor(private readonly reports: Reports) {}

  restart(): Promise<void> {
    void this.stop();
    return this.enqueue(() => this.start());
  }

  stop(): Promise<void> {
    return this.enqueue(async () => {
      const client = this.client;
      this.client = undefined;
      await client?.dispose();
    });
  }

  /** The entry files of the systems that a file is part of. */
  async entries(file: vscode.Uri): Promise<vscode.Uri[]> {
    await this.latest;
    const found = await this.client?.sendRequest<string[] | null>("faultweave/entries", { uri: file.toString() });
    return found?.length ? found.map((uri) => vscode.Uri.parse(uri)) : [file];
  }

  /** The diagram of what is declared at `cursor`, or else the one called `id`; null while the spec has errors. */
  async diagram(file: vscode.Uri, id?: string, cursor?: vscode.Position): Promise<Diagram | null> {
    await this.latest;
    if (this.client === undefined) {
      throw new Error("The language server is not running.");
    }
    const position = cursor && this.client.code2ProtocolConverter.asPosition(cursor);
    return this.client.sendRequest<Diagram | null>("faultweave/diagram", { uri: file.toString(), id, position });
  }

  /** The client shows its own failures, so they are only logged here. */
  private enqueue(step: () => Promise<void>): Promise<void> {
    this.latest = this.latest.then(step).catch((error: unknown) => this.log.error(String(error)));
    return this.latest;
  }

  private async start(): Promise<void> {
    const command = await findProgram();
    if (command === undefined) {
      return;
    }
    const settings = vscode.workspace.getConfiguration("faultweave");
    this.client = new LanguageClient(
      "faultweave",
      "Faultweave",
      { command, args: ["lsp"] },
      {
        documentSelector: ["file", "untitled"].map((scheme) => ({ scheme, language: "faultweave" })),
        diagnosticCollectionName: "faultweave",
        outputChannel: this.log,
        initializationOptions: {
          search: settings.get<boolean>("search"),
          missingRequirements: settings.get<boolean>("missingRequirements"),
        },
        middleware: {
          executeCommand: (name, args, next) =>
            name === "faultweave.showReport" ? this.reports.show(String(args[0]), String(args[1])) : next(name, args),
        },
      },
    );
    await this.client.start();
  }
}
