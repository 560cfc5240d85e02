import { ActionIcon, Button, Checkbox, NativeSelect, TextInput } from "@mantine/core";
import { Plus, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { isObject, type Json, readJson, writeJson } from "../api/json.ts";
import { common } from "../i18n/common.ts";
import { fieldName } from "../i18n/fields.ts";
import { Table } from "../ui/Table.tsx";
import { type Reading, useTyped } from "../ui/typed.ts";
import { inWords } from "../ui/Value.tsx";
import { paramTypeName, t } from "./words.ts";
import { YamlField } from "./YamlField.tsx";

// The JSON Schema of a script's params, as one row for each param. What the rows don't show is kept as it is.

interface Param {
  name: string;
  required: boolean;
  schema: Json;
}

const paramsOf = (schema: Json = {}): Param[] =>
  Object.entries(isObject(schema.properties) ? schema.properties : {}).map(([name, each]) => ({
    name,
    required: [schema.required].flat().includes(name),
    schema: isObject(each) ? each : {},
  }));

const typeName = ({ schema }: Param): string =>
  [schema.enum ?? schema.type ?? []].flat().map(String).map(paramTypeName.or).join(", ");

export function ParamsTable({ schema }: { schema: Json }): ReactNode {
  return (
    <Table
      rows={paramsOf(schema)}
      rowKey={({ name }) => name}
      columns={[
        { title: t("param"), className: "mono", cell: ({ name }) => name },
        { title: fieldName("type"), cell: typeName },
        { title: t("required"), width: 110, minor: true, cell: ({ required }) => inWords(required) },
        {
          title: t("default"),
          width: 130,
          minor: true,
          cell: ({ schema }) => "default" in schema && inWords(schema.default),
        },
        {
          title: fieldName("description"),
          minor: true,
          cell: ({ schema }) => String(schema.description ?? schema.title ?? ""),
        },
      ]}
    />
  );
}

interface SchemaProps {
  error?: string;
  value: Json | undefined;
  onChange: (schema: Json | undefined) => void;
}

function schemaOf(params: Param[], { properties, required, ...rest }: Json = {}): Reading<Json | undefined> {
  const names = params.map(({ name }) => name.trim());
  if (names.some((name, at) => !name || names.indexOf(name) < at)) return { problem: t("paramNames") };
  if (params.length === 0 && Object.keys(rest).every((keyword) => keyword === "type")) return { value: undefined };
  const needed = names.filter((_, at) => params[at]?.required);
  const schema = {
    type: "object",
    ...rest,
    properties: Object.fromEntries(params.map((param, at) => [names[at], param.schema])),
    required: needed.length > 0 ? needed : undefined,
  };
  return { value: readJson(writeJson(schema)) };
}

function Rows({ value, onChange, error }: SchemaProps): ReactNode {
  const {
    text: params,
    type,
    problem,
    marks,
  } = useTyped(value, onChange, {
    write: paramsOf,
    read: (rows) => schemaOf(rows, value),
  });
  return (
    <>
      {params.map((param, at) => {
        const set = (changes: Partial<Param>): void => type(params.with(at, { ...param, ...changes }));
        const describe = (changes: Json): void => set({ schema: { ...param.schema, ...changes } });
        const plain = paramTypeName.keys.find((name) => name === param.schema.type && !param.schema.enum);
        return (
          <div key={at} className="param">
            <TextInput
              label={t("param")}
              value={param.name}
              onChange={(event) => set({ name: event.currentTarget.value })}
            />
            <NativeSelect
              label={fieldName("type")}
              disabled={!plain}
              data={plain ? paramTypeName.choices : [typeName(param)]}
              value={plain}
              onChange={(event) => describe({ type: event.currentTarget.value })}
            />
            <TextInput
              label={fieldName("description")}
              value={String(param.schema.description ?? "")}
              onChange={(event) => describe({ description: event.currentTarget.value || undefined })}
            />
            <div className="row">
              <Checkbox
                label={t("required")}
                checked={param.required}
                onChange={() => set({ required: !param.required })}
              />
              <ActionIcon
                aria-label={`${common("delete")} ${param.name}`}
                onClick={() => type(params.toSpliced(at, 1))}
              >
                <Trash2 />
              </ActionIcon>
            </div>
          </div>
        );
      })}
      {(problem ?? error) && (
        <p className="problem" tabIndex={-1} {...marks}>
          {problem ?? error}
        </p>
      )}
      <div className="row">
        <Button
          variant="default"
          leftSection={<Plus />}
          onClick={() => type([...params, { name: "", required: false, schema: { type: "string" } }])}
        >
          {t("addParam")}
        </Button>
      </div>
    </>
  );
}

export function ParamsSchemaField(props: SchemaProps): ReactNode {
  const [asText, setAsText] = useState(false);
  return (
    <div className="stack tight">
      {asText ? (
        <YamlField
          map
          label={t("schema")}
          example={"type: object\nproperties:\n  days: { type: integer, minimum: 1 }"}
          {...props}
          onChange={(schema) => props.onChange(schema as Json | undefined)}
        />
      ) : (
        <Rows {...props} />
      )}
      <Button variant="subtle" size="compact-xs" className="aside-button" onClick={() => setAsText(!asText)}>
        {t(asText ? "asRows" : "asSchema")}
      </Button>
    </div>
  );
}
