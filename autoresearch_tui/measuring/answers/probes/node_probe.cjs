// Records calls into a project, when it is preloaded, or replays them, as a script. calls.py has the format.
const fs = require("node:fs");
const Module = require("node:module");
const path = require("node:path");
const { pathToFileURL } = require("node:url");
const { types } = require("node:util");
const vm = require("node:vm");

const [MOST_VALUES, MOST_ITEMS, MOST_BYTES] = [300_000, 2000, 16_000_000];
const OPAQUE = { $: "opaque" };
const NOT_PLAIN = Symbol();
const tagged = ($, v, more) => ({ $, v, ...more });
const isObject = (value) => Object(value) === value;
const isRecord = (value) => [null, Object.prototype].includes(Object.getPrototypeOf(value));
const isNative = (fn) => Function.prototype.toString.call(fn).endsWith("{ [native code] }");
const isOurs = (file) => !/^\.\.|(^|\/)node_modules\//.test(file);
const useLoader = (data) => Module.register?.(pathToFileURL(`${__dirname}/node_loader.mjs`), { data });
const cpuSeconds = () => process.cpuUsage().user / 1e6;

function plain(value, inner) {
  const pairs = (entries) => Array.from(entries, ([key, item]) => [inner(key), inner(item)]);
  if (value === null || ["string", "boolean"].includes(typeof value)) return value;
  if (value === undefined) return tagged("undefined", null);
  if (typeof value === "number") return Math.abs(value) < 2 ** 53 ? value : tagged("float", String(value));
  if (typeof value === "bigint") return tagged("bigint", null, { shown: `${value}n` });
  if (typeof value !== "object") return NOT_PLAIN;
  if (Array.isArray(value)) return Array.from(value, (item) => inner(item));
  if (Buffer.isBuffer(value)) return tagged("bytes", value.toString("latin1"));
  if (types.isTypedArray(value)) return tagged("typed", inner([...value]), { type: value.constructor.name });
  if (types.isMap(value)) return tagged("Map", pairs(value));
  if (types.isSet(value)) return tagged("Set", inner([...value]));
  if (types.isDate(value)) return tagged("Date", inner(value.getTime()));
  if (types.isRegExp(value)) return tagged("source", null, { shown: String(value) });
  return isRecord(value) ? tagged("dict", pairs(Object.entries(value))) : NOT_PLAIN;
}

function methodsOf(value) {
  const found = new Map();
  for (let owner = value; owner && owner !== Object.prototype; owner = Object.getPrototypeOf(owner)) {
    for (const [name, member] of Object.entries(Object.getOwnPropertyDescriptors(owner))) {
      const fn = member.get ?? member.value;
      const isMethod = typeof fn === "function" && !isNative(fn) && !/^_|^constructor$/.test(name);
      if (isMethod && !found.has(name)) found.set(name, { ...member, enumerable: owner === value && member.enumerable });
    }
  }
  return found;
}

