import { ApiError, post } from "../api/client.ts";
import { openDialog } from "../ui/dialog-host.tsx";
import { Confirm } from "../ui/dialogs.tsx";
import { t } from "./words.ts";

/** Starts a run by hand, and passes it to `started`. If its schedule is frozen, it asks first. */
export async function startByHand<Run>(
  path: string,
  request: object = {},
  started: (run: Run) => unknown = () => {},
): Promise<void> {
  const start = async (force?: true): Promise<unknown> => started(await post<Run>(path, { ...request, force }));
  try {
    await start();
  } catch (error) {
    if (!(error instanceof ApiError) || error.code !== "frozen") throw error;
    openDialog(
      <Confirm title={t("forceTitle")} consequence={error.message} action={t("force")} act={() => start(true)} />,
    );
  }
}
