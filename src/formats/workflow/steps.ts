import { text } from "../../language/text.ts";
import type { Step } from "../../model/scripts/script.ts";
import { uniqueNames } from "../reading.ts";
import type { Element } from "../xml.ts";

export const LIST = ["StopOnError"];
const OPERANDS = { Condition: ["Name"], And: [], Or: [], Not: [] };
const MAX_CONDITIONS = 100;

/** A CEL expression, and the steps that must run before it can be evaluated. */
interface Test {
  steps: Step[];
  expression: string;
}
const BROKEN: Test = { steps: [], expression: "false" };

const branch = (expression: string, body: Step[], otherwise: Step[] = []): Step => ({
  if: expression,
  // biome-ignore lint/suspicious/noThenProperty: the format's own word, and never a function
  then: body,
  ...(otherwise.length > 0 && { else: otherwise }),
});

/** A list that stops on an error, or doesn't, whatever the list round it does. */
const scoped = (steps: Step[], stop: boolean, outer: boolean): Step[] =>
  stop === outer || steps.length === 0 ? steps : [{ stop_on_error: stop, steps }];

function stopOnError(list: Element, inherited: boolean): boolean {
  const written = list.attribute("StopOnError");
  if (!written) return inherited;
  return ["True", "1"].includes(list.oneOf(written, ["True", "False", "1", "0"]) ?? "True");
}

/** Turns one task's `<Commands>` into steps. */
export class Steps {
  /** Where each step with a condition was written. */
  readonly lines = new Map<unknown, number>();
  private readonly uniqueId = uniqueNames("_");
  private conditions = 0;

  script(commands: Element): { type: "steps"; stop_on_error: boolean; steps: Step[] } {
    const stop = stopOnError(commands, true);
    return { type: "steps", stop_on_error: stop, steps: this.list(commands, stop) };
  }

  private list(list: Element, stop: boolean): Step[] {
    return list
      .children({ Command: ["Name"], If: [] })
      .flatMap((child) => (child.name === "If" ? this.choice(child, stop) : command(child)));
  }

  /** Each ElseIf lies in the `else` before it, so its condition's scripts run only if it is reached. */
  private choice(element: Element, stop: boolean): Step[] {
    const parts = element.children({ When: [], Then: LIST, ElseIf: [], Else: LIST });
    const arms = [
      this.arm(element, parts),
      ...parts
        .filter(({ name }) => name === "ElseIf")
        .map((each) => this.arm(each, each.children({ When: [], Then: LIST }))),
    ];
    // A condition's script that fails has no answer, so no branch may be taken, even in a list that goes on.
    const inner = stop || arms.some(({ test }) => test.steps.length > 0);
    const body = (list: Element | undefined): Step[] => {
      if (!list) return [];
      const own = stopOnError(list, stop);
      return scoped(this.list(list, own), own, inner);
    };
    const chain = arms
      .map((arm) => ({ ...arm, steps: body(arm.list) }))
      .reduceRight(
        (otherwise, { test, steps, line }) => {
          const step = branch(test.expression, steps, otherwise);
          this.lines.set(step, line);
          return [...test.steps, step];
        },
        body(element.single(parts, "Else")),
      );
    return scoped(chain, inner, stop);
  }

  private arm(element: Element, parts: Element[]): { test: Test; list?: Element; line: number } {
    const when = element.single(parts, "When", true);
    const list = element.single(parts, "Then", true);
    if (!when) return { test: BROKEN, list, line: element.line };
    const written = when.elements().length === 0 && when.ownText();
    return { test: written ? { steps: [], expression: written } : this.operand(when), list, line: when.line };
  }

  /** The one test inside a `<When>` or a `<Not>`. */
  private operand(parent: Element): Test {
    const [first, second] = parent.children(OPERANDS);
    if (first && !second) return this.test(first);
    parent.error(
      text(
        "Expected exactly one Condition, And, Or or Not.",
        "Ожидается ровно один элемент Condition, And, Or или Not.",
      ),
    );
    return BROKEN;
  }

  private test(element: Element): Test {
    if (element.name === "Not") {
      const { steps, expression } = this.operand(element);
      return { steps, expression: `!${expression}` };
    }
    if (element.name === "Condition") return this.condition(element);

    const operands = element.children(OPERANDS);
    if (operands.length === 0) element.error(text("Holds no conditions.", "Не содержит условий."));
    const operator = element.name === "And" ? " && " : " || ";
    const steps: Step[] = [];
    const terms: string[] = [];
    for (const operand of operands) {
      const test = this.test(operand);
      if (test === BROKEN) continue;
      // An operand's scripts run only while the answer is still open.
      const open = `${element.name === "And" ? "" : "!"}(${terms.join(operator)})`;
      steps.push(...(terms.length === 0 ? test.steps : [branch(open, test.steps)]));
      terms.push(test.expression);
    }
    return steps.length === 0 ? BROKEN : { steps, expression: `(${terms.join(operator)})` };
  }

  private condition(element: Element): Test {
    if (++this.conditions === MAX_CONDITIONS + 1)
      element.error(
        text(
          `A task may test ${MAX_CONDITIONS} conditions at most.`,
          `В задаче может быть не больше ${MAX_CONDITIONS} условий.`,
        ),
      );
    const [step] = command(element);
    if (!step || this.conditions > MAX_CONDITIONS) return BROKEN;
    // The id is a CEL name, and the prefix keeps it from being one of CEL's own words.
    const id = this.uniqueId(`when_${step.run?.match(/^[a-z]\w{0,39}$/i)?.[0] ?? "condition"}`);
    return { steps: [{ id, ...step }], expression: `truthy(steps.${id}.result)` };
  }
}

function command(element: Element): Step[] {
  const params = new Map<string, string>();
  for (const parameter of element.children({ Parameter: ["Name"] })) {
    const name = parameter.requiredName();
    if (!name) continue;
    if (params.has(name))
      parameter.error(text("Repeats the Name of an earlier one.", "Повторяет Name одного из предыдущих."));
    // A step's params are templates, and these must stay text.
    params.set(
      name,
      parameter.text().replaceAll("${{", () => "${{ '$' }}{{"),
    );
  }
  const run = element.requiredName();
  return run ? [{ run, ...(params.size > 0 && { params: Object.fromEntries(params) }) }] : [];
}