// A call is recorded if it goes further in: from outside (0) to the project (1), or to the scope (2).
function record(job) {
  // A file that git does not know has been built, and may hold the scope.
  const levelOf = (file) => job.levels[file] ?? (isOurs(file) ? 2 : 0);
  const [made, effort, proxies] = [new WeakMap(), new Map(), new Map()];
  const log = `${__dirname}/node-${process.pid}-${require("node:worker_threads").threadId}.calls`;
  const now = performance.now.bind(performance);
  const append = fs.appendFileSync;
  let [level, entries, written, numbers, left] = [0, 0, 0, 0, 0];

  function encode(value) {
    if (left-- < 0) throw new RangeError();
    if (made.has(value)) return tagged("ref", made.get(value));
    if (typeof value === "function" && !isNative(value)) return tagged("source", null, { shown: String(value) });
    const data = plain(value, encode);
    if (data === NOT_PLAIN) throw new TypeError();
    return data;
  }

  function callerLevel() {
    const { stackTraceLimit, prepareStackTrace } = Error;
    Object.assign(Error, { stackTraceLimit: 6, prepareStackTrace: (_, frames) => frames });
    const files = new Error().stack.map((frame) => frame.getFileName()?.replace(/^file:\/\//, ""));
    Object.assign(Error, { stackTraceLimit, prepareStackTrace });
    const file = files.find((each) => each && each !== __filename);
    return file?.startsWith("/") ? (job.levels[path.relative(job.root, file)] ?? 0) : 0;
  }

  function write(step) {
    if (written > MOST_BYTES) return;
    const flags = process.execArgv.join("\0").match(/(--(import|require|loader)|-r)[=\0][^\0]+|--experimental-[^\0]+/g);
    const command = [process.execPath, ...(flags ?? []).flatMap((flag) => flag.split("\0"))];
    if (!written) append(log, `${JSON.stringify({ command, paths: [], needs: [], version: process.version })}\n`);
    const line = `${JSON.stringify(step)}\n`;
    written += line.length;
    append(log, line);
  }

  function through(place, itsLevel, args, call) {
    const [outer, before] = [level, entries];
    if (outer >= itsLevel) return call();
    entries += itsLevel === 2;
    let [step, began] = [null, now()];
    const spent = effort.get(place.name) ?? 0;
    if (spent < 1500) {
      [level, left] = [2, MOST_VALUES];
      try {
        if (callerLevel() < itsLevel) step = { id: numbers++, ...place, args: args.map(encode) };
      } catch {} // An argument that cannot be made again.
      effort.set(place.name, spent + Math.max(now() - began, 0.5));
    }
    [level, began] = [itsLevel, now()];
    try {
      const result = call();
      return step && isObject(result) ? follow(result, step.id, itsLevel) : result;
    } catch (error) {
      if (step) step.raised = true;
      throw error;
    } finally {
      level = outer;
      if (step) write({ ...step, seconds: (now() - began) / 1000, enters: entries > before });
    }
  }

  // Later calls on what a call returned belong to the same sequence.
  function follow(result, id, itsLevel) {
    const on = tagged("ref", id);
    if (typeof result === "function") return watch(result, on, "", itsLevel);
    if (made.has(result) || Array.isArray(result) || ArrayBuffer.isView(result)) return result;
    const methods = methodsOf(result);
    if (methods.size || plain(result, () => null) === NOT_PLAIN) made.set(result, id);
    for (const [name, member] of methods) {
      const [key, how] = member.get ? ["get", "get"] : ["value", "call"];
      const apply = (fn, self, args) => through({ how, on, name }, itsLevel, args, () => Reflect.apply(fn, self, args));
      Reflect.defineProperty(result, name, { ...member, [key]: new Proxy(member[key], { apply }) });
    }
    return result;
  }

  function watch(value, on, name, itsLevel) {
    const holdsFunctions = isObject(value) && isRecord(value) && name.split(".").length < 2 && methodsOf(value).size;
    if (typeof value !== "function" && !holdsFunctions) return value;
    const key = `${on.v} ${name}`;
    if (proxies.get(key)?.value === value) return proxies.get(key).proxy;
    const proxy = new Proxy(value, {
      apply: (fn, self, args) => through({ how: "call", on, name }, itsLevel, args, () => Reflect.apply(fn, self, args)),
      construct: (fn, args, target) =>
        target === proxy
          ? through({ how: "new", on, name }, itsLevel, args, () => new fn(...args))
          : Reflect.construct(fn, args, target),
      get(target, field) {
        const own = Object.getOwnPropertyDescriptor(target, field);
        const isOpen = own && (own.configurable || own.writable || own.get) && typeof field === "string";
        if (!isOpen || /^_|^prototype$/.test(field)) return target[field];
        return watch(target[field], on, name ? `${name}.${field}` : field, itsLevel);
      },
    });
    proxies.set(key, { value, proxy });
    return proxy;
  }

  const load = Module.prototype.load;
  Module.prototype.load = function (filename) {
    const [file, outer] = [path.relative(job.root, filename), level];
    if (levelOf(file)) level = 2;
    try {
      load.call(this, filename);
    } finally {
      level = outer;
    }
    if (levelOf(file)) this.exports = watch(this.exports, tagged("module", file), "", levelOf(file));
  };
  globalThis[Symbol.for("autoresearch.watch")] = (value, file, name) =>
    watch(value, tagged("module", file, { name: "import" }), name, levelOf(file));
  if (require("node:worker_threads").isMainThread) useLoader(job);
}

// What a caller can see of a value. An object with methods is known by those, and not by its fields.
function describe(value, depth = 0) {
  const inner = (item) => describe(item, depth + 1);
  if (depth > 25 || typeof value === "function" || typeof value === "symbol") return OPAQUE;
  if (isObject(value) && !Array.isArray(value) && !ArrayBuffer.isView(value)) {
    const hasMethods = isRecord(value) ? Object.values(value).some((v) => typeof v === "function") : methodsOf(value).size;
    if (hasMethods) return typeof value.toJSON === "function" ? inner(value.toJSON()) : OPAQUE;
  }
  const data = plain(value, inner);
  if (data !== NOT_PLAIN) return data;
  const fields = Object.entries(value).filter(([name]) => !name.startsWith("_"));
  if (!fields.length) return OPAQUE;
  // An object without a class is sometimes made with an empty prototype, for speed.
  return tagged(value.constructor ? "fields" : "dict", fields.map(([name, item]) => [name, inner(item)]));
}

// As a caller might, who takes it for their own.
function alter(value, depth = 0) {
  if (!isObject(value) || depth > 2) return;
  for (const item of Object.values(value).slice(0, 3)) alter(item, depth + 1);
  if (Array.isArray(value) && value.length) value.push(value.reverse()[0]);
  else if (types.isMap(value) || types.isSet(value)) value.clear();
  else if (types.isTypedArray(value)) value.reverse();
  else if (isRecord(value)) delete value[Object.keys(value).pop()];
}

// V8 counts the runs of each block, and starts again from nothing each time that it is asked.
function coverage(changed) {
  if (!Object.keys(changed).length) return () => ({ lines: [], touched: false });
  const session = new (require("node:inspector").Session)();
  session.connect();
  session.post("Profiler.enable");
  session.post("Profiler.startPreciseCoverage", { callCount: true, detailed: true });
  const places = new Map();
  for (const [file, numbers] of Object.entries(changed)) {
    let end = 0;
    const lines = fs.readFileSync(file, "utf8").split("\n");
    const starts = lines.map((line) => (end += line.length + 1) - line.length - 1 + line.search(/[^\s}]|$/));
    places.set(pathToFileURL(file).href, numbers.map((number) => [file, number, starts[number - 1]]));
  }
  return () => {
    const lines = [];
    session.post("Profiler.takePreciseCoverage", (_, { result }) => {
      for (const script of result) {
        const ranges = places.has(script.url) ? script.functions.flatMap((fn) => fn.ranges) : [];
        for (const [file, number, at] of places.get(script.url) ?? []) {
          const innermost = ranges.findLast((range) => range.startOffset <= at && at < range.endOffset);
          if (innermost?.count) lines.push([file, number]);
        }
      }
    });
    return { lines, touched: lines.length > 0 };
  };
}

async function replay(job, out) {
  const [modules, meant, tooSlow] = [new Map(), new WeakSet(), new Map()];
  const write = (line) => fs.writeSync(out, `${JSON.stringify(line)}\n`);
  const timer = setTimeout;
  // An error that the code makes itself passes through these. One that the engine makes does not.
  for (const name of ["Error", "TypeError", "RangeError", "SyntaxError", "URIError"]) {
    const make = (kind, args, target = kind) => {
      const error = Reflect.construct(kind, args, target);
      return meant.add(error) && error;
    };
    globalThis[name] = new Proxy(globalThis[name], { construct: make, apply: (kind, _, args) => make(kind, args) });
  }
  if (job.readable.length) {
    // There is no bubblewrap, and Node's permission model leaves the network open.
    const refuse = () => null.network;
    const [net, dgram, dns] = ["net", "dgram", "dns"].map((name) => require(`node:${name}`));
    net.Socket.prototype.connect = net.Server.prototype.listen = globalThis.fetch = refuse;
    dgram.Socket.prototype.bind = dgram.Socket.prototype.send = refuse;
    for (const api of [dns, dns.promises, dns.Resolver.prototype, dns.promises.Resolver.prototype]) {
      for (const name of Object.keys(api)) if (/^(lookup|resolve|reverse)/.test(name)) api[name] = refuse;
    }
    Module.syncBuiltinESMExports();
  }
  process.on("uncaughtException", () => {}).on("unhandledRejection", () => {});

  async function load(mark) {
    for (const file of Object.keys(require.cache)) if (isOurs(path.relative(".", file))) delete require.cache[file];
    for (const { v: file, name } of job.modules) {
      try {
        modules.set(file, name ? await import(pathToFileURL(file).href + mark) : require(path.resolve(file)));
      } catch (error) {
        modules.set(file, error);
      }
    }
  }

  function decode(data, results) {
    if (Array.isArray(data)) return data.map((item) => decode(item, results));
    if (!isObject(data)) return data;
    const value = decode(data.v, results);
    const known = (map) => {
      if (!map.has(value) || types.isNativeError(map.get(value))) throw map.get(value) ?? new Error("no object");
      return map.get(value);
    };
    return {
      undefined: () => undefined,
      float: () => Number(value),
      bigint: () => BigInt(data.shown.slice(0, -1)),
      bytes: () => Buffer.from(value, "latin1"),
      typed: () => globalThis[data.type].from(value),
      Map: () => new Map(value),
      Set: () => new Set(value),
      Date: () => new Date(value),
      dict: () => Object.fromEntries(value),
      source: () => vm.runInThisContext(`(${data.shown})`),
      new: () => new (find(data, results)[1])(...value),
      ref: () => known(results),
      module: () => known(modules),
    }[data.$]();
  }

  function find({ on, name }, results) {
    const names = name.split(".").filter(Boolean);
    return names.reduce(([, owner], each) => [owner, owner[each]], [undefined, decode(on, results)]);
  }

  // It yields a promise to have it awaited, so that all else runs under one time limit.
  function* answer(step, results) {
    let args, owner, target, found;
    try {
      args = decode(step.args, results);
      if (step.how === "let") results.set(step.id, args[0]);
      if (step.how === "alter") alter(args[0]);
      if (!step.on) return { skipped: "no call" };
      [owner, target] = find(step, results);
      if (step.how !== "get" && typeof target !== "function") throw new Error(`${step.name} is no function`);
    } catch (error) {
      return { skipped: "missing", why: String(error) };
    }
    const seen = (value) => {
      try {
        return describe(value);
      } catch {
        return OPAQUE;
      }
    };
    const before = JSON.stringify(seen(args));
    try {
      let result = step.how === "get" ? target : step.how === "new" ? new target(...args) : Reflect.apply(target, owner, args);
      if (types.isPromise(result)) result = yield result;
      results.set(step.id, result);
      if (types.isGeneratorObject(result)) {
        const items = [];
        for (const item of result) if (items.push(item) >= MOST_ITEMS) break;
        found = { result: tagged("iterator", seen(items)) };
      } else found = { result: seen(result) };
    } catch (error) {
      if (/^Maximum call stack|^Invalid (string|array) length/.test(error?.message)) return { skipped: "limit" };
      const kinds = [];
      for (let kind = Object(error); (kind = Object.getPrototypeOf(kind)); ) kinds.push(kind.constructor?.name);
      const message = String(error?.message ?? error).slice(0, 300);
      found = { error: kinds, message, meant: meant.has(error) || !types.isNativeError(error) };
    }
    const after = seen(args);
    return JSON.stringify(after) === before ? found : { ...found, args: after };
  }

  const context = vm.createContext({});
  const script = new vm.Script("next()");
  async function run(steps) {
    const [answers, results, name] = [[], new Map(), steps.at(-1).name];
    const timeout = Math.ceil((job.limit * 3000) / (tooSlow.get(name) > 1 ? 10 : 1));
    const all = (function* () {
      for (const step of steps) answers.push(yield* answer(step, results));
    })();
    try {
      for (context.next = () => all.next(); ; ) {
        const { done, value } = script.runInContext(context, { timeout });
        if (done) return answers;
        const settled = value.then((result) => () => all.next(result), (error) => () => all.throw(error));
        context.next = await Promise.race([settled, new Promise((resolve) => timer(resolve, timeout))]);
      }
    } catch {
      tooSlow.set(name, (tooSlow.get(name) ?? 0) + 1);
      return answers;
    }
  }

  if (job.fresh && job.cases.length > 1 && job.modules.some(({ name }) => name)) useLoader({ root: process.cwd() });
  const take = coverage(job.changed);
  await load("");
  write(take());
  const [cpuEnd, end] = [cpuSeconds() + job.seconds, process.uptime() + 2 * job.seconds];
  for (const [n, steps] of job.cases.entries()) {
    if (cpuSeconds() > cpuEnd || process.uptime() > end) break;
    if (job.fresh && n) await load(`?fresh=${n}`);
    const answers = await run(steps);
    // Asking takes longer than most calls.
    const asks = job.each || n % 50 === 49 || n === job.cases.length - 1;
    write({ answers, cpu: cpuSeconds(), ...(asks ? take() : { lines: [], touched: false }) });
  }
  process.exit(0);
}

if (require.main === module) {
  replay(JSON.parse(fs.readFileSync(process.argv[2], "utf8")), fs.openSync(process.argv[3], "w"));
} else record(JSON.parse(fs.readFileSync(`${__dirname}/job.json`, "utf8")));
