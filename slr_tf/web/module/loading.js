import { addresses } from "./constants.js";

/** The full address of a runtime. Local copies lie beside this module's folder. */
export function addressOf(name) {
  return new URL(addresses[name], new URL("..", import.meta.url)).href;
}

export async function download(address) {
  const response = await fetch(address, { cache: "no-cache" }).catch(() => {
    throw new Error(`${address} could not be reached`);
  });
  if (!response.ok) throw new Error(`${address} could not be loaded (HTTP ${response.status})`);
  return response;
}
