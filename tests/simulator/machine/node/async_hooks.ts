import { AsyncLocalStorage as Real } from "node:async_hooks";

export * from "node:async_hooks";

const used = new Set<Real<unknown>>();

/** Once one has been used, every promise of the process is slower until it is disabled. */
export class AsyncLocalStorage<T> extends Real<T> {
  run(...values) {
    used.add(this);
    return super.run(...values);
  }
}

export function disableStorages(): void {
  for (const storage of used) storage.disable();
  used.clear();
}
