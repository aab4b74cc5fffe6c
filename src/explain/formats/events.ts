import { field, textField } from '../../extract/json-fields.js';
import type { Entry } from '../entry.js';
import type { Page } from '../pages.js';

const ITEM_START = /^ {4,8}\{\s*$/;
const MAX_ITEM_LINES = 300;

/** The events of `kubectl get events -o json`, each cited by the line of its message and worded as the kubelet would. */
export async function* eventsIn(file: string, pages: AsyncIterable<Page>): AsyncGenerator<Entry> {
  let item: { end: string; firstLine: number; lines: string[] } | null = null;
  for await (const page of pages) {
    for (let index = 0; index < page.length; index++) {
      const line = page.line(index);
      if (!item && ITEM_START.test(line)) {
        item = { end: line.replace('{', '}').trimEnd(), firstLine: page.firstLine + index, lines: [] };
      }
      if (!item) continue;
      if (item.lines.length < MAX_ITEM_LINES) item.lines.push(line);
      if (!line.startsWith(item.end)) continue;
      const entry = entryOf(file, item.firstLine, item.lines);
      if (entry) yield entry;
      item = null;
    }
  }
}

function entryOf(file: string, firstLine: number, lines: string[]): Entry | null {
  const index = lines.findIndex((line) => /^\s*"message":/.test(line));
  let event: unknown;
  try {
    event = JSON.parse(lines.join('').replace(/,\s*$/, ''));
  } catch {
    return null;
  }
  const time = Date.parse(textField(event, 'firstTimestamp') || textField(event, 'eventTime'));
  if (index < 0 || Number.isNaN(time)) return null;
  const [kind, namespace, name] = ['kind', 'namespace', 'name'].map((key) =>
    textField(field(event, 'involvedObject'), key),
  );
  const message = JSON.stringify(textField(event, 'message'));
  const says = `"Event occurred" object="${namespace}/${name}" kind="${kind}" reason="${textField(event, 'reason')}" message=${message}`;
  return { file, line: firstLine + index, time, text: lines[index]?.trim() ?? '', says };
}
