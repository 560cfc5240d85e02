import { Button, TextInput, type TextInputProps } from "@mantine/core";
import { useDocumentTitle } from "@mantine/hooks";
import { useQuery } from "@tanstack/react-query";
import { Navigate, useLocation, useNavigate } from "@tanstack/react-router";
import { type ReactNode, useEffect } from "react";
import type { SessionView } from "../../src/model/views/access.ts";
import { ApiError, ask, get } from "../api/client.ts";
import { ASK_ONCE } from "../api/queries.ts";
import { chooseLanguage, LANGUAGES, language } from "../i18n/language.ts";
import { FormProblem, useForm } from "../ui/form.tsx";
import { Notice } from "../ui/Status.tsx";
import { Loading } from "../ui/states.tsx";
import { t } from "./words.ts";

export function NewPassword(props: TextInputProps): ReactNode {
  return <TextInput type="password" autoComplete="new-password" description={t("passwordHint")} {...props} />;
}

interface DoorProps {
  /** Whether the account is being made. */
  first?: boolean;
  notice?: string;
  enter: (account: { name: string; password: string }) => Promise<unknown>;
}

function Door({ first, notice, enter }: DoorProps): ReactNode {
  const form = useForm({ name: "", password: "" }, enter, { disposable: true });
  const title = t(first ? "setupTitle" : "signInTitle");
  const other = language === "en" ? "ru" : "en";
  useDocumentTitle(title);
  return (
    <main className="door">
      <img src="logo.svg" alt="" width={40} height={40} />
      <h1>{title}</h1>
      <form className="card stack" onSubmit={form.submit}>
        {notice && <Notice tone="warn">{notice}</Notice>}
        {first && <p>{t("setupHint")}</p>}
        <TextInput
          autoFocus
          required
          withAsterisk={false}
          autoComplete="username"
          autoCapitalize="none"
          {...form.text("name")}
          label={t("userName")}
        />
        {first ? (
          <NewPassword {...form.text("password")} />
        ) : (
          <TextInput
            required
            withAsterisk={false}
            type="password"
            autoComplete="current-password"
            {...form.text("password")}
          />
        )}
        <FormProblem form={form} />
        <Button type="submit" size="sm" loading={form.pending}>
          {t(first ? "setup" : "signIn")}
        </Button>
      </form>
      {!first && <p className="muted">{t("signInHint")}</p>}
      <Button variant="subtle" lang={other} onClick={() => chooseLanguage(other)}>
        {LANGUAGES[other]}
      </Button>
    </main>
  );
}

/** Replacing the address also takes the link's secret out of the browser's history. */
const goHome = (): void => location.replace(document.baseURI);

export function SignIn({
  notice,
  onEnter,
}: {
  notice?: string;
  onEnter: (session: SessionView) => unknown;
}): ReactNode {
  return <Door notice={notice} enter={(account) => ask<SessionView>("session", account).then(onEnter)} />;
}

/** Where a one-time link leads. */
export function SignInPage(): ReactNode {
  const token = useLocation().hash;
  const { data, error } = useQuery({
    queryKey: ["link", token],
    queryFn: () => ask("session", { token }),
    enabled: Boolean(token),
    ...ASK_ONCE,
  });
  const navigate = useNavigate();
  useEffect(() => {
    if (data) navigate({ to: "/", replace: true });
  }, [data, navigate]);
  return error || !token ? <SignIn notice={error?.message} onEnter={goHome} /> : <Loading />;
}

export function SetupPage(): ReactNode {
  const token = useLocation().hash;
  // The refusal of someone who is not signed in says whether the first account is still to be made.
  const { error, isPending } = useQuery({ queryKey: ["setup"], queryFn: () => get("session"), ...ASK_ONCE });
  if (isPending) return <Loading />;
  const done = error instanceof ApiError && error.status === 401 && !error.setup_pending;
  if (!error) return <Navigate to="/" replace />;
  if (!token || done) return <SignIn notice={done ? t("setupDone") : undefined} onEnter={goHome} />;
  return <Door first enter={(account) => ask("setup", { ...account, token }).then(goHome)} />;
}
