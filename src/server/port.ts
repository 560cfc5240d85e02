import { once } from "node:events";
import { createServer } from "node:net";
import { text } from "../language/text.ts";
import { unavailable } from "../model/errors.ts";

/** Tries the address and lets it go, so that a start that can't have it is refused before it has changed anything. */
export async function checkPort(host: string, port: number): Promise<void> {
  const probe = createServer((socket) => socket.destroy());
  try {
    await once(probe.listen(port, host), "listening");
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw unavailable(
      "port_unavailable",
      code === "EADDRINUSE"
        ? text(
            `Port ${port} on ${host} is already in use. Stop what uses it, or choose another with --port.`,
            `Порт ${port} на ${host} уже занят. Освободите его или укажите другой через --port.`,
          )
        : text(
            `Can't listen on ${host}, port ${port} (${code}). Check --host and --port.`,
            `Не удаётся слушать ${host}, порт ${port} (${code}). Проверьте --host и --port.`,
          ),
    );
  }
  await once(probe.close(), "close");
}
