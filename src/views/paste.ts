import { setImmediate } from 'node:timers/promises';
import { extract } from '../extract/index.js';
import type { Extraction } from '../model/results.js';
import { asTyped } from '../model/typed-text.js';

/** 2 MB of text can name tens of thousands, and anyone who may read can send it. */
const MAX_FAILURES = 500;

/** Putting results together cannot pause, so a text is cut once it has spoken of failure this often. */
const MAX_MENTIONS = 5000;
const MENTION = /FAIL|"fail"|<failure|<error/g;
const SLICE_BYTES = 32 * 1024;

/** Lets the process answer other requests between one slice and the next. */
async function* inSlices(text: string): AsyncGenerator<Uint8Array> {
  const bytes = new TextEncoder().encode(text);
  for (let at = 0; at < bytes.length; at += SLICE_BYTES) {
    yield bytes.subarray(at, at + SLICE_BYTES);
    await setImmediate();
  }
}

export async function readPaste(pasted: string): Promise<Extraction> {
  const text = asTyped(pasted);
  const mentions = text.matchAll(MENTION);
  for (let skipped = 0; skipped < MAX_MENTIONS && !mentions.next().done; skipped++);
  const cutAt: number | undefined = mentions.next().value?.index;
  const read = await extract(inSlices(text.slice(0, cutAt)));
  const losses = [
    cutAt !== undefined && `The text speaks of failure over ${MAX_MENTIONS} times, and the rest of it was not read.`,
    read.failures.length > MAX_FAILURES &&
      `Only the first ${MAX_FAILURES} of ${read.failures.length} failures are shown.`,
  ].filter((loss) => loss !== false);
  return {
    ...read,
    failures: read.failures.slice(0, MAX_FAILURES),
    warnings: [...read.warnings, ...losses],
    incomplete: read.incomplete || losses.length > 0,
  };
}
