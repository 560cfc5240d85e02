// One press is one act, on every page and without each button having to know.

/** What lies under the second click of a double click may be another button by then. */
function dropSecondClick(event: MouseEvent): void {
  if (event.detail < 2 || !(event.target as Element).closest("button, .mantine-Switch-root")) return;
  event.preventDefault();
  event.stopPropagation();
}

function limitEnter(event: KeyboardEvent): void {
  const target = event.target as Element;
  if (event.key !== "Enter") return;
  const held = event.repeat && target.matches("button, input, a");
  // In a field with suggestions, Enter picks one or does nothing. It never sends the form.
  if (held || target.matches("input[aria-haspopup]")) event.preventDefault();
}

export function guardPresses(): void {
  document.addEventListener("click", dropSecondClick, { capture: true });
  document.addEventListener("keydown", limitEnter);
}
