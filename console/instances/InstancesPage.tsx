import { Link } from "@tanstack/react-router";
import { CircleMinus, Pause, Play, Server } from "lucide-react";
import type { ReactNode } from "react";
import type { BreakerView, InstanceView } from "../../src/model/views/cluster.ts";
import { TeamChip } from "../access/team-parts.tsx";
import { post } from "../api/client.ts";
import { useAction, useAll } from "../api/queries.ts";
import { useCan } from "../api/session.ts";
import { common, pageName } from "../i18n/common.ts";
import { fieldName } from "../i18n/fields.ts";
import { dictionary } from "../i18n/language.ts";
import { FileProblems } from "../import/FileProblems.tsx";
import { deleteAction } from "../ui/dialogs.tsx";
import { Page, Section } from "../ui/Page.tsx";
import { Chip, ToneIcon } from "../ui/Status.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { ActionMenu, type Column, Table } from "../ui/Table.tsx";
import { Ago } from "../ui/Time.tsx";

const t = dictionary("instances", {
  up: ["Up", "Работает"],
  silent: ["Silent", "Не отвечает"],
  stopped: ["Stopped", "Остановлен"],
  lost: ["Lost", "Потерян"],
  revoked: ["Token revoked", "Токен отозван"],
  forget: ["Forget {{name}}?", "Удалить {{name}} из списка?"],
  forgetHint: [
    "Its share of the runs on every instance ends. It joins anew if it is started again.",
    "Запуски «на каждом экземпляре», которые его ждут, завершатся. Если его запустить, он подключится заново.",
  ],
  current: ["Serves this page", "Отдаёт эту страницу"],
  worker: ["Worker only", "Только выполняет"],
  agent: ["Agent", "Агент"],
  dedicated: ["Only work that asks for it", "Только адресованные ему задачи"],
  draining: ["Draining", "Освобождается"],
  drained: ["Drained", "Освобождён"],
  drain: ["Take no new work", "Не брать новые задачи"],
  undrain: ["Take work again", "Снова брать задачи"],
  going: ["Still going: {{running}}", "Ещё выполняется: {{running}}"],
  idle: ["Does not schedule", "Не выполняет задачи"],
  slots: ["Slots in use", "Занято слотов"],
  jobs: ["for jobs", "для заданий"],
  webhooks: ["for webhooks", "для вебхуков"],
  catch_ups: ["for catch-ups", "для навёрстывания"],
  before_ticks: ["for catch-ups before a tick", "для навёрстывания перед срабатыванием"],
  inAll: ["{{running}} in all", "всего {{running}}"],
  slotsOf: ["{{running}} of {{concurrency}}", "{{running}} из {{concurrency}}"],
  seen: ["Last seen", "Был на связи"],
  version: ["Version", "Версия"],
  none: ["No instance has joined", "Нет ни одного экземпляра"],
  noneHint: ["Start one with “tickwell serve”.", "Запустите его командой «tickwell serve»."],
  invalid: [
    "{{name}} keeps running the last good version of its files, because the new one has errors:",
    "{{name}} работает с последней исправной версией файлов, потому что в новой есть ошибки:",
  ],
  targets: ["Targets that are failing", "Цели со сбоями"],
  targetsHint: [
    "While a target is down its runs are held and spend no attempts. They go on by themselves once a probe gets through.",
    "Пока цель недоступна, её запуски ждут и не тратят попытки. Они продолжатся сами после удачной проверки.",
  ],
  target: ["Target", "Цель"],
  closed: ["Still being called", "Вызовы идут"],
  open: ["Runs are held", "Запуски ждут"],
  probing: ["Probing", "Идёт проверка"],
  failures: ["Failures in a row", "Сбоев подряд"],
  probe: ["Next probe", "Следующая проверка"],
});

function Name({ name, team, labels, current, http, scheduling, agent, dedicated, status }: InstanceView): ReactNode {
  const kind = agent ? t("agent") : !http && t("worker");
  const notes = [
    current && t("current"),
    kind,
    !agent && dedicated && t("dedicated"),
    status === "up" && !scheduling && t("idle"),
  ];
  return (
    <span className="row wrapping">
      <Link to="/runs" search={{ instance: name }}>
        <strong>{name}</strong>
      </Link>
      <TeamChip team={team} />
      {labels.map((label) => (
        <Chip key={label}>{label}</Chip>
      ))}
      <span className="muted wide">{notes.filter(Boolean).join(" · ")}</span>
    </span>
  );
}

