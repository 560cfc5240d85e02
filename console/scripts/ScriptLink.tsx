import { Link } from "@tanstack/react-router";
import type { ReactNode } from "react";
import { EXTERNAL, INLINE, scriptLabel } from "./label.ts";

export function ScriptLink(holder: Parameters<typeof scriptLabel>[0]): ReactNode {
  if (holder.script_id === EXTERNAL) return scriptLabel(holder);
  if (holder.script_id === INLINE) return <span className="mono wrap">{scriptLabel(holder)}</span>;
  return (
    <Link to="/scripts" search={{ id: holder.script_id }} className="link mono wrap">
      {holder.script_id}
    </Link>
  );
}
