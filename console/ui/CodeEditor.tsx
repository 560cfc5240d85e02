import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { javascript } from "@codemirror/lang-javascript";
import { yaml } from "@codemirror/lang-yaml";
import { bracketMatching, HighlightStyle, indentOnInput, syntaxHighlighting } from "@codemirror/language";
import { EditorView, keymap, lineNumbers, placeholder } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { type ReactNode, useEffect, useEffectEvent, useRef } from "react";

export interface EditorProps {
  label: string;
  syntax?: "typescript" | "yaml";
  example?: string;
  /** Read once: from then on the editor holds the text. */
  value: string;
  onChange: (value: string) => void;
}

const SYNTAXES = { typescript: () => javascript({ typescript: true }), yaml };

const colours = HighlightStyle.define([
  { tag: [tags.keyword, tags.definition(tags.propertyName)], color: "var(--accent-text)" },
  { tag: tags.string, color: "var(--good)" },
  { tag: [tags.number, tags.bool], color: "var(--warn)" },
  { tag: tags.comment, color: "var(--muted)" },
]);

export default function CodeEditor({ label, syntax, example = "", value, onChange }: EditorProps): ReactNode {
  const host = useRef<HTMLDivElement>(null);
  const current = useEffectEvent(() => value);
  const changed = useEffectEvent(onChange);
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
        EditorView.updateListener.of((update) => update.docChanged && changed(update.state.doc.toString())),
      ],
    });
    return () => view.destroy();
  }, [label, syntax, example]);
  return <div ref={host} />;
}
