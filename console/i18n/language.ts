import i18next from "i18next";

export const LANGUAGES = { en: "English", ru: "Русский" } as const;
export type Language = keyof typeof LANGUAGES;

const STORED = "tickwell-language";

const isLanguage = (name: string | null): name is Language => name !== null && name in LANGUAGES;
const wanted = [localStorage.getItem(STORED), ...navigator.languages.map((tag) => tag.slice(0, 2))];

export const language: Language = wanted.find(isLanguage) ?? "en";

/** The server's sentences are in the old language too, so everything is loaded afresh. */
export function chooseLanguage(chosen: Language): void {
  localStorage.setItem(STORED, chosen);
  location.reload();
}

document.documentElement.lang = language;
// React escapes what it shows.
i18next.init({ lng: language, resources: {}, keySeparator: false, interpolation: { escapeValue: false } });

type Phrase = [en: string, ru: string];
type Plural = [en: [one: string, other: string], ru: [one: string, few: string, many: string]];
export type Translate<Key> = (key: Key, values?: Record<string, unknown>) => string;

const FORMS = { en: ["one", "other"], ru: ["one", "few", "many"] };

/** A page's words. Each entry holds both languages with all their plural forms, so neither can fall behind. */
export function dictionary<Key extends string>(name: string, entries: Record<Key, Phrase | Plural>): Translate<Key> {
  const resources = Object.entries<Phrase | Plural>(entries).flatMap(([key, [en, ru]]) => {
    const words = { en, ru }[language];
    return typeof words === "string"
      ? [[key, words]]
      : FORMS[language].map((form, at) => [`${key}_${form}`, words[at]]);
  });
  i18next.addResourceBundle(language, name, Object.fromEntries(resources));
  return (key, values) => i18next.t(key as string, { ...values, ns: name });
}

/** The entries of a select, in the given order. */
export const choices = <Key extends string>(
  keys: readonly Key[],
  say: (key: Key) => string,
): { value: Key; label: string }[] => keys.map((value) => ({ value, label: say(value) }));

/** Words for a closed set of the API's names. */
export type Terms<Key extends string> = ((key: Key) => string) & {
  keys: Key[];
  choices: { value: Key; label: string }[];
  /** A name outside the set stays as it is. */
  or: (key: string) => string;
};

export function terms<Key extends string>(name: string, entries: Record<Key, Phrase>): Terms<Key> {
  const translate = dictionary(name, entries);
  const say = (key: Key): string => translate(key);
  const keys = Object.keys(entries) as Key[];
  const or = (key: string): string => (Object.hasOwn(entries, key) ? say(key as Key) : key);
  return Object.assign(say, { keys, choices: choices(keys, say), or });
}
