import { type ReactNode, useState } from "react";
import { t } from "./words.ts";

/** The first few items, and the button that shows the rest. */
export function useShortList<T>(items: T[], few: number): [shown: T[], button: ReactNode] {
  const [all, setAll] = useState(false);
  const button = items.length > few && (
    <button type="button" className="card-more" onClick={() => setAll(!all)}>
      {all ? t("showFewer") : t("showAll", { n: items.length })}
    </button>
  );
  return [all ? items : items.slice(0, few), button];
}
