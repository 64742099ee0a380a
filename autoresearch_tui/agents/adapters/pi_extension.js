// Loaded into pi for one experiment: hands over the MCP servers, guards the shell and keeps edits in the project.
import { spawnSync } from "node:child_process";
import { existsSync, realpathSync } from "node:fs";
import { dirname, resolve, sep } from "node:path";

const { guard, servers } = JSON.parse(process.env.AUTORESEARCH_PLUGIN);

function isInProject(path) {
  // pi drops a leading @, and expands ~ and file: addresses.
  const plain = path.replace(/^@/, "");
  if (/^(~(\/|$)|file:)/.test(plain)) return false;
  let existing = resolve(plain);
  while (!existsSync(existing)) existing = dirname(existing);
  return (realpathSync(existing) + sep).startsWith(realpathSync(".") + sep);
}

function refusal({ toolName, input }) {
  if (toolName === "write" || toolName === "edit") {
    return isInProject(input.path) ? "" : `${input.path} is outside the project.`;
  }
  if (toolName !== "bash") return "";
  const call = JSON.stringify({ tool_name: toolName, tool_input: input });
  const judged = spawnSync(guard[0], guard.slice(1), { input: call, encoding: "utf8" });
  return judged.status === 0 ? "" : judged.stderr || "The command guard could not be run.";
}

export default function (pi) {
  pi.on("tool_call", (call) => {
    const reason = refusal(call);
    return reason ? { block: true, reason } : undefined;
  });
  for (const [name, server] of Object.entries(servers)) {
    pi.registerMcpServer(name, { ...server, exposure: "direct" });
  }
}