function Health({ status, drain }: InstanceView): ReactNode {
  if (status === "up" && drain) return <Chip tone="warn">{t(drain)}</Chip>;
  return (
    <span className="status">
      {status === "stopped" || status === "revoked" ? (
        <ToneIcon tone="quiet" icon={CircleMinus} />
      ) : (
        <ToneIcon tone={status === "up" ? "good" : "bad"} />
      )}
      {t(status)}
    </span>
  );
}

function Slots({ status, running, busy, busy_with, concurrency }: InstanceView): ReactNode {
  if (status !== "up") return <span className="muted">{running > 0 ? t("going", { running }) : "—"}</span>;
  // Unnamed, full slots of another kind would read as if ticks had to wait.
  const kind = busy_with && busy_with !== "ticks" && busy_with !== "alerts" && t(busy_with);
  const notes = [kind, running > busy && t("inAll", { running })].filter(Boolean);
  return (
    <span className="row wrapping">
      <span className="meter wide">
        <i style={{ width: `${(busy / concurrency) * 100}%` }} />
      </span>
      {t("slotsOf", { running: busy, concurrency })}
      {notes.length > 0 && <span className="muted">{notes.join(" · ")}</span>}
    </span>
  );
}

function Actions({ name, team, drain, status }: InstanceView): ReactNode {
  const change = useAction((verb: string) => post(`instances/${encodeURIComponent(name)}/${verb}`));
  const allowed = useCan({ team })("admin");
  const action = drain
    ? { label: t("undrain"), icon: Play, act: () => change.mutate("undrain") }
    : { label: t("drain"), icon: Pause, act: () => change.mutate("drain") };
  const forget = deleteAction(`instances/${encodeURIComponent(name)}`, t("forget", { name }), t("forgetHint"));
  return <ActionMenu name={name} actions={[allowed && action, allowed && status !== "up" && forget]} />;
}

const INSTANCES: Column<InstanceView>[] = [
  { title: fieldName("instance"), least: 200, cell: Name },
  { title: common("status"), width: 140, cell: Health },
  { title: t("slots"), least: 190, minor: true, cell: Slots },
  { title: t("seen"), width: 140, minor: true, cell: ({ last_seen_at }) => <Ago at={last_seen_at} /> },
  {
    title: common("started"),
    width: 140,
    minor: true,
    className: "muted",
    cell: ({ started_at }) => <Ago at={started_at} />,
  },
  { title: t("version"), width: 90, minor: true, className: "muted", cell: ({ version }) => version },
  { width: 56, cell: (instance) => <Actions {...instance} /> },
];

const BREAKERS: Column<BreakerView>[] = [
  { title: t("target"), className: "mono wrap", cell: ({ target }) => target },
  {
    title: common("status"),
    width: 150,
    cell: ({ state }) => <Chip tone={state === "closed" ? "quiet" : "warn"}>{t(state)}</Chip>,
  },
  { title: t("failures"), width: 140, minor: true, cell: ({ failures }) => failures },
  { title: t("probe"), width: 230, minor: true, cell: ({ probe_at }) => probe_at && <Ago at={probe_at} /> },
];

export default function InstancesPage(): ReactNode {
  const breakers = useAll<BreakerView>("breakers").data ?? [];
  return (
    <Page title={pageName("instances")}>
      <Loaded query={useAll<InstanceView>("instances")}>
        {(instances) => (
          <>
            {instances.map(({ name, started_at, file_errors }) => (
              <FileProblems
                key={name + started_at}
                tone="bad"
                heading={t("invalid", { name })}
                problems={file_errors}
              />
            ))}
            <Table
              rows={instances}
              rowKey={({ name, started_at }) => name + started_at}
              columns={INSTANCES}
              empty={<Empty icon={Server} title={t("none")} hint={t("noneHint")} />}
            />
          </>
        )}
      </Loaded>
      {breakers.length > 0 && (
        <Section title={t("targets")}>
          <p className="muted">{t("targetsHint")}</p>
          <Table rows={breakers} rowKey={({ target }) => target} columns={BREAKERS} />
        </Section>
      )}
    </Page>
  );
}
