import { Parser } from 'htmlparser2';

/** A page as a browser would parse it: its elements, and its text with whitespace collapsed. */
export async function readPage(pending: Response | Promise<Response>) {
  const response = await pending;
  const html = await response.text();
  const elements: { name: string; attributes: Record<string, string>; text: string }[] = [];
  const open: typeof elements = [];
  new Parser({
    onopentag(name, attributes) {
      elements.push({ name, attributes, text: '' });
      open.push(elements[elements.length - 1]);
    },
    ontext(text) {
      for (const element of open) element.text += text;
    },
    onclosetag: () => void open.pop(),
  }).end(html);
  const textOf = (name: string) => elements.find((each) => each.name === name)?.text.replace(/\s+/g, ' ') ?? '';
  const links = elements.flatMap(({ name, attributes: { href }, text }) =>
    name === 'a' && href ? [{ href, text }] : [],
  );
  const hrefOf = (text: string) => links.find((link) => link.text.includes(text))?.href ?? `/no link says ${text}`;
  const { status, headers } = response;
  return { status, headers, html, elements, links, hrefOf, heading: textOf('h1'), text: textOf('main') };
}

export const posting = (q: string): RequestInit => ({ method: 'POST', body: new URLSearchParams({ q }) });
