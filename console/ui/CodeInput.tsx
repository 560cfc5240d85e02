import { Input } from "@mantine/core";
import { lazy, type ReactNode, Suspense } from "react";
import type { EditorProps } from "./CodeEditor.tsx";

const CodeEditor = lazy(() => import("./CodeEditor.tsx"));

/** The editor is large, so it loads when it is first shown. */
export function CodeInput({
  error,
  description,
  ...editor
}: EditorProps & { error?: string; description?: string }): ReactNode {
  return (
    <Input.Wrapper label={editor.label} labelElement="div" error={error} description={description}>
      <div className="editor" data-error={error && ""}>
        <Suspense>
          <CodeEditor {...editor} />
        </Suspense>
      </div>
    </Input.Wrapper>
  );
}
