// The pi extension: tools, guard, briefing and commands.
import { registerCommands } from "./pi-commands.js";
import { briefing, program, refusal } from "./program.js";

const BRIEFING = "autoresearch-context";

export function guard(pi) {
  pi.on("tool_call", async (event, ctx) => {
    const reason = await refusal(ctx.cwd, event.toolName, event.input, ctx.signal);
    return reason ? { block: true, reason } : undefined;
  });
}

export default function (pi) {
  const [command, ...args] = [...program, "mcp"];
  pi.registerMcpServer("autoresearch", { command, args, exposure: "direct" });
  registerCommands(pi);
  guard(pi);

  let latest = "";
  const message = () => ({ customType: BRIEFING, content: latest, display: false });

  pi.on("before_agent_start", async (_event, ctx) => {
    const before = latest;
    latest = await briefing(ctx.cwd);
    return latest && latest !== before ? { message: message() } : undefined;
  });

  pi.on("session_compact", async (_event, ctx) => {
    latest = await briefing(ctx.cwd);
  });

  // Compaction, or a move in the session's tree, can drop the briefing in the middle of a turn.
  pi.on("context", ({ messages }) => {
    const isBriefing = (other) => other.customType === BRIEFING;
    if (!latest || messages.findLast(isBriefing)?.content === latest) return undefined;
    const others = messages.filter((other) => !isBriefing(other));
    return { messages: others.toSpliced(1, 0, { role: "custom", timestamp: Date.now(), ...message() }) };
  });
}
