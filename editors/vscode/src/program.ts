// Finding the `faultweave` program.

import * as path from "node:path";
import * as vscode from "vscode";
import which from "which";

/** The absolute path of the program. If there is none, the user is told what to do. */
export async function findProgram(): Promise<string | undefined> {
  const setting = vscode.workspace.getConfiguration("faultweave").get<string>("path") || "faultweave";
  // An untrusted folder must not supply the program.
  const folder = vscode.workspace.isTrusted ? vscode.workspace.workspaceFolders?.[0]?.uri.fsPath : undefined;
  const isName = path.basename(setting) === setting;
  const found = await which(isName ? setting : path.resolve(folder ?? path.sep, setting), { nothrow: true });
  if (found === null) {
    void explainAbsence(setting);
    return undefined;
  }
  return path.resolve(found);
}

async function explainAbsence(setting: string): Promise<void> {
  const choice = await vscode.window.showErrorMessage(
    `Cannot find the program "${setting}". Install it with "cargo install --locked --path compiler/cli" ` +
      `in Faultweave's source, or give its place in the setting faultweave.path.`,
    "Open Setting",
    "Try Again",
  );
  if (choice === "Open Setting") {
    await vscode.commands.executeCommand("workbench.action.openSettings", "faultweave.path");
  } else if (choice === "Try Again") {
    await vscode.commands.executeCommand("faultweave.restart");
  }
}
