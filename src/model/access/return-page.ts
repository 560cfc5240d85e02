// The console reads this file too, so it imports nothing.

/** Where the browser goes once it is signed in. Null if that is not a page of this Tickwell. */
export function pageAt(public_url: string, asked = ""): string | null {
  const home = new URL(`${public_url}/`);
  if (!URL.canParse(asked, home.href)) return null;
  const { origin, pathname, search, hash, protocol } = new URL(asked, home);
  const inside = origin === home.origin && protocol === home.protocol && `${pathname}/`.startsWith(home.pathname);
  return inside ? origin + pathname + search + hash : null;
}
