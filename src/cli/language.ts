import type { Language, Text } from "../language/text.ts";

const { LC_ALL, LC_MESSAGES, LANG } = process.env;
let current: Language = /^ru(?![a-z])/i.test(LC_ALL || LC_MESSAGES || LANG || "") ? "ru" : "en";

export const language = (): Language => current;

export function setLanguage(chosen: Language): void {
  current = chosen;
}

export const pick = (message: Text): string => message[current];
export const say = (en: string, ru: string): string => pick({ en, ru });
