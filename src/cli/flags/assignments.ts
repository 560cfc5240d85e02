import { isWide, readJson } from "../../model/json.ts";
import { badUsage } from "../error.ts";
import { say } from "../language.ts";

export type Fields = Record<string, unknown>;

/** JSON if it is JSON, else text. A number that would not read back the same, such as 1.10, stays text. */
export function typedValue(written: string): unknown {
  try {
    const value: unknown = readJson(written);
    if (typeof value !== "number" && !isWide(value)) return value;
    return String(Number(value)) === written ? value : written;
  } catch {
    return written;
  }
}

export function pairOf(flag: string, pair: string): [name: string, value: string] {
  const sign = pair.indexOf("=");
  if (sign > 0) return [pair.slice(0, sign), pair.slice(sign + 1)];
  throw badUsage(
    say(`${flag}: expected name=value, got "${pair}".`, `${flag}: ожидается имя=значение, получено «${pair}».`),
  );
}

/** The values of a repeated `name=value` flag, laid over `base`. */
export const merged = (flag: string, pairs: string[], base: object = {}, read = typedValue): Fields => ({
  ...base,
  ...Object.fromEntries(pairs.map((pair) => pairOf(flag, pair)).map(([name, value]) => [name, read(value)])),
});

/** A copy with the value at a dotted path set. Null takes a key out. */
export function withValueAt(base: unknown, [name, ...rest]: string[], value: unknown): unknown {
  if (name === undefined) return value;
  const { [name]: old, ...others } = (typeof base === "object" ? (base ?? {}) : {}) as Fields;
  const inner = withValueAt(old, rest, value);
  return inner === null ? others : { ...others, [name]: inner };
}
