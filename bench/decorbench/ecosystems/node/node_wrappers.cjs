// An ES module's exports cannot be replaced, so its importers get a module that wraps them.
const SUFFIX = "?watched";
const wanted = new Map();

exports.FROM_APP = "file:///decor/app/";

exports.want = (url, entry) => wanted.set(url, [...(wanted.get(url) ?? []), entry]);

exports.redirected = (found, { parentURL }) => {
  const imported = parentURL && !parentURL.endsWith(SUFFIX);
  return imported && wanted.has(found.url) ? { ...found, url: found.url + SUFFIX } : found;
};

exports.load = (url, context, next) => {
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
};
