import { useMutation } from "@tanstack/react-query";
import { type ChangeEvent, type ReactNode, type SyntheticEvent, useState } from "react";
import { ApiError } from "../api/client.ts";
import { refresh } from "../api/queries.ts";
import { fieldName } from "../i18n/fields.ts";
import { Notice } from "./Status.tsx";

interface Bound<Value, Change> {
  label: string;
  error: string | undefined;
  value: Value;
  onChange: (change: Change) => void;
}

type Typed = ChangeEvent<HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement>;

export interface Form<T> {
  values: T;
  set(changes: Partial<T>): void;
  submit(event: SyntheticEvent): void;
  pending: boolean;
  error: Error | null;
  /** The server's complaint about this field, or about anything inside it. */
  errorAt(field: string): string | undefined;
  /** The complaints that no field has asked for. */
  unplaced(): string[];
  /** Props for an input that reports its value. */
  field<K extends keyof T & string>(name: K): Bound<T[K], T[K]>;
  /** Props for an input that reports an event. */
  text(name: keyof T & string): Bound<string, Typed>;
}

const isWithin = (path: string, field: string): boolean => path === field || path.startsWith(`${field}.`);

export const complaintAbout = (error: Error | null, field: string): string | undefined =>
  error instanceof ApiError ? error.errors.find((each) => isWithin(each.field, field))?.message : undefined;

/** The server is the judge of input. What it refuses is shown beside its field, and what was typed stays. */
export function useForm<T extends object>(initial: T, save: (values: T) => Promise<unknown>): Form<T> {
  const [values, setValues] = useState(initial);
  const { mutate, reset, error, isPending } = useMutation({
    mutationFn: (given: T) => save(given),
    onSuccess: refresh,
  });
  const placed: string[] = [];
  const set = (changes: Partial<T>): void => {
    if (error) reset();
    setValues((old) => ({ ...old, ...changes }));
  };
  const errorAt = (field: string): string | undefined => {
    placed.push(field);
    return complaintAbout(error, field);
  };
  const field: Form<T>["field"] = (name) => ({
    label: fieldName.or(name),
    error: errorAt(name),
    value: values[name],
    onChange: (value) => set({ [name]: value } as unknown as Partial<T>),
  });
  return {
    values,
    set,
    error,
    errorAt,
    field,
    pending: isPending,
    submit(event) {
      event.preventDefault();
      if (!isPending) mutate(values);
    },
    text: (name) => ({
      ...field(name),
      value: String(values[name] ?? ""),
      onChange: (event) => set({ [name]: event.currentTarget.value } as Partial<T>),
    }),
    unplaced() {
      if (!(error instanceof ApiError) || error.errors.length === 0) return error ? [error.message] : [];
      return error.errors
        .filter(({ field }) => !placed.some((each) => isWithin(field, each)))
        .map(({ field, message }) => (field ? `${fieldName.or(field)}: ${message}` : message));
    },
  };
}

/** Goes after the fields, which have by then taken the complaints that are theirs. */
export function FormProblem({ form }: { form: Pick<Form<object>, "unplaced"> }): ReactNode {
  const messages = [...new Set(form.unplaced())];
  if (messages.length === 0) return null;
  return (
    <Notice tone="bad">
      {messages.map((message) => (
        <p key={message}>{message}</p>
      ))}
    </Notice>
  );
}
