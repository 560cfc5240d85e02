import { type ReactNode, useState } from "react";
import { Fold, type FoldProps } from "../ui/Page.tsx";

/** Starts open if something in it is set, and doesn't close under the hand that clears it. */
export function FormFold({ open, ...fold }: FoldProps): ReactNode {
  const [wasSet, setWasSet] = useState(open);
  if (open && !wasSet) setWasSet(true);
  return <Fold {...fold} open={wasSet} />;
}
