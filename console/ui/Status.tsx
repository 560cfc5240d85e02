import {
  Ban,
  CircleAlert,
  CircleCheck,
  CircleDashed,
  CirclePause,
  CircleX,
  ClockAlert,
  Hourglass,
  Info,
  LoaderCircle,
  type LucideIcon,
  RotateCw,
  SkipForward,
  TriangleAlert,
} from "lucide-react";
import type { ReactNode } from "react";
import type { Status as RunStatus } from "../../src/model/runs/run.ts";
import { statusName } from "../i18n/terms.ts";

/** Colour is kept for these meanings, and never stands without a shape or a word. */
export type Tone = "good" | "bad" | "warn" | "busy" | "quiet";

const TONES: Record<Tone, LucideIcon> = {
  good: CircleCheck,
  bad: CircleAlert,
  warn: TriangleAlert,
  busy: Info,
  quiet: Info,
};

const STATUSES: Record<RunStatus, [Tone, LucideIcon]> = {
  queued: ["busy", CircleDashed],
  running: ["busy", LoaderCircle],
  awaiting: ["busy", Hourglass],
  retrying: ["warn", RotateCw],
  paused: ["warn", CirclePause],
  success: ["good", CircleCheck],
  error: ["bad", CircleX],
  timeout: ["bad", ClockAlert],
  cancelled: ["quiet", Ban],
  skipped: ["quiet", SkipForward],
};

export const toneOf = (status: RunStatus): Tone => STATUSES[status][0];

export function ToneIcon({ tone, icon: Icon = TONES[tone] }: { tone: Tone; icon?: LucideIcon }): ReactNode {
  return <Icon className="toned" data-tone={tone} />;
}

export function StatusIcon({ status }: { status: RunStatus }): ReactNode {
  return <ToneIcon tone={toneOf(status)} icon={STATUSES[status][1]} />;
}

export function Status({ status }: { status: RunStatus }): ReactNode {
  return (
    <span className="status">
      <StatusIcon status={status} />
      {statusName(status)}
    </span>
  );
}

interface ChipProps {
  tone?: Tone;
  icon?: LucideIcon;
  title?: string;
  children: ReactNode;
}

export function Chip({ tone = "quiet", icon: Icon, title, children }: ChipProps): ReactNode {
  return (
    <span className="chip" data-tone={tone} title={title}>
      {Icon && <Icon />}
      <span className="cut">{children}</span>
    </span>
  );
}

export function Notice({ tone, icon, children }: Omit<ChipProps, "title"> & { tone: Tone }): ReactNode {
  return (
    <div className="notice" data-tone={tone} role={tone === "bad" ? "alert" : undefined}>
      <ToneIcon tone={tone} icon={icon} />
      <div className="grow">{children}</div>
    </div>
  );
}
