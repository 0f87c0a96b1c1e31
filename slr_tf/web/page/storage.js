// Takes in the browser's own database. Each site on a host has its own.

const NAME = `slr_tf takes ${new URL("..", import.meta.url).pathname}`;
let opened;

function open() {
  return new Promise((resolve, reject) => {
    const request = indexedDB.open(NAME);
    request.onupgradeneeded = () => request.result.createObjectStore("takes", { keyPath: "id", autoIncrement: true });
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

async function transact(mode, act) {
  const transaction = (await (opened ??= open())).transaction("takes", mode);
  const request = act(transaction.objectStore("takes"));
  return new Promise((resolve, reject) => {
    transaction.oncomplete = () => resolve(request.result);
    transaction.onabort = () => reject(transaction.error);
  });
}

export const loadTakes = () => transact("readonly", (store) => store.getAll());
/** Resolves to its `id`. */
export const saveTake = (take) => transact("readwrite", (store) => store.add(take));
export const deleteTake = (id) => transact("readwrite", (store) => store.delete(id));
