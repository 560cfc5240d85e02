import { NativeSelect, Textarea, TextInput } from "@mantine/core";
import type { ReactNode } from "react";
import { parseSize, writeSize } from "../../src/language/size.ts";
import { fieldName } from "../i18n/fields.ts";
import { dictionary } from "../i18n/language.ts";
import { pullName } from "../i18n/terms.ts";
import { fieldInWords } from "../ui/field-words.ts";
import { NumberField } from "../ui/numbers.tsx";
import { useTyped } from "../ui/typed.ts";
import type { Draft, PartProps } from "./draft.ts";

const own = dictionary("containment", {
  notSize: ["Expected a size, such as 512M or 1.5G.", "Ожидается размер, например 512M или 1.5G."],
  imageHint: ["With no command, the image's own runs.", "Если команды нет, выполняется команда образа."],
  lines: ["One on each line.", "По одному в строке."],
});

const NO_CONTAINER = {
  image: undefined,
  entrypoint: undefined,
  volumes: undefined,
  network: undefined,
  pull: undefined,
};

/** A list that is typed one item to a line. */
export function Lines({
  form,
  name,
  example,
}: PartProps & { name: "env_file" | "volumes" | "entrypoint"; example?: string }): ReactNode {
  const { label, error, value, onChange } = form.field(name);
  const { text, type } = useTyped(value, onChange, {
    write: (items) => [items ?? []].flat().join("\n"),
    read: (typed) => ({ value: typed.split("\n").flatMap((line) => line.trim() || []) }),
  });
  return (
    <Textarea
      autosize
      classNames={{ input: "mono" }}
      label={label}
      description={own("lines")}
      placeholder={example}
      error={error}
      value={text}
      onChange={(event) => type(event.currentTarget.value)}
    />
  );
}

function Limits({ form }: PartProps): ReactNode {
  const { limits = {}, image } = form.values;
  const set = (name: keyof typeof limits, value: number | null): void => {
    const entries = Object.entries({ ...limits, [name]: value });
    form.set({ limits: Object.fromEntries(entries.filter(([, each]) => each !== null)) });
  };
  const memory = useTyped(limits.memory ?? null, (bytes) => set("memory", bytes), {
    write: (bytes) => (bytes === null ? "" : writeSize(bytes)),
    read: (typed) =>
      typed.trim() && parseSize(typed) === null ? { problem: own("notSize") } : { value: parseSize(typed) },
  });
  // A limit that doesn't fit stays in sight until it is removed.
  const numbers = (["nice", "cpus"] as const).filter((name) => name in limits || name === (image ? "cpus" : "nice"));
  return (
    <div className="fields flowing">
      <TextInput
        {...memory.marks}
        label={fieldName("memory")}
        placeholder="512M"
        error={memory.problem ?? form.errorAt("limits.memory")}
        value={memory.text}
        onChange={(event) => memory.type(event.currentTarget.value)}
      />
      {numbers.map((name) => (
        <NumberField
          key={name}
          whole={name === "nice"}
          label={fieldName(name)}
          error={form.errorAt(`limits.${name}`)}
          value={limits[name] ?? null}
          onChange={(value) => set(name, value)}
        />
      ))}
    </div>
  );
}

/** The image and the limits that are set, in words. */
export function containmentOf({ limits = {}, image }: Draft): string[] {
  return [image || [], Object.keys(limits).length > 0 ? fieldInWords("limits", limits) : []].flat();
}

export function Containment({ form }: PartProps): ReactNode {
  const { image, pull = "missing" } = form.values;
  return (
    <>
      <Limits form={form} />
      <TextInput
        classNames={{ input: "mono" }}
        description={own("imageHint")}
        {...form.text("image")}
        onChange={({ currentTarget: { value } }) => form.set(value ? { image: value } : NO_CONTAINER)}
      />
      {image && (
        <>
          <div className="fields">
            <NativeSelect
              label={fieldName("pull")}
              data={pullName.choices}
              value={pull}
              onChange={(event) => form.set({ pull: event.currentTarget.value as Draft["pull"] })}
            />
            <TextInput {...form.text("network")} />
          </div>
          <Lines form={form} name="volumes" example="/srv/in:/in:ro" />
          <Lines form={form} name="entrypoint" />
        </>
      )}
    </>
  );
}
