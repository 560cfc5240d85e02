import { Button, CopyButton, Modal } from "@mantine/core";
import { Pencil, Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import { send } from "../api/client.ts";
import { common } from "../i18n/common.ts";
import { closeDialog, openDialog } from "./dialog-host.tsx";
import { type Form, FormProblem, useForm } from "./form.tsx";
import type { Action } from "./Table.tsx";

function Dialog({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <Modal.Root
      opened
      onClose={closeDialog}
      closeOnClickOutside={false}
      size={480}
      yOffset="8dvh"
      radius="lg"
      padding="lg"
    >
      <Modal.Overlay backgroundOpacity={0.4} />
      <Modal.Content>
        <Modal.Header role="presentation">
          <Modal.Title fw={600} fz={15}>
            {title}
          </Modal.Title>
          <Modal.CloseButton aria-label={common("close")} />
        </Modal.Header>
        <Modal.Body>{children}</Modal.Body>
      </Modal.Content>
    </Modal.Root>
  );
}

/** A form in a dialog, which closes once the form is saved. */
export const useDialogForm = <T extends object>(initial: T, save: (values: T) => Promise<unknown>): Form<T> =>
  useForm(initial, (values) => save(values).then(closeDialog));

interface FormDialogProps {
  title: string;
  /** The verb on the button. */
  action: string;
  form: Pick<Form<object>, "submit" | "pending" | "unplaced">;
  danger?: boolean;
  disabled?: boolean;
  children: ReactNode;
}

export function FormDialog({ title, action, form, danger, disabled, children }: FormDialogProps): ReactNode {
  return (
    <Dialog title={title}>
      <form className="stack" onSubmit={form.submit}>
        {children}
        <FormProblem form={form} />
        <div className="row end">
          <Button variant="default" onClick={closeDialog}>
            {common("cancel")}
          </Button>
          <Button type="submit" color={danger ? "red.9" : undefined} loading={form.pending} disabled={disabled}>
            {action}
          </Button>
        </div>
      </form>
    </Dialog>
  );
}

type ConfirmProps = Pick<FormDialogProps, "title" | "danger"> & {
  action?: string;
  consequence: string;
  act: () => Promise<unknown>;
};

export function Confirm({
  consequence,
  act,
  action = common("delete"),
  danger = true,
  title,
}: ConfirmProps): ReactNode {
  return (
    <FormDialog title={title} action={action} danger={danger} form={useDialogForm({}, act)}>
      <p>{consequence}</p>
    </FormDialog>
  );
}

/** Something that the server shows only once. */
export function SecretDialog({ title, hint, secret }: { title: string; hint: string; secret: string }): ReactNode {
  return (
    <Dialog title={title}>
      <div className="stack">
        <p>{hint}</p>
        <code className="block secret">{secret}</code>
        <div className="row end">
          <CopyButton value={secret}>
            {({ copied, copy }) => <Button onClick={copy}>{common(copied ? "copied" : "copy")}</Button>}
          </CopyButton>
        </div>
      </div>
    </Dialog>
  );
}

export const editAction = (dialog: ReactNode): Action => ({
  label: common("edit"),
  icon: Pencil,
  act: () => openDialog(dialog),
});

export const deleteAction = (path: string, title: string, consequence: string, after?: () => unknown): Action => ({
  label: common("delete"),
  icon: Trash2,
  danger: true,
  act: () =>
    openDialog(<Confirm title={title} consequence={consequence} act={() => send("DELETE", path).then(after)} />),
});
