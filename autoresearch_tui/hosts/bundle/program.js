// How the pi extension and the opencode plugin reach autoresearch-tui. Every rule lives there, none here.
import { spawn } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

const BLOCKED = 2;
// `install` writes this file. Without it, the package needs the virtual environment to be active.
const located = join(dirname(fileURLToPath(import.meta.url)), "python.txt");
const python = existsSync(located) ? readFileSync(located, "utf8").trim() : "python3";

export const program = [python, "-P", "-m", "autoresearch_tui"];

/** Never rejects: a program that cannot start is a failure like any other. */
export function run([command, ...args], { cwd, input = "", signal, onLine }) {
  return new Promise((done) => {
    const child = spawn(command, args, { cwd, signal });
    const result = { code: null, stdout: "", stderr: "" };
    child.stdout.setEncoding("utf8").on("data", (text) => (result.stdout += text));
    child.stderr.setEncoding("utf8").on("data", (text) => {
      result.stderr = (result.stderr + text).slice(-20_000);
      onLine?.(text.trimEnd().split("\n").at(-1));
    });
    child.on("error", (error) => done({ ...result, stderr: error.message }));
    child.on("close", (code) => done({ ...result, code }));
    child.stdin.on("error", () => {}).end(input);
  });
}

/** The session's folder at or above `cwd`, if there is one. */
export function sessionFolder(cwd) {
  const here = resolve(cwd);
  if (existsSync(join(here, ".autoresearch"))) return join(here, ".autoresearch");
  return existsSync(join(here, ".git")) || dirname(here) === here ? undefined : sessionFolder(dirname(here));
}

/** Why the tool call is refused, if it is. During a pause, an edit waits here. */
export async function refusal(cwd, tool_name, tool_input, signal) {
  if (!["bash", "write", "edit", "multiedit", "patch", "apply_patch"].includes(tool_name)) return undefined;
  const guard = [python, "-P", "-m", "autoresearch_tui.hosts.guard", "inf"]; // These hosts set no time limit.
  const { code, stderr } = await run(guard, { cwd, signal, input: JSON.stringify({ cwd, tool_name, tool_input }) });
  if (signal?.aborted) return "The user interrupted this.";
  if (code === BLOCKED) return stderr.trim();
  if (code === 0 || !sessionFolder(cwd)) return undefined;
  return `The guard of autoresearch-tui did not run. Ask the user to run its \`install\` again. ${stderr.trim()}`;
}

/** What the agent should know now. Empty without a session, and inside the loop, which briefs it itself. */
export async function briefing(cwd) {
  if (!sessionFolder(cwd) || "AUTORESEARCH_RUN" in process.env) return "";
  const { code, stdout, stderr } = await run([...program, "context"], { cwd });
  return code === 0 ? stdout.trim() : `The autoresearch session here cannot be used yet. ${stderr.trim()}`;
}
