import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { javascript } from "@codemirror/lang-javascript";
import { yaml } from "@codemirror/lang-yaml";
import { bracketMatching, HighlightStyle, indentOnInput, syntaxHighlighting } from "@codemirror/language";
import { EditorView, keymap, lineNumbers, placeholder } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { type ReactNode, useEffect, useEffectEvent, useLayoutEffect, useRef } from "react";
import { flushSync } from "react-dom";

export interface EditorProps {
  label: string;
  syntax?: "typescript" | "yaml";
  example?: string;
  value: string;
  onChange: (value: string) => void;
}

/** Marks a change of the text that came from `value`, such as someone else's edit. */
const FROM_OWNER = "owner";

const SYNTAXES = { typescript: () => javascript({ typescript: true }), yaml };

const colours = HighlightStyle.define([
  { tag: [tags.keyword, tags.definition(tags.propertyName)], color: "var(--accent-text)" },
  { tag: tags.string, color: "var(--good)" },
  { tag: [tags.number, tags.bool], color: "var(--warn)" },
  { tag: tags.comment, color: "var(--muted)" },
]);

export default function CodeEditor({ label, syntax, example = "", value, onChange }: EditorProps): ReactNode {
  const host = useRef<HTMLDivElement>(null);
  const editor = useRef<EditorView>(null);
  const current = useEffectEvent(() => value);
  // The owner must have each key before the next one comes, or its older text would be put back.
  const changed = useEffectEvent((text: string) => flushSync(() => onChange(text)));
  useEffect(() => {
    const view = new EditorView({
      parent: host.current ?? undefined,
      doc: current(),
      extensions: [
        [lineNumbers(), history(), indentOnInput(), bracketMatching(), placeholder(example), EditorView.lineWrapping],
        // Tab is left to the browser, so the keyboard is never trapped here.
        keymap.of([...defaultKeymap, ...historyKeymap]),
        syntax ? [SYNTAXES[syntax](), syntaxHighlighting(colours)] : [],
        EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" }),
        EditorView.updateListener.of(({ docChanged, transactions, state }) => {
          if (docChanged && !transactions.some((each) => each.isUserEvent(FROM_OWNER))) changed(state.doc.toString());
        }),
      ],
    });
    editor.current = view;
    return () => view.destroy();
  }, [label, syntax, example]);
  useLayoutEffect(() => {
    const view = editor.current;
    if (view && !view.state.doc.eq(view.state.toText(value)))
      view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert: value }, userEvent: FROM_OWNER });
  }, [value]);
  return <div ref={host} />;
}
