// The opencode plugin: tools, guard and briefing.
import { briefing, program, refusal } from "./program.js";

const DAY = 86_400_000; // An experiment has time limits of its own.

export const Guard = async ({ directory }) => ({
  "tool.execute.before": async ({ tool }, { args }) => {
    const reason = await refusal(directory, tool, args);
    if (reason) throw new Error(reason);
  },
});

export const Autoresearch = async ({ directory }) => {
  let latest = "";
  return {
    config: async (config) => {
      config.mcp = { autoresearch: { type: "local", command: [...program, "mcp"], timeout: DAY }, ...config.mcp };
    },
    ...(await Guard({ directory })),
    "chat.message": async () => {
      latest = await briefing(directory);
    },
    // The system prompt outlives compaction.
    "experimental.chat.system.transform": async (_input, { system }) => {
      if (latest) system.push(latest);
    },
  };
};
