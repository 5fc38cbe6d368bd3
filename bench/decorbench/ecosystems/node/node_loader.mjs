// The hooks for `Module.register`, which runs them on another thread.
import wrappers from "./node_wrappers.cjs";

let functions, resolved;

export function initialize(data) {
  functions = data;
}

export async function resolve(specifier, context, next) {
  const { parentURL } = context;
  const found = await next(specifier, context);
  await (resolved ??= resolveFunctions(context, next));
  return wrappers.redirected(found, { parentURL });
}

async function resolveFunctions({ conditions }, next) {
  for (const entry of functions) {
    const found = await next(entry[1], { conditions, parentURL: wrappers.FROM_APP }).catch(() => {});
    if (found) wrappers.want(found.url, entry);
  }
}

export const load = wrappers.load;
