import type { RunSource } from '../model/source.js';
import { bareName, isBuildId, isFlakeName, type Numbered, readPull } from '../model/typed-names.js';
import { isSourceLine } from '../model/typed-text.js';
import { recognizeUrl } from '../views/names.js';

export type SearchIntent =
  | ({ kind: 'pull' } & Numbered)
  | { kind: 'run'; job: string | null; build: string | null }
  | { kind: 'job'; name: string }
  | { kind: 'flake' }
  | { kind: 'line'; line: string };

function runIntent(text: string, sources: RunSource[]): SearchIntent | null {
  if (isBuildId(text)) return { kind: 'run', job: null, build: bareName(text) };
  const named = recognizeUrl(sources, text);
  if (!named) return null;
  const { job, build } = named;
  return job && !build ? { kind: 'job', name: job } : { kind: 'run', job, build };
}

/** As a compiler, a stack trace or a link to GitHub spells it. */
function lineIntent(text: string): SearchIntent | null {
  const line = text
    .replace(/^\S+\/blob\/[^/]+\/(\S+)#L(\d+)\S*$/, '$1:$2')
    .replace(/^\.\//, '')
    .replace(/(:\d+)(?::\d+)?:?(?: \+0x[\da-f]+)?$/, '$1');
  return isSourceLine(line) ? { kind: 'line', line } : null;
}

/** What one line in the search box may name, likeliest first: a number can be a PR, an issue or the start of an id. */
export function intentsOf(text: string, sources: RunSource[]): SearchIntent[] {
  const pull = readPull(text);
  const intents: (SearchIntent | null)[] = [
    pull && { kind: 'pull', ...pull },
    runIntent(text, sources),
    isFlakeName(text) ? { kind: 'flake' } : null,
    lineIntent(text),
  ];
  return intents.filter((each) => each !== null);
}
