import { useEffect, useState } from "react";
import { apiUrl, request } from "../api/client.ts";

const AGAIN_MS = 2000;

async function read(id: number, signal: AbortSignal, show: (text: string) => void): Promise<void> {
  const { body } = await request(apiUrl(`runs/${id}/log`, { follow: 1 }), { signal });
  const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
  let text = "";
  for (let chunk = await reader?.read(); chunk && !chunk.done; chunk = await reader?.read()) {
    text += chunk.value;
    show(text);
  }
  show(text);
}

/** A run's log as it grows; undefined until it is known. A broken stream is read again from its start. */
export function useLog(id: number, live: boolean): string | undefined {
  const [log, setLog] = useState<string>();
  useEffect(() => {
    const stop = new AbortController();
    let timer: number | undefined;
    const again = (): void => {
      if (!stop.signal.aborted) timer = window.setTimeout(follow, AGAIN_MS);
    };
    // While a second reading catches up, the first stays on the screen.
    const show = (text: string): void => setLog((old) => (old && old.length > text.length ? old : text));
    const follow = (): Promise<unknown> => read(id, stop.signal, show).then(() => live && again(), again);
    follow();
    return () => {
      stop.abort();
      window.clearTimeout(timer);
    };
  }, [id, live]);
  return log;
}
