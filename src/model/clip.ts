/** Users' text, cut to fit a message, and never in the middle of a surrogate pair. */
export const clip = (value: string, most = 60): string =>
  value.length > most ? `${value.slice(0, most).replace(/\p{Surrogate}$/u, "")}…` : value;
