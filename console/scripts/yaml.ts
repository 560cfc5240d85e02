import { isNumber } from "lossless-json";
import { parseDocument, type ScalarTag, stringify, visit } from "yaml";
import { exactNumber, isWide } from "../api/json.ts";
import type { Reading } from "../ui/typed.ts";
import { isEmpty } from "../ui/Value.tsx";

// YAML that keeps every digit of a number, as the console's JSON does.

const WIDE: ScalarTag = {
  tag: "tag:yaml.org,2002:float",
  default: true,
  identify: isWide,
  resolve: exactNumber,
  stringify: ({ value }) => String(value),
};

export const writeYaml = (value: unknown): string => (isEmpty(value) ? "" : stringify(value, { customTags: [WIDE] }));

/** As in files, a phone number or a version such as 1.10 stays text, since it would not survive as a number. */
function numberOrText(source: string): unknown {
  const number = isNumber(source) ? exactNumber(source) : source;
  return String(number) === source ? number : source;
}

export function readYaml(text: string): Reading<unknown> {
  try {
    const document = parseDocument(text);
    if (document.errors[0]) throw document.errors[0];
    visit(document, {
      Scalar(place, node) {
        if (typeof node.value === "number")
          node.value = place === "key" ? node.source : numberOrText(String(node.source));
      },
    });
    return { value: document.toJS() ?? undefined };
  } catch (error) {
    return { problem: (error as Error).message.split(":\n", 1).join() };
  }
}
