// A schedule's inputs: the params that whoever may run it may give.

import { z } from "zod";
import { text } from "../../language/text.ts";
import { invalid, invalidField, TickwellError } from "../errors.ts";
import { type Params, params as paramsField, shortText } from "../fields.ts";
import { checkParams, compileParams } from "../scripts/params-check.ts";
import { HIDDEN, hideParams, isSecretSchema, SEALED, secretNames } from "../secrets/params.ts";
import { saying } from "../validate.ts";

const MAX_INPUTS = 50;

/** Each has a JSON Schema, or `true` for the one that its script has for it. */
export type Inputs = Record<string, Params | true>;

export const inputsField = z
  .record(shortText, z.union([z.literal(true), paramsField]))
  .refine(
    (inputs) => Object.keys(inputs).length <= MAX_INPUTS,
    saying(text(`Expected at most ${MAX_INPUTS}.`, `Ожидается не больше ${MAX_INPUTS}.`)),
  );

interface WithInputs {
  inputs: Inputs;
  params: Params;
}

/** One input as a form shows it. */
export const formField = z.object({
  name: z.string(),
  schema: z.record(z.string(), z.unknown()),
  required: z.boolean().describe("It has no default, and the schedule has no value for it"),
  secret: z.boolean(),
});
export type FormField = z.output<typeof formField>;

/** `script` is the JSON Schema of the script's params. */
export function formOf({ inputs, params }: WithInputs, script?: Params): FormField[] {
  return Object.entries(inputs).map(([name, own]) => {
    const schema = own === true ? { ...(script?.properties as Record<string, Params> | undefined)?.[name] } : own;
    const required = schema.default === undefined && !Object.hasOwn(params, name);
    return { name, schema, required, secret: isSecretSchema(schema) || secretNames(script).includes(name) };
  });
}

/** What people call each of these params: its title, with its name too where another could be taken for it. */
export function labelsOf(
  params: Params,
  { inputs }: Pick<WithInputs, "inputs">,
  script?: Params,
): Record<string, string> {
  const schemas = [inputs, script?.properties] as (Record<string, { title?: unknown }> | undefined)[];
  const names = Object.keys(params);
  const titles = names.map((name) => String(schemas[0]?.[name]?.title ?? schemas[1]?.[name]?.title ?? name));
  const isClear = (title: string): boolean => titles.indexOf(title) === titles.lastIndexOf(title);
  return Object.fromEntries(titles.map((title, at) => [names[at], isClear(title) ? title : `${title} (${names[at]})`]));
}

/** The params that the schedule or its script marks as secret. */
export const secretNamesOf = ({ inputs }: Pick<WithInputs, "inputs">, script?: Params): string[] => [
  ...secretNames(script),
  ...Object.keys(inputs).filter((name) => isSecretSchema(inputs[name])),
];

/** What a run gets if nobody gives it anything. */
export function usualParams({ inputs, params }: WithInputs): Params {
  let all = params;
  for (const name in inputs) {
    const schema = inputs[name];
    if (schema !== true && schema?.default !== undefined && !Object.hasOwn(all, name))
      all = { ...all, [name]: schema.default };
  }
  return all;
}

/** `***` stands for a stored value, which is no more to be checked than a sealed one. */
const withoutStandIns = (params: Params): Params =>
  hideParams(
    params,
    Object.keys(params).filter((name) => params[name] === HIDDEN),
    SEALED,
  );

/** Refuses values that the inputs' own schemas don't allow, and names each of `required` that is missing. */
export function checkInputValues(inputs: Inputs, params: Params, required: string[] = []): void {
  if (Object.keys(inputs).length > 0) checkParams({ type: "object", properties: inputs, required }, params);
}

/** Only a person can give a value, so a schedule that starts by itself must have one for each of these. */
export function refuseRequired(
  { kind, run_on_create }: { kind: string; run_on_create: boolean },
  form: FormField[],
): void {
  const missing = form.find(({ required }) => required);
  if (missing && (kind !== "manual" || run_on_create))
    throw invalidField(
      `inputs.${missing.name}`,
      text(
        "Nobody is there to give it when the schedule starts by itself. Give it a default, or a value in params.",
        "Когда расписание запускается само, указать его некому. Задайте default или значение в params.",
      ),
    );
}

/** All that can be checked without the script. */
export function checkInputs(definition: WithInputs & { kind: string; run_on_create: boolean }): void {
  const { inputs } = definition;
  const own = formOf(definition).filter(({ name }) => inputs[name] !== true);
  for (const { name, schema, secret } of own) {
    const field = `inputs.${name}`;
    if (secret && schema.default !== undefined)
      throw invalidField(
        `${field}.default`,
        text(
          "Everyone who sees the form would see it. Put a secret's value in params.",
          "Его увидит каждый, кто откроет форму. Укажите секретное значение в params.",
        ),
      );
    try {
      compileParams(schema);
      if (schema.default !== undefined) checkInputValues({ [name]: schema }, { [name]: schema.default });
    } catch (error) {
      throw error instanceof TickwellError ? invalid(error.errors.map((each) => ({ ...each, field }))) : error;
    }
  }
  checkInputValues(inputs, withoutStandIns(definition.params));
  refuseRequired(definition, own);
}

/** Refuses a schedule's own params if its script would. The inputs that it has no value for come later. */
export function checkOwnParams(definition: WithInputs, script: Params | undefined): void {
  checkParams(script, withoutStandIns(usualParams(definition)), Object.keys(definition.inputs));
}
