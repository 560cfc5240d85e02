import { ActionIcon, Button } from "@mantine/core";
import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { useAction } from "../api/queries.ts";

export interface ActionButtonProps {
  label: string;
  icon: LucideIcon;
  /** None while it can't be done. The button then keeps its place, so that no other comes under the pointer. */
  act: (() => Promise<unknown>) | false;
  /** Shows the icon alone. */
  compact?: boolean;
}

/** A button that changes something on the server, once. An action and its opposite each get a button of their own. */
export function ActionButton({ label, icon: Icon, act, compact }: ActionButtonProps): ReactNode {
  const action = useAction((chosen: () => Promise<unknown>) => chosen());
  const props = {
    variant: "default",
    className: "action",
    // A button that is disabled outright would drop the keyboard's focus.
    "aria-disabled": action.isPending || !act,
    onClick: () => act && action.mutate(act),
  };
  return compact ? (
    <ActionIcon {...props} aria-label={label} title={label}>
      <Icon />
    </ActionIcon>
  ) : (
    <Button {...props} leftSection={<Icon />}>
      {label}
    </Button>
  );
}
