// /autoresearch and /autoreason: each passes its words to the command line and shows what comes back.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { program, run, sessionFolder } from "./program.js";

const VERBS = "status new start ralph pause resume dashboard validate finalize quit".split(" ");
const NEED_AGENT = ["start", "ralph", "autoreason"];
const NEED_TERMINAL = [...NEED_AGENT, "dashboard", "finalize"];
// pi redraws the screen at once, so wait while there is something to read.
const THEN_WAIT = `trap : INT; "$@"; code=$?
if [ $code != 0 ] || [ "$0" != dashboard ]; then printf '\\nPress Enter to return to pi. '; read -r _; fi`;

export function registerCommands(pi) {
  const shutdown = new AbortController();
  pi.on("session_shutdown", () => shutdown.abort());

  async function perform(verb, words, ctx) {
    const command = [...program, verb, ...words, ...(NEED_AGENT.includes(verb) ? chatAgent(words, ctx) : [])];
    if (ctx.mode === "tui" && NEED_TERMINAL.includes(verb)) return lendTerminal(verb, command, ctx);
    const onLine = (line) => ctx.ui.setStatus("autoresearch", line);
    const { code, stdout, stderr } = await run(command, { cwd: ctx.cwd, signal: shutdown.signal, onLine });
    if (shutdown.signal.aborted) return;
    ctx.ui.setStatus("autoresearch", undefined);
    show([stdout.trimEnd(), stderr.trimEnd()].filter(Boolean).join("\n"), code === 0, ctx);
  }

  function show(text, succeeded, ctx) {
    if (ctx.mode === "print") return console.error(text);
    if (ctx.hasUI) return ctx.ui.notify(text, succeeded ? "info" : "error");
    pi.sendMessage({ customType: "autoresearch", content: text, display: true }, { triggerTurn: false });
  }

  pi.registerCommand("autoresearch", {
    description: `Improve a metric by experiment: ${VERBS.join(", ")}`,
    getArgumentCompletions: (typed) =>
      VERBS.filter((verb) => verb.startsWith(typed)).map((verb) => ({ value: verb, label: verb })),
    handler: async (text, ctx) => {
      const [, first, rest] = text.trim().match(/^(\S*)\s*(.*)$/s);
      const verb = first || "status";
      if (!VERBS.includes(verb)) return show(`Usage: /autoresearch ${VERBS.join("|")}`, false, ctx);
      await perform(verb, verb === "new" ? goalAndOptions(rest) : split(rest), ctx);
    },
  });

  pi.registerCommand("autoreason", {
    description: "Refine a document by blind tournament: FILE [flags]",
    // pi's file completion puts @ before a path.
    handler: (text, ctx) => perform("autoreason", split(text.replace(/(^|\s)@/g, "$1")), ctx),
  });
}

/** Words with quotes as in a shell. Nothing is expanded, and a lone quote is a letter. */
function split(text) {
  const words = text.match(/(?:"(?:\\.|[^"\\])*"|'[^']*'|\S)+/gs) ?? [];
  const unquote = (_, double, single) => single ?? double.replace(/\\(["\\])/g, "$1");
  return words.map((word) => word.replace(/"((?:\\.|[^"\\])*)"|'([^']*)'/gs, unquote));
}

/** The goal needs no quotes: it is all that stands before the first option. */
function goalAndOptions(text) {
  if (!text || /^["'-]/.test(text)) return split(text);
  const [, goal, options] = text.match(/^(.*?)(\s--[a-z].*)?$/s);
  return [goal.trim(), ...split(options ?? "")];
}

/** Where neither the words nor the settings name an agent, it is pi with this chat's model. */
function chatAgent(words, ctx) {
  const folder = sessionFolder(ctx.cwd);
  const path = folder && join(folder, "settings.toml");
  const settings = path && existsSync(path) ? readFileSync(path, "utf8") : "";
  const names = (key) =>
    words.some((word) => word.startsWith(`--${key}`)) ||
    new RegExp(`^\\s*${key}(?:[_-]cmd)?\\s*=`, "im").test(settings);
  if (names("agent")) return [];
  const model = ctx.model && !names("model") ? ["--model", `${ctx.model.provider}/${ctx.model.id}`] : [];
  return ["--agent", "pi", ...model];
}

function lendTerminal(verb, command, ctx) {
  return ctx.ui.custom((tui, _theme, _keys, done) => {
    const ignore = () => {};
    process.on("SIGINT", ignore); // Ctrl-C reaches pi too, but is meant for the command.
    tui.stop();
    spawnSync("/bin/sh", ["-c", THEN_WAIT, verb, ...command], { cwd: ctx.cwd, stdio: "inherit" });
    tui.start();
    tui.requestRender(true);
    setTimeout(() => process.off("SIGINT", ignore), 100);
    done();
    return { render: () => [], invalidate: ignore };
  });
}
