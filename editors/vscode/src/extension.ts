import * as vscode from "vscode";
import { Preview } from "./preview/panel";
import { Reports } from "./reports";
import { Server } from "./server";
import { adapterArguments, openSuite, runCommand, suiteArguments, taskProvider } from "./tasks";

/** The settings that the server reads only at its start. */
const SERVER_SETTINGS = ["faultweave.path", "faultweave.search", "faultweave.missingRequirements"];

let running: Server | undefined;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const reports = new Reports();
  const server = (running = new Server(reports));
  const commands: Record<string, () => Promise<void>> = {
    generateTests: () => runCommand(server, "tests", suiteArguments),
    runTests: () => runCommand(server, "run", adapterArguments),
    verify: () => runCommand(server, "verify"),
    causes: () => runCommand(server, "causes"),
    preview: () => Preview.open(context, server),
    restart: () => server.restart(),
  };
  context.subscriptions.push(
    ...Object.entries(commands).map(([name, run]) => vscode.commands.registerCommand(`faultweave.${name}`, run)),
    vscode.workspace.registerTextDocumentContentProvider(Reports.scheme, reports),
    vscode.tasks.registerTaskProvider("faultweave", taskProvider),
    vscode.tasks.onDidEndTaskProcess(openSuite),
    vscode.workspace.onDidGrantWorkspaceTrust(() => server.restart()),
    vscode.workspace.onDidChangeConfiguration(async (change) => {
      if (SERVER_SETTINGS.some((it) => change.affectsConfiguration(it))) {
        await server.restart();
      }
    }),
  );
  await server.restart();
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}
