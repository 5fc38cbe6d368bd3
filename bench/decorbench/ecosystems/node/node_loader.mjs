// An ES module's exports cannot be replaced, so its importers get a module that wraps them.
const SUFFIX = "?watched";
const wanted = new Map();
let functions, resolved;

export function initialize(data) {
  functions = data;
}

export async function resolve(specifier, context, next) {
  const { parentURL } = context;
  const found = await next(specifier, context);
  await (resolved ??= resolveFunctions(context, next));
  const imported = parentURL && !parentURL.endsWith(SUFFIX);
  return imported && wanted.has(found.url) ? { ...found, url: found.url + SUFFIX } : found;
}

async function resolveFunctions({ conditions }, next) {
  for (const entry of functions) {
    const found = await next(entry[1], { conditions, parentURL: "file:///decor/app/" }).catch(() => {});
    if (found) wanted.set(found.url, [...(wanted.get(found.url) ?? []), entry]);
  }
}

export async function load(url, context, next) {
  if (!url.endsWith(SUFFIX)) return next(url, context);
  const real = url.slice(0, -SUFFIX.length);
  const entries = wanted.get(real);
  const names = new Set(["default", ...entries.map(([, , path]) => path.split(".")[0])]);
  const source = `
    import * as real from ${JSON.stringify(real)};
    export * from ${JSON.stringify(real)};
    const wrapped = globalThis[Symbol.for("decorbench.wrapped")];
    let exports = { ...real.default, ...real };
    for (const [generator, module, path] of ${JSON.stringify(entries)}) {
      exports = wrapped(exports, generator, module + ":" + path, path.split("."));
    }
    ${[...names].map((name, n) => `const _${n} = exports.${name}; export { _${n} as ${name} };`).join("\n")}`;
  return { format: "module", source, shortCircuit: true };
}
