// The command line's commands, as tasks. Each starts a process with no shell, so a path is never read as a command.

import * as path from "node:path";
import * as vscode from "vscode";
import { findProgram } from "./program";
import type { Server } from "./server";

type Scope = vscode.WorkspaceFolder | vscode.TaskScope;

async function makeTask(
  definition: vscode.TaskDefinition,
  scope: Scope,
  name: string,
  cwd?: string,
): Promise<vscode.Task | undefined> {
  const program = await findProgram();
  if (program === undefined) {
    return undefined;
  }
  const execution = new vscode.ProcessExecution(program, definition.args as string[], { cwd });
  const task = new vscode.Task(definition, scope, name, "faultweave", execution, "$faultweave");
  task.presentationOptions = { clear: true };
  return task;
}

/** Runs the tasks of type `faultweave` in `tasks.json`. */
export const taskProvider: vscode.TaskProvider = {
  provideTasks: () => [],
  resolveTask: (task) =>
    vscode.workspace.isTrusted ? makeTask(task.definition, task.scope ?? vscode.TaskScope.Workspace, task.name) : undefined,
};

/** The entry file of the current file's system, once all specs are saved. */
async function currentEntry(server: Server): Promise<vscode.Uri | undefined> {
  const document = vscode.window.activeTextEditor?.document;
  if (document?.languageId !== "faultweave" || document.isUntitled) {
    void vscode.window.showWarningMessage("Open a .weave file, or save this one, first.");
    return undefined;
  }
  const unsaved = vscode.workspace.textDocuments.filter((it) => it.languageId === "faultweave" && it.isDirty && !it.isUntitled);
  if ((await Promise.all(unsaved.map((it) => it.save()))).includes(false)) {
    return undefined;
  }
  const choices = (await server.entries(document.uri)).map((uri) => ({ uri, label: vscode.workspace.asRelativePath(uri) }));
  const title = "This file is part of several systems";
  return (choices.length > 1 ? await vscode.window.showQuickPick(choices, { title }) : choices[0])?.uri;
}

/** Gives the arguments that follow the entry file, or nothing if the command is not to run. */
type Arguments = (entry: vscode.Uri) => Promise<string[] | undefined>;

/** Runs a command of the command line on the current system. */
export async function runCommand(server: Server, command: string, more?: Arguments): Promise<void> {
  const entry = await currentEntry(server);
  const rest = entry && (more ? await more(entry) : []);
  if (entry === undefined || rest === undefined) {
    return;
  }
  const folder = vscode.workspace.getWorkspaceFolder(entry);
  const task = await makeTask(
    { type: "faultweave", args: [command, entry.fsPath, ...rest] },
    folder ?? vscode.TaskScope.Workspace,
    `${command} ${path.basename(entry.fsPath)}`,
    folder?.uri.fsPath ?? path.dirname(entry.fsPath),
  );
  if (task !== undefined) {
    await vscode.tasks.executeTask(task);
  }
}

export const suiteArguments: Arguments = async (entry) => {
  const defaultUri = entry.with({ path: entry.path.replace(/(\.weave)?$/, ".suite.json") });
  const output = await vscode.window.showSaveDialog({ defaultUri, title: "Save the suite" });
  return output && ["-o", output.fsPath];
};

/** Opens the suite that a task has written. Status 3 means that it has one, with some goals unknown. */
export async function openSuite({ execution, exitCode }: vscode.TaskProcessEndEvent): Promise<void> {
  const { type, args } = execution.task.definition;
  const [command, , option, output] = type === "faultweave" ? (args as string[]) : [];
  if (command === "tests" && option === "-o" && output && path.isAbsolute(output) && (exitCode === 0 || exitCode === 3)) {
    await vscode.window.showTextDocument(vscode.Uri.file(output));
  }
}

export const adapterArguments: Arguments = async (entry) => {
  // A key binding or another extension can call a command that the palette does not offer.
  if (!vscode.workspace.isTrusted) {
    void vscode.window.showWarningMessage("An adapter is a program, so tests run only in a trusted workspace.");
    return undefined;
  }
  const adapter = vscode.workspace.getConfiguration("faultweave", entry).get<string[]>("adapter", []);
  if (adapter.length > 0) {
    return ["--", ...adapter];
  }
  if ((await vscode.workspace.findFiles("**/faultweave.toml", undefined, 1)).length > 0) {
    return [];
  }
  const message = 'Name the adapter in faultweave.toml or in the setting faultweave.adapter, as in ["python3", "adapter.py"].';
  if (await vscode.window.showInformationMessage(message, "Open Setting")) {
    await vscode.commands.executeCommand("workbench.action.openWorkspaceSettings", "faultweave.adapter");
  }
  return undefined;
};
