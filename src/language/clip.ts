/** The start of a text. It never ends in half a surrogate pair, which is no character at all. */
export const startOf = (value: string, most: number): string => value.slice(0, most).replace(/\p{Surrogate}$/u, "");

/** Users' text, cut to fit a message. */
export const clip = (value: string, most = 60): string => (value.length > most ? `${startOf(value, most)}…` : value);
