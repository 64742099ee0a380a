// Loaded into opencode for one experiment: permits the shell, and asks the guard about each command.
import { spawnSync } from "node:child_process";

const { guard, agent } = JSON.parse(process.env.AUTORESEARCH_PLUGIN);

export const GuardedShell = async ({ directory }) => ({
  config: async (config) => {
    config.agent[agent].permission.bash = "allow";
  },
  "tool.execute.before": async ({ tool }, { args }) => {
    if (tool !== "bash") return;
    const call = JSON.stringify({ tool_name: tool, tool_input: args, cwd: directory });
    const judged = spawnSync(guard[0], guard.slice(1), { input: call, encoding: "utf8" });
    if (judged.status !== 0) throw new Error(judged.stderr || "The command guard could not be run.");
  },
});
