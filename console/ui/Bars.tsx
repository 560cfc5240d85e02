import { type PointerEvent, type ReactNode, useState } from "react";
import { duration, HOUR, MINUTE, number, size } from "../i18n/format.ts";
import type { Tone } from "./Status.tsx";

export interface Part {
  name: string;
  tone: Tone;
  value: number;
}

/** An entry of a legend. A strong mark stands for a run that waits. */
export type Key = Omit<Part, "value"> & { strong?: true };

export interface Bar {
  title: string;
  /** Stacked from the bottom. */
  parts: Part[];
  /** Further lines for its tooltip. */
  notes?: string[];
  /** Its label on the axis, if it has one. */
  tick?: string;
  open?: () => void;
}

interface BarsProps {
  label: string;
  bars: Bar[];
  /** Whether its values are milliseconds rather than counts. */
  timed?: boolean;
  /** Whether they are bytes. */
  sized?: boolean;
  height?: number;
  /** A line from that share of the width onwards. It is left out while the bars are far below it. */
  limit?: { name: string; value: number; from: number };
}

const total = (bar: Bar): number => bar.parts.reduce((sum, part) => sum + part.value, 0);

/** A round figure at or above the largest value, whose half is round too. */
function ceiling(most: number, timed?: boolean): number {
  const unit = timed && [HOUR, MINUTE].find((each) => most > each);
  if (unit) return unit * ceiling(most / unit);
  if (timed && most > 40_000) return MINUTE;
  const power = 10 ** Math.floor(Math.log10(Math.max(most, 2)));
  return [2, 4, 6, 8, 10].map((step) => step * power).find((round) => round >= most) ?? most;
}

/** A bar chart. A hidden slider lets the arrow keys and a screen reader walk through it. */
export function Bars({ label, bars, timed, sized, height = 112, limit }: BarsProps): ReactNode {
  const [index, setIndex] = useState<number | null>(null);
  const most = Math.max(...bars.map(total));
  const line = limit && limit.value > 0 && limit.value <= 3 * most ? limit : undefined;
  const top = sized ? 2 ** Math.ceil(Math.log2(most)) : ceiling(Math.max(most, line?.value ?? 0), timed);
  const say = timed ? duration : sized ? size : number;
  const active = index === null ? undefined : bars[index];
  const parts = active?.parts.filter((part) => part.value > 0) ?? [];
  const position = (at: number): number => ((at + 0.5) / bars.length) * 100;
  const indexAt = ({ clientX, currentTarget }: PointerEvent): number => {
    const { left, width } = currentTarget.getBoundingClientRect();
    return Math.floor(((clientX - left) / width) * bars.length);
  };
  return (
    <div className="chart">
      <div className="chart-scale" aria-hidden style={{ height }}>
        <span>{say(top)}</span>
        <span>{say(top / 2)}</span>
        <span>0</span>
      </div>
      <div className="chart-plot">
        <input
          type="range"
          aria-label={label}
          aria-valuetext={[active?.title, ...parts.map(({ name, value }) => `${name} ${say(value)}`)].join(", ")}
          max={bars.length - 1}
          value={index ?? 0}
          onChange={(event) => setIndex(event.currentTarget.valueAsNumber)}
          onFocus={() => setIndex(0)}
          onBlur={() => setIndex(null)}
          onKeyDown={(event) => event.key === "Enter" && active?.open?.()}
        />
        <div
          className="chart-bars"
          aria-hidden
          style={{ height, cursor: active?.open && "pointer" }}
          onPointerMove={(event) => setIndex(indexAt(event))}
          onPointerLeave={() => setIndex(null)}
          onPointerUp={(event) => event.pointerType === "mouse" && bars[indexAt(event)]?.open?.()}
        >
          {bars.map((bar, at) => (
            <div key={at} data-active={bar === active || undefined}>
              {bar.parts.map(
                ({ name, tone, value }) =>
                  value > 0 && <i key={name} data-tone={tone} style={{ height: `${(value / top) * 100}%` }} />,
              )}
              {bar.tick && <span style={position(at) > 93 ? { right: 0 } : undefined}>{bar.tick}</span>}
            </div>
          ))}
        </div>
        {line && (
          <div
            className="chart-limit"
            aria-hidden
            style={{ top: height * (1 - line.value / top), left: `${line.from * 100}%` }}
          >
            <span>{line.name}</span>
          </div>
        )}
        {active && index !== null && (
          <div
            className="chart-tip"
            aria-hidden
            style={position(index) < 50 ? { left: `${position(index)}%` } : { right: `${100 - position(index)}%` }}
          >
            <strong>{active.title}</strong>
            {parts.map(({ name, tone, value }) => (
              <div key={name} className="row">
                <Swatch tone={tone} name={name} />
                <span className="grow figure">{say(value)}</span>
              </div>
            ))}
            {active.notes?.map((note) => (
              <div key={note} className="muted cut">
                {note}
              </div>
            ))}
          </div>
        )}
      </div>
    </div>
  );
}

function Swatch({ tone, name, strong }: Key): ReactNode {
  return (
    <span className="swatch" data-tone={tone} data-strong={strong}>
      {name}
    </span>
  );
}

export function Legend({ parts }: { parts: Key[] }): ReactNode {
  return (
    <div className="legend">
      {parts.map((part) => (
        <Swatch key={part.name} {...part} />
      ))}
    </div>
  );
}
