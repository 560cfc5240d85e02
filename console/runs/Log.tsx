import { ActionIcon, TextInput } from "@mantine/core";
import { useVirtualizer } from "@tanstack/react-virtual";
import { Download, Search } from "lucide-react";
import { type ReactNode, useDeferredValue, useLayoutEffect, useMemo, useRef, useState } from "react";
import { apiUrl } from "../api/client.ts";
import { Section } from "../ui/Page.tsx";
import { Chip } from "../ui/Status.tsx";
import { Line, linesOf } from "./Coloured.tsx";
import { useLog } from "./follow.ts";
import { t } from "./words.ts";

export function Log({ id, live }: { id: number; live: boolean }): ReactNode {
  const log = useDeferredValue(useLog(id, live));
  const [search, setSearch] = useState("");
  const all = useMemo(() => linesOf(log ?? "").map((pieces, at) => ({ number: at + 1, pieces })), [log]);
  const lines = useMemo(() => {
    const wanted = search.toLowerCase();
    return wanted
      ? all.filter(({ pieces }) =>
          pieces
            .map((piece) => piece.text)
            .join("")
            .toLowerCase()
            .includes(wanted),
        )
      : all;
  }, [all, search]);

  const box = useRef<HTMLDivElement>(null);
  const rows = useVirtualizer({
    count: lines.length,
    getScrollElement: () => box.current,
    estimateSize: () => 20,
    overscan: 30,
  });
  // It keeps to the end until the reader scrolls up.
  const following = useRef(true);
  const height = rows.getTotalSize();
  useLayoutEffect(() => {
    if (following.current) box.current?.scrollTo({ top: height });
  }, [height]);

  const tools = (
    <div className="row grow end">
      <span className="grow wide">{live && <Chip tone="busy">{t("live")}</Chip>}</span>
      <span className="muted" aria-live="polite">
        {search && t("matches", { count: lines.length })}
      </span>
      <TextInput
        size="xs"
        aria-label={t("searchLog")}
        placeholder={t("searchLog")}
        leftSection={<Search />}
        value={search}
        onChange={(event) => setSearch(event.currentTarget.value)}
      />
      <ActionIcon
        component="a"
        href={apiUrl(`runs/${id}/log`)}
        download={`run-${id}.log`}
        aria-label={t("download")}
        title={t("download")}
      >
        <Download />
      </ActionIcon>
    </div>
  );
  return (
    <Section title={t("log")} beside={tools}>
      <div
        ref={box}
        className="log"
        role="log"
        aria-label={t("log")}
        aria-live="off"
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
        tabIndex={0}
        onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
          following.current = scrollHeight - scrollTop - clientHeight < 40;
        }}
      >
        {all.length === 0 && <p className="muted">{live ? t("waitingForOutput") : log !== undefined && t("silent")}</p>}
        <div style={{ height }}>
          {rows.getVirtualItems().map(({ index, start }) => (
            <div
              key={index}
              ref={rows.measureElement}
              data-index={index}
              data-number={lines[index]?.number}
              style={{ top: start }}
            >
              <Line pieces={lines[index]?.pieces ?? []} mark={search} />
            </div>
          ))}
        </div>
      </div>
    </Section>
  );
}
