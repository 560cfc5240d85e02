import { type ChangeEvent, type ReactNode, type SyntheticEvent, useRef, useState } from "react";
import { ApiError } from "../api/client.ts";
import { same } from "../api/json.ts";
import { refresh, useOneAtATime } from "../api/queries.ts";
import { fieldName } from "../i18n/fields.ts";
import { Notice } from "./Status.tsx";
import { unreadableIn } from "./typed.ts";
import { useLeaveGuard } from "./unsaved.tsx";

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
  update(change: (values: T) => T): void;
  submit(event?: SyntheticEvent): void;
  /** Whether something typed is not saved yet. */
  unsaved(): boolean;
  /** What other people have changed meanwhile. `FormProblem` shows it. */
  notice?: ReactNode;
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

/** Opens the folds around a field. With `focus`, it also brings the field into sight. */
export function reveal(field: HTMLElement, focus = true): void {
  for (let fold = field.closest("details"); fold; fold = fold.parentElement?.closest("details") ?? null)
    fold.open = true;
  if (focus) (field.querySelector<HTMLElement>("[contenteditable]") ?? field).focus();
}

interface FormOptions<T> {
  /** The values as the server has them, where those can change while the form is open. */
  stored?: T;
  /** For a form that holds no work, such as the sign-in: it may be left without a question. */
  disposable?: boolean;
}

/**
 * The server is the judge of input. What it refuses is shown beside its field, and what was typed stays. To change
 * something that exists, use `useEdit`, which is built on this.
 */
export function useForm<T extends object>(
  initial: T,
  save: (values: T) => Promise<unknown>,
  { stored, disposable }: FormOptions<T> = {},
): Form<T> {
  const [values, setValues] = useState(initial);
  const [lastSaved, setLastSaved] = useState(initial);
  // Saving often ends by going to another page, which must not ask.
  const saving = useRef(false);
  const { mutate, reset, error, isPending } = useOneAtATime<T>({
    async mutationFn(given) {
      saving.current = true;
      await save(given).finally(() => {
        saving.current = false;
      });
      setLastSaved(given);
    },
    onSuccess: refresh,
  });
  const unsaved = (): boolean =>
    !disposable && !saving.current && (!same(values, stored ?? lastSaved) || unreadableIn(document) !== null);
  useLeaveGuard(unsaved);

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
    update: setValues,
    unsaved,
    error,
    errorAt,
    field,
    pending: isPending,
    submit(event) {
      event?.preventDefault();
      const unreadable = unreadableIn(event?.currentTarget ?? document);
      if (unreadable) reveal(unreadable);
      else mutate(values);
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
export function FormProblem({ form }: { form: Pick<Form<object>, "unplaced" | "notice"> }): ReactNode {
  const messages = [...new Set(form.unplaced())];
  return (
    <>
      {form.notice}
      {messages.length > 0 && (
        <Notice tone="bad">
          {messages.map((message) => (
            <p key={message} className="wrap">
              {message}
            </p>
          ))}
        </Notice>
      )}
    </>
  );
}
