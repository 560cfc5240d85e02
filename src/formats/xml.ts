import { parseXml, XmlElement, XmlError, XmlText } from "@rgrove/parse-xml";
import { clip } from "../language/clip.ts";
import { type Text, text } from "../language/text.ts";
import { about, lineFinder, type Reading, suggesting } from "./reading.ts";

const MAX_DEPTH = 100;
const TOO_DEEP = text(`Elements are nested more than ${MAX_DEPTH} deep.`, `Вложенность элементов больше ${MAX_DEPTH}.`);
const NO_DTD = text("A DTD is not allowed; remove the <!DOCTYPE>.", "DTD не допускается: уберите <!DOCTYPE>.");

export const spelling = <T extends string>(written: string, valid: readonly T[]): T | undefined =>
  valid.find((each) => each.toLowerCase() === written.toLowerCase());

interface Source {
  reading: Reading;
  lineAt: (offset: number) => number;
}

/** An element that reports whatever its reader did not expect. Names match in any case and under any prefix. */
export class Element {
  name: string;
  readonly line: number;
  private readonly node: XmlElement;
  private readonly source: Source;
  private readonly depth: number;

  constructor(node: XmlElement, source: Source, depth: number) {
    this.name = node.name.slice(node.name.indexOf(":") + 1);
    this.line = source.lineAt(node.start);
    this.node = node;
    this.source = source;
    this.depth = depth;
    if (depth > MAX_DEPTH) source.reading.abandon(this.line, TOO_DEEP);
  }

  error(message: Text): void {
    this.source.reading.error(this.line, about(`<${this.name}>`, message));
  }

  elements(): Element[] {
    return this.node.children
      .filter((child) => child instanceof XmlElement)
      .map((child) => new Element(child, this.source, this.depth + 1));
  }

  /** The text directly inside, without the space round it. */
  ownText(): string {
    return this.node.children
      .map((child) => (child instanceof XmlText ? child.text : ""))
      .join("")
      .trim();
  }

  /** The text of an element that may hold nothing else. */
  text(): string {
    if (this.elements().length > 0) this.error(text("Expected text, not elements.", "Ожидается текст, а не элементы."));
    return this.ownText();
  }

  /** The children, in order. Each takes only the attributes listed for its name. */
  children(valid: Record<string, string[]>): Element[] {
    if (this.ownText()) this.error(text("Holds stray text.", "Содержит лишний текст."));
    const names = Object.keys(valid);
    return this.elements().filter((child) => {
      const name = spelling(child.name, names);
      if (name) {
        child.name = name;
        child.expectAttributes(valid[name] ?? []);
      } else {
        const message = text(`Is not expected inside <${this.name}>.`, `Не ожидается внутри <${this.name}>.`);
        child.error(suggesting(message, child.name, names));
      }
      return name !== undefined;
    });
  }

  attribute(name: string): string | undefined {
    return Object.entries(this.node.attributes)
      .find(([written]) => spelling(written, [name]))?.[1]
      .trim();
  }

  /** The `Name` attribute, which must be there. */
  requiredName(): string | undefined {
    const name = this.attribute("Name");
    if (!name) this.error(text("Needs a Name attribute.", "Нужен атрибут Name."));
    return name || undefined;
  }

  oneOf<T extends string>(written: string, valid: readonly T[]): T | undefined {
    const found = spelling(written, valid);
    if (found) return found;
    const [list, got] = [valid.join(", "), clip(written)];
    const message = text(`Expected one of ${list}; got "${got}".`, `Допустимо: ${list}; получено «${got}».`);
    this.error(suggesting(message, written, valid));
    return undefined;
  }

  /** The only one of its children with that name. */
  single(children: Element[], name: string, required = false): Element | undefined {
    const [first, ...others] = children.filter((child) => child.name === name);
    for (const other of others) other.error(text("May appear only once here.", "Здесь допускается только один раз."));
    if (!first && required) this.error(text(`Needs a <${name}>.`, `Нужен элемент <${name}>.`));
    return first;
  }

  /** A near miss is a typo, and so an error. Any other attribute is merely unknown to us. */
  private expectAttributes(valid: string[]): void {
    for (const written of Object.keys(this.node.attributes)) {
      if (/^(xmlns|xml:|xsi:)/.test(written) || spelling(written, valid)) continue;
      const unknown = text(`Unknown attribute ${clip(written)}.`, `Неизвестный атрибут ${clip(written)}.`);
      const hinted = suggesting(unknown, written, valid);
      const ignored = text(`${unknown.en} It is ignored.`, `${unknown.ru} Он не учитывается.`);
      if (hinted.en === unknown.en) this.source.reading.warn(this.line, about(`<${this.name}>`, ignored));
      else this.error(hinted);
    }
  }
}

export function parseRoot(content: string, reading: Reading): Element {
  // XML allows nothing before its declaration, but pasted text often begins with a blank line.
  const xml = content.trimStart();
  const lines = lineFinder(content);
  const lineAt = (offset: number): number => lines(offset + content.length - xml.length);
  // Refused unread: only the declaration, instructions and comments can come before one.
  const prolog = /\s*(<\?.*?\?>|<!--.*?-->|(<!DOCTYPE))/isy;
  for (let match = prolog.exec(xml); match; match = prolog.exec(xml))
    if (match[2]) reading.abandon(lineAt(prolog.lastIndex - 1), NO_DTD);

  let root: XmlElement | null;
  try {
    root = parseXml(xml, { includeOffsets: true }).root;
  } catch (error) {
    // The parser recurses, so nesting without end runs it out of stack.
    if (error instanceof RangeError) reading.abandon(null, TOO_DEEP);
    if (!(error instanceof XmlError)) throw error;
    const reason = clip(error.message.split(/ \(line \d+/)[0] ?? "", 200);
    // Unlike a node's offset, an error's counts code points.
    const astral = /[\u{10000}-\u{10ffff}]/gu;
    const line = lineFinder(content.replace(astral, " "))(error.pos + content.length - xml.length);
    return reading.abandon(line, text(`Not valid XML: ${reason}.`, `Ошибка в XML: ${reason}.`));
  }
  return new Element(root ?? new XmlElement(""), { reading, lineAt }, 1);
}
