import { Button } from "@mantine/core";
import { Link } from "@tanstack/react-router";
import { CalendarClock, Plus } from "lucide-react";
import type { ReactNode } from "react";
import { useCan } from "../api/session.ts";
import { common } from "../i18n/common.ts";
import { Empty } from "../ui/states.tsx";
import { t } from "./words.ts";

export function NewScheduleButton(): ReactNode {
  return (
    useCan()("create") && (
      <Button component={Link} to="/schedules/new" leftSection={<Plus />}>
        {common("newSchedule")}
      </Button>
    )
  );
}

export function NoSchedules(): ReactNode {
  const can = useCan();
  return (
    <Empty icon={CalendarClock} title={t("none")} hint={t(can("create") ? "noneHint" : "noneHintViewer")}>
      <NewScheduleButton />
      {can("scripts") && (
        <Button component={Link} to="/import" variant="default">
          {t("importFile")}
        </Button>
      )}
    </Empty>
  );
}
