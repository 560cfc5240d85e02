import { text } from "../../language/text.ts";
import { lineFinder, type Reading } from "../reading.ts";

const MARKS: Record<string, string> = { efbb: "utf-8", fffe: "utf-16le", feff: "utf-16be" };
// A declaration that can be read as single bytes is wrong if it says UTF-16, as .NET's often do.
const DECLARATION = /^\s*<\?xml[^>]*\sencoding\s*=\s*["'](?!utf-?16)([\w.:-]+)["']/i;

/** Text in the encoding that the byte-order mark or the XML declaration names, else UTF-8. */
export function decode(file: Uint8Array, reading: Reading): string {
  const bytes = Buffer.from(file.buffer, file.byteOffset, file.length);
  const encoding =
    MARKS[bytes.toString("hex", 0, 2)] ?? DECLARATION.exec(bytes.toString("latin1", 0, 200))?.[1] ?? "utf-8";
  const refuse = (content: string, bad: string): never =>
    reading.abandon(
      lineFinder(content)(content.indexOf(bad)),
      text(
        `This is not valid ${encoding} text. Save the file as UTF-8.`,
        `Это не текст в кодировке ${encoding}. Сохраните файл в UTF-8.`,
      ),
    );

  let content: string;
  try {
    content = new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch (error) {
    if (!(error instanceof RangeError)) return refuse(new TextDecoder(encoding).decode(bytes), "\uFFFD");
    return reading.abandon(1, text(`Unknown encoding "${encoding}".`, `Неизвестная кодировка «${encoding}».`));
  }
  return content.includes("\0") ? refuse(content, "\0") : content;
}
