import { Modal } from "@mantine/core";
import type { ReactNode } from "react";
import { common } from "../i18n/common.ts";

interface DialogProps {
  title: string;
  onClose: () => void;
  /** Another dialog lies over it, and has the keyboard. */
  covered?: boolean;
  children: ReactNode;
}

export function Dialog({ title, onClose, covered, children }: DialogProps): ReactNode {
  return (
    <Modal.Root
      opened
      onClose={onClose}
      closeOnEscape={!covered}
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
