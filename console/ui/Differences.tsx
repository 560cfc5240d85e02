import { ArrowRight } from "lucide-react";
import type { ReactNode } from "react";
import { changedParts, valueAt } from "../api/merge.ts";
import { dictionary } from "../i18n/language.ts";
import { partInWords, partName } from "./field-words.ts";
import { Facts } from "./Page.tsx";

const t = dictionary("differences", { was: ["was", "было"], became: ["became", "стало"] });

interface DifferencesProps {
  /** Without it, the new values are shown alone. */
  before?: object;
  after: object;
  zone?: string;
}

/** The parts that changed, and no others, each with its old and new value. */
export function Differences({ before, after, zone }: DifferencesProps): ReactNode {
  const facts = changedParts(before ?? {}, after).map((path): [string, ReactNode] => {
    const now = partInWords(path, valueAt(after, path), zone);
    return [
      partName(path),
      <span key={path.join()} className="difference">
        {before ? (
          <>
            <del title={t("was")}>{partInWords(path, valueAt(before, path), zone)}</del>
            <ArrowRight />
            <ins title={t("became")}>{now}</ins>
          </>
        ) : (
          now
        )}
      </span>,
    ];
  });
  return <Facts facts={facts} />;
}
