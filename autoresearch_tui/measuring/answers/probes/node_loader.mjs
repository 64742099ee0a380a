// Module hooks for node_probe.cjs. An ES module's exports cannot be replaced, so a caller from further out
// is given a module that passes them through the recorder.
import { readFileSync } from "node:fs";
import { relative } from "node:path";
import { fileURLToPath } from "node:url";

const WRAPPER = "?recorded";
let job;

export function initialize(data) {
  job = data;
}

const fileOf = (url) => (url?.startsWith("file:") ? relative(job.root, fileURLToPath(url)) : "..");
const isOurs = (file) => !/^\.\.|(^|\/)node_modules\//.test(file);
const levelOf = (url) => job.levels[fileOf(url)] ?? (isOurs(fileOf(url)) ? 2 : 0);

function exported(url, seen = new Set()) {
  let source;
  try {
    source = seen.has(url) ? "" : readFileSync(new URL(url), "utf8");
  } catch {
    return [];
  }
  seen.add(url);
  const all = (pattern) => [...source.matchAll(pattern)].map((match) => match[1]);
  const listed = all(/\bexport\s*\{([^}]*)\}/g).flatMap((list) => list.split(","));
  const passedOn = all(/\bexport\s*\*\s*from\s*["'](\.[^"']*)/g).map((path) => new URL(path, url).href);
  return [
    ...all(/\bexport\s+(?:async\s+)?(?:function[\s*]+|class\s+|const\s+)([\w$]+)/g),
    ...all(/\bexport\s+(default)\b/g),
    ...listed.map((each) => each.trim().split(/\s+/).pop()),
    ...passedOn.flatMap((each) => exported(each, seen)).filter((name) => name !== "default"),
  ].filter((name) => /^[\w$]+$/.test(name) && !source.includes(`let ${name} `)); // A `let` must stay live.
}

export async function resolve(specifier, context, next) {
  const found = await next(specifier, context);
  const parent = context.parentURL ?? "";
  if (!job.levels) {
    // In a replay, a module that is loaded afresh loads the project's other modules afresh too.
    const mark = /\?fresh=\d+$/.exec(parent);
    return mark && isOurs(fileOf(found.url)) ? { ...found, url: found.url + mark[0] } : found;
  }
  const goesIn = parent && levelOf(found.url) > levelOf(parent) && !found.url.includes("?");
  return goesIn && exported(found.url).length ? { url: found.url + WRAPPER, format: "module" } : found;
}

export async function load(url, context, next) {
  if (!url.endsWith(WRAPPER)) return next(url, context);
  const real = url.slice(0, -WRAPPER.length);
  const [from, file] = [real, fileOf(real)].map((text) => JSON.stringify(text));
  const lines = [...new Set(exported(real))].map(
    (name, n) => `const v${n} = watch(real.${name}, ${file}, "${name}"); export { v${n} as ${name} };`,
  );
  const head = `import * as real from ${from}; export * from ${from};
    const watch = globalThis[Symbol.for("autoresearch.watch")] ?? ((value) => value);`;
  return { format: "module", source: [head, ...lines].join("\n"), shortCircuit: true };
}
