import type { Socket } from "node:net";
import type { Settings } from "../../model/cluster/settings.ts";
import { readJson, writeJson } from "../../model/json.ts";
import type {
  Availability,
  BreakerOptions,
  ChildrenAnswer,
  ChildrenBatch,
  StepRecord,
} from "../../model/runs/attempt.ts";
import type { Ending } from "../../model/runs/lifecycle.ts";
import type { FileChunk, FilesRequest, LogWrite } from "../../model/runs/log.ts";
import type { ResourceUsage } from "../../model/runs/resources.ts";
import type { Run } from "../../model/runs/run.ts";
import type { Schedule } from "../../model/schedules/schedule.ts";
import type { Script } from "../../model/scripts/script.ts";
import type { Assignment } from "../link.ts";

// The messages between a worker and its keepers, one line of JSON each. A worker of any later version must be able to
// take over from a keeper and to read its reports, so everything here but `Setup` and `KeeperJob` may only gain fields.

export interface Setup {
  folder: string;
  settings: Settings;
  /** Where traces go. */
  traces: string | null;
  /** Whether its attempts go on when the worker is gone. */
  outlive: boolean;
}

/** All that an attempt needs, so that it can run to its end with nobody to ask. */
export interface KeeperJob extends Assignment {
  script: Script;
  /** The scripts of its steps. */
  scripts: Script[];
  connections: Record<string, string>;
  /** Of the agent that it runs on, if that has one. */
  team?: string;
  status: { url: string; token: string };
}

/** An attempt, and what the database doesn't have of it yet. */
export interface KeeperReport {
  run: Run;
  schedule: Schedule | null;
  /** It can start nowhere else, so a lapsed lease doesn't stop it. */
  pinned: boolean;
  /** Where the unsent part of its spool begins, if it has one. That comes before `log`. */
  spooled_from?: number;
  log?: LogWrite;
  steps?: StepRecord[];
  end?: { ending: Ending; at: number; usage?: ResourceUsage };
}

/** What a keeper asks the worker to pass on to the cluster. */
export type KeeperCall =
  | { method: "log"; write: LogWrite }
  | { method: "steps"; steps: StepRecord[] }
  | { method: "children"; batch: ChildrenBatch }
  | { method: "files"; request: FilesRequest }
  | { method: "timed_out" }
  | { method: "admit"; target: string; options: BreakerOptions }
  | { method: "called"; admitted_by: number; availability: Availability };

export type ToKeeper =
  | { type: "setup"; setup: Setup }
  /** `clock_ms` is how far the database's clock is ahead of this host's. */
  | { type: "start"; job: KeeperJob; clock_ms: number }
  /** So many commands are about to start together. */
  | { type: "expect"; count: number }
  /** A keeper of 0.2.0 reads only `ending`, so its error is plain text. `coded` is the same as it is to be stored. */
  | { type: "stop"; key: string; ending: Ending; coded?: Ending }
  /** Unless this comes again, unpinned attempts are told to stop, and then killed, after so long. */
  | { type: "lease"; stop_ms: number; kill_ms: number }
  | { type: "answer"; id: number; ok: boolean; value?: boolean | ChildrenAnswer | FileChunk[] }
  /** The worker has begun to stop, and this attempt will not outlive it. */
  | { type: "warn"; key: string }
  | { type: "stored"; key: string }
  /** It will get no more work, and leaves once its reports are stored. */
  | { type: "retire" }
  | { type: "kill" };

export type FromKeeper =
  /** The first message to the worker that started it. Until then it has begun no attempt. */
  | { type: "ready" }
  /** It refuses a worker whose data folder is a copy of its own. With `attended`, its own has a worker. */
  | { type: "elsewhere"; folder: string; attended: boolean }
  /** The first message to a worker that takes over. */
  | { type: "hello"; reports: KeeperReport[] }
  | { type: "ended"; report: KeeperReport }
  | { type: "call"; id: number; key: string; call: KeeperCall }
  | { type: "usage"; key: string; usage: ResourceUsage }
  | { type: "notice"; message: string }
  /** Someone has signalled it to stop. */
  | { type: "closing" };

export interface Conversation<Out> {
  send(message: Out): void;
  /** Ends the socket after all that has been sent. */
  end(): void;
}

/** Hands each message to `receive`. An error only closes the socket. */
export function converse<In, Out>(socket: Socket, receive: (message: In) => void): Conversation<Out> {
  socket.on("error", () => {});
  let begun = "";
  socket.setEncoding("utf8").on("data", (chunk: string) => {
    const lines = chunk.split("\n");
    lines[0] = begun + lines[0];
    begun = lines.pop() ?? "";
    for (const line of lines) receive(readJson(line));
  });
  // What is sent together goes in one write, and wakes the other side once.
  let unsent = "";
  const flush = (): void => {
    if (unsent !== "" && socket.writable) socket.write(unsent);
    unsent = "";
  };
  return {
    send(message) {
      if (!socket.writable) return;
      if (unsent === "") process.nextTick(flush);
      unsent += `${writeJson(message)}\n`;
    },
    end() {
      flush();
      socket.end();
    },
  };
}
