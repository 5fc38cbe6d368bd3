// Marks each call of a generator's `function`. Every Node in the sandbox loads this first.
const { AsyncLocalStorage } = require("node:async_hooks");
const { spawnSync } = require("node:child_process");
const Module = require("node:module");
const { isMainThread } = require("node:worker_threads");
const functions = require("./functions.json");

const inside = new AsyncLocalStorage();
let numbers = 0;

function mark(...words) {
  const argv = words.map((word) => String(word).slice(0, 2000).replaceAll("\0", ""));
  spawnSync("/bin/true", argv, { argv0: "decorbench-mark", stdio: "ignore" });
}

function wordOf(value) {
  try {
    return typeof value === "string" ? value : (JSON.stringify(value) ?? "");
  } catch {
    return "";
  }
}

function watched(generator, name, original) {
  if (typeof original !== "function") {
    mark("missing", name);
    return original;
  }
  return new Proxy(original, {
    apply(target, self, args) {
      if (inside.getStore()) return Reflect.apply(target, self, args);
      const number = numbers++;
      const returned = (value) => (mark("return", number, 0, ""), value);
      const threw = (error) => {
        mark("return", number, 1, error);
        throw error;
      };
      mark("call", number, generator, ...args.flat().slice(0, 200).map(wordOf));
      let result;
      try {
        result = inside.run(true, () => Reflect.apply(target, self, args));
      } catch (error) {
        threw(error);
      }
      return result instanceof Promise ? result.then(returned, threw) : returned(result);
    },
  });
}

// Returns the exports with one function wrapped. A bundler's read-only exports are copied first.
function wrapped(exports, generator, name, [key, ...rest]) {
  if (key === undefined) return watched(generator, name, exports);
  if (key === "default" && exports?.default === undefined) {
    return wrapped(exports, generator, name, rest);
  }
  const value = wrapped(exports?.[key], generator, name, rest);
  if (exports == null || Reflect.set(exports, key, value)) return exports;
  const copy = { ...Object.getOwnPropertyDescriptors(exports), [key]: { value, enumerable: true } };
  return Object.create(Object.getPrototypeOf(exports), copy);
}

const fromApp = Module.createRequire("/decor/app/");
const load = Module.prototype.load;
const files = functions.map(([, module]) => {
  try {
    return fromApp.resolve(module);
  } catch {
    return null; // Only `import` can load this module.
  }
});
Module.prototype.load = function (file) {
  load.call(this, file);
  functions.forEach(([generator, module, path], index) => {
    if (files[index] !== file || require("node:util").types.isModuleNamespaceObject(this.exports)) return;
    this.exports = wrapped(this.exports, generator, `${module}:${path}`, path.split("."));
  });
};

globalThis[Symbol.for("decorbench.wrapped")] = wrapped;
// `register` warns from Node 26 on. Before 24, its successor changes how `import` loads CommonJS.
if (parseInt(process.versions.node) >= 24) {
  const wrappers = require("./node_wrappers.cjs");
  let isResolved = false;
  Module.registerHooks({
    resolve(specifier, context, next) {
      const { parentURL, conditions } = context;
      const found = next(specifier, context);
      if (![...conditions].includes("import")) return found; // `require` is watched above.
      for (const entry of isResolved ? [] : functions) {
        try {
          wrappers.want(next(entry[1], { conditions, parentURL: wrappers.FROM_APP }).url, entry);
        } catch {} // Only `require` can load this module.
      }
      isResolved = true;
      return wrappers.redirected(found, { parentURL });
    },
    load: wrappers.load,
  });
} else if (isMainThread) {
  Module.register?.("file:///decor/control/node_loader.mjs", { data: functions });
}
