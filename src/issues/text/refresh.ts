import { diff3Merge } from 'node-diff3';
import { flakeMarker, readFlakeMarker } from '../marker.js';
import { QUARANTINE_LINE } from './quarantine.js';

/** GitHub refuses a longer body. */
const MAX_BODY_LENGTH = 65_536;

/** A line, or a whole fence: merging inside one could leave a log's lines outside it. */
const UNIT = /^(`{3,})[^`\n]*\n(?:.*\n)*?\1$|^.*$/gm;

/** GitHub's editor saves CRLF. */
const unitsOf = (body: string): string[] => body.replaceAll('\r\n', '\n').trim().match(UNIT) ?? [];

/** `changed` with `base`'s units taken out, split at the first of them. Null unless it only adds to `base`. */
function additionsTo(base: string[], changed: string[]): { before: string[]; after: string[] } | null {
  const before: string[] = [];
  const after: string[] = [];
  let matched = 0;
  for (const unit of changed) {
    if (unit === base[matched]) matched++;
    else (matched === 0 && base.length > 0 ? before : after).push(unit);
  }
  return matched === base.length ? { before, after } : null;
}

/** Where both changed one place, a mere addition goes beside the other's change. Otherwise the person wins. */
function resolve(base: string[], theirs: string[], ours: string[]): string[] {
  const added = additionsTo(base, theirs);
  if (added) return [...added.before, ...ours, ...added.after];
  const news = theirs.length > 0 && additionsTo(base, ours);
  return news ? [...news.before, ...theirs, ...news.after] : theirs;
}

/** Lines that no person would have written, and that go stale. */
const OUR_FIGURES =
  /^(?:Failed \*\*\d|Cost: \d|\*\*(?:Broken, not|Never passed|Only on|Mostly on)|(?:Compare t|T)he \[last good run)/;
const OUR_TABLE = /^\| (?:When \(UTC\)|---|\d{4}-\d\d-\d\d \d\d:\d\d) \|/;

/** With no record of what we wrote, only the figures and the table of runs are surely ours to replace. */
function replaceEvidence(current: string[], fresh: string[]): string[] {
  let merged = current;
  for (const pattern of [QUARANTINE_LINE, OUR_FIGURES, OUR_TABLE]) {
    const start = merged.findIndex((unit) => pattern.test(unit));
    if (start < 0) continue;
    const length = [...merged.slice(start), ''].findIndex((unit) => !pattern.test(unit));
    merged = merged.toSpliced(start, length, ...fresh.filter((unit) => pattern.test(unit)));
  }
  return merged;
}

/**
 * Carries our changes, from `lastWrittenBody` to `newBody`, into the issue as it stands. Both are as `renderIssue` gave
 * them, never merged ones. What people added, edited or deleted stays so, except that the marker is put back.
 */
export function refreshBody(currentBody: string, lastWrittenBody: string | null, newBody: string): string {
  const [current, fresh] = [unitsOf(currentBody), unitsOf(newBody)];
  const units =
    lastWrittenBody === null
      ? replaceEvidence(current, fresh)
      : diff3Merge(current, unitsOf(lastWrittenBody), fresh).flatMap(({ ok, conflict }) =>
          conflict ? resolve(conflict.o, conflict.a, conflict.b) : (ok ?? []),
        );
  const id = readFlakeMarker(newBody);
  if (id && !readFlakeMarker(units.join('\n'))) units.unshift(flakeMarker(id));
  const merged = units.join('\n');
  return merged === current.join('\n') || merged.length > MAX_BODY_LENGTH ? currentBody : merged;
}
