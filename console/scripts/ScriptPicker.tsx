import { Combobox, TextInput, useCombobox } from "@mantine/core";
import { Check, ChevronDown, ChevronRight } from "lucide-react";
import { Fragment, type ReactNode, useState } from "react";
import type { ScriptView } from "../../src/model/views/scripts.ts";
import { useAll } from "../api/queries.ts";
import { t } from "../form/words.ts";
import { Marked } from "../ui/Value.tsx";
import { grouped, groupOf } from "./catalog.ts";

interface PickerProps {
  label: string;
  error?: string;
  value: string;
  onChange: (id: string) => void;
}

/** No id holds a line break, so this tells a group's option from a script's. */
const GROUP = "\n";
const MOST_SHOWN = 200;
const HEADING = { opacity: 1, cursor: "default" };

/** A text field for an id, over a tree of the scripts that there are. Typing searches it. */
export function ScriptPicker({ label, error, value, onChange }: PickerProps): ReactNode {
  const scripts = useAll<ScriptView>("scripts").data ?? [];
  const [search, setSearch] = useState("");
  const [opened, setOpened] = useState<string[]>([]);
  const combobox = useCombobox({
    onDropdownOpen: () => setOpened([groupOf(value)]),
    onDropdownClose: () => setSearch(""),
  });
  const groups = grouped(scripts, search);
  const isOpen = (group: string): boolean => !group || Boolean(search) || groups.length === 1 || opened.includes(group);
  const current = scripts.find((script) => script.id === value);

  function submit(option: string): void {
    const group = option.slice(GROUP.length);
    if (option.startsWith(GROUP))
      setOpened(opened.includes(group) ? opened.filter((each) => each !== group) : [...opened, group]);
    else {
      onChange(option);
      combobox.closeDropdown();
    }
  }

  /** Enter with no option marked takes the id as typed if there is such a script, and otherwise the first match. */
  function pickFirst(): void {
    if (!combobox.dropdownOpened || combobox.getSelectedOptionIndex() >= 0) return;
    const matches = search ? groups.flatMap(([, members]) => members) : [];
    submit((current ?? matches.find(({ id }) => id.includes(search)) ?? matches[0])?.id ?? value);
  }

  return (
    <Combobox store={combobox} onOptionSubmit={submit} shadow="md" offset={4}>
      <Combobox.Target withExpandedAttribute>
        <TextInput
          required
          withAsterisk={false}
          spellCheck={false}
          label={label}
          error={error}
          description={current && [current.title, current.description].filter(Boolean).join(". ")}
          placeholder={t("pickScript")}
          rightSection={<ChevronDown />}
          rightSectionPointerEvents="none"
          value={value}
          onChange={({ currentTarget: { value: typed } }) => {
            onChange(typed);
            setSearch(typed.trim());
            combobox.openDropdown();
            combobox.resetSelectedOption();
          }}
          onKeyDown={(event) => event.key === "Enter" && pickFirst()}
          onClick={() => combobox.openDropdown()}
          onBlur={() => combobox.closeDropdown()}
        />
      </Combobox.Target>
      <Combobox.Dropdown>
        {groups.length === 0 && <Combobox.Empty>{t("noScript")}</Combobox.Empty>}
        <Combobox.Options className="picker" aria-label={t("scriptsOf")}>
          {groups.slice(0, MOST_SHOWN).map(([group, members]) => (
            <Fragment key={group}>
              {group && (
                // A search keeps every group open, so the arrow keys pass over its heading.
                <Combobox.Option value={GROUP + group} className="row" disabled={Boolean(search)} style={HEADING}>
                  {isOpen(group) ? <ChevronDown /> : <ChevronRight />}
                  <strong className="cut">{group}</strong> <span className="muted">{members.length}</span>
                </Combobox.Option>
              )}
              {isOpen(group) &&
                members.slice(0, MOST_SHOWN).map(({ id, title, description }) => (
                  <Combobox.Option
                    key={id}
                    value={id}
                    className="row"
                    pl={group ? 32 : undefined}
                    title={description ?? undefined}
                    active={id === value}
                  >
                    <span className="mono cut">
                      <Marked text={id} part={search} />
                    </span>{" "}
                    <span className="muted cut grow">
                      <Marked text={title ?? ""} part={search} />
                    </span>
                    {id === value && <Check />}
                  </Combobox.Option>
                ))}
            </Fragment>
          ))}
        </Combobox.Options>
      </Combobox.Dropdown>
    </Combobox>
  );
}
