// This folder has what every layer needs in order to speak to people: sentences in both languages, lengths of time, and
// suggestions for a mistyped name.

export const LANGUAGES = ["en", "ru"] as const;
export type Language = (typeof LANGUAGES)[number];

/** A sentence in every language we speak. Whoever shows it picks one. */
export type Text = Readonly<Record<Language, string>>;

export const text = (en: string, ru: string): Text => ({ en, ru });
