import { type Text, text } from "./text.ts";

const UNITS = [
  { seconds: 86_400, en: "d", ru: "д" },
  { seconds: 3600, en: "h", ru: "ч" },
  { seconds: 60, en: "min", ru: "мин" },
  { seconds: 1, en: "s", ru: "с" },
];

interface Style {
  /** How many units to say, from the largest that fits. */
  units?: number;
  /** "2h 5m", for a terminal's columns. */
  compact?: boolean;
}

/** A length of time, wherever one is shown: "40 ms", "1.5 s", "2 h 5 min". */
export function lasting(ms: number, { units = 2, compact = false }: Style = {}): Text {
  const amount = (count: number, en: string, ru: string): Text =>
    text(compact ? count + en.replace("min", "m") : `${count} ${en}`, `${String(count).replace(".", ",")} ${ru}`);
  if (ms > 0 && ms < 1000) return amount(Math.round(ms), "ms", "мс");
  if (ms < 10_000) return amount(Math.round(Math.max(ms, 0) / 100) / 10, "s", "с");

  let rest = Math.round(ms / 1000);
  const parts: Text[] = [];
  for (const { seconds, en, ru } of UNITS.filter((unit) => unit.seconds <= rest).slice(0, units)) {
    if (rest >= seconds) parts.push(amount(Math.floor(rest / seconds), en, ru));
    rest %= seconds;
  }
  return text(parts.map(({ en }) => en).join(" "), parts.map(({ ru }) => ru).join(" "));
}
