import type { Instant } from '../../model/time.js';

const INNER_ASSERTION = /(?:passed to (?:Eventually|Consistently) failed|Assertion in callback) at (\S{1,500}:\d+) /;

/** A namespace's name has a hyphen or is a well-known word, which tells it from the prose around it. */
const NAMESPACE = /\b[Nn]amespaces?\\?"?(?:[:=] ?| )\\?["']?(default|[a-z0-9]{1,40}(?:-[a-z0-9]{1,40}){1,10})\b/;

export const CREATED_NAMESPACE = 'Created namespace';

const GINKGO_TIME = /(\d\d)\/(\d\d)\/(\d\d) (\d\d:\d\d:\d\d(?:\.\d{1,3})?)/;

export function innerLocationOf(message: string): string | null {
  return INNER_ASSERTION.exec(message)?.[1] ?? null;
}

export function namespaceIn(texts: string[]): string | null {
  return NAMESPACE.exec(texts.join('\n'))?.[1] ?? null;
}

/** A suite's helper may log the namespace that it makes for a spec, outside any step. */
export function createdNamespaceIn(line: string): string | null {
  return line.includes(CREATED_NAMESPACE) ? namespaceIn([line]) : null;
}

/** The first of Ginkgo's times in the text. They name no zone, and Prow's pods run in UTC. */
export function timeIn(text: string): Instant | null {
  const [, month, day, year, clock] = GINKGO_TIME.exec(text) ?? [];
  return (clock && Date.parse(`20${year}-${month}-${day}T${clock}Z`)) || null;
}
