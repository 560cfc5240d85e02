import { Button, Checkbox, FileButton, NativeSelect, Textarea, TextInput } from "@mantine/core";
import { useDebouncedValue, useWindowEvent } from "@mantine/hooks";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useNavigate } from "@tanstack/react-router";
import { Download, Upload } from "lucide-react";
import { type ReactNode, useMemo } from "react";
import type { ImportView } from "../../src/model/views/files.ts";
import { ApiError, apiUrl, post } from "../api/client.ts";
import { ASK_ONCE } from "../api/queries.ts";
import { useCan, useSession } from "../api/session.ts";
import { ZoneInput } from "../form/When.tsx";
import { pageName } from "../i18n/common.ts";
import { FormProblem, useForm } from "../ui/form.tsx";
import { Needs } from "../ui/Needs.tsx";
import { Page } from "../ui/Page.tsx";
import { Notice } from "../ui/Status.tsx";
import { toast } from "../ui/toasts.tsx";
import { Plan } from "./Plan.tsx";
import { formatName, t } from "./words.ts";

const BLANK = {
  content: "",
  name: "crontab",
  format: "",
  timezone: "",
  user: "",
  fallback_script: "",
  activate: false,
};
const EXAMPLE = "# Nightly backup\n30 2 * * * /usr/local/bin/backup.sh";

const importFile = (values: Partial<typeof BLANK>, dry_run: boolean): Promise<ImportView> =>
  post("import", { ...Object.fromEntries(Object.entries(values).filter(([, value]) => value)), dry_run });

/** Only XML says what its encoding is; all else is UTF-8. Other bytes throw, as they would garble a command. */
async function textOf(file: File): Promise<string> {
  const bytes = new Uint8Array(await file.arrayBuffer());
  const marked = { "255,254": "utf-16le", "254,255": "utf-16be" }[bytes.slice(0, 2).join()];
  const declared = /^\s*<\?xml[^>]*\sencoding\s*=\s*["'](?!utf-?16)([\w.:-]+)/i.exec(
    await file.slice(0, 200).text(),
  )?.[1];
  // A text area would change the line ends by itself, which looks like an edit.
  return new TextDecoder(marked ?? declared, { fatal: true }).decode(bytes).replace(/\r\n?/g, "\n");
}

function Refusal({ error }: { error: Error }): ReactNode {
  const problems =
    error instanceof ApiError
      ? error.errors.map(({ field, message }) => `${field && field !== "content" ? `${field}: ` : ""}${message}`)
      : [];
  return (
    <Notice tone="bad">
      <p className="wrap">{problems.join("\n") || error.message}</p>
    </Notice>
  );
}

function Importer(): ReactNode {
  const navigate = useNavigate();
  const { timezone: usualZone } = useSession();
  const form = useForm(BLANK, async (values) => {
    toast(t("imported", { count: (await importFile(values, false)).schedules.length }));
    await navigate({ to: "/schedules", search: { sort: "-updated_at" } });
  });
  const { content, name, format, timezone, user, fallback_script, activate } = form.values;
  const typed = useMemo(
    () => ({ content, name, format, timezone, user, fallback_script }),
    [content, name, format, timezone, user, fallback_script],
  );
  const [file] = useDebouncedValue(typed, 300);
  const enabled = file.content.trim() !== "";
  const plan = useQuery({
    queryKey: ["import", file],
    queryFn: () => importFile(file, true),
    enabled,
    placeholderData: keepPreviousData,
    ...ASK_ONCE,
  });
  const take = async (chosen?: File | null): Promise<unknown> =>
    chosen &&
    textOf(chosen).then(
      (content) => form.set({ content, name: chosen.name }),
      () => toast(t("unreadable", { name: chosen.name }), "bad"),
    );
  // Anywhere on the page: a file that misses its target makes the browser leave for it.
  useWindowEvent("dragover", (event) => event.preventDefault());
  useWindowEvent("drop", (event) => {
    if (event.dataTransfer?.files.length) event.preventDefault();
    take(event.dataTransfer?.files[0]);
  });
  const isBgerp = format ? format === "bgerp" : /\.properties$/i.test(name);
  const isCrontab = format ? format === "crontab" : !/\.(ya?ml|json|properties|xml)$/i.test(name);

  return (
    <form className="stack import" onSubmit={form.submit}>
      <div className="row">
        <p className="muted grow">{t("hint")}</p>
        <FileButton onChange={take} inputProps={{ "aria-label": t("choose") }}>
          {(props) => (
            <Button variant="default" leftSection={<Upload />} {...props}>
              {t("choose")}
            </Button>
          )}
        </FileButton>
      </div>
      <Textarea
        rows={9}
        resize="vertical"
        wrap="off"
        spellCheck={false}
        classNames={{ input: "mono" }}
        placeholder={EXAMPLE}
        {...form.text("content")}
        label={t("content")}
      />
      <div className="fields flowing">
        <TextInput {...form.text("name")} label={t("fileName")} />
        <NativeSelect
          data={[{ value: "", label: t("byName") }, ...formatName.choices]}
          {...form.text("format")}
          label={t("format")}
        />
        <ZoneInput placeholder={usualZone} {...form.field("timezone")} />
        {isBgerp && <TextInput {...form.text("fallback_script")} label={t("fallback")} />}
        {isCrontab && <TextInput {...form.text("user")} />}
      </div>
      {enabled && plan.error && <Refusal error={plan.error} />}
      {enabled && plan.data && (
        <>
          <Plan plan={plan.data} />
          <Checkbox
            label={t("activate")}
            description={t("activateHint")}
            checked={activate}
            onChange={() => form.set({ activate: !activate })}
          />
          <FormProblem form={form} />
          <div className="row">
            {/* Only what has been shown can be imported. */}
            <Button type="submit" loading={form.pending} disabled={file !== typed || plan.isPlaceholderData}>
              {t("import", { count: plan.data.schedules.length })}
            </Button>
          </div>
        </>
      )}
    </form>
  );
}

export default function ImportPage(): ReactNode {
  const exporter = useCan()("scripts") && (
    <Button component="a" href={apiUrl("export")} download="tickwell.yaml" variant="default" leftSection={<Download />}>
      {t("export")}
    </Button>
  );
  return (
    <Page title={pageName("import")} actions={exporter}>
      <Needs permission="scripts">
        <Importer />
      </Needs>
    </Page>
  );
}
