/** Lets only so many pieces of work run at once; the others wait in order. */
export class Semaphore {
  #free: number;
  readonly #waiting: (() => void)[] = [];

  constructor(atOnce: number) {
    this.#free = atOnce;
  }

  async take<T>(work: () => Promise<T>): Promise<T> {
    if (this.#free > 0) this.#free--;
    else await new Promise<void>((resolve) => this.#waiting.push(resolve));
    try {
      return await work();
    } finally {
      const next = this.#waiting.shift();
      if (next) next();
      else this.#free++;
    }
  }
}

/** Gives a function that runs work one piece at a time for each key, such as a database. */
export function oneAtATime<Key extends object>(): <T>(key: Key, work: () => Promise<T>) => Promise<T> {
  const semaphores = new WeakMap<Key, Semaphore>();
  return (key, work) => {
    const semaphore = semaphores.get(key) ?? new Semaphore(1);
    semaphores.set(key, semaphore);
    return semaphore.take(work);
  };
}
