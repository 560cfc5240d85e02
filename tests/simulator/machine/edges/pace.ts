import * as real from "../../../../src/model/runs/pace.ts";

export * from "../../../../src/model/runs/pace.ts";

export let { BATCH, CROWD, SLACK_MS } = real;

/** Changes some of the product's numbers, and puts the others back. No promise may depend on them. */
export function setPace(numbers: object = {}): void {
  ({ BATCH, CROWD, SLACK_MS } = { ...real, ...numbers });
}
